"""Several rooms side by side: their shared walls and doors, and the way through them."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from jaxgen.errors import require
from jaxgen.io.documents import naming
from jaxgen.physcene.pipeline.scenes import check
from jaxgen.physcene.pipeline.scenes.check import TOLERANCE, Problem, Report
from jaxgen.physcene.pipeline.scenes.footprints import strips
from jaxgen.physcene.pipeline.scenes.scene import Sampling, Scene, SceneObject, numbered
from jaxgen.physcene.pipeline.scenes.walls import THICKEST, THICKNESS, gaps_behind
from jaxgen.physcene.plans.outline import require_apart
from jaxgen.physcene.plans.plan import Opening, Plan, Point, inward_normals
from jaxgen.physcene.plans.room_types import is_empty_type


def _points(array: np.ndarray) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in np.round(array, 6).tolist())


def _opening(edge: np.ndarray, sill: float = 0.0) -> Opening:
    start, end = _points(edge)
    return Opening(start, end, sill)


def _inset(plan: Plan, neighbours: BaseGeometry) -> Plan:
    """With room for half a wall wherever a neighbour is drawn nearer than a wall is thick."""
    depths = (THICKNESS - gaps_behind(plan.walls, neighbours)) / 2
    if not (depths > 0.001).any():
        return plan
    cuts = [
        strips(edge[None] - 0.01 * inward_normals(edge[None]), depth + 0.01)[0]
        for edge, depth in zip(plan.walls, depths, strict=True)
        if depth > 0.001
    ]
    corners = neighbours.buffer(THICKNESS / 2, join_style="mitre")
    left = plan.polygon - shapely.union_all([*cuts, corners])
    require(left.area > 0, "it has no floor left between the walls that it shares")
    # Closing the hairs that rounding leaves between two cuts keeps the outline simple.
    left = left.buffer(-0.002, join_style="mitre").buffer(0.002, join_style="mitre")
    floor = max(shapely.get_parts(left), key=lambda part: part.area)
    outline, *holes = (_points(np.array(r.coords[:-1])) for r in (floor.exterior, *floor.interiors))
    doors = tuple(map(_opening, plan.door_edges, (old.sill for old in plan.doors)))
    windows = tuple(map(_opening, plan.window_edges, (old.sill for old in plan.windows)))
    return Plan(outline, plan.room, tuple(holes), doors, windows, plan.height)


def _doors_into(plan: Plan, others: Sequence[Plan]) -> Iterator[Opening]:
    """The neighbours' doors that lead into this room, and that it doesn't list itself."""
    own = shapely.linestrings(plan.door_edges)
    for other in others:
        for edge in other.door_edges:
            middle, way = edge.mean(axis=0), -inward_normals(edge[None])[0]
            ray = shapely.LineString([middle, middle + THICKEST * way])
            if ray.intersects(plan.polygon) and not shapely.dwithin(own, ray, 0.01).any():
                gap = shapely.Point(middle).distance(ray & plan.polygon)
                yield _opening(edge + gap * way)


def _neighbours(plans: Sequence[Plan], index: int) -> list[Plan]:
    floors = np.array([plan.polygon for plan in plans], object)
    near = np.flatnonzero(shapely.dwithin(floors, floors[index], THICKEST))
    return [plans[i] for i in near.tolist() if i != index]


def with_shared_doors(plans: Sequence[Plan]) -> list[Plan]:
    """The plans, with every door in both of the rooms that it joins."""
    rooms = []
    for index, plan in enumerate(plans):
        with naming(f"rooms[{index}]"):
            doors = (*plan.doors, *_doors_into(plan, _neighbours(plans, index)))
            rooms.append(dataclasses.replace(plan, doors=doors))
            _ = rooms[-1].door_edges
    return rooms


@dataclasses.dataclass(frozen=True)
class House:
    """The `plans` of one storey's rooms, as they were drawn.

    `rooms` are those plans as they are furnished: with space for each shared wall, and with every
    door in both of the rooms that it joins.
    """

    plans: tuple[Plan, ...]

    def __post_init__(self) -> None:
        require_apart([plan.polygon for plan in self.plans])
        _ = self.rooms

    @functools.cached_property
    def rooms(self) -> tuple[Plan, ...]:
        rooms = []
        for index, plan in enumerate(with_shared_doors(self.plans)):
            near = [other.polygon for other in _neighbours(self.plans, index)]
            with naming(f"rooms[{index}]"):
                room = _inset(plan, shapely.union_all(near))
                _ = room.door_edges, room.window_edges
            rooms.append(room)
        return tuple(rooms)

    def sorted_into_rooms(self, objects: Sequence[SceneObject]) -> list[tuple[SceneObject, ...]]:
        """The objects that are in, or nearest to, each room."""
        floors = np.array([room.polygon for room in self.rooms], object)
        homes = [shapely.distance(floors, shapely.Point(o.position[:2])).argmin() for o in objects]
        return [tuple(itertools.compress(objects, np.equal(homes, i))) for i in range(len(floors))]


@dataclasses.dataclass(frozen=True)
class HouseScene:
    """A furnished house: a `Scene` for each of `house.rooms`, with no id used twice."""

    house: House
    rooms: tuple[Scene, ...]
    seed: int | None = None
    valid: bool | None = None
    sampling: Sampling | None = None

    @property
    def objects(self) -> tuple[SceneObject, ...]:
        return tuple(item for room in self.rooms for item in room.objects)

    @property
    def robot_width(self) -> float:
        return self.rooms[0].robot_width


def rooms_of(scene: Scene | HouseScene) -> tuple[Scene, ...]:
    return scene.rooms if isinstance(scene, HouseScene) else (scene,)


def with_own_ids(rooms: Sequence[Scene], kept: Sequence[SceneObject] = ()) -> tuple[Scene, ...]:
    """The rooms, with their objects numbered through the whole house, but for those `kept`."""
    places = {(item.id, item.position) for item in kept}
    new = [o.category for room in rooms for o in room.objects if (o.id, o.position) not in places]
    fresh = iter(numbered(new, {item.id for item in kept}))

    def renamed(room: Scene) -> Scene:
        ids = {o.id: o.id if (o.id, o.position) in places else next(fresh) for o in room.objects}
        supports = {o.id: o.on and ids.get(o.on, o.on) for o in room.objects}
        objects = (dataclasses.replace(o, id=ids[o.id], on=supports[o.id]) for o in room.objects)
        return room.holding(objects)

    return tuple(map(renamed, rooms))


def doorways(plans: Sequence[Plan]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each room, its half of each door's way through the wall, and which doors lead outside."""
    floors, found = shapely.union_all([plan.polygon for plan in plans]), []
    for edges in (plan.door_edges for plan in plans):
        gaps = gaps_behind(edges, floors)
        depths = np.where(np.isfinite(gaps), gaps / 2, THICKNESS) + 0.002
        inner = edges + 0.001 * inward_normals(edges)[:, None]
        ways = [strips(edge[None], -depth)[0] for edge, depth in zip(inner, depths, strict=True)]
        found.append((np.array(ways, object), np.isinf(gaps)))
    return found


