"""A shot in the making, with the home as its steps have left it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from jaxgen import physcene, rog
from jaxgen.act.home import Home, State, boxes_at, placed
from jaxgen.act.scripts.commands import Command
from jaxgen.errors import InputError
from jaxgen.geometry.transforms import Z, about

Item = physcene.SceneObject

TURNS = {"left": np.pi / 2, "right": -np.pi / 2, "backward": np.pi, "forward": 0.0}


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
    """`first` is the home as it starts, and `seat` the id of what the person sits on."""

    def __init__(self, state: State, actor: "rog.Actor") -> None:
        self.state, self.actor, self.pace = state, actor, actor.shot.pace
        self.done, self.notes, self.things = list[Done](), list[str](), dict[str, rog.Thing]()
        self.first, self.seat = state.copy(), ""
        self.look()

    @property
    def shot(self) -> "rog.Shot":
        return self.actor.shot

    @property
    def home(self) -> Home:
        return self.state.home

    @property
    def held(self) -> list[str]:
        return [name for name, on in self.state.on.items() if on == "hands"]

    def look(self) -> None:
        """A seat that is in use is its parts, and not the box round them."""
        boxes = [self.home.walls, self.state.boxes(without=[self.seat])]
        if self.seat:
            parts = self.state.items[self.seat].built.bounds.copy()
            parts = parts[np.argsort(-np.ptp(parts, axis=1).prod(axis=1))[:5]]
            parts[:, 1, 2] = np.maximum(parts[:, 1, 2] - 0.04, parts[:, 0, 2])
            boxes.append(boxes_at(self.state.poses[self.seat], parts))
        self.shot.ground = self.state.ground()
        self.shot.surround(np.vstack(boxes))

    def first_of(self, attempts: Iterable[Callable[[], Any]], none: str = "") -> Any:
        """The first that can be done. If none can, the first one's cause is raised."""
        errors = list[InputError]()
        for attempt in attempts:
            saved = self.shot.copy(), self.state.copy(), self.notes.copy(), self.seat
            poses = {thing: thing.pose for thing in self.things.values()}
            try:
                return attempt()
            except InputError as error:
                errors.append(error)
                self.actor.shot, self.state, self.notes, self.seat = saved
                self.things = {thing.name: thing for thing in poses}
                for thing, pose in poses.items():
                    thing.pose = pose
        raise InputError(none or str(errors[0]))

    def thing(self, item: Item) -> "rog.Thing":
        prop, pose = self.home.prop(item), self.state.poses[item.id]
        thing = self.things.setdefault(item.id, rog.Thing(item.id, prop))
        if item.id not in self.held:
            thing.pose = np.r_[placed(pose, prop.origin), pose[3]]
        return thing

    def poses(self, name: str) -> np.ndarray:
        """Of a thing that has moved, in every frame."""
        poses = self.shot.values(name)
        origin = about(Z, poses[:, 3]) @ self.home.prop(self.state.items[name]).origin
        return poses - np.pad(origin, ((0, 0), (0, 1)))

    def mark(self, name: str, start: int, poses: np.ndarray) -> None:
        prop = self.home.prop(self.state.items[name])
        if name not in self.shot.marks:
            poses, start = np.vstack([np.tile(self.first.poses[name], (start, 1)), poses]), 0
        self.shot.mark(
            name, start, poses + np.pad(about(Z, poses[:, 3]) @ prop.origin, ((0, 0), (0, 1)))
        )
        self.state.poses[name] = poses[-1]

    def carry_riders(self, name: str, start: int, poses: np.ndarray) -> None:
        """`poses` are those of an object or a drawer since `start`."""
        for rider in self.state.riders(name):
            own = self.state.poses[rider] - poses[0]
            turned = about(Z, poses[:, 3] - poses[0, 3]) @ own[:3]
            self.mark(rider, start, poses + np.column_stack([turned, np.full(len(poses), own[3])]))

    def moved(self, name: str, start: int) -> None:
        poses = self.poses(name)[start:]
        self.carry_riders(name, start, poses)
        self.state.poses[name] = poses[-1]
