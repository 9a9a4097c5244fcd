"""A skinned figure for any skeleton's `offsets`: ball-jointed limbs on a torso that bends.

It is built in the rest pose (x left, y up, z forward) with the pelvis at the origin, and has the
girth of the capsule body. A visor marks the face, and dark pads the palms.
"""

import dataclasses
import functools
from collections.abc import Iterator

import numpy as np
from jaxtyping import Float, Int
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from jaxgen.geometry.kinematics import accumulate
from jaxgen.geometry.skinning import blend, bone_maps
from jaxgen.geometry.transforms import apply, matrix_from_quaternion, transform
from jaxgen.mesh.parts import unit
from jaxgen.mesh.triangles import vertex_normals
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import HEAD, JOINTS, NAMES, PARENTS, RADII, SKULL_CENTRE, SKULL_RADIUS

COLOURS = {"shell": (0.56, 0.71, 0.88), "trim": (0.2, 0.27, 0.4)}
"""sRGB, in the order that `Mannequin.paints` counts them."""
OBJECT_COLOUR = (0.93, 0.62, 0.3)
"""sRGB, for an object that has no colours of its own."""
FIXTURE_COLOUR = (0.76, 0.72, 0.66)

_SHELL, _TRIM = range(2)
_SIDES = 14
_SOLE = 0.03  # Metres under the toe joint, which a planted foot holds this far above the floor.
_X, _Y, _Z = np.eye(3)
_SPINE = [NAMES.index(name) for name in ("pelvis", "spine1", "spine2", "spine3")]

# Rings of points, from one pole to the other; the joint that carries them, or each ring's weights
# over all joints; and the paint.
_Piece = tuple[np.ndarray, int | np.ndarray, int]


@dataclasses.dataclass(frozen=True, eq=False)
class Mannequin:
    """Closed surfaces, wound outwards. Each vertex follows at most two joints."""

    vertices: Float[np.ndarray, "vertices 3"]
    normals: Float[np.ndarray, "vertices 3"]
    faces: Int[np.ndarray, "faces 3"]
    paints: Int[np.ndarray, "faces"]
    weights: Float[np.ndarray, "vertices 24"]
    rest: Float[np.ndarray, "24 3"]
    """Where the joints are."""

    def posed(self, motion: Motion, frames: ArrayLike) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The vertices and normals in the world at each frame, by linear blend skinning."""
        frames = np.asarray(frames)
        local = matrix_from_quaternion(motion.rotations[frames])
        world = accumulate(PARENTS, np.matmul, local, axis=1)
        for turns, joints in zip(world, motion.joints[frames], strict=True):
            maps = blend(self.weights, bone_maps(turns, self.rest, joints))
            yield transform(maps, self.vertices), unit(apply(maps[..., :3], self.normals))


def _rings(centres: np.ndarray, radii: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Ellipses with the half-axes `radii` along `u` and `v`. They advance along u x v."""
    angle = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    spokes = np.stack([np.outer(np.cos(angle), u), np.outer(np.sin(angle), v)])
    return centres[:, None] + np.tensordot(radii, spokes, 1)


def _ball(centre: np.ndarray, radii: float | np.ndarray) -> np.ndarray:
    angle = np.linspace(0, np.pi, 9)[:, None]
    return centre + radii * _rings(-np.cos(angle) * _Y, np.sin(angle) * (1, 1), _Z, _X)


def _limb(start: np.ndarray, end: np.ndarray, *girths: float, flat: float = 1.0) -> np.ndarray:
    """A rounded tube with the radii `girths` evenly along it. `flat` scales them in y."""
    along = unit(end - start)
    across = unit(np.cross(along, _Y if abs(along[1]) < 0.9 else _Z))
    angle = np.radians([[0], [45]])
    first, last = girths[0] * 0.7, girths[-1] * 0.7
    shaft = np.linspace(start, end, len(girths))
    caps = start - first * np.cos(angle) * along, end + last * np.cos(angle[::-1]) * along
    radii = np.r_[girths[0] * np.sin(angle[:, 0]), girths, girths[-1] * np.sin(angle[::-1, 0])]
    centres = np.concatenate([caps[0], shaft, caps[1]])
    return _rings(centres, np.outer(radii, (1, flat)), across, np.cross(along, across))


