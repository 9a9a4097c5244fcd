"""The default guidance's energies, and the gradient descent that lowers them."""

from collections.abc import Callable, Mapping
from typing import Any

import flax.struct
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from jaxgen.checks import check_shapes, scalar_of
from jaxgen.errors import require
from jaxgen.geometry.planar import Planar
from jaxgen.geometry.polygons import FAR, contains, offsets_to
from jaxgen.geometry.vectors import length
from jaxgen.physcene.config import ENERGIES, FullGuidanceConfig
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.stock import Needs
from jaxgen.physcene.refine.contacts import contacts_of, escapes, mobility_of
from jaxgen.physcene.refine.counts import extras_of
from jaxgen.physcene.refine.reach import Gate, gate_of
from jaxgen.physcene.refine.relations import relations_energy
from jaxgen.physcene.refine.zones import in_the_way

Energy = Callable[[Layout, Floor], Float[Array, ""]]
"""A differentiable score of a layout, in the floor's own frame; lower is better."""

_OF_PLACES = ENERGIES[: ENERGIES.index("counts")]
_STEADY = 0.1  # How readily a group or a main piece gives way, against an extra of its size.
_RELATED = 0.6  # The share of the descent in which relations pull. Contacts have the rest.


@flax.struct.dataclass
class Term:
    """An energy and its weight, as a pytree. With no `energy`, it is the built-in one."""

    weight: ArrayLike
    energy: Energy | None = flax.struct.field(pytree_node=False, default=None)


Energies = Mapping[str, ArrayLike | Energy | tuple[Energy, ArrayLike] | Term]
"""Changes to the default energies, by name: a weight, a function, or a function and its weight."""


def terms_of(energies: Energies | None, config: FullGuidanceConfig) -> dict[str, Term]:
    """Every energy of the guidance, once the user's changes are made."""
    terms = {name: Term(getattr(config, name)) for name in ENERGIES}
    given: Any
    for name, given in (energies or {}).items():
        if isinstance(given, tuple):
            paired = len(given) == 2 and callable(given[0])
            require(paired, f"energies[{name!r}] must be a pair of a function and its weight")
            given = Term(given[1], given[0])
        elif not isinstance(given, Term):
            given = Term(1.0, given) if callable(given) else Term(given)
        advice = f"give a function, or weigh one of {', '.join(ENERGIES)}"
        require(name in ENERGIES or given.energy is not None, f"unknown energy {name!r}; {advice}")
        check_shapes({f"the weight of {name}": (given.weight, "")})
        terms[name] = given
    return terms


def weight_of(name: str, energies: Energies | None, config: FullGuidanceConfig) -> ArrayLike:
    """That of a built-in energy. It is 0 if a user's has taken its place."""
    term = terms_of(energies, config)[name]
    return 0.0 if term.energy else term.weight


def built_in(
    layout: Layout, needs: Needs, floor: Floor, catalogue: Catalogue, config: FullGuidanceConfig
) -> dict[str, Float[Array, ""]]:
    """Each built-in energy of places: half the sum of its pairs' squared `escapes`."""
    fixed, free = jax.lax.stop_gradient(layout), jnp.zeros_like(layout.present)
    gate = gate_of(fixed, in_the_way(fixed, catalogue), floor, config)
    contacts = contacts_of(
        fixed, needs, mobility_of(fixed, needs, free), floor, catalogue, config, gate
    )
    shift = (layout.boxes.xy - fixed.boxes.xy).T
    each = (escapes(contacts, shift, shift) ** 2).sum(axis=0) / 2
    each /= 1 + (contacts.kinds == "objects")  # Those pairs are there both ways round.
    return {name: each[contacts.energies == name].sum() for name in _OF_PLACES}


