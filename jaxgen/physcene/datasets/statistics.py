"""Measure a catalogue from the training rooms."""

import collections
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgen.physcene.furniture.names import is_seat, is_table
from jaxgen.physcene.model.catalogue import Catalogue, Category
from jaxgen.physcene.pipeline.scenes import arrangement
from jaxgen.physcene.pipeline.scenes.scene import Scene, box_arrays
from jaxgen.physcene.plans.plan import inward_normals

_LEAST_DEVIATION = 0.05  # Some categories have a single size, and all on the floor one height.
_SQUARE = np.radians(2)
_OWNS_A_SLOT = 0.2  # The least share of rooms that fill it.


def _numbers(values: np.ndarray) -> Any:
    return tuple(np.round(values, 5).tolist())


def _measure(scene: Scene) -> np.ndarray:
    """For each object: log extents, underside, wall gap, at a table, square, front clear."""
    assert scene.plan is not None
    _, size, front = box_arrays(scene.objects)
    cosines = np.abs(front @ inward_normals(scene.plan.walls).T)
    square = ((cosines > np.cos(_SQUARE)) | (cosines < np.sin(_SQUARE))).any(axis=1)
    bottom = [item.bottom for item in scene.objects]
    habits = [arrangement.at_table(scene), square, arrangement.front_is_clear(scene)]
    return np.column_stack([np.log(size), bottom, arrangement.wall_gaps(scene), *habits])


def _own_slots(counts: np.ndarray, most: int) -> np.ndarray:
    """The slots of each category in a type of room, given the counts (categories, rooms)."""
    shares = (counts[..., None] > np.arange(most)).mean(axis=1)
    commonest = np.argsort(-shares, axis=None, kind="stable")[:most]
    chosen = commonest[shares.ravel()[commonest] >= _OWNS_A_SLOT]
    return np.bincount(chosen // most, minlength=len(counts))


def measure_catalogue(scenes: Sequence[Scene], source: str, *, own_slots: int = 0) -> Catalogue:
    """The room types and categories of `scenes`, with their statistics.

    `own_slots` is the model's setting of that name.
    """
    rooms = collections.Counter(str(scene.room) for scene in scenes)
    room_names = sorted(rooms, key=lambda room: (-rooms[room], room))
    in_room = [np.array([scene.room == room for scene in scenes]) for room in room_names]
    names = np.array([item.category for scene in scenes for item in scene.objects])
    owners = np.repeat(np.arange(len(scenes)), [len(scene.objects) for scene in scenes])
    table = np.concatenate([_measure(scene) for scene in scenes])

    kinds = sorted(set(names.tolist()))
    tally = np.array([np.bincount(owners[names == name], minlength=len(scenes)) for name in kinds])
    own = [_own_slots(tally[:, chosen], own_slots) for chosen in in_room if own_slots]

    def category(index: int, name: str) -> Category:
        extents, counts = table[names == name, :4], tally[index]
        gaps, seated, square, clear = table[names == name, 4:].T
        return Category(
            name=name,
            mean=_numbers(extents.mean(axis=0)),
            deviation=_numbers(np.maximum(extents.std(axis=0), _LEAST_DEVIATION)),
            low=_numbers(extents.min(axis=0)),
            high=_numbers(extents.max(axis=0)),
            at_wall=round(float((gaps <= arrangement.WALL_DISTANCE).mean()), 3),
            at_table=round(float(seated.mean()), 3) if is_seat(name) else 0.0,
            square=round(float(square.mean()), 3),
            front_clear=round(float(clear.mean()), 3),
            seat=is_seat(name),
            table=is_table(name),
            most=tuple(int(counts[chosen].max()) for chosen in in_room),
            share=_numbers(np.array([(counts[chosen] > 0).mean() for chosen in in_room])),
            own=tuple(int(slots[index]) for slots in own),
        )

    categories = sorted(map(category, range(len(kinds)), kinds), key=lambda c: -sum(c.mean[:2]))
    gaps = table[table[:, 4] <= arrangement.WALL_DISTANCE, 4]
    areas = [scene.plan.polygon.area for scene in scenes if scene.plan]
    half_size = round(float(np.sqrt(np.median(areas)) / 2), 3)
    wall_gap = round(float(np.median(gaps)), 3) if len(gaps) else 0.0
    return Catalogue(source, tuple(room_names), tuple(categories), half_size, wall_gap)
