"""The paper's three guidance functions, as energies: each is minus its phi, so lower is better."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxgen.geometry import Boxes, iou
from jaxgen.geometry.polygons import depth_behind
from jaxgen.physcene.config import PaperGuidanceConfig
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.stock import opened
from jaxgen.physcene.paper.paths import agent_path

_THINNEST_WALL = 0.1  # Metres; a sharp notch has no room at all behind its walls.


def _total_iou(layout: Layout, others: Boxes, mask: Array) -> Float[Array, ""]:
    overlaps = iou(layout.boxes.take(np.s_[:, None]), others)
    return jnp.where(layout.present[:, None] & mask, overlaps, 0).sum()


def collision_energy(layout: Layout) -> Float[Array, ""]:
    """The sum of the 3D IoU of every ordered pair of objects."""
    others = layout.present & ~np.eye(len(layout.present), dtype=bool)
    return _total_iou(layout, layout.boxes, others)


def wall_energy(layout: Layout, floor: Floor, config: PaperGuidanceConfig) -> Float[Array, ""]:
    """The sum of the 3D IoU of every object with a box behind every wall.

    The paper's boxes are infinitely thick, which makes an IoU zero, and in a concave room covers
    the floor. Ours stop at `wall_thickness`, or where they would enter the room again.
    """
    thickness = jnp.clip(depth_behind(floor.walls), _THINNEST_WALL, config.wall_thickness)
    walls = floor.walls.extruded(-thickness, config.wall_height)
    return _total_iou(layout, walls, floor.walls.mask)


def reach_energy(layout: Layout, floor: Floor, config: PaperGuidanceConfig) -> Float[Array, ""]:
    """The sum of the 3D IoU of every object not overhead with every box of `agent_path`."""
    layout = layout._replace(present=layout.present & ~layout.overhead)
    return _total_iou(layout, *agent_path(layout, floor, config))


def paper_energy(
    layout: Layout,
    floor: Floor,
    config: PaperGuidanceConfig,
    margins: Float[Array, "slots 4"] | None = None,
    **weights: ArrayLike,
) -> Float[Array, ""]:
    """The weighted sum of the three terms. `weights`, by name, replace the config's.

    As in the authors' code, the gradient moves and turns boxes, and doesn't shrink or lift them.
    Collision and reach see each box grown by its `margins`, to its kinematic envelope. A term
    whose weight is a Python 0 is not computed.
    """
    boxes = layout.boxes
    position = boxes.position.at[:, 2].set(jax.lax.stop_gradient(boxes.position[:, 2]))
    layout = layout._replace(boxes=Boxes(position, jax.lax.stop_gradient(boxes.size), boxes.front))
    swept = layout if margins is None else layout._replace(boxes=opened(layout.boxes, margins))
    terms = {
        "collision": lambda: collision_energy(swept),
        "walls": lambda: wall_energy(layout, floor, config),
        "reach": lambda: reach_energy(swept, floor, config),
    }
    total = jnp.zeros(())
    for name, term in terms.items():
        weight = weights.get(name, getattr(config, name))
        if not isinstance(weight, int | float) or weight:
            total += weight * term()
    return total
