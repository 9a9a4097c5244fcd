"""The plans that the teacher furnishes: generated flats' rooms, and reshaped copies of them.

Flats alone have few offices and studios, and no room as large or as odd as many houses have.
"""

import math
import random
from typing import Any

import numpy as np
import shapely
from shapely import affinity

from jaxgen.physcene.plans.generation.flat import generate_plan
from jaxgen.physcene.plans.outline import edges_of, floor_polygon
from jaxgen.physcene.plans.plan import Opening, Plan

_KEPT = {"bedroom": 0.6, "bathroom": 0.65, "hall": 0.45}  # Of a flat's own rooms. Others: all.
_RESHAPED = 8  # Rooms, for each flat.
_TYPES = {
    # Its weight among reshaped rooms, its square metres, and the most doors that it has.
    "bedroom": (1.3, (7, 56), 2),
    "living_room": (1.4, (9, 58), 3),
    "kitchen": (1.4, (5.5, 54), 3),
    "bathroom": (0.9, (3.5, 32), 2),
    "dining_room": (0.7, (8, 42), 3),
    "office": (0.6, (5, 40), 2),
    "hall": (0.15, (4, 20), 4),
    "living_kitchen": (0.8, (18, 65), 3),
    "studio": (0.6, (18, 55), 2),
}
_NOTCHES = (0.5, 0.36, 0.14)  # Shares of rooms with none, one and two.
_NOTCH = (0.15, 0.55)  # Of the room's length and width.
_CUT_CORNER, _SHEARED, _LONG, _WIDE_DOOR = 0.08, 0.06, 0.1, 0.3  # Shares of rooms, and of doors.
_ASPECTS, _SHEAR = (2.0, 4.0), 20  # The most for a usual and for a long room; degrees.
_WINDOW_COUNTS = (0.2, 0.4, 0.32, 0.08)  # Shares of rooms with none, one and so on.
# Metres.
_NARROWEST, _SHORTEST_WALL, _JAMB = 1.4, 0.25, 0.1
_DOOR, _DOUBLE_DOOR, _WINDOW, _SILL = (0.7, 1.05), (1.4, 2.0), (0.6, 2.2), (0.5, 1.2)


def _notched(rng: random.Random, floor: shapely.Polygon) -> shapely.Geometry:
    """The unit square's floor, less a rectangle at a corner or, more seldom, along a side."""
    width, depth = rng.uniform(*_NOTCH), rng.uniform(*_NOTCH)
    x = rng.choice((0, 1 - width)) if rng.random() < 0.8 else rng.uniform(0, 1 - width)
    y = rng.choice((0, 1 - depth))
    return floor - shapely.box(x, y, x + width, y + depth).buffer(1e-6, join_style="mitre")


def _floor(rng: random.Random, plan: Plan, area: float) -> shapely.Polygon | None:
    """The plan's floor in a new shape and size, unless that has slivers."""
    start, end = max(plan.walls, key=lambda edge: math.dist(*edge))
    floor = affinity.rotate(plan.polygon, -math.atan2(*(end - start)[::-1]), use_radians=True)
    low, high = np.reshape(floor.bounds, (2, 2))
    shape: Any = shapely.transform(floor, lambda points: (points - low) / (high - low))
    for _ in range(rng.choices(range(len(_NOTCHES)), _NOTCHES)[0]):
        shape = _notched(rng, shape)
    if rng.random() < _CUT_CORNER:
        shape -= shapely.Polygon([(-0.01, -0.01), (rng.uniform(*_NOTCH), -0.01), (-0.01, 0.3)])
    if not isinstance(shape, shapely.Polygon) or shape.is_empty or shape.interiors:
        return None
    aspect = _ASPECTS[rng.random() < _LONG] ** rng.random()
    side = math.sqrt(area / shape.area / aspect)
    shape = affinity.scale(shape, side * aspect, side, origin=(0, 0))
    if rng.random() < _SHEARED:
        shape = affinity.skew(shape, rng.uniform(-_SHEAR, _SHEAR))
    shape = floor_polygon(np.round(shape.exterior.coords, 3).tolist())
    core = shape.buffer(-_NARROWEST / 2, join_style="mitre")
    roomy = core.buffer(_NARROWEST / 2, join_style="mitre").area > 0.97 * shape.area
    short = min(math.dist(*edge) for edge in edges_of(shape)) < _SHORTEST_WALL
    return shape if roomy and isinstance(core, shapely.Polygon) and not short else None


def _openings(
    rng: random.Random, floor: shapely.Polygon, widths: list[tuple[float, float]]
) -> list[Opening]:
    """An opening of each width and sill for which a few tries find free wall."""
    edges = edges_of(floor)
    lengths = [math.dist(*edge) for edge in edges]
    taken: list[tuple[int, float, float]] = []
    found = []
    for width, sill in widths:
        for wall in rng.choices(range(len(edges)), lengths, k=4):
            spare = lengths[wall] - width - 2 * _JAMB
            usual = 0.5 if sill else rng.randrange(2)  # A window is central, and a door at an end.
            a = _JAMB + spare * (usual if rng.random() < 0.4 else rng.random())
            clash = any(w == wall and s < a + width + _JAMB and e > a - _JAMB for w, s, e in taken)
            if spare >= 0 and not clash:
                taken.append((wall, a, a + width))
                start, end = edges[wall]
                ends = start + np.outer((a, a + width), end - start) / lengths[wall]
                (x0, y0), (x1, y1) = ends.round(4).tolist()
                found.append(Opening((x0, y0), (x1, y1), sill))
                break
    return found


def _reshaped(rng: random.Random, plans: list[Plan]) -> Plan:
    (room,) = rng.choices(list(_TYPES), [weight for weight, *_ in _TYPES.values()])
    _, areas, most_doors = _TYPES[room]
    floor = None
    while floor is None:
        area = rng.uniform(*map(math.sqrt, areas)) ** 2
        floor = _floor(rng, rng.choice(plans), area)
    count = min(rng.randint(1, most_doors), 1 + int(floor.area / 6))
    wide = (floor.area > 10 and rng.random() < _WIDE_DOOR for _ in range(count))
    doors = [(rng.uniform(*(_DOUBLE_DOOR if double else _DOOR)), 0.0) for double in wide]
    (count,) = rng.choices(range(len(_WINDOW_COUNTS)), _WINDOW_COUNTS)
    count = min(count, int(floor.area / 4)) * (
        room not in ("hall", "bathroom") or rng.random() < 0.4
    )
    windows = [(rng.uniform(*_WINDOW), round(rng.uniform(*_SILL), 2)) for _ in range(count)]
    found = _openings(rng, floor, doors + windows)
    ways, panes = (
        tuple(one for one in found if bool(one.sill) == glazed) for glazed in (False, True)
    )
    return Plan(tuple((x, y) for x, y in floor.exterior.coords[:-1]), room, (), ways, panes)


def plans_of_home(seed: int, index: int) -> list[Plan]:
    """About a dozen rooms of all types, that come from one generated flat."""
    rng, plans = random.Random(f"outlines {seed}/{index}"), generate_plan(seed, index)
    own = [plan for plan in plans if rng.random() < _KEPT.get(str(plan.room), 1.0)]
    return own + [_reshaped(rng, plans) for _ in range(_RESHAPED)]
