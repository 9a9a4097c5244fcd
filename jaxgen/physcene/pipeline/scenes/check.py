"""Is a scene valid? Exact geometry in Shapely, sharing no code with the guidance."""

import dataclasses
import functools
from typing import Literal, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from jaxgen.errors import require
from jaxgen.physcene.furniture.names import hangs_from_ceiling, is_seat, is_table
from jaxgen.physcene.model.standards import AGENT_HEIGHT, AGENT_REACH, SEAT_BACK, TOLERANCE
from jaxgen.physcene.pipeline.scenes import envelopes
from jaxgen.physcene.pipeline.scenes.envelopes import Opening
from jaxgen.physcene.pipeline.scenes.footprints import Footprints, door_clearance, door_zones
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject, fall_of
from jaxgen.physcene.plans.plan import Plan

_RESTING = 0.02  # Metres above its support.


class Problem(NamedTuple):
    """One reason why a scene is invalid, with the indices of the objects behind it."""

    kind: Literal[
        "overlap", "buried", "outside", "sunk", "door",
        "unreachable", "cut_off", "jammed", "handle", "isolated", "adrift",
    ]  # fmt: skip
    objects: tuple[int, ...]
    message: str
    door: int | None = None


@dataclasses.dataclass(frozen=True)
class Report:
    """The judgement of one scene.

    `reach` is the share of floor-standing objects that the agent reaches from a random free point,
    and `walkable` the largest free region's share of all free floor. Both are None without a plan.
    """

    problems: tuple[Problem, ...]
    reach: float | None = None
    walkable: float | None = None

    @property
    def valid(self) -> bool:
        return not self.problems


def touching_pairs(prints: Footprints, tolerance: float) -> list[tuple[int, int]]:
    """The pairs of boxes that enter each other by more than `tolerance`."""
    cores = prints.polygons(shrink=tolerance / 2)
    i, j = shapely.STRtree(cores).query(cores, predicate="intersects")
    top, bottom = prints.top, prints.bottom
    height = np.minimum(top[i], top[j]) - np.maximum(bottom[i], bottom[j])
    hit = (i < j) & (height > tolerance)
    return sorted(zip(i[hit].tolist(), j[hit].tolist(), strict=True))


def _collisions(scene: Scene, prints: Footprints, tolerance: float) -> list[Problem]:
    problems = []
    for i, j in touching_pairs(prints, tolerance):
        if is_table(scene.objects[i].category):
            i, j = j, i
        a, b = scene.objects[i], scene.objects[j]
        if a.on == b.id or b.on == a.id:  # A book on a shelf lies inside the shelf's box.
            continue
        if a.underfoot != b.underfoot:
            continue
        if is_seat(a.category) and is_table(b.category):
            back = Footprints([a]).polygons(shrink=tolerance, rear=SEAT_BACK)[0]
            if back.intersects(Footprints([b]).polygons()[0]):
                problems.append(Problem("buried", (i, j), f"the back of {a.id} is inside {b.id}"))
            elif a.piece and b.piece:
                frames = a, a.built.bounds, b, b.built.bounds, np.zeros((1, 2))
                if envelopes.parts_meet(*frames, tolerance)[0]:
                    problems.append(Problem("overlap", (i, j), f"{a.id} hits the frame of {b.id}"))
        else:
            problems.append(Problem("overlap", (i, j), f"{a.id} overlaps {b.id}"))
    return problems


def _jams(
    scene: Scene, openings: list[Opening], room: BaseGeometry | None, tolerance: float
) -> list[Problem]:
    """Joints that can't reach their limits for a wall, an object or another object's open joint."""
    boxes = [*scene.objects, *envelopes.swept_boxes(scene.objects, openings)]
    owners, first = [*range(len(scene.objects)), *(o.owner for o in openings)], len(scene.objects)
    prints, found = Footprints(boxes), dict[tuple[int, ...], str]()
    for i, j in touching_pairs(prints, tolerance):
        if j >= first and owners[i] != owners[j] and not (i < first and boxes[i].underfoot):
            found.setdefault((owners[j], owners[i]), f"{boxes[j].id} opens into {boxes[i].id}")
    if room is not None:
        outside = ~shapely.covers(room, prints.polygons()[first:])
        for j in (first + np.flatnonzero(outside)).tolist():
            found.setdefault((owners[j],), f"{boxes[j].id} opens into a wall")
    return [Problem("jammed", objects, message) for objects, message in found.items()]


def _adrift(scene: Scene) -> list[Problem]:
    """Things that are said to be on a piece, and would fall: they are beside it, or above it."""
    by_id, problems = {item.id: item for item in scene.objects}, []
    for index, item in enumerate(scene.objects):
        if (support := by_id.get(item.on or "")) and fall_of(item, support) > _RESTING:
            message = f"{item.id} does not rest on {support.id}, so it would fall"
            problems.append(Problem("adrift", (index,), message))
    return problems


def _regions(area: BaseGeometry) -> np.ndarray:
    """The connected parts, largest first."""
    parts = shapely.get_parts(area)
    parts = parts[shapely.area(parts) > 1e-6]
    return parts[np.argsort(-shapely.area(parts), kind="stable")]


class _EmptyRoom(NamedTuple):
    padded: BaseGeometry
    zones: np.ndarray
    free: BaseGeometry
    usable_doors: np.ndarray


@functools.lru_cache(maxsize=512)
def _empty_room(plan: Plan, tolerance: float, width: float) -> _EmptyRoom:
    padded, zones = plan.polygon.buffer(tolerance, quad_segs=2), door_zones(plan, width)
    free = plan.polygon.buffer(-width / 2, quad_segs=4)
    shapely.prepare(padded)
    # Furniture is not to blame for a door that the walls themselves cut off.
    usable = shapely.intersects(_regions(free)[:1, None], zones).any(axis=0)
    return _EmptyRoom(padded, zones, free, np.asarray(usable))


