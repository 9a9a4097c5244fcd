"""Upright boxes turned about z. Functions of two sets of boxes broadcast."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxgen.checks import check_shapes
from jaxgen.geometry.overlap import shared_area
from jaxgen.geometry.planar import Planar, Rectangles
from jaxgen.geometry.vectors import Vectors, cross, dot, left_of


class Boxes(NamedTuple):
    """Box centres, full extents along front, left and up, and unit front directions."""

    position: Float[Array, "... 3"]
    size: Float[Array, "... 3"]
    front: Float[Array, "... 2"]

    @property
    def xy(self) -> Vectors:
        return self.position[..., :2]

    @property
    def footprints(self) -> Rectangles:
        return Rectangles(Planar.of(self.position), Planar.of(self.front), Planar.of(self.size / 2))

    def take(self, index: Any) -> "Boxes":
        """Index the leading axes. `boxes.take(np.s_[:, None])` sets up all pairs."""
        return Boxes(*(field[index] for field in self))

    def moved(self, shift: Vectors) -> "Boxes":
        """The boxes shifted along the floor."""
        upward = [(0, 0)] * (jnp.ndim(shift) - 1) + [(0, 1)]
        return self._replace(position=self.position + jnp.pad(shift, upward))


def half_extent(boxes: Boxes, direction: Vectors) -> Float[Array, "..."]:
    """How far the footprint reaches from its centre along a unit direction."""
    along, across = jnp.abs(dot(boxes.front, direction)), jnp.abs(cross(boxes.front, direction))
    return (boxes.size[..., 0] * along + boxes.size[..., 1] * across) / 2


def _check(**both: Boxes) -> None:
    fields = (("position", "... 3"), ("size", "... 3"), ("front", "... 2"))
    check_shapes({f"{k}.{f}": (getattr(both[k], f), axes) for k in both for f, axes in fields})


def separation(a: Boxes, b: Boxes) -> tuple[Float[Array, "..."], Vectors]:
    """The widest gap between two footprints on any of their four axes, and that axis.

    A negative gap is the exact penetration depth. The axis points from `b` to `a`: moving `a` by
    `-gap * axis` makes them touch. A positive gap is a lower bound on their distance.
    """
    _check(a=a, b=b)
    offset = a.xy - b.xy
    gap, direction = jnp.full(offset.shape[:-1], -jnp.inf), jnp.zeros_like(offset)
    for axis in (a.front, left_of(a.front), b.front, left_of(b.front)):
        along = dot(offset, axis)
        candidate = jnp.abs(along) - half_extent(a, axis) - half_extent(b, axis)
        outward = jnp.where((along < 0)[..., None], -axis, axis)
        direction = jnp.where((candidate > gap)[..., None], outward, direction)
        gap = jnp.where(candidate > gap, candidate, gap)
    return gap, direction


def overlap_height(a: Boxes, b: Boxes) -> Float[Array, "..."]:
    """The height that two boxes share."""
    halves = a.size[..., 2] / 2, b.size[..., 2] / 2
    top = jnp.minimum(a.position[..., 2] + halves[0], b.position[..., 2] + halves[1])
    bottom = jnp.maximum(a.position[..., 2] - halves[0], b.position[..., 2] - halves[1])
    return jnp.maximum(top - bottom, 0)


def _volume(boxes: Boxes) -> Float[Array, "..."]:
    return boxes.size[..., 0] * boxes.size[..., 1] * boxes.size[..., 2]


def iou(a: Boxes, b: Boxes) -> Float[Array, "..."]:
    """Exact 3D intersection over union.

    >>> cube = Boxes(jnp.zeros(3), jnp.ones(3), jnp.array([1.0, 0.0]))
    >>> print(f"{iou(cube, cube.moved(jnp.array([0.5, 0.0]))):.3f}")
    0.333
    """
    _check(a=a, b=b)
    shared = shared_area(a.footprints, b.footprints) * overlap_height(a, b)
    return shared / jnp.maximum(_volume(a) + _volume(b) - shared, 1e-9)
