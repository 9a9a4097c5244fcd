"""Move a layout the short way onto the constraints. It never adds, removes or resizes anything."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxgen.geometry import Boxes, Segments, separation
from jaxgen.geometry.boxes import half_extent, overlap_height
from jaxgen.geometry.polygons import FAR, contains, offsets_to
from jaxgen.geometry.vectors import cross, dot, left_of, length
from jaxgen.physcene.catalogue import USUAL, Catalogue
from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.layout import Floor, Layout
from jaxgen.physcene.network import spots_at_walls
from jaxgen.physcene.stock import Needs, needs_of, opened

_OFF_WALL = 0.02  # How readily a thing leaves its wall, against 1 for sliding along it.
_PINNED = 1e-4  # How readily a kept piece gives way, against 1 for a square metre of any other.
_DOOR_HEIGHT = 2.0
_PROBE = 0.02  # Metres past a wall's end at which to look for more floor.
_PAIRS = np.s_[:, None]


def _pick(values: Array, index: Array) -> Array:
    """`values[i, index[i]]` for every i."""
    return values[np.arange(len(index)), index]


def _posed(layout: Layout, where: Array, xy: Array, front: Array) -> Layout:
    boxes, where = layout.boxes, where[:, None]
    moved = boxes.moved(jnp.where(where, xy - boxes.xy, 0))
    return layout._replace(boxes=moved._replace(front=jnp.where(where, front, boxes.front)))


def snap_to_walls(
    layout: Layout, floor: Floor, catalogue: Catalogue, config: FullGuidanceConfig
) -> tuple[Layout, Bool[Array, " slots"]]:
    """Back furniture onto the wall that it nearly stands against, and say which was."""
    boxes, walls = layout.boxes, floor.sketched_walls
    spots = spots_at_walls(boxes, walls, catalogue.wall_gap)
    turn = length(boxes.front[:, None] - walls.normal) / config.snap_angle
    travel = length(spots - boxes.xy[:, None]) / config.snap_distance
    cost = jnp.where(walls.mask, jnp.maximum(turn, travel) + (turn + travel) / 100, FAR)
    wall = cost.argmin(axis=1)
    habit = catalogue.column("at_wall")[layout.category]
    snaps = (habit > 0.5) & (cost.min(axis=1) < 1)
    return _posed(layout, snaps, _pick(spots, wall), walls.normal[wall]), snaps


def square_up(
    layout: Layout, floor: Floor, catalogue: Catalogue, config: FullGuidanceConfig
) -> Layout:
    """Turn things that usually stand square, and nearly do, square to a wall or to the frame."""
    boxes, walls = layout.boxes, floor.sketched_walls
    normals = jnp.where(walls.mask[:, None], walls.normal, jnp.array([1.0, 0.0]))
    options = jnp.concatenate([normals, left_of(normals), -normals, -left_of(normals)])
    turn = length(boxes.front[:, None] - options)
    usual = catalogue.column("square")[layout.category] >= USUAL
    nearly = turn.min(axis=1) < config.square_angle
    return _posed(layout, usual & nearly, boxes.xy, options[turn.argmin(axis=1)])


def draw_up_seats(
    layout: Layout, needs: Needs, catalogue: Catalogue, config: FullGuidanceConfig
) -> Layout:
    """Bring each chair to the nearest side of the nearest table, and turn it toward that side."""
    boxes = layout.boxes
    tables = layout.present & catalogue.column("table")[layout.category]
    tables = jnp.where((tables & needs.knee_room).any(), tables & needs.knee_room, tables)
    gaps = jnp.where(tables, separation(boxes.take(_PAIRS), boxes)[0], FAR)
    table = boxes.take(gaps.argmin(axis=1))

    offset, left = boxes.xy - table.xy, left_of(table.front)
    ahead, aside = dot(offset, table.front), dot(offset, left)
    at_front = jnp.abs(ahead) - table.size[:, 0] / 2 > jnp.abs(aside) - table.size[:, 1] / 2
    outward = jnp.where(at_front[:, None], table.front, left)
    outward = jnp.where((dot(offset, outward) < 0)[:, None], -outward, outward)
    sideways = left_of(outward)

    angle = jnp.arctan2(cross(-outward, boxes.front), dot(-outward, boxes.front))
    angle = jnp.clip(angle, -config.seat_angle, config.seat_angle)[:, None]
    front = -(jnp.cos(angle) * outward + jnp.sin(angle) * sideways)
    edge, play = half_extent(table, outward), half_extent(table, sideways) - boxes.size[:, 1] / 4
    out = jnp.clip(dot(offset, outward), edge, edge + boxes.size[:, 0] / 2 + config.seat_distance)
    along = jnp.clip(dot(offset, sideways), -play, play)
    xy = table.xy + out[:, None] * outward + along[:, None] * sideways
    chairs = catalogue.column("at_table")[layout.category] > 0.5
    return _posed(layout, chairs & ~needs.pinned & tables.any(), xy, front)


class _Contacts(NamedTuple):
    """Every object against every obstacle on their four separating axes, for fixed headings.

    Arrays are (axes, slots, obstacles), with the obstacles last, where they vectorise well.
    """

    axis: Float[Array, "4 slots obstacles 2"]
    start: Float[Array, "4 slots obstacles"]  # The offset along the axis before any push.
    touch: Float[Array, "4 slots obstacles"]  # The offset at which the two are clear.
    effort: Float[Array, "4 slots obstacles"]  # The cost of a metre's escape along the axis.
    push: Float[Array, "4 slots obstacles 2"]  # The object's part in that metre.
    one_sided: Bool[Array, "4 1 obstacles"]  # A wall's normal, along which the way out is inward.
    allowed: Bool[
        Array, "2 4 slots obstacles"
    ]  # Whether it may leave along, and against, the axis.
    active: Bool[Array, "slots obstacles"]


def _backs(boxes: Boxes, where: Array, share: float) -> Boxes:
    """Where set, only the rear `share` of each box."""
    cut = jnp.where(where, (1 - share) * boxes.size[..., 0], 0)
    xy = boxes.xy - boxes.front * cut[..., None] / 2
    size = boxes.size - cut[..., None] * np.array([1, 0, 0])
    return Boxes(jnp.pad(xy, ((0, 0), (0, 0), (0, 1))), size, boxes.front)


def _may_leave(direction: Float[Array, "... walls 2"], walls: Segments) -> Bool[Array, "... walls"]:
    """Whether a box that leaves a wall this way stays in the room.

    It does if it goes straight in, or round an end of the wall where the floor goes on.
    """
    beyond = _PROBE * walls.tangent
    open_start, open_end = contains(walls, jnp.stack([walls.start - beyond, walls.end + beyond]))
    inward = dot(direction, walls.normal)
    rounds_corner = jnp.where(dot(direction, walls.tangent) > 0, open_end, open_start)
    return (inward > 0.999) | (rounds_corner & (inward > -0.5))


def _contacts(
    layout: Layout,
    needs: Needs,
    backed: Array,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
) -> _Contacts:
    boxes, slots = layout.boxes, len(layout.present)
    zones = floor.doors.extruded(config.door_clearance, _DOOR_HEIGHT)
    walls = floor.walls.extruded(0.0, FAR)
    swept = opened(boxes, needs.margins)
    others, swept_others = (
        Boxes(*(jnp.concatenate(fields) for fields in zip(first, zones, walls, strict=True)))
        for first in (boxes, swept)
    )
    count = len(others.size)

    def for_obstacles(values: Array) -> Array:
        return jnp.pad(values, (0, count - slots))

    seat, table = catalogue.column("seat")[layout.category], needs.knee_room
    tucks, takes = seat[:, None] & for_obstacles(table), table[:, None] & for_obstacles(seat)
    is_wall = np.arange(count) >= count - len(walls.size)
    # A drawer may open into a door's zone, and beside the chair at its desk.
    closed = tucks | takes | ((np.arange(count) >= slots) & ~is_wall)

    def either(shut: Boxes, wide: Boxes) -> Boxes:
        position, size = (jnp.where(closed[..., None], shut[i], wide[i]) for i in range(2))
        return Boxes(position, size, shut.front)

    a = _backs(either(boxes.take(_PAIRS), swept.take(_PAIRS)), tucks, config.seat_back)
    b = _backs(either(others, swept_others), takes, config.seat_back)
    axis = jnp.stack(jnp.broadcast_arrays(b.front, left_of(b.front), a.front, left_of(a.front)))

    # Small things give way to large ones, and what stands against a wall slides along it.
    ease = jnp.where(needs.pinned, _PINNED, 1 / (boxes.size[:, 0] * boxes.size[:, 1]))
    held = backed * (1 - _OFF_WALL)
    give = axis - (held[:, None] * dot(axis, a.front))[..., None] * a.front
    ours = ease[:, None] * dot(axis, give)
    theirs = for_obstacles(ease) * (1 - for_obstacles(held) * dot(axis, b.front) ** 2)

    exists = jnp.concatenate([layout.present, floor.doors.mask, floor.walls.mask])
    level = overlap_height(swept.take(_PAIRS), swept_others) > 0
    level &= ~layout.overhead[:, None] | (np.arange(count) < slots) | is_wall
    allowed = _may_leave(jnp.stack([axis, -axis])[..., -len(walls.size) :, :], floor.walls)
    allowed = jnp.pad(allowed, [(0, 0)] * 3 + [(count - len(walls.size), 0)], constant_values=True)
    return _Contacts(
        axis=axis,
        start=dot(a.xy - b.xy, axis),
        touch=half_extent(a, axis) + half_extent(b, axis) + config.margin,
        effort=jax.lax.rsqrt(ours + theirs),
        push=give * (ease[:, None] / (ours + theirs))[..., None],
        one_sided=jnp.asarray((np.arange(4) == 0)[:, None, None] & is_wall),
        allowed=allowed,
        active=(layout.present & ~needs.pinned)[:, None]
        & exists
        & level
        & ~np.eye(slots, count, dtype=bool),
    )


def _pushes(contacts: _Contacts, shift: Float[Array, "slots 2"]) -> Float[Array, "slots 2"]:
    """Each object's share of the cheapest escape from everything that it enters."""
    slots, count = contacts.active.shape
    relative = shift[:, None] - jnp.pad(shift, ((0, count - slots), (0, 0)))
    offset = contacts.start + dot(relative, contacts.axis)
    touching = contacts.active & (jnp.abs(offset) < contacts.touch).all(axis=0)
    side = jnp.where(contacts.one_sided | (offset >= 0), 1.0, -1.0)
    depth = contacts.touch - side * offset
    allowed = jnp.where(side > 0, contacts.allowed[0], contacts.allowed[1])
    cost = jnp.where(allowed, depth * contacts.effort, FAR)
    best = np.arange(4)[:, None, None] == cost.argmin(axis=0)
    return (jnp.where(touching & best, side * depth, 0)[..., None] * contacts.push).sum(axis=(0, 2))


