"""PhyScene's energies and pushes as guides for the core's sampler."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from jaxgen.diffusion import (
    Guide,
    Step,
    during,
    edit_guide,
    energy_guide,
    keep_known,
    mean_shift_weight,
)
from jaxgen.physcene.codec import POSITION, Rows
from jaxgen.physcene.energies import paper_energy
from jaxgen.physcene.layout import Floor, Layout
from jaxgen.physcene.model import Model
from jaxgen.physcene.projection import nudge

Energy = Callable[[Layout, Floor], Float[Array, ""]]
"""A differentiable score of a layout, in the floor's own frame; lower is better."""


class Known(NamedTuple):
    """Parts of a layout to keep: the slots whose category stays, and those whose box stays too."""

    layout: Layout
    categories: Bool[Array, " slots"]
    boxes: Bool[Array, " slots"]


def paper_guide(model: Model, floor: Floor) -> Guide:
    """The paper's shift of each step's mean, by variance times the gradient of its three terms.

    Like the authors' code, it acts only on the last steps. Earlier, boxes are blends of several
    places, and a step is wide enough to throw them through a wall.
    """
    config = model.config.paper_guidance

    def energy(clean: Rows) -> Array:
        return paper_energy(model.codec.decode(clean, floor), floor, config)

    guide = energy_guide(energy, mean_shift_weight(1.0))
    return during(guide, lambda step: step.now.ratio < config.below_ratio)


def push_guide(model: Model, floor: Floor) -> Guide:
    """Push each estimate's boxes apart once the noise is low. It needs no backward pass."""
    codec, config = model.codec, model.config.full_guidance

    def push(clean: Rows, step: Step) -> Rows:
        layout = codec.decode(clean, floor)
        shift = nudge(layout, floor, model.catalogue, config).boxes.xy - layout.boxes.xy
        return clean.at[:, POSITION].add(layout.present[:, None] * shift / codec.metres(floor))

    return during(edit_guide(push), lambda step: step.now.ratio < config.push_below_ratio)


def user_guide(model: Model, floor: Floor, energy: Energy, strength: ArrayLike) -> Guide:
    """Lean toward layouts of low energy, as the density p(layout) exp(-strength x energy) does.

    The weight is `tilt_weight`'s, without its 1 / alpha: that is right for a linear energy, but at
    high noise it throws the estimate far past the minimum of a curved one.
    """
    return energy_guide(
        lambda clean: energy(model.codec.decode(clean, floor), floor),
        lambda step: strength * step.now.sigma**2,
    )


def known_guide(model: Model, floor: Floor, known: Known) -> Guide:
    is_class = np.arange(model.codec.shape[1]) >= model.codec.geometry_width
    mask = known.boxes[:, None] | (known.categories[:, None] & jnp.asarray(is_class))
    return keep_known(model.codec.encode(known.layout, floor), mask)
