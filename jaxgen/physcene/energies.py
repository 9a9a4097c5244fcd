"""The paper's three guidance functions, as energies: each is minus its phi, so lower is better."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxgen.geometry import Boxes, iou, signed_distance
from jaxgen.geometry.boxes import footprint_distance
from jaxgen.geometry.grids import cheapest_path, label_regions
from jaxgen.geometry.polygons import depth_behind
from jaxgen.geometry.vectors import cross, dot
from jaxgen.physcene.config import PaperGuidanceConfig
from jaxgen.physcene.layout import Floor, Layout
from jaxgen.physcene.stock import opened

_THINNEST_WALL = 0.1  # Metres; a sharp notch has no room at all behind its walls.
_OFF_FLOOR = 100.0  # The cost of a cell off the floor, in objects.


def _total_iou(layout: Layout, others: Boxes, mask: Array) -> Float[Array, ""]:
    overlaps = iou(layout.boxes.take(np.s_[:, None]), others)
    return jnp.where(layout.present[:, None] & mask, overlaps, 0).sum()


def collision_energy(layout: Layout) -> Float[Array, ""]:
    """The sum of the 3D IoU of every ordered pair of objects."""
    return _total_iou(
        layout, layout.boxes, layout.present & ~np.eye(len(layout.present), dtype=bool)
    )


def wall_energy(layout: Layout, floor: Floor, config: PaperGuidanceConfig) -> Float[Array, ""]:
    """The sum of the 3D IoU of every object with a box behind every wall.

    The paper's boxes are infinitely thick, which makes an IoU zero, and in a concave room covers
    the floor. Ours stop at `wall_thickness`, or where they would enter the room again.
    """
    thickness = jnp.clip(depth_behind(floor.walls), _THINNEST_WALL, config.wall_thickness)
    return _total_iou(
        layout, floor.walls.extruded(-thickness, config.wall_height), floor.walls.mask
    )


def _cost_map(boxes: Boxes, blocks: Array, points: Array, config: PaperGuidanceConfig) -> Array:
    """One, plus the highest of the Gaussians, each as wide as its object and the agent."""
    offset, spread = points[..., None, :] - boxes.xy, (boxes.size + config.agent_width) / 2
    along, across = (
        dot(boxes.front, offset) / spread[:, 0],
        cross(boxes.front, offset) / spread[:, 1],
    )
    return 1 + config.object_cost * (blocks * jnp.exp(-(along**2 + across**2) / 2)).max(-1)


def agent_path(
    layout: Layout, floor: Floor, config: PaperGuidanceConfig
) -> tuple[Boxes, Bool[Array, ""]]:
    """Agent boxes along the cheapest path between the two largest free regions, if there are two.

    Each region's centre is its most open cell. The grid spans the room, so its cells grow with it.
    """
    boxes, floor = jax.lax.stop_gradient((layout.boxes, floor))
    ticks = (np.arange(config.grid, dtype=np.float32) + 0.5) * 2 / config.grid - 1
    points = jnp.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1) * floor.half_size
    blocks = layout.present & (boxes.position[:, 2] - boxes.size[:, 2] / 2 < config.agent_height)
    blocks &= ~layout.overhead
    to_walls = signed_distance(floor.walls, points)
    to_objects = jnp.where(blocks, footprint_distance(boxes, points[..., None, :]), jnp.inf).min(-1)
    clearance, radius = jnp.minimum(to_walls, to_objects), config.agent_width / 2

    labels = label_regions(clearance > radius)
    areas, largest = jax.lax.top_k(jnp.bincount(labels.ravel(), length=labels.size + 1)[:-1], 2)
    source, goal = (
        jnp.array(jnp.divmod(jnp.where(labels == label, clearance, 0).argmax(), config.grid))
        for label in largest
    )
    cost = _cost_map(boxes, blocks, points, config)
    cost += (to_walls < radius) * _OFF_FLOOR * (1 + config.object_cost)
    cells, count = cheapest_path(cost, source, goal, limit=3 * config.grid)

    chosen = cells[jnp.round(np.linspace(0, 1, config.agent_boxes) * (count - 1)).astype(int)]
    centres = points[chosen[:, 0], chosen[:, 1]]
    agents = Boxes(
        jnp.pad(centres, ((0, 0), (0, 1)), constant_values=config.agent_height / 2),
        jnp.tile(jnp.array([2 * radius, 2 * radius, config.agent_height]), (len(chosen), 1)),
        jnp.tile(jnp.array([1.0, 0.0]), (len(chosen), 1)),
    )
    return agents, areas[1] > 0


def reach_energy(layout: Layout, floor: Floor, config: PaperGuidanceConfig) -> Float[Array, ""]:
    """The sum of the 3D IoU of every object not overhead with every box of `agent_path`."""
    layout = layout._replace(present=layout.present & ~layout.overhead)
    return _total_iou(layout, *agent_path(layout, floor, config))


def paper_energy(
    layout: Layout,
    floor: Floor,
    config: PaperGuidanceConfig,
    margins: Float[Array, "slots 4"] | None = None,
) -> Float[Array, ""]:
    """The weighted sum of the three terms. One with weight 0 is not computed.

    As in the authors' code, the gradient moves and turns boxes, and doesn't shrink or lift them.
    Collision and reach see each box grown by its `margins`, to its kinematic envelope.
    """
    boxes = layout.boxes
    position = boxes.position.at[:, 2].set(jax.lax.stop_gradient(boxes.position[:, 2]))
    layout = layout._replace(boxes=Boxes(position, jax.lax.stop_gradient(boxes.size), boxes.front))
    swept = layout if margins is None else layout._replace(boxes=opened(layout.boxes, margins))
    total = jnp.zeros(())
    if config.collision:
        total += config.collision * collision_energy(swept)
    if config.walls:
        total += config.walls * wall_energy(layout, floor, config)
    if config.reach:
        total += config.reach * reach_energy(swept, floor, config)
    return total
