"""Pick things up, and put them on or in others."""

import contextlib
import functools
from collections.abc import Sequence

import numpy as np

from jaxgen.act import places
from jaxgen.act.blocking import Blocking, Item
from jaxgen.act.home import joint_name, placed
from jaxgen.act.scripts.commands import BACK, Command
from jaxgen.act.scripts.names import objects_named
from jaxgen.act.steps.finding import named, with_nearest
from jaxgen.act.steps.furniture import uncover
from jaxgen.act.steps.going import go
from jaxgen.errors import InputError, require
from jaxgen.geometry.transforms import Z, about

_LIFTED = (1.3, 0.35)  # The most metres across, and cubic metres, of what a person lifts.


def _goes_inside(command: Command, other: Item) -> bool:
    return bool(command.into) and not other.category.endswith(("sofa", "chair", "bed"))


def _has_a_place(blocking: Blocking, step: Command, item: Item) -> bool:
    """Whether it fits where the step puts it, if that step puts anything on or in another."""
    if step.action == "put" and (name := step.on or step.into) not in ("", BACK):
        with contextlib.suppress(InputError):  # The step itself will say what the home lacks.
            found = objects_named(name, list(blocking.state.items.values()))
            return any(
                places.spots(blocking.state, other, item, inside=_goes_inside(step, other))
                for other in found.alike or found.objects
            )
    return True


def pick_up(blocking: Blocking, command: Command, later: Sequence[Command]) -> tuple[str, str]:
    def attempt(item: Item, _: list[str]) -> tuple[str, str]:
        light = max(item.size[:2]) <= _LIFTED[0] and np.prod(item.size) <= _LIFTED[1]
        loose = item.on or (item.piece and item.piece.free and not item.underfoot)
        require(bool(light and loose), "it is too heavy to lift, or fixed")
        require(item.id not in blocking.held, "it is held already")
        support = blocking.state.on[item.id]
        for other in blocking.state.items.values():
            pose = blocking.state.poses[other.id]
            if other.id == support:
                own = (blocking.state.poses[item.id] - pose)[:3] @ about(Z, pose[3])
                uncover(blocking, other, places.cover_of(other, own))
            for link in other.built.moving if support and support.startswith(other.id) else ():
                uncover(blocking, other, link if joint_name(other, link) == support else None)
        blocking.mark(item.id, blocking.shot.frames, blocking.state.poses[item.id][None])
        thing, hands = blocking.thing(item), command.hand
        handy = bool(support) and thing.is_handy
        blocking.actor.pick_up(thing, hands or "one" * handy)
        blocking.state.on[item.id] = "hands"
        return item.id, support or ""

    fits = functools.partial(_has_a_place, blocking, later[0]) if later else None
    return with_nearest(blocking, command.object, command, attempt, prefer=fits)


def put(blocking: Blocking, command: Command) -> tuple[str, str]:
    meant = (
        named(blocking, command.object, command)[0]
        if command.object
        else [blocking.state.items[x] for x in blocking.held]
    )
    item = next((x for x in meant if x.id in blocking.held), None)
    if item is None:
        what = f"the {command.object} is not" if command.object else "nothing is"
        raise InputError(f"{what} held; pick it up first, or say where to take it")
    thing = blocking.things[item.id]

    def attempt(other: Item, spot: places.Spot) -> tuple[str, str]:
        uncover(blocking, other, spot.link)
        name = joint_name(other, spot.link) if spot.rides else other.id
        point = spot.point + (
            blocking.state.values[name] * np.array(spot.link.joint.axis) if spot.rides else 0
        )
        blocking.actor.put_down(thing, placed(blocking.state.poses[other.id], point))
        blocking.state.on[item.id] = name
        return item.id, other.id

    def put_on(other: Item, parts: list[str]) -> tuple[str, str]:
        inside = _goes_inside(command, other)
        spots = (
            places.spots(blocking.state, other, item, inside=inside) if other is not item else []
        )
        spots = [x for x in spots if x.rides] if "drawer" in parts else spots
        require(
            bool(spots), f"it has no free place {'inside' if inside else 'on it'} for {item.id}"
        )
        pose = blocking.state.poses[other.id]

        def cost(spot: places.Spot) -> float:
            shut = spot.link and not blocking.state.values.get(joint_name(other, spot.link))
            reach = 0 if shut else blocking.actor.reach_cost(placed(pose, spot.point))
            return min(reach, 50) + 20 * bool(shut)

        return blocking.first_of(
            functools.partial(attempt, other, x) for x in sorted(spots, key=cost)[:6]
        )

    if command.on == BACK:
        support, point = blocking.first.on[item.id], blocking.first.poses[item.id][:3]
        if not support:
            blocking.actor.put_down(thing, point)
            blocking.state.on[item.id] = None
            return item.id, ""
        other, pose = blocking.state.items[support], blocking.first.poses[support]
        point = (point - pose[:3]) @ about(Z, pose[3])
        return attempt(other, places.Spot(point, places.cover_of(other, point), False))
    if command.on or command.into:
        return with_nearest(blocking, command.on or command.into, command, put_on)
    if command.room:
        go(blocking, Command("go", room=command.room))
    blocking.actor.put_down(thing)
    blocking.state.on[item.id] = None
    return item.id, ""
