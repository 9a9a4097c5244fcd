"""What a command's names mean in the home as it is now."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from jaxgen.act.blocking import Blocking, Item
from jaxgen.act.home import joint_name
from jaxgen.act.names import objects_named, rooms_named
from jaxgen.act.script import Command
from jaxgen.errors import require
from jaxgen.geometry.transforms import Z, about
from jaxgen.io.documents import naming

_RINGS = np.multiply.outer(
    (0.35, 0.7, 1.1, 1.5), about(Z, np.arange(12) * np.pi / 6)[:, :2, 0]
).reshape(-1, 2)
_TRIES = 8  # Objects of one name that are tried.


def named(blocking: Blocking, name: str, command: Command) -> tuple[list[Item], list[str]]:
    """What a name may mean, the nearest first; and its words for a part."""
    objects = list(blocking.state.items.values())
    if "door" in name.lower():
        objects += [x for x in blocking.home.doors.values() if x.id not in blocking.state.items]
    near = command.near * (name == command.object)
    items, parts, unused = objects_named(name, objects)
    if unused:
        blocking.notes.append(
            f'"{" ".join(unused)}" is not followed: the nearest {items[0].category} is used'
        )

    def place(item: Item) -> np.ndarray:
        return blocking.state.poses.get(item.id, np.array(item.position))[:2]

    if command.room and (command.action != "put" or name != command.object):
        rooms = rooms_named(command.room, [str(plan.room) for plan in blocking.home.rooms])
        polygons = [
            blocking.home.rooms[room].polygon.buffer(0.3 * (items[0].category == "door"))
            for room in rooms
        ]
        items = [x for x in items if any(shapely.contains_xy(each, *place(x)) for each in polygons)]
        require(bool(items), f"there is no {name} in the {command.room}")
    if near:
        others = objects_named(near, objects).objects
        ids = {x.id for x in others} | {
            joint_name(x, link) for x in others for link in x.built.moving
        }
        close = [
            x
            for x in items
            if min(np.hypot(*(place(x) - place(y))) - max(y.size[:2]) / 2 for y in others) < 0.8
        ]
        items = [x for x in items if blocking.state.on.get(x.id) in ids] or close
        require(bool(items), f"there is no {name} on or by the {near}")
    here, ground = (
        blocking.shot.rising[:2] if blocking.shot.is_seated else blocking.shot.place,
        blocking.shot.ground,
    )
    rings = np.array([place(x) for x in items])[:, None] + _RINGS
    own = np.array(
        [
            shapely.contains_xy(
                blocking.home.rooms[blocking.home.room_at(place(x))].polygon, *ring.T
            )
            for x, ring in zip(items, rings, strict=True)
        ]
    )
    costs = np.where(own, ground.distances(here, rings), np.inf) + 2 * np.hypot(*_RINGS.T)
    used = [
        x.id in [name for step in blocking.done[-3:] for name in step[1:3]] or x.id in blocking.held
        for x in items
    ]
    again = command.action in ("put", "close", "push", "sit") and name == command.object
    order = np.lexsort([costs.min(axis=1), ~np.array(used) & again])
    return [items[i] for i in order], parts


def with_nearest(
    blocking: Blocking, name: str, command: Command, attempt: Callable[[Item, list[str]], Any]
) -> Any:
    require(bool(name), "it doesn't say which object")
    items, parts = named(blocking, name, command)

    def one(item: Item) -> Any:
        with naming(item.id):
            return attempt(item, parts)

    return blocking.first_of(functools.partial(one, item) for item in items[:_TRIES])
