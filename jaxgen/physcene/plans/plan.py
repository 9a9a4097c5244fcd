"""A floor plan, in metres."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.physcene.plans.outline import edges_of, floor_polygon, onto_wall

Point = tuple[float, float]

DEFAULT_SILL = 0.9


class Opening(NamedTuple):
    """A door or window by its two ends. `sill` is the height of its lower edge."""

    start: Point
    end: Point
    sill: float = 0.0


@dataclasses.dataclass(frozen=True)
class Plan:
    """One room as it was drawn. `read_plan` and `parse_plan` make one, and check it.

    `polygon`, `walls`, `door_edges` and `window_edges` are its cleaned geometry. Edges have shape
    (count, 2, 2), with the room on their left. `height` is that of its walls, if it is given.
    """

    outline: tuple[Point, ...]
    room: str | None = None
    holes: tuple[tuple[Point, ...], ...] = ()
    doors: tuple[Opening, ...] = ()
    windows: tuple[Opening, ...] = ()
    height: float | None = None

    @functools.cached_property
    def polygon(self) -> shapely.Polygon:
        return floor_polygon(self.outline, self.holes)

    @functools.cached_property
    def walls(self) -> np.ndarray:
        return edges_of(self.polygon)

    @functools.cached_property
    def door_edges(self) -> np.ndarray:
        return self._on_walls(self.doors, "doors")

    @functools.cached_property
    def window_edges(self) -> np.ndarray:
        return self._on_walls(self.windows, "windows")

    def _on_walls(self, openings: tuple[Opening, ...], name: str) -> np.ndarray:
        ends = enumerate(np.array(opening[:2], float) for opening in openings)
        edges = [onto_wall(pair, self.walls, f"{name}[{i}]") for i, pair in ends]
        return np.array(edges).reshape(-1, 2, 2)


def inward_normals(edges: np.ndarray) -> np.ndarray:
    """Unit vectors to the left of each edge."""
    dx, dy = (edges[:, 1] - edges[:, 0]).T
    return np.stack([-dy, dx], axis=-1) / np.hypot(dx, dy)[:, None]
