"""Differentiable voxelization: blobs to features at the cells of a grid, or at any points."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Array, Float

from jaxgen.canor.blobs import Identity, Points, Pose, exact, log_weights

EPSILON = 1e-3
"""In the mean's denominator. A blob's feature fades out at about 3.7 standard deviations."""

Slopes = Float[Array, "3 features"]
Voxels = tuple[Float[Array, "points features"], Float[Array, " points"]]


def grid_points(cells: int, reach: float) -> Float[np.ndarray, "cells**3 3"]:
    """The centres of the cells of the cube from -`reach` to `reach`, z changing fastest."""
    axis = ((np.arange(cells) + 0.5) * 2 / cells - 1) * reach
    return np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1).reshape(-1, 3).astype("f4")


def voxelize(
    pose: Pose, identity: Identity, slopes: Slopes, points: Points, *, chunk: int = 32768
) -> Voxels:
    """The paper's sum_j w_j f_j / (sum_j w_j + epsilon) at each point, and sum_j w_j.

    Each feature gains a positional code, `slopes` times the point's coordinates in the blob's
    frame, so that turning even a round blob changes the result. That code is affine in the point,
    so the sum is one matmul, and no array of points x blobs x features exists. Over `chunk`
    points, the weights are made a chunk at a time, and made again for the gradient.
    """
    middle = jax.lax.stop_gradient(pose.position.mean(axis=0))  # Keeps float32 exact far out.
    linear = exact("kia,af->kif", pose.rotation / identity.scale[:, None], slopes)
    constant = identity.feature - exact("ki,kif->kf", pose.position - middle, linear)
    table = jnp.concatenate([linear, constant[:, None]], axis=1)

    def part(points: Points) -> Voxels:
        weights = jnp.exp(log_weights(pose, identity, points))
        sums, total = exact("kn,kif->nif", weights, table), weights.sum(axis=0)
        pooled = sum(sums[:, i] * (points[:, i, None] - middle[i]) for i in range(3)) + sums[:, 3]
        return pooled / (total[:, None] + EPSILON), total

    count = len(points)
    if count <= chunk:
        return part(points)
    padded = jnp.pad(points, ((0, -count % chunk), (0, 0)), mode="edge").reshape(-1, chunk, 3)
    features, total = jax.lax.map(jax.checkpoint(part), padded)
    return features.reshape(-1, features.shape[-1])[:count], total.ravel()[:count]


def sharded_voxelize(
    mesh: Mesh, *, batch_axis: str | None = "data", grid_axis: str | None = None
) -> Callable[[Pose, Identity, Slopes, Points], Voxels]:
    """`voxelize` for a batch of poses and identities, with its batch and points split over axes.

    The values need no communication. The gradient sums over `grid_axis`.
    """
    each, both = PartitionSpec(batch_axis), PartitionSpec(batch_axis, grid_axis)
    return jax.shard_map(
        jax.vmap(voxelize, in_axes=(0, 0, None, None)),
        mesh=mesh,
        in_specs=(each, each, PartitionSpec(), PartitionSpec(grid_axis)),
        out_specs=(both, both),
    )
