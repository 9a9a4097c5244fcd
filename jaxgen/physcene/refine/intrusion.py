"""How deep a layout's boxes lie in each other, in the walls and in the doors' zones."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxgen.geometry import Segments
from jaxgen.geometry.boxes import overlap_height
from jaxgen.geometry.planar import Planar, Rectangles
from jaxgen.geometry.polygons import FAR, contains
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import DOOR_CLEARANCE, Floor, Layout
from jaxgen.physcene.refine.zones import clearances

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


def _in_walls(shapes: Rectangles, floor: Floor) -> Array:
    ahead, aside = shapes.front * (_AHEAD * shapes.half.x), shapes.front * (_ASIDE * shapes.half.y)
    return _outside(floor.walls, shapes.centre + ahead + aside.left).max(axis=0)


def gaps(layout: Layout) -> Float[Array, "slots slots"]:
    """Between the boxes of two used slots, and otherwise FAR."""
    shapes, pairs = layout.boxes.footprints, layout.present[:, None] & layout.present
    return jnp.where(pairs & ~np.eye(len(pairs), dtype=bool), shapes[:, None].gap(shapes), FAR)


def intrusions(
    layout: Layout, floor: Floor, catalogue: Catalogue, exempt: ArrayLike = False
) -> Float[Array, " slots"]:
    """Each slot's summed depths, in metres. A seat may lie in a table, as may `exempt` pairs."""
    boxes, shapes = layout.boxes, layout.boxes.footprints
    seat, table = (catalogue.column(role)[layout.category] for role in ("seat", "table"))
    tucks = seat[:, None] & table
    apart = layout.present & ~(tucks | tucks.T | exempt | np.eye(len(seat), dtype=bool))
    apart &= overlap_height(boxes.take(np.s_[:, None]), boxes) > 0
    in_objects = apart * _depth(shapes[:, None], shapes) / 2

    zones = floor.doors.extruded(DOOR_CLEARANCE, 0.0).footprints
    in_doors = floor.doors.mask * _depth(shapes[:, None], zones) * ~layout.overhead[:, None]
    in_walls = _in_walls(shapes, floor)
    return layout.present * (in_objects.sum(axis=1) + in_doors.sum(axis=1) + in_walls)


def crowding(layout: Layout, floor: Floor, catalogue: Catalogue) -> Float[Array, " slots"]:
    """The summed depths of other boxes and of the walls in each slot's clearance, in metres."""
    space, owners, pairs, _ = clearances(layout, catalogue)
    depths = pairs * _depth(layout.boxes.footprints[:, None], space)
    return owners * (depths.sum(axis=0) + _in_walls(space, floor))
