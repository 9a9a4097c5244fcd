"""Types for the rooms that have none, from their sizes, doors, windows and neighbours."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.errors import Notify, require
from jaxgen.io.documents import suggestion
from jaxgen.physcene.furniture.names import snake_case
from jaxgen.physcene.plans.plan import Plan, inward_normals
from jaxgen.physcene.plans.room_types import FURNISHED, PASSAGES, nearest_type
from jaxgen.physcene.plans.words import EMPTY, OTHER

# Square metres.
_CLOSET, _PASSAGE, _BATHROOM, _BEDROOM, _LIVING = 2.0, 3.0, 7.0, 7.5, 12.0
_KITCHEN, _LARGEST_BEDROOM = 9.0, 45.0
_LARGEST_KITCHEN = 0.8  # As a share of the living room.
_WINDING = 32  # The square of a corridor's perimeter, over its area. A square room has 16.
# Metres.
_CORRIDOR, _GARAGE_DOOR, _WALL = 1.9, 2.3, 0.55


class _Room(NamedTuple):
    area: float
    width: float
    perimeter: float
    ways: set[int]
    """The rooms that its doors lead to."""
    outer: list[float]
    """The widths of its doors that lead to no room."""
    beside: set[int]
    dark: bool
    """Whether it has no window, in a plan that shows windows."""

    @property
    def doors(self) -> int:
        return len(self.ways) + len(self.outer)


def _measured(plans: Sequence[Plan]) -> list[_Room]:
    floors = np.array([plan.polygon for plan in plans], object)
    tree, lit, rooms = shapely.STRtree(floors), any(plan.windows for plan in plans), []
    widths = 2 * shapely.length(shapely.maximum_inscribed_circle(floors, 0.05))
    for index, (plan, width) in enumerate(zip(plans, widths.tolist(), strict=True)):
        beside = {*tree.query(plan.polygon, "dwithin", _WALL).tolist()} - {index}
        area, perimeter = plan.polygon.area, plan.polygon.exterior.length
        rooms.append(_Room(area, width, perimeter, set(), [], beside, lit and not plan.windows))
    for index, plan in enumerate(plans):
        for edge, inward in zip(plan.door_edges, inward_normals(plan.door_edges), strict=True):
            ray = shapely.LineString(edge.mean(axis=0) - np.outer((0, _WALL), inward))
            if not (beyond := {*tree.query(ray, "intersects").tolist()} - {index}):
                rooms[index].outer.append(float(np.hypot(*(edge[1] - edge[0]))))
            for other in beyond:
                rooms[index].ways.add(other)
                rooms[other].ways.add(index)
    return rooms


def _by_shape(room: _Room, entered: bool) -> str | None:
    """The types that need no comparing. Most rooms of an `entered` house have a door."""
    if entered and not room.doors:
        return OTHER
    if room.doors >= 2 and room.area < _PASSAGE:
        return "passage"
    if room.area < _CLOSET or (room.width < 1 and room.doors < 2):
        return "closet"
    if room.area > _LIVING and room.dark and max(room.outer, default=0) >= _GARAGE_DOOR:
        return "garage"
    narrow = room.width < _CORRIDOR and (room.outer or room.area > 2 * room.width**2)
    thin = room.width < 3 and (room.dark or room.perimeter**2 > _WINDING * room.area)
    hub = room.doors >= 3 and (room.area < _LIVING or thin)
    lobby = bool(room.outer) and room.doors == 2 and room.area < _BATHROOM
    return "hall" if hub or lobby or (room.doors >= 2 and narrow) else None


def _home(rooms: Sequence[_Room], types: list[str | None]) -> None:
    """Give a home its living room, one kitchen, its bathrooms and then its bedrooms."""

    def left() -> list[int]:
        return sorted((i for i, name in enumerate(types) if not name), key=lambda i: rooms[i].area)

    def has(*names: str) -> bool:
        return any(name in names for name in types)

    living, chosen = ("living_room", "living_kitchen", "studio"), None
    if left() and not has(*living) and rooms[left()[-1]].area >= _BATHROOM:
        types[chosen := left()[-1]] = "living_room"
    if not has("bathroom") and left():
        smallest = min(left()[:2], key=lambda i: rooms[i].area - 3 * rooms[i].dark)
        if rooms[smallest].area < _BEDROOM or len(left()) > 2:
            types[smallest] = "bathroom"
    sitting = {i for i, name in enumerate(types) if name in living}
    if not has("kitchen", "living_kitchen", "studio"):
        most = _LARGEST_KITCHEN * max((rooms[i].area for i in sitting), default=np.inf)

        def unlikeness(i: int) -> float:
            near = bool(rooms[i].ways & sitting) + 0.5 * bool(rooms[i].beside & sitting)
            return abs(np.log(rooms[i].area / _KITCHEN)) + rooms[i].dark - near

        large = [i for i in left() if rooms[i].area >= _BEDROOM]
        needed = large if len(large) == 1 and not has("bedroom") else []
        fit = [i for i in left() if i not in needed and 4 <= rooms[i].area <= most]
        if fit and unlikeness(best := min(fit, key=unlikeness)) < (-0.2 if chosen else 1):
            types[best] = "kitchen"
        elif chosen is not None:
            types[chosen] = "living_kitchen" if large or has("bedroom") else "studio"
    for i in left():
        if rooms[i].area < (_BEDROOM if rooms[i].dark else _BATHROOM - 1):
            types[i] = "bathroom"
        elif rooms[i].area > _LARGEST_BEDROOM:
            types[i] = "living_room"
        elif rooms[i].ways & sitting and len(rooms[i].ways) > 1 and not has("dining_room"):
            types[i] = "dining_room"
        else:
            types[i] = "bedroom" if rooms[i].area >= _BEDROOM else "office"


def with_types(plans: Sequence[Plan], notify: Notify) -> list[Plan]:
    """The rooms of one home, each with a type. A lone room gets one only if it is very small."""
    if all(plan.room for plan in plans):
        return list(plans)
    rooms = _measured(plans)
    entered = 2 * sum(room.doors > 0 for room in rooms) > len(rooms) > 1
    given = (nearest_type(plan.room, FURNISHED) for plan in plans)
    types = [name or _by_shape(room, entered) for name, room in zip(given, rooms, strict=True)]
    if len(plans) > 1:
        _home(rooms, types)
    elif rooms[0].area >= _PASSAGE:
        return list(plans)
    types = [name or "bathroom" for name in types]
    chosen = (f"{i} {types[i]}" for i, plan in enumerate(plans) if not plan.room)
    notify(f"by size and neighbours, rooms with no type became: {', '.join(chosen)}")
    pairs = zip(plans, types, strict=True)
    return [plan if plan.room else dataclasses.replace(plan, room=name) for plan, name in pairs]


def retyped(
    plans: Sequence[Plan], types: Mapping[int, str], known: Sequence[str] = ()
) -> list[Plan]:
    """The plans, with new types for some of them by their numbers. `known` are a model's own."""
    changed, names = list(plans), tuple(dict.fromkeys((*known, *FURNISHED, *EMPTY)))
    for index, given in types.items():
        require(0 <= index < len(plans), f"it has rooms 0 to {len(plans) - 1}, and no room {index}")
        name = nearest_type(snake_case(given), names)
        hint = suggestion(given, names) or f"; the types are {', '.join(names)}"
        require(name in (*names, *PASSAGES), f"unknown room type {given!r:.60}{hint}")
        changed[index] = dataclasses.replace(plans[index], room=name)
    return changed
