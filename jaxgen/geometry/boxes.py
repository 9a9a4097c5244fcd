"""Upright boxes turned about z. Functions of two sets of boxes broadcast."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxgen.geometry.vectors import Vectors, cross, dot, left_of


class Boxes(NamedTuple):
    """Box centres, full extents along front, left and up, and unit front directions."""

    position: Float[Array, "... 3"]
    size: Float[Array, "... 3"]
    front: Float[Array, "... 2"]

    @property
    def xy(self) -> Vectors:
        return self.position[..., :2]

    def take(self, index: Any) -> "Boxes":
        """Index the leading axes. `boxes.take(np.s_[:, None])` sets up all pairs."""
        return Boxes(*(field[index] for field in self))

    def moved(self, shift: Vectors) -> "Boxes":
        """The boxes shifted along the floor."""
        return self._replace(position=self.position.at[..., :2].add(shift))


def half_extent(boxes: Boxes, direction: Vectors) -> Float[Array, "..."]:
    """How far the footprint reaches from its centre along a unit direction."""
    along, across = jnp.abs(dot(boxes.front, direction)), jnp.abs(cross(boxes.front, direction))
    return (boxes.size[..., 0] * along + boxes.size[..., 1] * across) / 2


def footprint_distance(boxes: Boxes, points: Vectors) -> Float[Array, "..."]:
    """Distance from points to footprints; about zero inside."""
    offset = points - boxes.xy
    along = jnp.maximum(jnp.abs(dot(boxes.front, offset)) - boxes.size[..., 0] / 2, 0)
    across = jnp.maximum(jnp.abs(cross(boxes.front, offset)) - boxes.size[..., 1] / 2, 0)
    return jnp.sqrt(along**2 + across**2 + 1e-12)


def separation(a: Boxes, b: Boxes) -> tuple[Float[Array, "..."], Vectors]:
    """The widest gap between two footprints on any of their four axes, and that axis.

    A negative gap is the exact penetration depth. The axis points from `b` to `a`: moving `a` by
    `-gap * axis` makes them touch. A positive gap is a lower bound on their distance.
    """
    offset = a.xy - b.xy
    gap, direction = jnp.full(offset.shape[:-1], -jnp.inf), jnp.zeros_like(offset)
    for axis in (a.front, left_of(a.front), b.front, left_of(b.front)):
        along = dot(offset, axis)
        candidate = jnp.abs(along) - half_extent(a, axis) - half_extent(b, axis)
        outward = jnp.where((along < 0)[..., None], -axis, axis)
        direction = jnp.where((candidate > gap)[..., None], outward, direction)
        gap = jnp.where(candidate > gap, candidate, gap)
    return gap, direction


def _mean_clamped(start: Array, end: Array, limit: Array) -> Array:
    """The mean of clip(x, -limit, limit) as x runs from `start` to `end`."""
    span = end - start
    short = jnp.abs(span) < 1e-3
    first, last = jnp.clip(start, -limit, limit), jnp.clip(end, -limit, limit)
    above = jnp.maximum(end, limit) - jnp.maximum(start, limit)
    below = jnp.minimum(end, -limit) - jnp.minimum(start, -limit)
    integral = (last - first) * (last + first) / 2 + limit * (above - below)
    return jnp.where(short, (first + last) / 2, integral / jnp.where(short, 1.0, span))


def overlap_area(a: Boxes, b: Boxes) -> Float[Array, "..."]:
    """The area that two footprints share.

    Clamping every point of `b`'s outline into `a` gives a closed curve round their intersection,
    whose area is the integral of x dy. That needs no vertex sort, and no special case for
    coincident edges.
    """
    offset = b.xy - a.xy
    cos, sin = dot(a.front, b.front)[..., None], cross(a.front, b.front)[..., None]
    along = b.size[..., :1] * jnp.array([0.5, -0.5, -0.5, 0.5, 0.5])
    across = b.size[..., 1:2] * jnp.array([0.5, 0.5, -0.5, -0.5, 0.5])
    x = dot(a.front, offset)[..., None] + cos * along - sin * across
    y = cross(a.front, offset)[..., None] + sin * along + cos * across

    clamped = jnp.clip(y, -a.size[..., 1:2] / 2, a.size[..., 1:2] / 2)
    run, rise, cut = jnp.diff(x), jnp.diff(y), clamped - y
    rise = jnp.where(jnp.abs(rise) < 1e-6, 1.0, rise)
    enters = x[..., :-1] + run * cut[..., :-1] / rise
    leaves = x[..., 1:] + run * cut[..., 1:] / rise
    area = (jnp.diff(clamped) * _mean_clamped(enters, leaves, a.size[..., :1] / 2)).sum(-1)
    # Apart, the edges cancel only to rounding, and their gradients would be noise.
    return jnp.where(separation(a, b)[0] < 0, jnp.maximum(area, 0), 0.0)


def overlap_height(a: Boxes, b: Boxes) -> Float[Array, "..."]:
    """The height that two boxes share."""
    halves = a.size[..., 2] / 2, b.size[..., 2] / 2
    top = jnp.minimum(a.position[..., 2] + halves[0], b.position[..., 2] + halves[1])
    bottom = jnp.maximum(a.position[..., 2] - halves[0], b.position[..., 2] - halves[1])
    return jnp.maximum(top - bottom, 0)


def iou(a: Boxes, b: Boxes) -> Float[Array, "..."]:
    """Exact 3D intersection over union.

    >>> cube = Boxes(jnp.zeros(3), jnp.ones(3), jnp.array([1.0, 0.0]))
    >>> print(f"{iou(cube, cube.moved(jnp.array([0.5, 0.0]))):.3f}")
    0.333
    """
    shared = overlap_area(a, b) * overlap_height(a, b)
    return shared / jnp.maximum(a.size.prod(-1) + b.size.prod(-1) - shared, 1e-9)
