"""Pieces that have a place beside another, their parent, such as nightstands and seats."""

from collections.abc import Mapping
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from jaxgen.geometry.planar import Planar, Rectangles, where
from jaxgen.geometry.polygons import FAR, contains
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.standards import STRICT
from jaxgen.physcene.model.stock import Needs
from jaxgen.physcene.refine import zones

_BESIDE = {"nightstand": ("bed",), "side_table": ("sofa", "arm_chair")}
_BEFORE = {"coffee_table": ("sofa",), "bench": ("bed",)}

# All in metres.
_ARM_GAP = 0.04  # To what stands beside.
_GAPS = {"coffee_table": (0.42, 1.5), "bench": (0.04, 0.5)}
"""To what stands before, and from how far it is brought there."""

_LEGS, _PITCH = 0.08, 0.68  # At each end of a table's side, and the most from chair to chair.
_ASIDE = [(tuck, s * y) for y in (0.1, 0.18, 0.26) for s in (-1, 1) for tuck in (0.08, -0.015)]
_TUCKS, _SLIDES = np.array([(0.08, 0), (-0.015, 0), *_ASIDE], np.float32).T[..., None]
"""A seat takes the first of these that is clear of its table's legs and drawers."""


class Ties(NamedTuple):
    """Each slot's parent and its place by it. One with no parent is its own, and stays."""

    parent: Int[Array, " slots"]
    centre: Planar
    front: Planar

    @property
    def tied(self) -> Bool[Array, " slots"]:
        return self.parent != np.arange(len(self.parent))

    def but(self, among: Array, other: "Ties") -> "Ties":
        poses = where(among, other.centre, self.centre), where(among, other.front, self.front)
        return Ties(jnp.where(among, other.parent, self.parent), *poses)


def _nearest(costs: Array, among: Array) -> tuple[Array, Array]:
    costs = jnp.where(among, costs, FAR)
    return costs.argmin(axis=1), costs.min(axis=1)


def _may_lead(
    layout: Layout, catalogue: Catalogue, parents: Mapping[str, tuple[str, ...]]
) -> Bool[Array, "slots slots"]:
    """Which slots may be each one's parent."""
    names = catalogue.names
    table = jnp.array([[other in parents.get(name, ()) for other in names] for name in names])
    return layout.present & table[layout.category[:, None], layout.category]


def _ranks(alike: Array, values: Array) -> Array:
    """How many of the slots that are `alike` with each have a lower value."""
    index = np.arange(len(values))
    lower = (values < values[:, None]) | ((values == values[:, None]) & (index < index[:, None]))
    return (alike & lower).sum(axis=1)


def _beside(layout: Layout, floor: Floor, catalogue: Catalogue) -> tuple[Array, Ties]:
    """With their backs in line. A pair takes both sides, and one alone a side that is open."""
    shapes = layout.boxes.footprints
    backs = shapes.centre - shapes.front * shapes.half.x
    seen = shapes.front.local(shapes.centre[:, None] - backs)
    away = Planar(seen.x - shapes.half.x[:, None], jnp.abs(seen.y) - shapes.half.y).length
    parent, distance = _nearest(away, _may_lead(layout, catalogue, _BESIDE))
    host, among = shapes[parent], layout.present & (distance < FAR)
    level = backs[parent] + host.front * shapes.half.x
    aside = host.front.cross(shapes.centre - host.centre)
    side, reach = jnp.where(aside < 0, -1, 1), host.half.y + _ARM_GAP + shapes.half.y
    outer = level + host.front.left * (np.array([[1], [-1]], np.float32) * side * (reach + 0.1))
    own, other = contains(floor.walls, outer.stacked())
    pair = among & (parent == parent[:, None])
    rank = _ranks(pair, aside)
    side = jnp.where(pair.sum(axis=1) > 1, 2 * rank - 1, jnp.where(other & ~own, -side, side))
    return among & (rank < 2), Ties(parent, level + host.front.left * (side * reach), host.front)


def _before(layout: Layout, catalogue: Catalogue) -> tuple[Array, Ties]:
    """Square to its parent, and in the middle of its front."""
    shapes, rules = layout.boxes.footprints, [_GAPS.get(name, (0, 0)) for name in catalogue.names]
    gap, furthest = jnp.array(rules, float)[layout.category].T
    places = shapes.centre + shapes.front * (shapes.half.x + (gap + shapes.half.x)[:, None])
    parents = _may_lead(layout, catalogue, _BEFORE)
    parent, travel = _nearest((places - shapes.centre[:, None]).length, parents)
    first = _ranks(layout.present & (travel < furthest) & (parent == parent[:, None]), travel) == 0
    ties = Ties(parent, places[np.arange(len(parent)), parent], shapes.front[parent])
    return layout.present & (travel < furthest) & first, ties


