"""Guides turn one denoiser into another, so they stack and work under every solver."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, PRNGKeyArray

from jaxgen.checks import check_broadcasts, check_shapes, scalar_of
from jaxgen.diffusion.denoiser import Denoiser
from jaxgen.diffusion.lbfgs import descend, search
from jaxgen.diffusion.schedules import Step, posterior

Guide = Callable[[Denoiser], Denoiser]
Weight = Callable[[Step], ArrayLike]

MEMORY = 10
"""The most steps that `refine_guide` remembers."""


@dataclasses.dataclass(frozen=True)
class _Edit:
    """A guide that only changes the estimate, by `edit(key, x0, step)`.

    `keys(key, step)` gives the denoiser's key and the edit's.
    """

    edit: Callable[[PRNGKeyArray, Array, Step], Array]
    keys: Callable[[PRNGKeyArray, Step], tuple[Any, ...]] = lambda key, step: (key, key)

    def __call__(self, denoiser: Denoiser) -> Denoiser:
        def guided(key: PRNGKeyArray, noisy: Array, step: Step) -> Array:
            denoiser_key, edit_key = self.keys(key, step)
            return self.edit(edit_key, denoiser(denoiser_key, noisy, step), step)

        return guided


def edit_guide(edit: Callable[[Array, Step], Array]) -> Guide:
    """Replace the estimate with `edit(x0, step)`, such as its projection onto constraints."""

    def checked(key: PRNGKeyArray, clean: Array, step: Step) -> Array:
        edited = edit(clean, step)
        check_shapes({"the result of edit": (edited, clean.shape)})
        return edited

    return _Edit(checked)


def keep_known(known: Array, mask: ArrayLike) -> Guide:
    """Hold the entries under `mask` at `known`; the rest is generated to fit them."""

    def hold(clean: Array, step: Step) -> Array:
        check_broadcasts(clean.shape, known=known, mask=mask)
        return jnp.where(mask, known, clean)

    return edit_guide(hold)


def _side_by_side(first: Denoiser, second: Denoiser) -> Callable[..., Any]:
    """Both estimates, in one batch if the two are `Partial`s of one function over like arrays."""
    (ours, structure), (theirs, other) = jax.tree.flatten(first), jax.tree.flatten(second)
    pairs = list(zip(ours, theirs, strict=False))
    alike = isinstance(first, Partial) and structure == other  # type: ignore[operator]
    axes = [None if a is b else 0 for a, b in pairs]
    if not (alike and 0 in axes and all(jnp.shape(a) == jnp.shape(b) for a, b in pairs)):
        return lambda *arguments: (first(*arguments), second(*arguments))
    leaves = [a if a is b else jnp.stack([a, b]) for a, b in pairs]
    return lambda *arguments: jax.vmap(
        lambda each: jax.tree.unflatten(structure, each)(*arguments), (axes,)
    )(leaves)


def classifier_free(unconditional: Denoiser, scale: ArrayLike) -> Guide:
    """Classifier-free guidance (Ho and Salimans 2022). Scale 0 is unconditional, 1 unguided.

    Two denoisers that are `jax.tree_util.Partial`s of one function run as a batch of two, so the
    network is compiled once. At a Python `scale` of 1, the unconditional one doesn't run.
    """

    def guide(denoiser: Denoiser) -> Denoiser:
        if isinstance(scale, int | float) and scale == 1:
            return denoiser
        both = _side_by_side(unconditional, denoiser)

        def guided(key: PRNGKeyArray, noisy: Array, step: Step) -> Array:
            check_broadcasts(noisy.shape, scale=scale)
            base, conditional = both(key, noisy, step)
            return base + scale * (conditional - base)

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
                return scalar_of("energy", energy(clean)), clean

            gradient, clean = jax.grad(score, has_aux=True)(noisy)
            check_broadcasts(noisy.shape, weight=(factor := weight(step)))
            return clean - factor * gradient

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


def strength_weight(strength: ArrayLike) -> Weight:
    """`tilt_weight` without its 1 / alpha.

    That factor is right for a linear energy, but at high noise it throws the estimate far past the
    minimum of a curved one.
    """
    check_shapes({"strength": (strength, "")})
    return lambda step: strength * step.now.sigma**2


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
    minimise = search if line_search else descend
    memory = max(1, min(iterations, MEMORY))

    def refine(key: PRNGKeyArray, clean: Array, step: Step) -> Array:
        cost = objective(key, clean, step)
        return minimise(lambda x: scalar_of("objective's cost", cost(x)), clean, iterations, memory)

    return _Edit(refine, lambda key, step: tuple(jax.random.split(key)))


def during(guide: Guide, active: Callable[[Step], ArrayLike]) -> Guide:
    """Apply `guide` only where `active(step)`, such as `lambda step: step.remaining <= 10`.

    Other steps skip its work, under `vmap` too, as long as the steps themselves are not batched.
    The network is traced once. Round a guide that only edits the estimate it is compiled once too,
    ahead of the branch.
    """

    def either(guided: Any, plain: Any) -> Any:
        return lambda *arguments: jax.lax.cond(active(arguments[-1]), guided, plain, *arguments)

    if isinstance(guide, _Edit):
        idle = _Edit(lambda key, clean, step: clean)
        return _Edit(either(guide.edit, idle.edit), either(guide.keys, idle.keys))

    def limited(denoiser: Denoiser) -> Denoiser:
        once = jax.jit(denoiser)
        return either(guide(once), once)

    return limited
