"""L-BFGS with exactly one evaluation an iteration."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array

from jaxgen.diffusion.lbfgs import Curvature

_BACKTRACK, _SHORTEST = 0.3, 0.005


def minimise(cost: Callable[[Array], Array], start: Array, iterations: int, memory: int) -> Array:
    """The lowest point found.

    A step that fails is tried shorter in the next iteration. Against a line search, that compiles
    `cost` once, and under `vmap` no sample waits for another's search.
    """
    evaluate = jax.value_and_grad(lambda point: cost(point.reshape(start.shape)))

    def iterate(turn: Array, carry: Any) -> Any:
        (point, value, gradient), curvature, share = carry
        probe = 1 / jnp.sqrt(jnp.maximum(jnp.vdot(gradient, gradient), 1))
        step = share * jnp.where(turn == 1, probe, 1) * curvature.downhill(gradient)
        new_value, new_gradient = evaluate(point + step)
        # At a kink no step helps. Taking a very short one anyway brings a new direction.
        take = (new_value < value) | ((share < _SHORTEST) & (new_value < 1.01 * value))
        return (
            optax.tree.where(take, (point + step, new_value, new_gradient), carry[0]),
            curvature.remember(turn, step, new_gradient - gradient),
            jnp.where(take, 1.0, _BACKTRACK * share),
        )

    first = start.ravel(), jnp.float32(jnp.inf), jnp.zeros(start.size)
    carry = first, Curvature.unknown(memory, start.size), jnp.float32(1)
    return jax.lax.fori_loop(0, iterations, iterate, carry)[0][0].reshape(start.shape)
