"""A user's energy, as a guide for the core's sampler."""

from collections.abc import Callable

from jaxtyping import Array, ArrayLike, Float

from jaxgen import diffusion
from jaxgen.diffusion.guidance import strength_weight
from jaxgen.rog.model.samples import Keyframes, Request, decode_sample, keyframes_of
from jaxgen.rog.model.trained import Model

Energy = Callable[[Keyframes], Float[Array, ""]]
"""A differentiable score of a clip; lower is better."""


def energy_guide(
    model: Model, request: Request, energy: Energy, strength: ArrayLike = 1.0
) -> diffusion.Guide:
    """Lean toward clips of low energy, as the density p(clip) exp(-strength x energy) does."""

    def score(clean: Array) -> Array:
        return energy(keyframes_of(model, decode_sample(model, clean, request), request))

    return diffusion.energy_guide(score, strength_weight(strength))
