"""The pure part of training."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, PRNGKeyArray

Metrics = dict[str, Array]


class Task(NamedTuple):
    """All that the trainer knows of a method.

    `init(key) -> params`. `loss(params, key, batch, step) -> (loss, metrics)`, as means over the
    batch. `batch_spec` is one example as a pytree of `jax.ShapeDtypeStruct`; a batch stacks those.
    """

    init: Callable[[PRNGKeyArray], Any]
    loss: Callable[[Any, PRNGKeyArray, Any, Array], tuple[Array, Metrics]]
    batch_spec: Any


class TrainState(NamedTuple):
    """All that a checkpoint holds. Each step's randomness comes from `seed` and `step`."""

    step: Array
    seed: Array
    params: Any
    ema: Any
    optimizer: Any


def init_state(task: Task, optimizer: optax.GradientTransformation, seed: int) -> TrainState:
    """The state before the first step."""
    params = task.init(jax.random.split(jax.random.key(seed))[0])
    ema = jax.tree.map(jnp.copy, params)
    return TrainState(jnp.int32(0), jnp.uint32(seed), params, ema, optimizer.init(params))


def make_step(
    task: Task, optimizer: optax.GradientTransformation, *, ema_decay: float = 0.999
) -> Callable[[TrainState, Any], tuple[TrainState, Metrics]]:
    """Make `(state, batch) -> (state, metrics)`. Jit it with the batch sharded to use a mesh."""

    def step(state: TrainState, batch: Any) -> tuple[TrainState, Metrics]:
        key = jax.random.fold_in(jax.random.split(jax.random.key(state.seed))[1], state.step)
        (loss, metrics), grads = jax.value_and_grad(task.loss, has_aux=True)(
            state.params, key, batch, state.step
        )
        updates, optimizer_state = optimizer.update(grads, state.optimizer, state.params)
        params = optax.apply_updates(state.params, updates)
        # The average starts short, so that a brief run's weights are not mostly their first values.
        decay = jnp.minimum(ema_decay, (1 + state.step) / (10 + state.step))
        ema = optax.incremental_update(params, state.ema, 1 - decay)
        metrics = {"loss": loss, "gradient_norm": optax.tree.norm(grads), **metrics}
        return TrainState(state.step + 1, state.seed, params, ema, optimizer_state), metrics

    return step
