"""A room while it is being furnished: what is taken, what is free, and where people can walk."""

import functools
import math
import random
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from jaxgen.physcene.datasets.teacher import groups
from jaxgen.physcene.datasets.teacher.groups import Claim, Frame, Group, Item
from jaxgen.physcene.datasets.teacher.guidelines import SIZES, Clearances, Size
from jaxgen.physcene.model.standards import ABOVE_SILL
from jaxgen.physcene.pipeline.scenes.footprints import strips
from jaxgen.physcene.pipeline.scenes.walls import HEIGHT, LINTEL
from jaxgen.physcene.plans.plan import Plan, Point

MOST_STANDING, MOST_OTHERS = 24, 14
"""Pieces in a room: those that stand on the floor, and the rugs and hung things."""

WALL_GAP = 0.01  # Metres between furniture and its wall.
_TOUCH = 0.0005  # Metres by which claims may overlap.
_SHORTEST_WALL = 0.4  # Metres.
_DOOR_FRAME, _WINDOW_FRAME, _DAYLIGHT_DEPTH = 0.08, 0.05, 0.5  # Metres.
_FEW = 4  # Pieces. People walk round a larger group as a whole.
_STEP_IN = 0.04  # Metres from a passage's edge to a place that counts as reached.
_POCKET = 0.05  # Square metres of passage that furniture may cut off.
_SIZE_SPREAD = 0.2  # Of a size's range, about the room's own scale.

Span = tuple[float, float]


class Wall(NamedTuple):
    """`turns` are the angles of the corners at its two ends: positive where the room is convex."""

    frame: Frame
    length: float
    turns: tuple[float, float]
    windows: tuple[Span, ...]


class _Taken(NamedTuple):
    kind: int
    corners: list[Point]
    z0: float
    z1: float


class State(NamedTuple):
    """All that placing furniture changes."""

    items: tuple[Item, ...]
    taken: tuple[_Taken, ...]
    passages: Any  # Where the middle of a person can be.
    stops: tuple[Any, ...]  # What the passages must lead to.


def _frame_of(edge: Sequence[Sequence[float]]) -> tuple[Frame, float]:
    (x0, y0), (x1, y1) = edge
    length = math.hypot(x1 - x0, y1 - y0)
    return Frame(x0, y0, round((x1 - x0) / length, 9), round((y1 - y0) / length, 9)), length


def _walls(plan: Plan) -> list[Wall]:
    edges, walls = plan.walls.tolist(), []
    frames = [_frame_of(edge) for edge in edges]
    leaving = {tuple(edge[0]): frame for edge, (frame, _) in zip(edges, frames, strict=True)}
    arriving = {tuple(edge[1]): frame for edge, (frame, _) in zip(edges, frames, strict=True)}

    def turn(a: Frame, b: Frame) -> float:
        return math.atan2(a.dx * b.dy - a.dy * b.dx, a.dx * b.dx + a.dy * b.dy)

    for (start, end), (frame, length) in zip(edges, frames, strict=True):
        ends = ((frame.local(a), frame.local(b)) for a, b in plan.window_edges.tolist())
        own = [(a[0], b[0]) for a, b in ends if max(abs(a[1]), abs(b[1])) < _WINDOW_FRAME]
        windows = tuple((a, b) for a, b in own if a < length and b > 0)
        turns = turn(arriving[tuple(start)], frame), turn(frame, leaving[tuple(end)])
        walls.append(Wall(frame.moved(0, WALL_GAP), length, turns, windows))
    return walls


def _extent_in_band(corners: list[Point], y0: float, y1: float) -> Span:
    """The least and greatest x of a convex polygon between two values of y."""
    xs = [x for x, y in corners if y0 <= y <= y1]
    for (ax, ay), (bx, by) in zip(corners, (*corners[1:], corners[0]), strict=True):
        xs += (ax + (bx - ax) * (y - ay) / (by - ay) for y in (y0, y1) if (ay < y) != (by < y))
    return min(xs), max(xs)


def _without(spans: list[Span], a: float, b: float) -> list[Span]:
    """What is left of the spans outside the open interval from `a` to `b`."""
    left = []
    for start, end in spans:
        if start <= a:
            left.append((start, end if end < a else a))
        if end >= b:
            left.append((start if start > b else b, end))
    return left


def _largest(area: Any) -> Any:
    is_one = shapely.get_type_id(area) == shapely.GeometryType.POLYGON
    return area if is_one else max(area.geoms, key=lambda part: part.area, default=area)


def _reached(passages: Any, stops: Any) -> np.ndarray:
    shapely.prepare(passages)
    return np.asarray(shapely.dwithin(passages, stops, _STEP_IN))


