"""The places that furniture must leave clear, and the seats that may tuck under tables."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from jaxgen.geometry import Boxes, Segments
from jaxgen.geometry.planar import Planar, Rectangles, where
from jaxgen.geometry.polygons import FAR
from jaxgen.physcene.furniture.names import hangs_from_ceiling
from jaxgen.physcene.model.catalogue import USUAL, Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.standards import (
    ABOVE_SILL,
    AGENT_HEIGHT,
    BED_SIDE,
    BEHIND_CHAIR,
    DOUBLE_BED,
    FIXTURE_FRONT,
    FRONT_SPACE,
    ON_FLOOR,
    STRICT,
    WINDOW_SPACE,
)
from jaxgen.physcene.model.stock import Needs

_LEG_ROOM = 0.33  # Metres before a sofa, an armchair or a coffee table.
_USUAL_SILL = 0.9  # Metres, for a window that the sketch has no room for.


def bottoms(boxes: Boxes) -> Array:
    return boxes.position[..., 2] - boxes.size[..., 2] / 2


def stands(layout: Layout) -> Bool[Array, " slots"]:
    return layout.present & (bottoms(layout.boxes) < ON_FLOOR)


def hangs(layout: Layout, catalogue: Catalogue) -> Bool[Array, " slots"]:
    return jnp.asarray(list(map(hangs_from_ceiling, catalogue.names)))[layout.category]


def in_the_way(layout: Layout, catalogue: Catalogue) -> Bool[Array, " slots"]:
    """The slots that block the robot and the doors."""
    low = bottoms(layout.boxes) < AGENT_HEIGHT
    return layout.present & low & ~hangs(layout, catalogue)


def opens_ahead(layout: Layout, catalogue: Catalogue) -> Bool[Array, " slots"]:
    """The slots of kinds that stand at a wall, and nearly always have space in front."""
    kinds = (catalogue.column("at_wall") > 0.5) & (catalogue.column("front_clear") >= USUAL)
    if catalogue.fitted:  # One in a corner has none.
        kinds &= ~catalogue.among("counter_top")
    return layout.present & kinds[layout.category]


def front_zones(shapes: Rectangles) -> Rectangles:
    """The space before the middle half of each front."""
    centre = shapes.centre + shapes.front * (shapes.half.x + FRONT_SPACE / 2)
    depth = jnp.full_like(shapes.half.x, FRONT_SPACE / 2)
    return Rectangles(centre, shapes.front, Planar(depth, shapes.half.y / 2))


class Clearances(NamedTuple):
    """The floor that each slot needs to be used, and which slots may not stand on it.

    `pairs` has a row for each intruder. `strict` marks the habits' zones, whose owners make room.
    """

    zones: Rectangles
    owners: Bool[Array, " slots"]
    pairs: Bool[Array, "slots slots"]
    strict: Bool[Array, " slots"]


def clearances(layout: Layout, catalogue: Catalogue) -> Clearances:
    """Space in front; and as habits, before a toilet or a sofa, behind a chair, and by a bed."""
    shapes, kind = layout.boxes.footprints, layout.category
    others = stands(layout)[:, None] & ~np.eye(len(kind), dtype=bool)
    owners, fronts = opens_ahead(layout, catalogue), front_zones(shapes)
    pairs = others & ~catalogue.column("seat")[kind, None] & owners
    if not catalogue.fitted:
        return Clearances(fronts, owners, pairs, jnp.zeros_like(owners))

    bed, stand = (catalogue.slots_of(layout, name) for name in ("bed", "nightstand"))
    chair, fixture = catalogue.column("at_table")[kind] > 0.5, catalogue.among("toilet", "sink")
    lounge = catalogue.among("sofa", "arm_chair", "coffee_table")[kind]
    footstool = catalogue.among("ottoman")[kind]
    depth = jnp.where(chair, BEHIND_CHAIR, jnp.where(lounge, _LEG_ROOM, FIXTURE_FRONT)) / 2 + STRICT
    ahead = jnp.where(chair, -1, 1) * (shapes.half.x + depth)
    # A single bed needs only the side that its nightstand is on.
    seen = shapes.front[:, None].local(shapes.centre - shapes.centre[:, None])
    nearest = jnp.where(stand, seen.length, FAR).argmin(axis=1)
    single, space = 2 * shapes.half.y < DOUBLE_BED - STRICT, BED_SIDE + 2 * STRICT
    aside = single * jnp.sign(seen.y[np.arange(len(kind)), nearest]) * space / 2
    beside = Planar(shapes.half.x, shapes.half.y + space - abs(aside))
    strict = layout.present & (chair | lounge | fixture[kind] | (bed & (stand.any() | ~single)))
    centre = shapes.centre + where(bed, shapes.front.left * aside, shapes.front * ahead)
    half = where(bed, beside, Planar(depth, shapes.half.y))
    zones = Rectangles(
        where(strict, centre, fronts.centre), shapes.front, where(strict, half, fronts.half)
    )
    pairs = jnp.where(strict, others & ~(stand[:, None] & bed) & ~footstool[:, None], pairs)
    return Clearances(zones, owners | strict, pairs, strict)


def hull(a: Rectangles, b: Rectangles, both: Array) -> Rectangles:
    """What holds `both` of two rectangles that face one way, and otherwise `a`."""
    seen, ends = a.front.local(b.centre - a.centre), []
    for ours, offset, theirs in ((a.half.x, seen.x, b.half.x), (a.half.y, seen.y, b.half.y)):
        ends.append([jnp.maximum(ours, both * (theirs + way * offset)) for way in (1, -1)])
    (front, back), (left, right) = ends
    centre = a.centre + a.front * ((front - back) / 2) + a.front.left * ((left - right) / 2)
    return Rectangles(centre, a.front, Planar(front + back, left + right) * 0.5)


def window_zones(floor: Floor) -> tuple[Rectangles, Float[Array, " windows"]]:
    """The space before the middle half of each window, and how high a thing may be there."""
    start, end, mask = floor.windows
    same = (jnp.abs(start[:, None] - floor.sketch.start).sum(-1) < 1e-4) & (floor.traits[:, 2] > 0)
    sills = jnp.where(same, floor.traits[:, 3], FAR).min(axis=1)
    middles = Segments((3 * start + end) / 4, (start + 3 * end) / 4, mask)
    heights = jnp.where(sills < FAR, sills, _USUAL_SILL) + ABOVE_SILL
    return middles.extruded(WINDOW_SPACE, 0.0).footprints, heights


def backs(shapes: Rectangles, share: ArrayLike) -> Rectangles:
    """Only the rear `share` of each."""
    lost = (1 - share) * shapes.half.x
    half = Planar(shapes.half.x - lost, shapes.half.y)
    return Rectangles(shapes.centre - shapes.front * lost, shapes.front, half)


def sides(layout: Layout, needs: Needs, floor: Floor) -> Float[Array, " slots"]:
    """-1 for a handed piece that is mirrored, to bring its wall side to a wall, and otherwise 1."""
    shapes, walls = layout.boxes.footprints, floor.walls.extruded(0.0, 0.0).footprints
    corner = shapes.centre + shapes.front * (0.8 * shapes.half.x)
    points = corner + shapes.front.left * (np.array([[1], [-1]], np.float32) * shapes.half.y)
    squares = jnp.where(floor.walls.mask, walls.squared_distance(points[..., None]), FAR)
    left, right = jnp.sqrt(squares.min(axis=-1))
    return jnp.where(needs.handed & (right < left - 0.01), -1.0, 1.0)


def placed(shapes: Rectangles, side: Array, local: Planar) -> Planar:
    """Points of each slot's own frame, whose arrays end in the slots, on the floor."""
    return shapes.centre + shapes.front * local.x + shapes.front.left * (side * local.y)


