"""From an object's category, size and shape code to a piece of furniture."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from jaxgen.errors import require
from jaxgen.physcene.config import Config
from jaxgen.physcene.furniture.library import BUILT_IN, Library
from jaxgen.physcene.furniture.piece import Design, vector
from jaxgen.physcene.furniture.shapes.codes import design_code
from jaxgen.physcene.furniture.shapes.store import load_shapes
from jaxgen.physcene.model.catalogue import Catalogue, Category
from jaxgen.physcene.model.stock import CELLS, Stock, Styles
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject
from jaxgen.physcene.plans.plan import Plan


@functools.lru_cache(maxsize=1024)
def _styles(designs: tuple[Design, ...], shape_model: str) -> Styles:
    codes = [design_code(shape_model, design) if shape_model else () for design in designs]
    sizes = np.log(np.clip([(d.size, d.low, d.high) for d in designs], 1e-3, 1e3))
    fields: Any = (np.array(codes), *sizes.swapaxes(0, 1))
    return Styles(*fields)


class Retriever(NamedTuple):
    """Finds pieces in a library: by the codes of a `shape_model`, or with none by size alone."""

    library: Library = BUILT_IN
    shape_model: str = ""

    def ranked(self, item: SceneObject) -> list[Design]:
        """The designs of the object's category, nearest first; those unsuited to its size last."""
        designs = self.library.designs(item.category)
        styles = _styles(designs, self.shape_model if item.shape_code else "")
        if styles.code.shape[1] != len(item.shape_code):  # It is some other model's code.
            styles = _styles(designs, "")
        misfits = styles.misfits(np.log(item.size), np.array(item.shape_code))
        return [designs[index] for index in np.argsort(misfits, kind="stable")]

    def furnished(self, scene: Scene) -> Scene:
        """The scene with the nearest piece for each object that has none."""
        items, plan = scene.objects, scene.plan
        return scene.holding(o if o.piece else built_as(o, self.ranked(o)[0], plan) for o in items)


def built_as(item: SceneObject, design: Design, plan: Plan | None) -> SceneObject:
    """An object as a piece of one design, turned so that its wall side is toward a wall."""
    mirrored = False
    if design.handed and plan is not None:
        sides = item.in_plan(np.array([[0.4, 0.5], [0.4, -0.5]]) * item.size[:2])
        left, right = (plan.polygon.boundary.distance(shapely.Point(side)) for side in sides)
        mirrored = bool(right < left - 0.01)
    return dataclasses.replace(item, piece=design, mirrored=mirrored)


def retriever_for(config: Config, library: Library = BUILT_IN) -> Retriever:
    """For the codes of a layout model with this config."""
    if name := config.data.shape_model:
        width = load_shapes(name).config.model.code_width
        require(config.model.code_width == width, f"model.code_width must be {width}, as in {name}")
    return Retriever(library, name)


def with_codes(scenes: Sequence[Scene], retriever: Retriever) -> list[Scene]:
    """Rooms with no meshes, in which each object has the code of a design that suits its size."""
    rng = np.random.default_rng(0)

    def coded(item: SceneObject) -> SceneObject:
        designs = retriever.library.designs(item.category)
        styles = _styles(designs, retriever.shape_model)
        suited = np.array([design.suits(item.size) for design in designs])
        code = styles.code[np.argmax(suited + rng.random(len(designs)))]
        return dataclasses.replace(item, shape_code=tuple(code.tolist()))

    return [s.holding(map(coded, s.objects)) for s in scenes]


def margins_of(item: SceneObject) -> np.ndarray:
    """How far its joints carry it past its box: in front, behind, at either side and above."""
    sweeps, (depth, width, height) = item.built.sweeps, item.size
    if not len(sweeps):
        return np.zeros(4)
    low, high = sweeps[:, 0].min(axis=0), sweeps[:, 1].max(axis=0)
    reach = np.array([high[0], -low[0], max(high[1], -low[1]), high[2]])
    return np.maximum(reach - (depth / 2, depth / 2, width / 2, height), 0)


@functools.lru_cache(maxsize=8192)
def _margin_cells(design: Design, kind: Category) -> np.ndarray:
    if not design.build(design.size).moving:
        return np.zeros((*CELLS, 4))
    ticks = [np.exp(np.linspace(kind.low[i], kind.high[i], CELLS[i] + 1)) for i in range(2)]
    at = np.zeros((CELLS[0] + 1, CELLS[1] + 1, 4))
    for i, j in np.ndindex(at.shape[:2]):
        size = np.clip([ticks[0][i], ticks[1][j], np.exp(kind.mean[2])], design.low, design.high)
        size = vector(np.maximum((size / 0.05).round(), 1) * 0.05)  # Near sizes share a build.
        at[i, j] = margins_of(SceneObject("", kind.name, (0, 0, 0), size, 0, piece=design))
    return np.maximum.reduce([at[1:, 1:], at[:-1, 1:], at[1:, :-1], at[:-1, :-1]])


@functools.lru_cache(maxsize=8)
def stock_of(retriever: Retriever, catalogue: Catalogue) -> Stock:
    """The designs of each of a model's categories, padded to one count."""
    found = [retriever.library.designs(name) for name in catalogue.names]
    most = max(map(len, found))

    def table(rows: Sequence[Any], dtype: type = np.float32) -> Any:
        padded: np.ndarray = np.zeros((len(rows), most, *np.shape(rows[0])[1:]), dtype)
        for index, row in enumerate(rows):
            padded[index, : len(row)] = row
        return padded

    styles = [_styles(designs, retriever.shape_model) for designs in found]
    pairs = zip(found, catalogue.categories, strict=True)
    real = table([np.ones(len(designs)) for designs in found], bool)
    knee_room = table([[design.knee_room for design in designs] for designs in found], bool)
    margins = table([[_margin_cells(d, kind) for d in designs] for designs, kind in pairs])
    return Stock(Styles(*map(table, zip(*styles, strict=True))), real, knee_room, margins)
