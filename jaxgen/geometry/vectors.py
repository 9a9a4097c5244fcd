"""Plane vectors along the last axis. Written elementwise: accelerators round matmuls."""

import jax.numpy as jnp
from jaxtyping import Array, Float

Vectors = Float[Array, "... 2"]


def dot(a: Vectors, b: Vectors) -> Float[Array, "..."]:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1]


def cross(a: Vectors, b: Vectors) -> Float[Array, "..."]:
    """The component of `b` to the left of `a`."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def left_of(a: Vectors) -> Vectors:
    """`a` turned a quarter anticlockwise."""
    return jnp.stack([-a[..., 1], a[..., 0]], axis=-1)


def length(a: Vectors) -> Float[Array, "..."]:
    """The norm, held above 1e-6 so that its gradient is finite at zero."""
    return jnp.sqrt(jnp.maximum(dot(a, a), 1e-12))


def unit(a: Vectors) -> Vectors:
    """`a` at length 1; +x where `a` is zero."""
    zero = (dot(a, a) <= 1e-12)[..., None]
    return jnp.where(zero, jnp.array([1.0, 0.0]), a / length(a)[..., None])
