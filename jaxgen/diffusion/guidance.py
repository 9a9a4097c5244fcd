"""Guides turn one denoiser into another, so they stack and work under every solver."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, PRNGKeyArray

from jaxgen.diffusion.denoiser import Denoiser
from jaxgen.diffusion.lbfgs import descend
from jaxgen.diffusion.schedules import Step, posterior

Guide = Callable[[Denoiser], Denoiser]
Weight = Callable[[Step], ArrayLike]

MEMORY = 10
"""The most steps that `refine_guide` remembers."""


def edit_guide(edit: Callable[[Array, Step], Array]) -> Guide:
    """Replace the estimate with `edit(x0, step)`, such as its projection onto constraints."""
    return lambda denoiser: lambda key, noisy, step: edit(denoiser(key, noisy, step), step)


def keep_known(known: Array, mask: ArrayLike) -> Guide:
    """Hold the entries under `mask` at `known`; the rest is generated to fit them."""
    return edit_guide(lambda clean, step: jnp.where(mask, known, clean))


def classifier_free(unconditional: Denoiser, scale: ArrayLike) -> Guide:
    """Classifier-free guidance (Ho and Salimans 2022). Scale 0 is unconditional, 1 unguided."""

    def guide(denoiser: Denoiser) -> Denoiser:
        def guided(key: PRNGKeyArray, noisy: Array, step: Step) -> Array:
            base = unconditional(key, noisy, step)
            return base + scale * (denoiser(key, noisy, step) - base)

        return guided

    return guide


def energy_guide(energy: Callable[[Array], Array], weight: Weight) -> Guide:
    """Lower `energy(x0)`: subtract `weight(step)` times its gradient with respect to x_t.

    The gradient passes through the denoiser, so it costs one backward pass a step.
    """

    def guide(denoiser: Denoiser) -> Denoiser:
        def guided(key: PRNGKeyArray, noisy: Array, step: Step) -> Array:
            def score(point: Array) -> tuple[Array, Array]:
                clean = denoiser(key, point, step)
                return energy(clean), clean

            gradient, clean = jax.grad(score, has_aux=True)(noisy)
            return clean - weight(step) * gradient

        return guided

    return guide


def mean_shift_weight(scale: ArrayLike) -> Weight:
    """The weight that moves the DDPM mean by `scale` x variance x gradient, as PhyScene does.

    It vanishes on the last step, and is weak when steps are few and long.
    """

    def weight(step: Step) -> Array:
        terms = posterior(step)
        return scale * terms.variance / terms.clean

    return weight


def tilt_weight(scale: ArrayLike) -> Weight:
    """The weight that aims at p(x) exp(-`scale` x energy(x)), whatever the step count.

    By Tweedie's formula it is `scale` x sigma² / alpha. That is exact for Gaussian data and a
    linear energy.
    """
    return lambda step: scale * step.now.sigma * step.now.ratio


def _search(cost: Callable[[Array], Array], start: Array, iterations: int, memory: int) -> Array:
    optimizer = optax.lbfgs(memory_size=memory)
    value_and_grad = optax.value_and_grad_from_state(cost)

    def improve(_: int, carry: tuple[Array, Any]) -> tuple[Any, Any]:
        point, state = carry
        value, grad = value_and_grad(point, state=state)
        update, state = optimizer.update(grad, state, point, value=value, grad=grad, value_fn=cost)
        return optax.apply_updates(point, update), state

    return jax.lax.fori_loop(0, iterations, improve, (start, optimizer.init(start)))[0]


def refine_guide(
    objective: Callable[[PRNGKeyArray, Array, Step], Callable[[Array], Array]],
    iterations: int,
    *,
    line_search: bool = True,
) -> Guide:
    """Improve the estimate by L-BFGS.

    `objective(key, x0, step)` returns the function to minimise. It runs once a step, so it may
    compute a costly target from the first estimate, as ROG's relation model does. Without
    `line_search` it takes the steps of `torch.optim.LBFGS` and keeps the lowest point, which is
    far quicker and does as well on a cost that is nearly quadratic.
    """
    minimise = _search if line_search else descend

    def guide(denoiser: Denoiser) -> Denoiser:
        def guided(key: PRNGKeyArray, noisy: Array, step: Step) -> Array:
            denoiser_key, objective_key = jax.random.split(key)
            clean = denoiser(denoiser_key, noisy, step)
            cost = objective(objective_key, clean, step)
            return minimise(cost, clean, iterations, max(1, min(iterations, MEMORY)))

        return guided

    return guide


def during(guide: Guide, active: Callable[[Step], ArrayLike]) -> Guide:
    """Apply `guide` only where `active(step)`, such as `lambda step: step.remaining <= 10`.

    Other steps skip its work, under `vmap` too, as long as the steps themselves are not batched.
    """

    def limited(denoiser: Denoiser) -> Denoiser:
        guided = guide(denoiser)
        return lambda key, noisy, step: jax.lax.cond(
            active(step), guided, denoiser, key, noisy, step
        )

    return limited
