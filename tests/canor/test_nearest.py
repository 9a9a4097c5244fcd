import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from jaxgen.canor.model.nearest import nearest, nearest_both_ways, neighbours


@pytest.mark.parametrize(("rows", "columns", "size"), [(64, 96, 3), (45, 70, 30), (3, 1, 6)])
def test_the_nearest_points_are_scipys(rows, columns, size):
    rng = np.random.default_rng(rows)
    a, b = (rng.uniform(-1, 1, (count, size)).astype(np.float32) for count in (rows, columns))
    (in_b, in_a), alone = jax.jit(lambda a, b: (nearest_both_ways(a, b), nearest(a, b)))(a, b)
    gaps = cdist(a, b)
    assert in_b.tolist() == alone.tolist() == gaps.argmin(axis=1).tolist()
    assert in_a.tolist() == gaps.argmin(axis=0).tolist()


@pytest.mark.parametrize(("points", "count"), [(384, 7), (70, 20), (64, 64)])
def test_neighbours_are_scipys(points, count):
    cloud = np.random.default_rng(points).uniform(-1, 1, (points, 3)).astype(np.float32)
    found = jax.jit(neighbours, static_argnums=1)(cloud, count).T
    gaps = cdist(cloud, cloud, "sqeuclidean")
    np.testing.assert_allclose(
        np.take_along_axis(gaps, found, 1), np.sort(gaps)[:, :count], 0, 2e-6
    )


def test_the_first_of_equal_points_wins():
    points = np.ones((70, 3), np.float32)
    points[[37, 40, 66]] = 0
    assert jax.jit(nearest)(np.zeros((1, 3)), points).tolist() == [37]
