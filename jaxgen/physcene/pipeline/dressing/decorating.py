"""Lay rugs and hang cabinets, lamps, mirrors and pictures round a drawn room's furniture.

Where those go follows from where the furniture stands, so the teacher's own rules place them.
"""

import collections
import itertools
import math
import random
from collections.abc import Sequence

from jaxgen.physcene.datasets.teacher import groups, search
from jaxgen.physcene.datasets.teacher.groups import Claim, Frame, Group, Item
from jaxgen.physcene.datasets.teacher.guidelines import LEAST, Size
from jaxgen.physcene.datasets.teacher.room import Room
from jaxgen.physcene.datasets.teacher.rooms import decoration, sitting
from jaxgen.physcene.datasets.teacher.teach import object_of, scale_of
from jaxgen.physcene.furniture.kitchens import BASE_UNITS
from jaxgen.physcene.furniture.names import DECORATION
from jaxgen.physcene.pipeline.control import Counts
from jaxgen.physcene.pipeline.retrieval import Retriever, built_as, covered
from jaxgen.physcene.pipeline.scenes.check import check_scene
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject, numbered

_ROLES = {"dresser_1": "sideboard"}
_IN_A_ROW = 0.03  # Metres between two units.


def _frame(item: SceneObject) -> Frame:
    """At the middle of its back. The rounding lets pieces of one heading share their axes."""
    axis = round(math.sin(item.yaw), 5) + 0.0, round(-math.cos(item.yaw), 5) + 0.0
    return Frame(*item.position[:2], *axis).moved(0, -item.size[0] / 2)


def _group(item: SceneObject, role: str) -> Group:
    """A piece, with the sweeps of its own doors and drawers."""
    bottom, half = 0.0 if item.on_floor else item.bottom, item.size[0] / 2
    group = Group().add(role, item.category, Size(*item.size), bottom=bottom)
    if item.category == "tv_stand":
        sitting.with_screen(group)
    if item.piece and item.built.moving:
        sweeps = item.built.sweeps
        (x0, y0, z0), (x1, y1, z1) = sweeps[:, 0].min(axis=0), sweeps[:, 1].max(axis=0)
        sweep = map(float, (-y1, -y0, x0 + half, x1 + half, z0 + bottom, z1 + bottom))
        group.claims.append(Claim(groups.SWEEP, *sweep))
    return group


def _chained(units: Sequence[Item]) -> dict[str, str]:
    """The parent of each unit that follows another along a wall."""
    return {
        b.role: a.role
        for a, b in itertools.pairwise(units)
        if math.dist(a.frame.point(a.size.width / 2, 0), b.frame.point(-b.size.width / 2, 0))
        < _IN_A_ROW
    }


def _room(scene: Scene, rng: random.Random) -> Room:
    """The teacher's view of a furnished room. The largest of each category has its main role."""
    assert scene.plan is not None
    room, seen = Room(scene.plan, rng, LEAST, scale_of(scene.plan)), collections.Counter[str]()
    placed: list[Item] = []
    for item in sorted(scene.objects, key=lambda item: -item.size[0] * item.size[1]):
        frame, name = _frame(item), item.category
        if name == "counter_top" and not search.wall_behind(room, frame):
            name = "island"
        elif name == "nightstand" and (bed := next((i for i in placed if i.role == "bed"), None)):
            name += "_right" if bed.frame.local(item.position[:2])[0] > 0 else "_left"
        role = f"{name}_{seen[name]}" if seen[name] else name
        seen[name] += 1
        group = _group(item, _ROLES.get(role, role))
        placed.append(group.items[0]._replace(frame=frame))
        for claim in group.claims:
            room.reserve(claim, frame)

    def along_walls(item: Item) -> tuple[float, ...]:
        x, y, dx, dy = item.frame
        return dx, dy, round(y * dx - x * dy, 1), x * dx + y * dy

    room.state = room.state._replace(items=tuple(sorted(placed, key=along_walls)))
    room.adopt(_chained(room.every(*BASE_UNITS)))
    return room


def _as_asked(room: Room, first: int, counts: Counts) -> list[Item]:
    """The items after the `first`, with more or fewer of each category that is counted.

    A category that the room already has gets no more, unless it is counted.
    """
    for name in (name for name in DECORATION if name in counts):
        while len(room.every(name)) < (1 if counts[name] is None else counts[name] or 0):
            if not decoration.one_more(room, name):
                break
    have, chosen = collections.Counter(item.category for item in room.state.items[:first]), []
    kept = set(have)
    for item in room.state.items[first:]:
        most = counts.get(item.category, 0 if item.category in kept else None)
        if most is None or have[item.category] < most:
            chosen.append(item)
            have[item.category] += 1
    return chosen


def decorated(rng: random.Random, scene: Scene, retriever: Retriever, counts: Counts) -> Scene:
    """With decoration after its objects. What there is of one category has one design."""
    if scene.plan is None:
        return scene
    room, taken = _room(scene, rng), {item.id for item in scene.objects}
    decoration.decorate(room, rng.random())
    items = _as_asked(room, len(scene.objects), counts)
    new = list(map(object_of, numbered((item.category for item in items), taken), items))
    hidden = covered([*scene.objects, *new])[len(scene.objects) :].tolist()
    tastes = {name: rng.random() for name in DECORATION}

    def built(item: SceneObject, blind: bool) -> SceneObject:
        designs = retriever.designs(item.category)
        suited = [d for d in designs if d.blind == blind and d.suits(item.size)] or designs
        taste = rng.random() if item.category == "picture" else tastes[item.category]
        return built_as(item, suited[int(taste * len(suited))], scene.plan)

    return scene.holding((*scene.objects, *map(built, new, hidden)))


def without_faults(scene: Scene, bare: Scene) -> Scene:
    """A `decorated` room without the decoration that is in any way, if its `bare` one is valid."""
    while problems := check_scene(scene).problems:
        blamed = {i for problem in problems for i in problem.objects if i >= len(bare.objects)}
        if not blamed:  # Something that hangs low narrows a passage, or the furniture is at fault.
            return bare if check_scene(bare).valid else scene
        scene = scene.holding(item for i, item in enumerate(scene.objects) if i not in blamed)
    return scene
