"""How deep a layout's boxes lie in each other, in the walls and in the doors' zones."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxgen.geometry import Segments
from jaxgen.geometry.boxes import overlap_height
from jaxgen.geometry.planar import Planar, Rectangles
from jaxgen.geometry.polygons import FAR, contains
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import DOOR_CLEARANCE, Floor, Layout

_AHEAD, _ASIDE = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.float32)[..., None]


def _depth(a: Rectangles, b: Rectangles) -> Array:
    return jnp.maximum(-a.gap(b), 0)


def _outside(walls: Segments, points: Planar) -> Array:
    """How far points lie outside. Only the nearest wall of each is differentiated."""
    shapes = walls.extruded(0.0, 0.0).footprints
    squares = shapes.squared_distance(jax.lax.stop_gradient(points)[..., None])
    nearest = shapes[jnp.where(walls.mask, squares, FAR).argmin(axis=-1)]
    distance = jnp.sqrt(jnp.maximum(nearest.squared_distance(points), 1e-12))
    return jnp.where(walls.mask.any() & ~contains(walls, points.stacked()), distance, 0)


def intrusions(layout: Layout, floor: Floor, catalogue: Catalogue) -> Float[Array, " slots"]:
    """Each slot's summed depths, in metres. A seat may lie in a table."""
    boxes, shapes = layout.boxes, layout.boxes.footprints
    seat, table = (catalogue.column(role)[layout.category] for role in ("seat", "table"))
    tucks = seat[:, None] & table
    apart = layout.present & ~(tucks | tucks.T | np.eye(len(seat), dtype=bool))
    apart &= overlap_height(boxes.take(np.s_[:, None]), boxes) > 0
    in_objects = apart * _depth(shapes[:, None], shapes) / 2

    zones = floor.doors.extruded(DOOR_CLEARANCE, 0.0).footprints
    in_doors = floor.doors.mask * _depth(shapes[:, None], zones) * ~layout.overhead[:, None]

    ahead, aside = shapes.front * (_AHEAD * shapes.half.x), shapes.front * (_ASIDE * shapes.half.y)
    in_walls = _outside(floor.walls, shapes.centre + ahead + aside.left).max(axis=0)
    return layout.present * (in_objects.sum(axis=1) + in_doors.sum(axis=1) + in_walls)
