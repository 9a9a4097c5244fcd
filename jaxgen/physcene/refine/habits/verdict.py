"""Which pieces lack what goes with them, or stand where they would be of no use."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool

from jaxgen.geometry.planar import Planar, Rectangles
from jaxgen.physcene.model import standards
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Layout
from jaxgen.physcene.refine import zones

_SIGHT, _LOW = 0.2, 0.65  # Metres: half the width of the view of a TV, and what it passes over.
_SAFE = 0.95  # Of each limit, so that the exact test passes what this one does.


def unserved(
    layout: Layout, at_table: Bool[Array, "slots slots"], catalogue: Catalogue
) -> Bool[Array, " slots"]:
    """Beds with no nightstand, coffee tables and TVs that no sofa has, and tables short of seats.

    What hides a TV, a stool among chairs and a desk's second chair are at fault too. It asks
    nothing of a kind that the room lacks, as that is a fault of the list. `at_table` says which
    seats sit at which tables.
    """
    shapes = layout.boxes.footprints
    rows = shapes[:, None]

    def every(name: str) -> Array:
        return catalogue.slots_of(layout, name)

    def lacks(name: str, others: Array, near: Array) -> Array:
        return every(name) & others.any() & ~(others & near).any(axis=1)

    heads = zones.backs(shapes, standards.BED_HEAD / (2 * shapes.half.x + 1e-6))
    by_head = heads[:, None].gap(shapes) < standards.NIGHTSTAND * 0.7  # A gap may be diagonal.
    reach = _SAFE * standards.COFFEE_TABLE / 2
    ahead = shapes.centre + shapes.front * (shapes.half.x + reach)
    before = rows.gap(Rectangles(ahead, shapes.front, Planar(0 * ahead.x + reach, shapes.half.y)))

    offset, (nearest, furthest) = shapes.centre - rows.centre, standards.VIEWING
    looks = rows.front.dot(offset) > np.cos(_SAFE * standards.VIEWING_ANGLE) * offset.length
    watched = looks & looks.T & (offset.length < furthest)
    watched &= every("bed") | (rows.gap(shapes) > nearest)

    # The line from the first TV to the first seat that watches it.
    screen = every("tv_stand").argmax()
    viewer = (watched[screen] & (every("sofa") | every("bed"))).argmax()
    sight = offset[screen, viewer]
    half = Planar(sight.length / 2, jnp.asarray(_SIGHT))
    line = Rectangles(shapes.centre[screen] + sight * 0.5, sight * (0.5 / half.x), half)
    hides = (shapes.gap(line) < 0) & (layout.boxes.size[:, 2] > _LOW) & zones.stands(layout)
    hides = hides.at[jnp.array([screen, viewer])].set(False) & every("tv_stand")[screen]

    chairs = layout.present & catalogue.column("seat")[layout.category] & ~every("stool")
    seated = (chairs[:, None] & at_table).sum(axis=0)
    wanted = jnp.minimum(every("desk") + 2 * every("dining_table"), chairs.sum())
    at_desks = chairs[:, None] & at_table & every("desk")
    return (
        lacks("bed", every("nightstand"), by_head)
        | lacks("coffee_table", every("sofa"), before < 0)
        | lacks("tv_stand", every("sofa") | every("bed"), watched)
        | (hides & watched[screen, viewer])
        | (seated < wanted)
        | (at_desks & (jnp.cumsum(at_desks, axis=0) > 1)).any(axis=1)
        | (every("stool") & (at_table & (seated > 0)).any(axis=1))
    )
