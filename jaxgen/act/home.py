"""A furnished home while a person moves things in it: its boxes, free floor, and moving parts."""

import dataclasses
import functools
import itertools
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import shapely

from jaxgen import physcene, rog
from jaxgen.errors import require
from jaxgen.geometry.transforms import Z, about

HEADROOM = 1.8
"""Metres over the floor, under which something is in a walker's way."""

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_STAGES = 25
_WIDEST, _ENOUGH = np.radians(95), 0.72  # Of a door; and the least share of a joint that is opened.


def placed(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points of an object's own frame in the scene. A pose is x, y, its underside's z, and yaw."""
    return points @ about(Z, pose[3]).T + pose[:3]


def pose_of(item: "physcene.SceneObject") -> np.ndarray:
    return np.array([*item.position[:2], item.bottom, item.yaw])


def boxes_at(pose: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """ROG's boxes, from the least and greatest corners (n, 2, 3) in an object's own frame."""
    turns = np.tile([pose[3], 0], (len(bounds), 1))
    return np.hstack([placed(pose, bounds.mean(axis=1)), np.ptp(bounds, axis=1) / 2, turns])


def whole(item: "physcene.SceneObject") -> np.ndarray:
    """Its bounds, (1, 2, 3)."""
    return np.array([[(-0.5, -0.5, 0), (0.5, 0.5, 1)]]) * item.size


def joint_name(item: "physcene.SceneObject", link: Any) -> str:
    return f"{item.id}_{link.name}"


def opened(link: Any) -> float:
    """The value to which a person opens a joint."""
    limit = link.joint.limits[1]
    return 0.85 * limit if link.joint.kind == "slide" else max(min(limit, _WIDEST), 0.75 * limit)


class Home:
    """What never changes."""

    def __init__(self, scene: "physcene.Scene | physcene.HouseScene") -> None:
        self.scene, self._plain = scene, physcene.stage_of(scene)
        rooms = scene.rooms if isinstance(scene, physcene.HouseScene) else (scene,)
        require(all(room.plan for room in rooms), "the scene has no floor plan to walk on")
        self.rooms = [room.plan for room in rooms if room.plan]
        self.start = np.array(self._plain.start)
        self.items = {item.id: item for item in self._plain.objects}
        walls = [wall.box() for wall in self._plain.walls if wall.bottom < HEADROOM]
        self.walls = np.array([[*c, *np.divide(size, 2), yaw, 1] for c, size, yaw in walls])
        self.floor = self._plain.floor - shapely.union_all(rog.footprints(self.walls))
        self._props: dict[str, rog.Prop] = {}

    @functools.cached_property
    def doors(self) -> dict[str, "physcene.SceneObject"]:
        """The leaves that could be hung in its doorways."""
        objects = physcene.stage_of(self.scene, door_leaves=True).objects
        return {item.id: item for item in objects if item.id not in self.items}

    def prop(self, item: "physcene.SceneObject") -> "rog.Prop":
        """In the object's own frame."""
        if item.id not in self._props:
            own = dataclasses.replace(item, position=(0, 0, item.size[2] / 2), yaw=0).mesh
            self._props[item.id] = rog.Prop(own.vertices, own.faces, movable=False)
        return self._props[item.id]

    def room_at(self, place: np.ndarray) -> int:
        point = shapely.Point(place[:2])
        return int(np.argmin([plan.polygon.distance(point) for plan in self.rooms]))

    @functools.lru_cache(maxsize=8)  # noqa: B019
    def ground(self, boxes: bytes) -> "rog.Ground":
        taken = shapely.union_all(rog.footprints(np.frombuffer(boxes).reshape(-1, 8)))
        return rog.Ground(self.floor - taken)


@dataclasses.dataclass
class State:
    """Where things are now. `on` is what each stands on: an object's id, or a joint's name.

    A held thing is on "hands". Only the joints that have been used are in `values`.
    """

    home: Home
    items: dict[str, "physcene.SceneObject"]
    poses: dict[str, np.ndarray]
    on: dict[str, str | None]
    values: dict[str, float]

    @classmethod
    def of(cls, home: Home, doors: Collection[str], values: dict[str, float]) -> "State":
        items = home.items | {name: home.doors[name] for name in doors}
        poses = {name: pose_of(item) for name, item in items.items()}
        return cls(home, items, poses, {name: x.on for name, x in items.items()}, dict(values))

    def copy(self) -> "State":
        return State(self.home, self.items, dict(self.poses), dict(self.on), dict(self.values))

    def box(self, item: "physcene.SceneObject") -> np.ndarray:
        return boxes_at(self.poses.get(item.id, pose_of(item)), whole(item))[0]

    def riders(self, name: str) -> Iterator[str]:
        """What moves with an object or a joint."""
        for other in [other for other, support in self.on.items() if support == name]:
            yield other
            yield from self.riders(other)

    def travel(
        self, item: "physcene.SceneObject", link: Any, stop: float, *, behind: bool = False
    ) -> "rog.Travel":
        """From the joint's value now to `stop`. A room's door has a handle `behind` it too."""
        joint, name, pose = (
            link.joint,
            joint_name(item, link),
            self.poses.get(item.id, pose_of(item)),
        )
        values = np.linspace(self.values.get(name, 0.0), stop, _STAGES)
        ends = np.array([link.bounds[:, 0].min(axis=0), link.bounds[:, 1].max(axis=0)])
        handle, out = np.array(joint.handle), np.r_[joint.facing, 0]
        if link.name.startswith("lid"):
            out = np.array([0.6, 0, 0.8])
        if behind:
            handle, out = np.r_[ends[:, 0].sum() - handle[0], handle[1:]], -out
        slab = link.bounds[np.ptp(link.bounds, axis=1).prod(axis=1).argmax()]
        body = slab if joint.kind == "hinge" else ends
        points = placed(
            pose, joint.moved(np.vstack([handle, handle + out, body[_CORNERS, range(3)]]), values)
        )
        return rog.travel_of(name, values, points[:, 2:], points[:, 0], points[:, 1] - points[:, 0])

    def openings(self, item: "physcene.SceneObject", link: Any) -> list[float]:
        """How far to open a part: as far as the hand keeps off the walls, or else just enough."""
        least, travel = _ENOUGH * link.joint.limits[1], self.travel(item, link, opened(link))
        fists = shapely.points((travel.handle + 0.03 * travel.outward)[:, :2])
        clear = shapely.distance(self.home.floor.boundary, fists) > 0.07
        return sorted({max(least, travel.values[clear].max(initial=0)), least}, reverse=True)

    def boxes(self, without: Collection[str] = ()) -> np.ndarray:
        """Of the furniture and its open parts. Small things on furniture are in no one's way."""
        boxes = [np.zeros((0, 8))]
        for name, item in self.items.items():
            fixed = item.category != "door" or name in self.home.items
            if name in without or self.on[name] or item.underfoot or self.poses[name][2] > HEADROOM:
                continue
            boxes += [self.box(item)] * fixed
            for link in item.built.moving:
                if (value := self.values.get(joint_name(item, link), 0.0)) or not fixed:
                    boxes.append(self.travel(item, link, value).boxes[0])
        return np.vstack(boxes)

    def ground(self, without: Collection[str] = ()) -> "rog.Ground":
        return self.home.ground(self.boxes(without).tobytes())
