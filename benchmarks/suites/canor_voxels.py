"""Voxelization, with its gradient for a given gradient of its results."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
import torch

from benchmarks.baselines import canor_voxels as baseline
from benchmarks.baselines.transformer import tensors
from benchmarks.race import Race, Side, race
from jaxgen.canor.model.blobs import Identity, Pose
from jaxgen.canor.paper.voxels import grid_points, voxelize
from jaxgen.canor.pipeline.frame import nearest_rotation

BLOBS = 24


def sides(cells: int, features: int) -> tuple[Side, Callable[[Callable], Side]]:
    """Our side, and the side of a PyTorch `voxelize`, on random blobs of a body's size."""
    rng, points = np.random.default_rng(0), grid_points(cells, 1.2)
    pose = Pose(
        rng.uniform(-0.6, 0.6, (BLOBS, 3)), nearest_rotation(rng.normal(size=(BLOBS, 3, 3)))
    )
    identity = Identity(
        rng.uniform(0.05, 0.2, (BLOBS, 3)),
        rng.uniform(0.2, 1, BLOBS),
        rng.normal(size=(BLOBS, features)),
    )
    blobs = pose, identity, rng.normal(size=(3, features))
    seeds = rng.normal(size=(len(points), features)), rng.normal(size=len(points))

    @jax.jit
    def both(blobs: Any, points: Any, seeds: Any) -> Any:
        voxels, backward = jax.vjp(lambda *inputs: voxelize(*inputs, points), *blobs)
        return voxels, backward(seeds)

    def theirs(function: Callable) -> Side:
        inputs, (where, given) = tensors(blobs, requires_grad=True), tensors((points, seeds))
        leaves = jax.tree.leaves(inputs)

        def side() -> Any:
            voxels = function(*inputs, where)
            return voxels, torch.autograd.grad(voxels, leaves, given)

        return side

    arguments = jax.device_put(jax.tree.map(np.float32, (blobs, points, seeds)))
    return lambda: both(*arguments), theirs


def measure() -> Iterator[Race]:
    for size, cells, features in (("the paper's size", 32, 64), ("shipped size", 12, 16)):
        ours, theirs = sides(cells, features)
        # Multiply-adds at a point: pooling and the 13 sums thrice each, and the quadric twice.
        products = 3 * (BLOBS + 3) * features + 3 * 13 * BLOBS + 2 * 10 * BLOBS
        yield race(
            f"CANOR voxels, {size}",
            ours,
            eager=theirs(baseline.voxelize),
            compiled=theirs(torch.compile(baseline.voxelize, dynamic=False)),
            aims=(5, 1.2),
            work={"flops": 2 * products * cells**3, "bytes": 4 * (2 * features + 5) * cells**3},
        )