def _brought_inside(layout: Layout, pinned: Array, floor: Floor, margin: float) -> Layout:
    """Move centres that are outside to just inside the nearest wall, which can then push them."""
    boxes, walls = layout.boxes, floor.walls
    offsets = offsets_to(walls, boxes.xy)
    wall = jnp.where(walls.mask, length(offsets), FAR).argmin(axis=1)
    xy = boxes.xy + _pick(offsets, wall) + margin * walls.normal[wall]
    return _posed(layout, walls.mask.any() & ~pinned & ~contains(walls, boxes.xy), xy, boxes.front)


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

    def relax(_: int, shift: Array) -> Array:
        push = _pushes(contacts, shift)
        return shift + push * jnp.minimum(1, config.largest_push / length(push))[:, None]

    shift = jax.lax.fori_loop(0, iterations, relax, jnp.zeros_like(layout.boxes.xy))
    return layout._replace(boxes=layout.boxes.moved(shift))


def nudge(
    layout: Layout, floor: Floor, catalogue: Catalogue, config: FullGuidanceConfig, needs: Needs
) -> Layout:
    """A few pushes, for an estimate that the network will go on to refine."""
    backed = snap_to_walls(layout, floor, catalogue, config)[1]
    return separate(layout, needs, backed, floor, catalogue, config, config.push_iterations)


def project(
    layout: Layout,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
    needs: Needs | None = None,
) -> Layout:
    """Square up, snap to walls, draw up the chairs and separate. Some layouts stay invalid."""
    needs = needs_of(None, layout, catalogue) if needs is None else needs
    snapped, backed = snap_to_walls(
        square_up(layout, floor, catalogue, config), floor, catalogue, config
    )
    layout = _posed(layout, ~needs.pinned, snapped.boxes.xy, snapped.boxes.front)

    def settle(_: int, layout: Layout) -> Layout:
        seated = draw_up_seats(layout, needs, catalogue, config)
        return separate(seated, needs, backed, floor, catalogue, config, config.iterations)

    return jax.lax.fori_loop(0, 2, settle, layout)  # Twice, as a pushed table leaves its chairs.
