"""Carry out commands in a home, as the actions of one shot."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import shapely

from jaxgen import physcene, rog
from jaxgen.act import places
from jaxgen.act.home import Home, State, boxes_at, joint_name, opened, placed, whole
from jaxgen.act.names import PARTS, SIDES, objects_named, rooms_named
from jaxgen.act.script import Command
from jaxgen.errors import InputError, require
from jaxgen.geometry.transforms import Z, about
from jaxgen.io.documents import naming

Item = physcene.SceneObject

_TURNS = {"left": np.pi / 2, "right": -np.pi / 2, "backward": np.pi, "forward": 0.0}
_RINGS = np.multiply.outer(
    (0.35, 0.7, 1.1, 1.5), about(Z, np.arange(12) * np.pi / 6)[:, :2, 0]
).reshape(-1, 2)
_TRIES = 8  # Objects of one name that are tried.
_LIFTED = (1.3, 0.35)  # The most metres across, and cubic metres, of what a person lifts.
_NO_SEAT = (
    "table",
    "desk",
    "lamp",
    "stand",
    "nightstand",
    "top",
    "unit",
    "cabinet",
    "plant",
    "sink",
)
_PULLS = [
    (0.55, 0.0),
    (0.7, 0.0),
    *(
        (far, way * turn)
        for far, turn in ((0.5, 0.7), (0.4, 1.3), (0.3, 1.6), (0.2, 1.6))
        for way in (1, -1)
    ),
]
"""Ways to draw a chair from its table: metres back, and radians round."""


class Done(NamedTuple):
    """A step as it was carried out. `object` and `target` are ids, or a joint's name."""

    command: Command
    object: str
    target: str
    start: int
    stop: int


class StartsOtherwiseError(Exception):
    """The take must start with this joint at this value, and with this door hung."""

    def __init__(self, joint: str, value: float, door: str | None) -> None:
        self.joint, self.value, self.door = joint, value, door