def _roamed(scene: HouseScene) -> tuple[BaseGeometry, np.ndarray]:
    """The free region that joins the most rooms, and which rooms those are."""
    plans, width = scene.house.rooms, scene.robot_width
    ways = [way for own, _ in doorways(plans) for way in own]
    floors = [plan.polygon for plan in plans]
    floor = shapely.union_all([*floors, *ways]).buffer(-width / 2, quad_segs=4)
    free = [check.free_floor(room) for room in scene.rooms]
    # Inside a room only its own free region counts; the doorways join those.
    inner = shapely.union_all([each.buffer(-width / 2 - 0.005, quad_segs=4) for each in floors])
    porches = (floor - inner) & shapely.union_all(ways).buffer(width / 2 + 0.01, quad_segs=4)
    parts = shapely.get_parts(shapely.union_all([porches, *free]))
    joined = shapely.area(shapely.intersection(parts[:, None], np.array(free, object))) > 1e-6
    if not len(parts):
        return shapely.Polygon(), np.zeros(len(plans), bool)
    best = (joined @ [1 if is_empty_type(plan.room) else 1000 for plan in plans]).argmax()
    return parts[best], joined[best]


def robot_floor(scene: Scene | HouseScene) -> BaseGeometry:
    """The largest region that the robot's centre can roam, with every joint closed.

    In a house it runs through the doorways.
    """
    return _roamed(scene)[0] if isinstance(scene, HouseScene) else check.free_floor(scene)


def handle_stands(scene: Scene | HouseScene) -> dict[str, np.ndarray | None]:
    """Where the robot stands to work each joint, by the joint's name in the exports."""
    return {name: at for room in rooms_of(scene) for name, at in check.stands_in(room).items()}


def check_scene(scene: Scene | HouseScene, *, tolerance: float = TOLERANCE) -> Report:
    """Judge a room by exact geometry, or a house as `check_house` does."""
    judge: Any = check_house if isinstance(scene, HouseScene) else check.check_scene
    return judge(scene, tolerance=tolerance)


def _isolated(scene: HouseScene) -> list[Problem]:
    """Rooms that are shut off. A garage, a closet or the like may be."""
    plans, reached = scene.house.rooms, _roamed(scene)[1]
    message = f"no door lets a {scene.robot_width} m agent in from the rest of the house"
    lived_in = np.array([not is_empty_type(plan.room) for plan in plans])
    shut = np.flatnonzero(lived_in & ~reached)
    return [Problem("isolated", (), f"rooms[{i}]: {message}") for i in shut]


def check_house(scene: HouseScene, *, tolerance: float = TOLERANCE) -> Report:
    """Judge each room as `check_scene` does, and whether the robot can get to them all."""
    problems, first = list[Problem](), 0
    reports = [check.check_scene(room, tolerance=tolerance) for room in scene.rooms]
    for index, (room, report) in enumerate(zip(scene.rooms, reports, strict=True)):
        for p in report.problems:
            objects = tuple(first + i for i in p.objects)
            problems.append(p._replace(objects=objects, message=f"rooms[{index}]: {p.message}"))
        first += len(room.objects)
    reach, walkable = np.mean(np.array([(r.reach, r.walkable) for r in reports]), axis=0).tolist()
    return Report((*problems, *_isolated(scene)), reach, walkable)
