import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from jaxgen.errors import InputError
from jaxgen.mesh.surface import make_shape

BALL = trimesh.creation.icosphere(3)
POINTS = np.random.default_rng(0).uniform(-2, 2, (4000, 3))
RADII = np.linalg.norm(POINTS, axis=1)


def assert_labels(shape, distances, margin=0.02, points=POINTS):
    clear = np.abs(distances) > margin
    assert np.array_equal(shape.contains(points)[clear], distances[clear] < 0)


def two_balls(shift, second_faces=BALL.faces):
    vertices = np.vstack([BALL.vertices, 0.7 * BALL.vertices + shift])
    distances = np.minimum(RADII - 1, np.linalg.norm(POINTS - shift, axis=1) - 0.7)
    return vertices, np.vstack([BALL.faces, second_faces + len(BALL.vertices)]), distances


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9, 1])
def test_any_share_of_the_faces_may_be_inside_out(share):
    flip = np.random.default_rng(1).random((len(BALL.faces), 1)) < share
    shape = make_shape(BALL.vertices, np.where(flip, BALL.faces[:, ::-1], BALL.faces))[0]
    assert_labels(shape, RADII - 1)
    points, normals = shape.spots(200, np.random.default_rng(0)).on(shape.vertices)
    assert (points * normals).sum(axis=1).min() > 0.98


@pytest.mark.parametrize("step", [1, -1])
def test_overlapping_parts_are_their_union_though_one_is_inside_out(step):
    vertices, faces, distances = two_balls((0.9, 0, 0), BALL.faces[:, ::step])
    assert_labels(make_shape(vertices, faces)[0], distances)


@pytest.mark.parametrize("step", [1, -1])
def test_a_tube_with_open_ends_is_a_solid_cylinder(step):
    tube = trimesh.creation.cylinder(1, 2.5, sections=64)
    wall = tube.faces[np.abs(tube.face_normals[:, 2]) < 0.5]
    distances = np.maximum(np.linalg.norm(POINTS[:, :2], axis=1) - 1, np.abs(POINTS[:, 2]) - 1.25)
    assert_labels(make_shape(tube.vertices, wall[:, ::step])[0], distances)


def test_a_fin_has_no_inside_and_keeps_its_area():
    fin = np.array([(1.2, 0, -0.4), (1.9, 0, -0.4), (1.9, 0, 0.4)])
    faces = np.vstack([BALL.faces, len(BALL.vertices) + np.arange(3)])
    shape = make_shape(np.vstack([BALL.vertices, fin]), faces)[0]
    assert_labels(shape, RADII - 1)
    assert shape.areas.sum() == pytest.approx(BALL.area + 0.28)


@pytest.mark.parametrize("seed", range(8))
def test_labels_follow_any_turn_scale_and_offset(seed):
    rng = np.random.default_rng(seed)
    vertices, faces, distances = two_balls(rng.uniform(-1, 1, 3))
    scale = 10 ** rng.uniform(-4, 4)
    matrix, offset = scale * Rotation.from_quat(rng.normal(size=4)).as_matrix(), 1e5 * scale
    shape = make_shape(vertices @ matrix + offset, faces)[0]
    assert_labels(shape, distances, points=POINTS @ matrix + offset)


@pytest.mark.parametrize("mesh", [BALL, trimesh.creation.box((1, 2, 3)).subdivide()])
@pytest.mark.parametrize("seed", range(4))
def test_samples_do_not_depend_on_order_or_split_vertices(mesh, seed):
    rng = np.random.default_rng(seed)
    corners = np.roll(rng.permutation(mesh.triangles), seed, axis=1).reshape(-1, 3)
    order = rng.permutation(len(corners))
    shuffled, welded = make_shape(corners[order], np.argsort(order).reshape(-1, 3))
    np.testing.assert_allclose(shuffled.vertices[welded], corners[order])
    a, b = (
        shape.spots(300, np.random.default_rng(0)).on(shape.vertices)
        for shape in (shuffled, make_shape(mesh.vertices, mesh.faces)[0])
    )
    np.testing.assert_allclose(a, b, atol=1e-9)


def test_samples_go_by_area():
    box = trimesh.creation.box((1, 2, 3))
    shape = make_shape(box.vertices, box.faces)[0]
    points, normals = shape.spots(2200, np.random.default_rng(0)).on(shape.vertices)
    assert np.abs(normals).sum(axis=0) == pytest.approx([1200, 600, 400], abs=4)
    assert np.abs(points / (0.5, 1, 1.5)).max(axis=1) == pytest.approx(1)
    assert points.mean(axis=0) == pytest.approx(0, abs=0.02)


def test_nan_and_flat_meshes_are_refused_before_native_code():
    broken = np.array(BALL.vertices)
    broken[3, 1] = np.nan
    with pytest.raises(InputError, match="NaN"):
        make_shape(broken, BALL.faces)
    with pytest.raises(InputError, match="NaN"):
        make_shape(BALL.vertices, BALL.faces)[0].moved(broken).contains(POINTS)
    with pytest.raises(InputError, match="area"):
        make_shape(BALL.vertices * (1, 0, 0), BALL.faces)
