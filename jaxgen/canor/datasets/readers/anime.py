"""DeformingThings4D's `.anime` clips, which are z up. The clips of one object are one individual.

A file is three int32 (frames, vertices, triangles), the first frame's vertices, the triangles, and
each later frame's offsets from the first.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from jaxgen.canor.datasets.individual import Individual, from_meshes, require_size, shared_out
from jaxgen.errors import require
from jaxgen.io.documents import naming
from jaxgen.mesh.formats.polygons import DAMAGED, require_indices
from jaxgen.mesh.surface import Faces, Vertices


def identities(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """`animals/bear_run/bear_run.anime` is a clip of `animals/bear`."""
    found: dict[Path, list[Path]] = {}
    for path in paths:
        folder = path.parent.parent if path.parent.name == path.stem else path.parent
        found.setdefault(folder / (path.stem.partition("_")[0] or path.stem), []).append(path)
    return found


def _counts(path: Path) -> tuple[int, int, int]:
    with naming(path):
        size = path.stat().st_size
        require(size >= 12, DAMAGED)
        frames, vertices, faces = np.fromfile(path, "<i4", 3).tolist()
        whole = min(frames, vertices, faces) > 0 and size == 12 * (1 + faces + frames * vertices)
        require(whole, f"its size is not what its header says: {DAMAGED}")
    return frames, vertices, faces


def _meshes(path: Path, chosen: np.ndarray) -> list[tuple[Vertices, Faces]]:
    _, count, triangles = _counts(path)
    with naming(path), np.errstate(all="ignore"):
        rows = np.memmap(path, "<f4", "r", offset=12).reshape(-1, 3)
        first, faces = np.array(rows[:count], float), rows[count : count + triangles].view("<i4")
        faces, offsets = np.array(faces, int), rows[count + triangles :].reshape(-1, count, 3)
        require_indices(faces, count)
        frames = [first + np.array(offsets[frame - 1]) if frame else first for frame in chosen]
        require(bool(np.isfinite(frames).all()), "it has vertices that are NaN or infinite")
    return [(frame, faces) for frame in frames]


def read_anime(paths: Sequence[Path], name: str, *, frames: int) -> Individual:
    """The first clip's first frame stands for the rest pose, which the format lacks."""
    counts = [_counts(path) for path in paths]
    chosen = shared_out([length for length, _, _ in counts], frames)
    with naming(paths[0]):
        require_size(sum(map(len, chosen)), max(vertices for _, vertices, _ in counts))
    meshes, clips = [], []
    for path, kept in zip(paths, chosen, strict=True):
        meshes += _meshes(path, kept)
        clips += [path.stem.partition("_")[2] or path.stem] * len(kept)
    with naming(paths[0]):
        return from_meshes(name, meshes, clips)