class Blocking:
    """`do` adds commands, or raises `InputError` and changes nothing."""

    def __init__(self, state: State, actor: "rog.Actor") -> None:
        self.state, self.actor, self._pace = state, actor, actor.shot.pace
        self.done, self.notes, self._things = list[Done](), list[str](), dict[str, rog.Thing]()
        self._first, self._seat = state.copy(), ""
        self._look()

    @property
    def shot(self) -> "rog.Shot":
        return self.actor.shot

    @property
    def _home(self) -> Home:
        return self.state.home

    @property
    def held(self) -> list[str]:
        return [name for name, on in self.state.on.items() if on == "hands"]

    def _look(self) -> None:
        """A seat that is in use is its parts, and not the box round them."""
        boxes = [self._home.walls, self.state.boxes(without=[self._seat])]
        if self._seat:
            parts = self.state.items[self._seat].built.bounds.copy()
            parts = parts[np.argsort(-np.ptp(parts, axis=1).prod(axis=1))[:5]]
            parts[:, 1, 2] = np.maximum(parts[:, 1, 2] - 0.04, parts[:, 0, 2])
            boxes.append(boxes_at(self.state.poses[self._seat], parts))
        self.shot.ground = self.state.ground()
        self.shot.surround(np.vstack(boxes))

    def _first_of(self, attempts: Iterable[Callable[[], Any]], none: str = "") -> Any:
        """The first that can be done. If none can, the first one's cause is raised."""
        errors = list[InputError]()
        for attempt in attempts:
            saved = self.shot.copy(), self.state.copy(), self.notes.copy(), self._seat
            poses = {thing: thing.pose for thing in self._things.values()}
            try:
                return attempt()
            except InputError as error:
                errors.append(error)
                self.actor.shot, self.state, self.notes, self._seat = saved
                self._things = {thing.name: thing for thing in poses}
                for thing, pose in poses.items():
                    thing.pose = pose
        raise InputError(none or str(errors[0]))

    def _thing(self, item: Item) -> "rog.Thing":
        prop, pose = self._home.prop(item), self.state.poses[item.id]
        thing = self._things.setdefault(item.id, rog.Thing(item.id, prop))
        if item.id not in self.held:
            thing.pose = np.r_[placed(pose, prop.origin), pose[3]]
        return thing

    def poses(self, name: str) -> np.ndarray:
        """Of a thing that has moved, in every frame."""
        poses = self.shot.values(name)
        origin = about(Z, poses[:, 3]) @ self._home.prop(self.state.items[name]).origin
        return poses - np.pad(origin, ((0, 0), (0, 1)))

    def _mark(self, name: str, start: int, poses: np.ndarray) -> None:
        prop = self._home.prop(self.state.items[name])
        if name not in self.shot.marks:
            poses, start = np.vstack([np.tile(self._first.poses[name], (start, 1)), poses]), 0
        self.shot.mark(
            name, start, poses + np.pad(about(Z, poses[:, 3]) @ prop.origin, ((0, 0), (0, 1)))
        )
        self.state.poses[name] = poses[-1]

    def _carry_riders(self, name: str, start: int, poses: np.ndarray) -> None:
        """`poses` are those of an object or a drawer since `start`."""
        for rider in self.state.riders(name):
            own = self.state.poses[rider] - poses[0]
            turned = about(Z, poses[:, 3] - poses[0, 3]) @ own[:3]
            self._mark(rider, start, poses + np.column_stack([turned, np.full(len(poses), own[3])]))

    def _moved(self, name: str, start: int) -> None:
        poses = self.poses(name)[start:]
        self._carry_riders(name, start, poses)
        self.state.poses[name] = poses[-1]

    def _named(self, name: str, command: Command) -> tuple[list[Item], list[str]]:
        """What a name may mean, the nearest first; and its words for a part."""
        objects = list(self.state.items.values())
        if "door" in name.lower():
            objects += [x for x in self._home.doors.values() if x.id not in self.state.items]
        near = command.near * (name == command.object)
        items, parts, unused = objects_named(name, objects)
        if unused:
            self.notes.append(
                f'"{" ".join(unused)}" is not followed: the nearest {items[0].category} is used'
            )

        def place(item: Item) -> np.ndarray:
            return self.state.poses.get(item.id, np.array(item.position))[:2]

        if command.room and (command.action != "put" or name != command.object):
            rooms = rooms_named(command.room, [str(plan.room) for plan in self._home.rooms])
            polygons = [
                self._home.rooms[room].polygon.buffer(0.3 * (items[0].category == "door"))
                for room in rooms
            ]
            items = [
                x for x in items if any(shapely.contains_xy(each, *place(x)) for each in polygons)
            ]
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
            items = [x for x in items if self.state.on.get(x.id) in ids] or close
            require(bool(items), f"there is no {name} on or by the {near}")
        here, ground = (
            self.shot.rising[:2] if self.shot.is_seated else self.shot.place,
            self.shot.ground,
        )
        rings = np.array([place(x) for x in items])[:, None] + _RINGS
        own = np.array(
            [
                shapely.contains_xy(self._home.rooms[self._home.room_at(place(x))].polygon, *ring.T)
                for x, ring in zip(items, rings, strict=True)
            ]
        )
        costs = np.where(own, ground.distances(here, rings), np.inf) + 2 * np.hypot(*_RINGS.T)
        used = [
            x.id in [name for step in self.done[-3:] for name in step[1:3]] or x.id in self.held
            for x in items
        ]
        again = command.action in ("put", "close", "push", "sit") and name == command.object
        order = np.lexsort([costs.min(axis=1), ~np.array(used) & again])
        return [items[i] for i in order], parts

    def _each(self, name: str, command: Command, attempt: Callable[[Item, list[str]], Any]) -> Any:
        require(bool(name), "it doesn't say which object")
        items, parts = self._named(name, command)

        def one(item: Item) -> Any:
            with naming(item.id):
                return attempt(item, parts)

        return self._first_of(functools.partial(one, item) for item in items[:_TRIES])

    def _go(self, command: Command) -> tuple[str, str]:
        shot = self.shot
        if command.object:

            def go(item: Item, _: list[str]) -> tuple[str, str]:
                self.shot.go(*places.beside(self.shot, self.state, item))
                return item.id, ""

            return self._each(command.object, command, go)
        if command.room:
            rooms, spots = rooms_named(command.room, [str(x.room) for x in self._home.rooms]), []
            for room in rooms:
                with contextlib.suppress(InputError):
                    spots.append(places.in_room(shot, self._home.rooms[room]))
            require(bool(spots), "there is no free way there")
            shot.go(spots[int(shot.ground.distances(shot.place, np.array(spots)).argmin())])
        else:
            require(bool(command.metres or command.direction), "it doesn't say where to")
            way = about(Z, shot.facing + _TURNS.get(command.direction, 0))[:2, 0]
            end = shot.place + (command.metres or 1.0) * way
            require(bool(shot.ground.clearance(end) > 0.17), "a wall or furniture is there")
            shot.go(end)
        return "", f"rooms[{self._home.room_at(shot.place)}]"

    def _turn(self, command: Command) -> tuple[str, str]:
        name, angle = "", _TURNS.get(command.direction, np.pi)
        if command.object:
            name = self._named(command.object, command)[0][0].id
            x, y = self.state.poses.get(name, np.zeros(2))[:2] - self.shot.place
            angle = (np.arctan2(y, x) - self.shot.facing + np.pi) % (2 * np.pi) - np.pi
        self.shot.turn(
            np.copysign(np.radians(command.degrees), angle) if command.degrees else angle
        )
        return name, ""

    def _seats(self, item: Item) -> list["rog.Seat"]:
        require(item.on_floor and item.category.split("_")[-1] not in _NO_SEAT, "it is no seat")
        seats = rog.find_seats(self._thing(item))
        things = np.array([self.state.box(self.state.items[x]) for x in self.state.riders(item.id)])
        taken = shapely.union_all(rog.footprints(things.reshape(-1, 8)))
        middles = [x.edge - 0.22 * about(Z, x.facing)[:2, 0] for x in seats]
        gaps = np.nan_to_num(shapely.distance(taken, shapely.points(middles)), nan=1)
        return [x for x, gap in zip(seats, gaps, strict=True) if gap >= min(gaps.max(), 0.2)]

    def _sit_on(self, item: Item, _: list[str]) -> tuple[str, str]:
        require(item.id not in self.held, "it is held; put it down first")

        def sit(*pull: float) -> None:
            if pull:
                pose = self.state.poses[item.id]
                self._drag(item, places.slid(pose, pose[3] + np.pi, *pull), "")
            seat = self.actor.approach(self._seats(item))
            self._seat = item.id
            self._look()
            self.actor.sit_down(seat)

        self._seats(item)
        pulls = _PULLS if item.piece and item.piece.free else []
        self._first_of(functools.partial(sit, *pull) for pull in [(), *pulls])
        return item.id, ""

    def _sit(self, command: Command) -> tuple[str, str]:
        last = [
            step.object for step in self.done[-1:] if step.command.action in ("pull", "push", "go")
        ]
        names = (
            [command.object]
            if command.object
            else [*filter(None, last * (not command.near)), "seat"]
        )
        commands = (dataclasses.replace(command, object=name) for name in names)
        found = self._first_of(
            functools.partial(self._each, x.object, x, self._sit_on) for x in commands
        )
        self.shot.wait(command.seconds or 0.5)
        return found

    def _drag(self, item: Item, poses: np.ndarray, hand: str) -> None:
        """With one hand on its top, standing beside it."""
        require(places.is_free(self.state, item, poses), "there is no room to move it that way")
        prop, box = self._home.prop(item), whole(item)[0]
        top = min(prop.vertices[:, 2].max(), 1.05)
        grip = prop.vertices[
            np.abs(prop.vertices[:, 2] - top) < 0.04 + np.abs(prop.vertices[:, 2] - top).min()
        ].mean(axis=0)
        corners = np.vstack([box, box * (1, -1, 1)])
        points = np.array([placed(pose, np.vstack([grip, corners])) for pose in poses])
        stages, upward = np.arange(len(poses), dtype=float), np.tile(Z, (len(poses), 1))
        travel = rog.travel_of("", stages, points[:, 1:], points[:, 0], upward)
        self.actor.work(travel, hand)
        start, values = self.shot.marks.pop("")[-1]
        self._mark(item.id, start, np.column_stack([np.interp(values, stages, x) for x in poses.T]))
        self._moved(item.id, start)
        self._look()

    def _slide(self, command: Command) -> tuple[str, str]:
        pulls = command.action == "pull"

        def with_both(item: Item, poses: np.ndarray) -> None:
            require(places.is_free(self.state, item, poses), "there is no room to move it that way")
            self._mark(item.id, start := self.shot.frames, poses[:1])
            thing = self._thing(item)
            end = thing.pose[:2] + poses[-1, :2] - poses[0, :2]
            self.actor.slide(thing, end, command.hand, pulls=pulls)
            self._moved(item.id, start)

        def slide(item: Item, parts: list[str]) -> tuple[str, str]:
            if parts or item.category == "door":
                return self._work(item, parts, command.hand, opens=pulls)
            require(bool(item.piece and item.piece.free), "it is too heavy to move, or fixed")
            require(not self.state.on[item.id], "it is not on the floor; pick it up instead")
            pose = self.state.poses[item.id]
            (x, y), (dx, dy) = pose[:2] - self.shot.place, self._first.poses[item.id][:2] - pose[:2]
            angles = pose[3] + np.pi * (pulls + np.array([0, 1, 0.5, -0.5]))
            if command.direction in ("left", "right"):
                angles = np.array([np.arctan2(y, x) + _TURNS[command.direction]])
            lengths = [command.metres] if command.metres else [0.6, 0.4, 0.25]
            ways = [places.slid(pose, angle, length) for length in lengths for angle in angles]
            if not (pulls or command.metres) and np.hypot(dx, dy) > 0.1 and len(angles) > 1:
                ways.insert(0, np.linspace(pose, self._first.poses[item.id], 25))
            ways = [way for way in ways if places.is_free(self.state, item, way)]
            require(bool(ways), "there is no room to move it that way")
            self._first_of(
                attempt for way in ways
                for attempt in (functools.partial(with_both, item, way), functools.partial(self._drag, item, way, command.hand))
            )  # fmt: skip
            return item.id, ""

        return self._each(command.object, command, slide)

    def _move_part(self, item: Item, link: Any, value: float, hand: str = "") -> None:
        name = joint_name(item, link)
        sides = [False, True] if item.category == "door" else [False]
        travels = [self.state.travel(item, link, value, behind=behind) for behind in sides]
        travel = min(travels, key=self.actor.work_cost) if len(travels) > 1 else travels[0]
        self.actor.work(travel, hand)
        start, values = self.shot.marks[name][-1]
        shifts = placed(
            np.r_[0, 0, 0, self.state.poses[item.id][3]], np.outer(values, link.joint.axis)
        )
        self._carry_riders(name, start, np.pad(shifts, ((0, 0), (0, 1))))
        self.state.values[name] = value
        self._look()

    def _work(self, item: Item, parts: list[str], hand: str, *, opens: bool) -> tuple[str, str]:
        kind = next((word for word in parts if word in PARTS), "")
        links = [
            x
            for x in item.built.moving
            if kind in x.name or (kind == "door" and "drawer" not in x.name)
        ]
        require(bool(links), f"it has no {kind or 'door, drawer or lid'}")
        is_open = {link: bool(self.state.values.get(joint_name(item, link))) for link in links}
        todo = [link for link in links if is_open[link] != opens]
        fresh = not any(joint_name(item, link) in self.shot.marks for link in links)
        require(bool(todo) or fresh, f"it is {'open' if opens else 'shut'} already")

        def rank(link: Any) -> float:
            sides = [
                link.joint.handle[axis] * way
                for word, (axis, way) in SIDES.items()
                if word in parts
            ]
            height = self.state.poses.get(item.id, [0, 0, 0])[2] + link.joint.handle[2]
            return abs(height - 1.05) + 0.4 * ("drawer" in link.name) - 10 * sum(sides)

        if item.id not in self.state.items or not todo:
            link, door = min(links, key=rank), item.id if item.id in self._home.doors else None
            raise StartsOtherwiseError(joint_name(item, link), 0.0 if opens else opened(link), door)

        def work(link: Any, value: float) -> tuple[str, str]:
            self._move_part(item, link, value, hand)
            return item.id, joint_name(item, link)

        ways = [
            (x, value)
            for x in sorted(todo, key=rank)
            for value in (self.state.openings(item, x) if opens else [0.0])
        ]
        return self._first_of(functools.partial(work, *way) for way in ways)

    def _uncover(self, item: Item, link: Any) -> None:
        if link is not None and not self.state.values.get(name := joint_name(item, link)):
            values = self.state.openings(item, link)
            self._first_of(functools.partial(self._move_part, item, link, x) for x in values)
            self.notes.append(f"{name} is opened for it")

    def _pick_up(self, command: Command) -> tuple[str, str]:
        def pick_up(item: Item, _: list[str]) -> tuple[str, str]:
            light = max(item.size[:2]) <= _LIFTED[0] and np.prod(item.size) <= _LIFTED[1]
            loose = item.on or (item.piece and item.piece.free and not item.underfoot)
            require(bool(light and loose), "it is too heavy to lift, or fixed")
            require(item.id not in self.held, "it is held already")
            support = self.state.on[item.id]
            for other in self.state.items.values():
                pose = self.state.poses[other.id]
                if other.id == support:
                    own = (self.state.poses[item.id] - pose)[:3] @ about(Z, pose[3])
                    self._uncover(other, places.cover_of(other, own))
                for link in other.built.moving if support and support.startswith(other.id) else ():
                    self._uncover(other, link if joint_name(other, link) == support else None)
            self._mark(item.id, self.shot.frames, self.state.poses[item.id][None])
            thing, hands = self._thing(item), command.hand
            handy = bool(support) and thing.is_handy
            self.actor.pick_up(thing, hands or "one" * handy)
            self.state.on[item.id] = "hands"
            return item.id, support or ""

        return self._each(command.object, command, pick_up)

    def _put(self, command: Command) -> tuple[str, str]:
        named = (
            self._named(command.object, command)[0]
            if command.object
            else [self.state.items[x] for x in self.held]
        )
        item = next((x for x in named if x.id in self.held), None)
        require(
            item is not None,
            f"{'the ' + command.object + ' is not' if command.object else 'nothing is'} held; pick it up first",
        )
        assert item is not None
        thing = self._things[item.id]

        def put(other: Item, spot: places.Spot) -> tuple[str, str]:
            self._uncover(other, spot.link)
            name = joint_name(other, spot.link) if spot.rides else other.id
            point = spot.point + (
                self.state.values[name] * np.array(spot.link.joint.axis) if spot.rides else 0
            )
            self.actor.put_down(thing, placed(self.state.poses[other.id], point))
            self.state.on[item.id] = name
            return item.id, other.id

        def put_on(other: Item, parts: list[str]) -> tuple[str, str]:
            inside = bool(command.into) and other.category.split("_")[-1] not in (
                "sofa",
                "chair",
                "bed",
            )
            spots = (
                places.spots(self.state, other, item, inside=inside) if other is not item else []
            )
            spots = [x for x in spots if x.rides] if "drawer" in parts else spots
            require(
                bool(spots), f"it has no free place {'inside' if inside else 'on it'} for {item.id}"
            )
            pose = self.state.poses[other.id]

            def cost(spot: places.Spot) -> float:
                shut = spot.link and not self.state.values.get(joint_name(other, spot.link))
                reach = 0 if shut else self.actor.reach_cost(placed(pose, spot.point))
                return min(reach, 50) + 20 * bool(shut)

            return self._first_of(
                functools.partial(put, other, x) for x in sorted(spots, key=cost)[:6]
            )

        if command.on or command.into:
            return self._each(command.on or command.into, command, put_on)
        if command.room:
            self._go(Command("go", room=command.room))
        self.actor.put_down(thing)
        self.state.on[item.id] = None
        return item.id, ""

    def _run(self, command: Command) -> tuple[str, str]:
        action = command.action
        if action == "wait":
            self.shot.wait(command.seconds or 1.0)
            return "", ""
        require(action != "stand" or self.shot.is_seated, "the person is not seated")
        seat, self._seat = self._seat, ""
        self.actor.rise()
        self._look()
        if action in ("open", "close"):
            work = functools.partial(self._work, hand=command.hand, opens=action == "open")
            return self._each(command.object, command, work)
        steps = {"go": self._go, "turn": self._turn, "sit": self._sit, "put": self._put}
        steps |= {"pick_up": self._pick_up, "push": self._slide, "pull": self._slide}
        return (seat, "") if action == "stand" else steps[action](command)

    def do(self, *commands: Command) -> None:
        def run() -> list[Done]:
            done = []
            for command in commands:
                start, before = self.shot.frames, self.held
                self.shot.pace = min(self._pace * command.speed, 1.7)
                names = self._run(command)
                for name in dict.fromkeys(before + self.held):
                    self._moved(name, start - 1)
                done.append(Done(command, *names, start, self.shot.frames))
            return done

        self.done += self._first_of([run])
