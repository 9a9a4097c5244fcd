"""Made-up objects: boxes, drums, balls, poles and furniture with legs. Metres, z up."""

from typing import Any

import numpy as np
import trimesh
from trimesh import creation

Solid = tuple[np.ndarray, np.ndarray]
"""Vertices and faces."""


def _joined(*parts: trimesh.Trimesh) -> Solid:
    mesh: Any = trimesh.util.concatenate(parts)
    return np.array(mesh.vertices), np.array(mesh.faces)


def _block(size: tuple[float, ...], x: float = 0, y: float = 0, z: float = 0) -> trimesh.Trimesh:
    return creation.box(size).apply_translation((x, y, z + size[2] / 2))


def _round(bottom: float, top: float, height: float, z: float = 0) -> trimesh.Trimesh:
    profile = [(0, z), (bottom / 2, z), (top / 2, z + height), (0, z + height)]
    return creation.revolve(profile, sections=24)


def _legs(depth: float, width: float, height: float, leg: float) -> list[trimesh.Trimesh]:
    x, y = (depth - leg) / 2, (width - leg) / 2
    return [_block((leg, leg, height), a * x, b * y) for a in (-1, 1) for b in (-1, 1)]


def box(depth: float, width: float, height: float) -> Solid:
    return _joined(_block((depth, width, height)))


def drum(bottom: float, top: float, height: float) -> Solid:
    """A cylinder or a cut cone, by its diameters."""
    return _joined(_round(bottom, top, height))


def ball(width: float, height: float) -> Solid:
    return _joined(creation.icosphere(2, 0.5).apply_scale((width, width, height)))


def stand(height: float, stem: float, base: float, head: float) -> Solid:
    """A pole on a foot, with a shade on top."""
    parts = _round(base, base, 0.03), _round(stem, stem, height)
    return _joined(*parts, _round(head, 0.7 * head, 0.2, height - 0.2))


def table(depth: float, width: float, height: float, leg: float = 0.04) -> Solid:
    top = _block((depth, width, leg), z=height - leg)
    return _joined(top, *_legs(depth, width, height - leg, leg))


def chair(width: float, seat: float, height: float, leg: float = 0.04) -> Solid:
    back = _block((leg, width, height - seat), x=(width - leg) / 2, z=seat)
    return _joined(back, _block((width, width, leg), z=seat - leg), *_legs(width, width, seat, leg))


def random_object(rng: np.random.Generator) -> Solid:
    def between(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    side, kind = between(0.08, 1.0), rng.integers(12)
    if kind < 4:
        depth, width, height = np.clip([side * between(0.6, 1.6) for _ in range(3)], 0.05, 1.1)
        return box(depth, width, height)
    if kind == 4:  # Planks, screens, benches and cupboards.
        return box(between(0.05, 0.7), between(0.3, 2.0), between(0.05, 1.5))
    if kind < 7:
        side = min(side, 0.8)
        return drum(side, side * between(0.7, 1.3), min(side * between(0.6, 4.0), 1.3))
    if kind == 7:
        return ball(min(side, 0.8), min(side, 0.8) * between(0.8, 1.3))
    if kind < 10:
        stem = between(0.025, 0.1)
        base, head = (between(0.2, 0.5) if rng.random() < 0.55 else stem for _ in range(2))
        return stand(between(0.8, 2.1), stem, base, head)
    if kind == 10:
        ranges = (0.28, 0.8), (0.28, 1.3), (0.3, 0.85), (0.025, 0.07)
        return table(*(between(*ends) for ends in ranges))
    return chair(between(0.35, 0.6), between(0.35, 0.55), between(0.7, 1.1))


def unseen_objects() -> dict[str, Solid]:
    """The objects that `eval` uses. No training clip has any of these meshes."""
    frame = [_block((0.04, 0.04, 1.0), x=x, y=y) for x in (-0.2, 0.2) for y in (-0.25, 0.25)]
    shelves = [_block((0.44, 0.54, 0.025), z=z) for z in (0.3, 0.65, 0.975)]
    return {
        "cube": box(0.12, 0.12, 0.12),
        "carton": box(0.3, 0.42, 0.27),
        "large box": box(0.9, 0.9, 0.9),
        "cylinder": drum(0.36, 0.36, 0.6),
        "pole": drum(0.05, 0.05, 1.7),
        "stool": table(0.36, 0.36, 0.5),
        "desk": table(0.55, 0.95, 0.72),
        "rack": _joined(*frame, *shelves),
        "snowman": _joined(
            creation.icosphere(2, 0.22), creation.icosphere(2, 0.14).apply_translation((0, 0, 0.3))
        ),
    }