def _torso(rest: np.ndarray) -> _Piece:
    at, radius = dict(zip(NAMES, rest, strict=True)), dict(zip(NAMES, RADII, strict=True))
    hips, shoulders = at["left_hip"] - at["right_hip"], at["left_shoulder"] - at["right_shoulder"]
    seat, neck = at["left_hip"] - hips / 2, at["neck"]
    low, high = abs(hips[0]) / 2 + radius["left_hip"], abs(shoulders[0]) / 2
    waist, chest = radius["spine1"], radius["spine3"]
    # Height from the seat to the neck, half width, half depth, and a shift forward: the spine
    # runs along the back.
    sections = np.array([
        (-0.15, 0.0, 0.0, 0.0), (-0.12, 0.55 * low, 0.55 * waist, 0.0),
        (0.02, 1.05 * low, 0.92 * waist, 0.0), (0.18, low, 0.88 * waist, 0.005),
        (0.38, 1.08 * waist, 0.78 * waist, 0.015), (0.62, 0.85 * high, 0.92 * chest, 0.025),
        (0.8, 0.95 * high, 0.88 * chest, 0.028), (0.92, 0.85 * high, 0.58 * chest, 0.015),
        (0.99, 0.4 * high, 0.4 * chest, 0.008), (1.0, 0.0, 0.0, 0.008),
    ])  # fmt: skip
    levels = np.sort(np.r_[sections[:, 0], -0.06, 0.28, 0.5, 0.71])
    width, depth, forward = PchipInterpolator(sections[:, 0], sections[:, 1:])(levels).T
    centres = seat + np.outer(levels, neck - seat) + np.outer(forward, _Z)
    # A joint has the rings halfway up its bone to itself, and shares those between.
    middles = (rest[_SPINE, 1] + np.r_[rest[_SPINE[1:], 1], neck[1]]) / 2
    weights = np.zeros((len(levels), JOINTS))
    for joint, peak in zip(_SPINE, np.eye(len(_SPINE)), strict=True):
        weights[:, joint] = np.interp(centres[:, 1], np.sort(middles), peak)
    return _rings(centres, np.stack([depth, width], axis=1), _Z, _X), weights, _SHELL


def _head(rest: np.ndarray) -> Iterator[_Piece]:
    neck, skull = PARENTS[HEAD], rest[HEAD] + SKULL_CENTRE
    yield _limb(rest[neck], rest[HEAD], 0.85 * RADII[HEAD], 0.75 * RADII[HEAD]), neck, _TRIM
    egg = _ball(np.zeros(3), SKULL_RADIUS * np.array([0.82, 1.12, 0.96]))
    egg[..., 2] -= 0.15 * np.minimum(egg[..., 1], 0)  # The chin.
    yield egg + skull - 0.012 * _Y, HEAD, _SHELL
    visor = SKULL_RADIUS * np.array([[0, -0.02, 0.45], [0.74, 0.36, 0.64]])
    yield _ball(skull + visor[0], visor[1]), HEAD, _TRIM


