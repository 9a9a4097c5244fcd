"""Differentiable voxelization: blobs to features at the cells of a grid, or at any points."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AbstractMesh, Mesh, PartitionSpec
from jaxtyping import Array, Float

from jaxgen.canor.model import blobs
from jaxgen.canor.model.blobs import Identity, Points, Pose, exact, fields_of
from jaxgen.checks import check_shapes
from jaxgen.errors import require

EPSILON = 1e-3
"""In the mean's denominator. A blob's feature fades out at about 3.7 standard deviations."""

Slopes = Float[Array, "3 features"]
Voxels = tuple[Float[Array, "points features"], Float[Array, " points"]]
Kernel = Callable[[Pose, Identity, Slopes, Points], Voxels]
Axes = str | tuple[str, ...] | None


def grid_points(cells: int, reach: float) -> Float[np.ndarray, "cells**3 3"]:
    """The centres of the cells of the cube from -`reach` to `reach`, z changing fastest."""
    axis = ((np.arange(cells) + 0.5) * 2 / cells - 1) * reach
    return np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1).reshape(-1, 3).astype("f4")


@jax.custom_jvp
def _pool(shares: Float[Array, "rows points"], table: Float[Array, "rows features"]) -> Array:
    """`shares.T @ table`. Folded into the product, the transpose would cost a CPU its fast one."""
    return exact("nc,cf->nf", jax.lax.optimization_barrier(shares.T), table)


@_pool.defjvp
def _pool_change(inputs: tuple[Array, Array], changes: tuple[Array, Array]) -> tuple[Array, Array]:
    """The gradient's products are fast as they stand, so they skip the transpose."""
    change = exact("cn,cf->nf", changes[0], inputs[1]) + exact("cn,cf->nf", inputs[0], changes[1])
    return _pool(*inputs), change


def _check(pose: Pose, identity: Identity, slopes: Slopes, points: Points, lead: str = "") -> None:
    each = fields_of("pose", pose, Pose) | fields_of("identity", identity, Identity)
    each = {name: (value, f"{lead} {axes}") for name, (value, axes) in each.items()}
    check_shapes(each | {"slopes": (slopes, "3 features"), "points": (points, "points 3")})


def voxelize(
    pose: Pose, identity: Identity, slopes: Slopes, points: Points, *, chunk: int = 32768
) -> Voxels:
    """The paper's sum_j w_j f_j / (sum_j w_j + epsilon) at each point, and sum_j w_j.

    Each feature gains a positional code, `slopes` times the point's coordinates in the blob's
    frame, so that turning even a round blob changes the result. The code is linear in those, so
    their weighted mean is taken first, and one matmul pools blobs + 3 rows of features. Over
    `chunk` points, the weights are made a chunk at a time, and made again for the gradient.
    """
    _check(pose, identity, slopes, points)
    table = jnp.vstack([identity.feature, slopes])

    def part(points: Points) -> Voxels:
        weights = jnp.exp(blobs.log_weights(pose, identity, points))
        maps, offsets = blobs.local_maps(pose, identity.scale, points)
        terms = jnp.vstack([maps.reshape(-1, 12).T, jnp.ones(len(maps))])
        sums = exact("ck,kn->cn", terms, weights)
        local, total = sum(sums[3 * i : 3 * i + 3] * offsets[i] for i in range(4)), sums[12]
        # As a matmul, this broadcast has a matmul for its gradient, and not a slow sum of rows.
        scale = exact("co,on->cn", jnp.ones((len(table), 1)), 1 / (total[None] + EPSILON))
        return _pool(jnp.vstack([weights, local]) * scale, table), total

    count = len(points)
    if count <= chunk:
        return part(points)
    padded = jnp.pad(points, ((0, -count % chunk), (0, 0)), mode="edge").reshape(-1, chunk, 3)
    features, total = jax.lax.map(jax.checkpoint(part), padded)
    return features.reshape(-1, features.shape[-1])[:count], total.ravel()[:count]


def sharded_voxelize(
    mesh: Mesh | AbstractMesh, *, batch_axis: Axes = "data", grid_axis: Axes = None
) -> Kernel:
    """`voxelize` for a batch of poses and identities, with its batch and points split over axes.

    The values need no communication. The gradients of poses and identities are summed over
    `grid_axis` alone, and that of the slopes over both axes.
    """
    each, both = PartitionSpec(batch_axis), PartitionSpec(batch_axis, grid_axis)
    specs = each, each, PartitionSpec(), PartitionSpec(grid_axis)
    batched = jax.vmap(voxelize, in_axes=(0, 0, None, None))

    def kernel(pose: Pose, identity: Identity, slopes: Slopes, points: Points) -> Voxels:
        _check(pose, identity, slopes, points, "batch")
        splits = ("pose", pose.position, batch_axis), ("points", points, grid_axis)
        for name, rows, axes in splits:
            parts = math.prod(mesh.shape[axis] for axis in jax.tree.leaves(axes))
            uneven = f"{name} must have a multiple of {parts} rows to be split over {axes!r}"
            require(len(rows) % parts == 0, f"{uneven}, not {len(rows)}")
        sharded = jax.shard_map(batched, mesh=mesh, in_specs=specs, out_specs=(both, both))
        return sharded(pose, identity, slopes, points)

    return kernel
