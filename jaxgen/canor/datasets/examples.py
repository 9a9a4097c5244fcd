"""Training examples, each made afresh from a seed: a new body, new poses and new points."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen.canor.config import SIZE, Config, DataConfig
from jaxgen.canor.datasets.generation import creatures
from jaxgen.canor.datasets.generation.sculpt import sculpt
from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.datasets.variation import Varier
from jaxgen.canor.model.blobs import Cloud
from jaxgen.canor.pipeline.frame import righting
from jaxgen.canor.task import Example
from jaxgen.data.batches import stack
from jaxgen.mesh.parts import unit
from jaxgen.mesh.surface import Shape
from jaxgen.parallel import Stream

_REST_SHARE = 0.7  # Of sources. Users mostly rig a mesh that stands at rest.
_ROUGH_SHARE = 0.15  # Of frames, whose normals are as noisy as those estimated from a scan.
_SHIFT = 0.02
_MARGIN = 0.05


def generate(config: Config) -> list[Individual]:
    """The sculpted individuals that the config adds to the real ones."""
    plan, seed = creatures.FAMILIES[config.data.family], config.train.seed
    plans = (plan(np.random.default_rng([seed, index])) for index in range(config.data.generated))
    return [sculpt(f"generated_{i}", limbs, creatures.CELL) for i, limbs in enumerate(plans)]


def _queries(
    rng: np.random.Generator, shape: Shape, points: np.ndarray, config: DataConfig
) -> np.ndarray:
    count, low, high = config.queries, shape.vertices.min(axis=0), shape.vertices.max(axis=0)
    offsets = unit(rng.normal(size=(count, 3))) * rng.exponential(config.near, (count, 1))
    spread = rng.uniform(low - _MARGIN, high + _MARGIN, (count, 3))
    return np.array([spread, rng.choice(points, count) + offsets])


class Examples:
    """An endless source: an example depends on its index and the seed alone."""

    def __init__(
        self, real: Sequence[Individual], generated: Sequence[Individual], config: Config
    ) -> None:
        self._individuals, self._config, data = [*real, *generated], config, config.data
        share = data.generated_share if generated else 0
        self._chances = [(1 - share) / len(real)] * len(real)
        self._chances += [share / max(len(generated), 1)] * len(generated)
        varies = data.reshape or data.postures or any(data.bend)
        self._variers = [
            Varier(one, one.skeleton, data) if one.skeleton and varies else None
            for one in self._individuals
        ]

    def _shapes(self, rng: np.random.Generator) -> tuple[list[Shape], bool]:
        which = rng.choice(len(self._individuals), p=self._chances)
        individual, varier = self._individuals[which], self._variers[which]
        count, wanted = len(individual.frames), self._config.data.frames
        chosen = np.resize(rng.choice(count, min(wanted, count), replace=False), wanted)
        if individual.matched and rng.random() < _REST_SHARE:
            chosen = np.where(chosen == 0, chosen[0], chosen)
            chosen[0] = 0
        if varier is None:
            shapes = [individual.frames[index] for index in chosen]
        else:
            shapes = [individual.frames[0].moved(frame) for frame in varier.frames(rng, chosen)]
        if individual.matched:
            rest = individual.frames[0]
            few = rest.spots(128, np.random.default_rng(0))
            turns = [righting(few.of(rest.vertices), few.of(s.vertices)) for s in shapes]
            shapes = [s.moved(s.vertices @ turn.T) for s, turn in zip(shapes, turns, strict=True)]
        return shapes, individual.matched

    def stream(self, *, label_every: int = 1) -> Stream:
        """The examples in turn, labelled in one step of every `label_every`."""

        def read(step: int, positions: np.ndarray) -> Example:
            labelled = step % label_every == 0
            return stack([self.draw(index, labelled=labelled) for index in positions.tolist()])

        return Stream(read)

    def draw(self, index: int, *, labelled: bool = True) -> Example:
        """Unless `labelled`, the costly part that only the decoder reads is left zero."""
        config, data = self._config, self._config.data
        rng = np.random.default_rng([config.train.seed, index])
        shapes, matched = self._shapes(rng)
        stretch = np.exp(rng.normal(0, data.stretch, 3))
        mirror = (-1 if data.mirror and rng.random() < 0.5 else 1, 1, 1)
        shapes = [shape.moved(shape.vertices * stretch) for shape in shapes]
        source = shapes[0]
        scale = SIZE / np.sqrt(source.areas.sum()) * np.exp(rng.normal(0, 0.03))
        spots = source.spots(config.encoder.points, rng)
        tilts = rng.normal(size=(len(shapes), 3)) * data.turn * rng.random((len(shapes), 1)) * 2
        shares = np.r_[0.4, np.ones(len(shapes) - 1)]
        turns = Rotation.from_rotvec(tilts * shares[:, None]).as_matrix()

        clouds = []
        for frame, (shape, turn) in enumerate(zip(shapes, turns, strict=True)):
            if frame and not matched:
                spots = shape.spots(config.encoder.points, rng)
            middle = spots.of(shape.vertices).mean(axis=0) + rng.normal(0, _SHIFT / scale, 3)
            shapes[frame] = shape.moved((shape.vertices - middle) @ (scale * turn.T))
            clouds.append(spots.on(shapes[frame].vertices))
        points, normals = map(np.array, zip(*clouds, strict=True))
        rough = rng.random((len(shapes), 1, 1)) < _ROUGH_SHARE
        normals = unit(normals + rough * rng.normal(0, rng.uniform(0, 0.4), normals.shape))
        surface = tuple(np.zeros((2, data.surface_points, 3)))
        queries, inside = np.zeros((2, data.queries, 3)), np.zeros((2, data.queries), bool)
        if labelled:
            surface = source.spots(data.surface_points, rng).on(shapes[0].vertices)
            queries = _queries(rng, shapes[1], points[1], data)
            inside = shapes[1].contains(queries.reshape(-1, 3)).reshape(2, -1)

        rows = [(x * mirror).astype(np.float32) for x in (points, normals, *surface, queries)]
        return Example(Cloud(*rows[:2]), np.array(matched), Cloud(*rows[2:4]), rows[4], inside)  # type: ignore[arg-type]
