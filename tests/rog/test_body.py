import jax
import numpy as np
import pytest
from jax.test_util import check_grads
from scipy.spatial.transform import Rotation

from jaxgen.geometry import rotations
from jaxgen.rog.body import rigid
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import Poses
from jaxgen.rog.body.skeleton import MIRRORED, PARENTS
from jaxgen.rog.datasets.generation.measured import measure_anatomy
from jaxgen.rog.model import channels
from tests.rog.datasets.support import synthetic_capture

OFFSETS = measure_anatomy([synthetic_capture(0).motion]).rest


def random_poses(seed, frames=5):
    rng = np.random.default_rng(seed)
    heading, turned = Rotation.random(2 * frames, rng=rng).as_quat().reshape(2, frames, 4)
    root, position = rng.normal(size=(2, 3, frames))
    return jax.device_put(
        Poses(root, heading.T, rng.normal(size=(3, 21, frames)), position, turned.T)
    )


@pytest.mark.parametrize("seed", range(3))
def test_kinematics_agrees_with_a_walk_down_the_tree(seed):
    poses = jax.tree.map(np.array, random_poses(seed))
    world, joints = [Rotation.from_quat(poses.heading.T)], [poses.root.T]
    for joint, parent in list(enumerate(PARENTS))[1:]:
        joints.append(joints[parent] + world[parent].apply(OFFSETS[:, joint]))
        if joint < 22:
            world.append(world[parent] * Rotation.from_mrp(poses.bends[:, joint - 1].T / 4))
    np.testing.assert_allclose(
        kinematics(poses, OFFSETS)[0], np.transpose(joints, (2, 0, 1)), atol=1e-5
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_mirrored_channels_decode_to_the_mirror_image(seed):
    poses, rng, flip = (
        random_poses(seed),
        np.random.default_rng(seed),
        np.array([1, -1, 1])[:, None, None],
    )
    joints, keypoints, flags = (
        kinematics(poses, OFFSETS)[0],
        rng.normal(size=(3, 24)),
        rng.random((2, 2, 5)),
    )
    frames, their_keypoints = channels.mirrored(
        np.array(channels.encode(poses, joints, *flags)), keypoints
    )
    image = channels.decode(frames)
    their_joints = kinematics(image, OFFSETS)[0]
    np.testing.assert_allclose(their_joints, flip * joints[:, MIRRORED, :], atol=1e-4)
    ours, theirs = poses.to_world(keypoints[..., None]), image.to_world(their_keypoints[..., None])
    np.testing.assert_allclose(np.sort(theirs, axis=1), np.sort(flip * ours, axis=1), atol=1e-4)
    np.testing.assert_allclose(
        frames, channels.encode(image, their_joints, *flags[:, ::-1]), atol=1e-4
    )


def test_the_gradient_of_kinematics_agrees_with_finite_differences():
    def posed(frames, shift):
        poses = channels.decode(frames)
        joints, world = kinematics(poses._replace(root=poses.root + shift), OFFSETS)
        return joints, world * jax.numpy.sign(world[3])

    rng = np.random.default_rng(0)
    frames = rng.normal(size=(channels.CHANNELS, 2))
    pulls = rng.normal(size=(3, 24, 2)), rng.normal(size=(4, 22, 2))
    cost = jax.jit(lambda x, shift: sum(map(jax.numpy.vdot, posed(x, shift), pulls)))
    slopes = np.zeros(frames.size)
    for index, nudge in enumerate(3e-3 * np.eye(frames.size).reshape(-1, *frames.shape)):
        slopes[index] = (cost(frames + nudge, 0) - cost(frames - nudge, 0)) / 6e-3
    gradient = jax.jit(jax.grad(cost))
    for shift in (0, 1000):
        np.testing.assert_allclose(gradient(frames, shift).ravel(), slopes, atol=5e-3)


def test_the_gradients_of_broadcast_rotations_agree_with_finite_differences():
    def moved(first, second, points, point):
        q = rigid.multiply(rotations.from_turn(first)[:, None], rotations.from_turn(second))
        return rigid.rotate(q, points) + rigid.rotate(q, point)

    rng = np.random.default_rng(0)
    inputs = [rng.normal(size=shape).astype("f") for shape in ((3, 5), (3, 2, 5), (3, 2, 1), (3,))]
    check_grads(jax.jit(moved), inputs, order=1, modes=["rev"], eps=1e-2)
