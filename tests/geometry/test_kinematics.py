"""Transforms, kinematics and skinning: against SciPy, plain loops and finite differences."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.transform import Rotation

from jaxgen.errors import InputError
from jaxgen.geometry import transforms
from jaxgen.geometry.kinematics import ancestry, kinematics
from jaxgen.geometry.skinning import bone_maps, skin

both = pytest.mark.parametrize("on_device", [False, True], ids=["numpy", "jax"])


def agrees(function, arguments, expected, on_device):
    """NumPy's arrays give NumPy's, in float64. JAX's work under `jit`."""
    found = (jax.jit(function) if on_device else function)(*arguments)
    for got, wanted in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert isinstance(got, jax.Array if on_device else np.ndarray)
        np.testing.assert_allclose(got, wanted, atol=1e-5 if on_device else 1e-10)


def random_forest(rng, count):
    """Parents in no order, with two roots."""
    names = rng.permutation(count)
    parents = np.full(count, -1)
    parents[names[2:]] = [names[rng.integers(joint)] for joint in range(2, count)]
    return parents


@both
@pytest.mark.parametrize("seed", range(2))
def test_rotations_agree_with_scipy(seed, on_device):
    halves = Rotation.from_rotvec(np.pi * np.eye(3))
    turns = Rotation.concatenate([Rotation.random(21, rng=seed), halves])
    q, matrices = turns.as_quat().reshape(4, 6, 4), turns.as_matrix().reshape(4, 6, 3, 3)
    agrees(transforms.matrix_from_quaternion, [-3 * q], matrices, on_device)
    signs = np.sign(np.take_along_axis(q, np.abs(q).argmax(-1)[..., None], -1))
    agrees(transforms.quaternion_from_matrix, [matrices], signs * q, on_device)
    axes, angles = turns.as_rotvec() / turns.magnitude()[:, None], turns.magnitude()
    agrees(transforms.about, [axes, angles], turns.as_matrix(), on_device)


@both
def test_affine_maps_compose_as_their_points_move(on_device):
    rng = np.random.default_rng(0)
    (a, b), (s, t, points) = Rotation.random(2, rng=rng), rng.normal(size=(3, 5, 3))

    def twice(a, b, s, t, points):
        both = transforms.compose(transforms.affine(a, s), transforms.affine(b, t))
        return transforms.transform(both, points)

    expected = a.apply(b.apply(points) + t) + s
    agrees(twice, [a.as_matrix(), b.as_matrix(), s, t, points], expected, on_device)


def test_flips_are_undone():
    smooth = Rotation.from_euler("z", np.linspace(0, 9, 30)[:, None]).as_quat()
    signs = np.random.default_rng(0).choice([-1, 1], (30, 1))
    np.testing.assert_array_equal(transforms.without_flips(signs * smooth), signs[0] * smooth)


@both
@pytest.mark.parametrize("seed", range(2))
def test_kinematics_agrees_with_a_walk_up_from_each_joint(seed, on_device):
    rng = np.random.default_rng(seed)
    parents, offsets = random_forest(rng, 9), rng.normal(size=(9, 3))
    turns = [Rotation.random(4, rng=rng) for _ in parents]
    positions, world, lineage = np.zeros((4, 9, 3)), np.zeros((4, 9, 3, 3)), np.zeros((9, 9))
    for joint in range(9):
        above, point, turn = joint, np.zeros(3), Rotation.identity()
        while above >= 0:
            point, turn = turns[above].apply(point) + offsets[above], turns[above] * turn
            lineage[joint, above], above = 1, parents[above]
        positions[:, joint], world[:, joint] = point, turn.as_matrix()
    local = np.stack([turn.as_matrix() for turn in turns], axis=1)
    agrees(lambda *x: kinematics(parents, *x), [local, offsets], (positions, world), on_device)
    np.testing.assert_array_equal(ancestry(parents), lineage)


@both
def test_skinning_is_the_weighted_mean_of_rigid_motions(on_device):
    rng = np.random.default_rng(0)
    turns, (start, end) = Rotation.random(4, rng=rng), rng.normal(size=(2, 4, 3))
    points, weights = rng.normal(size=(7, 3)), rng.dirichlet(np.ones(4), 7)
    expected = sum(
        weights[:, [bone]] * (turns[bone].apply(points - start[bone]) + end[bone])
        for bone in range(4)
    )

    def posed(points, weights, *bones):
        return skin(points, weights, bone_maps(*bones))

    bones = turns.as_matrix(), start, end
    agrees(posed, [points, weights, *bones], expected, on_device)
    agrees(posed, [points, sparse.csr_array(weights), *bones], expected, False)


@pytest.mark.parametrize("parents", [(1, 0, -1), (-1, 0, 3), (0, 0, 1)])
def test_parents_that_are_no_tree_are_refused(parents):
    with pytest.raises(InputError, match="parents must"):
        kinematics(parents, jnp.zeros((3, 3, 3)), jnp.zeros((3, 3)))
