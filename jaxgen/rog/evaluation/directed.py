"""Scores of directed clips, from joints and meshes alone. docs/rog/results.md defines them."""

import igl
import numpy as np
import shapely
from scipy import signal

from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import ANKLES, HANDS, PARENTS, TOES

_DOWN, _WALKING = 0.08, 0.15  # Metres up to a toe that may bear weight, and metres a second.
_LEGS = (4, 5, 7, 8, 10, 11)


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)


def _moving(motion: Motion) -> np.ndarray:
    return _lengths(np.diff(motion.joints[:, 0, :2], axis=0)) * motion.fps > _WALKING


def skate(motion: Motion) -> float:
    """Millimetres a frame that the stiller toe moves, while the pelvis does."""
    steps = 1000 * _lengths(np.diff(motion.joints[:, TOES, :2], axis=0)).min(axis=1)
    return float(steps[_moving(motion) & (motion.joints[1:, TOES, 2].min(axis=1) < _DOWN)].mean())


def jolts(motion: Motion) -> np.ndarray:
    """Each joint's second difference in each frame, in millimetres."""
    return 1000 * _lengths(np.diff(motion.joints, 2, axis=0))


def jitter(motion: Motion) -> float:
    """Their mean, while the pelvis moves."""
    return float(jolts(motion)[_moving(motion)[1:]].mean())


def step_length(motion: Motion) -> float:
    """The median of the metres from one ankle to the other along the way, at their widest."""
    way = np.gradient(motion.joints[:, 0, :2], axis=0)
    apart = np.diff(motion.joints[:, ANKLES, :2], axis=1)[:, 0]
    along = np.abs((apart * way).sum(axis=1)) / (_lengths(way) + 1e-9)
    along *= np.r_[_moving(motion), False]
    return float(np.median(along[signal.find_peaks(along, prominence=0.1)[0]]))


def off_path(places: np.ndarray, path: np.ndarray) -> np.ndarray:
    """Metres from each place to the line."""
    return np.asarray(shapely.distance(shapely.points(places[:, :2]), shapely.LineString(path)))


def _in_object(motion: Motion, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    local = (points - motion.object_position[:, None]) @ motion.object_rotation
    mesh = motion.object_vertices.astype(float), motion.object_faces.astype(np.int64)
    return *mesh, np.ascontiguousarray(local.reshape(-1, 3), float)


def leg_inside(motion: Motion) -> np.ndarray:
    """For each frame, whether any centimetre of a leg's bone is inside the object's mesh."""
    ends, shares = motion.joints[:, _LEGS], np.linspace(0, 1, 45)[:, None, None, None]
    points = ends + shares * (motion.joints[:, np.take(PARENTS, _LEGS)] - ends)
    points = points.swapaxes(0, 1).reshape(len(ends), -1, 3)
    windings = igl.fast_winding_number(*_in_object(motion, points))
    return (np.abs(windings).reshape(len(ends), -1) > 0.5).any(axis=1)


def gaps_to_object(motion: Motion, joints: slice = HANDS) -> np.ndarray:
    """Metres from these joints to the object's surface, in each frame."""
    vertices, faces, points = _in_object(motion, motion.joints[:, joints])
    squares = igl.point_mesh_squared_distance(points, vertices, faces)[0]
    return np.sqrt(squares).reshape(len(motion.joints), -1)


def is_seated(motion: Motion) -> bool:
    """Whether the clip ends with the hips low, still, and just over the object."""
    hips = motion.joints[-1, 1:3].mean(axis=0)
    below = hips - np.outer(np.linspace(0.04, 0.16, 25), (0, 0, 1))
    vertices, faces, points = _in_object(motion, below)
    touches = igl.point_mesh_squared_distance(points[-25:], vertices, faces)[0].min() < 0.02**2
    return bool(touches and hips[2] < 0.8 and not _moving(motion)[-5:].any())
