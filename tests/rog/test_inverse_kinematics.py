"""The clean-up's solver, part by part and then on a short clip."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jaxgen.rog import Poses, Prop
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import TOE_HEIGHT, feet_of
from jaxgen.rog.body.skeleton import HANDS, HEAD, TOES
from jaxgen.rog.config import SettleConfig
from jaxgen.rog.datasets.generation.objects import box
from jaxgen.rog.refine import banded, penalties
from jaxgen.rog.refine.costs import Goals
from jaxgen.rog.refine.inverse_kinematics import settle
from jaxgen.rog.refine.linkage import BODY, OBJECT, UNKNOWNS, XYZ, Linkage, places
from jaxgen.rog.store import load_network

FRAMES = 8


@pytest.fixture(scope="module")
def anatomy():
    return load_network(None, "rog").statistics.anatomy


def standing():
    """A person in the rest pose, who faces an object at the origin from half a metre away."""
    upright = Rotation.from_euler("xz", [90, 90], degrees=True).as_quat()
    parts = [-0.55, 0, 0.93], upright, np.zeros((3, 21)), np.zeros(3), [0, 0, 0, 1]
    return Poses(*(np.repeat(np.float32(part)[..., None], FRAMES, axis=-1) for part in parts))


@pytest.mark.parametrize("solve", [banded.in_order, banded.by_halves])
@pytest.mark.parametrize("frames", [4, 9])
def test_a_banded_system_is_solved_as_numpy_solves_it(solve, frames):
    rng, n = np.random.default_rng(frames), 3
    apart = np.subtract.outer(*[np.arange(frames).repeat(n)] * 2)
    factor = rng.normal(size=apart.shape) * ((apart >= 0) & (apart <= 2))
    matrix, right = factor @ factor.T + np.eye(frames * n), rng.normal(size=(frames, n))
    blocks = np.pad(matrix, (0, 2 * n)).reshape(frames + 2, n, frames + 2, n)
    bands = tuple(np.array([blocks[t, :, t + k] for t in range(frames)]) for k in range(3))
    expected = np.linalg.solve(matrix, right.ravel())
    np.testing.assert_allclose(jax.jit(solve)(bands, right).ravel(), expected, atol=1e-5)


@pytest.mark.parametrize("order", range(3))
def test_squares_have_the_gradient_and_curvature_of_their_difference_matrix(order):
    rng, matrix = np.random.default_rng(order), np.diff(np.eye(6), order, axis=0)
    curve, weights, aim = rng.normal(size=6), *rng.uniform(size=(2, 6 - order))
    slope, *bands = jax.jit(lambda: penalties.squares(curve, weights, order=order, aim=aim))()
    np.testing.assert_allclose(slope, matrix.T @ (weights * (matrix @ curve - aim)), atol=1e-5)
    curvature = np.pad(matrix.T * weights @ matrix, ((0, 0), (0, 2)))
    np.testing.assert_allclose(bands, [curvature.diagonal(k)[:6] for k in range(3)], atol=1e-5)


def test_the_jacobian_agrees_with_finite_differences(anatomy):
    rng, loose = np.random.default_rng(0), np.linspace(0, 1, FRAMES)
    linkage = Linkage(standing(), anatomy, np.array([[0.1], [0.2], [0.3]]), loose)
    changes, way = 0.4 * rng.normal(size=(2, UNKNOWNS, FRAMES))

    @jax.jit
    def joints_and_jacobian(changes):
        """In the object's frame, so that its own motion counts too."""
        stance = linkage.at(changes)
        axes = stance.poses.to_world(XYZ) - stance.poses.object_position[:, None]
        gauges = places(stance.joints[:, None], axes[:, :, None], BODY - OBJECT)
        return stance.poses.to_object(stance.joints).reshape(-1, FRAMES), stance.jacobian(gauges)

    (low, _), (_, jacobian), (high, _) = (
        joints_and_jacobian(changes + step * way) for step in (-0.005, 0, 0.005)
    )
    np.testing.assert_allclose(
        np.einsum("tgn,nt->gt", jacobian, way), 100 * (high - low), atol=1e-3
    )


@pytest.fixture(scope="module")
def fit(anatomy):
    """Joints for goals, and for the strength of an energy that keeps the head under 1.1 m."""
    shape = Prop(*box(0.4, 0.4, 0.9)).shape(0)
    crouching = standing()._replace(bends=standing().bends + sum(anatomy.limits) / 4)

    @jax.jit
    def joints(goals, strength=0.0):
        def low(_, joints):
            return strength * (jnp.maximum(joints[2, HEAD] - 1.1, 0) ** 2).mean()

        poses = settle(crouching, goals, shape, anatomy, SettleConfig(), rate=10, extra=low)
        return kinematics(poses, anatomy.rest)[0]

    return joints


@pytest.fixture(scope="module")
def goals(anatomy):
    """Take a box by its sides, on feet that are planted but slide 2 cm a frame."""
    feet = np.array(jax.jit(lambda: feet_of(kinematics(standing(), anatomy.rest)[0]))())
    feet[1] += 0.02 * (np.arange(FRAMES) - FRAMES / 2)
    grips = np.float32([[-0.1, -0.1], [0.23, -0.23], [0.8, 0.8]])[..., None].repeat(FRAMES, -1)
    ones = np.ones((2, FRAMES), np.float32)
    return Goals(ones, grips, ones, feet, 0 * ones[0])


@pytest.mark.slow
def test_hands_reach_their_grips_and_planted_toes_stop_on_the_floor(fit, goals):
    joints = np.array(fit(goals, 0.0))
    np.testing.assert_allclose(joints[:, HANDS], goals.grips, atol=0.01)
    np.testing.assert_allclose(joints[2, TOES], TOE_HEIGHT, atol=0.005)
    assert abs(np.diff(joints[:, TOES])).max() < 2e-4


def test_a_change_in_the_last_bit_moves_no_joint_by_a_tenth_of_a_millimetre(fit, goals):
    nudged = jax.tree.map(lambda part: np.nextafter(part, np.float32(0)), goals)
    assert 0 < abs(fit(nudged, 0.0) - fit(goals, 0.0)).max() < 1e-4


def test_a_stiff_energy_is_met_without_overshoot_and_the_hands_hold_on(fit, goals):
    free, low = (np.array(fit(goals, strength)) for strength in (0.0, 1e5))
    assert free[2, HEAD].min() > 1.18
    np.testing.assert_allclose(low[2, HEAD], 1.1, atol=0.01)
    np.testing.assert_allclose(low[:, HANDS], goals.grips, atol=0.01)


def test_the_solver_says_that_it_has_no_use_for_memory():
    with pytest.warns(UserWarning, match=r"settle\.memory has no effect"):
        SettleConfig(memory=3)
