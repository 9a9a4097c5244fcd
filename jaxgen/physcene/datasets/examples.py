"""Rooms as training examples."""

import warnings
from collections.abc import Sequence

import numpy as np

from jaxgen.physcene.config import Config
from jaxgen.physcene.datasets.remodel import remodel
from jaxgen.physcene.furniture.names import DECORATION
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.pipeline.floors import floor_arrays, frame_of, layout_arrays
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject
from jaxgen.physcene.task import Example


def learned(scene: Scene, config: Config) -> Scene:
    """A room without the decoration that a model of this config leaves to the finishing."""
    if not config.data.decorate:
        return scene
    return scene.holding(item for item in scene.objects if item.category not in DECORATION)


def _example(
    scene: Scene, objects: Sequence[SceneObject], config: Config, catalogue: Catalogue
) -> Example:
    segments = config.data.segments
    floor = floor_arrays(catalogue, scene.plan, scene.room, segments, segments)
    frame, room = frame_of(scene.plan), int(floor.room)
    return Example(floor, layout_arrays(objects, frame, catalogue, config.model, room))


def make_example(scene: Scene, config: Config, catalogue: Catalogue) -> Example:
    """A scene's furniture as one example for `make_task`, without what lies on it."""
    standing = [item for item in learned(scene, config).objects if item.on is None]
    objects = [item for item in standing if item.category in catalogue.names]
    if unknown := sorted({item.category for item in standing} - set(catalogue.names)):
        warnings.warn(f"left out, as the catalogue lacks them: {', '.join(unknown)}", stacklevel=2)
    if len(objects) > config.model.slots:
        message = f"model.slots is {config.model.slots}, so the smallest objects are left out"
        warnings.warn(message, stacklevel=2)
    return _example(scene, objects, config, catalogue)


class Examples:
    """A random-access source of each room and `variants` remodellings of it.

    Objects and rooms of a kind that the catalogue lacks are left out.
    """

    def __init__(
        self, scenes: Sequence[Scene], catalogue: Catalogue, config: Config, *, variants: int
    ) -> None:
        known = set(catalogue.names)
        typed = (scene for scene in scenes if scene.room in catalogue.rooms)
        self._scenes = [s.holding(o for o in s.objects if o.category in known) for s in typed]
        self._catalogue, self._config, self._variants = catalogue, config, variants

    def __len__(self) -> int:
        return len(self._scenes) * (1 + self._variants)

    def __getitem__(self, index: int) -> Example:
        variant, room = divmod(index, len(self._scenes))
        rng, scene = np.random.default_rng(index), self._scenes[room]
        if variant:
            scene = remodel(rng, scene)
        objects = list(scene.objects)
        if not self._config.data.ordered:  # Files have an order that the network must not learn.
            objects = [objects[i] for i in rng.permutation(len(objects))]
        return _example(scene, objects, self._config, self._catalogue)
