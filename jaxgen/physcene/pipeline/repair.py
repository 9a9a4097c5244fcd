"""The last resort for a room that exact geometry finds invalid: other designs, or fewer objects."""

import dataclasses
import math
from collections.abc import Container, Sequence

from jaxgen.physcene.datasets.teacher.teach import teach
from jaxgen.physcene.furniture.names import is_seat
from jaxgen.physcene.model.standards import STRICT
from jaxgen.physcene.pipeline.control import Wishes
from jaxgen.physcene.pipeline.retrieval import Retriever, built_as
from jaxgen.physcene.pipeline.scenes.arrangement import at_table
from jaxgen.physcene.pipeline.scenes.check import Problem, check_scene
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject, fall_of, renumbered
from jaxgen.physcene.pipeline.shortfalls import MAIN, VITAL
from jaxgen.physcene.refine.counts import PARENTS

_NO_WISHES = Wishes()
_OTHER_DESIGNS = 4
_ITS_OWN = ("overlap", "buried", "outside", "sunk", "door", "jammed")  # No bystander causes these.


def _new_problems(scene: Scene, kept: Sequence[SceneObject]) -> list[Problem]:
    """No draw can cure what the kept pieces do by themselves."""
    objects, problems = scene.objects, list(check_scene(scene, tolerance=STRICT).problems)
    if not (kept and problems):
        return problems
    given = check_scene(scene.holding(kept), tolerance=STRICT)
    old = {(p.kind, p.door, frozenset(kept[i].id for i in p.objects)) for p in given.problems}
    keys = [(p.kind, p.door, frozenset(objects[i].id for i in p.objects)) for p in problems]
    return [problem for problem, key in zip(problems, keys, strict=True) if key not in old]


def _offender(objects: Sequence[SceneObject], problem: Problem, loose: Sequence[int]) -> int:
    """The smallest object of a problem, or the nearest to it if none of those is `loose`."""
    if blamed := [index for index in problem.objects or loose if index in loose]:
        return min(blamed, key=lambda index: math.prod(objects[index].size[:2]))
    victim = objects[problem.objects[0]].position
    return min(loose, key=lambda index: math.dist(objects[index].position, victim))


def _offenders(scene: Scene, kept: Sequence[SceneObject]) -> set[int]:
    loose = [index for index, item in enumerate(scene.objects) if item not in kept]
    return {_offender(scene.objects, p, loose) for p in _new_problems(scene, kept) if loose}


def refitted(scene: Scene, retriever: Retriever, kept: Sequence[SceneObject] = ()) -> Scene:
    """Give each piece that can't be opened the next nearest design that has fewer problems."""
    problems = check_scene(scene, tolerance=STRICT).problems
    for index in sorted({p.objects[0] for p in problems if p.kind in ("jammed", "handle")}):
        item = scene.objects[index]
        others = [d for d in retriever.ranked(item) if d != item.piece and d.suits(item.size)]
        for design in others[:_OTHER_DESIGNS] if item not in kept else ():
            new = built_as(item, design, scene.plan)
            changed = scene.holding((*scene.objects[:index], new, *scene.objects[index + 1 :]))
            if len(left := check_scene(changed, tolerance=STRICT).problems) < len(problems):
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


def drop_offenders(scene: Scene, wishes: Wishes = _NO_WISHES) -> Scene:
    """Remove offenders, smallest first, until the room is valid.

    If that would take over half of its objects, or one that was asked for, the room is returned
    whole.
    """
    trimmed, kept = scene, [item for item in wishes.keep if item.on is None]
    while offenders := _offenders(trimmed, kept):
        objects = trimmed.objects
        spare = [i for i in offenders if wishes.allow_dropping(objects[i], objects)]
        if not spare or 2 * (len(objects) - 1) < len(scene.objects):
            return scene
        sizes = [math.prod(item.size[:2]) for item in trimmed.objects]
        trimmed = _without(trimmed, min(spare, key=sizes.__getitem__), wishes.keep)
    return trimmed


def _orphans(scene: Scene) -> list[int]:
    """Chairs at no table, and what has lost the bed or sofa that it stood by."""
    names, seated = [item.category for item in scene.objects], at_table(scene)
    lone = (
        not seated[index] if is_seat(name) else PARENTS.get(name, (name,))[0] not in names
        for index, name in enumerate(names)
    )
    return [index for index, flag in enumerate(lone) if flag]


def _thinned(scene: Scene, wishes: Wishes, vital: Container[str]) -> Scene | None:
    """The room without what keeps it from being valid, if none of that is `vital` or asked for."""
    kept = [item for item in wishes.keep if item.on is None]

    def may_go(item: SceneObject) -> bool:
        alone = sum(other.category == item.category for other in scene.objects) == 1
        return wishes.allow_dropping(item, scene.objects) and not (alone and item.category in vital)

    def worth(index: int) -> tuple[bool, float]:
        item = scene.objects[index]
        return item.category in VITAL, math.prod(item.size[:2])

    while problems := _new_problems(scene, kept):
        spare = [index for index, item in enumerate(scene.objects) if may_go(item)]
        blamed = [{*problem.objects} & {*spare} for problem in problems]
        stuck = (p.kind in _ITS_OWN and not own for p, own in zip(problems, blamed, strict=True))
        if not spare or any(stuck):
            return None
        chosen = set().union(*blamed) or {_offender(scene.objects, problems[0], spare)}
        scene = _without(scene, min(chosen, key=worth), wishes.keep)
        while lone := [index for index in _orphans(scene) if may_go(scene.objects[index])]:
            scene = _without(scene, lone[0], wishes.keep)
    return scene


def drop_extras(scene: Scene, wishes: Wishes = _NO_WISHES) -> Scene:
    """As `drop_offenders`, however many must go, but never a room's vital piece.

    Those go only from a room that is too small, which it is if the teacher can't furnish it either.
    """
    vital = {name for name in MAIN.get(scene.room or "", ()) if name in VITAL}
    thinned = _thinned(scene, wishes, vital)
    if thinned is None and vital and scene.plan:
        unplaced = teach(scene.plan, notify=lambda message: None).missing
        thinned = _thinned(scene, wishes, ()) if vital & {*unplaced} else None
    return thinned or scene


def settled(scene: Scene) -> Scene:
    """Each thing that hangs in the air over a shelf of its support, let down on to that shelf."""
    by_id, objects = {item.id: item for item in scene.objects}, list(scene.objects)
    for index, item in enumerate(objects):
        fall = fall_of(item, by_id[item.on]) if item.on in by_id else 0
        if 0.002 < fall < math.inf:
            x, y, z = item.position
            objects[index] = dataclasses.replace(item, position=(x, y, round(z - fall, 5)))
    return scene.holding(objects)
