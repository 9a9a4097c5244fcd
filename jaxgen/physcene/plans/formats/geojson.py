"""GeoJSON in metres as plans: polygons are rooms, and properties tell doors and windows."""

import collections
import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
import pydantic
import shapely

from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming, parse
from jaxgen.io.units import METRES_IN, metres_in
from jaxgen.physcene.plans.findings import Findings, listed
from jaxgen.physcene.plans.formats.units import USUAL_DOOR
from jaxgen.physcene.plans.outline import edges_of, floor_polygon
from jaxgen.physcene.plans.plan import DEFAULT_SILL, Plan
from jaxgen.physcene.plans.plan_file import (
    HEIGHTS,
    MAX_COORDINATE,
    MAX_POINTS,
    Number,
    require_few_corners,
)
from jaxgen.physcene.plans.recognition import symbols
from jaxgen.physcene.plans.recognition.drawing import find_rooms
from jaxgen.physcene.plans.recognition.gaps import tree_of
from jaxgen.physcene.plans.recognition.linework import LEAST_AREA, is_roomy
from jaxgen.physcene.plans.recognition.openings import (
    MAX_MARKS,
    THICKEST_WALL,
    Mark,
    long_axis,
    openings_of,
)
from jaxgen.physcene.plans.recognition.rooms import (
    Label,
    is_too_large,
    labels_in,
    plan_of,
    require_count,
    types_of,
)
from jaxgen.physcene.plans.recognition.strokes import Stroke
from jaxgen.physcene.plans.words import OTHER, Role, label_type, role_of, room_type_of, weakness

MAX_FEATURES, MAX_POSITIONS = 5000, 200_000
DEFAULT_WIDTH = 0.9
"""Metres across a door or window that is given as a point."""

_EARTH_RADIUS = 6_378_137
_DEGREES = 0.05  # No room is this few metres across, and no building this many degrees.
_KINDS = ("type", "kind", "feature_type", "featuretype", "indoor", "class", "category", "layer")
_OPENINGS = ("door", "window", "opening")
_UTM = re.compile(r"\b(32[67]|258|269)\d\d\b")
_LARGE_ROOM = 60  # Square metres, or a small room's square feet.
_NOT_ROOMS = ("level", "building", "footprint", "venue")

_Position = Annotated[list[Number], pydantic.Field(min_length=2)]
_Line = Annotated[list[_Position], pydantic.Field(min_length=2, fail_fast=True)]
_Rings = Annotated[list[_Line], pydantic.Field(min_length=1, fail_fast=True)]
_COORDINATES: dict[str, Any] = {"Point": _Position, "LineString": _Line, "Polygon": _Rings}


class _Shape(NamedTuple):
    """One point, line or polygon. `rings` are in the file's units."""

    where: str
    type: str
    rings: list[np.ndarray]
    properties: dict[str, Any]


def _shapes(node: Any, where: str, properties: dict[str, Any], depth: int = 0) -> Iterator[_Shape]:
    kind = node.get("type") if isinstance(node, dict) else None
    require(isinstance(kind, str), f'{where}: expected an object with a "type", not {node!r:.60}')
    require(depth <= 8, f"{where}: the collections are nested too deeply")
    if kind == "Feature":
        own = node.get("properties") or {}
        require(isinstance(own, dict), f"{where}: its properties are not keys and values")
        own = {key.lower(): value for key, value in (node | own).items() if value is not None}
        if node.get("geometry") is not None:
            yield from _shapes(node["geometry"], where, own, depth + 1)
    elif kind in ("FeatureCollection", "GeometryCollection"):
        key = "features" if kind == "FeatureCollection" else "geometries"
        require(isinstance(node.get(key), list), f"{where}: it has no list of {key}")
        require(len(node[key]) <= MAX_FEATURES, f"its {key} are over the limit of {MAX_FEATURES}")
        for index, child in enumerate(node[key]):
            yield from _shapes(child, where if depth else f"{key}[{index}]", properties, depth + 1)
    else:
        single = str(kind).removeprefix("Multi")
        require(single in _COORDINATES, f"{where}: {kind!r:.40} is not a GeoJSON type")
        parts = node.get("coordinates") if single != kind else [node.get("coordinates")]
        require(isinstance(parts, list), f"{where}: it has no list of coordinates")
        for part in parts:
            with naming(f"{where}: coordinates"):
                part = parse(_COORDINATES[single], part)
            rings = {"Point": [[part]], "LineString": [part], "Polygon": part}[single]
            flat = [np.array([position[:2] for position in ring]) for ring in rings]
            far = max(np.abs(ring).max() for ring in flat) > 1000 * MAX_COORDINATE
            require(not far, f"{where}: a point is over 1e8 m away")
            yield _Shape(where, single, flat, properties)


