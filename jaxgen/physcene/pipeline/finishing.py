"""From drawn rooms as arrays to full scenes. It needs no model and no device, so workers run it."""

import dataclasses
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxgen.physcene.furniture.kitchens import is_fitted
from jaxgen.physcene.furniture.library import Library
from jaxgen.physcene.furniture.palettes import PALETTES
from jaxgen.physcene.model.standards import STRICT
from jaxgen.physcene.pipeline.control import Counts, Wishes
from jaxgen.physcene.pipeline.dressing import styling
from jaxgen.physcene.pipeline.dressing.clutter import with_clutter
from jaxgen.physcene.pipeline.dressing.decorating import decorated, without_faults
from jaxgen.physcene.pipeline.dressing.small_objects import with_small_objects
from jaxgen.physcene.pipeline.floors import objects_of
from jaxgen.physcene.pipeline.relations import Relation
from jaxgen.physcene.pipeline.repair import drop_extras, drop_offenders, refitted
from jaxgen.physcene.pipeline.retrieval import Retriever, built_as
from jaxgen.physcene.pipeline.scenes.check import check_scene
from jaxgen.physcene.pipeline.scenes.scene import Sampling, Scene, renumbered
from jaxgen.physcene.pipeline.shortfalls import MAIN, Shortfall, shortfalls
from jaxgen.physcene.plans.room_types import stays_empty

ROOM_LABEL = 2**20
"""The label of a room of a house is its plan's index, plus this times its own number from 1."""


class Rows(NamedTuple):
    """Drawn rooms in their plans' coordinates, or one of them. docs/formats.md has each field."""

    category: np.ndarray
    position: np.ndarray
    size: np.ndarray
    yaw: np.ndarray
    shape_code: np.ndarray
    design: np.ndarray
    kept: np.ndarray
    moved: np.ndarray
    valid: np.ndarray
    draws: np.ndarray
    plan: np.ndarray
    index: np.ndarray  # type: ignore[assignment]

    def take(self, rows: Any) -> "Rows":
        return Rows(*(field[rows] for field in self))


class Site(NamedTuple):
    """A room before it is furnished. `label` stands for it in the seeds.

    `pinned` has the ids of the kept furniture, in the order of its slots.
    """

    empty: Scene
    label: int
    wishes: Wishes = Wishes()
    pinned: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class Finisher:
    """What all the rooms of a batch share. `Rows` index `categories` and the names of `designs`.

    A `clutter` of None lays as many things as ProcTHOR's houses have. With `decorate`, rooms
    get rugs and hung things.
    """

    library: Library
    categories: Sequence[str]
    designs: Sequence[str]
    seed: int
    guidance: str
    steps: int
    options: str
    small_objects: bool
    clutter: int | None = None
    decorate: bool = False

    def lacks(
        self, scene: Scene, counts: Counts, relations: Sequence[Relation]
    ) -> Iterator[Shortfall]:
        """What a finished room falls short of."""
        if self.guidance == "full":
            mains = MAIN.get(scene.room or "", ()) if is_fitted(self.categories) else ()
            yield from shortfalls(scene, counts, relations, mains)

    def _drawn(self, site: Site, row: Rows) -> Scene:
        used, plan, kept = row.category >= 0, site.empty.plan, site.wishes.keep
        names = [self.categories[index] for index in row.category[used]]
        boxes = objects_of(names, *(field[used] for field in row[1:5]))
        by_id = {item.id: item for item in kept}
        pinned = (by_id[name] for name in site.pinned)
        objects = [
            next(pinned) if stays else built_as(box, self.library.named(self.designs[design]), plan)
            for box, design, stays in zip(boxes, row.design[used], row.kept[used], strict=True)
        ]
        moved = tuple(row.moved[used].astype(float).round(3).tolist())
        made = int(row.index), self.guidance, self.steps, int(row.draws)
        sampling = Sampling(*made, moved=moved, options=self.options)
        objects += (item for item in kept if item.on is None and item.id not in site.pinned)
        objects = list(renumbered(objects, kept)) if kept else objects
        return site.empty.holding(objects, seed=self.seed, sampling=sampling)

    def _mended(self, scene: Scene, wishes: Wishes, seed: str) -> tuple[Scene, bool]:
        """A drawn room, matched, repaired and decorated, and whether it is known to be valid.

        The device judged the designs that it chose. So others take their place only if the exact
        check passes them as strictly.
        """
        retriever, kept = Retriever(self.library).among(self.categories), wishes.keep
        ids = {item.id for item in kept}
        if retriever.fitted:
            scene = styling.with_runs(scene, retriever, ids)
        swaps = list(styling.swaps_for(scene, retriever, ids))

        def dressed(bare: Scene) -> Scene:
            if not self.decorate:
                return bare
            return decorated(random.Random(f"decoration {seed}"), bare, retriever, wishes.counts)

        if swaps or self.decorate:
            hopeful = dressed(styling.swapped(scene, swaps))
            if check_scene(hopeful, tolerance=STRICT).valid:
                return hopeful, True
        if not (valid := check_scene(scene).valid):
            drop = drop_extras if retriever.fitted else drop_offenders
            scene = drop(refitted(scene, retriever, kept), wishes)
            swaps = swaps and list(styling.swaps_for(scene, retriever, ids))
        scene = styling.some_swapped(scene, swaps)
        return without_faults(dressed(scene), scene) if self.decorate else scene, valid

    def scene(self, site: Site, row: Rows) -> Scene:
        """One room with its pieces and small objects. Exact geometry says whether it is valid."""
        scene, (counts, kept), valid = self._drawn(site, row), site.wishes, False
        seeds = [int(self.seed), int(site.label), int(row.index)]
        bare = stays_empty(scene.room, (), alone=True) and (row.kept == (row.category >= 0)).all()
        if full := self.guidance == "full" and not bare:
            scene, valid = self._mended(scene, site.wishes, str(seeds))
        lying = [item for item in kept if item.on is not None]
        scene = scene.holding((*scene.objects, *lying))
        scene = dataclasses.replace(scene, valid=(valid and not lying) or check_scene(scene).valid)
        if not full:
            return scene
        draw = random.Random(str(seeds)).random  # The one method whose stream Python keeps.
        taste = draw()
        if site.label >= ROOM_LABEL:  # The rooms of a house share one palette.
            taste = random.Random(str([seeds[0], seeds[1] % ROOM_LABEL, seeds[2]])).random()
        palette = PALETTES[int(taste * len(PALETTES))]
        if self.small_objects and self.clutter is None:
            scene = with_small_objects(np.random.default_rng(seeds), scene, self.library, counts)
        elif self.small_objects and self.clutter:
            scene = with_clutter(draw, scene, self.library, self.clutter, counts)
        return styling.painted(scene, palette, {o.id for o in kept})
