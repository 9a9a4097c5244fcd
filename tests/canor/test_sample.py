"""The exported array functions: their values, their derivatives, and what they refuse."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jaxgen import InputError, canor
from jaxgen.canor.refine.springs import tethers
from jaxgen.mesh.surface import make_shape
from jaxgen.parallel import data_mesh
from tests.canor.export.rigs import bent, moved_rig, rig_of
from tests.canor.shipped import SITTING, dog, dog_rig, error
from tests.canor.test_voxels import random_blobs
from tests.support import ROOT, run_python

TURN = Rotation.from_euler("xyz", [0.3, 1.1, -0.6]).as_matrix()


def check_derivatives(function, arguments, *, step, tolerance):
    """Forward and reverse mode against central differences, along a random way in each argument."""
    rng = np.random.default_rng(0)

    def like(tree):
        return jax.tree.map(lambda x: jnp.asarray(rng.normal(size=x.shape), x.dtype), tree)

    arguments = jax.tree.map(jnp.asarray, arguments)
    seeds = jax.tree.leaves(like(jax.eval_shape(function, *arguments)))

    def dot(these, those):
        return sum(map(jnp.vdot, jax.tree.leaves(these), jax.tree.leaves(those)))

    @jax.jit
    def both(arguments, ways):
        def score(arguments):
            return dot(function(*arguments), seeds)

        return *jax.jvp(score, [arguments], [ways]), dot(jax.grad(score)(arguments), ways)

    for index, argument in enumerate(arguments):
        ways = list(jax.tree.map(jnp.zeros_like, arguments))
        ways[index] = like(argument)
        ways = tuple(ways)
        above, below = (
            both(jax.tree.map(lambda x, way, by=by: x + by * way, arguments, ways), ways)[0]
            for by in (step, -step)
        )
        truth = float(above - below) / (2 * step)
        assert abs(truth) > 1e-3, index
        assert both(arguments, ways)[1:] == pytest.approx([truth] * 2, rel=tolerance), index


def test_the_posed_mesh_is_each_blobs_motion_blended_in_the_meshs_own_frame():
    rig = moved_rig(rig_of(), TURN, 40, np.array([5, -3, 8]))
    rest, blobs = rig.rest, bent(rig, grown=1.3)
    truth = sum(
        rig.weights[:, [k]]
        * (
            ((rig.mesh.vertices - rest.position[k]) @ rest.rotation[k] / rest.scale[k])
            @ (blobs.rotation[k] * blobs.scale[k]).T
            + blobs.position[k]
        )
        for k in range(4)
    )
    poses = jax.tree.map(lambda *x: jnp.stack(x), blobs, rest)
    posed, still = jax.jit(jax.vmap(canor.posed_vertices, (None, 0)))(rig.arrays(), poses)
    np.testing.assert_allclose(posed, truth, atol=1e-4)
    np.testing.assert_allclose(rig.vertices(blobs), truth, atol=1e-10)
    np.testing.assert_allclose(rig.vertices(jax.device_put(blobs)), truth, atol=1e-4)
    np.testing.assert_array_equal(still, rig.mesh.vertices.astype(np.float32))


def test_derivatives_of_the_posed_mesh_and_of_skinning():
    rig, rng = rig_of(), np.random.default_rng(0)
    arguments = rng.normal(size=(9, 3)), rng.random((5, 9)), random_blobs(0)[0], random_blobs(1)[0]
    with jax.enable_x64():
        arguments = jax.tree.map(np.float64, arguments)
        check_derivatives(canor.skin, arguments, step=1e-6, tolerance=1e-6)
        check_derivatives(
            canor.posed_vertices, (rig.arrays(), bent(rig)), step=1e-6, tolerance=1e-6
        )


def test_springs_trace_in_double_precision_after_single():
    rest = rig_of().rest

    def traced():
        return jax.jit(lambda pose: tethers(pose, pose, jnp.ones(len(pose.position)), 0.05))

    single = traced()  # While it lives, JAX keeps its constants.
    expected = single(rest).points
    with jax.enable_x64():
        points = traced()(rest).points
    assert points.dtype == np.float64
    np.testing.assert_allclose(points, expected, atol=1e-6)


@pytest.mark.slow
def test_derivatives_of_the_fit():
    """The tube's far blobs share no skin, which puts zeros under the fit's square roots."""
    rig = rig_of()
    goal = make_shape(rig.vertices(bent(rig, 20)), rig.mesh.faces)[0]
    target = canor.Cloud(*goal.sample(70, np.random.default_rng(1)))

    def fitted(points, rest, start, target, damping):
        surface = few._replace(cloud=few.cloud._replace(points=points))
        config = canor.FitConfig(iterations=2, damping=damping)
        arrays = rig.arrays()._replace(rest=rest, surface=surface)
        return canor.fit_blobs(arrays, start, target, config=config)

    few = rig.samples(60)
    with jax.enable_x64():
        arguments = few.cloud.points, rig.rest, bent(rig, 10), target, np.float64(0.003)
        check_derivatives(fitted, arguments, step=1e-8, tolerance=1e-4)


@pytest.mark.slow
def test_derivatives_of_the_networks():
    model = canor.load_model(ROOT / "tests" / "formats" / "rig-1" / "model")
    rng = np.random.default_rng(0)
    ways = Rotation.random(96, rng=rng).apply([1, 0, 0])
    cloud, queries = canor.Cloud(ways * (0.2, 0.3, 0.6), ways), rng.uniform(-0.4, 0.4, (20, 3))

    def encoded(cloud, anchors):
        return canor.encode(model.replace(statistics=canor.Statistics(anchors, "")), cloud)[:3]

    anchors = np.array(model.statistics.anchors)
    check_derivatives(encoded, (cloud, anchors), step=1e-4, tolerance=0.02)
    source = jax.jit(canor.encode)(model, cloud)
    pose = source.pose._replace(position=source.pose.position + 0.03)
    arguments = source, cloud, pose, queries
    check_derivatives(lambda *x: canor.decode(model, *x), arguments, step=3e-4, tolerance=0.03)


def test_derivatives_of_sharded_voxels():
    pose, identity, slopes = jax.tree.map(lambda *x: np.stack(x), *map(random_blobs, range(2)))
    arguments = pose, identity, slopes[0], np.random.default_rng(0).uniform(-0.5, 0.5, (12, 3))
    with jax.enable_x64():
        arguments = jax.tree.map(np.float64, arguments)
        check_derivatives(canor.sharded_voxelize(data_mesh()), arguments, step=1e-6, tolerance=1e-5)


@pytest.mark.slow
def test_the_fit_lays_a_rig_on_a_cloud_in_the_meshs_frame_and_units():
    offset = np.array([30, -20, 10])
    rig = moved_rig(dog_rig(), TURN, 100, offset)
    truth = 100 * dog(SITTING).vertices @ TURN.T + offset
    target = canor.Cloud(*make_shape(truth, dog().faces)[0].sample(1500, np.random.default_rng(0)))
    fit, arrays = jax.jit(canor.fit_blobs), rig.arrays()
    blobs = fit(arrays, arrays.rest, target, config=canor.FitConfig.coarse())
    assert error(rig.mesh.vertices, truth) > 0.08
    assert error(np.asarray(canor.posed_vertices(arrays, blobs)), truth) < 0.03


def bad_calls():
    pose, identity, slopes = random_blobs(0)
    rig, model, points = rig_of(), canor.load_model(), np.zeros((100, 3), np.float32)
    arrays, cloud = rig.arrays(), canor.Cloud(points, points)
    rest = canor.Pose(np.zeros((24, 3)), np.zeros((24, 3, 3)))
    own = canor.Identity(np.ones((24, 3)), np.ones(24), np.ones((24, 16)))
    source = canor.Encoding(rest, own, np.zeros((100, 32)), None)
    quaternions = rig.rest._replace(rotation=np.zeros((4, 4)))
    return {
        "cloud must be a Cloud, not ndarray": (canor.encode, model, points),
        "cloud.points must have shape (points, 3), not (3, 100)": (
            canor.encode, model, canor.Cloud(points.T, points.T)),
        "cloud must have 7 points or more": (
            canor.encode, model, canor.Cloud(points[:3], points[:3])),
        "pose.position must have shape (blobs=24, 3), not (5, 3)": (
            canor.decode, model, source, cloud, pose, points),
        "queries must have shape (n, 3), not (3,)": (
            canor.decode, model, source, cloud, rest, points[0]),
        "weights must have shape (blobs=5, points=100), not (100, 5)": (
            canor.skin, points, np.ones((100, 5)), pose, pose),
        "slopes must have shape (3, features=7), not (7, 3)": (
            canor.voxelize, pose, identity, slopes.T, points),
        "pose.position must have shape (batch, blobs, 3), not (5, 3)": (
            canor.sharded_voxelize(data_mesh()), pose, identity, slopes, points),
        "rig must be a Rig's arrays(), not Rig": (canor.posed_vertices, rig, rig.rest),
        "blobs.rotation must have shape (blobs=4, 3, 3), not (4, 4)": (
            canor.posed_vertices, arrays, quaternions),
        "target.normals must have shape (points=100, 3), not (50, 3)": (
            canor.fit_blobs, arrays, rig.rest, canor.Cloud(points, points[:50])),
        "shares must have shape (points=100, blobs=4), not (4, 100)": (
            canor.fit_blobs, arrays, rig.rest, cloud, np.ones((4, 100))),
        "placed must have shape (blobs=4,), not (1,)": (
            canor.follow, rig, bent(rig), [2], np.zeros(4, bool)),
    }  # fmt: skip


def test_an_argument_of_the_wrong_shape_is_named():
    for message, (function, *arguments) in bad_calls().items():
        with pytest.raises(InputError, match=re.escape(message)):
            function(*arguments)


@pytest.mark.slow
def test_the_example_brings_the_nose_to_its_goal_and_leaves_the_feet():
    output = run_python(ROOT / "examples" / "08_gradient_through_posed_mesh.py")
    before, after, feet = map(float, re.findall(r"([\d.]+) m\b", output))
    assert before > 0.1 and after < 0.1 * before and feet < 0.1 * before
