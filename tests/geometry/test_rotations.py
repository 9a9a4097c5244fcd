import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jaxgen.geometry import rotations

HALF_TURNS = Rotation.from_rotvec(np.pi * np.eye(3))


@pytest.fixture(params=range(3))
def pair(request):
    a, b = (Rotation.random(40, rng=10 * request.param + i) for i in range(2))
    return Rotation.concatenate([a, HALF_TURNS]), Rotation.concatenate([b, HALF_TURNS])


def assert_same(quaternions, expected):
    np.testing.assert_allclose(np.linalg.norm(quaternions, axis=0), 1, atol=1e-5)
    assert (Rotation.from_quat(np.array(quaternions).T) * expected.inv()).magnitude().max() < 1e-5


def test_products_inverses_and_turns_agree_with_scipy(pair):
    a, b = pair
    assert_same(rotations.multiply(a.as_quat().T, b.as_quat().T), a * b)
    assert_same(rotations.inverse(a.as_quat().T), a.inv())
    assert_same(rotations.from_turn(4 * a.as_mrp().T), a)
    points = b.as_rotvec()
    np.testing.assert_allclose(
        rotations.rotate(a.as_quat().T, points.T).T, a.apply(points), atol=1e-5
    )


def test_axes_give_the_rotation_back_even_when_stretched_and_sheared(pair):
    axes = np.array(rotations.to_axes(pair[0].as_quat().T))
    assert_same(rotations.from_axes(np.vstack([2 * axes[:3], axes[3:] + axes[:3] / 3])), pair[0])
