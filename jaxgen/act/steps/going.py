"""Go, turn and sit."""

import contextlib
import dataclasses
import functools

import numpy as np
import shapely

from jaxgen import rog
from jaxgen.act import places
from jaxgen.act.blocking import TURNS, Blocking, Item
from jaxgen.act.names import rooms_named
from jaxgen.act.script import Command
from jaxgen.act.steps.finding import named, with_nearest
from jaxgen.act.steps.furniture import drag
from jaxgen.errors import InputError, require
from jaxgen.geometry.transforms import Z, about

_NO_SEAT = {
    "table", "desk", "lamp", "stand", "nightstand", "top", "unit", "cabinet", "plant", "sink",
}  # fmt: skip
_PULLS = (
    (0.55, 0), (0.7, 0), (0.5, 0.7), (0.5, -0.7), (0.4, 1.3), (0.4, -1.3), (0.3, 1.6), (0.3, -1.6),
    (0.2, 1.6), (0.2, -1.6),
)  # fmt: skip
"""Ways to draw a chair from its table: metres back, and radians round."""


def go(blocking: Blocking, command: Command) -> tuple[str, str]:
    shot = blocking.shot
    if command.object:

        def attempt(item: Item, _: list[str]) -> tuple[str, str]:
            blocking.shot.go(*places.beside(blocking.shot, blocking.state, item))
            return item.id, ""

        return with_nearest(blocking, command.object, command, attempt)
    if command.room:
        rooms, spots = rooms_named(command.room, [str(x.room) for x in blocking.home.rooms]), []
        for room in rooms:
            with contextlib.suppress(InputError):
                spots.append(places.in_room(shot, blocking.home.rooms[room]))
        require(bool(spots), "there is no free way there")
        shot.go(spots[int(shot.ground.distances(shot.place, np.array(spots)).argmin())])
    else:
        require(bool(command.metres or command.direction), "it doesn't say where to")
        way = about(Z, shot.facing + TURNS.get(command.direction, 0))[:2, 0]
        end = shot.place + (command.metres or 1.0) * way
        require(bool(shot.ground.clearance(end) > 0.17), "a wall or furniture is there")
        shot.go(end)
    return "", f"rooms[{blocking.home.room_at(shot.place)}]"


def turn(blocking: Blocking, command: Command) -> tuple[str, str]:
    name, angle = "", TURNS.get(command.direction, np.pi)
    if command.object:
        name = named(blocking, command.object, command)[0][0].id
        x, y = blocking.state.poses.get(name, np.zeros(2))[:2] - blocking.shot.place
        angle = (np.arctan2(y, x) - blocking.shot.facing + np.pi) % (2 * np.pi) - np.pi
    blocking.shot.turn(
        np.copysign(np.radians(command.degrees), angle) if command.degrees else angle
    )
    return name, ""


def _seats(blocking: Blocking, item: Item) -> list["rog.Seat"]:
    require(item.on_floor and item.category.split("_")[-1] not in _NO_SEAT, "it is no seat")
    seats = rog.find_seats(blocking.thing(item))
    things = np.array(
        [blocking.state.box(blocking.state.items[x]) for x in blocking.state.riders(item.id)]
    )
    taken = shapely.union_all(rog.footprints(things.reshape(-1, 8)))
    middles = [x.edge - 0.22 * about(Z, x.facing)[:2, 0] for x in seats]
    gaps = np.nan_to_num(shapely.distance(taken, shapely.points(middles)), nan=1)
    return [x for x, gap in zip(seats, gaps, strict=True) if gap >= min(gaps.max(), 0.2)]


def _sit_on(blocking: Blocking, item: Item, _: list[str]) -> tuple[str, str]:
    require(item.id not in blocking.held, "it is held; put it down first")

    def attempt(*pull: float) -> None:
        if pull:
            pose = blocking.state.poses[item.id]
            drag(blocking, item, places.slid(pose, pose[3] + np.pi, *pull), "")
        seat = blocking.actor.approach(_seats(blocking, item))
        blocking.seat = item.id
        blocking.look()
        blocking.actor.sit_down(seat)

    _seats(blocking, item)
    pulls = _PULLS if item.piece and item.piece.free else ()
    blocking.first_of(functools.partial(attempt, *pull) for pull in [(), *pulls])
    return item.id, ""


def sit(blocking: Blocking, command: Command) -> tuple[str, str]:
    last = [
        step.object for step in blocking.done[-1:] if step.command.action in ("pull", "push", "go")
    ]
    names = (
        [command.object] if command.object else [*filter(None, last * (not command.near)), "seat"]
    )
    commands = (dataclasses.replace(command, object=name) for name in names)
    found = blocking.first_of(
        functools.partial(with_nearest, blocking, x.object, x, functools.partial(_sit_on, blocking))
        for x in commands
    )
    blocking.shot.wait(command.seconds or 0.5)
    return found
