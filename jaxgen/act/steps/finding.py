"""What a command's names mean in the home as it is now."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import shapely

from jaxgen import rog
from jaxgen.act.blocking import Blocking, Item
from jaxgen.act.home import joint_name
from jaxgen.act.scripts.commands import Command
from jaxgen.act.scripts.names import OTHER, is_room, objects_named, rooms_named, unread_in_room
from jaxgen.errors import require
from jaxgen.geometry.transforms import Z, about
from jaxgen.io.documents import naming

_RINGS = np.multiply.outer(
    (0.35, 0.7, 1.1, 1.5), about(Z, np.arange(12) * np.pi / 6)[:, :2, 0]
).reshape(-1, 2)
_TRIES = 8  # Objects of one name that are tried.


def _place(blocking: Blocking, item: Item) -> np.ndarray:
    return blocking.state.poses.get(item.id, np.array(item.position))[:2]


def _in_rooms(blocking: Blocking, items: list[Item], rooms: list[int]) -> list[Item]:
    """A door is in both of the rooms that it joins."""
    floor = shapely.union_all([blocking.home.rooms[room].polygon for room in rooms])
    return [
        item for item in items
        if floor.dwithin(shapely.Point(_place(blocking, item)), 0.3 * (item.category == "door"))
    ]  # fmt: skip


def _on_any(blocking: Blocking, items: list[Item], supports: list[Item]) -> list[Item]:
    names = {x.id for x in supports} | {joint_name(x, y) for x in supports for y in x.built.moving}
    return [item for item in items if blocking.state.on.get(item.id) in names]


def _nearest_first(blocking: Blocking, items: list[Item]) -> list[Item]:
    """By the walk to a place beside each, in its own room."""
    shot, costs = blocking.shot, []
    here = shot.rising[:2] if shot.is_seated else shot.place
    for place in (_place(blocking, item) for item in items):
        floor, ring = blocking.home.rooms[blocking.home.room_at(place)].polygon, place + _RINGS
        ways = shot.ground.distances(here, ring) + 2 * np.hypot(*_RINGS.T)
        costs.append(ways[shapely.contains_xy(floor, *ring.T)].min(initial=np.inf))
    return [items[i] for i in np.argsort(costs, kind="stable")]


def named(blocking: Blocking, name: str, command: Command) -> tuple[list[Item], list[str]]:
    """What a name may mean, the nearest first; and its words for a part."""
    home, objects, is_own = (
        blocking.home,
        list(blocking.state.items.values()),
        name == command.object,
    )
    if "door" in name.lower():
        objects += [x for x in home.doors.values() if x.id not in blocking.state.items]
    items, alike, parts, unused = objects_named(name, objects)
    other, unused = {*unused} & {*OTHER}, [word for word in unused if word not in OTHER]
    room = command.room * (command.action != "put" or not is_own)
    if is_room(words := " ".join(unused)):
        room, words = words, unread_in_room(words)
    if words:
        blocking.notes.append(f'in "{command}", "{words}" is not followed')
    types = [str(plan.room) for plan in home.rooms]
    rooms = rooms_named(room, types) if room else [home.room_at(blocking.shot.place)]
    # "The sink" is the kitchen's if the person is there, and otherwise a plain one.
    within = _in_rooms(blocking, items, rooms)
    local = within or _in_rooms(blocking, alike, rooms)
    require(bool(local or not room), f"there is no {name} in the {room}")
    items = local if room else items if within else local + items
    if command.near and is_own:
        hosts = objects_named(command.near, objects).objects
        area = shapely.union_all(rog.footprints(np.array([blocking.state.box(x) for x in hosts])))
        close = [x for x in items + alike if area.dwithin(shapely.Point(_place(blocking, x)), 0.7)]
        items = _on_any(blocking, items, hosts) or list({x.id: x for x in close}.values())
        require(bool(items), f"there is no {name} on or by the {command.near}")
    if command.away and is_own:
        there = _on_any(blocking, items, objects_named(command.away, objects).objects)
        items = [item for item in items if item not in there] or items
    recent = {*blocking.held, *(x for step in blocking.done[-3:] for x in step[1:3])}
    items = [item for item in _nearest_first(blocking, items) if not (other and item.id in recent)]
    require(bool(items), f"there is no {name}")
    again = is_own and command.action in ("put", "close", "push", "sit")
    return sorted(items, key=lambda item: again and item.id not in recent), parts


def _preferred_first(items: list[Item], prefer: Callable[[Item], bool] | None) -> Iterator[Item]:
    """`prefer` is asked no sooner than its answer is needed."""
    others = list[Item]()
    for item in items:
        if prefer is None or len(items) == 1 or prefer(item):
            yield item
        else:
            others.append(item)
    yield from others


def with_nearest(
    blocking: Blocking,
    name: str,
    command: Command,
    attempt: Callable[[Item, list[str]], Any],
    *,
    prefer: Callable[[Item], bool] | None = None,
) -> Any:
    require(bool(name), "it doesn't say which object")
    items, parts = named(blocking, name, command)

    def one(item: Item) -> Any:
        with naming(item.id):
            return attempt(item, parts)

    ranked = _preferred_first(items[:_TRIES], prefer)
    return blocking.first_of(functools.partial(one, item) for item in ranked)
