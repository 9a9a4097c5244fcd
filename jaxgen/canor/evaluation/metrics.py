"""How near a posed surface is to the true one."""

import igl
import numpy as np
from scipy.spatial import KDTree

from jaxgen.mesh.surface import Shape

_CHAMFER_POINTS = 2000

LABELS = {
    "iou": "IoU",
    "chamfer_l1": "Chamfer-L1, %",
    "chamfer_l2": "Chamfer-L2, %",
    "vertex_error": "vertex error, %",
    "moving_iou": "IoU where it moves",
    "moving_error": "vertex error where it moves, %",
}


def distances(points: np.ndarray, shape: Shape) -> np.ndarray:
    """From each point to the nearest place on the surface."""
    vertices, faces = np.asarray(shape.vertices, float), shape.faces.astype(np.int64)
    return np.sqrt(igl.point_mesh_squared_distance(np.asarray(points, float), vertices, faces)[0])


def _ratio(both: np.ndarray, either: np.ndarray) -> float | None:
    return float(both.sum() / either.sum()) if either.any() else None


class Judge:
    """Scores results against one `target`, to which `source` was to be posed.

    IoU is by volume, from `samples` uniform points in a box round the shapes. Lengths are in per
    cent of the diagonal of the source's box. Chamfer-L1 is the mean, and Chamfer-L2 the root mean
    square, of the distances from each surface's points to the other surface.

    The region that moves is where the source and the target differ: the volume within `margin` of
    the diagonal from where only one is solid, and the vertices that travel over a quarter as far
    as the farthest.
    """

    def __init__(
        self,
        source: Shape,
        target: Shape,
        *,
        matched: bool,
        samples: int = 60_000,
        margin: float = 0.02,
    ) -> None:
        self._source, self._target, self._matched = source, target, matched
        self._diagonal = float(np.linalg.norm(np.ptp(source.vertices, axis=0)))
        rng = np.random.default_rng(0)
        self._low, self._high = target.vertices.min(axis=0), target.vertices.max(axis=0)
        self._density = samples / np.prod(self._high - self._low)
        self._points = rng.uniform(self._low, self._high, (samples, 3))
        self._inside = target.contains(self._points)
        self._on_target = target.sample(_CHAMFER_POINTS, rng)[0]
        beyond = self._beyond(source)
        differ = np.vstack([self._points[source.contains(self._points) != self._inside], beyond])
        self._moving, self._margin = KDTree(differ), margin * self._diagonal
        self._moves = self._near_motion(self._points)

    def _near_motion(self, points: np.ndarray) -> np.ndarray:
        return np.isfinite(self._moving.query(points, distance_upper_bound=self._margin)[0])

    def _beyond(self, shape: Shape) -> np.ndarray:
        """Points of a shape's volume outside the target's box, as dense as those within."""
        low, high = shape.vertices.min(axis=0), shape.vertices.max(axis=0)
        count = min(int(self._density * np.prod(high - low)), 50 * len(self._points))
        points = np.random.default_rng(1).uniform(low, high, (count, 3))
        points = points[((points < self._low) | (points > self._high)).any(axis=1)]
        return points[shape.contains(points)] if len(points) else points

    def __call__(self, result: Shape, *, skinned: bool) -> dict[str, float | None]:
        """A `skinned` result has the source's vertices."""
        inside, beyond = result.contains(self._points), self._beyond(result)
        both = inside & self._inside
        either = np.r_[inside | self._inside, np.ones(len(beyond), bool)]
        moves = np.r_[self._moves, self._near_motion(beyond)]
        on_result = result.sample(_CHAMFER_POINTS, np.random.default_rng(2))[0]
        gaps = np.r_[distances(on_result, self._target), distances(self._on_target, result)]
        percent = 100 / self._diagonal
        scores = dict.fromkeys(LABELS) | {
            "iou": _ratio(both, either),
            "chamfer_l1": float(gaps.mean() * percent),
            "chamfer_l2": float(np.sqrt(np.square(gaps).mean()) * percent),
            "moving_iou": _ratio(both & self._moves, either & moves),
        }
        if skinned and self._matched:
            errors = np.linalg.norm(result.vertices - self._target.vertices, axis=1)
            travel = np.linalg.norm(self._source.vertices - self._target.vertices, axis=1)
            scores["vertex_error"] = float(errors.mean() * percent)
            scores["moving_error"] = float(errors[travel >= travel.max() / 4].mean() * percent)
        return scores
