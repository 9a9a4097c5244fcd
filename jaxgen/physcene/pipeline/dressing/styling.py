"""Make a drawn room's pieces agree: sets of one design, level worktops and one palette."""

import collections
import dataclasses
import itertools
import math
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.physcene.furniture.kitchens import BASE_UNITS
from jaxgen.physcene.furniture.names import is_seat, is_table
from jaxgen.physcene.furniture.palettes import Painted, Palette, in_palette
from jaxgen.physcene.furniture.piece import Design
from jaxgen.physcene.model.standards import STRICT
from jaxgen.physcene.pipeline.retrieval import Retriever, built_as, covered
from jaxgen.physcene.pipeline.scenes.check import check_scene
from jaxgen.physcene.pipeline.scenes.footprints import Footprints
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

_IN_SETS = ("nightstand", "arm_chair", "wall_lamp")
_TOUCHING = 0.05  # Metres between two units of one run.
_STEP = 0.08  # Metres. Units whose heights differ by more are meant to.


class Swap(NamedTuple):
    """Objects that should all take one of `designs`, of which the first is best."""

    indices: list[int]
    designs: list[Design]


def _levelled(scene: Scene, kept: Container[str]) -> Scene:
    """Each run of units as high as its lowest, since to lower a unit takes no room."""
    objects = list(scene.objects)
    units = [i for i, o in enumerate(objects) if o.category in BASE_UNITS and o.on_floor]
    heights = np.array([objects[index].size[2] for index in units])
    if len(set(heights.tolist())) < 2:
        return scene
    shapes = Footprints([objects[index] for index in units]).polygons()
    joined = shapely.dwithin(shapes[:, None], shapes, _TOUCHING)
    joined &= abs(heights[:, None] - heights) <= _STEP
    for _ in units:
        heights = np.where(joined, heights, np.inf).min(axis=1)
    for index, height in zip(units, heights.tolist(), strict=True):
        item = objects[index]
        if item.id not in kept and height != item.size[2]:
            position = (*item.position[:2], round(item.bottom + height / 2, 5))
            size = (*item.size[:2], height)
            objects[index] = dataclasses.replace(item, position=position, size=size)
    return scene.holding(objects)


def with_runs(scene: Scene, retriever: Retriever, kept: Container[str] = ()) -> Scene:
    """A fitted kitchen's runs at one height, and its covered units blind. Neither takes room."""
    scene = _levelled(scene, kept)
    objects = list(scene.objects)
    for index in np.flatnonzero(covered(objects)).tolist():
        item = objects[index]
        if item.id not in kept and (design := retriever.ranked(item, covered=True)[0]).blind:
            objects[index] = built_as(item, design, scene.plan)
    return scene.holding(objects)


def _distance(seat: SceneObject, table: SceneObject) -> float:
    dx, dy = seat.position[0] - table.position[0], seat.position[1] - table.position[1]
    cos, sin = math.cos(table.yaw), math.sin(table.yaw)
    ahead, aside = abs(dx * cos + dy * sin), abs(dy * cos - dx * sin)
    return math.hypot(max(ahead - table.size[0] / 2, 0), max(aside - table.size[1] / 2, 0))


def _sets(objects: Sequence[SceneObject]) -> list[list[int]]:
    """The seats of one category that are nearest to one table, and each category of `_IN_SETS`."""
    counts, sets = collections.Counter(o.category for o in objects), collections.defaultdict(list)
    for index, item in enumerate(objects):
        if counts[item.category] > 1 and is_seat(item.category):
            tables = ((_distance(item, o), o.id) for o in objects if is_table(o.category))
            sets[item.category, min(tables, default=(0, ""))[1]].append(index)
        elif item.category in _IN_SETS:
            sets[item.category, ""].append(index)
    return list(sets.values())


def swaps_for(scene: Scene, retriever: Retriever, kept: Container[str] = ()) -> Iterator[Swap]:
    """What would make each set one design, and give doors to a blind unit that nothing covers.

    A set takes a design that one of its members has: that of a kept one, or else the commonest.
    """
    objects = scene.objects
    for indices in _sets(objects):
        members = [objects[index] for index in indices]
        votes: collections.Counter[Design] = collections.Counter()
        for item in members:
            if item.piece:
                votes[item.piece.plain] += len(members) if item.id in kept else 1
        loose = [index for index in indices if objects[index].id not in kept]
        designs = [d for d, _ in votes.most_common() if all(d.suits(o.size) for o in members)]
        if designs and any(objects[index].piece != designs[0] for index in loose):
            yield Swap(loose, designs)
    blind = [i for i, o in enumerate(objects) if o.piece and o.piece.blind and o.id not in kept]
    for index in itertools.compress(blind, ~covered(objects)[blind] if blind else ()):
        item = objects[index]
        if designs := [d for d in retriever.ranked(item) if d.suits(item.size) and not d.blind]:
            yield Swap([index], designs)


def swapped(scene: Scene, swaps: Sequence[Swap]) -> Scene:
    """The room with each swap's best design."""
    best = {index: designs[0] for indices, designs in swaps for index in indices}
    items = enumerate(scene.objects)
    return scene.holding(built_as(o, best[i], scene.plan) if i in best else o for i, o in items)


def some_swapped(scene: Scene, swaps: Sequence[Swap]) -> Scene:
    """Make each swap in turn, with the best of its designs that leaves the room strictly valid."""
    for indices, designs in swaps:
        tried = (swapped(scene, [Swap(indices, [design])]) for design in designs)
        scene = next((new for new in tried if check_scene(new, tolerance=STRICT).valid), scene)
    return scene


def painted(scene: Scene, palette: Palette, kept: Container[str] = ()) -> Scene:
    """Furniture and cushions in one palette. What is kept stays, and lends any that it has."""
    pieces = (item.piece for item in scene.objects if item.id in kept)
    palette = next((piece.palette for piece in pieces if isinstance(piece, Painted)), palette)
    return scene.holding(
        dataclasses.replace(item, piece=in_palette(item.piece, palette))
        if item.piece and item.id not in kept and (item.on is None or item.category == "pillow")
        else item
        for item in scene.objects
    )
