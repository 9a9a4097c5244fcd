"""Random bodies of any plan: birds, dragons, spiders, snakes, cartoon animals and machines."""

from collections.abc import Sequence

import numpy as np

from jaxgen.canor.datasets.generation.limbs import Form, Limb, chain, mirrored
from jaxgen.mesh.parts import unit

_X, _Y, _Z = np.eye(3)
_THIN = 0.032  # The least radius that the sculptor's grid keeps.


def _heading(angle: float) -> np.ndarray:
    return np.array([0, np.sin(angle), np.cos(angle)])


def _curve(start: np.ndarray, angle: float, curl: float, size: float, bones: int) -> np.ndarray:
    steps = [_heading(angle + curl * i / bones) * size / bones for i in range(bones)]
    return start + np.cumsum([np.zeros(3), *steps], axis=0)


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _both(limbs: Sequence[Limb]) -> list[Limb]:
    return [*limbs, *map(mirrored, limbs)]


def _head(rng: np.random.Generator, base: Limb, rise: float) -> list[Limb]:
    u, chest = rng.uniform, base.radii[1]
    size, skull = _between(rng, 0.12, 1.2), _between(rng, 0.09, 0.42)
    bones, thin = int(np.clip(size / 0.25, 1, 4)), max(min(skull, chest) * u(0.4, 0.9), _THIN)
    joints = _curve(base.end + 0.4 * chest * _heading(rise), rise, u(-0.6, 0.3), size, bones)
    limbs = chain("neck", base.name, joints, np.linspace(max(0.6 * chest, thin), thin, bones + 1))
    gaze, top = _heading(u(-0.7, 0.1)), joints[-1]
    brow, nose = top + 0.5 * skull * gaze, top + (skull + u(0.03, 0.35)) * gaze
    limbs += chain("head", limbs[-1].name, [top, brow], [0.9 * skull, skull], u(0.75, 1.2))
    radii = max(skull * u(0.3, 0.8), _THIN), max(skull * u(0.1, 0.5), _THIN)
    limbs.append(Limb("snout", "head_0", brow, nose, radii, worn=True))
    if rng.random() < 0.3:
        jaw = [top - 0.5 * skull * _Y, nose - (radii[1] + u(0.03, 0.12)) * _Y]
        limbs += chain("jaw", "head_0", jaw, [max(0.4 * skull, _THIN), _THIN])
    root, eye = brow + skull * np.array([0.6, 0.6, -0.2]), brow + skull * np.array([0.6, 0.2, 0.6])
    tip = root + u(0.05, 0.4) * unit(np.array([u(0.1, 0.9), u(-0.4, 1), u(-0.6, 0.2)]))
    if rng.random() < 0.7:
        flat, worn = _Z * rng.choice([1, 4]), rng.random() < 0.6
        ear = Limb("left_ear", "head_0", root, tip, (u(0.03, 0.1), 0.02), 1, "ball", flat, worn)
        limbs += _both([ear])
    if rng.random() < 0.4:
        radii = (0.2 * skull,) * 2
        limbs += _both([Limb("left_eye", "head_0", eye, eye + 0.01, radii, 1, "ball", worn=True)])
    return limbs


def _tail(rng: np.random.Generator, base: Limb, pitch: float, longest: float) -> list[Limb]:
    u, hips = rng.uniform, base.radii[0]
    size, angle = _between(rng, 0.2, longest), np.pi + min(pitch, 0.5) + u(-0.8, 0.5)
    bones = int(np.clip(size / 0.22, 1, 8))
    joints = _curve(base.start - 0.7 * hips * _heading(pitch), angle, u(-0.9, 0.5), size, bones)
    thick, bush = hips * u(0.1, 0.75), u(0, 0.1) * (rng.random() < 0.3)
    along = np.linspace(0, 1, bones + 1)
    radii = np.maximum(thick * (1 - along), _THIN) + bush * np.sin(np.pi * along)
    limbs = chain("tail", base.name, joints, radii)
    if rng.random() < 0.3:  # Feathers, or a fin.
        flat, fan = (
            12 * (_Y if rng.random() < 0.7 else _X),
            np.linspace(0.06, u(0.1, 0.35), bones + 1),
        )
        first = int(rng.integers(bones))
        for i in range(first, bones):
            limbs[i] = limbs[i]._replace(form="ball", flat=flat, radii=(fan[i], fan[i + 1]))
    return limbs


