"""Seats at real tables: a box may tuck under a table where a chair would hit its legs."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from jaxgen.physcene.furniture.names import is_seat, is_table
from jaxgen.physcene.furniture.piece import Bounds
from jaxgen.physcene.pipeline.scenes.envelopes import parts_meet
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

_GAP = 0.004
_GRID = itertools.product(np.arange(0, -0.45, -0.04), np.arange(-4, 5) * 0.06)
_MOVES = np.array(sorted(_GRID, key=lambda move: np.hypot(*move)))
"""Metres back and to the left that a seat may be moved, shortest first."""


def _apart(a: SceneObject, b: SceneObject) -> float:
    return float(np.hypot(*np.subtract(a.position, b.position)[:2]))


def _whole(item: SceneObject) -> Bounds:
    return np.array([[(-0.5, -0.5, 0), (0.5, 0.5, 1)]]) * item.size


def _blocked(seat: SceneObject, others: Sequence[SceneObject], moves: np.ndarray) -> np.ndarray:
    shifts, blocked = moves @ seat.axes, np.zeros(len(moves), bool)
    for other in others:
        ours, theirs = _whole(seat), _whole(other)
        if is_table(other.category):
            ours, theirs = seat.built.bounds, other.built.bounds
        blocked |= parts_meet(seat, ours, other, theirs, shifts, -_GAP)
        if other.built.moving:
            blocked |= parts_meet(seat, _whole(seat), other, other.built.sweeps, shifts, -_GAP)
    return blocked


def seated(scene: Scene, kept: Sequence[SceneObject] = ()) -> Scene:
    """Move each seat that is in its table's legs, apron or drawers the least way out."""
    objects = list(scene.objects)
    for index, seat in enumerate(objects):
        if not is_seat(seat.category) or seat in kept:
            continue
        near = [o for o in objects if o is not seat and _apart(seat, o) < max(o.size[:2]) + 1]
        if _blocked(seat, [o for o in near if is_table(o.category)], _MOVES[:1])[0]:
            x, y = seat.in_plan(_MOVES[_blocked(seat, near, _MOVES).argmin()]).round(4).tolist()
            objects[index] = dataclasses.replace(seat, position=(x, y, seat.position[2]))
    sampling = scene.sampling
    if sampling is not None:
        steps = zip(sampling.moved, map(_apart, scene.objects, objects), strict=True)
        moved = (round(before + step, 3) for before, step in steps)
        sampling = dataclasses.replace(sampling, moved=tuple(moved))
    return scene.holding(objects, sampling=sampling)
