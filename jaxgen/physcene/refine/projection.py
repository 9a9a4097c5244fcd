"""Move a layout the short way onto the constraints. It never adds anything.

Only where the habits hold does it resize pieces, or leave out an extra that has no place.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Int

from jaxgen.geometry.boxes import Boxes, half_extent
from jaxgen.geometry.planar import Rectangles
from jaxgen.geometry.polygons import FAR
from jaxgen.geometry.vectors import cross, dot, left_of, length
from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.model.catalogue import USUAL, Catalogue
from jaxgen.physcene.model.heads import sketched_walls, spots_at_walls
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.stock import Needs, needs_of
from jaxgen.physcene.refine.counts import extras_of
from jaxgen.physcene.refine.energies import Energies, descend, weight_of
from jaxgen.physcene.refine.habits.parents import drawn_to_parents, matched, ties_of
from jaxgen.physcene.refine.habits.runs import in_runs, packed, units_of
from jaxgen.physcene.refine.relocation import relocated
from jaxgen.physcene.refine.verdict import Verdict, judge

_MOST_LEFT_OUT = 2  # A draw that needs more is drawn again.


class _Round(NamedTuple):
    layout: Layout
    verdict: Verdict
    parent: Int[Array, " slots"]


def _nearest_walls(
    layout: Layout, floor: Floor, catalogue: Catalogue, config: FullGuidanceConfig
) -> tuple[Layout, Bool[Array, " slots"], Rectangles]:
    boxes, walls = layout.boxes.footprints[:, None], sketched_walls(floor)
    spots = spots_at_walls(boxes, walls, catalogue.wall_gap)
    turn = (boxes.front - walls.front).length / config.snap_angle
    travel = (spots - boxes.centre).length / config.snap_distance
    cost = jnp.maximum(turn, travel) + (turn + travel) / 100
    cost = jnp.where(floor.sketched_walls.mask, cost, FAR)
    wall = cost.argmin(axis=1)
    habit = catalogue.column("at_wall")[layout.category]
    snaps = (habit > 0.5) & (cost.min(axis=1) < 1)
    xy = spots[np.arange(len(wall)), wall]
    return layout.posed(snaps, xy.stacked(), walls.front[wall].stacked()), snaps, walls[wall]


def snap_to_walls(
    layout: Layout, floor: Floor, catalogue: Catalogue, config: FullGuidanceConfig
) -> tuple[Layout, Bool[Array, " slots"]]:
    """Back furniture onto the wall that it nearly stands against, and say which was."""
    return _nearest_walls(layout, floor, catalogue, config)[:2]


def in_unbroken_runs(
    layout: Layout,
    pinned: Bool[Array, " slots"],
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
) -> Boxes:
    """The boxes at the minimum of the energy `runs`."""
    snapped, backed, walls = _nearest_walls(layout, floor, catalogue, config)
    units = units_of(layout, catalogue) & ~pinned
    layout = layout.posed(units, snapped.boxes.xy, snapped.boxes.front)
    return packed(layout, walls, backed, pinned, floor, catalogue, config)


def narrowed(
    layout: Layout, pinned: Bool[Array, " slots"], catalogue: Catalogue, share: ArrayLike
) -> Layout:
    """With the pieces at walls, but for units, that `share` of the way to their least width."""
    size, kind = layout.boxes.size, layout.category
    may = (catalogue.column("at_wall")[kind] > 0.5) & ~pinned & ~units_of(layout, catalogue)
    excess = jnp.maximum(size[:, 1] - jnp.exp(catalogue.column("low")[kind, 1]), 0)
    return layout._replace(
        boxes=layout.boxes._replace(size=size.at[:, 1].add(-excess * may * share))
    )


def resized(
    layout: Layout,
    pinned: Bool[Array, " slots"],
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
    energies: Energies | None = None,
) -> Layout:
    """Match each set, and take one step down `runs`. Sizes decide the needs of `project`."""
    layout = matched(layout, pinned, catalogue)
    weight = jnp.minimum(weight_of("runs", energies, config), 1)
    now, best = layout.boxes, in_unbroken_runs(layout, pinned, floor, catalogue, config)
    position, size = (a + weight * (b - a) for a, b in zip(now[:2], best[:2], strict=True))
    front = jnp.where(weight > 0, best.front, now.front)
    return layout._replace(boxes=Boxes(position, size, front))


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
    return layout.posed(usual & nearly, boxes.xy, options[turn.argmin(axis=1)])


def nearest_tables(layout: Layout, needs: Needs, catalogue: Catalogue) -> Int[Array, " slots"]:
    """The table for each slot, with knee room if any has it. With no table, the slot itself."""
    shapes, tables = (
        layout.boxes.footprints,
        layout.present & catalogue.column("table")[layout.category],
    )
    tables = jnp.where((tables & needs.knee_room).any(), tables & needs.knee_room, tables)
    nearest = jnp.where(tables, shapes[:, None].gap(shapes), FAR).argmin(axis=1)
    return jnp.where(tables.any(), nearest, np.arange(len(tables)))


def draw_up_seats(
    layout: Layout, needs: Needs, catalogue: Catalogue, config: FullGuidanceConfig
) -> Layout:
    """Bring each chair to the nearest side of the nearest table, and turn it toward that side."""
    boxes, nearest = layout.boxes, nearest_tables(layout, needs, catalogue)
    table = boxes.take(nearest)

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
    return layout.posed(chairs & ~needs.pinned & (nearest != np.arange(len(nearest))), xy, front)


def nudge(
    layout: Layout,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
    needs: Needs,
    energies: Energies | None = None,
) -> Layout:
    """A few steps of descent, for an estimate that the network will go on to refine."""
    backed = snap_to_walls(layout, floor, catalogue, config)[1]
    if catalogue.fitted:  # A push would only break a run.
        needs = needs._replace(pinned=needs.pinned | (backed & units_of(layout, catalogue)))
    return descend(
        layout,
        needs,
        backed,
        floor,
        catalogue,
        config,
        config.push_iterations,
        energies=energies,
    )


def project(
    layout: Layout,
    floor: Floor,
    catalogue: Catalogue,
    config: FullGuidanceConfig,
    needs: Needs | None = None,
    energies: Energies | None = None,
    named: ArrayLike = False,
) -> tuple[Layout, Verdict]:
    """Square up, and then in each of some rounds snap to walls, draw up chairs, descend and judge.

    A later round runs only if there are faults, and begins by relocating the objects at fault. The
    best round's layout is returned, with the verdict on it. Some layouts stay invalid.

    Where the habits hold, pieces are drawn to their parents and move with them, and runs stay.
    One more round leaves out extras and seats that are still at fault, unless they are `named`.
    """
    needs = needs_of(None, layout, catalogue) if needs is None else needs
    fixed, squared = (floor, catalogue, config), square_up(layout, floor, catalogue, config)
    layout = layout.posed(~needs.pinned, squared.boxes.xy, squared.boxes.front)
    judged = jax.jit(lambda layout: judge(layout, needs, *fixed), inline=True)  # It is traced once.
    shapes = judged.eval_shape(layout)
    unjudged = jax.tree.map(lambda spec: jnp.zeros(spec.shape, spec.dtype), shapes)

    held, index = needs, np.arange(len(layout.present))
    if catalogue.fitted:
        held = needs._replace(pinned=needs.pinned | in_runs(layout, catalogue))
    weight = weight_of("parents", energies, config)

    def relocate(best: _Round) -> Layout:
        layout, verdict, parent = best
        table = parent if catalogue.fitted else nearest_tables(layout, needs, catalogue)
        return relocated(layout, verdict, table, held, *fixed)

    def thin(best: _Round) -> Layout:
        layout, verdict, parent = best
        faults = verdict.offenders | verdict.awkward | verdict.blockers
        asked = jnp.broadcast_to(named, len(catalogue.names))[layout.category] | needs.pinned
        spare = extras_of(layout, floor, catalogue) | catalogue.column("seat")[layout.category]
        # In a narrow room, a coffee table holds its sofa in the wall.
        low = catalogue.slots_of(layout, "coffee_table")
        gone = (faults & spare | low & (verdict.offenders | verdict.offenders[parent])) & ~asked
        gone &= jnp.cumsum(gone[::-1])[::-1] <= jnp.minimum(
            _MOST_LEFT_OUT, layout.present.sum() - 1
        )
        return layout._replace(present=layout.present & ~gone)

    def improve(turn: Array, old: _Round) -> _Round:
        ways = [lambda best: best.layout, relocate, thin][: 2 + catalogue.fitted]
        layout = jax.lax.switch((turn > 0) + 1 * (turn == config.rounds), ways, old)
        snapped, backed = snap_to_walls(layout, *fixed)
        layout = layout.posed(~held.pinned, snapped.boxes.xy, snapped.boxes.front)
        steering: dict[str, Any] = {"energies": energies, "gate": old.verdict.gate}
        if catalogue.fitted:
            ties = ties_of(layout, needs, floor, catalogue)
            layout = drawn_to_parents(layout, ties, weight)
            steering["parent"] = jnp.where(jnp.greater(weight, 0), ties.parent, index)
        else:
            layout = draw_up_seats(layout, needs, catalogue, config)
        layout = descend(layout, held, backed, *fixed, config.iterations, **steering)
        new = _Round(layout, judged(layout), steering.get("parent", old.parent))
        better = (turn == 0) | (new.verdict.rank(catalogue) <= old.verdict.rank(catalogue))
        return jax.tree.map(functools.partial(jnp.where, better), new, old)

    def step(turn: Array, best: _Round) -> _Round:
        none = jnp.array(False)
        wanted = (turn == 0) | (best.verdict._replace(odd_list=none, broken=none).cost > 0)
        return jax.lax.cond(wanted, improve, lambda _, same: same, turn, best)

    first = _Round(layout, unjudged, jnp.asarray(index))
    best = jax.lax.fori_loop(0, config.rounds + catalogue.fitted, step, first)
    return best.layout, best.verdict