def _said(shape: _Shape) -> list[str]:
    said = (shape.properties.get(key) for key in _KINDS)
    return [value for value in said if isinstance(value, str) and value != "Feature"]


def _role(shape: _Shape, scale: float) -> Role | None:
    """A polygon as large as a room is one, unless its kind, and no room's name, says otherwise."""
    said, ring = _said(shape), shape.rings[0]
    if any(word.lower() in _NOT_ROOMS for word in said):
        return "note"
    role = next(filter(None, map(role_of, said)), None)
    if shape.type == "Polygon" and len(ring) > 2 and role != "wall":
        outline = shapely.Polygon(scale * (ring - ring[0]))
        if not outline.is_valid or is_roomy([outline])[0]:
            # A wardrobe is furniture as well as a closet, and only a kind of room is no furniture.
            rooms = (word for word in said if room_type_of(word) not in (None, "closet"))
            return None if any(rooms) or role == "stairs" or shape.properties.get("room") else role
    kinds: tuple[Role, ...] = "door", "window"
    flags = (k for k in kinds if shape.properties.get(k) not in (None, False, "no"))
    named = role_of(str(shape.properties.get("name", "")))
    return role or next(flags, None) or (named if named in _OPENINGS else None)


def _label(shape: _Shape, point: np.ndarray) -> Label | None:
    """A `room` is taken at its word, as in a plan file. Other properties are searched."""
    for key in ("room", "room_type", "roomtype"):
        if isinstance(given := shape.properties.get(key), str) and given not in ("", "yes"):
            return Label(given, point, given)
    names = [str(shape.properties.get(key, "")) for key in ("name", "label")]
    labels = [
        Label(x, point, text) for text in names if (x := room_type_of(text) or label_type(text))
    ]
    labels += [Label(x, point, text) for text in _said(shape) if (x := room_type_of(text))]
    # A hall is as good as any type here, since a feature's name is not a door's label.
    return min(labels, key=lambda x: max(weakness(x.room), weakness("hall")), default=None)


def _length(shape: _Shape, key: str, scale: float, default: Any) -> Any:
    with naming(key):
        return scale * parse(Number, shape.properties[key]) if key in shape.properties else default


def _marks(
    shapes: Sequence[tuple[_Shape, Any]], scale: float, floors: Sequence[shapely.Polygon]
) -> list[Mark]:
    """The doors and windows that are features of their own. Each must lie on a wall."""
    require(len(shapes) <= MAX_MARKS, f"its doors and windows are over the limit of {MAX_MARKS}")
    walls = np.concatenate([edges_of(floor) for floor in floors])
    edges, marks = tree_of(walls), []
    for shape, kind in shapes:
        with naming(shape.where):
            ends = scale * shape.rings[0]
            if shape.type == "Point":
                start, end = walls[edges.nearest(shapely.Point(ends[0]))]
                way = (end - start) / np.hypot(*(end - start))
                ends = ends + np.outer([-0.5, 0.5], way) * _length(
                    shape, "width", scale, DEFAULT_WIDTH
                )
            ends = long_axis(shapely.MultiPoint(ends)) if shape.type == "Polygon" else ends[[0, -1]]
            marks.append(Mark(kind, ends, _length(shape, "sill", scale, DEFAULT_SILL)))
    middles = shapely.points(np.reshape([mark.ends.mean(axis=0) for mark in marks], (-1, 2)))
    placed = [m.ends for own in openings_of(floors, marks) for m in own]
    found = tree_of(np.reshape(placed, (-1, 2, 2))).query(middles, "dwithin", THICKEST_WALL)[0]
    for shape, kind in (shapes[i] for i in np.setdiff1d(np.arange(len(marks)), found)):
        raise InputError(f"{shape.where}: this {kind} is on no wall, or is under 0.3 m wide")
    return marks


