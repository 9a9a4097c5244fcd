"""Walls as solid boxes behind a plan's outline, with door gaps and window panes."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import shapely

from jaxgen.physcene.pipeline.scenes.footprints import strips
from jaxgen.physcene.plans.plan import Plan, inward_normals

THICKNESS, HEIGHT, LINTEL = 0.1, 2.6, 2.1
THICKEST = 0.5
"""Metres. Rooms nearer together than this share one wall."""

_THINNEST, _END, _ON_EDGE = 0.003, 0.02, 0.02
_PARAPET = 1.0
_PANE, _LEAST_WINDOW = 0.01, 0.4


class Wall(NamedTuple):
    """A box from `start` to `end` on the line of an `edge`, and `thickness` behind it.

    It is `shared` if there is more floor on its other side.
    """

    edge: np.ndarray
    start: float
    end: float
    thickness: float
    bottom: float
    top: float
    kind: Literal["wall", "glass"] = "wall"
    shared: bool = False
    room: int = 0

    def box(self) -> tuple[np.ndarray, tuple[float, float, float], float]:
        """Its centre, its extents along, across and up, and its yaw."""
        dx, dy = along = (self.edge[1] - self.edge[0]) / np.hypot(*(self.edge[1] - self.edge[0]))
        middle = self.edge[0] + along * (self.start + self.end) / 2
        xy = middle + np.array([dy, -dx]) * self.thickness / 2
        across = min(_PANE, self.thickness) if self.kind == "glass" else self.thickness
        size = (self.end - self.start, across, self.top - self.bottom)
        return np.append(xy, (self.bottom + self.top) / 2), size, float(np.arctan2(dy, dx))

    def footprint(self) -> shapely.Polygon:
        along = (self.edge[1] - self.edge[0]) / np.hypot(*(self.edge[1] - self.edge[0]))
        line = self.edge[0] + np.outer((self.start, self.end), along)
        return strips(line[None], -self.thickness)[0]


def gaps_behind(edges: np.ndarray, floors: shapely.Geometry) -> np.ndarray:
    """Metres from each edge to the floor behind it; infinite if none is within `THICKEST`."""
    spans = edges[:, 1] - edges[:, 0]
    trim = spans * np.minimum(_END / np.hypot(*spans.T), 0.25)[:, None]
    inner = edges + np.stack([trim, -trim], axis=1)
    probes = strips(inner - 1e-4 * inward_normals(edges)[:, None], -THICKEST)
    gaps = shapely.distance(shapely.linestrings(edges), shapely.intersection(probes, floors))
    return np.nan_to_num(gaps, nan=np.inf)


def _spans(edge: np.ndarray, openings: np.ndarray) -> Iterator[tuple[int, float, float]]:
    """Each opening in this edge's line, and where along it it starts and ends."""
    along = (edge[1] - edge[0]) / np.hypot(*(edge[1] - edge[0]))
    local = (openings - edge[0]) @ np.array([along, (-along[1], along[0])]).T
    for index, (start, end) in enumerate(local):
        # A door in a curved wall lies on the line of one edge, and must open its neighbours too.
        span = end[0] - start[0]
        if span > 0 and max(abs(start[1]), abs(end[1])) < _ON_EDGE + span / 8:
            yield index, start[0], end[0]


def _along_edge(
    plan: Plan, edge: np.ndarray, ends: list[float], thickness: float, height: float
) -> Iterator[Wall]:
    holes = [(start, end, 0.0, LINTEL) for _, start, end in _spans(edge, plan.door_edges)]
    for index, start, end in _spans(edge, plan.window_edges):
        sill = min(plan.windows[index].sill, height - _LEAST_WINDOW)
        holes.append((start, end, max(sill, _THINNEST), max(LINTEL, sill + _LEAST_WINDOW)))
    marks = [*ends, *(x for hole in holes for x in hole[:2])]
    cuts = np.unique(np.clip(marks, ends[0], ends[1]).round(4))
    for start, end in itertools.pairwise(cuts.tolist()):
        here = [hole[2:] for hole in holes if hole[0] < (start + end) / 2 < hole[1]]
        low, high = min(here, default=(height, height))
        high = min(high, height)
        wall = Wall(edge, start, end, thickness, 0.0, low)
        pane = wall._replace(bottom=low, top=high if low else low, kind="glass")
        parts = (wall, pane, wall._replace(bottom=high, top=height))
        yield from (part for part in parts if part.top - part.bottom > 1e-4 and end - start > 1e-3)


def walls_of(plans: Sequence[Plan], height: float = HEIGHT) -> list[Wall]:
    """No wall stands on any room's floor. Each of two neighbours builds half of the one between.

    `height` is for the plans that give none.
    """
    floors = shapely.union_all([plan.polygon for plan in plans])
    cores, walls = floors.buffer(-_THINNEST, join_style="mitre"), list[Wall]()
    shapely.prepare(cores)
    for room, plan in enumerate(plans):
        gaps = gaps_behind(plan.walls, floors)
        thicknesses = np.where(np.isfinite(gaps), np.maximum(gaps / 2, _THINNEST), THICKNESS)
        for edge, thickness, gap in zip(plan.walls, thicknesses.tolist(), gaps, strict=True):
            length = float(np.hypot(*(edge[1] - edge[0])))
            step = (edge[1] - edge[0]) / length * thickness
            # Each end runs on round its corner, unless the floor does.
            beyond = np.array([[edge[0] - step, edge[0]], [edge[1], edge[1] + step]])
            corners = strips(beyond, -thickness)
            before, after = (thickness * ~shapely.intersects(cores, corners)).tolist()
            top = _PARAPET if plan.room == "deck" and gap == np.inf else plan.height or height
            parts = _along_edge(plan, edge, [-before, length + after], thickness, top)
            walls += (part._replace(shared=bool(gap < np.inf), room=room) for part in parts)
    return walls