def _side(rest: np.ndarray, side: str) -> Iterator[_Piece]:
    names = ("hip", "knee", "ankle", "foot", "collar", "shoulder", "elbow", "wrist", "hand")
    indices = (NAMES.index(f"{side}_{name}") for name in names)
    hip, knee, ankle, toe, collar, shoulder, elbow, wrist, hand = indices
    for joint, *girths in (
        (knee, 1.05, 1.08, 0.92, 0.72),
        (ankle, 0.95, 1.1, 0.85, 0.62),
        (elbow, 1.05, 1.12, 1.0, 0.82),
        (wrist, 1.05, 1.15, 0.95, 0.72),
    ):
        parent, radii = PARENTS[joint], RADII[joint] * np.array(girths)
        inset = 0.8 * unit(rest[joint] - rest[parent])
        ends = rest[parent] + radii[0] * inset, rest[joint] - radii[-1] * inset
        yield _limb(*ends, *radii), parent, _SHELL
        yield _ball(rest[joint], 0.95 * radii[-1]), parent, _TRIM
    yield _ball(rest[hip], 0.92 * RADII[hip]), hip, _SHELL
    yield _limb(rest[collar], rest[shoulder], 0.7 * RADII[collar], 0.035), collar, _SHELL
    yield _ball(rest[shoulder], 0.95 * RADII[shoulder]), shoulder, _TRIM

    # Shoes, with soles that are level in the rest pose.
    sole, ahead = rest[toe, 1] - _SOLE, unit((rest[toe] - rest[ankle]) * (1, 0, 1))
    heel = _limb(rest[ankle] - 0.03 * ahead, rest[toe], 0.034, 0.042, 0.044, 0.043)
    tip = _limb(rest[toe], rest[toe] + 0.04 * ahead, 0.043, 0.035)
    instep = rest[ankle, 1] - 0.01 - sole
    for rings, joint, back, front in ((heel, ankle, instep, 0.05), (tip, toe, 0.055, 0.04)):
        rise = rings[..., 1] - rings[..., 1].mean(axis=1, keepdims=True)
        profile = np.maximum(0.4 + 0.65 * rise / rise.max(), 0)
        rings[..., 1] = sole + np.linspace(back, front, len(rings))[:, None] * profile
        yield rings, joint, _SHELL

    out = rest[hand] - rest[wrist]
    yield _limb(rest[wrist] + 0.3 * out, rest[hand], 0.033, 0.042, 0.04, flat=0.42), wrist, _SHELL
    fingertips = rest[hand] + 0.06 * unit(out) - 0.006 * _Y
    yield _limb(rest[hand], fingertips, 0.039, 0.03, flat=0.33), hand, _SHELL
    thumb = rest[wrist] + np.outer((0.35, 0.85), out) + [(0, -0.004, 0.025), (0, -0.008, 0.07)]
    yield _limb(thumb[0], thumb[1], 0.015, 0.01), wrist, _SHELL
    pad = rest[wrist] + 0.7 * out - 0.014 * _Y
    yield _ball(pad, np.array([0.042, 0.01, 0.032])), wrist, _TRIM


def _surface(rings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the distinct points in `rings`, and the faces over those."""
    grid = np.arange(len(rings) * _SIDES).reshape(-1, _SIDES)
    grid[[0, -1]] = grid[[0, -1], :1]
    beside = np.roll(grid, -1, axis=1)
    below = np.stack([grid[1:-1], beside[1:-1], beside[2:]], axis=-1)
    above = np.stack([grid[:-2], beside[1:-1], grid[1:-1]], axis=-1)
    kept, faces = np.unique([below, above], return_inverse=True)
    return kept, faces.reshape(-1, 3)


def build_mannequin(offsets: Float[np.ndarray, "24 3"]) -> Mannequin:
    """The figure whose joints are `offsets` from their parents. Its arrays are read-only."""
    return _build(np.asarray(offsets, float).tobytes())


@functools.lru_cache(maxsize=4)  # A model's clips all have one skeleton.
def _build(skeleton: bytes) -> Mannequin:
    offsets = np.frombuffer(skeleton).reshape(-1, 3)
    rest = accumulate(PARENTS, np.add, np.vstack([np.zeros(3), offsets[1:]]))
    points, triangles, paints, weights, count = [], [], [], [], 0
    pieces = _torso(rest), *_head(rest), *_side(rest, "left"), *_side(rest, "right")
    for rings, bones, paint in pieces:
        kept, surface = _surface(rings)
        shares = np.eye(JOINTS)[[bones] * len(rings)] if isinstance(bones, int) else bones
        points.append(rings.reshape(-1, 3)[kept])
        weights.append(shares[kept // _SIDES])
        triangles.append(surface + count)
        paints.append(np.full(len(surface), paint))
        count += len(kept)
    vertices, faces = np.concatenate(points), np.concatenate(triangles)
    normals = vertex_normals(vertices, faces)
    colouring, skinning = np.concatenate(paints), np.concatenate(weights)
    arrays = vertices, normals, faces, colouring, skinning, rest
    for array in arrays:
        array.flags.writeable = False
    return Mannequin(*arrays)
