"""From the floors, marks and labels that a reader found to plans. Metres throughout."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.errors import require
from jaxgen.io.documents import naming
from jaxgen.physcene.plans.outline import floor_polygon
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.plan_file import MAX_AREA, MAX_POINTS, MAX_ROOMS, MAX_SPAN, parse_plan
from jaxgen.physcene.plans.recognition.openings import Mark, openings_in


class Label(NamedTuple):
    """A room type, written at a point."""

    room: str
    point: np.ndarray


def place(point: np.ndarray | Sequence[float]) -> str:
    return f"({point[0]:.2f}, {point[1]:.2f}) m"


def is_too_large(floor: shapely.Polygon) -> bool:
    return floor.area > MAX_AREA or np.ptp(floor.exterior.coords, axis=0).max() > MAX_SPAN


def plan_of(floor: shapely.Polygon, room: str | None, openings: Sequence[Mark]) -> Plan:
    """One room as its JSON would give it, with only true corners, anticlockwise from the least."""
    floor = shapely.simplify(floor, 1e-5)
    count = int(shapely.get_num_coordinates(floor))
    require(count <= MAX_POINTS, f"it has {count} corners, over the limit of {MAX_POINTS}")
    rings = [np.array(ring.coords[:-1]).round(6).tolist() for ring in shapely.get_rings(floor)]
    floor = floor_polygon(rings[0], rings[1:])
    ends = [dict(zip(("from", "to"), mark.ends.tolist(), strict=True)) for mark in openings]
    pairs = list(zip(ends, openings, strict=True))
    doors = [end for end, mark in pairs if mark.kind == "door"]
    windows = [end | {"sill": mark.sill} for end, mark in pairs if mark.kind == "window"]
    outline, holes = floor.exterior.coords[:-1], [hole.coords[:0:-1] for hole in floor.interiors]
    shape = {"outline": outline, "holes": holes, "doors": doors, "windows": windows}
    return parse_plan({"room": room, **shape})


def require_count(floors: Sequence[object]) -> None:
    require(len(floors) <= MAX_ROOMS, f"it has {len(floors)} rooms, over the limit of {MAX_ROOMS}")


def plans_of(
    floors: Sequence[shapely.Polygon], marks: Sequence[Mark], labels: Sequence[Label] = ()
) -> list[Plan]:
    """A plan for each floor, from west to east. Its type is that of the first label inside it."""
    require_count(floors)
    plans = []
    for floor in sorted(floors, key=lambda floor: np.round(floor.bounds, 2).tolist()):
        inside = (label.room for label in labels if shapely.contains_xy(floor, *label.point))
        with naming(f"the room at {place(floor.representative_point().coords[0])}"):
            plans.append(plan_of(floor, next(inside, None), openings_in(floor, marks)))
    return plans