def _tables_of(layout: Layout, catalogue: Catalogue) -> tuple[Array, Array]:
    """The seats that have a table, and the nearest one of each. Only a stool sits at a counter."""
    shapes, kind = layout.boxes.footprints, layout.category
    tables = layout.present & catalogue.column("table")[kind]
    counter, desk, stool, works = (
        catalogue.among(name)[kind] for name in ("counter_top", "desk", "stool", "office_chair")
    )
    gaps = shapes[:, None].gap(shapes) + 2.0 * (works[:, None] & ~desk)
    parent, gap = _nearest(gaps, tables & (stool[:, None] | ~counter))
    return layout.present & (catalogue.column("at_table")[kind] > 0.5) & (gap < FAR), parent


def _at_tables(
    layout: Layout, needs: Needs, floor: Floor, catalogue: Catalogue
) -> tuple[Array, Ties]:
    """Evenly along the side of its table that it is nearest, or at the front of a desk."""
    shapes, (seats, parent) = layout.boxes.footprints, _tables_of(layout, catalogue)
    table, desk = shapes[parent], catalogue.among("desk")[layout.category[parent]]
    seen = table.front.local(shapes.centre - table.centre)
    at_front = desk | (jnp.abs(seen.x) - table.half.x > jnp.abs(seen.y) - table.half.y)
    behind = ~desk & (jnp.where(at_front, seen.x, seen.y) < 0)
    outward = where(at_front, table.front, table.front.left) * jnp.where(behind, -1, 1)
    row = seats & (parent == parent[:, None]) & (outward[:, None].dot(outward) > 0.5)
    count, rank = jnp.maximum(row.sum(axis=1), 1), _ranks(row, outward.cross(shapes.centre))
    pitch = jnp.minimum(2 * (table.reach(outward.left) - _LEGS) / count, _PITCH)
    along = (rank - (count - 1) / 2) * pitch + _SLIDES * (count == 1)
    fits = zones.fit_under(layout, needs, catalogue)[np.arange(len(parent)), parent]
    out = table.reach(outward) + shapes.half.x - jnp.where(fits, _TUCKS, _TUCKS.min())
    places = table.centre + outward * out + outward.left * along

    legs, has_leg = zones.legs_of(layout, needs, zones.sides(layout, needs, floor))
    tried = Rectangles(places[..., None], outward[:, None], shapes.half[:, None])
    hits = (has_leg[parent] & (tried.gap(legs[parent]) < STRICT)).any(axis=-1)
    return seats, Ties(parent, places[hits.argmin(axis=0), np.arange(len(parent))], outward * -1)


def ties_of(layout: Layout, needs: Needs, floor: Floor, catalogue: Catalogue) -> Ties:
    """The parent and the place of each slot that isn't pinned."""
    shapes = layout.boxes.footprints
    ties = Ties(jnp.arange(len(layout.present)), shapes.centre, shapes.front)
    for among, theirs in (
        _beside(layout, floor, catalogue),
        _before(layout, catalogue),
        _at_tables(layout, needs, floor, catalogue),
    ):
        ties = ties.but(among & ~needs.pinned, theirs)
    return ties


def parents_energy(layout: Layout, ties: Ties) -> Float[Array, ""]:
    """Half the squared distance of each piece from its place."""
    return (ties.tied[:, None] * (layout.boxes.xy - ties.centre.stacked()) ** 2).sum() / 2


def drawn_to_parents(layout: Layout, ties: Ties, weight: ArrayLike) -> Layout:
    """One step down `parents_energy`, which at a weight of 1 reaches its minimum."""
    xy = layout.boxes.xy + jnp.minimum(weight, 1) * (ties.centre.stacked() - layout.boxes.xy)
    return layout.posed(ties.tied & jnp.greater(weight, 0), xy, ties.front.stacked())


def matched(layout: Layout, pinned: Array, catalogue: Catalogue) -> Layout:
    """The seats of one table, and the nightstands, with the size and the style of the first."""
    seats, parent = _tables_of(layout, catalogue)
    members = seats | catalogue.slots_of(layout, "nightstand")
    parent = jnp.where(seats, parent, -1)
    alike = members & (layout.category == layout.category[:, None]) & (parent == parent[:, None])
    first = jnp.where(members & ~pinned, (alike * (1 + pinned)).argmax(1), np.arange(len(seats)))
    boxes = layout.boxes
    position = boxes.position.at[:, 2].set(boxes.position[first, 2])
    boxes = boxes._replace(position=position, size=boxes.size[first])
    return layout._replace(boxes=boxes, code=layout.code[first])
