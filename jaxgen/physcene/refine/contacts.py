"""How deep each box lies in each thing that it should be clear of, as the boxes are moved.

Unlike an IoU's, the gradient of a penetration depth is as strong for a plunger as for a bed, and
doesn't vanish when one box is inside another.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from jaxgen.geometry import Segments
from jaxgen.geometry.boxes import overlap_height
from jaxgen.geometry.planar import Planar, Rectangles, where
from jaxgen.geometry.polygons import FAR, contains
from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.stock import Needs, opened
from jaxgen.physcene.refine import zones
from jaxgen.physcene.refine.reach import Gate

OFF_WALL = 0.02
"""How readily a thing leaves its wall, against 1 for sliding along it."""

SIDEWAYS = 2.0
"""How much dearer it is for a seat to slide off a table's leg than to back away from it."""

_PROBE = 0.02  # Metres past a wall's end at which to look for more floor.
_AXES = np.arange(4)[:, None, None]


class Mobility(NamedTuple):
    """How far a unit of force moves each box: `ease`, less the share `held` along its front.

    Small things give way to large ones, and what stands against a wall slides along it.
    """

    ease: Float[Array, " slots"]
    held: Float[Array, " slots"]
    front: Planar

    def way(self, force: Planar) -> Planar:
        return force - self.front * (self.held * force.dot(self.front))


def mobility_of(layout: Layout, needs: Needs, backed: Bool[Array, " slots"]) -> Mobility:
    size = layout.boxes.size
    ease = jnp.where(
        needs.pinned | ~layout.present, 0, jax.lax.rsqrt(size[:, 0] * size[:, 1] + 1e-6)
    )
    return Mobility(ease, backed * (1 - OFF_WALL), Planar.of(layout.boxes.front))


class _Obstacles(NamedTuple):
    """Columns of one kind. Each pair is of a slot's rectangle `a` and an obstacle `b`."""

    kind: str
    energy: str
    a: Rectangles
    b: Rectangles
    active: Bool[Array, "slots columns"]


def _obstacles(
    layout: Layout,
    needs: Needs,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
    gate: Gate | None,
) -> tuple[list[_Obstacles], Int[Array, " slots"]]:
    """The first two kinds move with the slots, and the third with each seat's table."""
    boxes, present, index = layout.boxes, layout.present, np.arange(len(layout.present))
    swept, low = opened(boxes, needs.margins), zones.in_the_way(layout, catalogue)[:, None]
    shut, wide = boxes.footprints, swept.footprints
    table, tucks = zones.seats_at_tables(layout, needs, catalogue)
    legs, has_leg = zones.legs_of(layout, needs, zones.sides(layout, needs, floor))

    def in_pairs(rows: Any, tucked: Array) -> Rectangles:
        """A seat meets its table only with its back, and that table's drawers count as legs."""
        pair = functools.partial(where, tucks | tucks.T)
        centre, half = (
            pair(shut[rows].centre, wide[rows].centre),
            pair(shut[rows].half, wide[rows].half),
        )
        return zones.backs(
            Rectangles(centre, shut[rows].front, half), jnp.where(tucked, config.seat_back, 1)
        )

    meet = (overlap_height(swept.take(np.s_[:, None]), swept) > 0) & (index[:, None] != index)
    clear = zones.clearances(layout, catalogue)
    reach = zones.hull(wide, clear.zones, clear.strict) if catalogue.fitted else wide
    windows, heights = zones.window_zones(floor)
    tall = (zones.bottoms(boxes) + boxes.size[:, 2])[:, None] > heights
    tall &= ~zones.hangs(layout, catalogue)[:, None] & ~layout.overhead[:, None]
    doors = floor.doors.extruded(config.door_zone, 0.0).footprints
    walls, own = floor.walls.extruded(0.0, 0.0).footprints, shut[:, None]
    pair = in_pairs(np.s_[:, None], tucks), in_pairs(np.s_[None], tucks.T)
    kinds = [
        _Obstacles("objects", "overlap", *pair, meet & present),
        _Obstacles("fronts", "fronts", own, clear.zones, clear.pairs),
        _Obstacles(
            "legs", "overlap", own, legs[table], tucks.any(axis=1)[:, None] & has_leg[table]
        ),
        _Obstacles("walls", "walls", reach[:, None], walls, floor.walls.mask[None]),
        _Obstacles(
            "doors", "doors", own, doors, low & ~layout.overhead[:, None] & floor.doors.mask
        ),
        _Obstacles("windows", "windows", own, windows, tall & floor.windows.mask),
    ]
    if gate is not None:
        half = config.robot_width / 2 + floor.half_size.max() / config.grid
        robot = Rectangles(gate.place, Planar(*jnp.array([1.0, 0.0])), Planar(half, half))
        kinds.append(_Obstacles("gate", "reach", own, robot, low & gate.exists))
    return kinds, table


class Contacts(NamedTuple):
    """Every slot against every obstacle on their four separating axes, for fixed headings.

    Arrays are (axes, slots, obstacles), with the obstacles last, where they vectorise well.
    """

    axis: Planar
    start: Array  # The offset along the axis before any move.
    touch: Array  # The offset at which the two are clear; 0 for two that can't meet.
    effort: Array  # The cost of a metre's escape along the axis.
    may_advance: Array  # Whether the slot may leave along the axis.
    may_retreat: Array
    one_sided: np.ndarray  # A wall's normal, along which the way out is inward.
    table: Int[Array, " slots"]
    kinds: np.ndarray  # Of each obstacle.
    energies: np.ndarray  # The name of the energy that each obstacle counts toward.