def fit_under(layout: Layout, needs: Needs, catalogue: Catalogue) -> Bool[Array, "slots slots"]:
    """Which seats are low enough to go under which tables."""
    boxes, (below_top, at_most) = layout.boxes, needs.parts.level.T
    level = bottoms(boxes) + jnp.minimum(boxes.size[:, 2] - below_top, at_most)
    seats = layout.present & catalogue.column("seat")[layout.category]
    return seats[:, None] & layout.present & needs.knee_room & (level[:, None] <= level)


def seats_at_tables(
    layout: Layout, needs: Needs, catalogue: Catalogue
) -> tuple[Int[Array, " slots"], Bool[Array, "slots slots"]]:
    """The nearest table that each slot fits under, and which seats may tuck under which tables."""
    boxes, fits = layout.boxes, fit_under(layout, needs, catalogue)
    gaps = jnp.where(fits, boxes.footprints[:, None].gap(boxes.footprints), FAR)
    table = gaps.argmin(axis=1)
    return table, fits & (table[:, None] == np.arange(len(table)))


def legs_of(layout: Layout, needs: Needs, side: Array) -> tuple[Rectangles, Array]:
    """Each table's legs and drawers as (slots, legs) rectangles, and which of those exist."""
    shapes = layout.boxes.footprints
    x, y, depth, width = needs.parts.legs.transpose(2, 1, 0)
    size = shapes.half * 2
    centre, half = (
        placed(shapes, side, Planar(x, y).scaled(size)),
        Planar(depth, width).scaled(size),
    )
    front = shapes.front * jnp.ones_like(x)
    return Rectangles(*(Planar(p.x.T, p.y.T) for p in (centre, front, half))), depth.T > 0
