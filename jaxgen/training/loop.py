"""The training loop."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import chex
import jax
import numpy as np
from jax.sharding import Mesh

from jaxgen.errors import require
from jaxgen.parallel.mesh import by_batch, data_mesh, replicated
from jaxgen.training import workdir as runs
from jaxgen.training.config import TrainConfig
from jaxgen.training.log import open_log
from jaxgen.training.optimizer import make_optimizer
from jaxgen.training.step import Metrics, Task, TrainState, init_state, make_step


def _mean(history: Sequence[Metrics]) -> dict[str, float]:
    history = jax.device_get(history)
    return {name: float(np.mean([metrics[name] for metrics in history])) for name in history[0]}


def _validator(
    task: Task, batch_at: Callable[[int], Any], batches: int, mesh: Mesh
) -> Callable[[TrainState], dict[str, float]]:
    """Score the averaged weights on the same batches and noise each time, so scores compare."""

    @functools.partial(jax.jit, in_shardings=(replicated(mesh), by_batch(mesh), None))
    def score(state: TrainState, batch: Any, index: int) -> Metrics:
        loss, metrics = task.loss(state.ema, jax.random.key(index), batch, state.step)
        return {"loss": loss, **metrics}

    return lambda state: _mean([score(state, batch_at(index), index) for index in range(batches)])


def fit(
    task: Task,
    batch_at: Callable[[int], Any],
    config: TrainConfig,
    workdir: str | Path,
    *,
    validation_at: Callable[[int], Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    on_checkpoint: Callable[[TrainState], None] | None = None,
    mesh: Mesh | None = None,
) -> TrainState:
    """Train to `config.steps`, going on from the newest checkpoint in `workdir` if it has one.

    `batch_at(step)` must depend on the step alone: a resumed run then ends bit-identical to an
    unbroken one. `settings` is whatever else defines the run, as JSON; resuming with different
    ones is refused. `on_checkpoint(state)` runs at every save, to export the weights.
    """
    workdir, mesh = Path(workdir), data_mesh() if mesh is None else mesh
    require(
        config.batch_size % mesh.size == 0,
        f"train.batch_size ({config.batch_size}) must be a multiple of the {mesh.size} devices",
    )
    chex.assert_trees_all_equal_shapes(jax.tree.map(lambda x: x[0], batch_at(0)), task.batch_spec)
    runs.claim(workdir, config, settings or {})

    optimizer, whole = make_optimizer(config), replicated(mesh)
    initial = functools.partial(init_state, task, optimizer, config.seed)
    train_step = jax.jit(
        make_step(task, optimizer, ema_decay=config.ema_decay, accumulate=config.accumulate),
        in_shardings=(whole, by_batch(mesh)),
        out_shardings=whole,
        donate_argnums=0,
    )
    validate = validation_at and _validator(task, validation_at, config.validation_batches, mesh)
    export = on_checkpoint or (lambda state: None)

    with runs.open_checkpoints(workdir, config.keep_checkpoints) as checkpoints:
        if checkpoints.latest_step() is None:
            state = jax.jit(initial, out_shardings=whole)()
        else:
            state = runs.restore(checkpoints, jax.eval_shape(initial), whole)
            print(f"resuming from step {int(state.step)}", flush=True)
            export(state)  # The run may have died between its save and its export.

        recent: list[Metrics] = []
        with open_log(workdir, int(state.step), config.steps) as log:
            for step in range(int(state.step) + 1, config.steps + 1):
                state, metrics = train_step(state, batch_at(step - 1))
                recent.append(metrics)
                log.advance(step)
                logs, validates, saves = (
                    step % every == 0 or step == config.steps
                    for every in (config.log_every, config.validate_every, config.checkpoint_every)
                )
                if logs or validates or saves:
                    means, recent = _mean(recent), []
                    require(
                        bool(np.isfinite(means["loss"] + means["gradient_norm"])),
                        f"{workdir}: the loss was no longer finite by step {step}; the checkpoints "
                        "are from before that. Try a lower train.learning_rate",
                    )
                    log.train(step, means)
                if validates and validate:
                    log.validation(step, validate(state))
                if saves:
                    runs.save(checkpoints, state)
                    export(state)
    return state
