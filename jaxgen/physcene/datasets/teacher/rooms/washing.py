"""A bathroom's fixtures."""

import functools

from jaxgen.physcene.datasets.teacher import search
from jaxgen.physcene.datasets.teacher.groups import ACCESS, MARGIN, Group, Item
from jaxgen.physcene.datasets.teacher.guidelines import CABINET_DOOR, LEAST
from jaxgen.physcene.datasets.teacher.room import Room
from jaxgen.physcene.datasets.teacher.rooms import storage
from jaxgen.physcene.datasets.teacher.search import Liking

_WAY_IN = 0.7  # Metres of a bath's side that stay free, however small the room.
_SHOWER_DOOR = 0.62  # Metres that it opens.
_ALCOVE = 0.45  # Metres that a bath may grow, to go from wall to wall.
_LONGEST_BATH = 2.0  # Metres.


def bathtub(room: Room) -> list[Item]:
    """Along a wall and into a corner. In a small room, fixtures may stand before one end."""
    size = room.size("bathtub")
    alcoves = [wall.length - 0.022 for wall in room.walls if min(wall.turns) > 0]
    fitting = (w for w in alcoves if 0 < w - size.width < _ALCOVE and w < _LONGEST_BATH)
    size = size._replace(width=next(fitting, size.width))
    half = size.width / 2 if room.area > 8 else _WAY_IN / 2
    x = room.rng.choice((-1, 0, 1)) * (size.width / 2 - half)
    group = Group().add("bathtub", "bathtub", size)
    group.claim(ACCESS, x - half, x + half, size.depth, size.depth + room.clear.fixture)
    return search.at_wall(room, group, Liking(corner=6.0, window=0.5, door=1.0))


def shower(room: Room) -> list[Item]:
    """In a corner, or in a few of the last attempts wherever it fits."""
    access = max(room.clear.fixture, _SHOWER_DOOR)
    cornered = room.clear is not LEAST or room.chance(0.85)
    group = Group().add("shower", "shower", room.size("shower"), access=access, sweep=_SHOWER_DOOR)
    return search.at_wall(room, group, Liking(corner=7.0, door=0.8, only_corners=cornered))


def toilet(room: Room) -> list[Item]:
    size, half = room.size("toilet"), room.clear.toilet_side
    group = Group().add("toilet", "toilet", size)
    group.claim(ACCESS, -half, half, 0, size.depth + room.clear.fixture)
    fixtures = room.every("sink", "bathtub", "shower")
    near = room.rng.choice(fixtures).centre if fixtures else None
    return search.at_wall(room, group, Liking(middle=-2.0, door=0.9, pull=0.7, toward=near))


def basin(room: Room, *, double: bool = False) -> list[Item]:
    """Where it can be, with wall above it for a mirror."""
    size, group = room.size("basin", 0.7 if double else 1), Group()
    add = functools.partial(group.add, access=room.clear.fixture, sweep=CABINET_DOOR)
    add("sink", "sink", size)
    if double:
        add("second_sink", "sink", size, size.width + 0.005, parent="sink")
    box = group.bounds()
    if room.clear is not LEAST:
        group.claim(MARGIN, box.x0 - 0.05, box.x1 + 0.05, 0, size.depth)
    near = next((item.centre for item in room.every("toilet")), None)
    liking = Liking(corner=0.5, middle=1.0, window=-6.0, door=-0.3, pull=0.5, toward=near)
    return search.at_wall(room, group, liking)


def laundry(room: Room) -> list[Item]:
    """A washing machine, and in a large room a dryer beside it."""
    placed = storage.place(room, "washing_machine")
    if placed and room.chance(room.scale):
        role, size, access = "clothes_dryer", placed[0].size, room.clear.storage
        dryer = Group().add(
            role, role, size, parent=placed[0].role, access=access, sweep=CABINET_DOOR
        )
        placed += search.beside(room, placed[0], dryer, 0.04)
    return placed