class Room:
    """`scale` runs from 0 to 1, and says where in their ranges the sizes of its pieces lie."""

    def __init__(self, plan: Plan, rng: random.Random, clear: Clearances, scale: float) -> None:
        self.plan, self.rng, self.clear, self.scale = plan, rng, clear, scale
        self._passage = clear.passage
        self.height = plan.height or HEIGHT
        self.area: float = plan.polygon.area
        every = _walls(plan)
        self.longest = max(every, key=lambda wall: wall.length)
        self.walls = [wall for wall in every if wall.length >= _SHORTEST_WALL]
        self.doors: list[Point] = [(x, y) for x, y in plan.door_edges.mean(axis=1).tolist()]
        self.windows: list[Point] = [(x, y) for x, y in plan.window_edges.mean(axis=1).tolist()]
        fixed = [(w.frame, Claim(groups.WALL, 0, w.length, -WALL_GAP, 0, 0, HEIGHT)) for w in every]
        for frame, width in map(_frame_of, plan.door_edges.tolist()):
            xs = -_DOOR_FRAME, width + _DOOR_FRAME
            fixed.append((frame, Claim(groups.DOOR, *xs, 0, clear.door, 0, LINTEL)))
        for edge, window in zip(plan.window_edges.tolist(), plan.windows, strict=True):
            (frame, width), above = _frame_of(edge), window.sill + ABOVE_SILL
            xs = -_WINDOW_FRAME, width + _WINDOW_FRAME
            fixed.append((frame, Claim(groups.DAYLIGHT, *xs, 0, _DAYLIGHT_DEPTH, above, HEIGHT)))
            fixed.append((frame, Claim(groups.PANE, *xs, 0, 0.1, window.sill, HEIGHT)))
        taken = tuple(_Taken(c.kind, c.corners(frame), c.z0, c.z1) for frame, c in fixed)
        passages = _largest(plan.polygon.buffer(-clear.passage / 2, join_style="mitre"))
        doors = strips(plan.door_edges, clear.passage / 2)
        usable = doors[_reached(passages, doors)]
        self.state = State((), taken, passages, tuple(usable))
        self._views: dict[Point, list[tuple[Any, ...]]] = {}

    def restore(self, state: State) -> None:
        """Go back to another `state` of this room."""
        pairs = enumerate(zip(self.state.taken, state.taken, strict=False))
        shared = next((i for i, (a, b) in pairs if a is not b), len(state.taken))
        for view in self._views.values():
            del view[shared:]
        self.state = state

    def find(self, role: str) -> Item | None:
        return next((item for item in self.state.items if item.role == role), None)

    def every(self, *categories: str) -> list[Item]:
        return [item for item in self.state.items if item.category in categories]

    @property
    def cover(self) -> float:
        """The share of the floor that furniture stands on."""
        return sum(i.size.depth * i.size.width for i in self.state.items if i.stands) / self.area

    @property
    def middle(self) -> Point:
        """The floor's centroid, or the middle of its widest part if that is by a wall."""
        floor = self.plan.polygon
        point: Any = floor.centroid
        if not floor.contains(point) or floor.boundary.distance(point) < self._passage:
            point = shapely.get_point(shapely.maximum_inscribed_circle(floor, 0.1), 0)
        return point.x, point.y

    def holds(self, point: Point) -> bool:
        return bool(shapely.contains_xy(self.plan.polygon, *point))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def size(self, kind: str, shrink: float = 1.0) -> Size:
        """A size from `SIZES`. A `shrink` of 0 gives the least."""
        share = shrink * min(max(self.rng.gauss(self.scale, _SIZE_SPREAD), 0), 1)
        shares, ranges = (share, share, shrink * self.rng.random()), zip(*SIZES[kind], strict=True)
        return Size(*(round(a + t * (b - a), 2) for t, (a, b) in zip(shares, ranges, strict=True)))

    def _view(self, frame: Frame) -> list[tuple[Any, ...]]:
        """What is taken, along the frame's axes: its bounds, and its corners if it is askew."""
        dx, dy = frame.dx, frame.dy
        view = self._views.setdefault((dx, dy), [])
        for kind, corners, z0, z1 in self.state.taken[len(view) :]:
            (ax, ay), (bx, by), (cx, cy), _ = corners
            x0, y0, x1, y1 = (
                ax * dx + ay * dy,
                ay * dx - ax * dy,
                cx * dx + cy * dy,
                cy * dx - cx * dy,
            )
            if abs(bx * dx + by * dy - x0) < 1e-5 or abs(by * dx - bx * dy - y0) < 1e-5:
                xs, ys = (x0, x1) if x0 < x1 else (x1, x0), (y0, y1) if y0 < y1 else (y1, y0)
                view.append((kind, *xs, *ys, z0, z1, None))
            else:
                askew = [(x * dx + y * dy, y * dx - x * dy) for x, y in corners]
                along, across = zip(*askew, strict=True)
                view.append((kind, min(along), max(along), min(across), max(across), z0, z1, askew))
        return view

    def spans(
        self, claims: Iterable[Claim], frame: Frame, low: float, high: float, gap: float = _TOUCH
    ) -> list[Span]:
        """The stretches of x, from `low` to `high`, where the claims stay `gap` from all else."""
        if low > high:
            return []
        view, free = self._view(frame), [(low, high)]
        ox, oy = frame.x * frame.dx + frame.y * frame.dy, frame.y * frame.dx - frame.x * frame.dy
        for own, x0, x1, y0, y1, z0, z1 in claims:
            avoids, y0, y1 = groups.AVOIDS[own], y0 + oy + _TOUCH, y1 + oy - _TOUCH
            x0, x1 = x0 + ox - gap, x1 + ox + gap
            first, last = x0 + low, x1 + high
            for kind, a, b, near, far, bottom, top, askew in view:
                if not (kind & avoids and near < y1 and far > y0 and a < last and b > first):
                    continue
                if bottom < z1 and top > z0:
                    a, b = _extent_in_band(askew, y0, y1) if askew else (a, b)
                    if not (free := _without(free, a - x1, b - x0)):
                        return []
        return free

    def put(self, group: Group, frame: Frame) -> list[Item]:
        """Place a group, if it fits and leaves every door and piece in reach, and return it."""
        if not self.spans(group.claims, frame, 0, 0, -_TOUCH):
            return []
        items, taken, passages, stops = self.state
        standing = sum(item.stands for item in (*items, *group.items))
        if standing > MOST_STANDING or len(items) + len(group.items) - standing > MOST_OTHERS:
            return []
        if not self.holds(frame.point(*group.items[0].centre)):
            return []
        if solids := [claim for claim in group.claims if claim.kind & groups.STANDING]:
            solids = solids if len(solids) <= _FEW else [group.bounds()]
            cuts = [claim.corners(frame, self._passage / 2) for claim in solids]
            access = [claim.corners(frame) for claim in group.claims if claim.kind == groups.ACCESS]
            shapes = np.asarray(shapely.polygons(cuts + access))
            left = functools.reduce(shapely.difference, shapes[: len(cuts)], passages)
            passages, stops = _largest(left), (*stops, *shapes[len(cuts) :])
            if passages is not left and left.area - passages.area > _POCKET:
                return []
            if not _reached(passages, stops).all():
                return []
        for item in group.items:
            turn = math.atan2(item.frame.dy, item.frame.dx)
            place = frame.moved(item.frame.x, item.frame.y, turn)
            items += (item._replace(role=_numbered(item.role, items), frame=place),)
        taken += tuple(_Taken(c.kind, c.corners(frame), c.z0, c.z1) for c in group.claims)
        self.state = State(items, taken, passages, stops)
        return list(items[-len(group.items) :])

    def reserve(self, claim: Claim, frame: Frame) -> None:
        """Take space, whatever is there."""
        taken = _Taken(claim.kind, claim.corners(frame), claim.z0, claim.z1)
        self.state = self.state._replace(taken=(*self.state.taken, taken))

    def adopt(self, parents: dict[str, str]) -> None:
        """Give the pieces with these roles new parents."""
        items = (i._replace(parent=parents.get(i.role, i.parent)) for i in self.state.items)
        self.state = self.state._replace(items=tuple(items))

    def facing(self, frame: Frame) -> tuple[float, Wall | None]:
        """How far it is along the frame's y axis to a wall, and that wall."""
        nearest: tuple[float, Wall | None] = math.inf, None
        for wall in self.walls:
            (x0, y0), (x1, y1) = (frame.local(wall.frame.point(x, 0)) for x in (0, wall.length))
            if x1 <= 0 < x0 and 0 < (distance := y0 + (y1 - y0) * x0 / (x0 - x1)) < nearest[0]:
                nearest = distance, wall
        return nearest


def _numbered(role: str, items: Sequence[Item]) -> str:
    if not role.endswith("#"):
        return role
    stem = role[:-1]
    same = (item.role.startswith(stem) and item.role[len(stem) :].isdigit() for item in items)
    return f"{stem}{sum(same)}"
