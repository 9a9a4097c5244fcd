"""A furniture library as arrays, so that the sampler knows what each box needs to open."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxgen.geometry import Boxes
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Layout

CELLS = (2, 5)
"""Into how many parts the stock divides a category's range of log depth, and of log width."""

_UNSUITED = 1e4  # A hundredth of a log extent past its range outweighs any distance of codes.


class Styles(NamedTuple):
    """Some designs' codes, and their usual, least and most log size."""

    code: Float[Array, "... designs code"]
    size: Float[Array, "... designs 3"]
    low: Float[Array, "... designs 3"]
    high: Float[Array, "... designs 3"]

    def misfits(self, log_size: Any, code: Any) -> Any:
        """How far each is from one object: by code, or with none by proportions."""
        past = (self.low - log_size).clip(0) + (log_size - self.high).clip(0)
        if self.code.shape[-1]:
            miss = self.code - code
        else:
            miss = self.size - log_size
            miss = miss - miss.mean(-1, keepdims=True)
        return (miss**2).sum(-1) + _UNSUITED * past.sum(-1)


class Stock(NamedTuple):
    """Each category's designs. `margins` are the metres by which the kinematic envelope passes the
    box in front, behind, at either side and above: the most within each cell of sizes."""

    styles: Styles
    exists: Bool[Array, "categories designs"]
    knee_room: Bool[Array, "categories designs"]
    margins: Float[Array, "categories designs depths widths 4"]


class Needs(NamedTuple):
    """Each slot's `margins`, whether seats fit under it, and whether it must stay where it is."""

    margins: Float[Array, "slots 4"]
    knee_room: Bool[Array, " slots"]
    pinned: Bool[Array, " slots"]


def needs_of(stock: Stock | None, layout: Layout, catalogue: Catalogue) -> Needs:
    """The needs of the piece that each slot retrieves. With no stock, boxes are only boxes."""
    layout, slots = jax.lax.stop_gradient(layout), len(layout.present)
    table, pinned = catalogue.column("table")[layout.category], jnp.zeros(slots, bool)
    if stock is None:
        return Needs(jnp.zeros((slots, 4)), table, pinned)
    styles = jax.tree.map(lambda field: jnp.asarray(field)[layout.category], stock.styles)
    log_size = jnp.log(jnp.maximum(layout.boxes.size, 1e-3))
    misfits = styles.misfits(log_size[:, None], layout.code[:, None])
    design = jnp.where(jnp.asarray(stock.exists)[layout.category], misfits, jnp.inf).argmin(axis=1)
    low, high = (catalogue.column(end)[layout.category, :2] for end in ("low", "high"))
    place = (log_size[:, :2] - low) / jnp.maximum(high - low, 1e-3) * np.array(CELLS)
    depth, width = jnp.clip(place.astype(int), 0, np.array(CELLS) - 1).T
    margins = jnp.asarray(stock.margins)[layout.category, design, depth, width]
    return Needs(margins, table & jnp.asarray(stock.knee_room)[layout.category, design], pinned)


def opened(boxes: Boxes, margins: Float[Array, "slots 4"]) -> Boxes:
    """The paper's kinematic envelopes: each box, grown to hold its joints at their limits."""
    front, back, side, above = margins.T
    shift = jnp.column_stack([boxes.front * (front - back)[:, None], above]) / 2
    growth = jnp.column_stack([front + back, 2 * side, above])
    return Boxes(boxes.position + shift, boxes.size + growth, boxes.front)
