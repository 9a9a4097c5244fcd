import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen.diffusion.lbfgs import Curvature, descend


@pytest.mark.parametrize("count", [1, 3, 8])
def test_the_step_is_that_of_dense_bfgs_updates_by_the_pairs_remembered(count):
    rng, size, memory = np.random.default_rng(count), 12, 4
    root, steps = rng.normal(size=(size, size)), rng.normal(size=(count, size))
    changes = steps @ (root @ root.T + np.eye(size)) + rng.normal(size=steps.shape)
    changes[count - 2] *= -1 if count > 1 else 1  # Curved the wrong way, so it is left out.
    curvature = Curvature.unknown(memory, size)
    for turn, pair in enumerate(zip(steps, changes, strict=True)):
        curvature = jax.jit(Curvature.remember)(curvature, turn, *pair)

    inverse = np.eye(size) * (steps[-1] @ changes[-1]) / (changes[-1] @ changes[-1])
    for s, y in zip(steps[-memory:], changes[-memory:], strict=True):
        if s @ y > 0:
            across = np.eye(size) - np.outer(s, y) / (s @ y)
            inverse = across @ inverse @ across.T + np.outer(s, s) / (s @ y)
    gradient = rng.normal(size=size)
    np.testing.assert_allclose(curvature.downhill(gradient), -inverse @ gradient, atol=1e-5)


def test_steps_that_overshoot_into_nan_leave_the_lowest_point():
    def cost(x):
        return (x - jnp.log(x)).sum()

    start = jnp.array([30.0])
    assert cost(descend(cost, start, 5, 5)) < cost(start)
