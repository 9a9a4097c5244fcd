import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jaxgen.canor import Identity, Pose, skin, voxelize
from jaxgen.canor.paper.voxels import EPSILON, grid_points
from tests.support import ROOT, run_python


def random_blobs(seed, count=5, features=7, offset=0.0):
    rng = np.random.default_rng(seed)
    pose = Pose(
        rng.uniform(-0.6, 0.6, (count, 3)) + offset, Rotation.random(count, rng=rng).as_matrix()
    )
    identity = Identity(
        rng.uniform(0.1, 0.4, (count, 3)),
        rng.uniform(0.2, 1, count),
        rng.normal(size=(count, features)),
    )
    return jax.tree.map(np.float32, (pose, identity, rng.normal(size=(3, features))))


def one_by_one(pose, identity, slopes, points):
    total, sums = 0, 0
    for position, rotation, scale, opacity, feature in zip(*pose, *identity, strict=True):
        local = (points.astype(float) - position) @ rotation / scale
        weight = opacity * np.exp(-(local**2).sum(axis=1) / 2)
        total, sums = total + weight, sums + weight[:, None] * (feature + local @ slopes)
    return sums / (total[:, None] + EPSILON), total


# At this offset the tolerance needs fused multiply-adds, which the quick tier's compiler omits.
FAR = pytest.param(2, 1000, 4096, marks=[pytest.mark.slow, pytest.mark.optimised])


@pytest.mark.parametrize(("seed", "offset", "chunk"), [(0, 0, 4096), (1, 0, 100), FAR])
def test_voxels_match_a_sum_over_blobs(seed, offset, chunk):
    blobs, points = random_blobs(seed, offset=offset), grid_points(9, 1.0) + offset
    found = jax.jit(voxelize, static_argnames="chunk")(*blobs, points, chunk=chunk)
    for ours, theirs in zip(found, one_by_one(*blobs, points), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


@pytest.mark.parametrize(("offset", "chunk"), [(0, 24), (1000, 4096)])
def test_derivatives_agree_with_finite_differences_of_the_sum_over_blobs(offset, chunk):
    blobs, points = random_blobs(3, offset=offset), grid_points(4, 0.8) + offset
    rng = np.random.default_rng(0)
    seeds = rng.normal(size=(64, 7)), rng.normal(size=64)
    leaves, structure = jax.tree.flatten(blobs)

    def score(voxels):
        return sum((values * seed).sum() for values, seed in zip(voxels, seeds, strict=True))

    def ours(leaves):
        return score(voxelize(*structure.unflatten(leaves), points, chunk=chunk))

    def plain(index, step):
        moved = [leaf.astype(float) + (step if i == index else 0) for i, leaf in enumerate(leaves)]
        return score(one_by_one(*structure.unflatten(moved), points))

    ways = [rng.normal(size=leaf.shape).astype(np.float32) for leaf in leaves]
    truth = [(plain(i, 1e-6 * w) - plain(i, -1e-6 * w)) / 2e-6 for i, w in enumerate(ways)]
    gradient, forward = jax.jit(lambda x: (jax.grad(ours)(x), jax.jvp(ours, [x], [ways])[1]))(
        leaves
    )
    np.testing.assert_allclose(list(map(np.vdot, gradient, ways)), truth, rtol=1e-3)
    assert forward == pytest.approx(sum(truth), rel=1e-3)


def test_turning_a_round_blob_changes_its_features_and_not_its_weight():
    pose, identity, slopes = random_blobs(4)
    identity = identity._replace(scale=np.full((5, 3), 0.3, np.float32))
    turned = pose._replace(rotation=np.roll(pose.rotation, 1, axis=0))
    points = grid_points(6, 0.8)
    before, after = (jax.jit(voxelize)(one, identity, slopes, points) for one in (pose, turned))
    assert np.abs(before[0] - after[0]).mean() > 0.3
    np.testing.assert_allclose(before[1], after[1], atol=1e-4)


def test_memory_is_far_below_grid_by_blobs_by_features():
    blobs, points = random_blobs(5, count=48, features=32), grid_points(48, 1.0)
    gradient = jax.grad(lambda *inputs: voxelize(*inputs, chunk=4096)[0].sum(), (0, 1, 2))
    used = jax.jit(gradient).lower(*blobs, points).compile().memory_analysis().temp_size_in_bytes
    assert used < 4 * len(points) * 48 * 32 / 10


@pytest.mark.slow
def test_sharding_changes_nothing_and_a_split_batch_needs_no_collectives():
    script = """
import jax, numpy as np
from jaxgen.canor import sharded_voxelize, voxelize
from jaxgen.canor.paper.voxels import grid_points
from jaxgen.parallel.ahead.costs import collectives
from tests.canor.test_voxels import random_blobs
mesh = jax.make_mesh((2, 2), ("data", "grid"), (jax.sharding.AxisType.Auto,) * 2)
pose, identity, slopes = jax.tree.map(lambda *x: np.stack(x), *map(random_blobs, range(4)))
inputs = pose, identity, slopes[0], grid_points(6, 1.0)
sharded, whole = sharded_voxelize(mesh, grid_axis="grid"), jax.vmap(voxelize, (0, 0, None, None))
by_batch = sharded_voxelize(jax.make_mesh((4,), ("data",), (jax.sharding.AxisType.Auto,)))

def run(f, argnums):
    def loss(*x):
        voxels = f(*x)
        return (voxels[0] ** 2).mean() + voxels[1].mean(), voxels
    compiled = jax.jit(jax.grad(loss, argnums, has_aux=True)).lower(*inputs).compile()
    return compiled(*inputs), sorted(collectives(compiled.as_text()))

(gradient, voxels), _ = run(whole, (0, 1, 2))
for f, argnums in ((sharded, (0, 1, 2)), (by_batch, (0, 1))):
    found, traffic = run(f, argnums)
    close = lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-4)
    jax.tree.map(close, found, (gradient[: len(argnums)], voxels))
    print(found[1][0].addressable_shards[0].data.shape, traffic)
"""
    printed = run_python("-c", script, cwd=ROOT, JAX_NUM_CPU_DEVICES="4")
    assert printed.splitlines() == ["(2, 108, 7) ['all-reduce']", "(1, 216, 7) []"]


def test_skinning_by_one_rigid_motion_is_that_motion():
    rng, pose = np.random.default_rng(6), random_blobs(6)[0]
    turn, shift, points = Rotation.random(rng=rng), rng.normal(size=3), rng.normal(size=(20, 3))
    moved = Pose(turn.apply(pose.position) + shift, turn.as_matrix() @ pose.rotation)
    weights = jnp.array(rng.dirichlet(np.ones(5), 20).T)
    np.testing.assert_allclose(
        jax.jit(skin)(points, weights, pose, moved), turn.apply(points) + shift, atol=1e-5
    )
