"""Parts of a layout that a draw keeps."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool

from jaxgen.diffusion import Guide, keep_known
from jaxgen.geometry import Boxes
from jaxgen.physcene.config import ModelConfig
from jaxgen.physcene.model.codec import EXTENTS, Rows
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.stock import Needs, needs_of, no_parts
from jaxgen.physcene.model.trained import Model

_ODDEST = 6.0  # Deviations. The network is shown no kept piece of an odder size.


class Known(NamedTuple):
    """Parts of a layout to keep: the slots whose category stays, and those whose box stays too.

    A box that stays may still be pushed, unless it is pinned; then its own `needs` hold.
    """

    layout: Layout
    categories: Bool[Array, " slots"]
    boxes: Bool[Array, " slots"]
    needs: Needs


def nothing_known(config: ModelConfig) -> Known:
    """As NumPy arrays."""

    def zeros(*shape: int, dtype: type = np.float32) -> Any:
        return np.zeros((config.slots, *shape), dtype)

    none, boxes = zeros(dtype=bool), Boxes(zeros(3), zeros(3), zeros(2))
    layout = Layout(boxes, zeros(dtype=np.int32), zeros(config.code_width), none)
    return Known(
        layout, none, none, Needs(layout.category, no_parts(config.slots), none, none, none)
    )


def _pinned(known: Known, given: Any, drawn: Any) -> Any:
    def pin(kept: Array, other: Array) -> Array:
        return jnp.where(known.needs.pinned.reshape(-1, *[1] * (other.ndim - 1)), kept, other)

    return jax.tree.map(pin, given, drawn)


def known_layout(model: Model, rows: Rows, floor: Floor, known: Known | None) -> Layout:
    """An estimate's layout, with pinned boxes exactly as they were given."""
    layout = model.codec.decode(rows, floor)
    if known is None:
        return layout
    return layout._replace(boxes=_pinned(known, known.layout.boxes, layout.boxes))


def known_needs(model: Model, layout: Layout, known: Known | None) -> Needs:
    """The needs of a layout's pieces. The pinned ones keep their own."""
    needs = needs_of(model.stock, layout, model.catalogue)
    if known is None:
        return needs
    needs = _pinned(known, known.needs._replace(relations=None), needs)
    return needs._replace(relations=known.needs.relations)


def decode_known(
    model: Model, rows: Rows, floor: Floor, known: Known | None
) -> tuple[Layout, Needs]:
    layout = known_layout(model, rows, floor, known)
    return layout, known_needs(model, layout, known)


def known_guide(model: Model, floor: Floor, known: Known) -> Guide:
    is_class = np.arange(model.codec.shape[1]) >= model.codec.geometry_width
    mask = known.boxes[:, None] | (known.categories[:, None] & jnp.asarray(is_class))
    rows = model.codec.encode(known.layout, floor)
    return keep_known(rows.at[:, EXTENTS].set(rows[:, EXTENTS].clip(-_ODDEST, _ODDEST)), mask)
