"""Physical scores, from joints and meshes alone. docs/rog/results.md defines them."""

import collections
import itertools
from collections.abc import Sequence

import numpy as np
from scipy import ndimage, spatial
from scipy.spatial.transform import Rotation

from jaxgen.geometry.transforms import Z, about
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import SPHERE_RADII, SPHERES
from jaxgen.rog.body.skeleton import ANKLES, HANDS, HEAD, TOES
from jaxgen.rog.pipeline.surface import field_of, surface_of

Scores = dict[str, float | None]

_TOUCH, _NEAR, _DOWN, _INSIDE = 0.05, 0.1, 0.08, 0.04  # Metres.
_MOVING = 0.2  # Metres a second.
_WINDOW = 15  # The fewest frames of contact that MDev counts.


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)


class Solid:
    """A motion's mesh, made ready for distance queries. Motions of one mesh can share it."""

    def __init__(self, motion: Motion) -> None:
        upright = motion.object_rotation[0]
        surface = surface_of(motion.object_vertices @ upright.T, motion.object_faces)
        self._turn, self._origin = upright.T @ about(Z, -surface.yaw), surface.origin @ upright
        self._field = field_of(surface)
        self.points = surface.points @ self._turn.T + self._origin
        self.tree = spatial.KDTree(self.points)

    def signed_distance(self, points: np.ndarray) -> np.ndarray:
        values, low, cell = map(np.asarray, self._field)
        places = np.moveaxis(((points - self._origin) @ self._turn - low) / cell, -1, 0)
        return ndimage.map_coordinates(values, places, order=1, mode="nearest")


def _lean(joints: np.ndarray) -> np.ndarray:
    left, right = (joints[:, ANKLES, :2] + joints[:, TOES, :2]).swapaxes(0, 1) / 2
    offset, line = joints[..., :2].mean(axis=1) - left, right - left
    share = np.clip((offset * line).sum(axis=1) / ((line**2).sum(axis=1) + 1e-12), 0, 1)
    return _lengths(offset - share[:, None] * line)


def _deviations(
    motion: Motion, solid: Solid, touching: np.ndarray, nearest: np.ndarray
) -> list[float]:
    """MDev of each long contact: the hand's step against that of its usual surface point."""
    found = []
    for hand in range(2):
        for (run,) in ndimage.find_objects(ndimage.label(touching[:, hand])[0]):
            if run.stop - run.start >= _WINDOW:
                point = solid.points[np.bincount(nearest[run, hand]).argmax()]
                path = motion.object_rotation[run] @ point + motion.object_position[run]
                gap = motion.joints[run, HANDS][:, hand] - path
                found.append(1000 * _lengths(np.diff(gap, axis=0)).mean())
    return found


def _outcomes(
    motion: Motion, points: np.ndarray, lowest: np.ndarray, touching: np.ndarray
) -> dict[str, bool]:
    """Whether the motion counts as each action. `points` are surface points in the world."""
    centre, rise = points.mean(axis=1), lowest.max() - lowest[0]
    travel = _lengths(centre[-1, :2] - centre[0, :2])
    forward = np.cross(Rotation.from_quat(motion.rotations[:-1, 0]).apply([1, 0, 0]), [0, 0, 1])
    advance = (np.diff(centre, axis=0) * forward).sum()
    x, y, _ = (motion.object_rotation @ motion.object_rotation[0, 0]).T
    above = (touching & (motion.joints[:, HANDS, 2] > motion.joints[:, HEAD, 2:])).any(axis=1)
    slides = bool(travel > 0.3 and rise < 0.15)
    return {
        "lift": bool(rise > 0.2),
        "overhead": bool((above & (lowest > 0.5)).any()),
        "push": slides and advance > 0,
        "pull": slides and advance < 0,
        "turn": bool(np.abs(np.unwrap(np.arctan2(y, x))).max() > np.pi / 4 and travel < 0.5),
    }