def _reprojection(longitude: float, north: float) -> str:
    """Names the place's own zone, since any other stretches lengths too."""
    code = (32601 if north >= 0 else 32701) + int((longitude + 180) // 6) % 60
    command = f"ogr2ogr -t_srs EPSG:{code} out.geojson FILE"
    return f"reproject it to metres, such as its UTM zone: {command}"


def _require_metres(document: dict[str, Any], shapes: list[_Shape]) -> None:
    points = np.concatenate([ring for shape in shapes for ring in shape.rings])
    east, north = points[0]
    in_degrees = np.abs(points).max() <= 360 and 0 < np.ptp(points, axis=0).max() < _DEGREES
    if in_degrees:
        advice = _reprojection(east, north)
        raise InputError(f"its coordinates are degrees of longitude and latitude; {advice}")
    crs = str(document.get("crs"))
    if ":3857" in crs or ":900913" in crs:
        advice = _reprojection(np.degrees(east / _EARTH_RADIUS), north)
        raise InputError(f"it is in Web Mercator, which stretches lengths; {advice}")


def _scale(document: dict[str, Any], shapes: list[_Shape], findings: Findings) -> float:
    """Metres in its unit. A national grid may be in feet, which only the plan's sizes show."""
    said = (part.get("units") for part in (document, *(shape.properties for shape in shapes)))
    if units := next(filter(None, said), None):
        return metres_in(str(units))
    lines = (s for s in shapes if s.type == "LineString" and _role(s, 1) == "door")
    if widths := [np.hypot(*(shape.rings[0][-1] - shape.rings[0][0])) for shape in lines]:
        in_feet = np.median(widths) * METRES_IN["ft"]
        if 1.1 * USUAL_DOOR[0] <= in_feet <= USUAL_DOOR[1] and min(widths) > USUAL_DOOR[1] + 0.5:
            areas = [
                shapely.Polygon(s.rings[0]).area
                for s in shapes
                if s.type == "Polygon" and len(s.rings[0]) > 2
            ]
            if max(areas, default=np.inf) > _LARGE_ROOM:
                findings.note("its doors show that it is in feet; --units m reads it in metres")
                return METRES_IN["ft"]
    elif (crs := document.get("crs")) and not _UTM.search(str(crs)):
        rings = (s.rings[0] for s in shapes if s.type == "Polygon" and len(s.rings[0]) > 2)
        area = float(np.median([shapely.Polygon(ring).area for ring in rings] or [0]))
        choice = (
            f"{area:.0f} m² with --units m, or {area * METRES_IN['ft'] ** 2:.0f} with --units ft"
        )
        require(not _LARGE_ROOM < area <= 1000, f"its crs may be in feet: a room has {choice}")
    return 1.0


def _floor(shape: _Shape, scale: float) -> shapely.Polygon:
    count = sum(map(len, shape.rings))
    require(count <= MAX_POINTS, f"it lists {count} corners, over the limit of {MAX_POINTS}")
    outline, *holes = ((scale * ring).round(6).tolist() for ring in shape.rings)
    floor = floor_polygon(outline, holes)
    require(
        floor.area >= LEAST_AREA / 2 and not is_too_large(floor),
        f"a room can't have {floor.area:.4g} m²",
    )
    return floor


def _note_unused(shapes: Sequence[_Shape], scale: float, findings: Findings) -> None:
    counts = collections.Counter(next(iter(_said(shape)), shape.type) for shape in shapes)
    if counts:
        kinds = listed(f"{kind} ({count})" for kind, count in counts.items())
        lines = (scale * shape.rings[0] for shape in shapes if shape.type != "Point")
        findings.note(f"left out the features of the kinds {kinds}", lines)


def _plans(shapes: list[_Shape], scale: float, findings: Findings) -> list[Plan]:
    roles = [(shape, _role(shape, scale)) for shape in shapes]
    rooms = [shape for shape, role in roles if shape.type == "Polygon" and role in (None, "room")]
    require_count(rooms)
    require_few_corners(sum(len(ring) for shape in rooms for ring in shape.rings), 0)
    spots = [s for s, role in roles if s.type == "Point" and role not in ("clutter", *_OPENINGS)]
    labels = {id(s): label for s in spots if (label := _label(s, scale * s.rings[0][0]))}
    floors, marks, lines = [], list[Mark](), [pair for pair in roles if pair[0].type != "Point"]
    for shape in rooms:
        with naming(shape.where):
            floors.append(_floor(shape, scale))
    if not rooms:  # Only lines, as from a CAD drawing.
        lines = [(shape, role) for shape, role in lines if role not in ("note", "clutter")]
        strokes = [Stroke(scale * ring, role, "lines") for s, role in lines for ring in s.rings]
        floors, marks, *_ = find_rooms(strokes, list(labels.values()), findings)
    openings = [(shape, role) for shape, role in roles if role in _OPENINGS]
    marks = symbols.told_apart(_marks(openings, scale, floors), floors, findings) + marks

    solid = [
        s for s, role in lines if role == "wall" and s.type == "Polygon" and len(s.rings[0]) > 2
    ]
    tree = shapely.STRtree(shapely.make_valid([shapely.Polygon(scale * s.rings[0]) for s in solid]))
    inside = labels_in(floors, list(labels.values()))
    for index, shape in enumerate(rooms):
        if (own := _label(shape, np.zeros(2))) and (own.room != OTHER or not inside[index]):
            inside[index] = [own]
    plans, types, own_marks = [], types_of(inside, findings), openings_of(floors, marks)
    for index, floor in enumerate(floors):
        pillars = shapely.union_all(tree.geometries[tree.query(floor, "contains_properly")])
        with naming(f"rooms[{index}]"):
            height = None
            with contextlib.suppress(InputError):  # A height may be a level's, or a word.
                height = _length(rooms[index], "height", scale, None) if rooms else None
            height = height if height and HEIGHTS[0] <= height <= HEIGHTS[1] else None
            floor = max(shapely.get_parts(floor - pillars), key=shapely.area)
            plans.append(plan_of(floor, types[index], own_marks[index], height))
    used = {
        *labels,
        *map(id, (*rooms, *solid, *(shape for shape, _ in openings + lines * (not rooms)))),
    }
    _note_unused([shape for shape in shapes if id(shape) not in used], scale, findings)
    return plans


def parse_geojson(document: Any, units: str | None, findings: Findings) -> list[Plan]:
    """The rooms of a GeoJSON document, in its order. `units` overrides a `units` member."""
    shapes, positions = [], 0
    for shape in _shapes(document, "the GeoJSON", {}):
        shapes.append(shape)
        positions += sum(map(len, shape.rings))
        require(len(shapes) <= MAX_FEATURES, f"its shapes are over the limit of {MAX_FEATURES}")
        require(positions <= MAX_POSITIONS, f"its positions are over the limit of {MAX_POSITIONS}")
    require(bool(shapes), "the GeoJSON holds no geometry")
    _require_metres(document, shapes)
    try:
        return _plans(
            shapes, metres_in(units) if units else _scale(document, shapes, findings), findings
        )
    except InputError as error:
        span = np.ptp(np.concatenate([shape.rings[0] for shape in shapes]), axis=0).max()
        for other in ("mm", "cm", "in", "ft") if "can't have" in str(error) else ():
            if 2.5 <= span * METRES_IN[other] <= 120:
                with contextlib.suppress(InputError):
                    _plans(shapes, METRES_IN[other], Findings())
                    error = InputError(f"{error}; if it is in {other}, pass --units {other}")
                break
        raise error from None