def _legs(rng: np.random.Generator, trunk: Sequence[Limb], pairs: int, sprawl: bool) -> list[Limb]:
    u, limbs = rng.uniform, []
    lowest = min(min(limb.start[1], limb.end[1]) - max(limb.radii) for limb in trunk)
    floor = lowest - _between(rng, 0.08 if sprawl else 0.14, 0.4 if sprawl else 1.1)
    stout, span, toes = u(0, 1) ** 2, u(0.35, 1.3), u(0.03, 0.22)
    for index, along in enumerate(np.linspace(0, 1, pairs)):
        bone = trunk[min(int(along * len(trunk)), len(trunk) - 1)]
        socket = trunk[0].start + along * (trunk[-1].end - trunk[0].start)
        girth = bone.radii[int(along > 0.5)]
        thin = _THIN + stout * girth * (0.12 if sprawl else 0.3)
        upper = max(girth * u(0.15, 0.35) if sprawl else girth * u(0.35, 0.75), 1.2 * thin)
        socket = socket + max(0.6 * girth * bone.width, thin + 0.05) * _X - 0.2 * girth * _Y
        drop, hind = socket[1] - floor - thin, 1 if along < 0.5 else -0.5
        if sprawl:
            out = span * unit(np.array([1, 0, (2 * along - 1) * u(0.5, 1.4)]))
            arch = u(0, 0.5) * span
            stops = [(0, 0), (0.45, arch), (0.85, 0.4 * (arch - drop)), (1, -drop)]
            joints = [socket + far * out + high * _Y for far, high in stops]
        else:
            crook = hind * u(0, 0.22) * drop
            stops = [(0, 0), (u(0.38, 0.5), crook), (u(0.68, 0.82), -crook), (1, 0), (1.001, toes)]
            joints = [socket + np.array([0.05 * down, -down * drop, z]) for down, z in stops]
        radii = [upper, max(0.6 * upper, thin), thin, thin, thin][: len(joints)]
        limbs += _both(chain(f"left_leg{index}", bone.name, joints, radii))
    return limbs


def _wings(rng: np.random.Generator, base: Limb, pitch: float) -> list[Limb]:
    u, span = rng.uniform, _between(rng, 0.5, 2.4)
    lift, sweep, chord = u(-0.3, 0.7), u(-0.5, 0.25), span * u(0.08, 0.22)
    ways = [unit(np.array([1, lift - i * u(0, 0.3), sweep - i * u(0, 0.3)])) for i in range(3)]
    root = base.end + 0.7 * base.radii[1] * (base.width * _X + u(0, 0.8) * _Y)
    joints = root + np.cumsum([np.zeros(3), *ways], axis=0) * span / 3
    behind, form = -_heading(pitch * u(0.3, 1)), rng.choice(["ball", "ball", "sheet"])
    widths = chord * np.array([u(0.5, 1), 1, u(0.7, 1), u(0.2, 0.7)])
    bones = chain("left_wing", base.name, joints, [0.06, 0.045, _THIN, _THIN])
    limbs = [limb._replace(form="ball") for limb in bones]
    for i, bone in enumerate(bones):
        start, end = joints[i : i + 2] + 0.8 * widths[i : i + 2, None] * behind
        flat = 15 * unit(np.cross(behind, ways[i]))
        limbs.append(
            Limb("left_vane", bone.name, start, end, tuple(widths[i : i + 2]), 1, form, flat, True)
        )
    return _both(limbs)


def _arms(rng: np.random.Generator, base: Limb) -> list[Limb]:
    u, size = rng.uniform, _between(rng, 0.3, 1.2)
    way, bend = unit(np.array([u(0.5, 1), u(-0.9, 0.1), u(-0.1, 0.6)])), u(0, 0.5) * _Z
    steps = [np.zeros(3), 0.4 * way, 0.4 * unit(way + bend), 0.2 * unit(way + 1.5 * bend)]
    joints = base.end + 0.85 * base.radii[1] * base.width * _X + size * np.cumsum(steps, axis=0)
    radii = _THIN * np.array([1.6, 1.3, 1, u(1, 1.8)]) * u(1, 2)
    return _both(chain("left_arm", base.name, joints, radii))


def beast(rng: np.random.Generator, *, four_legged: bool = False) -> list[Limb]:
    """Its trunk is about one unit long. If `four_legged`, it has no wings or arms."""
    u = rng.uniform
    pairs = 2 if four_legged else int(rng.choice(5, p=(0.14, 0.36, 0.26, 0.1, 0.14)))
    serpent = pairs == 0 and rng.random() < 0.4
    pitch = u(0, 1.4) if pairs == 1 else rng.normal(0, 0.08)
    girth = u(0.06, 0.12) if serpent else _between(rng, 0.15, 0.5)
    size, bones = (u(1, 2), 6) if serpent else (u(0.9, 1.1), int(rng.integers(2, 4)))
    size *= u(0.4, 1) if pairs not in (0, 2) else 1
    radii = girth * np.interp(np.linspace(0, 2, bones + 1), range(3), u(0.75, 1.1, 3))
    spine = _curve(np.zeros(3), pitch, rng.normal(0, 0.15), size, bones)
    limbs = trunk = chain("back", None, spine, radii, u(0.75, 1.25))
    if four_legged or rng.random() < 0.85:
        limbs = limbs + _head(rng, trunk[-1], pitch + u(-0.2, 1) * (1 - pitch / 1.6) * bool(pairs))
    if rng.random() < 0.85 or not pairs:
        limbs = limbs + _tail(rng, trunk[0], pitch, 1.8 if four_legged else 2.8)
    if pairs:
        limbs = limbs + _legs(rng, trunk, pairs, pairs > 2 or (pairs == 2 and rng.random() < 0.12))
    if not (four_legged or serpent):
        if rng.random() < (0.7, 0.55, 0.45, 0.25, 0)[pairs]:
            limbs = limbs + _wings(rng, trunk[-1], pitch)
        elif rng.random() < (0.3, 0.8, 0, 0.2, 0.2)[pairs]:
            limbs = limbs + _arms(rng, trunk[-1])
    if rng.random() < 0.2:
        form: Form = "block" if rng.random() < 0.6 else "ball"
        limbs = [limb._replace(form=form) if limb.form == "flesh" else limb for limb in limbs]
    return limbs
