"""The JSON form of a plan, and the limits of every plan. See docs/formats.md."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pydantic

from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming, parse, require_format
from jaxgen.io.units import METRES_IN, metres_in
from jaxgen.physcene.furniture.names import snake_case
from jaxgen.physcene.plans.plan import DEFAULT_SILL, Opening, Plan, Point

FORMAT = "jaxgen.plan/1"

MAX_POINTS = 1000
MAX_OPENINGS = 64
MAX_ROOMS = 200
MIN_AREA, MAX_AREA = 0.4, 1000.0
MAX_SPAN = 100.0
MAX_COORDINATE = 1e8
MAX_SILL = 10.0
HEIGHTS = (2.0, 10.0)
MAX_HOUSE_POINTS, MAX_HOUSE_OPENINGS = 20_000, 4000


def _not_boolean(value: Any) -> Any:
    require(not isinstance(value, bool), f"expected a number, not {str(value).lower()}")
    return value


def _pair(value: Any) -> Any:
    is_pair = isinstance(value, list | tuple | np.ndarray) and len(value) == 2
    require(is_pair, f"expected a point [x, y], not {value!r:.60}")
    return value


Number = Annotated[pydantic.FiniteFloat, pydantic.BeforeValidator(_not_boolean)]
_Point = Annotated[tuple[Number, Number], pydantic.BeforeValidator(_pair)]
_Ring = Annotated[list[_Point], pydantic.Field(fail_fast=True)]


class _Door(pydantic.BaseModel):
    start: _Point = pydantic.Field(alias="from")
    end: _Point = pydantic.Field(alias="to")

    @pydantic.model_validator(mode="before")
    @classmethod
    def _has_keys(cls, value: Any) -> Any:
        form = '{"from": [x, y], "to": [x, y]}'
        require(isinstance(value, dict), f"expected {form}, not {value!r:.60}")
        return value


class _Window(_Door):
    sill: Number | None = None


class _Room(pydantic.BaseModel):
    outline: _Ring
    format: str | None = None
    units: str | None = None
    room: str | None = None
    height: Number | None = None
    holes: Annotated[list[_Ring], pydantic.Field(fail_fast=True)] | None = None
    doors: Annotated[list[_Door], pydantic.Field(fail_fast=True)] | None = None
    windows: Annotated[list[_Window], pydantic.Field(fail_fast=True)] | None = None


class _House(pydantic.BaseModel):
    rooms: list[Any]
    format: str | None = None
    units: str | None = None
    height: Number | None = None


def require_few_corners(points: int, openings: int) -> None:
    """The limits of a whole house."""
    limits = ("corners", points, MAX_HOUSE_POINTS), ("openings", openings, MAX_HOUSE_OPENINGS)
    for name, count, limit in limits:
        require(count <= limit, f"its rooms have {count} {name} in all, over the limit of {limit}")


def _require_room_size(plan: Plan, units: str) -> None:
    area, (width, depth) = plan.polygon.area, np.ptp(plan.outline, axis=0)
    if MIN_AREA <= area <= MAX_AREA and max(width, depth) <= MAX_SPAN:
        return
    drawn = area / metres_in(units) ** 2
    fits = [name for name in ("mm", "cm", "m") if 2 <= drawn * METRES_IN[name] ** 2 <= 190]
    advice = "".join(
        f'; if it is drawn in {x}, set "units": "{x}" or --units {x}' for x in fits[:1]
    )
    raise InputError(
        f"read in {units}, the room is {width:.6g} x {depth:.6g} m with an area of {area:.6g} m², "
        f"outside the limits ({MIN_AREA:g} to {MAX_AREA:g} m², {MAX_SPAN:g} m across){advice}"
    )


def parse_plan(document: Any, *, units: str | None = None) -> Plan:
    """Make a plan from the content of a plan file. `units` overrides its own.

    >>> plan = parse_plan({"outline": [[0, 0], [400, 0], [400, 300], [0, 300]], "units": "cm"})
    >>> plan.polygon.area
    12.0
    """
    if isinstance(document, dict) and document.get("format") is not None:
        require_format(document, FORMAT)
    room = parse(_Room, document)
    holes, doors, windows = room.holes or [], room.doors or [], room.windows or []
    points = len(room.outline) + sum(map(len, holes))
    require(points <= MAX_POINTS, f"it lists {points} corners, over the limit of {MAX_POINTS}")
    for name, count in (("doors", len(doors)), ("windows", len(windows))):
        require(count <= MAX_OPENINGS, f"it has {count} {name}, over the limit of {MAX_OPENINGS}")

    units = units or room.units or "m"
    scale = metres_in(units)

    def metres(value: float) -> float:
        return round(value * scale, 6) + 0.0  # 4200 mm and 4.2 m become the very same number.

    def point(xy: Point) -> Point:
        require(max(map(abs, xy)) * scale <= MAX_COORDINATE, "a point is over 1e8 m away")
        return metres(xy[0]), metres(xy[1])

    plan = Plan(
        outline=tuple(map(point, room.outline)),
        room=snake_case(room.room) or room.room if room.room else None,
        holes=tuple(tuple(map(point, hole)) for hole in holes),
        doors=tuple(Opening(point(door.start), point(door.end)) for door in doors),
        windows=tuple(
            Opening(
                point(w.start), point(w.end), DEFAULT_SILL if w.sill is None else metres(w.sill)
            )
            for w in windows
        ),
        height=None if room.height is None else metres(room.height),
    )
    _require_room_size(plan, units)
    if plan.height is not None:
        limits = f"outside {HEIGHTS[0]:g} to {HEIGHTS[1]:g} m; give it in the plan's units"
        require(HEIGHTS[0] <= plan.height <= HEIGHTS[1], f"height is {plan.height:g} m, {limits}")
    for index, window in enumerate(plan.windows):
        problem = f"windows[{index}].sill is {window.sill:g} m; give it in the plan's units"
        require(0 <= window.sill <= MAX_SILL, problem)
    _ = plan.door_edges, plan.window_edges  # Refuses an opening that is on no wall.
    return plan


def parse_house(document: dict[str, Any], units: str | None) -> list[Plan]:
    house = parse(_House, document)
    if house.format is not None:
        require_format(document, FORMAT)
    count = len(house.rooms)
    require(1 <= count <= MAX_ROOMS, f"a house has 1 to {MAX_ROOMS} rooms, not {count}")
    plans, points, openings = [], 0, 0
    for index, room in enumerate(house.rooms):
        with naming(f"rooms[{index}]"):
            own = room.get("units") if isinstance(room, dict) else None
            if house.height is not None and isinstance(room, dict) and "height" not in room:
                ratio = (
                    metres_in(house.units or "m") / metres_in(str(own)) if own and not units else 1
                )
                room = room | {"height": house.height * ratio}
            plans.append(plan := parse_plan(room, units=units or (None if own else house.units)))
        points += len(plan.outline) + sum(map(len, plan.holes))
        openings += len(plan.doors) + len(plan.windows)
        require_few_corners(points, openings)
    return plans


def plan_document(plan: Plan) -> dict[str, Any]:
    """What `parse_plan` reads back as the same plan."""
    return {
        "units": "m",
        "room": plan.room,
        "outline": plan.outline,
        "holes": plan.holes,
        "doors": [{"from": door.start, "to": door.end} for door in plan.doors],
        "windows": [{"from": w.start, "to": w.end, "sill": w.sill} for w in plan.windows],
    } | ({} if plan.height is None else {"height": plan.height})


def _room_lines(plan: Plan, indent: str) -> str:
    fields = (item for item in plan_document(plan).items() if item[1] and item[0] != "units")
    return f",\n{indent}".join(f'"{key}": {json.dumps(value)}' for key, value in fields)


def plan_text(plans: Sequence[Plan]) -> str:
    """A plan file of one room or a house, with a line for each key so that it is easy to edit."""
    body = _room_lines(plans[0], " ")
    if len(plans) > 1:
        rooms = ",\n".join(f"  {{{_room_lines(plan, '   ')}}}" for plan in plans)
        body = f'"rooms": [\n{rooms}\n ]'
    return f'{{\n "format": "{FORMAT}", "units": "m",\n {body}\n}}\n'
