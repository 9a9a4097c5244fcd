"""Start a task from the weights of another model."""

from typing import Any

import jax
from flax import traverse_util
from jaxtyping import PRNGKeyArray

from jaxgen.errors import require
from jaxgen.training.step import Task


def warm_started(task: Task, weights: Any, *, freeze: bool) -> Task:
    """Parameters that `weights` holds start there, and with `freeze` get no gradient."""
    given = traverse_util.flatten_dict(weights, sep="/")
    shapes = traverse_util.flatten_dict(jax.eval_shape(task.init, jax.random.key(0)), sep="/")
    for name, value in given.items():
        fits = name in shapes and shapes[name].shape == value.shape
        require(fits, f"start.model: its {name} does not fit this [model] and data")
    require(not freeze or len(shapes) > len(given), "start.freeze leaves nothing to train")

    def merged(params: Any, taken: Any) -> Any:
        flat = traverse_util.flatten_dict(params, sep="/")
        flat |= {name: taken(name, flat[name]) for name in given}
        return traverse_util.unflatten_dict(flat, sep="/")

    def init(key: PRNGKeyArray) -> Any:
        return merged(task.init(key), lambda name, _: given[name])

    def frozen(params: Any, *rest: Any) -> Any:
        return task.loss(merged(params, lambda _, value: jax.lax.stop_gradient(value)), *rest)

    return Task(init, frozen if freeze else task.loss, task.batch_spec)
