import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen.geometry import Boxes, iou, separation
from jaxgen.geometry.overlap import plain_shared_area, shared_area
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


@pytest.mark.parametrize("away", [0, 1000])
def test_iou_gradient_agrees_with_differences_of_shapely(away):
    rows = random_pairs(3)[:, :60] + np.array([away, -away, 0, 0, 0, 0, 0])
    a, b = rows = rows.astype(np.float32).astype(float)
    values, pull = jax.vjp(jax.jit(lambda rows: iou(boxes(rows[0]), boxes(rows[1]))), rows)
    steps = 1e-5 * np.eye(14).reshape(14, 2, 7)
    expected = [
        [(exact_iou(*pair + h) - exact_iou(*pair - h)) / 2e-5 for h in steps]
        for pair in rows.swapaxes(0, 1)
    ]
    np.testing.assert_allclose(values, list(map(exact_iou, a, b)), atol=2e-5)
    np.testing.assert_allclose(np.hstack(pull(jnp.ones(60))[0]), expected, atol=2e-3)


def test_the_closed_form_derivative_is_the_plain_one_for_every_pair_forward_and_back():
    rows = jnp.float32(random_pairs(6)[:, :12])

    def derivatives(area):
        def of(rows):
            return area(boxes(rows[0]).footprints[:, None], boxes(rows[1]).footprints)

        slopes = jax.grad(lambda rows: (of(rows) ** 2).sum())(rows)
        return slopes, jax.jvp(of, (rows,), (jnp.cos(7 * rows),))[1]

    fast, plain = jax.jit(lambda: (derivatives(shared_area), derivatives(plain_shared_area)))()
    for ours, theirs in zip(fast, plain, strict=True):
        assert np.abs(theirs).max() > 1
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_boxes_side_by_side_along_a_wall_are_pushed_along_it():
    fixed = boxes([0, 0, 0, 1, 2, 1, 0])
    slope = jax.grad(lambda row: iou(fixed, boxes(row)))(jnp.array([0, 1.5, 0, 1, 2, 1, 0]))
    np.testing.assert_allclose(slope[:2], [0, -4 / 3.5**2], atol=1e-5)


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
