"""What a user asks of a room, as arrays: pieces to keep, and counts of categories."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from jaxgen.physcene.config import ModelConfig
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.known import Known, nothing_known
from jaxgen.physcene.model.layout import Layout
from jaxgen.physcene.model.slots import dealt
from jaxgen.physcene.model.stock import Relations
from jaxgen.physcene.refine.counts import companions, counts_of, orphans


class Brief(NamedTuple):
    """The first slots of `kept` are pinned, in the order of their categories.

    A room has `least` of each category or more, the kept ones included, and just so many where
    that count is `exact`. `named` marks the categories that the user counted or kept. The
    relations that were asked for are among the needs of `kept`, and a kept piece's design is its
    place there.
    """

    kept: Known
    least: Int[Array, " categories"]
    exact: Bool[Array, " categories"]
    named: Bool[Array, " categories"]


def no_brief(config: ModelConfig, catalogue: Catalogue) -> Brief:
    """As NumPy arrays."""
    none: Any = np.zeros(len(catalogue.names), bool)
    return Brief(nothing_known(config), none.astype(np.int32), none, none)


def with_relations(brief: Brief, relations: Relations | None) -> Brief:
    needs = brief.kept.needs._replace(relations=relations)
    return brief._replace(kept=brief.kept._replace(needs=needs))


def _wished_counts(proposal: Layout, brief: Brief, room: Array, catalogue: Catalogue) -> Array:
    """The counts that are asked for, and what the network proposed that they leave open."""
    table, share = catalogue.column("table"), catalogue.column("share")[:, room]
    table &= ~(catalogue.among("counter_top") & catalogue.fitted)
    chair, settled, kinds = catalogue.column("at_table") > 0.5, brief.least, np.arange(len(table))

    def commonest(among: Array) -> Array:
        return among & (kinds == jnp.where(among, share, -1).argmax())

    extras = jnp.where(brief.exact, 0, jnp.maximum(counts_of(proposal, catalogue) - settled, 0))
    no_table = ~(table & (settled + extras > 0)).any()
    brought = commonest(table & ~brief.exact) & no_table & (chair & (settled > 0)).any()
    extras = jnp.where(no_table & ~brought.any() & chair, 0, extras) + brought
    if catalogue.fitted:
        extras = jnp.where(orphans(settled + extras, catalogue), 0, extras)
        extras += ~brief.exact * companions(settled + extras, catalogue)
    extras += commonest(~brief.exact) & ((settled + extras).sum() == 0)  # A room is never empty.
    spare = len(proposal.present) - settled.sum() - (jnp.cumsum(extras) - extras)
    return settled + jnp.clip(spare, 0, extras)


def amended(proposal: Layout, brief: Brief, room: Array, catalogue: Catalogue) -> Known:
    """What the next draws hold fixed: the wished list of objects, with the kept ones pinned."""
    counts, kept = (
        _wished_counts(proposal, brief, room, catalogue),
        counts_of(brief.kept.layout, catalogue),
    )
    category, rank, present = dealt(counts, jnp.asarray(catalogue.own(room)), len(proposal.present))
    pinned = jnp.logical_and(present, rank < kept[category])
    source = jnp.where(pinned, (jnp.cumsum(kept) - kept)[category] + rank, 0)
    given = brief.kept.layout, brief.kept.needs._replace(relations=None)
    layout, needs = jax.tree.map(lambda x: jnp.asarray(x)[source], given)
    layout = layout._replace(category=category, present=present)
    return Known(layout, jnp.ones_like(present), pinned, needs._replace(pinned=pinned))
