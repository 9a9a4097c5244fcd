"""Take an object that descent has left at fault to the place of least energy among many.

Descent can't carry a dresser round a bed, or to another wall. This tries places along every wall,
or for a chair round its table.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Int

from jaxgen.geometry.planar import Planar, Rectangles, joined
from jaxgen.geometry.polygons import FAR
from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.heads import sketched_walls
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.standards import FRONT_SPACE
from jaxgen.physcene.model.stock import Needs, opened
from jaxgen.physcene.refine import zones
from jaxgen.physcene.refine.counts import extras_of
from jaxgen.physcene.refine.relations import misses
from jaxgen.physcene.refine.verdict import Verdict

_ALONG = np.linspace(-1, 1, 7, dtype=np.float32)[:, None]  # Of the play along a wall or a side.
_TURNS = np.array([[1, 0, -1, 0], [0, 1, 0, -1]], np.float32)
# What a metre of each costs, against a metre's depth in something solid.
_CRAMPED, _TRAVEL, _UNRELATED, _UNSEEN = 0.3, 0.01, 0.8, 0.15
_AT_WALL = 0.75  # The share of its kind that stand at one, for a piece to be taken to another.
_ELBOW_ROOM = 0.12  # Metres more than the robot's width, for a way past.


def _places(shape: Rectangles, edges: Rectangles, gap: ArrayLike) -> Rectangles:
    """A rectangle at several places before each edge, facing as that edge does, in a flat array."""
    play = jnp.maximum(edges.half.y - shape.half.y - jnp.maximum(gap, 0), 0)
    centre = edges.centre + edges.front * (shape.half.x + gap) + edges.front.left * (_ALONG * play)
    every = Rectangles(centre, edges.front, shape.half)
    return jax.tree.map(lambda x: jnp.broadcast_to(x, centre.x.shape).ravel(), every)


def _sides(table: Rectangles) -> Rectangles:
    """Its four sides, facing outward."""
    front = table.front * _TURNS[0] + table.front.left * _TURNS[1]
    half = Planar(jnp.zeros(4), table.reach(front.left))
    return Rectangles(table.centre + front * table.reach(front), front, half)


def _ahead(shapes: Rectangles, metres: ArrayLike) -> Rectangles:
    half = Planar(shapes.half.x + metres / 2, shapes.half.y)
    return Rectangles(shapes.centre + shapes.front * (metres / 2), shapes.front, half)


def _moved(
    layout: Layout,
    slot: Int[Array, ""],
    table: Int[Array, ""],
    group: Bool[Array, " slots"],
    needs: Needs,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
) -> tuple[Planar, Planar, Bool[Array, ""]]:
    """The best centre and front for one slot, and whether it has a place at all.

    Its `group` goes with it.
    """
    boxes, others = layout.boxes, layout.present & ~group
    shapes, walls = boxes.footprints, sketched_walls(floor)
    chair, own = catalogue.column("at_table")[layout.category[slot]] > 0.5, shapes[slot]
    alone, seen = own.half, own.front.local(shapes.centre - own.centre)
    ahead = jnp.where(group, seen.x + shapes.reach(own.front), 0).max() - alone.x
    aside = jnp.where(group, jnp.abs(seen.y) + shapes.reach(own.front.left), 0).max()
    own = Rectangles(own.centre, own.front, Planar(alone.x, aside))
    gap = jnp.maximum(catalogue.wall_gap, config.margin)
    # A chair's places face away from the table, where it needs room, and it is turned round below.
    places = joined(_places(own, walls, gap), _places(own, _sides(shapes[table]), config.margin))
    at_walls = floor.sketched_walls.mask & (walls.half.y >= 0.8 * own.half.y) & ~chair
    masks = at_walls, jnp.full(4, chair & (table != slot))
    possible = jnp.concatenate([jnp.tile(mask, len(_ALONG)) for mask in masks])

    windows, heights = zones.window_zones(floor)
    tall = zones.bottoms(boxes)[slot] + boxes.size[slot, 2] > heights
    way = config.robot_width + _ELBOW_ROOM
    swept = opened(boxes, needs.margins).footprints
    doors = floor.doors.extruded(config.door_zone, 0.0).footprints
    obstacles = joined(
        swept, floor.walls.extruded(0.0, 0.0).footprints, doors, windows, _ahead(swept, way)
    )
    hard = others, floor.walls.mask, floor.doors.mask, floor.windows.mask & tall
    soft = _CRAMPED * (others & zones.opens_ahead(layout, catalogue))
    solid = len(others) + len(floor.walls.mask)

    def depths(reach: Array, among: Rectangles, weights: Array) -> Array:
        return (jnp.maximum(-among[:, None].gap(_ahead(places, reach)), 0) * weights[:, None]).sum(
            0
        )

    weights, sweep = jnp.concatenate([*hard, soft]), jnp.maximum(needs.margins[slot, 0], ahead)
    cost = depths(sweep, obstacles, weights) + _TRAVEL * (places.centre - own.centre).length
    cost += _CRAMPED * depths(sweep + max(way, FRONT_SPACE), obstacles[:solid], weights[:solid])
    if catalogue.fitted:  # A TV goes where the sofa looks.
        sofas = catalogue.slots_of(layout, "sofa")
        sofa = shapes[sofas.argmax()]
        seen = sofa.front.local(places.centre - sofa.centre)
        unseen = jnp.abs(seen.y) + jnp.maximum(-seen.x, 0) + 3 * (1 + places.front.dot(sofa.front))
        cost += (
            _UNSEEN * unseen * (sofas.any() & catalogue.among("tv_stand")[layout.category[slot]])
        )
    if needs.relations is not None:
        each = jnp.full(len(cost), slot)
        bare = Rectangles(places.centre, places.front, shapes.half[each])
        missed = misses(bare, each, needs.relations, layout, floor, catalogue)
        cost += _UNRELATED * jnp.maximum(missed, 0).sum(axis=0)
    best = places[jnp.where(possible, cost, FAR).argmin()]
    return best.centre, best.front * (1 - 2 * chair), possible.any()


def relocated(
    layout: Layout,
    verdict: Verdict,
    table: Int[Array, " slots"],
    needs: Needs,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
) -> Layout:
    """Move up to `config.relocations` of the objects at fault at once, the largest of them.

    `table` is each slot's nearest. One that has chairs stays, and so does what hangs overhead.
    Where the habits hold, `table` is each slot's parent instead. A piece at a wall then takes its
    group along, and one that stands free stays.
    """
    index, chairs = np.arange(len(table)), catalogue.column("at_table")[layout.category] > 0.5
    seated = (layout.present & chairs & (table == index[:, None])).any(axis=1)
    faults = verdict.offenders | verdict.awkward | verdict.blockers
    stays, groups = seated, jnp.eye(len(index), dtype=bool)
    if catalogue.fitted:
        groups |= layout.present & (table == index[:, None])
        extras = extras_of(layout, floor, catalogue)  # One of those is no reason to move a group.
        faults = (faults | (groups & faults & ~extras).any(axis=1)) & (table == index)
        stays = (catalogue.column("at_wall") < _AT_WALL) | catalogue.among("counter_top")
        stays = stays[layout.category]
    faults &= ~stays & ~layout.overhead & ~needs.pinned

    chosen = faults & (jnp.cumsum(faults) == np.arange(1, config.relocations + 1)[:, None])
    fixed, slots = jax.lax.stop_gradient(layout), chosen.argmax(axis=1)
    move = functools.partial(
        _moved, fixed, needs=needs, floor=floor, catalogue=catalogue, config=config
    )
    *poses, found = jax.vmap(move)(slots, table[slots], groups[slots])
    chosen &= found[:, None]
    xy, front = ((chosen[..., None] * each.stacked()[:, None]).sum(axis=0) for each in poses)
    moves = chosen.any(axis=0)
    if catalogue.fitted:
        old, new = layout.boxes.footprints[table], Planar.of(front[table])
        seen, turn = (old.front.local(Planar.of(x)) for x in (layout.boxes.xy, layout.boxes.front))
        seen -= old.front.local(old.centre)
        xy = xy[table] + (new * seen.x + new.left * seen.y).stacked()
        moves, front = moves[table], (new * turn.x + new.left * turn.y).stacked()
    return layout.posed(moves, xy, front)
