"""Plane vectors and rectangles with each component an array of its own, for pairwise work.

A trailing axis of two stops XLA from vectorising, and every slice of it costs time to trace.
"""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Planar:
    """Vectors. Arithmetic broadcasts, and indexing applies to both components."""

    x: Array
    y: Array

    @classmethod
    def of(cls, vectors: Float[Array, "... 2"]) -> "Planar":
        return cls(vectors[..., 0], vectors[..., 1])

    def stacked(self) -> Float[Array, "... 2"]:
        return jnp.stack([self.x, self.y], axis=-1)

    def __getitem__(self, index: Any) -> "Planar":
        return Planar(self.x[index], self.y[index])

    def __add__(self, other: "Planar") -> "Planar":
        return Planar(self.x + other.x, self.y + other.y)

    def __sub__(self, other: "Planar") -> "Planar":
        return Planar(self.x - other.x, self.y - other.y)

    def times(self, factor: ArrayLike) -> "Planar":
        return Planar(self.x * factor, self.y * factor)

    __mul__ = times

    def scaled(self, factors: "Planar") -> "Planar":
        return Planar(self.x * factors.x, self.y * factors.y)

    def dot(self, other: "Planar") -> Array:
        return self.x * other.x + self.y * other.y

    def cross(self, other: "Planar") -> Array:
        """The component of `other` to the left of this."""
        return self.x * other.y - self.y * other.x

    def local(self, other: "Planar") -> "Planar":
        """`other` along this unit vector, and to its left."""
        return Planar(self.dot(other), self.cross(other))

    @property
    def length(self) -> Array:
        """Held above 1e-6, so that its gradient is finite at zero."""
        return jnp.sqrt(jnp.maximum(self.dot(self), 1e-12))

    @property
    def left(self) -> "Planar":
        return Planar(-self.y, self.x)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Rectangles:
    """Centres, unit front directions, and half of the extents along front (x) and left (y)."""

    centre: Planar
    front: Planar
    half: Planar

    def __getitem__(self, index: Any) -> "Rectangles":
        return Rectangles(self.centre[index], self.front[index], self.half[index])

    def reach(self, direction: Planar) -> Array:
        """How far each reaches from its centre along a unit direction."""
        turn = self.front.local(direction)
        return self.half.x * abs(turn.x) + self.half.y * abs(turn.y)

    def gap(self, other: "Rectangles") -> Array:
        """The widest gap on any of the four axes. If negative, it is the depth of penetration."""
        offset, turn = other.centre - self.centre, self.front.local(other.front)
        cos, sin, gaps = jnp.abs(turn.x), jnp.abs(turn.y), []
        for a, b in ((self, other), (other, self)):
            seen = a.front.local(offset)
            gaps.append(jnp.abs(seen.x) - a.half.x - (b.half.x * cos + b.half.y * sin))
            gaps.append(jnp.abs(seen.y) - a.half.y - (b.half.x * sin + b.half.y * cos))
        return functools.reduce(lambda best, gap: jnp.where(gap > best, gap, best), gaps)

    def squared_distance(self, points: Planar) -> Array:
        """From points to the rectangles; zero inside."""
        seen = self.front.local(points - self.centre)
        ahead, aside = jnp.abs(seen.x) - self.half.x, jnp.abs(seen.y) - self.half.y
        return jnp.where(ahead > 0, ahead**2, 0) + jnp.where(aside > 0, aside**2, 0)


def joined(*parts: Any) -> Any:
    """Vectors or rectangles, end to end."""
    return jax.tree.map(lambda *leaves: jnp.concatenate(leaves), *parts)


def where(condition: ArrayLike, yes: Planar, no: Planar) -> Planar:
    return Planar(jnp.where(condition, yes.x, no.x), jnp.where(condition, yes.y, no.y))
