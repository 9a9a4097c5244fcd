"""Push boxes out of each other, the walls and the doors' zones, by their penetration depth."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxgen.geometry import Boxes, Segments
from jaxgen.geometry.boxes import overlap_height
from jaxgen.geometry.planar import Planar, Rectangles, joined, where
from jaxgen.geometry.polygons import FAR, contains, offsets_to
from jaxgen.geometry.vectors import length
from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.stock import Needs, opened

OFF_WALL = 0.02
"""How readily a thing leaves its wall, against 1 for sliding along it."""

PINNED = 1e-4
"""How readily a kept piece gives way, against 1 for a square metre of any other."""

DOOR_HEIGHT = 2.0
_PROBE = 0.02  # Metres past a wall's end at which to look for more floor.
_AXES = np.arange(4)[:, None, None]


class _Contacts(NamedTuple):
    """Every object against every obstacle on their four separating axes, for fixed headings.

    Arrays are (axes, slots, obstacles), with the obstacles last, where they vectorise well.
    """

    axis: Planar
    start: Array  # The offset along the axis before any push.
    touch: Array  # The offset at which the two are clear; 0 for two that can't meet.
    push: Planar  # The object's part in a metre's escape along the axis.
    effort: Array  # The cost of that metre.
    may_advance: Array  # Whether it may leave along the axis.
    may_retreat: Array
    one_sided: np.ndarray  # A wall's normal, along which the way out is inward.


def _backs(shapes: Rectangles, cut: Array, share: float) -> Rectangles:
    """Where `cut`, only the rear `share` of each."""
    lost = jnp.where(cut, (1 - share) * shapes.half.x, 0)
    half = Planar(shapes.half.x - lost, shapes.half.y)
    return Rectangles(shapes.centre - shapes.front * lost, shapes.front, half)


def open_ends(walls: Segments) -> Bool[Array, "2 walls"]:
    """Whether the floor goes on past each wall's start, and past its end."""
    beyond = _PROBE * walls.tangent
    return contains(walls, jnp.stack([walls.start - beyond, walls.end + beyond]))


def _stays_in(way: Planar, ends: Array) -> Array:
    """Whether a box that leaves a wall this way, in the wall's frame, stays in the room.

    It does if it goes straight in, or round an end of the wall where the floor goes on.
    """
    return (way.x > 0.999) | (jnp.where(way.y < 0, ends[1], ends[0]) & (way.x > -0.5))


def _contacts(
    layout: Layout,
    needs: Needs,
    backed: Array,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
) -> _Contacts:
    boxes, slots = layout.boxes, len(layout.present)
    zones = floor.doors.extruded(config.door_clearance, DOOR_HEIGHT)
    fixed = joined(zones, floor.walls.extruded(0.0, FAR))
    count, first_wall = slots + len(fixed.size), slots + len(zones.size)
    is_object, is_wall = np.arange(count) < slots, np.arange(count) >= first_wall

    def for_obstacles(values: Array) -> Array:
        return jnp.pad(values, (0, count - slots))

    seat, table = catalogue.column("seat")[layout.category], needs.knee_room
    tucks, takes = seat[:, None] & for_obstacles(table), table[:, None] & for_obstacles(seat)
    # A drawer may open into a door's zone, and beside the chair at its desk.
    closed = tucks | takes | ~(is_object | is_wall)

    def either(shut: Rectangles, wide: Rectangles) -> Rectangles:
        centre, half = where(closed, shut.centre, wide.centre), where(closed, shut.half, wide.half)
        return Rectangles(centre, shut.front, half)

    swept = opened(boxes, needs.margins)
    swept_others: Boxes = joined(swept, fixed)
    shut, wide = joined(boxes, fixed).footprints, swept_others.footprints
    a = _backs(either(shut[:slots, None], wide[:slots, None]), tucks, config.seat_back)
    b = _backs(either(shut, wide), takes, config.seat_back)
    front = where(_AXES < 2, b.front, a.front)
    axis = where(_AXES % 2 == 0, front, front.left)

    # Small things give way to large ones, and what stands against a wall slides along it.
    ease = jnp.where(needs.pinned, PINNED, 1 / (boxes.size[:, 0] * boxes.size[:, 1]))
    held, way = backed * (1 - OFF_WALL), b.front.local(axis)
    give = axis - a.front * (held[:, None] * axis.dot(a.front))
    ours = ease[:, None] * axis.dot(give)
    effort = jax.lax.rsqrt(ours + for_obstacles(ease) * (1 - for_obstacles(held) * way.x**2))

    active = jnp.concatenate([layout.present, floor.doors.mask, floor.walls.mask])
    active &= (layout.present & ~needs.pinned)[:, None] & ~np.eye(slots, count, dtype=bool)
    active &= overlap_height(swept.take(np.s_[:, None]), swept_others) > 0
    active &= ~layout.overhead[:, None] | is_object | is_wall
    ends = jnp.pad(open_ends(floor.walls), ((0, 0), (first_wall, 0)))
    return _Contacts(
        axis=axis,
        start=(a.centre - b.centre).dot(axis),
        touch=jnp.where(active, a.reach(axis) + b.reach(axis) + config.margin, 0),
        push=give * (ease[:, None] * effort**2),
        effort=effort,
        may_advance=_stays_in(way, ends) | ~is_wall,
        may_retreat=_stays_in(way * -1, ends) | ~is_wall,
        one_sided=(_AXES == 0) & is_wall,
    )


