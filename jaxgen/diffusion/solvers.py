"""Rules that take x_t one step down, given the estimate of x0."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from jaxgen.diffusion.schedules import Step, posterior


class Solver(NamedTuple):
    """`init(x_T) -> state` and `step(key, state, x_t, x0, step) -> (state, x_next)`.

    The state is any pytree: a multistep solver keeps earlier estimates in it.
    """

    init: Callable[[Array], Any]
    step: Callable[[PRNGKeyArray, Any, Array, Array, Step], tuple[Any, Array]]


def ddim(eta: float = 0.0) -> Solver:
    """DDIM (Song et al. 2021, equation 12): deterministic at `eta` 0, and DDPM at 1."""
    if not 0 <= eta <= 1:
        raise ValueError(f"eta must lie between 0 and 1, not {eta}")

    def advance(
        key: PRNGKeyArray, state: None, noisy: Array, clean: Array, step: Step
    ) -> tuple[None, Array]:
        kept = (step.next.ratio / step.now.ratio) ** 2
        old_noise = (noisy - step.now.alpha * clean) / step.now.sigma
        # Written so that eta = 1 gives sqrt(kept) with no cancellation.
        old_share = jnp.sqrt(1 - eta**2 + eta**2 * kept)
        moved = step.next.alpha * clean + step.next.sigma * old_share * old_noise
        if eta > 0:
            deviation = eta * jnp.sqrt(posterior(step).variance)
            moved += deviation * jax.random.normal(key, noisy.shape, noisy.dtype)
        return state, moved

    return Solver(lambda noisy: None, advance)


def ddpm() -> Solver:
    """Ancestral sampling with the posterior's variance (Ho et al. 2020), at any step count."""
    return ddim(eta=1.0)


def dpm_solver(eta: float = 0.0) -> Solver:
    """DPM-Solver++(2M) (Lu et al. 2022): second order, at one denoiser call a step.

    It is `ddim(eta)` aimed at the estimate extrapolated, along the log noise ratio, to the middle
    of the step. At `eta` 1 that is the paper's SDE solver. The first and last steps are DDIM's.
    """
    first_order = ddim(eta)

    def init(noisy: Array) -> tuple[Array, Array]:
        return jnp.zeros_like(noisy), jnp.float32(jnp.inf)

    def advance(
        key: PRNGKeyArray, state: tuple[Array, Array], noisy: Array, clean: Array, step: Step
    ) -> tuple[tuple[Array, Array], Array]:
        earlier, earlier_length = state
        last = step.next.sigma == 0
        length = jnp.log(step.now.ratio / jnp.where(last, step.now.ratio, step.next.ratio))
        middle = clean + length / (2 * earlier_length) * (clean - earlier)
        return (clean, length), first_order.step(key, None, noisy, middle, step)[1]

    return Solver(init, advance)
