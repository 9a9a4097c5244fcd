"""Relations that a user asks for, such as a desk near a window: an energy, and so a test."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from jaxgen.geometry.planar import Rectangles, joined
from jaxgen.geometry.polygons import FAR
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.standards import AWAY, NEAR
from jaxgen.physcene.model.stock import DOOR, WINDOW, Relations

KINDS = ("near", "away from", "facing")
_AIM = 0.1  # Metres by which the energy asks for more than the test.


def misses(
    shapes: Rectangles,
    slot: Int[Array, " n"],
    relations: Relations,
    layout: Layout,
    floor: Floor,
    catalogue: Catalogue,
) -> Float[Array, "relations n"]:
    """The metres by which each of `shapes` would miss each relation, if it were that `slot`'s.

    It is negative where the relation holds, and -FAR for a slot or a room that it isn't about.
    A desk faces the way that whoever sits at it does.
    """
    edges = (part.extruded(0.0, 0.0).footprints for part in (floor.windows, floor.doors))
    targets, own = joined(layout.boxes.footprints, *edges), shapes[:, None]
    marks = jnp.full(len(floor.windows.mask), WINDOW), jnp.full(len(floor.doors.mask), DOOR)
    real = jnp.concatenate([layout.present, floor.windows.mask, floor.doors.mask])
    wanted = real & (jnp.concatenate([layout.category, *marks]) == relations.target[:, None, None])
    wanted &= slot[:, None] != np.arange(len(real))

    gap, category = own.gap(targets), layout.category[slot]
    front = own.front * jnp.where(catalogue.among("desk")[category], -1, 1)[:, None]
    seen = front.local(targets.centre - own.centre)
    askew = jnp.maximum(jnp.abs(seen.y) - targets.reach(front.left), -seen.x)
    kind = relations.kind[:, None]
    # A gap is along an axis, and the distance across a corner may be longer by this much.
    best = jnp.where(wanted, jnp.where(kind[..., None] == 0, gap - NEAR / 2**0.5, askew), FAR)
    each = jnp.where(kind == 1, jnp.where(wanted, AWAY - gap, -FAR).max(-1), best.min(-1))
    about = layout.present[slot] & (category == relations.subject[:, None]) & wanted.any(axis=-1)
    return jnp.where(about, each, -FAR)


def _worst(relations: Relations, layout: Layout, floor: Floor, catalogue: Catalogue) -> Array:
    """As (relations, slots). All of a category must be away, but one may be near or facing."""
    index = jnp.arange(len(layout.present))
    each = misses(layout.boxes.footprints, index, relations, layout, floor, catalogue)
    best = jnp.where(each > -FAR, each, FAR).argmin(axis=1, keepdims=True) == index
    return jnp.where(best | (relations.kind[:, None] == 1), each, -FAR)


def unrelated(
    relations: Relations, layout: Layout, floor: Floor, catalogue: Catalogue
) -> Bool[Array, " slots"]:
    """The slots that miss a relation."""
    return (_worst(relations, layout, floor, catalogue) > 0).any(axis=0)


def relations_energy(
    relations: Relations, layout: Layout, floor: Floor, catalogue: Catalogue
) -> ArrayLike:
    """Half the sum of the squared misses."""
    return (jnp.maximum(_worst(relations, layout, floor, catalogue) + _AIM, 0) ** 2).sum() / 2
