import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen.geometry import Boxes, iou, separation
from tests.support import rectangle


def boxes(rows):
    rows = jnp.asarray(rows, jnp.float32)
    front = jnp.stack([jnp.cos(rows[..., 6]), jnp.sin(rows[..., 6])], axis=-1)
    return Boxes(rows[..., :3], rows[..., 3:6], front)


def random_pairs(seed, aligned=False):
    """Aligned pairs lie on a lattice, so that many share edges and corners."""
    rng = np.random.default_rng(seed)
    rows = rng.uniform([-1, -1, 0, 0.3, 0.3, 0.5, -4], [1, 1, 0.6, 2.5, 2.5, 2, 4], (2, 300, 7))
    if aligned:
        lattice = np.array([0.5] * 6 + [np.pi / 2])
        rows = np.round(rows / lattice) * lattice
    return rows


def exact_iou(a, b):
    first, second = (rectangle(row[:3], row[3:6], row[6]) for row in (a, b))
    height = min(a[2] + a[5] / 2, b[2] + b[5] / 2) - max(a[2] - a[5] / 2, b[2] - b[5] / 2)
    shared = first.intersection(second, grid_size=1e-12).area * max(height, 0)
    return shared / (a[3:6].prod() + b[3:6].prod() - shared)


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_iou_agrees_with_shapely(seed, aligned):
    a, b = random_pairs(seed, aligned)
    expected = list(map(exact_iou, a, b))
    assert np.count_nonzero(expected) > 100
    np.testing.assert_allclose(jax.jit(iou)(boxes(a), boxes(b)), expected, atol=2e-5)


def test_iou_gradient_agrees_with_differences_of_shapely():
    a, b = random_pairs(3)[:, :60]
    gradient = jax.jit(jax.grad(lambda rows: iou(boxes(rows), boxes(b)).sum()))(a)
    expected = [
        [(exact_iou(p + h, q) - exact_iou(p - h, q)) / 2e-5 for h in 1e-5 * np.eye(7)]
        for p, q in zip(a, b, strict=True)
    ]
    np.testing.assert_allclose(gradient, expected, atol=2e-3)


def test_gradients_are_finite_for_identical_touching_and_empty_boxes():
    a, b = random_pairs(4, aligned=True)
    a, b = np.concatenate([a, a, 0 * a]), np.concatenate([b, a, 0 * a])
    gradient = jax.jit(jax.grad(lambda rows: iou(boxes(rows), boxes(b)).sum()))(a)
    assert np.isfinite(gradient).all()


def test_moving_by_the_penetration_depth_just_separates():
    a, b = random_pairs(5)
    gaps, axes = map(np.array, separation(boxes(a), boxes(b)))
    for p, q, gap, axis in zip(a, b, gaps, axes, strict=True):
        other = rectangle(q[:3], q[3:6], q[6])
        for extra, apart in ((1e-3, True), (-1e-3, False)) if gap < 0 else ():
            assert rectangle(p[:2] + (extra - gap) * axis, p[3:6], p[6]).disjoint(other) == apart
        assert rectangle(p[:3], p[3:6], p[6]).distance(other) >= gap - 1e-5
