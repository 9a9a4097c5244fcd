"""Move a layout the short way onto the constraints. It never adds, removes or resizes anything."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from jaxgen.geometry.boxes import half_extent
from jaxgen.geometry.polygons import FAR
from jaxgen.geometry.vectors import cross, dot, left_of, length
from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.model.catalogue import USUAL, Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.heads import sketched_walls, spots_at_walls
from jaxgen.physcene.model.stock import Needs, needs_of
from jaxgen.physcene.refine.energies import Energies, descend
from jaxgen.physcene.refine.relocation import relocated
from jaxgen.physcene.refine.verdict import Verdict, judge


def snap_to_walls(
    layout: Layout, floor: Floor, catalogue: Catalogue, config: FullGuidanceConfig
) -> tuple[Layout, Bool[Array, " slots"]]:
    """Back furniture onto the wall that it nearly stands against, and say which was."""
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
    return layout.posed(snaps, xy.stacked(), walls.front[wall].stacked()), snaps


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
) -> tuple[Layout, Verdict]:
    """Square up, and then in each of some rounds snap to walls, draw up chairs, descend and judge.

    A later round runs only if there are faults, and begins by relocating the objects at fault. The
    best round's layout is returned, with the verdict on it. Some layouts stay invalid.
    """
    needs = needs_of(None, layout, catalogue) if needs is None else needs
    fixed, squared = (floor, catalogue, config), square_up(layout, floor, catalogue, config)
    layout = layout.posed(~needs.pinned, squared.boxes.xy, squared.boxes.front)
    judged = jax.jit(lambda layout: judge(layout, needs, *fixed), inline=True)  # It is traced once.
    shapes = judged.eval_shape(layout)
    unjudged = jax.tree.map(lambda spec: jnp.zeros(spec.shape, spec.dtype), shapes)

    def relocate(layout: Layout, verdict: Verdict) -> Layout:
        return relocated(layout, verdict, nearest_tables(layout, needs, catalogue), needs, *fixed)

    def improve(first: Array, old: Layout, before: Verdict) -> tuple[Layout, Verdict]:
        layout = jax.lax.cond(first, lambda layout, _: layout, relocate, old, before)
        snapped, backed = snap_to_walls(layout, *fixed)
        layout = layout.posed(~needs.pinned, snapped.boxes.xy, snapped.boxes.front)
        layout = draw_up_seats(layout, needs, catalogue, config)
        steering: dict[str, Any] = {"energies": energies, "gate": before.gate}
        layout = descend(layout, needs, backed, *fixed, config.iterations, **steering)
        verdict = judged(layout)
        better = first | (verdict.cost <= before.cost)
        return jax.tree.map(functools.partial(jnp.where, better), (layout, verdict), (old, before))

    def turn(index: Array, state: tuple[Layout, Verdict]) -> tuple[Layout, Verdict]:
        wanted = (index == 0) | (state[1]._replace(odd_list=jnp.array(False)).cost > 0)
        return jax.lax.cond(wanted, improve, lambda _, *same: same, index == 0, *state)

    return jax.lax.fori_loop(0, config.rounds, turn, (layout, unjudged))
