"""Decide what is wrong with a drawn room, and as a last resort what to drop from it."""

import collections
import dataclasses
import math
from typing import NamedTuple

import numpy as np

from jaxgen.physcene.arrangement import at_table, backs_to_wall, covers_window, front_is_clear
from jaxgen.physcene.catalogue import USUAL, Catalogue, Category
from jaxgen.physcene.check import TOLERANCE, check_scene
from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.scene import Scene, numbered

_STRICT = TOLERANCE / 5  # Accepted rooms are well inside what `check_scene` allows.
_MOSTLY = 0.75


class Review(NamedTuple):
    """The faults of one room.

    `offenders` are the objects that make it invalid, and `awkward` those that stand as their kind
    seldom does. `odd_list` says that no arrangement would help: the set of objects is wrong.
    """

    offenders: frozenset[int]
    awkward: frozenset[int]
    odd_list: bool
    pocketed: bool

    @property
    def cost(self) -> float:
        """Zero for a room to accept. Of rooms with faults, the one of least cost is kept."""
        return 2 * len(self.offenders) + len(self.awkward) + 3 * self.odd_list + self.pocketed / 2


def _odd_list(scene: Scene, catalogue: Catalogue) -> bool:
    """More of a kind than the data ever has, a usual piece missing, or chairs with no table."""
    room = catalogue.room_index(scene.room)
    counts = collections.Counter(item.category for item in scene.objects)
    kinds = [kind for kind in catalogue.categories if counts[kind.name]]
    return (
        any(counts[kind.name] > kind.most[room] for kind in kinds)
        or any(kind.share[room] >= USUAL and not counts[kind.name] for kind in catalogue.categories)
        or (any(kind.at_table > 0.5 for kind in kinds) and not any(kind.table for kind in kinds))
    )


def _is_wall_piece(kind: Category) -> bool:
    """Mostly at a wall, with its front clear. In a large room a sofa would otherwise drift."""
    return kind.at_wall >= _MOSTLY and kind.front_clear >= USUAL


def review(scene: Scene, catalogue: Catalogue, config: FullGuidanceConfig) -> Review:
    report = check_scene(scene, tolerance=_STRICT)
    footprint = [math.prod(item.size[:2]) for item in scene.objects]
    offenders = {
        min(p.objects or range(len(footprint)), key=footprint.__getitem__) for p in report.problems
    }

    names = catalogue.names
    kinds = [catalogue.categories[names.index(item.category)] for item in scene.objects]
    awkward = np.array([kind.at_table > 0.5 for kind in kinds])
    if awkward.any():
        awkward &= ~at_table(scene)
    opens = [kind.at_wall > 0.5 and kind.front_clear >= USUAL for kind in kinds]
    awkward |= np.array(opens) & ~front_is_clear(scene)
    if scene.plan is not None:
        backed = [kind.at_wall >= USUAL or _is_wall_piece(kind) for kind in kinds]
        awkward |= np.array(backed) & ~backs_to_wall(scene)
        awkward |= covers_window(scene)
    return Review(
        frozenset(offenders),
        frozenset(np.flatnonzero(awkward).tolist()),
        _odd_list(scene, catalogue),
        pocketed=report.walkable is not None and report.walkable < config.least_walkable,
    )


def _without(scene: Scene, index: int) -> Scene:
    assert scene.sampling is not None
    kept = scene.objects[:index] + scene.objects[index + 1 :]
    ids = numbered(item.category for item in kept)
    sampling = dataclasses.replace(
        scene.sampling,
        dropped=(*scene.sampling.dropped, scene.objects[index].category),
        moved=scene.sampling.moved[:index] + scene.sampling.moved[index + 1 :],
    )
    objects = tuple(dataclasses.replace(o, id=key) for o, key in zip(kept, ids, strict=True))
    return dataclasses.replace(scene, objects=objects, sampling=sampling)


def drop_offenders(scene: Scene, catalogue: Catalogue, config: FullGuidanceConfig) -> Scene:
    """Remove offenders, smallest first, until the room is valid.

    If that would take over half of its objects, the room is returned whole, and invalid.
    """
    trimmed = scene
    while offenders := review(trimmed, catalogue, config).offenders:
        if 2 * (len(trimmed.objects) - 1) < len(scene.objects):
            return dataclasses.replace(scene, valid=check_scene(scene).valid)
        sizes = [math.prod(item.size[:2]) for item in trimmed.objects]
        trimmed = _without(trimmed, min(offenders, key=sizes.__getitem__))
    return dataclasses.replace(trimmed, valid=True)
