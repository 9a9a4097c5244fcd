"""Our pushes, and a user's energy, as guides for the core's sampler."""

from collections.abc import Callable

from jaxtyping import Array, ArrayLike, Float

from jaxgen import diffusion
from jaxgen.diffusion import Guide, Step, during, edit_guide
from jaxgen.diffusion.guidance import strength_weight
from jaxgen.physcene.model.codec import POSITION, Rows
from jaxgen.physcene.model.known import Known, decode_known
from jaxgen.physcene.model.layout import Floor, Layout, check_floor
from jaxgen.physcene.model.trained import Model, decode_sample
from jaxgen.physcene.refine.projection import nudge

Energy = Callable[[Layout, Floor], Float[Array, ""]]
"""A differentiable score of a layout, in the floor's own frame; lower is better."""


def push_guide(model: Model, floor: Floor, *, known: Known | None = None) -> Guide:
    """Push each estimate's boxes apart once the noise is low. It needs no backward pass."""
    check_floor(floor)
    config, metres = model.config.full_guidance, model.codec.metres(floor)

    def push(clean: Rows, step: Step) -> Rows:
        layout, needs = decode_known(model, clean, floor, known)
        shift = nudge(layout, floor, model.catalogue, config, needs).boxes.xy - layout.boxes.xy
        return clean.at[:, POSITION].add(layout.present[:, None] * shift / metres)

    return during(edit_guide(push), lambda step: step.now.ratio < config.push_below_ratio)


def energy_guide(model: Model, floor: Floor, energy: Energy, strength: ArrayLike = 1.0) -> Guide:
    """Lean toward layouts of low energy, as the density p(layout) exp(-strength x energy) does."""
    return diffusion.energy_guide(
        lambda clean: energy(decode_sample(model, clean, floor), floor), strength_weight(strength)
    )
