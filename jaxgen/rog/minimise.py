"""L-BFGS with exactly one evaluation an iteration."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array

_BACKTRACK, _SHORTEST = 0.3, 0.005


def minimise(cost: Callable[[Array], Array], start: Array, iterations: int, memory: int) -> Array:
    """The lowest point found.

    A step that fails is tried shorter in the next iteration. Against a line search, that compiles
    `cost` once, and under `vmap` no sample waits for another's search.
    """
    curvature = optax.scale_by_lbfgs(memory)

    def iterate(_: int, carry: Any) -> Any:
        (point, value, downhill, history), share = carry
        trial = point + share * downhill
        new_value, gradient = jax.value_and_grad(cost)(trial)
        step, new_history = curvature.update(gradient, history, trial)
        step *= -jnp.sign(jnp.vdot(step, gradient))  # The curvature may have come out negative.
        # At a kink no step helps. Taking a very short one anyway brings a new direction.
        take = (new_value < value) | ((share < _SHORTEST) & (new_value < 1.01 * value))
        moved = optax.tree.where(take, (trial, new_value, step, new_history), carry[0])
        return moved, jnp.where(take, 1.0, _BACKTRACK * share)

    first = (start, jnp.float32(jnp.inf), jnp.zeros_like(start), curvature.init(start))
    return jax.lax.fori_loop(0, iterations, iterate, (first, jnp.float32(1)))[0][0]
