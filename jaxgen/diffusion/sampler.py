"""The reverse process."""

from typing import Any

import jax
from jaxtyping import Array, PRNGKeyArray

from jaxgen.checks import check_broadcasts, check_key, check_shapes
from jaxgen.diffusion.denoiser import Denoiser
from jaxgen.diffusion.schedules import Step
from jaxgen.diffusion.solvers import Solver
from jaxgen.errors import require


def sample(
    key: PRNGKeyArray, denoiser: Denoiser, solver: Solver, steps: Step, shape: tuple[int, ...]
) -> Array:
    """Draw one sample of `shape` from standard normal noise, in a single `lax.scan`.

    >>> from jaxgen.diffusion import cosine_schedule, ddim, uniform_steps
    >>> always_two = lambda key, x_t, step: 0 * x_t + 2
    >>> sample(jax.random.key(0), always_two, ddim(), uniform_steps(cosine_schedule(), 4), (2,))
    Array([2., 2.], dtype=float32)
    """
    check_key(key)
    usable = hasattr(solver, "init") and hasattr(solver, "step")
    require(usable, f"solver must be a Solver(init, step), such as ddim(), not {solver!r}")
    require(isinstance(steps, Step), "steps must be a Step, such as uniform_steps(schedule, 20)")
    check_shapes({"steps.remaining": (steps.remaining, "steps")})
    start_key, loop_key = jax.random.split(key)
    keys = jax.vmap(lambda n: jax.random.split(jax.random.fold_in(loop_key, n)))(steps.remaining)

    def advance(carry: tuple[Any, Array], each: tuple[Step, Array]) -> tuple[Any, None]:
        (state, noisy), (step, (denoiser_key, solver_key)) = carry, each
        clean = denoiser(denoiser_key, noisy, step)
        check_broadcasts(noisy.shape, **{"the denoiser's estimate": clean})
        state, moved = solver.step(solver_key, state, noisy, clean, step)
        check_shapes({"the solver's x_next": (moved, noisy.shape)})
        return (state, moved), None

    noise = jax.random.normal(start_key, shape)
    (_, result), _ = jax.lax.scan(advance, (solver.init(noise), noise), (steps, keys))
    return result
