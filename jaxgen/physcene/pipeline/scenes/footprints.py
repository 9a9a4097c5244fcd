"""A scene's objects and door zones as exact float64 polygons."""

from collections.abc import Sequence

import numpy as np
import shapely

from jaxgen.physcene.pipeline.scenes.scene import SceneObject, box_arrays
from jaxgen.physcene.plans.plan import Plan, inward_normals

DOOR_CLEARANCE = 0.5
"""Metres kept clear inside each door."""

_CORNERS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) / 2


class Footprints:
    """The footprints of objects, as arrays of Shapely geometry."""

    def __init__(self, objects: Sequence[SceneObject]) -> None:
        position, size, self.front = box_arrays(objects)
        self.centre, self.size = position[:, :2], size[:, :2]
        self.bottom, self.top = position[:, 2] - size[:, 2] / 2, position[:, 2] + size[:, 2] / 2
        self._polygons: dict[tuple[float, float], np.ndarray] = {}

    def corners(self, *, shrink: float = 0.0, rear: float = 1.0) -> np.ndarray:
        """Corners (n, 4, 2) of the `rear` share of each footprint, moved in by `shrink`."""
        local = _CORNERS * np.maximum(self.size * (rear, 1) - 2 * shrink, 1e-4)[:, None]
        local[..., 0] -= self.size[:, :1] * (1 - rear) / 2
        left = self.front[:, ::-1] * (-1, 1)
        turned = local[..., :1] * self.front[:, None] + local[..., 1:] * left[:, None]
        return self.centre[:, None] + turned

    def polygons(self, *, shrink: float = 0.0, rear: float = 1.0) -> np.ndarray:
        if (shrink, rear) not in self._polygons:
            corners = self.corners(shrink=shrink, rear=rear)
            self._polygons[shrink, rear] = np.asarray(shapely.polygons(corners))
        return self._polygons[shrink, rear]


def strip_corners(edges: np.ndarray, depth: float) -> np.ndarray:
    inner = edges[:, ::-1] + depth * inward_normals(edges)[:, None]
    return np.concatenate([edges, inner], axis=1)


def strips(edges: np.ndarray, depth: float) -> np.ndarray:
    """The rectangle that reaches `depth` to the left of each edge."""
    return np.asarray(shapely.polygons(strip_corners(edges, depth)))


def door_clearance(robot_width: float) -> float:
    """A wide robot needs more, to come wholly through the door."""
    return max(DOOR_CLEARANCE, round(robot_width + 0.05, 3))


def door_zones(plan: Plan, robot_width: float = 0.0) -> np.ndarray:
    """The rectangle inside each door that must stay clear."""
    return strips(plan.door_edges, door_clearance(robot_width))
