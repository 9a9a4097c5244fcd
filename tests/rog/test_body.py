import jax
import numpy as np
import pytest
from scipy import spatial
from scipy.spatial.transform import Rotation

from jaxgen.rog import channels, interactive_distance_field
from jaxgen.rog.body import Poses, kinematics
from jaxgen.rog.datasets.measured import measure_anatomy
from jaxgen.rog.skeleton import MIRRORED, PARENTS
from tests.rog.datasets.support import synthetic_capture
from tests.support import run_python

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


def test_the_idf_shards_over_the_batch_with_no_communication():
    script = """
import jax, numpy as np
from jaxgen.parallel.mesh import by_batch, data_mesh
from jaxgen.rog import interactive_distance_field as idf
inputs = np.random.default_rng(0).normal(size=(2, 8, 3, 24, 5)).astype("f")
run = jax.jit(jax.vmap(idf), in_shardings=by_batch(data_mesh()))
field = run(*inputs)
print(len(field.addressable_shards[0].data), np.allclose(field[7], idf(*inputs[:, 7])))
print("all-" in run.lower(*inputs).compile().as_text())
"""
    assert run_python("-c", script, JAX_NUM_CPU_DEVICES="4").split() == ["2", "True", "False"]
