"""Where blobs start on a body of no known plan: evenly along its middle lines."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxgen.canor.model.blobs import Cloud, Points, exact, summed

_MIRROR = np.array([-1, 1, 1], np.float32)
_DEEPEST = 0.3  # The radius of the largest ball that counts as inside.
_ON_PLANE = 0.035  # A seed this near the plane of symmetry has no twin.
_STEPS = 3


def medial_points(cloud: Cloud) -> Points:
    """The centre of the largest ball that touches each point from inside, and holds no other."""
    points, normals = cloud
    squares = summed(points**2)
    apart = squares[:, None] + squares - 2 * exact("ni,mi->nm", points, points)
    depth = summed(points * normals)[:, None] - exact("ni,mi->nm", normals, points)
    # A neighbour on the same side of a rough surface says nothing of its depth.
    across = (depth > 1e-3) & (exact("ni,mi->nm", normals, normals) < 0.3)
    radius = jnp.where(across, apart / (2 * jnp.maximum(depth, 1e-3)), jnp.inf).min(axis=1)
    # Nothing lies across from a sheet, which is its own middle.
    return points - jnp.where(radius < _DEEPEST, radius, 0)[:, None] * normals


def seeds(cloud: Cloud, count: int, *, mirror: bool = False) -> Float[Array, "count 3"]:
    """Farthest medial points, evened out by k-means. With `mirror`, the cloud is symmetric in x,
    and each seed is on that plane or is followed by its twin."""
    middle = medial_points(cloud)
    folded = jnp.where(jnp.abs(middle[:, :1]) < _ON_PLANE, middle * np.array([0, 1, 1]), middle)
    places = folded if mirror else middle

    def next_seed(carry: tuple[Array, Array, Array], left: Array) -> tuple[tuple, Array]:
        gaps, last, owed = carry
        allowed = (left > 1) | (places[:, 0] == 0) | (not mirror)
        seed = jnp.where(owed, last * _MIRROR, places[jnp.where(allowed, gaps, -1).argmax()])
        gaps = jnp.minimum(gaps, summed((places - seed) ** 2))
        return (gaps, seed, mirror & ~owed & (seed[0] != 0)), seed

    start = 1 + summed(places**2), jnp.zeros(3), jnp.array(False)
    centres = jax.lax.scan(next_seed, start, jnp.arange(count, 0, -1))[1]

    def evened(centres: Array, _: None) -> tuple[Array, None]:
        squares = summed(centres**2)[:, None] - 2 * exact("ki,ni->kn", centres, middle)
        owned = jax.nn.softmax(-2e3 * squares, axis=0) + 1e-9
        return exact("kn,ni->ki", owned / owned.sum(axis=1, keepdims=True), middle), None

    return jax.lax.stop_gradient(jax.lax.scan(evened, centres, length=_STEPS)[0])
