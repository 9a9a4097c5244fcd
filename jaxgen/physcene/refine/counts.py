"""Lists of objects that the data never has: a test for them, and an energy against them."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from jaxgen.physcene.furniture.kitchens import BASE_UNITS
from jaxgen.physcene.model.catalogue import USUAL, Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.standards import BATHROOM_AREA

RATE = 30.0  # Of a step in the logits, which then outweighs any chance that float32 can tell.
LEAST = 1e-9

_STORAGE = ("shelving_unit", "dresser", "shoe_cabinet")
PARENTS = {
    "nightstand": ("bed",), "coffee_table": ("sofa",), "chair": ("dining_table", "desk"),
    "office_chair": ("desk", "dining_table"),
}  # fmt: skip
GROUPED = (*BASE_UNITS, "bed", "nightstand", "sofa", "coffee_table", "bathtub", "shower")
"""Besides seats and tables, what the habits tie to other pieces."""

Chances = Float[Array, "slots classes"]


def counts_of(layout: Layout, catalogue: Catalogue) -> Int[Array, " categories"]:
    """How many objects there are of each category."""
    kinds = np.arange(len(catalogue.names))[:, None]
    return (layout.present & (layout.category == kinds)).sum(axis=1)


def usual_kinds(room: Array, catalogue: Catalogue) -> Bool[Array, " categories"]:
    """What nearly every room of a type has. Among habits, storage is only ever an extra."""
    usual = catalogue.column("share")[:, room] >= USUAL
    return usual & ~catalogue.among(*_STORAGE) if catalogue.fitted else usual


def companions(counts: Array, catalogue: Catalogue) -> Int[Array, " categories"]:
    """What would give each desk a chair, each dining table two, and a sofa a coffee table."""
    among = catalogue.among
    desks, tables, office, sofas, low = (
        (counts * among(name)).sum()
        for name in ("desk", "dining_table", "office_chair", "sofa", "coffee_table")
    )
    chairs = (counts * (catalogue.column("seat") & ~among("office_chair", "stool"))).sum()
    spare = chairs - 2 * tables
    at_desks = among("office_chair") * (desks - office - spare.clip(0)).clip(0)
    at_sofa = among("coffee_table") & (sofas > 0) & (low == 0)
    return among("chair") * (-spare).clip(0) + at_desks + at_sofa


def orphans(counts: Array, catalogue: Catalogue) -> Bool[Array, " categories"]:
    """The categories that go with another, which is absent."""
    names, some = catalogue.names, counts > 0
    lone = (catalogue.column("at_table") > 0.5) & ~(catalogue.column("table") & some).any()
    for name, parents in PARENTS.items() if catalogue.fitted else ():
        if name in names:
            lone = lone.at[names.index(name)].set(~(catalogue.among(*parents) & some).any())
    return lone


def _lacks(counts: Array, floor: Floor, catalogue: Catalogue) -> tuple[Array, Array]:
    """The usual categories that are missing, and those that lack what they go with."""
    some, among = counts > 0, catalogue.among
    missing = usual_kinds(floor.room, catalogue) & ~some
    if catalogue.fitted:
        missing &= ~(among("wardrobe") & (among("dresser") & some).any())
        wet = among("bathtub", "shower")
        roomy = (floor.area >= BATHROOM_AREA) | ~floor.walls.mask.any()
        washes = (wet * catalogue.column("share")[:, floor.room]).sum() >= USUAL
        missing |= among("shower") & washes & roomy & ~(wet & some).any()
        missing |= companions(counts, catalogue) > 0
    return missing, some & orphans(counts, catalogue)


def is_odd(layout: Layout, floor: Floor, catalogue: Catalogue, free: ArrayLike) -> Bool[Array, ""]:
    """Of the `free` kinds: more than the data ever has, a usual one missing, or chairs alone."""
    counts = counts_of(layout, catalogue)
    missing, lone = _lacks(counts, floor, catalogue)
    return jnp.any(free & ((counts > catalogue.column("most")[:, floor.room]) | missing | lone))


def extras_of(layout: Layout, floor: Floor, catalogue: Catalogue) -> Bool[Array, " slots"]:
    """The slots that a room could do without, each by itself: none that is part of a group."""
    main = usual_kinds(floor.room, catalogue) | catalogue.among(*GROUPED)
    main |= catalogue.column("table") | (catalogue.column("seat") & ~catalogue.among("stool"))
    twice = catalogue.among("wardrobe", "sink") & (counts_of(layout, catalogue) > 1)
    return layout.present & (~main | twice)[layout.category]


def counts_energy(chances: Chances, layout: Layout, floor: Floor, catalogue: Catalogue) -> Array:
    """The same faults, in each slot's chances of each class. `layout` is the likeliest one.

    A slot pays its chance of a kind that the slots before it have exhausted. A missing kind, or
    table, costs the negative logarithm of its chance in the likeliest slot that can be spared.
    """
    kinds, most = chances[:, :-1], catalogue.column("most")[:, floor.room]
    chosen = layout.present[:, None] & (layout.category[:, None] == np.arange(len(most)))
    before = jnp.tril(jnp.ones((len(kinds), len(kinds))), -1) @ chosen
    missing, chairs = _lacks(chosen.sum(axis=0), floor, catalogue)
    usual = usual_kinds(floor.room, catalogue)
    spare = ~(chosen & usual & (before == 0)).any(axis=1, keepdims=True)
    likeliest = jnp.where(spare, kinds, 0).argmax(axis=0) == np.arange(len(kinds))[:, None]
    best = jnp.log((kinds * likeliest).sum(axis=0) + LEAST)
    if catalogue.fitted:  # What lacks its parent goes, where otherwise a table is brought.
        return (kinds * ((before >= most) | chairs)).sum() - (missing * best).sum()
    table = best[jnp.where(catalogue.column("table") & (most > 0), best, -jnp.inf).argmax()]
    return (kinds * (before >= most)).sum() - (missing * best).sum() - chairs.any() * table


def recounted(
    chances: Chances, layout: Layout, floor: Floor, catalogue: Catalogue, weight: ArrayLike
) -> Chances:
    """The chances after one step of mirror descent on `counts_energy`, if the list is odd."""
    known = jnp.maximum(chances, LEAST)
    gradient = jax.grad(counts_energy)(known, layout, floor, catalogue)
    lowered = jax.nn.softmax(jnp.log(known) - weight * RATE * jnp.clip(gradient, -1, 1))
    return jnp.where(
        is_odd(layout, floor, catalogue, True) & jnp.greater(weight, 0), lowered, chances
    )
