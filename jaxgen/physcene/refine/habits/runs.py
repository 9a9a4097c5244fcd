"""Kitchen units stand in unbroken runs, whose counters take up what the appliances leave.

No push could close a gap that is too narrow for a counter, so this energy changes widths too.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxgen.geometry import Boxes
from jaxgen.geometry.planar import Planar, Rectangles, joined
from jaxgen.geometry.polygons import FAR
from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.furniture.kitchens import APPLIANCES, BASE_UNITS
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.standards import LEAST_WORKTOP, STRICT, TOUCHING

# All in metres.
_JOINT = 0.004  # Between two units.
_BREAK = 0.5  # A wider gap parts two runs.
_TO_WALL, _TO_CORNER = 0.3, 1.1  # A run goes on to a wall, or to another run, that is this near.
_OVERRUN = 0.6  # What crosses a run further in than this is not its end.
_NARROWEST, _BLIND, _TURN = 0.28, 1.15, 0.55
"""A counter, one that fills a corner, and the one beside that. Their doors then stay apart."""

_RAYS = np.array([0.05, 0.6, 1.1], np.float32)[:, None, None]  # From the wall. Doors need the last.

Slots = Bool[Array, " slots"]


def units_of(layout: Layout, catalogue: Catalogue) -> Slots:
    """The base units and fridges."""
    return catalogue.slots_of(layout, *BASE_UNITS, "fridge")


def _touching(layout: Layout, among: Slots) -> Bool[Array, "slots slots"]:
    shapes = layout.boxes.footprints
    return among[:, None] & among & (shapes[:, None].gap(shapes) < 0.7 * TOUCHING)


def in_runs(layout: Layout, catalogue: Catalogue) -> Slots:
    """The units that touch another, and overlap none."""
    shapes, touching = layout.boxes.footprints, _touching(layout, units_of(layout, catalogue))
    overlapping = touching & (shapes[:, None].gap(shapes) < -STRICT)
    return (touching.sum(axis=1) > 1) & (overlapping.sum(axis=1) == 1)


def _count(touching: Array) -> Array:
    """How many connected sets there are."""
    linked = touching.astype(jnp.float32)
    for _ in range(4):  # It then spans 16 units.
        linked = jnp.minimum(linked @ linked, 1)
    return (touching.diagonal() & (jnp.tril(linked, -1).sum(axis=1) == 0)).sum()


def is_broken(layout: Layout, catalogue: Catalogue) -> Bool[Array, ""]:
    """Whether a kitchen has over two runs, a stove that stands alone, or too little worktop."""
    counter, stove, fridge = (
        catalogue.slots_of(layout, name) for name in ("counter_top", "stove", "fridge")
    )
    touching = _touching(layout, units_of(layout, catalogue))
    base = touching & ~fridge & ~fridge[:, None]
    short = counter.any() & ((counter * layout.boxes.size[:, 1]).sum() < LEAST_WORKTOP + _JOINT)
    alone = stove & (base.sum(axis=1) < 2) & counter.any()
    lone_fridges = (fridge & (touching.sum(axis=1) < 2)).sum()
    return (_count(base) + lone_fridges > 2) | alone.any() | (short & stove.any())


class _Ends(NamedTuple):
    """Of each slot's run, as (2, slots): toward its right and its left, counted outward.

    `wall` is how far it could go if there were no doors, and `limit` how far it may.
    """

    now: Array
    wall: Array
    limit: Array


def _crossings(back: Planar, front: Planar, edges: Rectangles) -> tuple[Array, Array]:
    """Where along each wall the lines at `_RAYS` from it cross flat rectangles, and if they do."""
    middle = front[:, None].local(edges.centre - back[:, None])
    half = front[:, None].local(edges.front.left * edges.half.y)
    share = (_RAYS - middle.x) / jnp.where(jnp.abs(half.x) > 1e-4, half.x, 1e-4)
    return middle.y + share * half.y, jnp.abs(share) <= 1


def _ends(
    now: Array, back: Planar, front: Planar, own: Rectangles, floor: Floor, door_zone: float
) -> _Ends:
    """`back` is the origin of each slot's measure, on its `own` wall."""
    zones = floor.doors.extruded(door_zone, 0.0).footprints
    across, along = Planar(0 * zones.half.x, zones.half.x), Planar(0 * zones.half.x, zones.half.y)
    sides = (zones.centre + zones.front.left * (side * zones.half.y) for side in (-1, 1))
    edges = joined(
        floor.walls.extruded(0.0, 0.0).footprints,
        Rectangles(zones.centre + zones.front * zones.half.x, zones.front, along),
        *(Rectangles(centre, zones.front.left, across) for centre in sides),
    )
    place, crosses = _crossings(back, front, edges)
    is_wall = np.arange(place.shape[-1]) < len(floor.walls.mask)
    crosses &= jnp.concatenate([floor.walls.mask, jnp.tile(floor.doors.mask, 3)])
    crosses &= is_wall | (_RAYS.max() > _RAYS)
    outward = jnp.stack([-place, place])
    inmost = jnp.maximum(now - _OVERRUN, (now - now[::-1]) / 2)
    hits = jnp.where(crosses & (outward > inmost[:, None, :, None]), outward, FAR).min(axis=1)
    middle = front.cross(own.centre - back)
    wall = jnp.minimum(hits[..., is_wall].min(axis=-1), jnp.stack([-middle, middle]) + own.half.y)
    return _Ends(now, wall, jnp.minimum(wall, hits.min(axis=-1)))


