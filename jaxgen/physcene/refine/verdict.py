"""What is wrong with a layout, as a pure function. It errs toward finding a fault.

`check_scene` is the exact judge of validity. This one sees a piece as its box, its kinematic
envelope and a few `Parts`, and the free floor as a grid.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxgen.geometry.boxes import overlap_height
from jaxgen.geometry.planar import Planar, Rectangles, where
from jaxgen.geometry.polygons import FAR, contains
from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.model import standards
from jaxgen.physcene.model.catalogue import USUAL, Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.standards import STRICT, TOLERANCE
from jaxgen.physcene.model.stock import Needs, opened
from jaxgen.physcene.refine import zones
from jaxgen.physcene.refine.counts import extras_of, is_odd
from jaxgen.physcene.refine.habits.runs import is_broken, units_of
from jaxgen.physcene.refine.habits.verdict import unserved
from jaxgen.physcene.refine.reach import Gate, Walk, walk
from jaxgen.physcene.refine.relations import unrelated

_MOSTLY = 0.75
_INVALID = 8.0
_MAIN = 10.0  # Square metres, more than any piece has.

Slots = Bool[Array, " slots"]


class Verdict(NamedTuple):
    """The faults of one room.

    `offenders` are the objects to blame if it is not `valid`, and `awkward` those that stand as
    their kind seldom does. `odd_list` says that no arrangement would help: the set of objects is
    wrong. `pocketed` says that the robot is kept from too much of the free floor, and
    `blockers` marks the object at the `gate` that does it. `broken` says that the kitchen's units
    don't make runs.
    """

    valid: Bool[Array, ""]
    offenders: Slots
    awkward: Slots
    odd_list: Bool[Array, ""]
    pocketed: Bool[Array, ""]
    blockers: Slots
    gate: Gate
    broken: Bool[Array, ""]

    @property
    def cost(self) -> Float[Array, ""]:
        """Zero for a room to accept. Of rooms with faults, the one of least cost is kept."""
        counts = 2 * self.offenders.sum(axis=-1) + self.awkward.sum(axis=-1)
        return counts + 3 * self.odd_list + self.pocketed / 2 + 1.5 * self.broken

    def rank(self, catalogue: Catalogue) -> Float[Array, ""]:
        """The `cost`. Among habits, which fail in many small ways, a valid room goes first."""
        return self.cost + _INVALID * ~self.valid if catalogue.fitted else self.cost


def _at_table(layout: Layout, catalogue: Catalogue) -> Bool[Array, "slots slots"]:
    """Near each table, facing in through its nearest side, and not mostly beneath it."""
    tables = layout.boxes.footprints
    seats = tables[:, None]
    offset = seats.centre - tables.centre
    seen, turn = tables.front.local(offset), tables.front.local(seats.front)
    at_front = jnp.abs(seen.x) - tables.half.x >= jnp.abs(seen.y) - tables.half.y
    inward = -jnp.where(at_front, jnp.sign(seen.x) * turn.x, jnp.sign(seen.y) * turn.y)
    facing = (inward >= np.cos(standards.FACING_ANGLE)) & (offset.dot(seats.front) < 0)
    near = tables.squared_distance(seats.centre + seats.front * seats.half.x)
    shallow = zones.backs(seats, 1 - standards.MOST_BENEATH).gap(tables) >= 0
    real = layout.present & catalogue.column("table")[layout.category]
    return real & facing & shallow & (near <= standards.TABLE_DISTANCE**2)


def _leaves(shapes: Rectangles, floor: Floor) -> Slots:
    """Whether each rectangle crosses a wall, or lies outside."""
    gaps = shapes[:, None].gap(floor.walls.extruded(0.0, 0.0).footprints)
    outside = floor.walls.mask.any() & ~contains(floor.walls, shapes.centre.stacked())
    return (floor.walls.mask & (gaps < -STRICT)).any(axis=1) | outside


def _awkward(
    layout: Layout, yields: Array, floor: Floor, catalogue: Catalogue, config: FullGuidanceConfig
) -> Slots:
    """`yields` says which of two slots is to blame for a habit that they break."""
    shapes, walls = layout.boxes.footprints, floor.walls.extruded(0.0, 0.0).footprints
    at_wall, clear, at_table = (
        catalogue.column(name)[layout.category] for name in ("at_wall", "front_clear", "at_table")
    )
    space, owners, pairs, _ = zones.clearances(layout, catalogue)
    intrudes = pairs & (shapes[:, None].gap(space) < -STRICT)
    blamed = intrudes & yields & catalogue.fitted
    cramped = (
        blamed.any(axis=1) | (intrudes & ~blamed).any(axis=0) | (owners & _leaves(space, floor))
    )

    backs = (shapes.centre - shapes.front * shapes.half.x)[:, None]
    aligned = shapes.front[:, None].dot(walls.front) >= np.cos(standards.WALL_ANGLE)
    near = walls.squared_distance(backs) <= standards.WALL_DISTANCE**2
    # In a large room a sofa would drift, though it is only mostly at a wall.
    belongs = (at_wall >= USUAL) | ((at_wall >= _MOSTLY) & (clear >= USUAL))
    if catalogue.fitted:
        belongs &= ~catalogue.among("counter_top")[layout.category]  # It may be an island.
    adrift = belongs & floor.walls.mask.any() & ~(floor.walls.mask & aligned & near).any(axis=1)

    windows, heights = zones.window_zones(floor)
    tall = (zones.bottoms(layout.boxes) + layout.boxes.size[:, 2])[:, None] > heights
    covers = (floor.windows.mask & tall & (shapes[:, None].gap(windows) < 0)).any(axis=1)
    faults = adrift | (covers & ~zones.hangs(layout, catalogue))
    seated = _at_table(layout, catalogue)
    if catalogue.fitted and config.parents:
        faults |= unserved(layout, seated, catalogue)
    return layout.present & (faults | cramped | ((at_table > 0.5) & ~seated.any(axis=1)))


def _collisions(
    layout: Layout, needs: Needs, side: Array, catalogue: Catalogue
) -> Bool[Array, "slots slots"]:
    """Which envelopes meet. A seat may be under its table up to its back, and clear of the legs."""
    swept, shut = opened(layout.boxes, needs.margins), layout.boxes.footprints
    table, tucks = zones.seats_at_tables(layout, needs, catalogue)
    legs, has_leg = zones.legs_of(layout, needs, side)
    meet = swept.footprints[:, None].gap(swept.footprints) < -STRICT
    meet &= overlap_height(swept.take(np.s_[:, None]), swept) > STRICT
    buried = zones.backs(shut, standards.SEAT_BACK).gap(shut[table]) < 0
    buried |= (has_leg[table] & (shut[:, None].gap(legs[table]) < -STRICT)).any(axis=1)
    meet = jnp.where(tucks, buried[:, None], jnp.where(tucks.T, buried, meet))
    return meet & layout.present & layout.present[:, None] & ~np.eye(len(table), dtype=bool)


def _nearest(shapes: Rectangles, among: Slots, points: Planar, wanted: Array) -> Slots:
    """The slot `among` some that is nearest to each `wanted` point."""
    squares = jnp.where(among, shapes.squared_distance(points[:, None]), FAR)
    nearest = squares.argmin(axis=1, keepdims=True) == np.arange(len(among))
    return among & (wanted[:, None] & nearest).any(axis=0)


def judge(
    layout: Layout,
    needs: Needs,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
) -> Verdict:
    """Judge a layout.

    The smaller of two objects takes the blame, and among habits an extra before a main piece. A
    pinned one never does, and what the pinned ones do by themselves is no fault of the others.
    """
    layout, floor = jax.lax.stop_gradient((layout, floor))
    shapes, pinned, planned = layout.boxes.footprints, needs.pinned, floor.walls.mask.any()
    loose, low = layout.present & ~pinned, zones.in_the_way(layout, catalogue)
    side, index = zones.sides(layout, needs, floor), np.arange(len(pinned))
    meet = _collisions(layout, needs, side, catalogue)
    area = shapes.half.x * shapes.half.y
    if catalogue.fitted:
        area += _MAIN * (~extras_of(layout, floor, catalogue) + 1.0 * units_of(layout, catalogue))
    area = jnp.where(pinned, FAR, area)
    yields = (area[:, None] < area) | ((area[:, None] == area) & (index[:, None] > index))

    gaps = shapes[:, None].gap(floor.doors.extruded(config.door_zone, 0.0).footprints)
    astray = low & (floor.doors.mask & (gaps < -STRICT)).any(axis=1)
    astray |= _leaves(opened(layout.boxes, needs.margins).footprints, floor)
    astray = layout.present & (astray | (zones.bottoms(layout.boxes) < -TOLERANCE))

    walks = jax.vmap(lambda blocks: walk(layout, needs, side, blocks, floor, config))(
        jnp.stack([low, low & pinned])
    )
    full: Walk = jax.tree.map(lambda field: field[0], walks)
    served = (walks.objects | ~zones.stands(layout)) & walks.handles | ~(planned & layout.present)
    cut_off = floor.doors.mask & walks.doors[1] & ~full.doors
    narrow = where(full.gate.exists, full.gate.place, Planar.of(floor.doors.middle))
    offenders = loose & ((meet & yields).any(axis=1) | astray | ~served[0])
    offenders |= _nearest(shapes, loose, shapes.centre, pinned & served[1] & ~served[0])
    offenders |= _nearest(shapes, loose & low, narrow, cut_off)
    pocketed = planned & (full.walkable < config.least_walkable)
    blockers = _nearest(
        shapes, loose & low, full.gate.place[None], (pocketed & full.gate.exists)[None]
    )
    awkward, broken = _awkward(layout, yields, floor, catalogue, config), jnp.array(False)
    if needs.relations is not None:
        awkward |= unrelated(needs.relations, layout, floor, catalogue)
    if catalogue.fitted and config.runs:
        broken = is_broken(layout, catalogue) & ~(pinned & units_of(layout, catalogue)).any()
    return Verdict(
        valid=~(meet.any() | astray.any() | cut_off.any()) & served[0].all(),
        offenders=offenders,
        awkward=awkward & ~pinned,
        odd_list=is_odd(layout, floor, catalogue, True),
        pocketed=pocketed,
        blockers=blockers,
        gate=full.gate._replace(exists=full.gate.exists & planned),
        broken=broken & planned,
    )