def _pushes(contacts: _Contacts, shift: Planar) -> Planar:
    """Each object's share of the cheapest escape from everything that it enters."""
    _, slots, count = contacts.start.shape
    theirs = jax.tree.map(lambda part: jnp.pad(part, (0, count - slots)), shift)
    offset = contacts.start + (shift[:, None] - theirs).dot(contacts.axis)
    advances = contacts.one_sided | (offset >= 0)
    travel = jnp.where(advances, contacts.touch, -contacts.touch) - offset
    allowed = jnp.where(advances, contacts.may_advance, contacts.may_retreat)
    costs = jnp.where(allowed, jnp.abs(travel) * contacts.effort, FAR)
    costs = jnp.where(jnp.abs(offset) < contacts.touch, costs, -1)  # An axis that parts them wins.
    moves = contacts.push * jnp.where(costs < 0, 0, travel)

    # A chain of selections is one vectorised loop, which argmin is not.
    def cheaper(best: tuple[Array, Planar], axis: int) -> tuple[Array, Planar]:
        wins = costs[axis] < best[0]
        return jnp.where(wins, costs[axis], best[0]), where(wins, moves[axis], best[1])

    move = functools.reduce(cheaper, (1, 2, 3), (costs[0], moves[0]))[1]
    return Planar(move.x.sum(axis=1), move.y.sum(axis=1))


def _brought_inside(layout: Layout, pinned: Array, floor: Floor, margin: float) -> Layout:
    """Move centres that are outside to just inside the nearest wall, which can then push them."""
    boxes, walls = layout.boxes, floor.walls
    offsets = offsets_to(walls, boxes.xy)
    wall = jnp.where(walls.mask, length(offsets), FAR).argmin(axis=1)
    xy = boxes.xy + offsets[np.arange(len(wall)), wall] + margin * walls.normal[wall]
    return layout.posed(walls.mask.any() & ~pinned & ~contains(walls, boxes.xy), xy, boxes.front)


def separate(
    layout: Layout,
    needs: Needs,
    backed: Bool[Array, " slots"],
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
    iterations: int,
) -> Layout:
    """Push envelopes out of each other, the walls and the doors' zones, by penetration depth.

    Unlike an IoU's gradient, that is as strong for a plunger as for a bed, and doesn't vanish when
    one box is inside another. A seat meets a table only with its back.
    """
    layout = _brought_inside(layout, needs.pinned, floor, config.margin)
    contacts = _contacts(layout, needs, backed, floor, catalogue, config)

    def relax(_: int, shift: Planar) -> Planar:
        push = _pushes(contacts, shift)
        return shift + push * jnp.minimum(1, config.largest_push / push.length)

    still: Float[Array, " slots"] = jnp.zeros(len(layout.present))
    shift = jax.lax.fori_loop(0, iterations, relax, Planar(still, still))
    return layout._replace(boxes=layout.boxes.moved(shift.stacked()))
