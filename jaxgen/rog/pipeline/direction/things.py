"""What a shot's actions are done to: loose things, seats, and the handles of doors and drawers."""

import dataclasses
import itertools
from typing import NamedTuple

import numpy as np
import shapely
from jaxtyping import Float
from scipy import ndimage
from shapely.geometry.base import BaseGeometry

from jaxgen.errors import require
from jaxgen.rog.pipeline.direction.shot import Boxes, in_world
from jaxgen.rog.pipeline.prop import Prop

SEATS = (0.25, 0.72)
"""The least and greatest height of a seat, in metres."""

STAGES = 25
"""Of a `Travel`."""

_ONE_HAND = (0.45, 0.2, 0.006)  # The most metres of its longest and its shortest side, and its m³.
_HANDY = 0.5  # The most metres of any side.
_CELL, _TILE, _LEVEL, _BUTTOCKS = 0.02, 0.05, 0.035, 0.22  # Metres.


@dataclasses.dataclass(eq=False)
class Thing:
    """`pose` is x, y, z and the yaw of the prop's `centred` mesh. Actions keep it up to date."""

    name: str
    prop: Prop
    pose: Float[np.ndarray, "4"] = dataclasses.field(default_factory=lambda: np.zeros(4))

    @property
    def is_small(self) -> bool:
        """Whether one hand takes it."""
        size = self.prop.size
        return bool(
            size.max() <= _ONE_HAND[0]
            and size.min() <= _ONE_HAND[1]
            and size.prod() <= _ONE_HAND[2]
        )

    @property
    def is_handy(self) -> bool:
        """Whether one hand can hold it before the body."""
        return bool(self.prop.size.max() <= _HANDY)

    @property
    def outline(self) -> BaseGeometry:
        """The floor that it covers, which for a corner sofa is less than its box."""
        if self.prop.size[:2].min() < 1.1:
            return footprints(self.box()[None])[0]
        surface = self.prop.surface(0)
        cells = np.unique(np.floor(surface.points[:, :2] / _TILE), axis=0)
        own = (
            shapely.coverage_union_all(shapely.box(*cells.T, *cells.T + 1))
            .buffer(1, 1)
            .buffer(-1.3, 1)
        )
        frame = np.r_[self.pose[:2], self.pose[3] - surface.yaw]
        return shapely.transform(
            own, lambda xy: in_world(frame, np.pad(_TILE * xy, ((0, 0), (0, 1))))[:, :2]
        )

    def box(self, pose: np.ndarray | None = None) -> Boxes:
        """The box round it, at its pose or at each of some others."""
        (x, y, z, yaw), surface = (self.pose if pose is None else pose).T, self.prop.surface(0)
        half = surface.size / 2
        return np.stack(
            np.broadcast_arrays(x, y, z + half[2], *half, yaw - surface.yaw, 0), axis=-1
        )


def footprints(boxes: Boxes) -> np.ndarray:
    """Shapely polygons."""
    corners = np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]]) * boxes[..., None, 3:6]
    return np.asarray(shapely.polygons(in_world(boxes[..., None, [0, 1, 6]], corners)[..., :2]))


class Seat(NamedTuple):
    """A place to sit: the middle of a seat's front edge, its height, and the way that it faces."""

    edge: Float[np.ndarray, "2"]
    height: float
    facing: float
    depth: float
    """From the edge to the backrest, or to the far edge."""


class Travel(NamedTuple):
    """A door, drawer or lid at even stages of its way: the joint's value, the handle, the part."""

    name: str
    values: Float[np.ndarray, " stages"]
    handle: Float[np.ndarray, "stages 3"]
    outward: Float[np.ndarray, "stages 3"]
    """The side from which the handle is gripped."""
    boxes: Float[np.ndarray, "stages 8"]


def box_round(points: Float[np.ndarray, "points 3"]) -> Boxes:
    """The smallest upright one."""
    outline = shapely.MultiPoint(points[:, :2]).convex_hull.buffer(1e-3, join_style="mitre")
    corners = shapely.get_coordinates(shapely.oriented_envelope(outline))[:4]
    (along, across), (low, high) = (
        np.diff(corners[:3], axis=0),
        np.percentile(points[:, 2], (0, 100)),
    )
    sides = np.hypot(*along), np.hypot(*across), high - low
    return np.r_[
        corners.mean(axis=0), (low + high) / 2, np.divide(sides, 2), np.arctan2(*along[::-1]), 0
    ]


