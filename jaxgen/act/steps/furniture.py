"""Push and pull furniture, and open and close its parts."""

import functools
from typing import Any

import numpy as np

from jaxgen import rog
from jaxgen.act import places
from jaxgen.act.blocking import TURNS, Blocking, Item, StartsOtherwiseError
from jaxgen.act.home import joint_name, opened, placed, whole
from jaxgen.act.scripts.commands import Command
from jaxgen.act.scripts.names import PARTS, SIDES
from jaxgen.act.steps.finding import with_nearest
from jaxgen.errors import require
from jaxgen.geometry.transforms import Z


def drag(blocking: Blocking, item: Item, poses: np.ndarray, hand: str) -> None:
    """With one hand on its top, standing beside it."""
    require(places.is_free(blocking.state, item, poses), "there is no room to move it that way")
    prop, box = blocking.home.prop(item), whole(item)[0]
    top = min(prop.vertices[:, 2].max(), 1.05)
    grip = prop.vertices[
        np.abs(prop.vertices[:, 2] - top) < 0.04 + np.abs(prop.vertices[:, 2] - top).min()
    ].mean(axis=0)
    corners = np.vstack([box, box * (1, -1, 1)])
    points = np.array([placed(pose, np.vstack([grip, corners])) for pose in poses])
    stages, upward = np.arange(len(poses), dtype=float), np.tile(Z, (len(poses), 1))
    travel = rog.travel_of("", stages, points[:, 1:], points[:, 0], upward)
    blocking.actor.work(travel, hand)
    start, values = blocking.shot.marks.pop("")[-1]
    blocking.mark(item.id, start, np.column_stack([np.interp(values, stages, x) for x in poses.T]))
    blocking.moved(item.id, start)
    blocking.look()


def slide(blocking: Blocking, command: Command) -> tuple[str, str]:
    pulls = command.action == "pull"

    def with_both(item: Item, poses: np.ndarray) -> None:
        require(places.is_free(blocking.state, item, poses), "there is no room to move it that way")
        blocking.mark(item.id, start := blocking.shot.frames, poses[:1])
        thing = blocking.thing(item)
        end = thing.pose[:2] + poses[-1, :2] - poses[0, :2]
        blocking.actor.slide(thing, end, command.hand, pulls=pulls)
        blocking.moved(item.id, start)

    def attempt(item: Item, parts: list[str]) -> tuple[str, str]:
        if parts or item.category == "door":
            return work(blocking, item, parts, command.hand, opens=pulls)
        require(bool(item.piece and item.piece.free), "it is too heavy to move, or fixed")
        require(not blocking.state.on[item.id], "it is not on the floor; pick it up instead")
        pose = blocking.state.poses[item.id]
        (x, y), (dx, dy) = (
            pose[:2] - blocking.shot.place,
            blocking.first.poses[item.id][:2] - pose[:2],
        )
        angles = pose[3] + np.pi * (pulls + np.array([0, 1, 0.5, -0.5]))
        if command.direction in ("left", "right"):
            angles = np.array([np.arctan2(y, x) + TURNS[command.direction]])
        lengths = [command.metres] if command.metres else [0.6, 0.4, 0.25]
        ways = [places.slid(pose, angle, length) for length in lengths for angle in angles]
        if not (pulls or command.metres) and np.hypot(dx, dy) > 0.1 and len(angles) > 1:
            ways.insert(0, np.linspace(pose, blocking.first.poses[item.id], 25))
        ways = [way for way in ways if places.is_free(blocking.state, item, way)]
        require(bool(ways), "there is no room to move it that way")
        hows = with_both, functools.partial(drag, blocking, hand=command.hand)
        blocking.first_of(functools.partial(how, item, way) for way in ways for how in hows)
        return item.id, ""

    return with_nearest(blocking, command.object, command, attempt)


def _move_part(blocking: Blocking, item: Item, link: Any, value: float, hand: str = "") -> None:
    name = joint_name(item, link)
    sides = [False, True] if item.category == "door" else [False]
    travels = [blocking.state.travel(item, link, value, behind=behind) for behind in sides]
    travel = min(travels, key=blocking.actor.work_cost) if len(travels) > 1 else travels[0]
    blocking.actor.work(travel, hand)
    start, values = blocking.shot.marks[name][-1]
    shifts = placed(
        np.r_[0, 0, 0, blocking.state.poses[item.id][3]], np.outer(values, link.joint.axis)
    )
    blocking.carry_riders(name, start, np.pad(shifts, ((0, 0), (0, 1))))
    blocking.state.values[name] = value
    blocking.look()


def work(
    blocking: Blocking, item: Item, parts: list[str], hand: str, *, opens: bool
) -> tuple[str, str]:
    kind = next((word for word in parts if word in PARTS), "")
    links = [
        x
        for x in item.built.moving
        if kind in x.name or (kind == "door" and "drawer" not in x.name)
    ]
    require(bool(links), f"it has no {kind or 'door, drawer or lid'}")
    is_open = {link: bool(blocking.state.values.get(joint_name(item, link))) for link in links}
    todo = [link for link in links if is_open[link] != opens]
    fresh = not any(joint_name(item, link) in blocking.shot.marks for link in links)
    require(bool(todo) or fresh, f"it is {'open' if opens else 'shut'} already")

    def rank(link: Any) -> float:
        sides = [
            link.joint.handle[axis] * way for word, (axis, way) in SIDES.items() if word in parts
        ]
        height = blocking.state.poses.get(item.id, [0, 0, 0])[2] + link.joint.handle[2]
        return abs(height - 1.05) + 0.4 * ("drawer" in link.name) - 10 * sum(sides)

    if item.id not in blocking.state.items or not todo:
        link, door = min(links, key=rank), item.id if item.id in blocking.home.doors else None
        raise StartsOtherwiseError(joint_name(item, link), 0.0 if opens else opened(link), door)

    def attempt(link: Any, value: float) -> tuple[str, str]:
        _move_part(blocking, item, link, value, hand)
        return item.id, joint_name(item, link)

    ways = [
        (x, value)
        for x in sorted(todo, key=rank)
        for value in (blocking.state.openings(item, x) if opens else [0.0])
    ]
    return blocking.first_of(functools.partial(attempt, *way) for way in ways)


def uncover(blocking: Blocking, item: Item, link: Any) -> None:
    if link is not None and not blocking.state.values.get(name := joint_name(item, link)):
        values = blocking.state.openings(item, link)
        blocking.first_of(functools.partial(_move_part, blocking, item, link, x) for x in values)
        blocking.notes.append(f"{name} is opened for it")
