"""Go, turn and sit."""

import contextlib
import dataclasses
import functools
import itertools

import numpy as np
import shapely

from jaxgen import rog
from jaxgen.act import places
from jaxgen.act.blocking import TURNS, Blocking, Item
from jaxgen.act.scripts.commands import BACK, Command
from jaxgen.act.scripts.names import OTHER, is_room, rooms_named, unread_in_room
from jaxgen.act.steps.finding import named, with_nearest
from jaxgen.act.steps.furniture import drag
from jaxgen.errors import InputError, require
from jaxgen.geometry.transforms import Z, about

_NO_SEAT = {
    "table", "desk", "lamp", "stand", "nightstand", "top", "unit", "cabinet", "plant", "sink",
}  # fmt: skip
_HEARTS = {"kitchen": "stove", "living": "sofa", "lounge": "sofa", "bed": "bed"}
_PULLS = (
    (0.55, 0), (0.7, 0), (0.5, 0.7), (0.5, -0.7), (0.4, 1.3), (0.4, -1.3), (0.3, 1.6), (0.3, -1.6),
    (0.2, 1.6), (0.2, -1.6),
)  # fmt: skip
"""Ways to draw a chair from its table: metres back, and radians round."""


def _to_room(blocking: Blocking, name: str, rooms: list[int]) -> np.ndarray:
    """The nearest of them. In an open plan, it is the part that the name means."""
    shot, home, spots = blocking.shot, blocking.home, []
    heart = next((x for word, x in _HEARTS.items() if word in name.lower()), "")
    for plan in (home.rooms[room] for room in rooms):
        hearts = [x.position[:2] for x in home.items.values() if x.category == heart]
        hearts = [x for x in hearts if shapely.contains_xy(plan.polygon, *x)]
        middle = hearts[0] if hearts and plan.room in ("living_kitchen", "studio") else None
        with contextlib.suppress(InputError):
            spots.append(places.in_room(shot, plan, middle))
    require(bool(spots), "there is no free way there")
    return spots[int(shot.ground.distances(shot.place, np.array(spots)).argmin())]


def _destination(blocking: Blocking, command: Command) -> np.ndarray:
    shot, types = blocking.shot, [str(plan.room) for plan in blocking.home.rooms]
    here = blocking.home.room_at(shot.place)
    if command.object == BACK:
        require(bool(blocking.done), "the person has not been anywhere yet")
        starts = [step.start for step in blocking.done if step.command.action == "go"]
        return shot.cues()["curve"][(starts or [0])[-1], :2]
    if command.room:
        rooms, others = rooms_named(command.room, types), {*command.room.lower().split()} & {*OTHER}
        if words := unread_in_room(command.room):
            blocking.notes.append(f'in "{command}", "{words}" is not followed')
        rooms = [room for room in rooms if not others or room != here]
        require(bool(rooms), f"there is no {command.room}")
        return _to_room(blocking, command.room, rooms)
    if is_room(command.away):
        left = rooms_named(command.away, types)
        require(here in left, f"the person is not in the {command.away}")
        return _to_room(blocking, "", [room for room in range(len(types)) if room != here])
    if command.away:
        item = named(blocking, command.away, Command("go"))[0][0]
        return places.away_from(shot, blocking.state.box(item), command.metres or 2.0)
    require(bool(command.metres or command.direction), "it doesn't say where to")
    way = about(Z, shot.facing + TURNS.get(command.direction, 0))[:2, 0]
    end = shot.place + (command.metres or 1.0) * way
    require(bool(shot.ground.clearance(end) > 0.17), "a wall or furniture is there")
    return end


def go(blocking: Blocking, command: Command) -> tuple[str, str]:
    backward, sideways = command.direction == "backward", command.direction in ("left", "right")
    if (command.object or command.room) and (command.metres or sideways):
        blocking.notes.append(f'in "{command}", only the destination is followed')

    def attempt(item: Item, _: list[str]) -> tuple[str, str]:
        place, facing = places.beside(blocking.shot, blocking.state, item)
        blocking.shot.go(place, None if backward else facing, backward=backward)
        return item.id, ""

    if command.object not in ("", BACK):
        return with_nearest(blocking, command.object, command, attempt)
    blocking.shot.go(_destination(blocking, command), backward=backward)
    return "", f"rooms[{blocking.home.room_at(blocking.shot.place)}]"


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


def _seats(blocking: Blocking, item: Item) -> list[list["rog.Seat"]]:
    """Those that are well clear of what lies on it, and then those that are nearer to it."""
    require(item.on_floor and item.category.split("_")[-1] not in _NO_SEAT, "it is no seat")
    seats = rog.find_seats(blocking.thing(item))
    things = np.array(
        [blocking.state.box(blocking.state.items[x]) for x in blocking.state.riders(item.id)]
    )
    taken = shapely.union_all(rog.footprints(things.reshape(-1, 8)))
    middles = [x.edge - 0.22 * about(Z, x.facing)[:2, 0] for x in seats]
    gaps = np.nan_to_num(shapely.distance(taken, shapely.points(middles)), nan=1)
    limits = np.unique(np.minimum(gaps.max(), (0.2, 0.1)))[::-1]
    return [list(itertools.compress(seats, gaps >= least)) for least in limits]


def _sit_on(blocking: Blocking, item: Item, _: list[str]) -> tuple[str, str]:
    require(item.id not in blocking.held, "it is held; put it down first")

    def attempt(*pull: float) -> None:
        if pull:
            pose = blocking.state.poses[item.id]
            drag(blocking, item, places.slid(pose, pose[3] + np.pi, *pull), "")
        ways = (functools.partial(blocking.actor.approach, x) for x in _seats(blocking, item))
        seat = blocking.first_of(ways)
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
