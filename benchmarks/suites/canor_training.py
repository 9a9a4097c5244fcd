"""The train steps of canor/default from one that decodes up to the next, on a synthetic batch."""

from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
import optax

from benchmarks.baselines.canor import Step, make_loss
from benchmarks.baselines.optimizer import Trainer
from benchmarks.baselines.transformer import tensors
from benchmarks.machine import jit_step
from benchmarks.race import Race, Side, race, relative_difference
from jaxgen.canor.config import Config
from jaxgen.canor.model.blobs import Cloud
from jaxgen.canor.model.trained import Statistics
from jaxgen.canor.task import Example, draw_turns, make_task
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from jaxgen.mesh.parts import unit
from jaxgen.training.optimizer import make_optimizer
from jaxgen.training.step import TrainState, make_step

# Changes nothing, and keeps the gradient where the check can read it.
_KEEP_GRADIENT = optax.GradientTransformation(optax.tree.zeros_like, lambda g, *_: (g, g))


def _batch(rng: np.random.Generator, config: Config) -> Example:
    """Ellipsoids, each stretched anew in every frame."""
    size, data = config.train.batch_size, config.data
    radii = rng.uniform(0.25, 0.6, (size, data.frames, 1, 3))

    def surface(radii: np.ndarray, count: int) -> Cloud:
        ways = unit(rng.normal(size=(size, *[1] * (radii.ndim - 3), count, 3)))
        return Cloud(np.float32(ways * radii), np.float32(unit(ways / radii)))

    queries = np.float32(rng.uniform(-0.6, 0.6, (size, 2, data.queries, 3)))
    return Example(
        surface(radii, config.encoder.points),
        np.arange(size) > 0,
        surface(radii[:, 0], data.surface_points),
        queries,
        np.linalg.norm(queries / radii[:, 1:2], axis=-1) < 1,
    )


def _weights(rng: np.random.Generator, shapes: Any) -> Any:
    """Unlike a new model's, none is zero, so every gradient has something to check."""

    def draw(path: Any, leaf: Any) -> np.ndarray:
        spread = 0.5 / np.sqrt(leaf.shape[-2]) if path[-1].key == "kernel" else 0.1
        return np.float32(rng.normal(path[-1].key == "scale", spread, leaf.shape))

    return jax.tree.map_with_path(draw, shapes)


def _key(number: int) -> jax.Array:
    """The key that `make_step` gives that step, under seed 0."""
    return jax.random.fold_in(jax.random.split(jax.random.key(0))[1], number)


class Contest:
    """Each side runs a cycle of steps, and gives the last one's loss and gradient."""

    def __init__(self, config: Config) -> None:
        rng, self._config = np.random.default_rng(0), config
        anchors = rng.uniform(-0.4, 0.4, (config.encoder.blobs, 3))
        self._statistics = Statistics(tuple(map(tuple, anchors.tolist())), "synthetic")
        self._task = make_task(config, self._statistics)
        self._params = _weights(rng, jax.eval_shape(self._task.init, jax.random.key(0)))
        self._batch = _batch(rng, config)
        # From step 1, so that the last step is the one that decodes.
        self._numbers = range(1, config.loss.decode_every + 1)

    def ours(self) -> Side:
        train, batch = self._config.train, jax.device_put(self._batch)
        optimizer = optax.chain(_KEEP_GRADIENT, make_optimizer(train))
        step = make_step(
            self._task, optimizer, ema_decay=train.ema_decay, accumulate=train.accumulate
        )
        step = jit_step(step)
        moments = jax.jit(optimizer.init)(self._params)
        state = jax.device_put(
            TrainState(np.int32(1), np.uint32(0), self._params, self._params, moments)
        )

        def cycle() -> Any:
            nonlocal state
            for _ in self._numbers:
                state, metrics = step(state, batch)
            return metrics["loss"], metrics["gradient_norm"], state.optimizer[0]

        return cycle

    def _turns(self, number: int) -> np.ndarray:
        """What `make_step` and the task draw at that step."""
        size, parts = self._config.train.batch_size, self._config.train.accumulate
        keys = jax.random.split(_key(number), parts) if parts > 1 else [_key(number)]
        turns = [[draw_turns(k) for k in jax.random.split(part, size // parts)] for part in keys]
        return np.array(turns).swapaxes(0, 1).reshape(size, 4, 3, 3)

    def losses(self) -> tuple[float, float]:
        """Ours and PyTorch's, at a step that decodes, for a config that does not accumulate."""
        number = self._numbers[-1]
        ours = jax.jit(self._task.loss)(self._params, _key(number), self._batch, number)[0]
        step = Step(tensors(self._batch), number, tensors(self._turns(number)))
        theirs = make_loss(self._config, self._statistics, compiled=False)
        return float(ours), float(theirs(tensors(self._params), step))

    def theirs(self, *, compiled: bool) -> Side:
        trainer, batch = Trainer(self._params, self._config.train), tensors(self._batch)
        loss = make_loss(self._config, self._statistics, compiled=compiled)
        steps = [Step(batch, number, tensors(self._turns(number))) for number in self._numbers]

        def cycle() -> Any:
            for step in steps:
                metrics = trainer.step(loss, [step])
            gradient = jax.tree.map(lambda leaf: leaf.grad, trainer.params)
            return metrics["loss"], metrics["gradient_norm"], gradient

        return cycle


def difference(ours: list[np.ndarray], theirs: list[np.ndarray]) -> float:
    """In the loss, the gradient's norm, and its direction, since PyTorch has clipped its own."""
    ours, theirs = (
        [loss, norm, unit(np.concatenate([leaf.ravel() for leaf in gradient]))]
        for loss, norm, *gradient in (ours, theirs)
    )
    return relative_difference(ours, theirs)


def measure() -> Iterator[Race]:
    config = parse(Config, read_config("canor/default", ()))
    contest = Contest(config)
    yield race(
        f"CANOR training, {config.loss.decode_every} steps",
        contest.ours(),
        eager=contest.theirs(compiled=False),
        compiled=contest.theirs(compiled=True),
        aims=(1, 1),
        tolerance=3e-3,
        compare=difference,
    )
