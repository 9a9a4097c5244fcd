import jax
import jax.numpy as jnp
import numpy as np
from scipy import ndimage

from jaxgen.geometry.fields import Field, distance, onto_level

LOW, CELL = np.float32([-1, -1, -1]), np.float32([0.1, 0.05, 0.08])
NODES = LOW + np.moveaxis(np.indices((21, 41, 26)), 0, -1) * CELL
BALL = Field(jnp.asarray(np.linalg.norm(NODES, axis=-1) - 0.5), LOW, CELL)
POINTS = np.random.default_rng(0).uniform(-0.9, 0.9, (3, 200)).astype(np.float32)


def test_values_agree_with_scipy_and_gradients_with_finite_differences():
    def expected(points):
        return ndimage.map_coordinates(
            np.array(BALL.values, float), ((points.T - LOW) / CELL).T, order=1
        )

    np.testing.assert_allclose(distance(BALL, POINTS), expected(POINTS), atol=1e-5)
    slopes = [
        (expected(POINTS + step[:, None]) - expected(POINTS - step[:, None])) / 2e-6
        for step in 1e-6 * np.eye(3)
    ]
    np.testing.assert_allclose(
        jax.grad(lambda p: distance(BALL, p).sum())(POINTS), slopes, atol=2e-3
    )


def test_points_inside_outside_and_past_the_grid_reach_a_level():
    landed = onto_level(BALL, jnp.hstack([POINTS, 5 * POINTS]), 0.03)
    np.testing.assert_allclose(np.linalg.norm(landed, axis=0), 0.53, atol=0.005)
