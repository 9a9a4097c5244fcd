"""Blobs, and moving points with them. Rotations are matrices, whose columns are a blob's axes."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

exact = functools.partial(jnp.einsum, precision=jax.lax.Precision.HIGHEST)
"""`einsum` for geometry, which accelerators would otherwise round."""

Points = Float[Array, "points 3"]


class Cloud(NamedTuple):
    """Points on a surface, and its outward unit normals there."""

    points: Points
    normals: Points


class Pose(NamedTuple):
    """The part of the blobs that an animator changes."""

    position: Float[Array, "blobs 3"]
    rotation: Float[Array, "blobs 3 3"]


class Identity(NamedTuple):
    """The part of the blobs that stays with an individual. A scale is a standard deviation."""

    scale: Float[Array, "blobs 3"]
    opacity: Float[Array, " blobs"]
    feature: Float[Array, "blobs features"]


def length(vectors: Float[Array, "... 3"]) -> Float[Array, "..."]:
    """The norm, with a finite gradient at zero."""
    return jnp.sqrt((vectors * vectors).sum(-1) + 1e-10)


def compose(a: Float[Array, "... i j"], b: Float[Array, "... j k"]) -> Float[Array, "... i k"]:
    """The product of small matrices, elementwise, which fuses where a batched matmul does not."""
    return (a[..., None] * b[..., None, :, :]).sum(axis=-2)


def apply(matrix: Float[Array, "... 3 3"], vector: Float[Array, "... 3"]) -> Float[Array, "... 3"]:
    return (matrix * vector[..., None, :]).sum(axis=-1)


def from_axes(axes: Float[Array, "... 6"]) -> Float[Array, "... 3 3"]:
    """The rotation whose x is along the first three numbers, and y near the last three."""
    x = axes[..., :3] / length(axes[..., :3])[..., None]
    z = jnp.cross(x, axes[..., 3:])
    z = z / length(z)[..., None]
    return jnp.stack([x, jnp.cross(z, x), z], axis=-1)


def squared_radius(
    pose: Pose, scale: Float[Array, "blobs 3"], points: Points
) -> Float[Array, "blobs points"]:
    """|R^T (p - x) / s|^2: how far each point is from each blob, in that blob's own measure."""
    # A quadric in p, and so one matmul. Taken about the blobs' middle, it is exact far out too.
    middle = jax.lax.stop_gradient(pose.position.mean(axis=0))
    axes, centres = pose.rotation / scale[:, None], pose.position - middle
    form = compose(axes, axes.mT)
    pull = apply(form, centres)
    terms = jnp.hstack([form.reshape(-1, 9), -2 * pull, (pull * centres).sum(-1, keepdims=True)])
    offsets = (points - middle).T
    products = (offsets[:, None] * offsets).reshape(9, -1)
    return jnp.maximum(
        exact("kc,cn->kn", terms, jnp.vstack([products, offsets, offsets[0] ** 0])), 0
    )


def log_weights(pose: Pose, identity: Identity, points: Points) -> Float[Array, "blobs points"]:
    """The log of the paper's weight o exp(-c |(p - x) / s|^2), with c = 1/2.

    The offset is taken along the blob's axes, so that its rotation matters.
    """
    return jnp.log(identity.opacity)[:, None] - squared_radius(pose, identity.scale, points) / 2


def motions(start: Pose, end: Pose) -> Float[Array, "blobs 3 4"]:
    """Each blob's rigid motion from one pose to another, as a rotation and then a shift."""
    turn = compose(end.rotation, start.rotation.mT)
    return jnp.concatenate([turn, (end.position - apply(turn, start.position))[..., None]], -1)


def skin(points: Points, weights: Float[Array, "blobs points"], start: Pose, end: Pose) -> Points:
    """Linear blend skinning: `points` lie on the shape in `start`, and move to `end`."""
    rows = exact("kij,kn->ijn", motions(start, end), weights)
    return (rows * jnp.vstack([points.T, jnp.ones(len(points))])).sum(axis=1).T
