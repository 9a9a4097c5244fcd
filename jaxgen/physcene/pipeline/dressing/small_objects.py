"""Put small things on furniture, as many and of such kinds as ProcTHOR's houses have."""

import bisect
import dataclasses
import functools
import itertools
import math
from collections.abc import Container
from pathlib import Path

import numpy as np

from jaxgen.io.documents import naming, parse, read_json, require_format
from jaxgen.physcene.furniture.library import BROADER, Library, kin_of
from jaxgen.physcene.furniture.piece import Surface, Vector
from jaxgen.physcene.pipeline.dressing.placement import Placer
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

FORMAT = "jaxgen.tabletops/1"
SHIPPED = Path(__file__).parents[2] / "weights" / "tabletops.json"

_TRIES = 12
_FACING = {"television", "laptop", "alarm_clock", "toaster"}  # They face as their support does.
_SINGLE = _FACING | {"desk_lamp"}


@dataclasses.dataclass(frozen=True)
class Support:
    """How many supports of a category held 0, 1, 2... things, and how many of each kind in all."""

    counts: tuple[int, ...]
    kinds: dict[str, int]


@dataclasses.dataclass(frozen=True)
class Tabletops:
    supports: dict[str, Support]
    sizes: dict[str, tuple[Vector, ...]]
    format: str = FORMAT


@functools.cache
def read_tabletops(path: Path = SHIPPED) -> Tabletops:
    with naming(path):
        document = read_json(path)
        require_format(document, FORMAT)
        return parse(Tabletops, document)


def _choose(rng: np.random.Generator, weights: list[float] | tuple[int, ...]) -> int:
    totals = list(itertools.accumulate(weights))
    return bisect.bisect_right(totals, rng.random() * totals[-1])


def _lay(
    rng: np.random.Generator,
    placer: Placer,
    support: SceneObject,
    surfaces: list[Surface],
    kinds: list[str],
    library: Library,
) -> None:
    sizes = read_tabletops().sizes
    areas = [(s.xs[1] - s.xs[0]) * (s.ys[1] - s.ys[0]) for s in surfaces]
    for kind in sorted(kinds, key=lambda kind: -math.prod(sizes[kind][0][:2])):
        for _ in range(_TRIES):
            size = sizes[kind][rng.integers(len(sizes[kind]))]
            turn = 0.0 if kind in _FACING else rng.uniform(-math.pi, math.pi)
            if spot := placer.spot(support, surfaces[_choose(rng, areas)], size, turn):
                designs = library.designs(kind)
                placer.lay(support, spot, kind, size, turn, designs[rng.integers(len(designs))])
                break


def with_small_objects(
    rng: np.random.Generator, scene: Scene, library: Library, forbidden: Container[str] = ()
) -> Scene:
    """Lay things on each piece that has an open surface and holds nothing yet.

    One that finds no place is left out.
    """
    placer, loaded = Placer(scene, rng.random), {item.on for item in scene.objects}
    for item in scene.objects:
        kin = kin_of(item.category) or ""
        habit = read_tabletops().supports.get(BROADER.get(kin, kin))
        if habit is None or not item.on_floor or item.id in loaded:
            continue
        if surfaces := [surface for surface in item.built.surfaces if not surface.shut]:
            names, weights = list(habit.kinds), tuple(habit.kinds.values())
            drawn = [names[_choose(rng, weights)] for _ in range(_choose(rng, habit.counts))]
            fresh = (k for i, k in enumerate(drawn) if not (k in _SINGLE and k in drawn[:i]))
            _lay(rng, placer, item, surfaces, [k for k in fresh if k not in forbidden], library)
    return placer.scene()
