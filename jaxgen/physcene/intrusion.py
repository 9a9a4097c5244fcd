"""How deep a layout's boxes lie in each other, in the walls and in the doors' zones."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxgen.geometry import separation, signed_distance
from jaxgen.geometry.boxes import overlap_height
from jaxgen.geometry.vectors import left_of
from jaxgen.physcene.catalogue import Catalogue
from jaxgen.physcene.layout import DOOR_CLEARANCE, Floor, Layout

_CORNERS = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) / 2
_PAIRS = np.s_[:, None]


def intrusions(layout: Layout, floor: Floor, catalogue: Catalogue) -> Float[Array, " slots"]:
    """Each slot's summed depths, in metres. A seat may lie in a table."""
    boxes = layout.boxes
    seat, table = (catalogue.column(role)[layout.category] for role in ("seat", "table"))
    tucks = seat[:, None] & table
    apart = layout.present & ~(tucks | tucks.T | np.eye(len(seat), dtype=bool))
    apart &= overlap_height(boxes.take(_PAIRS), boxes) > 0
    in_objects = apart * jnp.maximum(-separation(boxes.take(_PAIRS), boxes)[0], 0) / 2

    zones = floor.doors.extruded(DOOR_CLEARANCE, 0.0)
    in_doors = floor.doors.mask * jnp.maximum(-separation(boxes.take(_PAIRS), zones)[0], 0)
    in_doors *= ~layout.overhead[:, None]

    reach = _CORNERS * boxes.size[:, None, :2]
    front = boxes.front[:, None]
    corners = boxes.xy[:, None] + reach[..., :1] * front + reach[..., 1:] * left_of(front)
    in_walls = jnp.maximum(-signed_distance(floor.walls, corners), 0).max(axis=1)
    in_walls = jnp.where(floor.walls.mask.any(), in_walls, 0)
    return layout.present * (in_objects.sum(axis=1) + in_doors.sum(axis=1) + in_walls)
