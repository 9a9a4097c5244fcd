"""Where to stand, where to put a thing, and where a piece can be moved to."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely

from jaxgen import physcene, rog
from jaxgen.act.home import State, boxes_at, joint_name, placed, whole
from jaxgen.errors import require
from jaxgen.geometry.transforms import Z, about

_SPACING, _BESIDE, _ROOMY = 0.08, 0.45, 0.6  # Metres.
_VESSELS = ("sink", "bathtub", "bowl", "basket", "pot")  # Things go into these from above.
_HANDY = 0.85  # The height at which things are best put.


def _grid(bounds: Any, spacing: float) -> np.ndarray:
    x0, y0, x1, y1 = bounds
    xs, ys = (
        np.linspace(a, b, min(int(max(b - a, 0) / spacing) + 2, 150))
        for a, b in ((x0, x1), (y0, y1))
    )
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)


def _cheapest(shot: "rog.Shot", area: Any, points: np.ndarray, costs: np.ndarray) -> np.ndarray:
    costs = costs + 0.08 * shot.ground.distances(shot.place, points)
    costs[~shapely.contains_xy(area, *points.T) | (shot.ground.clearance(points) < 0.17)] = np.inf
    require(np.isfinite(costs.min()), "there is no free way there")
    return points[costs.argmin()]


def start(state: State, random: np.random.Generator | None) -> tuple[np.ndarray, float]:
    """Inside the front door; or with `random`, anywhere that can be reached from there."""
    ground, (*door, facing) = state.ground(), state.home.start
    points = _grid(state.home.floor.bounds, _SPACING)
    ways, gaps = ground.distances(np.array(door), points), ground.clearance(points)
    if random is not None:
        ways, facing = (
            np.where(np.isfinite(ways), random.random(len(ways)), np.inf),
            random.uniform(-3, 3),
        )
    costs = np.where(gaps > 0.17, ways - 10 * np.minimum(gaps, 0.4), np.inf)
    require(np.isfinite(costs.min()), "the scene has no free floor to stand on")
    return points[costs.argmin()], facing


def in_room(shot: "rog.Shot", plan: "physcene.Plan", middle: Any = None) -> np.ndarray:
    """A clear place, well inside it, or else near `middle`."""
    points = _grid(plan.polygon.bounds, _SPACING)
    central = np.hypot(*(points - (middle or plan.polygon.centroid.coords[0])).T)
    costs = (0.6 if middle else 0.15) * central - 3 * np.minimum(
        shot.ground.clearance(points), _ROOMY
    )
    return _cheapest(shot, plan.polygon, points, costs + 0.1 * shot.rng.random(len(points)))


def away_from(shot: "rog.Shot", box: np.ndarray, metres: float) -> np.ndarray:
    """A clear place about so much farther from a box."""
    points = shot.place + _grid(np.array([-1, -1, 1, 1]) * (metres + 1), _SPACING)
    gains = np.hypot(*(points - box[:2]).T) - np.hypot(*(shot.place - box[:2]))
    costs = np.abs(gains - metres) - 3 * np.minimum(shot.ground.clearance(points), 0.4)
    return _cheapest(shot, shapely.multipoints(points).envelope, points, costs)


def beside(
    shot: "rog.Shot", state: State, item: "physcene.SceneObject"
) -> tuple[np.ndarray, float]:
    """A place by it, at its front if there is room, and the facing toward it."""
    box = state.box(item)
    outline = rog.footprints(box[None])[0]
    points = _grid(outline.buffer(1.3).bounds, _SPACING)
    gaps, offsets = shapely.distance(outline, shapely.points(points)), points - box[:2]
    angles = np.arctan2(*offsets.T[::-1])
    costs = 3 * np.abs(gaps - _BESIDE) - 0.3 * np.cos(angles - box[6])
    costs -= 3 * np.minimum(shot.ground.clearance(points), 0.3)
    room = state.home.rooms[state.home.room_at(box)].polygon
    place = _cheapest(shot, state.home.floor if item.category == "door" else room, points, costs)
    return place, float(np.arctan2(*(box[:2] - place)[::-1]))


class Spot(NamedTuple):
    """Where a thing's underside may rest. `link` is the part that must be open, if any."""

    point: np.ndarray
    link: Any
    rides: bool


def cover_of(item: "physcene.SceneObject", point: np.ndarray) -> Any:
    """The door before a point of the object's own frame, if it lies on a shelf that is shut."""
    shut = any(
        s.shut and abs(s.z - point[2]) < 0.03 and s.ys[0] <= point[1] <= s.ys[1]
        for s in item.built.surfaces
    )
    doors = [link for link in item.built.moving if link.joint and link.joint.kind == "hinge"]

    def gap(link: Any) -> float:
        low, high = link.bounds[:, 0].min(axis=0), link.bounds[:, 1].max(axis=0)
        within = np.add(point, (0, 0, 0.05))
        return float(np.maximum(np.maximum(low - within, within - high), 0)[1:].sum())

    return min(doors, key=gap) if shut and doors else None


