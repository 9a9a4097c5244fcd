"""Training examples, each drawn from a seed: a body, some of its poses, and new points on them.

They are centred and scaled here. The task's `augmented` does the rest, on the device.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgen.canor.config import Config
from jaxgen.canor.datasets.generation import creatures
from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.datasets.labels import load_labels
from jaxgen.canor.datasets.queries import Posed, posed_frames, query_set
from jaxgen.canor.datasets.variation import Varier
from jaxgen.canor.model.blobs import Cloud
from jaxgen.canor.model.people import BONES
from jaxgen.canor.task import MOST_BONES, Bones, Example
from jaxgen.data.batches import stack
from jaxgen.mesh.parts import unit
from jaxgen.mesh.surface import Spots
from jaxgen.parallel import Stream

_REST_SHARE = 0.7  # Of sources. Users mostly rig a mesh that stands at rest.


def generate(config: Config) -> list[Individual]:
    """The sculpted individuals that the config adds to the real ones."""
    family, seed = config.data.family, config.train.seed
    return [
        creatures.generated(family, f"generated_{index}", np.random.default_rng([seed, index]))
        for index in range(config.data.generated)
    ]


class _Recorded:
    """An individual whose frames are used as they are, so that their labels can be made ahead."""

    def __init__(self, individual: Individual, config: Config, cache: Path) -> None:
        self._frames, self._data = posed_frames(individual), config.data
        self._labels = load_labels(individual.name, self._frames, config.data, cache)

    def frames(self, rng: np.random.Generator, chosen: np.ndarray) -> list[Posed]:
        return [self._frames[index] for index in chosen]

    def labelled(self, rng: np.random.Generator, posed: Posed, frame: int) -> tuple[Any, Any]:
        number = int(rng.integers(self._data.query_sets))
        inside = np.unpackbits(self._labels[frame, number], axis=-1, count=self._data.queries)
        return query_set(posed, frame, number, self._data), inside.view(bool)


class _Varied:
    """An individual whose skeleton gives each example a new body, which is then tested afresh."""

    def __init__(self, individual: Individual, varier: Varier, config: Config) -> None:
        self._rest, self._varier, self._data = Posed(individual.frames[0]), varier, config.data

    def frames(self, rng: np.random.Generator, chosen: np.ndarray) -> list[Posed]:
        shapes = map(self._rest.shape.moved, self._varier.frames(rng, chosen))
        return [Posed(shape, self._rest, of_that_body=False) for shape in shapes]

    def labelled(self, rng: np.random.Generator, posed: Posed, frame: int) -> tuple[Any, Any]:
        queries = posed.queries(rng, self._data)
        return queries, posed.shape.contains(queries.reshape(-1, 3)).reshape(2, -1)


class Examples:
    """An endless source: an example depends on its index and the seed alone.

    Inside labels are read from the folder `cache`, or made there now.
    """

    def __init__(
        self,
        real: Sequence[Individual],
        generated: Sequence[Individual],
        config: Config,
        cache: Path,
    ) -> None:
        self._individuals, self._config, data = [*real, *generated], config, config.data
        share = data.generated_share if generated else 0
        self._chances = [(1 - share) / len(real)] * len(real)
        self._chances += [share / max(len(generated), 1)] * len(generated)
        varies = data.reshape or data.postures or any(data.bend)
        self._bodies: list[_Varied | _Recorded] = [
            _Varied(one, Varier(one, one.skeleton, data), config)
            if one.skeleton and varies
            else _Recorded(one, config, cache)
            for one in self._individuals
        ]

    def _chosen(self, rng: np.random.Generator, individual: Individual) -> np.ndarray:
        count, wanted = len(individual.frames), self._config.data.frames
        chosen = np.resize(rng.choice(count, min(wanted, count), replace=False), wanted)
        if individual.matched and rng.random() < _REST_SHARE:
            chosen = np.where(chosen == 0, chosen[0], chosen)
            chosen[0] = 0
        return chosen

    def stream(self, *, label_every: int = 1) -> Stream:
        """The examples in turn, labelled in one step of every `label_every`."""

        def read(step: int, positions: np.ndarray) -> Example:
            labelled = step % label_every == 0
            return stack([self.draw(index, labelled=labelled) for index in positions.tolist()])

        return Stream(read)

    def draw(self, index: int, *, labelled: bool = True) -> Example:
        """Unless `labelled`, the part that only the decoder reads is left zero."""
        config, data = self._config, self._config.data
        rng = np.random.default_rng([config.train.seed, index])
        which = rng.choice(len(self._individuals), p=self._chances)
        body, matched = self._bodies[which], self._individuals[which].matched
        chosen = self._chosen(rng, self._individuals[which])
        frames, stretch = body.frames(rng, chosen), np.exp(rng.normal(0, data.stretch, 3))

        def stretched(posed: Posed) -> Posed:
            """For its areas. Unstretched, they are known from earlier examples."""
            if not data.stretch:
                return posed
            return Posed(posed.shape.moved(posed.shape.vertices @ (posed.upright.T * stretch)))

        source = stretched(frames[0])
        scales = stretch / source.size

        def placed(posed: Posed, points: np.ndarray) -> np.ndarray:
            return points @ (posed.upright.T * scales)

        def cloud(posed: Posed, spots: Spots) -> tuple[np.ndarray, np.ndarray]:
            points, normals = spots.on(posed.shape.vertices)
            normals = normals @ (posed.upright.T / stretch)
            return placed(posed, points), unit(normals) if data.stretch else normals

        spots = source.spots(config.encoder.points, rng)
        others = (spots if matched else stretched(f).spots(len(spots[0]), rng) for f in frames[1:])
        points, normals = np.stack(list(map(cloud, frames, [spots, *others])), axis=1)
        middles = np.full((1, points.shape[1]), 1 / points.shape[1]) @ points
        surface = tuple(np.zeros((2, data.surface_points, 3)))
        queries, inside = np.zeros((2, data.queries, 3)), np.zeros((2, data.queries), bool)
        if labelled:
            more, facing = cloud(frames[0], source.spots(data.surface_points, rng))
            queries, inside = body.labelled(rng, frames[1], int(chosen[1]))
            surface, queries = (more - middles[0], facing), placed(frames[1], queries) - middles[1]

        rows = [x.astype(np.float32) for x in (points - middles, normals, *surface, queries)]
        bones = None
        if config.loss.bones or config.loss.person:
            one, joints = self._individuals[which], np.zeros((len(frames), len(BONES), 3))
            if one.person:
                joints = np.array([placed(f, f.shape.vertices[-len(BONES) :]) for f in frames])
            owners = (
                spots.of(one.skeleton.weights).argmax(axis=1)
                if one.skeleton
                else 0 * points[0, :, 0]
            )
            flags = np.array(one.skeleton is not None), np.array(one.person)
            bones = Bones(*flags, np.int32(owners % MOST_BONES), np.float32(joints - middles))  # type: ignore[arg-type]
        parts = Cloud(*rows[:2]), np.array(matched), Cloud(*rows[2:4]), rows[4], inside, bones
        return Example(*parts)  # type: ignore[arg-type]
