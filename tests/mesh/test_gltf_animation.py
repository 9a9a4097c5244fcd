import json

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from jaxgen.errors import InputError
from jaxgen.mesh.builder import Builder
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.formats.gltf_animation import STILL, animated_scene
from jaxgen.mesh.formats.gltf_document import Document
from jaxgen.mesh.parts import Part

TRIANGLE = np.eye(3)
KEYS = np.array([1.0, 2.0, 4.0])
TIMES = np.array([0, 1, 1.25, 2, 3.5, 4, 9])
HELD = TIMES.clip(1, 4)
VALUES = np.array([(0, 0, 0), (1, 2, 3), (-1, 4, 0)], float)


@pytest.mark.parametrize("case", range(40))
def test_poses_agree_with_three_js(public_shapes, case):
    stem = public_shapes / "fixtures" / "posed_vertices_threejs"
    entry = json.loads(stem.with_suffix(".json").read_text())[case]
    wanted, path = np.load(stem.with_suffix(".npz"))[entry["key"]], public_shapes / entry["file"]
    scene = animated_scene(Document(path.read_bytes(), Files(path.parent)))
    clip = STILL if entry["animation_index"] is None else scene.clips[entry["animation_index"]]
    found = scene.vertices(clip, np.array([entry["time_s"]]))[0]
    gap = max(KDTree(a).query(b)[0].max() for a, b in ((found, wanted), (wanted, found)))
    # SimpleSkin's quaternions have three decimals, and three.js doesn't normalise them.
    assert gap < (5e-4 if "SimpleSkin" in path.name else 1e-5) * np.ptp(wanted, axis=0).max()


def played(path, values, interpolation="LINEAR", targets=(), **node):
    """A triangle's corners at `TIMES`, under one track."""
    builder = Builder()
    mesh = builder.mesh("triangle", TRIANGLE, [Part(np.arange(3), np.array([(0, 1, 2)]))])
    primitive = builder.json["meshes"][mesh]["primitives"][0]
    primitive["targets"] = [{"POSITION": builder.accessor(target)} for target in targets]
    builder.add("nodes", {"mesh": mesh, **node})
    sampler = {"input": builder.accessor(KEYS), "output": builder.accessor(values)}
    channel = {"sampler": 0, "target": {"node": 0, "path": path}}
    samplers = [sampler | {"interpolation": interpolation}]
    builder.add("animations", {"name": "clip", "samplers": samplers, "channels": [channel]})
    scene = animated_scene(Document(builder.glb(), Files(None)))
    return scene.vertices(scene.clips[0], TIMES)


def test_step_holds_each_key():
    wanted = VALUES[[0, 0, 0, 1, 1, 2, 2], None] + TRIANGLE
    np.testing.assert_allclose(played("translation", VALUES, "STEP"), wanted)


def test_linear_keeps_the_nodes_other_properties():
    shifts = np.transpose([np.interp(TIMES, KEYS, axis) for axis in VALUES.T])
    found = played("translation", VALUES, scale=[2, 2, 2])
    np.testing.assert_allclose(found, shifts[:, None] + 2 * TRIANGLE)


def test_a_cubic_spline_is_hermites_with_slopes_in_and_out():
    into, out = np.random.default_rng(0).normal(size=(2, 3, 3))
    first, second = (
        CubicHermiteSpline(KEYS[i : i + 2], VALUES[i : i + 2], [out[i], into[i + 1]])(HELD)
        for i in (0, 1)
    )
    found = played("translation", np.hstack([into, VALUES, out]).reshape(9, 3), "CUBICSPLINE")
    wanted = np.where(HELD[:, None] < 2, first, second)[:, None] + TRIANGLE
    np.testing.assert_allclose(found, wanted, atol=1e-6)


def test_rotations_go_the_short_way_at_an_even_pace():
    def about_z(angles):
        return Rotation.from_rotvec(np.outer(angles, (0, 0, 1)))

    found = played("rotation", about_z([0, 2.5, 3]).as_quat() * [[1], [-1], [1]])
    wanted = about_z(np.interp(TIMES, KEYS, [0, 2.5, 3])).as_matrix().swapaxes(1, 2)
    np.testing.assert_allclose(found, wanted, atol=1e-6)


def test_morphs_add_up_before_the_node_is_placed():
    targets, weights = np.array([VALUES, VALUES.T]), np.array([(0, 1), (1, 0), (0.5, 0.5)])
    found = played("weights", weights.ravel(), targets=targets, scale=[3, 3, 3])
    shares = np.transpose([np.interp(TIMES, KEYS, column) for column in weights.T])
    np.testing.assert_allclose(found, 3 * (TRIANGLE + np.tensordot(shares, targets, 1)))


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "holds NaN"), (0.0, "zero rotation")])
def test_a_broken_clip_is_named(value, cause):
    with pytest.raises(InputError, match=f"'clip'.*{cause}"):
        played("rotation", np.full((3, 4), value))