def _levels(
    item: "physcene.SceneObject", *, inside: bool
) -> Iterator[tuple[tuple, float, float, Any]]:
    """Each is a rectangle, its height and headroom, and the drawer whose floor it is."""
    piece, found = item.built, False
    if inside and item.category.split("_")[-1] in _VESSELS:
        lows, highs = piece.links[0].bounds.swapaxes(0, 1)
        middles, areas = (lows + highs)[:, None, :2] / 2, (highs - lows)[:, :2].prod(axis=1)
        covers = ((lows[:, :2] < middles) & (middles < highs[:, :2])).all(axis=2)
        bare = ~(covers & (lows[:, 2] > highs[:, 2:] - 1e-3) & (areas > areas[:, None] / 4)).any(
            axis=1
        )
        floors = np.flatnonzero(bare & (areas > 0.1 * np.prod(item.size[:2])))
        for row in floors[np.argsort(highs[floors, 2])][:1]:
            if highs[row, 2] < highs[:, 2].max() - 0.02:
                yield (*lows[row, :2], *highs[row, :2]), highs[row, 2], np.inf, None
        return
    for s in piece.surfaces:
        if s.shut == inside or (
            inside and not any(x.shut for x in piece.surfaces) and not piece.moving
        ):
            found = True
            yield (s.xs[0], s.ys[0], s.xs[1], s.ys[1]), s.z, s.headroom, None
    links = (
        [x for x in piece.moving if x.joint and x.joint.kind == "slide"]
        if inside
        else piece.links[:1] * (not found)
    )
    for link in links:
        sides = np.ptp(link.bounds, axis=1)
        wide = link.bounds[sides[:, :2].prod(axis=1) > 0.6 * sides[:, :2].prod(axis=1).max()]
        low, high = wide[wide[:, 1, 2].argmax()]
        headroom = link.bounds[:, 1, 2].max() - high[2] if inside else np.inf
        yield (*low[:2], *high[:2]), high[2], headroom, link if inside else None


def _parts_on(state: State, item: "physcene.SceneObject") -> np.ndarray:
    """The boxes of the parts of all that is on or in it."""
    supports = {item.id, *(joint_name(item, link) for link in item.built.moving)}
    names = [name for name, on in state.on.items() if on in supports]
    boxes = [boxes_at(state.poses[name], state.items[name].built.bounds) for name in names]
    return np.vstack([np.zeros((0, 8)), *boxes])


def spots(
    state: State, item: "physcene.SceneObject", thing: "physcene.SceneObject", *, inside: bool
) -> list[Spot]:
    """Free places on or in an object, in its own frame with its drawers shut; the handy first.

    On an open top that is crowded, a thing may jut over the edge.
    """
    return _spots(state, item, thing, inside, 0.07, 1) or _spots(
        state, item, thing, inside, 0.02, 1 if inside else 0.35
    )


def _spots(
    state: State,
    item: "physcene.SceneObject",
    thing: "physcene.SceneObject",
    inside: bool,
    spacing: float,
    within: float,
) -> list[Spot]:
    prop, options, others = state.home.prop(thing), [], _parts_on(state, item)
    radius = np.hypot(*prop.vertices[:, :2].T).max()
    margin, pose = max(thing.size[:2]) / 2, state.poses[item.id]
    if within < 1:
        others = np.vstack([others, state.home.walls, state.boxes(without=[item.id])])
    for (x0, y0, x1, y1), z, headroom, drawer in _levels(item, inside=inside):
        if headroom < thing.size[2] + 0.002 or min(x1 - x0, y1 - y0) < 1.4 * margin:
            continue
        inset = np.minimum(within * margin + 0.01, np.array([x1 - x0, y1 - y0]) / 2)
        flat = _grid(np.add((x0, y0, x1, y1), np.r_[inset, -inset]), spacing)
        points, half = np.column_stack([flat, np.full(len(flat), z)]), thing.size[2] / 2
        level = others[np.abs(others[:, 2] - pose[2] - z - half) < others[:, 5] + half - 0.002]
        gaps = shapely.distance(
            shapely.union_all(rog.footprints(level)), shapely.points(placed(pose, points)[:, :2])
        )
        depth = (
            x1 - flat[:, 0]
            if np.isfinite(headroom)
            else np.min(
                [x1 - flat[:, 0], flat[:, 0] - x0 + 0.1, y1 - flat[:, 1], flat[:, 1] - y0], axis=0
            )
        )
        costs = abs(pose[2] + z - _HANDY) + 2 * depth
        options += [
            (cost, point, drawer)
            for cost, point, gap in zip(costs, points, np.asarray(gaps), strict=True)
            if not gap < radius
        ]
    chosen = list[Spot]()
    for _, point, drawer in sorted(options, key=lambda option: option[0]):
        if len(chosen) < 16 and all(np.linalg.norm(point - other.point) > 0.15 for other in chosen):
            chosen.append(Spot(point, drawer or cover_of(item, point), drawer is not None))
    return chosen


def is_free(state: State, item: "physcene.SceneObject", poses: np.ndarray) -> bool:
    """Whether it can pass through these poses. It may leave or enter the knee room of a table."""
    swept = shapely.union_all(
        rog.footprints(np.vstack([boxes_at(pose, whole(item)) for pose in poses]))
    )
    own = rog.footprints(
        np.vstack(
            [
                boxes_at(pose, whole(item))
                for pose in (poses[0], np.r_[item.position[:2], 0, item.yaw])
            ]
        )
    )
    fresh = (swept - shapely.union_all(own).buffer(0.03)).buffer(-0.01)
    others = rog.footprints(state.boxes(without=[item.id]))
    return bool(
        fresh.is_empty
        or (state.home.floor.contains(fresh) and not shapely.intersects(fresh, others).any())
    )


def slid(pose: np.ndarray, angle: float, metres: float, turn: float = 0.0) -> np.ndarray:
    """Poses along a straight line in the direction `angle`. It turns toward the end."""
    shares = np.linspace(0, 1, 25)
    return pose + np.column_stack(
        [np.outer(shares * metres, about(Z, angle)[:, 0]), turn * shares**2]
    )
