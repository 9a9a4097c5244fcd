"""The rooms of a CAD drawing: which strokes are walls, doors and windows, and which are clutter."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.errors import InputError
from jaxgen.physcene.plans.findings import Findings, counted, listed, place
from jaxgen.physcene.plans.outline import require_apart
from jaxgen.physcene.plans.plan_file import MAX_ROOMS
from jaxgen.physcene.plans.recognition import symbols
from jaxgen.physcene.plans.recognition.gaps import segments_of, tree_of
from jaxgen.physcene.plans.recognition.linework import (
    Enclosure,
    enclose,
    is_roomy,
    islands,
    require_few_lines,
)
from jaxgen.physcene.plans.recognition.openings import (
    THICKEST_WALL,
    Mark,
    ends_of_marks,
    openings_of,
)
from jaxgen.physcene.plans.recognition.rooms import Label, labels_in, require_count
from jaxgen.physcene.plans.recognition.strokes import Stroke, insides_of, lines_of
from jaxgen.physcene.plans.words import OTHER, weakness

LARGEST_FURNITURE = 6.0
"""Square metres."""

_THINNEST_FURNITURE = 0.42  # Metres. A thinner shape may be a window, or a piece of wall.
_SHAFT = 3.0  # Square metres under which a space with no door, in a house with doors, is no room.
_GROSS = 0.6  # The share of all rooms' floor that an outline holds, if it is the whole storey's.


class Rooms(NamedTuple):
    """What a drawing shows, and the strokes that had no part in it."""

    floors: list[shapely.Polygon]
    marks: list[Mark]
    flights: list[shapely.Polygon]
    unused: list[Stroke]


class NoRoom(InputError):
    """The lines enclose no room. Wrong units are one cause."""


def _without_furniture(strokes: Sequence[Stroke], marks: Sequence[Mark]) -> list[Stroke]:
    """Drop the small closed shapes that stand in a room, and leave a room round them."""
    shapes = insides_of(strokes)
    areas = shapely.area(shapes)
    compact = areas > shapely.area(shapely.convex_hull(shapes)) / 2
    thick = ~shapely.is_empty(shapely.buffer(shapes, -_THINNEST_FURNITURE / 2))
    small = np.flatnonzero((areas < LARGEST_FURNITURE) & compact & thick)
    rest = np.delete(lines_of(strokes), small)
    tree, dropped = shapely.STRtree(shapes[small]), set()
    floors = enclose(rest, marks).floors if len(small) else []
    require_count(floors)
    for floor in floors:
        standing = small[tree.query(floor.buffer(0.01), "covers")]
        if is_roomy([floor - shapely.union_all(shapes[standing])])[0]:
            dropped |= set(standing.tolist())
    return [stroke for index, stroke in enumerate(strokes) if index not in dropped]


def _require_no_overlap(strokes: Sequence[Stroke]) -> None:
    """Outlines that cross would otherwise be read as three rooms."""
    shapes = insides_of(strokes)
    shapes = shapes[is_roomy(shapes)]
    grown = shapely.buffer(shapes, 0.05)
    for i, j in shapely.STRtree(shapes).query(shapes, "overlaps").T:
        if i < j and not (grown[i].covers(shapes[j]) or grown[j].covers(shapes[i])):
            try:
                require_apart([shapes[i], shapes[j]])
            except InputError:
                near = place((shapes[i] & shapes[j]).representative_point().coords[0])
                raise InputError(f"the outlines of two rooms overlap near {near}") from None


def _rooms_among(
    floors: list[shapely.Polygon], marks: Sequence[Mark], named: bool
) -> list[shapely.Polygon]:
    """Leave out pillars and shafts; and, if the walls' layers are not `named`, the sheet's frame,
    its title boxes, and furniture that is drawn as loose lines."""
    require_count(floors)
    doors = [mark for mark in marks if mark.kind == "door"]
    entered = np.array(list(map(bool, openings_of(floors, doors))), bool)
    areas, (outer, inner) = shapely.area(np.array(floors, object)), islands(floors)
    keep = (
        entered
        | ~entered.any()
        | ((areas >= _SHAFT) & (2 * areas > THICKEST_WALL * shapely.length(floors)))
    )
    if not named:
        frames = outer[(areas[inner] > LARGEST_FURNITURE) & (entered[inner] | ~entered[outer])]
        keep[frames] = False
        framed = np.isin(outer, frames)
        outer, inner = outer[~framed], inner[~framed]
    keep[inner[~entered[inner]]] = False
    if not named:
        house = shapely.union_all(np.array(floors, object)[keep & entered])
        keep &= house.is_empty | shapely.dwithin(house, floors, 2 * THICKEST_WALL)
        for i in np.flatnonzero(keep):
            holes = [h for h in floors[i].interiors if shapely.Polygon(h).area > LARGEST_FURNITURE]
            floors[i] = shapely.Polygon(floors[i].exterior, holes)
    return [floor for floor, kept in zip(floors, keep, strict=True) if kept]


def _closets(found: Enclosure, marks: Sequence[Mark]) -> list[shapely.Polygon]:
    """The nooks with one door, from a room. One with more is a doorway in a thick wall."""
    nooks, rooms = found.nooks[:MAX_ROOMS], shapely.STRtree(found.floors)
    ways = openings_of(
        nooks, [m._replace(kind="door") if m.kind == "opening" else m for m in marks]
    )
    return [
        nook
        for nook, own in zip(nooks, ways, strict=True)
        if len(own) == 1 and own[0].kind == "door"
        if len(rooms.query(shapely.Point(own[0].ends.mean(axis=0)), "dwithin", 0.3))
    ]


def _require_closed(
    found: Enclosure, floors: Sequence[shapely.Polygon], labels: Sequence[Label], findings: Findings
) -> None:
    rooms = shapely.union_all(floors).buffer(0.01)
    points = found.loose.point[found.loose.free | ~shapely.contains_xy(rooms, *found.loose.point.T)]
    advice = "close it, or draw a door there on a layer named DOORS"
    if not floors:
        problem = f"the outline is open at {' and '.join(map(place, points[:2]))}; {advice}"
        raise NoRoom(problem if len(points) else "it outlines no room")
    if len(found.cracks):
        some = counted(len(found.cracks), "gap")
        findings.note(f"closed {some} too narrow for a door, as at {place(found.cracks[0, 0])}")
    if len(points):
        extent = shapely.MultiPoint([*points, *shapely.get_coordinates(rooms)]).envelope
        # STUDY or STUDIO may be a word of the sheet's title, so it proves no room.
        sure = [label for label in labels if weakness(label.room) <= weakness("hall")]
        for label in labels_in([extent - rooms.buffer(THICKEST_WALL / 2)], sure)[0]:
            nearest = points[np.hypot(*(points - label.point).T).argmin()]
            raise NoRoom(f"the {label.room}'s outline is open at {place(nearest)}; {advice}")
        more = f", like {len(points) - 1} more ends" * (len(points) > 1)
        findings.note(f"left out a wall that ends at {place(points[0])} and closes no room{more}")


def _with_layers_told(
    strokes: Sequence[Stroke], doors: Sequence[Mark], findings: Findings
) -> list[Stroke]:
    """Where walls are named, tell what else an unnamed layer holds by where its lines lie.

    If no layer has doors, one whose lines lie in the walls does. One that holds the walls of doors
    which have none holds walls.
    """
    walls = tree_of(segments_of(lines_of([s for s in strokes if s.role in ("wall", "room")])))
    layers, roles = collections.defaultdict(list), {}
    for stroke in (stroke for stroke in strokes if stroke.role is None):
        layers[stroke.layer].append(stroke)
    jambs = np.asarray(shapely.points(ends_of_marks(doors)))
    lost = np.setdiff1d(np.arange(len(doors)), walls.query(jambs.ravel(), "dwithin", 0.2)[0] // 2)
    lost = lost[[doors[i].kind == "door" for i in lost]] if len(lost) else lost
    for layer, own in layers.items() if len(walls) else ():
        if not doors and symbols.lie_in_walls(own, walls):
            roles[layer] = "opening"
        elif len(lost):
            tree = shapely.STRtree(lines := lines_of(own))
            held = np.unique(tree.query(jambs[lost].ravel(), "dwithin", 0.12)[0]) // 2
            joined = len(walls.query(lines, "dwithin", 0.03)[0]) > 0
            if joined and (np.bincount(held) == 2).any():
                roles[layer] = "wall"
    for layer, role in roles.items():
        findings.note(f"by where its lines lie, the layer {layer:.60} holds {role}s")
    return [s._replace(role=roles.get(s.layer)) if s.role is None else s for s in strokes]  # type: ignore[arg-type]


def _without_gross(outlines: Sequence[Stroke], floors: Sequence[shapely.Polygon]) -> list[Stroke]:
    """Drop an outline that runs round several walled rooms, and most of the storey."""
    areas, tree = shapely.area(np.array(floors, object)), shapely.STRtree(floors)
    outline, floor = tree.query(shapely.buffer(insides_of(outlines), 0.1), "covers")
    counts, held = (np.bincount(outline, x, len(outlines)) for x in (None, areas[floor]))
    gross = (counts > 1) & (held > _GROSS * areas.sum())
    return [stroke for stroke, out in zip(outlines, gross, strict=True) if not out]


def _enclosure(
    strokes: Sequence[Stroke], drawn: Sequence[Mark]
) -> tuple[Enclosure, list[Stroke], bool]:
    """The spaces, the strokes that enclose them, and whether those strokes' layers are named.

    Outlines of rooms come first, then walls where there are none, and then unnamed layers.
    """
    outlines, walls, unnamed = ([s for s in strokes if s.role == r] for r in ("room", "wall", None))
    walled = enclose(lines_of(walls), drawn)
    require_count(walled.floors)
    outlines = _without_gross(outlines, walled.floors)
    rooms = enclose(lines_of(outlines), [], doorways=False)
    if rooms.floors or not (walls or unnamed):
        _require_no_overlap(outlines)
        covered = shapely.union_all(rooms.floors)
        more = [floor for floor in walled.floors if (floor & covered).area < 0.01]
        return (
            rooms._replace(floors=rooms.floors + more, marks=walled.marks),
            outlines + walls,
            True,
        )
    used = walls or _without_furniture(unnamed, drawn)
    found = walled if walls else enclose(lines_of(used), drawn)
    require_count(found.floors)
    _require_no_overlap(used)
    return found, used, bool(walls)


def find_rooms(strokes: Sequence[Stroke], labels: Sequence[Label], findings: Findings) -> Rooms:
    """The floors, their openings and their stairs."""
    require_few_lines(segments_of(lines_of(strokes)))
    swings, strokes = symbols.swings(strokes)
    doors = [mark for mark in swings + symbols.straight_marks(strokes) if mark.kind != "window"]
    strokes = _with_layers_told(strokes, symbols.without_leaves(doors), findings)
    drawn = swings + symbols.straight_marks(strokes)
    found, used, named = _enclosure(strokes, drawn)
    marks = symbols.without_leaves([*found.marks, *drawn])
    closets = _closets(found, marks) if named else []
    marks = symbols.told_apart(marks, found.floors + closets, findings)
    floors = _rooms_among(list(found.floors), marks, named) + closets if found.floors else []
    _require_closed(found, floors, labels, findings)

    taken, rooms = set(map(id, used)), shapely.union_all(floors)
    unused = [s for s in strokes if id(s) not in taken and s.role in (None, "room", "stairs")]
    layers = sorted({stroke.layer for stroke in strokes if stroke.role is None})
    if not named and (unused or len(layers) > 1 or len(found.floors) > 1):
        findings.note(
            f"no layer is named for walls, so read {listed(layers)}, with shapes inside rooms "
            "taken for furniture; --layers names the layers that hold only walls and pillars"
        )
    shut = [f for f in found.floors if named and not rooms.contains(f.representative_point())]
    if shut:
        where = f"as at {place(shut[0].representative_point().coords[0])}"
        outlines = (shapely.get_coordinates(floor.exterior) for floor in shut)
        findings.note(
            f"left out {counted(len(shut), 'small space')} with no door, {where}", outlines
        )
    known = [label for label in labels if label.room != OTHER]
    if outside := labels_in([rooms.envelope.buffer(3) - rooms], known)[0]:
        findings.note(f"no closed room holds the labels {listed(repr(x.text) for x in outside)}")
    return Rooms(floors, marks, symbols.flights(unused), unused)