def _in_the_way(scene: Scene) -> np.ndarray:
    def blocks(item: SceneObject) -> bool:
        overhead = item.bottom >= AGENT_HEIGHT or hangs_from_ceiling(item.category)
        return not (overhead or item.underfoot)

    return np.fromiter(map(blocks, scene.objects), bool)


def free_floor(scene: Scene) -> BaseGeometry:
    """The largest region that the robot's centre can roam, with every joint closed."""
    require(scene.plan is not None, "this scene has no plan, and so no floor")
    low = [item for item, blocks in zip(scene.objects, _in_the_way(scene), strict=True) if blocks]
    covers = [box for item in low if item.on is None for box in envelopes.floor_cover(item)]
    shapes = Footprints(covers).polygons()
    obstacles = shapely.union_all(shapely.buffer(shapes, scene.robot_width / 2, quad_segs=4))
    regions = _regions(_empty_room(scene.plan, TOLERANCE, scene.robot_width).free - obstacles)
    return regions[0] if len(regions) else shapely.Polygon()


def stands_in(scene: Scene) -> dict[str, np.ndarray | None]:
    """Where the robot stands to work each joint, by the joint's name in the exports."""
    region, room = free_floor(scene), _empty_room(scene.plan, TOLERANCE, scene.robot_width).padded
    return {
        f"{item.id}_{link.name}": envelopes.stand_for(
            item, link, scene.robot_width / 2, region, room
        )
        for item in scene.objects
        for link in item.built.moving
    }


def _handles(
    scene: Scene, openings: list[Opening], region: BaseGeometry, room: BaseGeometry
) -> list[Problem]:
    if any(scene.objects[owner].built.blocks for owner, _ in openings):
        region = free_floor(scene)
    shapely.prepare(region)
    width, problems = scene.robot_width, dict[int, Problem]()
    for owner, link in openings:
        item = scene.objects[owner]
        task = item, link, width / 2, region, room
        if owner not in problems and envelopes.stand_for(*task) is None:
            message = f"a {width} m agent has nowhere to stand to open {item.id}'s {link.name}"
            problems[owner] = Problem("handle", (owner,), message)
    return list(problems.values())


def _walk(
    scene: Scene, room: _EmptyRoom, shapes: np.ndarray, low: np.ndarray, openings: list[Opening]
) -> Report:
    """Where can the centre of a round agent go, and what does it reach from there?"""
    width = scene.robot_width
    obstacles = shapely.buffer(shapes, width / 2, quad_segs=4)
    regions = _regions(shapely.difference(room.free, shapely.union_all(obstacles[low])))
    areas = shapely.area(regions)
    shares = areas / max(areas.sum(), 1e-12)
    standing = np.flatnonzero([item.on_floor and not item.underfoot for item in scene.objects])
    reached = shapely.dwithin(regions[:, None], shapes[standing], width / 2 + AGENT_REACH)

    problems = [
        Problem("unreachable", (int(i),), f"a {width} m agent can't reach {scene.objects[i].id}")
        for i in standing[~reached[:1].any(axis=0)]
    ]
    largest = regions[0] if len(regions) else shapely.Polygon()
    problems += _handles(scene, openings, largest, room.padded)
    entries = shapely.intersects(regions[:, None], room.zones)
    for door in np.flatnonzero(room.usable_doors & ~entries[:1].any(axis=0)).tolist():
        pocket = shapely.union_all([room.zones[door], *regions[entries[:, door]]])
        around = np.flatnonzero(low & shapely.dwithin(obstacles, pocket, AGENT_REACH))
        message = f"furniture cuts doors[{door}] off from the rest of the room"
        problems.append(Problem("cut_off", tuple(around.tolist()), message, door))
    reach = float(shares @ reached.mean(axis=1)) if len(standing) else 1.0
    return Report(tuple(problems), reach, float(shares.max(initial=0)))


def check_scene(scene: Scene, *, tolerance: float = TOLERANCE) -> Report:
    """Judge a scene.

    It is valid when no objects overlap (a seat may tuck under a table, up to its back), all are
    inside the room, each door has 0.5 m clear, and the robot, in the largest free region, reaches
    every door and every floor-standing object. Each joint of an object with a `piece` must also
    open to its limit, from a place where the robot can stand. A rug is in the way of nothing but
    another rug.
    """
    prints, ids = Footprints(scene.objects), [item.id for item in scene.objects]
    problems = _collisions(scene, prints, tolerance) + _adrift(scene)
    for i in np.flatnonzero(prints.bottom < -tolerance).tolist():
        problems.append(Problem("sunk", (i,), f"{ids[i]} goes below the floor"))
    room = _empty_room(scene.plan, tolerance, scene.robot_width) if scene.plan else None
    if openings := envelopes.openings_of(scene.objects):
        problems += _jams(scene, openings, room.padded if room else None, tolerance)
    if room is None:
        return Report(tuple(problems))

    shapes = prints.polygons()
    for i in np.flatnonzero(~shapely.covers(room.padded, shapes)).tolist():
        problems.append(Problem("outside", (i,), f"{ids[i]} goes outside the room"))
    low = _in_the_way(scene)
    blocks = low & shapely.intersects(room.zones[:, None], prints.polygons(shrink=tolerance))
    for door, i in np.argwhere(blocks).tolist():
        message = f"{ids[i]} is within {door_clearance(scene.robot_width)} m of doors[{door}]"
        problems.append(Problem("door", (i,), message, door))
    walk = _walk(scene, room, shapes, low, openings)
    return dataclasses.replace(walk, problems=(*problems, *walk.problems))