def _corners(ends: _Ends, back: Planar, front: Planar, units: Slots) -> tuple[Array, Array]:
    """Which ends fill a corner, and which stop at the side of the run that does."""
    right, left = (back + front.left * (s * ends.wall[i]) for i, s in enumerate((-1, 1)))
    short = ends.wall - ends.now
    near = units & (short < _TO_CORNER)
    meet = near[0][:, None] & near[1] & ((right[:, None] - left).length < 0.15)
    meet &= jnp.abs(front[:, None].dot(front)) < 0.05
    fills = short[0][:, None] <= short[1]
    owns, yields = meet & fills, meet & ~fills
    return (
        jnp.stack([owns.any(axis=1), yields.any(axis=0)]),
        jnp.stack([yields.any(axis=1), owns.any(axis=0)]),
    )


def packed(
    layout: Layout,
    walls: Rectangles,
    backed: Slots,
    pinned: Slots,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
) -> Boxes:
    """The nearest boxes in which the runs are unbroken and turn their corners.

    The slots that are `backed` stand at their `walls`. A run with a pinned unit stays as it is.
    """
    boxes, front, index = layout.boxes, walls.front, np.arange(len(backed))
    units = units_of(layout, catalogue) & backed
    counter = catalogue.among("counter_top")[layout.category]
    appliance = catalogue.slots_of(layout, *APPLIANCES)
    usual = jnp.where(appliance, boxes.size[:, 0], 0).max()
    depth = jnp.where(counter & appliance.any(), usual, boxes.size[:, 0])
    back, width = front * front.dot(walls.centre), boxes.size[:, 1]
    along = front.cross(Planar.of(boxes.xy))

    same = units[:, None] & units & ((walls.centre[:, None] - walls.centre).length < 1e-3)
    before = (along < along[:, None]) | ((along == along[:, None]) & (index < index[:, None]))
    before &= same
    starts = along - width / 2 - jnp.where(before, along + width / 2, -FAR).max(axis=1) > _BREAK
    number = (before & starts).sum(axis=1) + starts
    run = same & (number[:, None] == number) | (index[:, None] == index)
    now = jnp.where(run, jnp.stack([-along, along])[:, None] + width / 2, -FAR).max(axis=-1)

    ends = _ends(now, back, front, walls, floor, config.door_zone)
    fills, stops = _corners(ends, back, front, units)
    limit = jnp.minimum(ends.limit, ends.wall - stops * (usual + _JOINT))
    limit -= jnp.maximum(catalogue.wall_gap, config.margin)
    reaches = fills | stops | (ends.wall - now < _TO_WALL)
    last = jnp.stack([~(run & before).any(axis=1), ~(run & before.T).any(axis=1)])
    least = jnp.where((stops & last).any(axis=0) & (width > 0.75 * _TURN), _TURN, _NARROWEST)
    least = jnp.where(counter, jnp.where((fills & last).any(axis=0), _BLIND, least), width)
    give = counter * jnp.maximum(width - least, 0.02)

    def total(values: Array, among: Array = run) -> Array:
        return (among * values).sum(axis=1)

    now = jnp.where(reaches, limit, jnp.minimum(now, limit))
    needed = total(least + _JOINT) - _JOINT
    length = jnp.where(total(give) > 0, jnp.maximum(now.sum(axis=0), needed), needed)
    length = jnp.clip(limit.sum(axis=0), 0.8 * needed, length)
    start = jnp.where(reaches[1], limit[1] - length, (now[1] - now[0] - length) / 2)
    start = jnp.clip(jnp.where(reaches[0], -limit[0], start), -limit[0], limit[1] - length)
    spare = length - needed
    shares = jnp.where(spare > 0, give / jnp.maximum(total(give), 1e-6), least / total(least))
    width = least + spare * shares
    along = start + total(width + _JOINT, run & before) + width / 2

    centre = back + front * (catalogue.wall_gap + depth / 2) + front.left * along
    moves = (units & ~(run & pinned).any(axis=1))[:, None]
    position = boxes.position.at[:, :2].set(centre.stacked())
    size = jnp.column_stack([depth, width, boxes.size[:, 2]])
    return boxes._replace(
        position=jnp.where(moves, position, boxes.position), size=jnp.where(moves, size, boxes.size)
    )


def runs_energy(boxes: Boxes, nearest: Boxes) -> Float[Array, ""]:
    """Half the squared distance, in places and sizes, from the `nearest` that are `packed`."""
    return (((boxes.xy - nearest.xy) ** 2).sum() + ((boxes.size - nearest.size) ** 2).sum()) / 2
