"""One room on its way to being accepted: what its next draw keeps, and its best draw so far."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.known import Known, nothing_known
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.stock import Needs
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.refine.brief import Brief, amended
from jaxgen.physcene.refine.counts import counts_of, is_odd
from jaxgen.physcene.refine.habits.runs import units_of
from jaxgen.physcene.refine.verdict import Verdict

_STUCK = 1000.0  # More than any cost.
_GROUP = 0.5  # Metres between two pieces of one group.


class Draw(NamedTuple):
    """A layout, its needs, the metres that the projection moved each slot, and its faults."""

    layout: Layout
    needs: Needs
    moved: Float[Array, " slots"]
    verdict: Verdict


class Room(NamedTuple):
    """The best draw, with some of its `Needs`, and the number of draws that were judged."""

    layout: Layout
    design: Int[Array, " slots"]
    pinned: Bool[Array, " slots"]
    moved: Float[Array, " slots"]
    valid: Bool[Array, ""]
    draws: Int[Array, ""]


class Search(NamedTuple):
    """`rounds` counts the draws, and those that only proposed a list. `cost` is the `room`'s."""

    room: Room
    cost: Float[Array, ""]
    known: Known
    rounds: Int[Array, ""]
    done: Bool[Array, ""]


def begin(model: Model) -> Search:
    known = jax.tree.map(jnp.asarray, nothing_known(model.config.model))
    zero, no = jnp.int32(0), jnp.array(False)
    room = Room(
        known.layout,
        known.needs.design,
        known.boxes,
        jnp.zeros(len(known.boxes), jnp.float32),
        no,
        zero,
    )
    return Search(room, jnp.float32(jnp.inf), known, zero, no)


def squeeze_of(search: Search, config: FullGuidanceConfig) -> Float[Array, ""]:
    """From half of its draws on, a room that isn't yet valid gets ever narrower furniture."""
    late = (2 * search.room.draws + 2) / config.draws - 1
    return jnp.where(search.room.valid | (search.room.draws == 0), 0, jnp.clip(late, 0, 1))


def _either(first: Array, yes: Any, no: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(first, a, b).astype(b.dtype), yes, no)


def _with_neighbours(faults: Array, layout: Layout, catalogue: Catalogue) -> Array:
    """A group is drawn again as a whole, and so is a kitchen."""
    shapes, units = layout.boxes.footprints, units_of(layout, catalogue)
    near = layout.present & (shapes[:, None].gap(shapes) < _GROUP) & (units[:, None] == units)
    for _ in range(2):
        faults = (near & faults).any(axis=1)
    return faults | (units & (units & faults).any())


def _to_keep(draw: Draw, verdict: Verdict, draws: Array, limit: int, catalogue: Catalogue) -> Known:
    """What the next draw keeps of this one.

    The list of objects stays, since drawing whole rooms until one passes would favour emptier ones.
    It goes only if it is odd in itself, or has had half of the draws and still doesn't fit. Every
    other draw also keeps the boxes that were not at fault.
    """
    layout, faults = draw.layout, verdict.offenders | verdict.awkward
    if catalogue.fitted:
        faults = _with_neighbours(faults, layout, catalogue)
    keeps_list = ~verdict.odd_list & ~verdict.broken & (draws != (limit + 1) // 2)
    boxes = layout.present & ~faults & keeps_list & faults.any() & (draws % 2 == 1)
    pinned = draw.needs.pinned & keeps_list
    categories = jnp.full(len(boxes), keeps_list)
    return Known(
        layout, categories, boxes | pinned, draw.needs._replace(pinned=pinned, relations=None)
    )


def advance(
    search: Search,
    draw: Callable[[Array, Known], Draw],
    model: Model,
    floor: Floor,
    brief: Brief,
    *,
    redraw: bool = True,
) -> Search:
    """Make one more `draw(round, known)`, and keep it if it is the best.

    Under a brief, a draw with no list of objects only proposes one, for the brief to amend. A room
    gets twice the draws while its best has an offender that was asked for, and so can't be dropped.
    """
    catalogue, config, rounds = model.catalogue, model.config.full_guidance, search.rounds + 1
    needs = search.known.needs._replace(relations=brief.kept.needs.relations)
    drawn = draw(rounds, search.known._replace(needs=needs))
    layout, needs, moved, verdict = drawn
    verdict = verdict._replace(odd_list=is_odd(layout, floor, catalogue, ~brief.named))
    needed = (counts_of(layout, catalogue) <= brief.least)[layout.category]
    cost = verdict.rank(catalogue) + _STUCK * (verdict.offenders & needed).any()

    draws, broken = search.room.draws + 1, ~jnp.isfinite(sum(x.sum() for x in layout.boxes))
    room = Room(layout, needs.design, needs.pinned, moved, verdict.valid & ~broken, draws)
    room, best = _either(broken | (cost < search.cost), (room, cost), (search.room, search.cost))
    done = broken | (cost == 0) | (draws >= config.draws * (1 + (best >= _STUCK))) | (not redraw)
    known = _to_keep(drawn, verdict, draws, config.draws, catalogue)
    judged = Search(room._replace(draws=draws), best, known, rounds, done)

    asks = brief.named.any()
    listed = search._replace(known=amended(layout, brief, floor.room, catalogue), rounds=rounds)
    return _either(asks & ~search.known.categories.any() & ~broken, listed, judged)
