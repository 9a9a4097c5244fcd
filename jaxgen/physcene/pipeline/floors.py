"""Between plans and scenes, in float64 and their own coordinates, and the model's arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from jaxgen.geometry import Boxes, Segments
from jaxgen.physcene.config import ModelConfig
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.slots import dealt
from jaxgen.physcene.pipeline.scenes.scene import SceneObject, box_arrays, numbered
from jaxgen.physcene.plans.outline import edges_of
from jaxgen.physcene.plans.plan import Plan

SKETCH_SEGMENTS = 32
SKETCH_TOLERANCE = 0.07
"""Metres. The network doesn't see a jog in a wall that is smaller than this."""

_SAME_DIRECTION = np.radians(1)
_NO_EDGES = np.zeros((0, 2, 2))


class Frame(NamedTuple):
    """Where a floor's own frame lies in its plan. Float32 can't hold coordinates of kilometres."""

    origin: np.ndarray = np.zeros(2)
    angle: float = 0.0

    @property
    def rotation(self) -> np.ndarray:
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return np.array([[cos, -sin], [sin, cos]])

    def to_floor(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.rotation

    def to_plan(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation.T + self.origin


def _lengths(edges: np.ndarray) -> np.ndarray:
    return np.hypot(*(edges[:, 1] - edges[:, 0]).T)


def frame_of(plan: Plan | None) -> Frame:
    """The frame that is square to most of the walls' length, and centred on the room."""
    if plan is None:
        return Frame()
    dx, dy = (plan.walls[:, 1] - plan.walls[:, 0]).T
    angles = (np.arctan2(dy, dx) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    square = np.abs(np.sin(2 * (angles[:, None] - angles))) < 2 * _SAME_DIRECTION
    lengths = _lengths(plan.walls)
    turned = Frame(plan.walls[0, 0], float(angles[(square @ lengths + lengths / 1e3).argmax()]))
    corners = turned.to_floor(plan.walls[:, 0])
    return Frame(turned.to_plan((corners.min(axis=0) + corners.max(axis=0)) / 2), turned.angle)


def _sketched_walls(plan: Plan, frame: Frame) -> np.ndarray:
    polygon = shapely.transform(plan.polygon, lambda points: frame.to_floor(points).round(5))
    return edges_of(shapely.orient_polygons(shapely.simplify(polygon, SKETCH_TOLERANCE)))


def capacity_for(plans: Sequence[Plan | None]) -> int:
    """The least power of two, from 16, that holds each plan. Plans of one capacity compile once."""
    needs = [16]
    for plan in filter(None, plans):
        doors, windows = len(plan.doors), len(plan.windows)
        needs += [len(plan.walls) + doors + windows, 4 * doors, 4 * windows]
    return 1 << (max(needs) - 1).bit_length()


def _padded(rows: np.ndarray, count: int, dtype: type = np.float32) -> Any:
    padded: np.ndarray = np.zeros((count, *rows.shape[1:]), dtype)
    padded[: len(rows)] = rows[:count]
    return padded


def _segments(edges: np.ndarray, count: int) -> Segments:
    padded = _padded(edges, count)
    return Segments(padded[:, 0], padded[:, 1], _padded(np.ones(len(edges)), count, bool))


def _order(edges: np.ndarray) -> np.ndarray:
    """Longest first, and in no way that depends on the order in the file."""
    return np.lexsort((*edges.reshape(-1, 4).T, -_lengths(edges).round(3)))


def _closed(walls: np.ndarray, most: int) -> np.ndarray:
    """At most `most` walls that still close, since a gap would put part of the room outside.

    The corner that holds the least area goes first (Visvalingam and Whyatt 1993), so the long walls
    stay. A pillar goes whole once it is a triangle.
    """
    if len(walls) <= most:
        return walls
    breaks = np.flatnonzero((walls[1:, 0] != walls[:-1, 1]).any(axis=1)) + 1
    rings = np.split(walls[:, 0], breaks)

    def areas(ring: np.ndarray) -> np.ndarray:
        (ax, ay), (bx, by) = ((np.roll(ring, shift, axis=0) - ring).T for shift in (1, -1))
        return np.abs(ax * by - ay * bx)

    while sum(map(len, rings)) > most:
        costs = list(map(areas, rings))
        open_to_loss = [i for i, ring in enumerate(rings) if i or len(ring) > 3]
        index = min(open_to_loss, key=lambda i: costs[i].min())
        rings[index] = np.delete(rings[index], costs[index].argmin(), axis=0)
        rings = [ring for ring in rings if len(ring) > 2]
    return np.concatenate([np.stack([ring, np.roll(ring, -1, axis=0)], axis=1) for ring in rings])


def floor_arrays(
    catalogue: Catalogue, plan: Plan | None, room: str | None, segments: int, sketched: int
) -> Floor:
    """A floor with room for `segments` walls, and `sketched` segments for the network."""
    frame, half_size = frame_of(plan), np.full(2, catalogue.half_size)
    walls = sketch = doors = windows = _NO_EDGES
    sills = np.zeros(0)
    if plan is not None:
        edges = plan.walls, plan.door_edges, plan.window_edges
        walls, doors, windows = (frame.to_floor(each).round(5) + 0.0 for each in edges)
        sketch, half_size = _sketched_walls(plan, frame), np.abs(walls).max(axis=(0, 1))
        sills = np.array([window.sill for window in plan.windows])[_order(windows)]
        doors, windows = doors[_order(doors)], windows[_order(windows)]

    kinds = np.repeat([0, 1, 2], [len(sketch), len(doors), len(windows)])
    sketch = np.concatenate([sketch, doors, windows])
    traits = np.column_stack([np.eye(3)[kinds], np.pad(sills, (len(kinds) - len(sills), 0))])
    # If all don't fit, a door matters as much as a long wall, and a window as a short one.
    first = np.argsort(-(_lengths(sketch) * np.array([1, 3, 0.5])[kinds]).round(3), kind="stable")
    index: Any = np.int32(catalogue.room_index(room))
    return Floor(
        room=index,
        half_size=_padded(half_size, 2),
        walls=_segments(_closed(walls, segments), segments),
        doors=_segments(doors, segments // 4),
        windows=_segments(windows, segments // 4),
        sketch=_segments(sketch[first], sketched),
        traits=_padded(traits[first], sketched),
    )


def layout_arrays(
    objects: Sequence[SceneObject],
    frame: Frame,
    catalogue: Catalogue,
    config: ModelConfig,
    room: int | None = None,
) -> Layout:
    """Objects in the slots of a type of `room`, or with none in the order of their categories.

    The smallest are left out if slots run short.
    """
    names = catalogue.names
    objects = sorted(objects, key=lambda item: names.index(item.category))
    kinds = np.array([names.index(item.category) for item in objects], int)
    counts = np.bincount(kinds, minlength=len(names))
    own = catalogue.own(room) if room is not None and config.own_slots else 0 * counts
    category, rank, present = dealt(counts, np.asarray(own), config.slots)
    source = np.where(present, (counts.cumsum() - counts)[category] + rank, len(objects))

    def in_slots(rows: np.ndarray, dtype: type = np.float32) -> Any:
        return _padded(rows, len(objects) + 1, dtype)[source]

    position, size, front = box_arrays(objects)
    position[:, :2] = frame.to_floor(position[:, :2])
    codes = [_padded(np.array(item.shape_code), config.code_width) for item in objects]
    return Layout(
        Boxes(*map(in_slots, (position, size, front @ frame.rotation))),
        in_slots(kinds, np.int32),
        in_slots(np.array(codes).reshape(len(objects), config.code_width)),
        present,
    )


def boxes_in_plans(boxes: Boxes, origin: np.ndarray, angle: Any) -> tuple[np.ndarray, ...]:
    """Positions, sizes and yaws in the plans' coordinates, to a tenth of a millimetre.

    `origin` and `angle` are those of the frames, and broadcast with the slots.
    """
    position, size, front = (np.asarray(field, np.float64) for field in boxes)
    turn = np.exp(1j * angle)
    xy = (position[..., 0] + 1j * position[..., 1]) * turn + origin @ (1, 1j)
    bottom, size = (position[..., 2] - size[..., 2] / 2).round(4), size.round(4)
    centre = np.stack([xy.real.round(4), xy.imag.round(4), bottom + size[..., 2] / 2], axis=-1)
    yaws = np.angle((front[..., 0] + 1j * front[..., 1]) * turn)
    return centre.round(5) + 0.0, size, yaws.round(6) + 0.0


def objects_of(
    names: Sequence[str], position: np.ndarray, size: np.ndarray, yaw: np.ndarray, code: np.ndarray
) -> tuple[SceneObject, ...]:
    """Boxes from `boxes_in_plans`, which may since have been stored as float32."""
    arrays = zip((position, size, yaw, code), (5, 4, 6, 4), strict=True)
    columns = (np.asarray(array, np.float64).round(digits).tolist() for array, digits in arrays)
    return tuple(
        SceneObject(key, name, tuple(centre), tuple(extent), turn, shape_code=tuple(numbers))
        for key, name, centre, extent, turn, numbers in zip(
            numbered(names), names, *columns, strict=True
        )
    )


def scene_objects(layout: Layout, frame: Frame, catalogue: Catalogue) -> tuple[SceneObject, ...]:
    """The used slots in the plan's coordinates."""
    used = np.asarray(layout.present)
    names = [catalogue.names[index] for index in np.asarray(layout.category)[used]]
    columns = *boxes_in_plans(layout.boxes, *frame), np.asarray(layout.code)
    return objects_of(names, *(column[used] for column in columns))
