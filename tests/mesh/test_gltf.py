import io

import numpy as np
import pytest
import trimesh

from jaxgen.mesh.builder import Builder, skin_attributes
from jaxgen.mesh.parts import Part, Texture, plain_material
from tests.mesh.gltf_reader import Glb

TRIANGLE = np.arange(3), np.array([[0, 1, 2]])


def written(vertices, *parts):
    builder = Builder()
    builder.show(builder.node("it", mesh=builder.mesh("it", vertices, parts)))
    return builder.glb()


def test_trimesh_reads_a_written_mesh():
    ball = trimesh.creation.icosphere(1)
    content = written(ball.vertices, Part(np.arange(len(ball.vertices)), ball.faces))
    found = trimesh.load_mesh(io.BytesIO(content), "glb")
    np.testing.assert_allclose(found.triangles, ball.triangles, atol=1e-6)


@pytest.mark.parametrize(("count", "kind"), [(65535, np.uint16), (65536, np.uint32)])
def test_no_index_is_the_reserved_one_and_bounds_are_exact(count, kind):
    vertices = np.random.default_rng(0).normal(size=(count, 3))
    glb = Glb(written(vertices, Part(np.arange(count), np.array([[0, 1, count - 1]]))))
    (primitive,) = glb.primitives("it")
    assert glb.array(primitive["indices"]).dtype == kind
    index = primitive["attributes"]["POSITION"]
    assert glb.json["accessors"][index]["max"] == glb.array(index).max(axis=0).tolist()


def test_materials_and_images_are_stored_once_and_extensions_are_declared():
    info = {"index": Texture(b"bytes", "image/png", (("wrapS", 33071),))}
    plain = plain_material("a", baseColorTexture=info)
    coated = plain | {"extensions": {"KHR_materials_clearcoat": {"clearcoatTexture": info}}}
    glb = Glb(written(np.eye(3), *(Part(*TRIANGLE, {}, m) for m in (plain, coated, plain))))
    assert [primitive["material"] for primitive in glb.primitives("it")] == [0, 1, 0]
    assert len(glb.json["images"]) == 1 and glb.json["samplers"] == [{"wrapS": 33071}]
    assert glb.json["extensionsUsed"] == ["KHR_materials_clearcoat"]
    coat = glb.json["materials"][1]["extensions"]["KHR_materials_clearcoat"]
    assert glb.image(coat["clearcoatTexture"]) == b"bytes"


def test_attributes_that_gltf_forbids_are_mended_or_left_out():
    attributes = {
        "NORMAL": np.zeros((3, 3)),
        "TANGENT": np.eye(3, 4),
        "TEXCOORD_0": np.full((3, 2), np.nan),
        "COLOR_0": np.full((3, 3), 2.0),
    }
    glb = Glb(written(np.eye(3), Part(*TRIANGLE, attributes)))
    found = glb.primitives("it")[0]["attributes"]
    assert set(found) == {"POSITION", "TEXCOORD_0", "COLOR_0"}
    assert (glb.array(found["TEXCOORD_0"]) == 0).all() and (glb.array(found["COLOR_0"]) == 1).all()


def test_quaternions_keep_their_rotation_and_lose_their_flips():
    turns = np.random.default_rng(0).normal(size=(50, 3, 4))
    builder = Builder()
    builder.animation("spin", np.arange(50.0), {i: {"rotation": turns[:, i]} for i in range(3)})
    steady = np.stack([values for *_, values in Glb(builder.glb()).tracks()], axis=1)
    assert ((steady[1:] * steady[:-1]).sum(axis=-1) >= 0).all()
    lengths = np.linalg.norm(turns, axis=-1)
    np.testing.assert_allclose(np.abs((steady * turns).sum(-1)), lengths, rtol=1e-6)


def test_a_skin_keeps_the_four_strongest_joints():
    skin = skin_attributes(np.array([[1, 5, 2, 3, 0, 10], [0, 0, 1, 0, 0, 0]]))
    assert skin["JOINTS_0"].tolist() == [[5, 1, 3, 2], [2, 0, 0, 0]]
    np.testing.assert_allclose(skin["WEIGHTS_0"], [[0.5, 0.25, 0.15, 0.1], [1, 0, 0, 0]])
