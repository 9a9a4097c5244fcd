"""The free floor, as a grid of the distance to the nearest obstacle, and the ways across it."""

import functools

import numpy as np
import shapely
from jaxtyping import Float
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

Points = Float[np.ndarray, "... 2"]

TIGHT, ROOMY = 0.15, 0.42
"""Metres from an obstacle to the pelvis: the least, and what a person keeps if they can."""

_CELL, _NODES = 0.03, 2  # Metres, and cells from one node of the graph to the next.
_MOST_CELLS = 4_000_000
_MOVES = np.array([(1, 0), (0, 1), (1, 1), (1, -1), (2, 1), (2, -1), (1, 2), (1, -2)])
_FAR = 10.0


def evenly(points: np.ndarray, spacing: float) -> np.ndarray:
    """The same line through points that are at most `spacing` apart."""
    along = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    marks = np.linspace(0, along[-1], int(along[-1] / spacing) + 2)
    return np.column_stack([np.interp(marks, along, axis) for axis in points.T])


class Ground:
    """`free` is the floor that nothing stands on. With `endless`, so is all beyond its bounds."""

    def __init__(self, free: BaseGeometry, *, endless: bool = False) -> None:
        low, high = np.reshape(free.bounds, (2, 2)) + np.array([[-0.1], [0.1]]) * (not endless)
        self._cell = max(_CELL, float(np.prod(high - low) / _MOST_CELLS) ** 0.5)
        self._low, self._endless = low + self._cell / 2, endless
        x, y = (np.arange(a, b, self._cell) for a, b in zip(self._low, high, strict=True))
        inside = shapely.contains_xy(free, x[:, None], y)
        gaps = ndimage.distance_transform_edt(inside) - ndimage.distance_transform_edt(~inside)
        self._gaps = (
            (gaps - np.sign(gaps) / 2) * self._cell if not inside.all() else _FAR + 0 * gaps
        )

    @classmethod
    def around(cls, *obstacles: BaseGeometry) -> "Ground":
        """An open floor with some things on it."""
        taken = shapely.union_all(obstacles)
        middle = shapely.Point(0, 0) if taken.is_empty else taken
        return cls(
            middle.envelope.buffer(1.5, cap_style="square", join_style="mitre") - taken,
            endless=True,
        )

    def clearance(self, points: Points) -> Float[np.ndarray, "..."]:
        places = np.moveaxis((np.asarray(points) - self._low) / self._cell, -1, 0)
        beyond = _FAR if self._endless else -1
        flat = ndimage.map_coordinates(self._gaps, places.reshape(2, -1), order=1, cval=beyond)
        return flat.reshape(places.shape[1:])

    @functools.cached_property
    def _graph(self) -> tuple[np.ndarray, sparse.csr_array]:
        """The nodes' places, and the cost between neighbours, which is higher near obstacles."""
        gaps = self._gaps[::_NODES, ::_NODES]
        cells = np.argwhere(gaps >= TIGHT)
        numbers = np.full(np.add(gaps.shape, 4), -1)
        numbers[*cells.T] = np.arange(len(cells))
        prices = 1 + 3 * np.square(np.maximum(ROOMY / gaps[*cells.T] - 1, 0))
        others = numbers[*(cells[:, None] + _MOVES).T].T
        rows, moves = np.nonzero(others >= 0)
        lengths = np.hypot(*_MOVES.T)[moves] * _NODES * self._cell
        costs = lengths * (prices[rows] + prices[others[rows, moves]]) / 2
        graph = sparse.csr_array((costs, (rows, others[rows, moves])), (len(cells),) * 2)
        return self._low + cells * _NODES * self._cell, graph

    @functools.cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._graph[0])

    @functools.lru_cache(maxsize=4)  # noqa: B019
    def _flood(self, x: float, y: float) -> tuple[np.ndarray, np.ndarray]:
        return dijkstra(self._graph[1], False, self._tree.query(np.array([x, y]))[1], True)

    def distances(self, start: Points, points: Points) -> Float[np.ndarray, "..."]:
        """The cost of walking to each point, in about metres. It is infinite if there is no way."""
        gaps, nodes = self._tree.query(points)
        costs = self._flood(*start)[0][nodes] + gaps
        return np.where((gaps < TIGHT) | self._endless, costs, np.inf)

    def route(self, start: Points, end: Points) -> Float[np.ndarray, "points 2"]:
        """A smooth way that keeps clear where it can. `end` must be at a finite distance."""
        line = evenly(np.array([start, end], float), 0.05)
        gaps = self.clearance(line)
        if (gaps >= np.minimum(np.linspace(gaps[0], gaps[-1], len(line)), ROOMY) - 0.02).all():
            return line[[0, -1]]
        before, nodes = self._flood(*start)[1], [self._tree.query(end)[1]]
        while before[nodes[-1]] >= 0:
            nodes.append(before[nodes[-1]])
        way = evenly(np.vstack([start, self._graph[0][nodes[::-1]], end]), 0.08)
        probes = 0.04 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
        for _ in range(40):  # An elastic band, which obstacles push away.
            gaps = np.minimum(self.clearance(way[1:-1, None] + probes), 1)
            away = (
                (gaps[:, :2] - gaps[:, 2:])
                / 0.08
                * np.maximum(ROOMY - gaps.mean(1), 0)[:, None] ** 2
            )
            along = way[2:] - way[:-2]
            away -= (
                along
                * (away * along).sum(1, keepdims=True)
                / ((along**2).sum(1, keepdims=True) + 1e-9)
            )
            way[1:-1] += 0.4 * np.diff(way, 2, axis=0) + 0.15 * away
        return way
