"""New training rooms from real ones: resized, with slanted walls, cut corners and other doors.

Generated houses are all right angles, with few doors; drawn plans are not. Each change carries the
furniture along, and is kept only if the room comes out no worse by the exact checks.
"""

import dataclasses
from collections.abc import Callable

import numpy as np
import shapely

from jaxgen.errors import InputError
from jaxgen.geometry.transforms import Z, about
from jaxgen.physcene.furniture.names import is_table
from jaxgen.physcene.pipeline.scenes.arrangement import at_table, backs_to_wall
from jaxgen.physcene.pipeline.scenes.check import check_scene
from jaxgen.physcene.pipeline.scenes.scene import Scene, box_arrays
from jaxgen.physcene.plans.plan import Opening, Plan, inward_normals

_RESIZE = (-1.2, 0.7)  # Metres. Shrinking fails more often, and drawn rooms are smaller.
_SLANT = 0.5  # Radians, either way.
_CUT = (0.2, 1.6)  # Metres along each wall from a cut corner.
_DOOR_WIDTH = (0.7, 1.3)
_ATTACHED = 0.2  # Metres from a wall within which a thing moves with it.

Motion = Callable[[np.ndarray], tuple[np.ndarray, float]]
"""From a point that stands for a thing to that thing's shift and turn."""


def _tuples(points: np.ndarray) -> tuple[tuple[float, float], ...]:
    return tuple((x, y) for x, y in points.tolist())


def _carry(scene: Scene, plan: Plan, corners: np.ndarray, motion: Motion) -> Scene:
    """Give the room new corners, and move each opening and object rigidly. Seats follow tables."""

    def opening(old: Opening) -> Opening:
        ends = np.array(old[:2])
        shift, turn = motion(middle := ends.mean(axis=0))
        start, end = _tuples(middle + shift + (ends - middle) @ about(Z, turn)[:2, :2].T)
        return Opening(start, end, old.sill)

    position, size, front = box_arrays(scene.objects)
    centres = position[:, :2]
    anchors = centres - backs_to_wall(scene)[:, None] * front * size[:, :1] / 2
    tables = np.flatnonzero([is_table(item.category) for item in scene.objects])
    objects = []
    for index, (item, seated) in enumerate(zip(scene.objects, at_table(scene), strict=True)):
        leader = index
        if seated and index not in tables:
            leader = tables[np.hypot(*(centres[tables] - centres[index]).T).argmin()]
        shift, turn = motion(anchor := anchors[leader])
        x, y = anchor + shift + about(Z, turn)[:2, :2] @ (centres[index] - anchor)
        place = x, y, item.position[2]
        objects.append(dataclasses.replace(item, position=place, yaw=item.yaw + turn))
    doors, windows = tuple(map(opening, plan.doors)), tuple(map(opening, plan.windows))
    return Scene(Plan(_tuples(corners), plan.room, (), doors, windows), tuple(objects), scene.room)


def _resize(rng: np.random.Generator, scene: Scene, plan: Plan) -> Scene:
    """Move everything beyond a line across the room."""
    corners, axis = plan.walls[:, 0], rng.choice(inward_normals(plan.walls))
    line, shift = rng.uniform((corners @ axis).min(), (corners @ axis).max()), rng.uniform(*_RESIZE)

    def motion(point: np.ndarray) -> tuple[np.ndarray, float]:
        return (point @ axis > line) * shift * axis, 0.0

    return _carry(scene, plan, np.array([point + motion(point)[0] for point in corners]), motion)


def _slant(rng: np.random.Generator, scene: Scene, plan: Plan) -> Scene:
    """Turn one wall, by sliding one of its ends along the next wall."""
    ring = plan.walls[:: rng.choice([-1, 1]), 0]
    corners = np.roll(ring, rng.integers(len(ring)), axis=0)
    pivot, end, onward = corners[0], corners[1].copy(), corners[2] - corners[1]
    wall, span = shapely.LineString([pivot, end]), np.hypot(*(end - pivot))
    slide = onward / np.hypot(*onward) * span * np.tan(rng.uniform(-_SLANT, _SLANT / 2))
    corners[1] += slide
    turn = float(np.angle(complex(*(corners[1] - pivot)) / complex(*(end - pivot))))
    # A corner that turns acute needs its furniture further out.
    inset = rng.uniform(0, abs(turn) * 2)

    def motion(point: np.ndarray) -> tuple[np.ndarray, float]:
        if wall.distance(shapely.Point(point)) > _ATTACHED:
            return np.zeros(2), 0.0
        share = (point - pivot) @ (end - pivot) / span**2
        acute_end = share if slide @ onward < 0 else share - 1
        return share * slide - acute_end * inset * (corners[1] - pivot) / span, turn

    return _carry(scene, plan, corners, motion)


def _cut_corner(rng: np.random.Generator, scene: Scene, plan: Plan) -> Scene:
    """Cut a corner off with a diagonal wall, or round a pillar."""
    corners = np.roll(plan.walls[:, 0], rng.integers(len(plan.walls)), axis=0)
    sides = corners[[-1, 1]] - corners[0]
    lengths = np.hypot(*sides.T)
    before, after = sides * (np.minimum(rng.uniform(*_CUT, 2), lengths / 2) / lengths)[:, None]
    cut = [before, after] if rng.random() < 0.6 else [before / 2, (before + after) / 2, after / 2]
    outline = _tuples(np.concatenate([corners[0] + cut, corners[1:]]))
    return dataclasses.replace(scene, plan=dataclasses.replace(plan, outline=outline))


def _change_doors(rng: np.random.Generator, scene: Scene, plan: Plan) -> Scene:
    """Add a door in a bare stretch of wall, or narrow the doors that are there."""
    width = rng.uniform(*_DOOR_WIDTH)
    adds = rng.random() < 0.7
    doors = list(plan.doors) if adds else []
    for start, end in [rng.choice(plan.walls)] if adds else plan.door_edges:
        span = np.hypot(*(end - start))
        first = rng.uniform(0, max(span - width, 0))
        ends = start + np.array([[first], [min(first + width, span)]]) * (end - start) / span
        taken = shapely.linestrings(np.concatenate([plan.door_edges, plan.window_edges]))
        if not adds or not shapely.dwithin(taken, shapely.LineString(ends), 0.1).any():
            points = _tuples(ends)
            doors.append(Opening(points[0], points[1]))
    return dataclasses.replace(scene, plan=dataclasses.replace(plan, doors=tuple(doors)))


_CHANGES = (_resize, _resize, _resize, _slant, _cut_corner, _change_doors)


def _quality(scene: Scene) -> np.ndarray:
    counts = -len(check_scene(scene).problems), backs_to_wall(scene).sum(), at_table(scene).sum()
    return np.array(counts)


def remodel(rng: np.random.Generator, scene: Scene, *, tries: int = 4) -> Scene:
    """Try some random changes in turn. A room with holes stays as it is."""
    if scene.plan is None or scene.plan.holes:
        return scene
    quality = _quality(scene)
    for choice in rng.integers(len(_CHANGES), size=tries):
        assert scene.plan is not None
        try:
            changed = _CHANGES[choice](rng, scene, scene.plan)
            assert changed.plan is not None
            _ = changed.plan.window_edges
            if (_quality(changed) >= quality).all():
                scene = changed
        except InputError:  # The outline crossed itself, or an opening left its wall.
            continue
    return scene
