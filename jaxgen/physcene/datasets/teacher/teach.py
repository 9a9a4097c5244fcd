"""Furnish one plan by the guidelines."""

import dataclasses
import math
import random
import warnings
from typing import NamedTuple

import numpy as np

from jaxgen.errors import Notify, require
from jaxgen.physcene.datasets.teacher.groups import Item
from jaxgen.physcene.datasets.teacher.guidelines import LEAST, RECOMMENDED, REDUCED
from jaxgen.physcene.datasets.teacher.programs import PROGRAMS, Program
from jaxgen.physcene.datasets.teacher.room import Room
from jaxgen.physcene.datasets.teacher.rooms import decoration
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject, numbered
from jaxgen.physcene.plans.plan import Plan

_ATTEMPTS = ((RECOMMENDED, 1.0, 3), (REDUCED, 0.6, 5), (LEAST, 0.15, 16))
"""The clearances, the share of the room's scale that sizes keep, and how often they are tried."""

_AREAS = {
    "bedroom": (7, 26), "living_room": (9, 32), "kitchen": (5, 24), "bathroom": (3, 15),
    "dining_room": (7, 22), "office": (5, 18), "hall": (3, 14), "living_kitchen": (16, 48),
    "studio": (18, 50),
}  # fmt: skip
"""Square metres at which a room's furniture is smallest, and largest."""

_SCALES = (0.12, 0.8)  # The scale of its furniture at those areas.
_COVER = (0.3, 0.55)  # Of the floor: past this, the sparest and the fullest rooms are choosy.
_CHOOSY = 0.4  # Of its odds, that an extra then keeps.
_BARE = (0.25, 0.4)  # Of the floor: below this, they try the extras that they passed over.
_RARE = 0.3  # The odds below which an extra gets no second try.
_SPARE, _CRAMMED = 0.25, 0.6  # The fullness at which extras get the reduced and least clearances.
_SMALL = 0.4  # The scale up to which a room may be crammed.
_VITAL = ("bed", "sofa", "fridge", "stove", "kitchen_sink", "toilet", "sink")  # Given up last.


class Roles(NamedTuple):
    """For each object of a scene: its role, and the index of the object that it is placed by.

    A role means the same in every room of a type, and a room has each at most once. A parent of -1
    is none.
    """

    names: tuple[str, ...]
    parents: tuple[int, ...]


class Taught(NamedTuple):
    """A furnished room. `missing` has the categories of the main pieces that didn't fit."""

    scene: Scene
    roles: Roles
    style: str
    missing: tuple[str, ...]


def _with_main_pieces(
    plan: Plan, rng: random.Random, program: Program, scale: float
) -> tuple[Room, list[str]]:
    """The first attempt that lacks nothing, or else the one that lacks least."""
    failed = []
    for clear, share, count in _ATTEMPTS:
        room = Room(plan, rng, clear, scale * share)
        empty = room.state
        for _ in range(count):
            room.restore(empty)
            if not (missing := program.main(room)):
                return room, []
            failed.append((missing, room, room.state))
    missing, room, state = min(failed, key=lambda one: sum(1 + 2 * (n in _VITAL) for n in one[0]))
    room.restore(state)
    return room, missing


def _fill(room: Room, program: Program, fullness: float) -> None:
    """Add the extras, and then decorate. `fullness` runs from 0 to 1."""
    cover, bare = (a + fullness * (b - a) for a, b in (_COVER, _BARE))
    if fullness > _CRAMMED and room.scale < _SMALL:
        room.clear = LEAST
    elif fullness > _SPARE and room.clear is RECOMMENDED:
        room.clear = REDUCED
    passed = []
    for extra in (extra for extra in program.extras if room.area >= extra.area):
        choosy = _CHOOSY if room.cover > cover and extra.odds < 1 else 1
        if room.chance(extra.odds ** (1.5 - fullness) * choosy):
            extra.step(room)
        elif extra.odds >= _RARE:
            passed.append(extra)
    for extra in sorted(passed, key=lambda extra: room.rng.expovariate(extra.odds)):
        if room.cover < bare - (bare - _BARE[0]) * room.scale:
            extra.step(room)
    decoration.decorate(room, fullness)


def scale_of(plan: Plan) -> float:
    """The `Room.scale` that suits a plan's type and area."""
    areas = _AREAS.get(plan.room or "", _AREAS["living_room"])
    return float(np.interp(plan.polygon.area, areas, _SCALES))


def object_of(name: str, item: Item) -> SceneObject:
    (x, y), yaw = item.centre, math.atan2(item.frame.dx, -item.frame.dy)
    return SceneObject(
        name, item.category, (x, y, item.bottom + item.size.height / 2), (*item.size,), yaw
    )


def teach(
    plan: Plan,
    seed: int = 0,
    index: int = 0,
    *,
    room: str | None = None,
    notify: Notify = warnings.warn,
) -> Taught:
    """Furnish a plan with boxes. Each seed and index gives another room.

    `room` replaces the plan's own type. A room that is too small gets what fits, and `notify` is
    told which main pieces it lacks.
    """
    plan, known = dataclasses.replace(plan, room=room) if room else plan, ", ".join(PROGRAMS)
    require(plan.room is not None, f"the plan has no room type; give `room` as one of {known}")
    require(plan.room in PROGRAMS, f"unknown room type {plan.room!r}; the teacher knows {known}")
    assert plan.room is not None
    rng, area = random.Random(f"{seed}/{index}"), plan.polygon.area
    suited = [one for one in PROGRAMS[plan.room] if one.least <= area < one.most]
    (program,) = rng.choices(suited, [one.odds for one in suited])
    filled, missing = _with_main_pieces(plan, rng, program, scale_of(plan))
    _fill(filled, program, rng.random())
    if missing:
        notify(f"found no place in the {plan.room} of {area:.1f} m² for: {', '.join(missing)}")

    items = filled.state.items
    names = tuple(item.role for item in items)
    parents = tuple(names.index(item.parent) if item.parent else -1 for item in items)
    objects = tuple(map(object_of, numbered(item.category for item in items), items))
    return Taught(
        Scene(plan, objects, plan.room), Roles(names, parents), program.style, tuple(missing)
    )
