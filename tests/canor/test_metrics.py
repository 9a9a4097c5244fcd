import numpy as np
import pytest
import trimesh

from jaxgen.canor.evaluation.metrics import Judge
from jaxgen.mesh.surface import make_shape


def shape_of(mesh):
    return make_shape(mesh.vertices, mesh.faces)[0]


def test_a_shifted_cube_scores_as_its_geometry_says():
    cube = shape_of(trimesh.creation.box())
    target = cube.moved(cube.vertices + np.array([0.5, 0, 0]))
    judge = Judge(cube, target, matched=True, samples=20_000)
    unmoved, exact = judge(cube, skinned=True), judge(target, skinned=True)
    assert unmoved["iou"] == pytest.approx(1 / 3, abs=0.01)
    assert unmoved["vertex_error"] == pytest.approx(50 / 3**0.5)
    assert unmoved["moving_iou"] < 0.08
    assert (exact["iou"], exact["moving_iou"], exact["moving_error"]) == (1, 1, 0)
    assert exact["chamfer_l1"] < 1e-6


def test_nested_spheres_are_their_gap_apart():
    small, large = (shape_of(trimesh.creation.icosphere(3, radius)) for radius in (1.0, 1.2))
    scores = Judge(small, small, matched=False, samples=20_000)(large, skinned=True)
    assert scores["iou"] == pytest.approx(1.2**-3, abs=0.01) and scores["vertex_error"] is None
    for name in ("chamfer_l1", "chamfer_l2"):
        assert scores[name] == pytest.approx(100 * 0.2 / 12**0.5, rel=0.02)
