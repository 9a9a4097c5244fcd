import jax.numpy as jnp
import numpy as np
import pytest
import shapely

from jaxgen.geometry import Segments, signed_distance
from jaxgen.geometry.polygons import FAR, depth_behind
from jaxgen.physcene.plans.outline import edges_of
from tests.support import U_SHAPE


def segments(polygon):
    edges = jnp.pad(edges_of(shapely.orient_polygons(polygon)), ((0, 3), (0, 0), (0, 0)))
    return Segments(edges[:, 0], edges[:, 1], jnp.arange(len(edges)) < len(edges) - 3)


@pytest.mark.parametrize("seed", range(5))
def test_signed_distance_agrees_with_shapely_on_stars_with_holes(seed):
    rng = np.random.default_rng(seed)
    angles = (np.arange(11) + rng.uniform(0, 0.8, 11)) * 2 * np.pi / 11
    star = rng.uniform(1.5, 4, (11, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    polygon = shapely.Polygon(star) - shapely.box(-0.5, -0.4, 0.6, 0.3)
    points = rng.uniform(-4, 4, (500, 2))
    sign = np.where(shapely.contains_xy(polygon, points), 1, -1)
    expected = sign * shapely.distance(polygon.boundary, shapely.points(points))
    np.testing.assert_allclose(signed_distance(segments(polygon), points), expected, atol=1e-5)


def test_only_the_walls_of_a_slot_have_something_behind_them():
    depths = depth_behind(segments(shapely.Polygon(U_SHAPE)))[:8]
    np.testing.assert_allclose(depths, [FAR, FAR, FAR, 0.4, FAR, 0.4, FAR, FAR], atol=1e-5)
