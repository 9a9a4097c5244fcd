"""The paper's agent, and its cheapest path between a room's two largest free regions."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxgen.geometry import Boxes, Segments
from jaxgen.geometry.grids import cheapest_path, first_peak, label_regions, least
from jaxgen.geometry.planar import Planar, Rectangles
from jaxgen.geometry.polygons import FAR, crosses
from jaxgen.physcene.config import PaperGuidanceConfig
from jaxgen.physcene.model.layout import Floor, Layout

OFF_FLOOR = 100.0
"""The cost of a cell off the floor, in objects."""

Grid = Float[Array, "grid grid"]


def _fold(update: Callable[[Any, Any], Any], start: Any, items: Any, mask: Array) -> Any:
    """Update grids with each item under `mask` in turn. The grids stay in cache, and padding is
    free, which is not so of a reduction over all the items at once."""
    order = jnp.argsort(~mask, stable=True)

    def step(index: int, grids: Any) -> Any:
        return update(grids, jax.tree.map(lambda field: field[order[index]], items))

    return jax.lax.fori_loop(0, mask.sum(), step, start)


def _to_walls(walls: Segments, points: Planar, far: Grid) -> Grid:
    """`signed_distance`. Each wall crossed on the way from a point to the right flips its sign."""

    def update(signed: Grid, wall: tuple[Rectangles, Planar, Planar]) -> Grid:
        shape, start, end = wall
        nearest = least([jnp.abs(signed), shape.squared_distance(points) + 1e-12])
        return jnp.where((signed < 0) != crosses(start, end, points), -nearest, nearest)

    each = walls.extruded(0.0, 0.0).footprints, Planar.of(walls.start), Planar.of(walls.end)
    squared = _fold(update, -far, each, walls.mask)
    return jnp.copysign(jnp.sqrt(jnp.abs(squared)), squared)


def _two_centres(clearance: Grid, radius: float) -> tuple[Array, Array, Bool[Array, ""]]:
    """The flat index of the most open cell of the two largest regions, and if there are two."""
    labels = label_regions(clearance > radius).ravel()
    areas = jnp.bincount(labels, length=labels.size + 1)[:-1]
    largest = first_peak(areas)
    others = jnp.where(np.arange(len(areas)) == largest, 0, areas)
    regions = largest, first_peak(others)
    source, goal = (first_peak(jnp.where(labels == n, clearance.ravel(), 0)) for n in regions)
    return source, goal, others.max() > 0


def agent_path(
    layout: Layout, floor: Floor, config: PaperGuidanceConfig
) -> tuple[Boxes, Bool[Array, ""]]:
    """Agent boxes along the cheapest path between the two largest free regions, if there are two.

    Each region's centre is its most open cell. The grid spans the room, so its cells grow with it.
    A cell costs one, plus the highest of the Gaussians, each as wide as its object and the agent.
    """
    boxes, floor = jax.lax.stop_gradient((layout.boxes, floor))
    ticks = (np.arange(config.grid, dtype=np.float32) + 0.5) * 2 / config.grid - 1
    xs, ys = floor.half_size[0] * ticks, floor.half_size[1] * ticks
    points, far = Planar(xs[:, None], ys), jnp.full((config.grid, config.grid), FAR**2)
    blocks = layout.present & (boxes.position[:, 2] - boxes.size[:, 2] / 2 < config.agent_height)
    blocks &= ~layout.overhead
    shapes, radius = boxes.footprints, config.agent_width / 2

    to_walls = _to_walls(floor.walls, points, far)
    gaps = _fold(lambda gaps, one: least([gaps, one.squared_distance(points)]), far, shapes, blocks)
    source, goal, parted = _two_centres(least([to_walls, jnp.sqrt(gaps)]), radius)

    def nearer(exponents: Grid, shape: Rectangles) -> Grid:
        sharpness = Planar(1 / (shape.half.x + radius), 1 / (shape.half.y + radius))
        seen = shape.front.local(points - shape.centre).scaled(sharpness)
        return least([exponents, seen.dot(seen)])

    def search() -> Array:
        cost = 1 + config.object_cost * jnp.exp(-_fold(nearer, far, shapes, blocks) / 2)
        cost += (to_walls < radius) * OFF_FLOOR * (1 + config.object_cost)
        start, end = (jnp.array(jnp.divmod(cell, config.grid)) for cell in (source, last))
        cells, count = cheapest_path(cost, start, end, limit=3 * config.grid)
        return cells[jnp.round(np.linspace(0, 1, config.agent_boxes) * (count - 1)).astype(int)]

    last = jnp.where(parted, goal, source)  # Under `vmap` both branches run, and this ends at once.
    chosen = jax.lax.cond(parted, search, lambda: jnp.zeros((config.agent_boxes, 2), int))
    heights = jnp.full(len(chosen), config.agent_height / 2)
    centres = jnp.column_stack([xs[chosen[:, 0]], ys[chosen[:, 1]], heights])
    size, front = jnp.array([2 * radius, 2 * radius, config.agent_height]), jnp.array([1.0, 0.0])
    agents = Boxes(centres, jnp.tile(size, (len(chosen), 1)), jnp.tile(front, (len(chosen), 1)))
    return agents, parted
