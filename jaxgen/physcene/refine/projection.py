"""Move a layout the short way onto the constraints. It never adds, removes or resizes anything."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool

from jaxgen.geometry.boxes import half_extent
from jaxgen.geometry.polygons import FAR
from jaxgen.geometry.vectors import cross, dot, left_of, length
from jaxgen.physcene.config import FullGuidanceConfig
from jaxgen.physcene.model.catalogue import USUAL, Catalogue
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.network import sketched_walls, spots_at_walls
from jaxgen.physcene.model.stock import Needs, needs_of
from jaxgen.physcene.refine.pushes import separate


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


def draw_up_seats(
    layout: Layout, needs: Needs, catalogue: Catalogue, config: FullGuidanceConfig
) -> Layout:
    """Bring each chair to the nearest side of the nearest table, and turn it toward that side."""
    boxes = layout.boxes
    tables = layout.present & catalogue.column("table")[layout.category]
    tables = jnp.where((tables & needs.knee_room).any(), tables & needs.knee_room, tables)
    gaps = jnp.where(tables, boxes.footprints[:, None].gap(boxes.footprints), FAR)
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
    return layout.posed(chairs & ~needs.pinned & tables.any(), xy, front)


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
    squared = square_up(layout, floor, catalogue, config)
    snapped, backed = snap_to_walls(squared, floor, catalogue, config)
    layout = layout.posed(~needs.pinned, snapped.boxes.xy, snapped.boxes.front)

    def settle(_: int, layout: Layout) -> Layout:
        seated = draw_up_seats(layout, needs, catalogue, config)
        return separate(seated, needs, backed, floor, catalogue, config, config.iterations)

    return jax.lax.fori_loop(0, 2, settle, layout)  # Twice, as a pushed table leaves its chairs.
