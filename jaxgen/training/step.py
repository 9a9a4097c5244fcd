"""The pure part of training."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, PRNGKeyArray

from jaxgen.checks import check_not_key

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
    check_not_key(seed)
    params = task.init(jax.random.split(jax.random.key(seed))[0])
    ema = jax.tree.map(jnp.copy, params)
    return TrainState(jnp.int32(0), jnp.uint32(seed), params, ema, optimizer.init(params))


def _gradient(
    task: Task, params: Any, key: PRNGKeyArray, batch: Any, step: Array, parts: int
) -> Any:
    """`((loss, metrics), gradient)`, as the mean over `parts` of the batch that run in turn."""
    gradient = jax.value_and_grad(task.loss, has_aux=True)
    if parts == 1:
        return gradient(params, key, batch, step)
    # A part takes every `parts`-th example, so it is spread over the devices as the batch is.
    size = len(jax.tree.leaves(batch)[0]) // parts  # An empty array could not infer it.
    split = jax.tree.map(lambda x: x.reshape(size, parts, *x.shape[1:]).swapaxes(0, 1), batch)

    def add(total: Any, part: tuple[PRNGKeyArray, Any]) -> tuple[Any, Any]:
        scores, grads = gradient(params, *part, step)
        return optax.tree.add_scale(total, 1 / parts, grads), scores

    keys = jax.random.split(key, parts)
    grads, scores = jax.lax.scan(add, optax.tree.zeros_like(params), (keys, split))
    return jax.tree.map(jnp.mean, scores), grads


def make_step(
    task: Task,
    optimizer: optax.GradientTransformation,
    *,
    ema_decay: float = 0.999,
    accumulate: int = 1,
) -> Callable[[TrainState, Any], tuple[TrainState, Metrics]]:
    """Make `(state, batch) -> (state, metrics)`. Jit it with the batch sharded to use a mesh.

    With `accumulate`, the batch runs in that many parts, one after another, in less memory.
    """

    def step(state: TrainState, batch: Any) -> tuple[TrainState, Metrics]:
        key = jax.random.fold_in(jax.random.split(jax.random.key(state.seed))[1], state.step)
        (loss, metrics), grads = _gradient(task, state.params, key, batch, state.step, accumulate)
        updates, optimizer_state = optimizer.update(grads, state.optimizer, state.params)
        params = optax.apply_updates(state.params, updates)
        # The average starts short, so that a brief run's weights are not mostly their first values.
        decay = jnp.minimum(ema_decay, (1 + state.step) / (10 + state.step))
        ema = optax.incremental_update(params, state.ema, 1 - decay)
        metrics = {"loss": loss, "gradient_norm": optax.tree.norm(grads), **metrics}
        return TrainState(state.step + 1, state.seed, params, ema, optimizer_state), metrics

    return step
