import itertools

import numpy as np
import pytest
from scipy import spatial

from jaxgen import InputError
from jaxgen.geometry.fields import distance
from jaxgen.geometry.transforms import Z, about
from jaxgen.rog import Prop
from jaxgen.rog.datasets.generation.objects import box, random_object, table


@pytest.mark.parametrize("seed", range(6))
def test_a_box_anywhere_open_or_closed_has_its_own_corners_and_distances(seed):
    rng = np.random.default_rng(seed)
    vertices, faces = box(*(size := rng.uniform(0.2, 1.0, 3)))
    if seed % 2:
        faces = faces[vertices[faces][..., 2].max(axis=1) > 0]
    prop = Prop(vertices @ about(Z, rng.uniform(0, 7)) + rng.normal(size=3) * 1000, faces)
    half, shape = prop.surface(0).size / 2, prop.shape(0)
    np.testing.assert_allclose(np.sort(2 * half), np.sort(size), atol=2e-3)
    corners = np.array(list(itertools.product((-1, 1), (-1, 1), (0, 2)))) * half
    np.testing.assert_allclose(shape.keypoints[:, :8].T, corners, atol=2e-3)

    points = rng.uniform(-1, 1, (2000, 3)) * (half + 0.1)
    points = points[points[:, 2] > 0]  # The upper half, for which the bottom doesn't count.
    beyond = np.abs(points) - half
    exact = np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)
    error = np.abs(distance(shape.field, (points + [0, 0, 1] * half).T) - exact)
    cell = np.max(shape.field.cell)  # Interpolation rounds off the ridges inside the box.
    assert error.max() < 3**0.5 / 2 * cell and error[exact > 0.025].mean() < 0.15 * cell


@pytest.mark.parametrize("seed", range(6))
def test_keypoints_lie_on_the_surface_and_no_gap_is_wider_than_their_spacing(seed):
    prop = Prop(*random_object(np.random.default_rng(seed)))
    points, keypoints = prop.surface(0).points, prop.shape(0).keypoints.T
    gaps = spatial.distance.cdist(keypoints, points)
    spacing = np.sort(spatial.distance.cdist(keypoints[8:], keypoints), axis=1)[:, 1].min()
    assert gaps.min(axis=1).max() < 0.03 and gaps.min(axis=0).max() < 1.25 * spacing


def test_the_space_under_a_table_is_free_and_it_is_taken_from_a_long_side():
    prop = Prop(*table(1.2, 0.5, 0.7))
    assert distance(prop.shape(0).field, np.array([[0], [0], [0.4]]))[0] == pytest.approx(
        0.26, abs=0.01
    )
    assert all(prop.surface(side).size[1] == pytest.approx(1.2) for side in range(4))


@pytest.mark.parametrize(
    ("vertices", "faces", "message"),
    [
        (*box(300, 400, 300), "300 x 400 x 300 m, too large.*--units"),
        (*box(1.6, 1.6, 0.5), "too large"),
        (*box(0.01, 0.01, 0.01), "under the least"),
        (np.nan * box(1, 1, 1)[0], box(1, 1, 1)[1], "NaN"),
        (np.eye(3), [[0, 1, 3]], "index the vertices"),
        (np.eye(3), [[0, 1, 1]], "no area"),
        (np.eye(3), [], "one triangle or more"),
    ],
)
def test_what_cannot_be_handled_is_refused(vertices, faces, message):
    with pytest.raises(InputError, match=message):
        Prop(vertices, faces)
