"""From the floors, marks and labels that a reader found to plans. Metres throughout."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from jaxgen.errors import require
from jaxgen.io.documents import naming
from jaxgen.physcene.plans.findings import Findings, counted, listed, place
from jaxgen.physcene.plans.outline import floor_polygon
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.plan_file import (
    MAX_AREA,
    MAX_POINTS,
    MAX_ROOMS,
    MAX_SPAN,
    parse_plan,
    require_few_corners,
)
from jaxgen.physcene.plans.recognition.necks import parted
from jaxgen.physcene.plans.recognition.openings import THICKEST_WALL, Mark, openings_of
from jaxgen.physcene.plans.words import OTHER, joint_type

_ALL_STAIRS = 0.35  # The share of a room that its stairs cover, if it is a stairwell.
_LARGEST_KITCHEN = 40.0  # Square metres.
_MOST_PARTED = 8  # Spaces, since parting one takes some hundredths of a second.
_HOLDS = {
    "living_kitchen": {"living_room", "kitchen", "dining_room", "kitchen_living"},
    "kitchen_living": {"kitchen", "dining_room"},
    "studio": {"living_room", "kitchen", "bedroom", "living_kitchen"},
    "living_room": {"dining_room"},
}


class Label(NamedTuple):
    """A room type, written at a point as `text`."""

    room: str
    point: np.ndarray
    text: str = ""


def is_too_large(floor: shapely.Polygon) -> bool:
    return (
        floor.area > MAX_AREA or np.ptp(np.reshape(floor.bounds, (2, 2)), axis=0).max() > MAX_SPAN
    )


def plan_of(
    floor: shapely.Polygon, room: str | None, openings: Sequence[Mark], height: float | None = None
) -> Plan:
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
    return parse_plan({"room": room, "height": height, **shape})


def require_count(floors: Sequence[object]) -> None:
    require(len(floors) <= MAX_ROOMS, f"it has {len(floors)} rooms, over the limit of {MAX_ROOMS}")


def labels_in(floors: Sequence[BaseGeometry], labels: Sequence[Label]) -> list[list[Label]]:
    """Each floor's labels, in their order."""
    points = shapely.points(np.reshape([label.point for label in labels], (-1, 2)))
    tree = shapely.STRtree(np.asarray(points))
    return [[labels[i] for i in np.sort(tree.query(floor, "contains"))] for floor in floors]


def types_of(labels: Sequence[Sequence[Label]], findings: Findings) -> list[str | None]:
    """The type that each room's labels give it. Those that are not followed are named."""
    types = [joint_type([label.room for label in own]) for own in labels]
    unknown, unused = [], []
    for index, (room, own) in enumerate(zip(types, labels, strict=True)):
        followed = {room, OTHER, *_HOLDS.get(room or "", ())}
        unknown += [f"{own[0].text!r} in room {index}"] if room == OTHER else []
        unused += [f"{x.text!r} in room {index}" for x in own if x.room not in followed]
    if unknown:
        findings.note(f"a label that is not known leaves its room empty: {listed(unknown)}")
    if unused:
        findings.note(f"a room has one type, so these labels were not used: {listed(unused)}")
    return types


def _with_halls_apart(
    floors: Sequence[shapely.Polygon], labels: Sequence[Label]
) -> tuple[list[shapely.Polygon], list[Mark]]:
    """Part a labelled hall from the open space that it runs into."""
    rooms, marks, budget = [], [], _MOST_PARTED
    for floor, own in zip(floors, labels_in(floors, labels), strict=True):
        named = [label for label in own if label.room != OTHER]
        points = np.reshape([label.point for label in named], (-1, 2)).T
        halls = np.array([label.room == "hall" for label in named], bool)

        def allowed(
            *sides: shapely.Polygon, points: np.ndarray = points, halls: np.ndarray = halls
        ) -> bool:
            inside = [halls[shapely.contains_xy(side, *points)] for side in sides]
            return all(map(len, inside)) and inside[0].all() != inside[1].all()

        mixed = halls.any() and not halls.all() and (budget := budget - 1) >= 0
        parts, necks = parted(shapely.simplify(floor, 0.002), allowed) if mixed else ([floor], [])
        rooms += parts
        marks += [Mark("door", neck) for neck in necks]
    return rooms, marks


def _without_stairs(
    floor: shapely.Polygon, stairs: BaseGeometry, marks: Sequence[Mark]
) -> shapely.Polygon:
    """The floor round the stairs, unless they cut it in two or hide one of its doors."""
    rest = floor - stairs.buffer(0.05, join_style="mitre")
    left = max(shapely.get_parts(rest), key=shapely.area, default=shapely.Polygon())
    if left.is_empty or left.area < 0.85 * rest.area:
        return floor
    doors = [mark for mark in marks if mark.kind == "door"]
    return left if len(openings_of([left], doors)[0]) == len(doors) else floor


def _note_groups(floors: Sequence[shapely.Polygon], findings: Findings) -> None:
    joined = shapely.union_all(shapely.buffer(shapely.envelope(floors), THICKEST_WALL, quad_segs=1))
    if (count := len(shapely.get_parts(joined))) > 1:
        findings.note(f"its rooms lie in {count} separate groups, which may be storeys")


def plans_of(
    floors: Sequence[shapely.Polygon],
    marks: Sequence[Mark],
    findings: Findings,
    labels: Sequence[Label] = (),
    flights: Sequence[shapely.Polygon] = (),
) -> list[Plan]:
    """A plan for each floor, from west to east. No furniture will stand on `flights` of stairs."""
    require_count(floors)
    require_few_corners(int(shapely.get_num_coordinates(shapely.simplify(floors, 1e-5)).sum()), 0)
    floors, necks = _with_halls_apart(floors, labels)
    floors.sort(key=lambda floor: np.round(floor.bounds, 2).tolist())
    labelled = labels_in(floors, labels)
    types, tree = types_of(labelled, findings), shapely.STRtree(flights)
    openings, plans = openings_of(floors, [*marks, *necks]), []
    require_few_corners(0, sum(map(len, openings)))
    for index, (floor, room, own) in enumerate(zip(floors, types, openings, strict=True)):
        stairs = shapely.union_all(tree.geometries[tree.query(floor.buffer(-0.2), "intersects")])
        if room == "kitchen" and floor.area > _LARGEST_KITCHEN and len(labelled[index]) > 1:
            room = "living_kitchen"
            findings.note(f"room {index} is too large for a kitchen alone, so it is an open plan")
        if room in (None, "hall", OTHER) and (stairs & floor).area > _ALL_STAIRS * floor.area:
            room = "stairs"
            findings.note(f"room {index} is mostly stairs, so it stays empty")
        elif not stairs.is_empty and (left := _without_stairs(floor, stairs, own)) is not floor:
            floor, own = left, openings_of([left], own)[0]
            some = counted(len(shapely.get_parts(stairs)), "flight")
            findings.note(f"cut {some} of stairs out of the floor of room {index}")
        elif not stairs.is_empty:
            findings.note(f"room {index} holds stairs, on which furniture may be put")
        with naming(f"the room at {place(floor.representative_point().coords[0])}"):
            plans.append(plan_of(floor, room, own))
    _note_groups(floors, findings)
    return plans