def travel_of(
    name: str, values: np.ndarray, points: np.ndarray, handle: np.ndarray, outward: np.ndarray
) -> Travel:
    """From `points` (stages, n, 3) that bound the part at each of the joint's values."""
    boxes = np.array([box_round(each) for each in points])
    for before, box in itertools.pairwise(boxes):  # So that the stages can be blended.
        quarters = round((box[6] - before[6]) / (np.pi / 2))
        box[6], box[3:5] = box[6] - quarters * np.pi / 2, np.roll(box[3:5], quarters)
    return Travel(name, values, handle, outward, boxes)


def _seats_toward(tops: np.ndarray, level: float) -> list[tuple[float, int, int, int]]:
    """Where one can sit facing along the first axis: each a score, edge, column and depth."""
    side, found = round(_BUTTOCKS / _CELL), []
    flat = np.abs(tops - level) < _LEVEL
    for column in range(side // 2, tops.shape[1] - side // 2):
        band = np.s_[:, column - side // 2 : column + side // 2 + 1]
        solid, high = flat[band].mean(axis=1) > 0.6, tops[band].max(axis=1) > level + 0.1
        edge = np.flatnonzero((tops[band] > level - 0.12).any(axis=1)).max(initial=-1)
        if (
            edge < 0
            or solid[max(edge - side, 0) : edge + 1].sum() < 0.6 * side
            or high[max(edge - side, 0) :].any()
        ):
            continue
        back = np.flatnonzero(high)
        depth = edge - (back.max() if len(back) else np.flatnonzero(solid).min())
        clear = ndimage.distance_transform_edt(np.pad(flat[edge - side // 2], 1))[column + 1]
        found.append(
            (3.0 * bool(len(back)) * (depth < 35) + min(clear * _CELL, 0.3), edge, column, depth)
        )
    return found


def find_seats(thing: Thing) -> list[Seat]:
    """From its geometry: level places at a seat's height, with an open side. The best come first.

    If it has a backrest, only those that face away from it are given.
    """
    surface, options = thing.prop.surface(0), []
    for quarter in range(4):
        points = (turned := surface.turned(quarter)).points
        cells = ((points[:, :2] - (low := points[:, :2].min(axis=0))) / _CELL).astype(int)
        tops = np.zeros(cells.max(axis=0) + 1)
        np.maximum.at(tops, tuple(cells.T), points[:, 2])
        tops = ndimage.grey_closing(tops, 3)
        heights = np.sort(tops[(tops > SEATS[0]) & (tops < SEATS[1])])
        require(len(heights) * _CELL**2 > 0.03, _NO_SEAT)
        alike = np.searchsorted(heights, heights + _LEVEL) - np.searchsorted(
            heights, heights - _LEVEL
        )
        level = np.median(heights[np.abs(heights - heights[alike.argmax()]) < _LEVEL])
        for score, edge, column, depth in _seats_toward(tops, level):
            frame = np.r_[thing.pose[:2], facing := thing.pose[3] - turned.yaw]
            place = in_world(frame, np.r_[low + _CELL * np.array([edge + 1, column + 0.5]), 0])[:2]
            middle = abs(column + 0.5 - tops.shape[1] / 2) * _CELL
            options.append(
                (score - 0.01 * middle, Seat(place, level + thing.pose[2], facing, depth * _CELL))
            )
    require(bool(options), _NO_SEAT)
    seats, best = list[Seat](), max(score for score, _ in options)
    for score, seat in sorted(options, key=lambda option: -option[0]):
        if score > best - 0.08 and all(np.hypot(*(seat.edge - x.edge)) > 0.2 for x in seats):
            seats.append(seat)
    return seats


_NO_SEAT = (
    f"it has no seat, which is a level place {SEATS[0]} to {SEATS[1]} m high with an open side; "
    "check its size and which way is up"
)