def _open_ends(walls: Segments) -> Bool[Array, "2 walls"]:
    """Whether the floor goes on past each wall's start, and past its end."""
    beyond = _PROBE * walls.tangent
    return contains(walls, jnp.stack([walls.start - beyond, walls.end + beyond]))


def _stays_in(way: Planar, ends: Array) -> Array:
    """Whether a box that leaves a wall this way, in the wall's frame, stays in the room.

    It does if it goes straight in, or round an end of the wall where the floor goes on.
    """
    return (way.x > 0.999) | (jnp.where(way.y < 0, ends[1], ends[0]) & (way.x > -0.5))


def contacts_of(
    layout: Layout,
    needs: Needs,
    mobility: Mobility,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
    gate: Gate | None = None,
    parent: Int[Array, " slots"] | None = None,
) -> Contacts:
    """Slots of one `parent` move as one, so they have no contacts with each other."""
    groups, table = _obstacles(layout, needs, floor, catalogue, config, gate)
    widths, slots = [group.active.shape[1] for group in groups], len(layout.present)
    kinds, energies = (np.repeat(names, widths) for names in list(zip(*groups, strict=True))[:2])

    def side_by_side(*parts: Array) -> Array:
        wide = (jnp.broadcast_to(x, (slots, n)) for x, n in zip(parts, widths, strict=True))
        return jnp.concatenate(list(wide), axis=1)

    a, b, active = jax.tree.map(side_by_side, *(group[2:] for group in groups))
    front = where(_AXES < 2, b.front, a.front)
    axis = where(_AXES % 2 == 0, front, front.left)
    way, is_wall, (ease, held, _) = b.front.local(axis), kinds == "walls", mobility
    ours = ease[:, None] * (1 - held[:, None] * axis.dot(a.front) ** 2)
    # Objects yield, and among groups the owners of clearances too. No table's leg does.
    yielding = 1 if parent is None else 2
    ease, held = (
        jnp.pad(jnp.tile(x, yielding), (0, len(kinds) - yielding * slots)) for x in (ease, held)
    )
    theirs = ease * (1 - held * way.x**2)
    active &= layout.present[:, None]
    if parent is not None:
        kin = jnp.pad(jnp.tile(parent[:, None] == parent, 2), ((0, 0), (0, len(kinds) - 2 * slots)))
        active &= ~jnp.where(kinds == "legs", (parent == parent[table])[:, None], kin)
    first = int(is_wall.argmax())
    ends = jnp.pad(_open_ends(floor.walls), ((0, 0), (first, len(kinds) - first - is_wall.sum())))
    return Contacts(
        axis=axis,
        start=(a.centre - b.centre).dot(axis),
        touch=jnp.where(active, a.reach(axis) + b.reach(axis) + config.margin, 0),
        effort=jax.lax.rsqrt(jnp.where(ours + theirs > 0, ours + theirs, 1)),
        may_advance=_stays_in(way, ends) | ~is_wall,
        may_retreat=_stays_in(way * -1, ends) | ~is_wall,
        one_sided=(_AXES == 0) & is_wall,
        table=table,
        kinds=kinds,
        energies=energies,
    )


def escapes(
    contacts: Contacts, shift: Float[Array, "2 slots"], others: Float[Array, "2 slots"]
) -> Float[Array, "slots obstacles"]:
    """The cost of each pair's cheapest way apart, once the slots have moved by `shift`.

    The obstacles have moved by `others`, so that a gradient can be taken in one side alone.

    It is the distance, over the square root of the pair's mobility that way. So one step down the
    gradient of half its square, times each one's mobility, exactly parts a lone pair.
    """
    count, is_leg = len(contacts.kinds), contacts.kinds == "legs"

    owners = jnp.pad(jnp.tile(others, 2), ((0, 0), (0, count - 2 * others.shape[1])))
    relative = shift[..., None] - jnp.where(
        is_leg, others[:, contacts.table, None], owners[:, None]
    )
    offset = contacts.start + Planar(*jax.lax.stop_gradient(relative)).dot(contacts.axis)
    advances = contacts.one_sided | (offset >= 0)
    goal = jnp.where(advances, contacts.touch, -contacts.touch)
    allowed = jnp.where(advances, contacts.may_advance, contacts.may_retreat)
    dearer = np.where(is_leg & (_AXES != 2), np.float32(SIDEWAYS), np.float32(1))
    costs = jnp.where(allowed, jnp.abs(goal - offset) * contacts.effort * dearer, FAR)
    costs = jnp.where(jnp.abs(offset) < contacts.touch, costs, -1)  # An axis that parts them wins.
    options = costs, goal - contacts.start, contacts.axis, jnp.where(costs < 0, 0, contacts.effort)

    # A chain of selections is one vectorised loop, which argmin is not.
    def cheaper(best: Any, option: Any) -> Any:
        return jax.tree.map(functools.partial(jnp.where, option[0] < best[0]), option, best)

    each = (jax.tree.map(lambda field, axis=axis: field[axis], options) for axis in range(4))
    _, travel, axis, effort = functools.reduce(cheaper, each)
    return (travel - Planar(*relative).dot(axis)) * effort