def _brought_inside(layout: Layout, pinned: Array, floor: Floor, margin: float) -> Layout:
    """Move centres that are outside to just inside the nearest wall, which can then push them."""
    boxes, walls = layout.boxes, floor.walls
    offsets = offsets_to(walls, boxes.xy)
    wall = jnp.where(walls.mask, length(offsets), FAR).argmin(axis=1)
    xy = boxes.xy + offsets[np.arange(len(wall)), wall] + margin * walls.normal[wall]
    return layout.posed(walls.mask.any() & ~pinned & ~contains(walls, boxes.xy), xy, boxes.front)


def descend(
    layout: Layout,
    needs: Needs,
    backed: Bool[Array, " slots"],
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
    iterations: int,
    *,
    energies: Energies | None = None,
    gate: Gate | None = None,
    parent: Int[Array, " slots"] | None = None,
) -> Layout:
    """Move the boxes down the gradient of the weighted energies, without turning them.

    The built-in energies' gradient is scaled by each box's mobility, and a user's is in metres.
    The step is divided by the greatest built-in weight above 1, and is `largest_push` at most.
    The energy `reach` clears the `gate`, if one is given. Each slot moves as its `parent` does.
    """
    terms = terms_of(energies, config)
    theirs = [(name, term.energy, term.weight) for name, term in terms.items() if term.energy]
    weights = jnp.array([weight_of(name, energies, config) for name in _OF_PLACES])
    inside = _brought_inside(
        layout, needs.pinned | (terms["walls"].weight == 0), floor, config.margin
    )
    mobility = mobility_of(layout, needs, backed)
    if parent is not None:
        inside = inside._replace(
            boxes=layout.boxes.moved((inside.boxes.xy - layout.boxes.xy)[parent])
        )
        ease = mobility.ease * jnp.where(extras_of(layout, floor, catalogue), 1, _STEADY)
        mobility = jax.tree.map(lambda field: field[parent], mobility._replace(ease=ease))
    contacts = contacts_of(inside, needs, mobility, floor, catalogue, config, gate, parent)
    columns = weights[np.array([_OF_PLACES.index(name) for name in contacts.energies])]
    columns /= jnp.maximum(weights.max(), 1)

    def moved(shift: Array) -> Layout:
        return inside._replace(boxes=inside.boxes.moved(shift.T))

    def of_contacts(shift: Array, others: Array) -> Array:
        return (columns * escapes(contacts, shift, others) ** 2).sum() / 2

    def of_user(shift: Array) -> Array:
        each = (w * scalar_of(f"energies[{n!r}]", f(moved(shift), floor)) for n, f, w in theirs)
        return sum(each, jnp.zeros(()))

    def of_relations(shift: Array) -> ArrayLike:
        assert needs.relations is not None
        energy = relations_energy(needs.relations, moved(shift), floor, catalogue)
        return jnp.minimum(weight_of("relations", energies, config), 1) * energy

    def of_groups(shift: Array) -> Array:
        """Objects' pairs are there both ways round."""
        shares = columns / (1 + (contacts.kinds == "objects"))
        return (shares * escapes(contacts, shift, shift) ** 2).sum() / 2

    def step(turn: Array, shift: Array) -> Array:
        if parent is None:
            gradient = jax.grad(of_contacts)(shift, shift) * mobility.ease
        else:
            gradient = jax.grad(of_groups)(shift) * mobility.ease
        if theirs:
            gradient += jax.grad(of_user)(shift) * (mobility.ease > 0)
        if needs.relations is not None:
            pulls = (mobility.ease > 0) & (turn < _RELATED * iterations)
            gradient += jax.grad(of_relations)(shift) * pulls
        if parent is not None:  # The hardest push each way, since three chairs may meet one wall.
            each = gradient[:, None] * (parent[:, None] == parent)
            gradient = each.max(axis=-1).clip(0) + each.min(axis=-1).clip(max=0)
        push = mobility.way(Planar(*gradient))
        return shift - jnp.stack([push.x, push.y]) * jnp.minimum(
            1, config.largest_push / push.length
        )

    return moved(jax.lax.fori_loop(0, iterations, step, jnp.zeros((2, len(layout.present)))))
