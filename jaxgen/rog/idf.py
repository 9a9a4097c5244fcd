"""The paper's interactive distance field."""

import jax.numpy as jnp
from jaxtyping import Array, Float

Idf = Float[Array, "24 24 time"]


def interactive_distance_field(
    joints: Float[Array, "3 24 time"],
    keypoints: Float[Array, "3 24 time"],
    *,
    squared: bool = False,
) -> Idf:
    """The distance from every joint to every keypoint in every frame, in metres or their square.

    >>> interactive_distance_field(jnp.zeros((3, 24, 1)), jnp.ones((3, 24, 1)), squared=True)[0, 0]
    Array([3.], dtype=float32)
    """
    squares = sum((joints[axis, :, None] - keypoints[axis]) ** 2 for axis in range(3))
    return jnp.asarray(squares) if squared else jnp.sqrt(squares + 1e-8)
