"""The one contract between networks, guides and solvers: a function that estimates x0."""

from collections.abc import Callable
from typing import Literal

from jaxtyping import Array, PRNGKeyArray

from jaxgen.diffusion.schedules import Level, Step

Predicts = Literal["eps", "x0", "v"]

Denoiser = Callable[[PRNGKeyArray, Array, Step], Array]
"""`(key, x_t, step) -> x0` for one sample."""


def to_clean(output: Array, noisy: Array, level: Level, *, predicts: Predicts) -> Array:
    """The x0 that a network's output stands for."""
    if predicts == "eps":
        return (noisy - level.sigma * output) / level.alpha
    if predicts == "v":
        return level.alpha * noisy - level.sigma * output
    if predicts == "x0":
        return output
    raise ValueError(f"predicts must be 'eps', 'x0' or 'v', not {predicts!r}")


def as_denoiser(net: Callable[[Array, Level], Array], *, predicts: Predicts) -> Denoiser:
    """Wrap `net(x_t, level)`, which predicts the noise, x0 or v (Salimans and Ho 2022)."""

    def denoiser(key: PRNGKeyArray, noisy: Array, step: Step) -> Array:
        return to_clean(net(noisy, step.now), noisy, step.now, predicts=predicts)

    return denoiser
