"""The reverse process."""

from typing import Any

import jax
from jaxtyping import Array, PRNGKeyArray

from jaxgen.diffusion.denoiser import Denoiser
from jaxgen.diffusion.schedules import Step
from jaxgen.diffusion.solvers import Solver


def sample(
    key: PRNGKeyArray, denoiser: Denoiser, solver: Solver, steps: Step, shape: tuple[int, ...]
) -> Array:
    """Draw one sample of `shape` from standard normal noise, in a single `lax.scan`.

    >>> from jaxgen.diffusion import cosine_schedule, ddim, uniform_steps
    >>> always_two = lambda key, x_t, step: 0 * x_t + 2
    >>> sample(jax.random.key(0), always_two, ddim(), uniform_steps(cosine_schedule(), 4), (2,))
    Array([2., 2.], dtype=float32)
    """
    start_key, loop_key = jax.random.split(key)
    keys = jax.vmap(lambda n: jax.random.split(jax.random.fold_in(loop_key, n)))(steps.remaining)

    def advance(carry: tuple[Any, Array], each: tuple[Step, Array]) -> tuple[Any, None]:
        (state, noisy), (step, (denoiser_key, solver_key)) = carry, each
        clean = denoiser(denoiser_key, noisy, step)
        return solver.step(solver_key, state, noisy, clean, step), None

    noise = jax.random.normal(start_key, shape)
    (_, result), _ = jax.lax.scan(advance, (solver.init(noise), noise), (steps, keys))
    return result
