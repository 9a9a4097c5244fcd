"""PhyScene's energies and pushes as guides for the core's sampler."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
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
from jaxgen.geometry import Boxes
from jaxgen.nn.hoisting import hoisted
from jaxgen.physcene.config import ModelConfig
from jaxgen.physcene.model.codec import EXTENTS, POSITION, Rows
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.stock import Needs, needs_of
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.paper.energies import paper_energy
from jaxgen.physcene.refine.projection import nudge

_ODDEST = 6.0  # Deviations. The network is shown no kept piece of an odder size.

Energy = Callable[[Layout, Floor], Float[Array, ""]]
"""A differentiable score of a layout, in the floor's own frame; lower is better."""


class Known(NamedTuple):
    """Parts of a layout to keep: the slots whose category stays, and those whose box stays too.

    A box that stays may still be pushed, unless it is `pinned`; then its own `margins` hold.
    """

    layout: Layout
    categories: Bool[Array, " slots"]
    boxes: Bool[Array, " slots"]
    pinned: Bool[Array, " slots"]
    margins: Float[Array, "slots 4"]


def nothing_known(config: ModelConfig) -> Known:
    """As NumPy arrays."""

    def zeros(*shape: int, dtype: type = np.float32) -> Any:
        return np.zeros((config.slots, *shape), dtype)

    none, boxes = zeros(dtype=bool), Boxes(zeros(3), zeros(3), zeros(2))
    layout = Layout(boxes, zeros(dtype=np.int32), zeros(config.code_width), none)
    return Known(layout, none, none, none, zeros(4))


def decode_known(
    model: Model, rows: Rows, floor: Floor, known: Known | None
) -> tuple[Layout, Needs]:
    """An estimate's layout, with pinned boxes exactly as they were given, and its pieces' needs."""
    layout = model.codec.decode(rows, floor)
    if known is None:
        return layout, needs_of(model.stock, layout, model.catalogue)

    def pin(given: Array, drawn: Array) -> Array:
        return jnp.where(known.pinned[:, None], given, drawn)

    layout = layout._replace(boxes=jax.tree.map(pin, known.layout.boxes, layout.boxes))
    needs = needs_of(model.stock, layout, model.catalogue)
    return layout, Needs(pin(known.margins, needs.margins), needs.knee_room, known.pinned)


def paper_guide(model: Model, floor: Floor, known: Known | None = None) -> Guide:
    """The paper's shift of each step's mean, by variance times the gradient of its three terms.

    Like the authors' code, it acts only on the last steps. Earlier, boxes are blends of several
    places, and a step is wide enough to throw them through a wall.
    """
    config = model.config.paper_guidance

    def energy(clean: Rows) -> Array:
        layout, needs = decode_known(model, clean, floor, known)
        return paper_energy(layout, floor, config, needs.margins)

    guide = energy_guide(energy, mean_shift_weight(1.0))
    return during(guide, lambda step: step.now.ratio < config.below_ratio)


def push_guide(model: Model, floor: Floor, known: Known | None = None) -> Guide:
    """Push each estimate's boxes apart once the noise is low. It needs no backward pass."""
    codec, config = model.codec, model.config.full_guidance

    def push(clean: Rows) -> Rows:
        layout, needs = decode_known(model, clean, floor, known)
        shift = nudge(layout, floor, model.catalogue, config, needs).boxes.xy - layout.boxes.xy
        return clean.at[:, POSITION].add(layout.present[:, None] * shift / codec.metres(floor))

    pushed = hoisted(push, codec.spec)

    def edit(clean: Rows, step: Step) -> Rows:
        # `during` would compile the network twice, once in each branch.
        low = step.now.ratio < config.push_below_ratio
        return jax.lax.cond(low, pushed, lambda rows: rows, clean)

    return edit_guide(edit)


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
    rows = model.codec.encode(known.layout, floor)
    return keep_known(rows.at[:, EXTENTS].set(rows[:, EXTENTS].clip(-_ODDEST, _ODDEST)), mask)