def observe(motion: Motion, solid: Solid, action: str | None) -> dict[str, Sequence[float]]:
    """For each score, this motion's part of the values that it is the mean of."""
    joints, rotation, position = motion.joints, motion.object_rotation, motion.object_position
    local = (joints - position[:, None]) @ rotation
    gaps, nearest = solid.tree.query(local[:, HANDS], distance_upper_bound=_NEAR)
    touching = gaps < _TOUCH
    points = solid.points[::300] @ rotation.swapaxes(1, 2) + position[:, None]
    moving = _lengths(np.diff(points, axis=0)).mean(axis=1) * motion.fps > _MOVING
    lowest = position[:, 2] + [(motion.object_vertices @ up).min() for up in rotation[:, 2]]

    heights = joints[:-1, TOES, 2]
    steps = 1000 * _lengths(np.diff(joints[:, TOES, :2], axis=0))
    down = heights.min(axis=1) < _DOWN
    depths = np.maximum(SPHERE_RADII - solid.signed_distance(SPHERES @ local), 0).max(axis=1)
    found: dict = {
        "contact": touching.any(axis=1),
        "collision": depths > _INSIDE,
        "mdev": _deviations(motion, solid, touching, nearest),
        "unheld": moving & (gaps[1:].min(axis=1) > _NEAR),
        "slip": 1000 * _lengths(np.diff(local[:, HANDS], axis=0))[touching[1:] & touching[:-1]],
        "skate": steps.min(axis=1)[down],
        "toe_down": down,
        "drag": steps[heights < np.median(heights, axis=0) + 0.01],
        "lean": [100 * _lean(joints).max()],
        "jitter": 1000 * _lengths(np.diff(joints, 2, axis=0)).mean(axis=1),
        "floor": [100 * max(-lowest.min(), 0)],
        "penetration": 100 * depths,
        "pace": [np.percentile(_lengths(np.diff(joints[:, 0, :2], axis=0)), 95) * motion.fps],
    }
    if action is not None:
        found[action] = [_outcomes(motion, points, lowest, touching)[action]]
    return found


def postures(motion: Motion) -> np.ndarray:
    """The joints at 40 equal shares of a clip, in the hips' level frame."""
    frames = np.linspace(0, len(motion.joints) - 1, 40).astype(int)
    joints = motion.joints[frames] - motion.joints[frames, :1] * [1, 1, 0]
    x, y, _ = Rotation.from_quat(motion.rotations[frames, 0]).apply([1, 0, 0]).T
    return joints @ Rotation.from_euler("z", np.arctan2(y, x)[:, None]).as_matrix()


def posture_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The mean distance between `postures`, in centimetres. Leading axes broadcast."""
    return 100 * _lengths(a - b).mean(axis=(-2, -1))


LABELS = {
    "contact": "Contact%: frames with a hand touching",
    "collision": "Collision% (capsule body)",
    "mdev": "MDev, mm a frame",
    "unheld": "frames moving with no hand near",
    "slip": "slip, mm a frame",
    "skate": "skate, mm a frame",
    "toe_down": "frames with a toe down",
    "drag": "step of a low toe, mm a frame",
    "lean": "lean, cm",
    "jitter": "jitter, mm",
    "floor": "object under the floor, cm",
    "penetration": "body in the object, cm",
    "pace": "fastest walking, m/s",
    "lift": "follows: lift",
    "overhead": "follows: overhead",
    "push": "follows: push",
    "pull": "follows: pull",
    "turn": "follows: turn",
    "spread": "spread of like clips, cm",
}


def score(motions: Sequence[Motion], actions: Sequence[str | None]) -> Scores:
    """Every score in `LABELS`; None where there is nothing to measure."""
    pooled: dict[str, list[float]] = collections.defaultdict(list)
    solids: dict[bytes, Solid] = {}
    alike = collections.defaultdict(list)
    for motion, action in zip(motions, actions, strict=True):
        mesh = motion.object_vertices.tobytes()
        if mesh not in solids:
            solids[mesh] = Solid(motion)
        for name, values in observe(motion, solids[mesh], action).items():
            pooled[name].extend(values)
        alike[mesh, motion.text].append(postures(motion))
    for group in alike.values():
        pooled["spread"] += [float(posture_distance(*pair)) for pair in itertools.pairwise(group)]
    return {name: float(np.mean(pooled[name])) if pooled[name] else None for name in LABELS}
