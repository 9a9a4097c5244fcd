import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from jaxgen.canor.export.glb import skinned_glb
from jaxgen.canor.export.write import write_posed
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.formats.gltf_animation import animated_scene
from jaxgen.mesh.formats.gltf_document import Document
from tests.canor.export.rigs import TEXTURE, bent, moved_rig, rig_of
from tests.mesh.gltf_reader import Glb

RIG = rig_of()


def played(rig, poses, times, tmp_path, **options):
    write_posed(tmp_path / "clip.glb", rig, poses, **options)
    scene = animated_scene(Document((tmp_path / "clip.glb").read_bytes(), Files(tmp_path)))
    return scene.vertices(scene.clips[0], np.array(times))[:, scene.faces]


def test_the_rig_shows_the_mesh_where_it_was_with_sibling_bones():
    rig = moved_rig(RIG, Rotation.from_rotvec([1, 2, 3]).as_matrix(), 100, [900, 0, -40])
    glb = Glb(skinned_glb(rig))
    np.testing.assert_allclose(glb.triangles("mesh"), rig.mesh.vertices[rig.mesh.faces], atol=1e-3)
    bones = [glb.named[f"blob_0{index}"] for index in range(4)]
    assert (
        glb.json["nodes"][glb.named["rig"]]["children"] == glb.json["skins"][0]["joints"] == bones
    )
    assert "animations" not in glb.json
    for primitive in glb.primitives("mesh"):
        joints, weights = (glb.array(primitive["attributes"][k]) for k in ("JOINTS_0", "WEIGHTS_0"))
        assert not joints[weights == 0].any()


def test_one_pose_is_baked_with_its_texture_and_turned_normals(tmp_path):
    pose = bent(RIG, 90)
    write_posed(tmp_path / "pose.glb", RIG, [pose])
    glb = Glb((tmp_path / "pose.glb").read_bytes())
    assert "skins" not in glb.json
    np.testing.assert_allclose(glb.triangles("mesh"), RIG.vertices(pose)[RIG.mesh.faces], atol=1e-6)
    surface = glb.json["materials"][0]["pbrMetallicRoughness"]
    assert glb.image(surface["baseColorTexture"]) == TEXTURE.content
    textured, plain = (primitive["attributes"] for primitive in glb.primitives("mesh"))
    uv = RIG.mesh.parts[0].attributes["TEXCOORD_0"]
    np.testing.assert_allclose(glb.array(textured["TEXCOORD_0"]), uv)
    assert np.abs(glb.array(plain["NORMAL"])[-8:, 1]).max() < 1e-6
    assert trimesh.load(tmp_path / "pose.glb").bounds[0, 1] == pytest.approx(-2)


def test_an_animation_passes_through_each_pose_scales_included(tmp_path):
    poses = [bent(RIG, 170), bent(RIG, 190, grown=(2, 1, 0.5)), RIG.rest]
    expected = [RIG.vertices(pose)[RIG.mesh.faces] for pose in poses]
    found = played(RIG, poses, [0, 0.5, 1], tmp_path, seconds=0.5)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    glb = Glb((tmp_path / "clip.glb").read_bytes())
    np.testing.assert_allclose(glb.triangles("mesh"), expected[0], atol=1e-5)
    for _, path, times, values in glb.tracks():
        assert times[-1] == 1
        assert path != "rotation" or (values[1:] * values[:-1]).sum(axis=1).min() > 0.9


def test_a_limb_swings_round_its_joint_between_poses(tmp_path):
    halfway = played(RIG, [RIG.rest, bent(RIG, 120)], [0.45], tmp_path)[0]
    gaps = halfway - RIG.vertices(bent(RIG, 54))[RIG.mesh.faces]
    # Along straight lines, the last blob would fall 0.75 short.
    assert np.abs(gaps - gaps.mean(axis=(0, 1))).max() < 0.03
