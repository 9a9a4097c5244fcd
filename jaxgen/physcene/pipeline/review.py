"""Decide what is wrong with a drawn room, and as a last resort what to drop from it."""

import collections
import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.model.catalogue import USUAL, Catalogue, Category
from jaxgen.physcene.pipeline.control import Control, Wishes
from jaxgen.physcene.pipeline.retrieval import Retriever, built_as
from jaxgen.physcene.pipeline.scenes import arrangement
from jaxgen.physcene.pipeline.scenes.check import TOLERANCE, Problem, check_scene
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject, renumbered

_STRICT = TOLERANCE / 5  # Accepted rooms are well inside what `check_scene` allows.
_MOSTLY = 0.75
_NO_WISHES = Wishes()
_OTHER_DESIGNS = 4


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


def _odd_list(scene: Scene, catalogue: Catalogue, wishes: Wishes) -> bool:
    """More of a kind than the data ever has, a usual piece missing, or chairs with no table."""
    room = catalogue.room_index(scene.room)
    counts = collections.Counter(item.category for item in scene.objects)
    kinds = [kind for kind in catalogue.categories if counts[kind.name]]
    wished = {*wishes.counts, *(item.category for item in wishes.keep)}
    free = [kind for kind in catalogue.categories if kind.name not in wished]
    excess = any(counts[kind.name] > kind.most[room] for kind in free)
    lack = any(kind.share[room] >= USUAL and not counts[kind.name] for kind in free)
    chairs = any(kind.at_table > 0.5 and counts[kind.name] for kind in free)
    return excess or lack or (chairs and not any(kind.table for kind in kinds))


def _is_wall_piece(kind: Category) -> bool:
    """Mostly at a wall, with its front clear. In a large room a sofa would otherwise drift."""
    return kind.at_wall >= _MOSTLY and kind.front_clear >= USUAL


def _offenders(scene: Scene, problems: Sequence[Problem], kept: Sequence[SceneObject]) -> set[int]:
    """The smallest object of each problem, or the nearest to it if all of those are kept."""
    objects = scene.objects
    loose = [index for index, item in enumerate(objects) if item not in kept]
    if kept and problems:  # No draw can cure what the kept pieces do by themselves.
        given = check_scene(scene.holding(kept), tolerance=_STRICT)
        old = {(p.kind, p.door, frozenset(kept[i].id for i in p.objects)) for p in given.problems}
        keys = [(p.kind, p.door, frozenset(objects[i].id for i in p.objects)) for p in problems]
        problems = [p for p, key in zip(problems, keys, strict=True) if key not in old]

    def offender(problem: Problem) -> int:
        if blamed := [index for index in problem.objects or loose if index in loose]:
            return min(blamed, key=lambda index: math.prod(objects[index].size[:2]))
        victim = objects[problem.objects[0]].position
        return min(loose, key=lambda index: math.dist(objects[index].position, victim))

    return set(map(offender, problems)) if loose else set()


def review(
    scene: Scene, catalogue: Catalogue, config: FullGuidanceConfig, wishes: Wishes = _NO_WISHES
) -> Review:
    report = check_scene(scene, tolerance=_STRICT)
    offenders = _offenders(scene, report.problems, [o for o in wishes.keep if o.on is None])

    by_name = dict(zip(catalogue.names, catalogue.categories, strict=True))
    kinds = [by_name.get(item.category, catalogue.categories[0]) for item in scene.objects]
    awkward = np.array([kind.at_table > 0.5 for kind in kinds])
    if awkward.any():
        awkward &= ~arrangement.at_table(scene)
    opens = [kind.at_wall > 0.5 and kind.front_clear >= USUAL for kind in kinds]
    awkward |= np.array(opens) & ~arrangement.front_is_clear(scene)
    if scene.plan is not None:
        backed = [kind.at_wall >= USUAL or _is_wall_piece(kind) for kind in kinds]
        awkward |= np.array(backed) & ~arrangement.backs_to_wall(scene)
        awkward |= arrangement.covers_window(scene)
    awkward &= [item not in wishes.keep for item in scene.objects]
    odd = _odd_list(scene, catalogue, wishes)
    pocketed = report.walkable is not None and report.walkable < config.least_walkable
    return Review(frozenset(offenders), frozenset(np.flatnonzero(awkward).tolist()), odd, pocketed)


def refitted(scene: Scene, retriever: Retriever, kept: Sequence[SceneObject] = ()) -> Scene:
    """Give each piece that can't be opened the next nearest design that has fewer problems."""
    problems = check_scene(scene, tolerance=_STRICT).problems
    for index in sorted({p.objects[0] for p in problems if p.kind in ("jammed", "handle")}):
        item = scene.objects[index]
        others = [d for d in retriever.ranked(item) if d != item.piece and d.suits(item.size)]
        for design in others[:_OTHER_DESIGNS] if item not in kept else ():
            new = built_as(item, design, scene.plan)
            changed = scene.holding((*scene.objects[:index], new, *scene.objects[index + 1 :]))
            if len(left := check_scene(changed, tolerance=_STRICT).problems) < len(problems):
                scene, problems = changed, left
                break
    return scene


def _without(scene: Scene, index: int, kept: Sequence[SceneObject]) -> Scene:
    assert scene.sampling is not None
    dropped = *scene.sampling.dropped, scene.objects[index].category
    moved = scene.sampling.moved[:index] + scene.sampling.moved[index + 1 :]
    sampling = dataclasses.replace(scene.sampling, dropped=dropped, moved=moved)
    objects = renumbered(scene.objects[:index] + scene.objects[index + 1 :], kept)
    return scene.holding(objects, sampling=sampling)


def drop_offenders(
    scene: Scene, catalogue: Catalogue, config: FullGuidanceConfig, control: Control | None = None
) -> Scene:
    """Remove offenders, smallest first, until the room is valid.

    If that would take over half of its objects, or one that was asked for, the room is returned
    whole, and invalid.
    """
    trimmed, wishes = scene, control.wishes if control else _NO_WISHES
    while offenders := review(trimmed, catalogue, config, wishes).offenders:
        objects = trimmed.objects
        allows = control.allows_dropping if control else lambda item, objects: True
        spare = [i for i in offenders if allows(objects[i], objects)]
        if not spare or 2 * (len(objects) - 1) < len(scene.objects):
            return dataclasses.replace(scene, valid=check_scene(scene).valid)
        sizes = [math.prod(item.size[:2]) for item in trimmed.objects]
        trimmed = _without(trimmed, min(spare, key=sizes.__getitem__), wishes.keep)
    return dataclasses.replace(trimmed, valid=True)
