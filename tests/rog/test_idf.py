import functools

import jax
import numpy as np
import pytest
from scipy import spatial

from jaxgen.rog.paper.idf import error_from, idf_loss, interactive_distance_field
from tests.support import ROOT, run_python


def random_inputs(seed, frames=4, offset=0.0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(offset, 0.5, (3, 24, frames))
    parts = rng.normal(truth, 0.05), truth, rng.normal(offset, 0.3, (3, 24)), rng.random(frames)
    return tuple(map(np.float32, parts))


def scipy_field(joints, keypoints, squared):
    metric = "sqeuclidean" if squared else "euclidean"
    return np.dstack([spatial.distance.cdist(frame, keypoints.T, metric) for frame in joints.T])


def scipy_loss(joints, truth, keypoints, weights, squared):
    ours, theirs = (scipy_field(part, keypoints, squared) for part in (joints, truth))
    return ((ours - theirs) ** 2).mean(axis=(0, 1)) @ weights


def slopes(f, inputs, argument):
    """By central differences, in float64."""
    inputs = [np.array(part, float) for part in inputs]
    flat, found = inputs[argument].reshape(-1), []
    for index, value in enumerate(flat.copy()):
        ends = []
        for flat[index] in (value + 1e-5, value - 1e-5, value):
            ends.append(f(*inputs))
        found.append((ends[0] - ends[1]) / 2e-5)
    return np.reshape(found, inputs[argument].shape)


@pytest.mark.parametrize(("squared", "metric"), [(False, "euclidean"), (True, "sqeuclidean")])
def test_the_idf_and_its_gradient_agree_with_scipy(squared, metric):
    joints, keypoints, nudge = np.random.default_rng(0).normal(size=(3, 3, 24, 2))

    def expected(joints):
        return np.dstack(
            [
                spatial.distance.cdist(a, b, metric)
                for a, b in zip(joints.T, keypoints.T, strict=True)
            ]
        )

    value, slope = jax.jvp(
        lambda j: interactive_distance_field(j, keypoints, squared=squared), (joints,), (nudge,)
    )
    np.testing.assert_allclose(value, expected(joints), atol=1e-4)
    np.testing.assert_allclose(
        slope, (expected(joints + 1e-6 * nudge) - expected(joints)) / 1e-6, atol=1e-3
    )


@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize("squared", [False, True])
def test_the_loss_and_all_its_gradients_agree_with_scipy(squared, offset):
    inputs, expected = random_inputs(0, 2, offset), functools.partial(scipy_loss, squared=squared)
    loss = functools.partial(idf_loss, squared=squared)
    value, gradients = jax.jit(jax.value_and_grad(loss, range(4)))(*inputs)
    np.testing.assert_allclose(value, expected(*inputs), rtol=1e-5)
    for argument, gradient in enumerate(gradients):
        wanted = slopes(expected, inputs, argument)
        np.testing.assert_allclose(gradient, wanted, atol=1e-4 * np.abs(wanted).max())


@pytest.mark.parametrize("squared", [False, True])
def test_the_error_from_a_field_agrees_with_scipy_far_out(squared):
    joints, _, keypoints, weights = random_inputs(1, 2, 1000)
    target = np.random.default_rng(1).random((24, 24, 2), np.float32)

    def expected(joints):
        return (weights * (scipy_field(joints, keypoints, squared) - target) ** 2).sum()

    error = error_from(target, keypoints, weights, squared=squared)
    value, gradient = jax.jit(jax.value_and_grad(error))(joints)
    np.testing.assert_allclose(value, expected(joints), rtol=1e-5)
    np.testing.assert_allclose(gradient, slopes(expected, [joints], 0), rtol=1e-4, atol=1e-3)


def test_a_joint_on_a_keypoint_has_a_small_finite_gradient():
    joints, truth, keypoints, weights = random_inputs(2)
    joints[:, 3, 0] = keypoints[:, 5]
    assert np.abs(jax.jit(jax.grad(idf_loss))(joints, truth, keypoints, weights)).max() < 0.1


@pytest.mark.slow
def test_sharding_over_batch_and_frames_changes_nothing():
    script = """
import functools, re, jax, numpy as np
from jaxgen.rog import idf_loss, sharded_idf_loss
from tests.rog.test_idf import random_inputs
inputs = jax.tree.map(lambda *x: np.stack(x), *map(random_inputs, range(4)))
def with_gradient(f):
    def both(*x):
        losses, back = jax.vjp(f, *x)
        return losses, back(losses)
    return jax.jit(both)
for shape, frames, squared in ((4, 1), None, False), ((2, 2), "t", True), ((1, 4), "t", False):
    mesh = jax.make_mesh(shape, ("data", "t"), (jax.sharding.AxisType.Auto,) * 2)
    sharded = with_gradient(sharded_idf_loss(mesh, frame_axis=frames, squared=squared))
    compiled = sharded.lower(*inputs).compile()
    whole = with_gradient(jax.vmap(functools.partial(idf_loss, squared=squared)))
    ours = compiled(*inputs)
    close = functools.partial(np.testing.assert_allclose, rtol=1e-3, atol=1e-9)
    jax.tree.map(close, ours, whole(*inputs))
    talk = set(re.findall(r" (all-[a-z-]+|collective-[a-z]+)[(]", compiled.as_text()))
    print(ours[1][0].addressable_shards[0].data.shape, *talk)
"""
    assert run_python("-c", script, cwd=ROOT, JAX_NUM_CPU_DEVICES="4").splitlines() == [
        "(1, 3, 24, 4)",
        "(2, 3, 24, 2) all-reduce",
        "(4, 3, 24, 1) all-reduce",
    ]
