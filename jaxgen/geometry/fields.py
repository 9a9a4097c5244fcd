"""Signed distance on a grid."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxgen.geometry.rotations import Vectors, norm


class Field(NamedTuple):
    """Distances, negative inside, at `low + index * cell`."""

    values: Float[Array, "x y z"]
    low: Float[Array, " 3"]
    cell: Float[Array, " 3"]


def distance_and_slope(field: Field, points: Vectors) -> tuple[Float[Array, "..."], Vectors]:
    """Trilinear distance, and its gradient. Past the grid, it grows with the distance to it."""
    shape, flat = field.values.shape, jnp.asarray(field.values).ravel()
    places = [(points[i] - field.low[i]) / field.cell[i] for i in range(3)]
    held = [jnp.clip(place, 0, size - 1.001) for place, size in zip(places, shape, strict=True)]
    i, j, k = (place.astype(jnp.int32) for place in held)
    u, v, w = held[0] - i, held[1] - j, held[2] - k
    first = (i * shape[1] + j) * shape[2] + k

    def edge(di: int, dj: int) -> tuple[Array, Array]:
        index = first + (di * shape[1] + dj) * shape[2]
        low, high = (flat.at[index + dk].get(mode="promise_in_bounds") for dk in (0, 1))
        return low + w * (high - low), high - low

    (a, da), (b, db), (c, dc), (d, dd) = edge(0, 0), edge(0, 1), edge(1, 0), edge(1, 1)
    near, far = a + v * (b - a), c + v * (d - c)
    along_z = (1 - u) * (da + v * (db - da)) + u * (dc + v * (dd - dc))
    slopes = far - near, (1 - u) * (b - a) + u * (d - c), along_z
    beyond = jnp.stack([(places[n] - held[n]) * field.cell[n] for n in range(3)])
    gap = norm(beyond)
    slope = [jnp.where(b == 0, slopes[n] / field.cell[n], b / gap) for n, b in enumerate(beyond)]
    return near + u * (far - near) + gap, jnp.stack(slope)


def distance(field: Field, points: Vectors) -> Float[Array, "..."]:
    """The distance, differentiable once in `points` without a second look at the grid."""
    fixed = jax.lax.stop_gradient(points)
    value, slope = distance_and_slope(jax.lax.stop_gradient(field), fixed)
    return value + sum(slope[i] * (points[i] - fixed[i]) for i in range(3))


def onto_level(field: Field, points: Vectors, level: float, *, iterations: int = 8) -> Vectors:
    """Move points along the gradient to where the distance is `level`."""

    def step(_: int, points: Vectors) -> Vectors:
        value, slope = distance_and_slope(field, points)
        return points - (value - level) * slope / jnp.maximum(norm(slope), 0.05)

    return jax.lax.fori_loop(0, iterations, step, points)
