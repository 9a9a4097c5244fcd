"""A furniture library as arrays, so that the sampler knows what each box needs to open."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from jaxgen.geometry import Boxes
from jaxgen.physcene.furniture.kitchens import UNITS, covered_fronts
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Layout

CELLS = (2, 5)
"""Into how many parts the stock divides a category's range of log depth, and of log width."""

HANDLES, LEGS = 3, 4
"""How many of each stand for all that a piece has."""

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


class Parts(NamedTuple):
    """What the device knows of a piece besides its box.

    `margins` are the metres by which its kinematic envelope passes the box in front, behind, at
    either side and above. A row of `handles` has a place, in shares of the depth and width from the
    middle; the way that it faces, or zeros for none; and the metres that its link sweeps ahead of
    it, to its right and to its left. A row of `legs` has the middle and the half extents, in the
    same shares, of what keeps a seat from going under a table. `level` gives the height of a seat
    ahead of its back, or of a table's underside: so many metres below its top, and at most so high.
    """

    margins: Float[Array, "... 4"]
    handles: Float[Array, "... handles 7"]
    legs: Float[Array, "... legs 4"]
    level: Float[Array, "... 2"]


def no_parts(*shape: int) -> Parts:
    """Those of plain boxes, as NumPy arrays."""
    fields: Any = ((4,), (HANDLES, 7), (LEGS, 4), (2,))
    return Parts(*(np.zeros((*shape, *axes), np.float32) for axes in fields))  # type: ignore[arg-type]


class Stock(NamedTuple):
    """Each category's designs. `parts` have the leading axes (categories, designs, *CELLS)."""

    styles: Styles
    exists: Bool[Array, "categories designs"]
    knee_room: Bool[Array, "categories designs"]
    handed: Bool[Array, "categories designs"]
    blind: Bool[Array, "categories designs"]
    parts: Parts


WINDOW, DOOR, NOTHING = -1, -2, -3


class Relations(NamedTuple):
    """A category, an index of `relations.KINDS`, and another category, a `WINDOW` or a `DOOR`."""

    subject: Int[Array, " relations"]
    kind: Int[Array, " relations"]
    target: Int[Array, " relations"]


class Needs(NamedTuple):
    """Each slot's design among its category's, and that one's parts.

    The flags say whether seats fit under it, whether it may be mirrored, and whether it stays put.
    `relations` are those that the room was asked for, if any were.
    """

    design: Int[Array, " slots"]
    parts: Parts
    knee_room: Bool[Array, " slots"]
    handed: Bool[Array, " slots"]
    pinned: Bool[Array, " slots"]
    relations: Relations | None = None

    @property
    def margins(self) -> Float[Array, "slots 4"]:
        return self.parts.margins


def needs_of(stock: Stock | None, layout: Layout, catalogue: Catalogue) -> Needs:
    """The needs of the piece that each slot retrieves. With no stock, boxes are only boxes."""
    layout, slots = jax.lax.stop_gradient(layout), len(layout.present)
    table, none = catalogue.column("table")[layout.category], jnp.zeros(slots, bool)
    if stock is None:
        return Needs(
            none.astype(np.int32), jax.tree.map(jnp.asarray, no_parts(slots)), table, none, none
        )
    styles = jax.tree.map(lambda field: jnp.asarray(field)[layout.category], stock.styles)
    log_size = jnp.log(jnp.maximum(layout.boxes.size, 1e-3))
    misfits = styles.misfits(log_size[:, None], layout.code[:, None])
    if catalogue.fitted:  # A unit is blind just where another covers its front.
        units = catalogue.slots_of(layout, *UNITS)
        blind = jnp.asarray(stock.blind)[layout.category]
        covered = covered_fronts(*layout.boxes, units) & blind.any(axis=1)
        misfits = jnp.where(blind == covered[:, None], misfits, jnp.inf)
    design = jnp.where(jnp.asarray(stock.exists)[layout.category], misfits, jnp.inf).argmin(axis=1)
    low, high = (catalogue.column(end)[layout.category, :2] for end in ("low", "high"))
    place = (log_size[:, :2] - low) / jnp.maximum(high - low, 1e-3) * np.array(CELLS)
    depth, width = jnp.clip(place.astype(int), 0, np.array(CELLS) - 1).T
    parts = jax.tree.map(
        lambda x: jnp.asarray(x)[layout.category, design, depth, width], stock.parts
    )
    knee_room, handed = (jnp.asarray(x)[layout.category, design] for x in stock[2:4])
    return Needs(design.astype(np.int32), parts, table & knee_room, handed, none)


def opened(boxes: Boxes, margins: Float[Array, "slots 4"]) -> Boxes:
    """The paper's kinematic envelopes: each box, grown to hold its joints at their limits."""
    front, back, side, above = margins.T
    shift = jnp.column_stack([boxes.front * (front - back)[:, None], above]) / 2
    growth = jnp.column_stack([front + back, 2 * side, above])
    return Boxes(boxes.position + shift, boxes.size + growth, boxes.front)
