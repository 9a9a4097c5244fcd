"""Rooms as training examples."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from jaxgen.physcene.config import Config
from jaxgen.physcene.datasets.remodel import remodel
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.pipeline.floors import floor_arrays, frame_of, layout_arrays
from jaxgen.physcene.pipeline.scenes.scene import Scene
from jaxgen.physcene.task import Example


class Examples:
    """A random-access source of each room and `variants` remodellings of it, made on first use.

    Objects and rooms of a kind that the catalogue lacks are left out.
    """

    def __init__(
        self, scenes: Sequence[Scene], catalogue: Catalogue, config: Config, *, variants: int
    ) -> None:
        known = set(catalogue.names)
        self._scenes = [
            dataclasses.replace(
                scene, objects=tuple(o for o in scene.objects if o.category in known)
            )
            for scene in scenes
            if scene.room in catalogue.rooms
        ]
        self._catalogue, self._config, self._variants = catalogue, config, variants
        self._made: dict[int, Example] = {}

    def __len__(self) -> int:
        return len(self._scenes) * (1 + self._variants)

    def __getitem__(self, index: int) -> Example:
        if index not in self._made:
            self._made[index] = self._make(index)
        return self._made[index]

    def _make(self, index: int) -> Example:
        variant, room = divmod(index, len(self._scenes))
        rng, scene = np.random.default_rng(index), self._scenes[room]
        if variant:
            scene = remodel(rng, scene)
        # Files list a category's objects in an order that the network must not learn.
        objects = [scene.objects[i] for i in rng.permutation(len(scene.objects))]
        segments = self._config.data.segments
        return Example(
            floor_arrays(self._catalogue, scene.plan, scene.room, segments, segments),
            layout_arrays(objects, frame_of(scene.plan), self._catalogue, self._config.model),
        )
