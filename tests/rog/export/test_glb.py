import dataclasses

import numpy as np
import pytest
import trimesh
from PIL import Image

from jaxgen.errors import InputError
from jaxgen.mesh.read import read_mesh
from jaxgen.rog.body.skeleton import NAMES
from jaxgen.rog.export.glb import write_glb
from jaxgen.rog.export.mannequin import build_mannequin
from tests.mesh.gltf_reader import Glb
from tests.rog.export.motions import motion_of, object_triangles, to_z_up


def written(folder, motion, **options):
    write_glb(folder / "clip.glb", motion, **options)
    return Glb((folder / "clip.glb").read_bytes())


@pytest.mark.parametrize(("seed", "frames"), [(0, 40), (1, 40), (2, 1)])
def test_the_posed_file_is_the_motion(tmp_path, seed, frames):
    motion = motion_of(seed, frames=frames, heading=seed)
    glb, figure = written(tmp_path, motion), build_mannequin(motion.offsets)
    faces = figure.faces[np.argsort(figure.paints, kind="stable")]
    for frame, time in ((frame, frame / 30) for frame in range(0, frames, 13)):
        world = glb.world(time)
        joints = np.array([world[glb.named[name]][:3, 3] for name in NAMES])
        for found, expected in (
            (joints, motion.joints[frame]),
            (glb.triangles("object", time), object_triangles(motion, frame)),
            (glb.triangles("person", time), next(figure.posed(motion, [frame]))[0][faces]),
        ):
            np.testing.assert_allclose(to_z_up(found), expected, atol=1e-5)


def test_the_rest_pose_is_a_t_on_the_floor_that_faces_z(tmp_path):
    glb = written(tmp_path, motion_of(heading=1.7))
    at = {name: glb.world()[glb.named[name]] for name in NAMES}
    assert all(np.array_equal(matrix[:3, :3], np.eye(3)) for matrix in at.values())
    assert at["left_hand"][0, 3] > 0.6 and at["left_foot"][2, 3] > at["left_ankle"][2, 3]
    assert glb.triangles("person")[..., 1].min() == pytest.approx(0, abs=1e-6)


def test_one_timeline_without_sign_flips(tmp_path):
    tracks = list(written(tmp_path, motion_of()).tracks())
    assert len(tracks) == 24 + 1 + 2
    for _, path, times, values in tracks:
        np.testing.assert_allclose(times, np.arange(40) / 30, atol=1e-6)
        assert path == "translation" or ((values[1:] * values[:-1]).sum(axis=1) > 0.9).all()


def test_the_sentence_stays_text(tmp_path):
    text = 'Lift "},{ the\n<b>箱</b> \\ '
    glb = written(tmp_path, motion_of(text=text + "\udce9"))
    assert glb.json["scenes"][0]["extras"] == {"text": text + "?", "fps": 30}


def test_an_off_centre_object_keeps_its_place_and_its_looks(tmp_path):
    Image.new("RGB", (2, 2), "red").save(tmp_path / "oak.png")
    (tmp_path / "a.mtl").write_text("newmtl wood\nmap_Kd oak.png\n")
    (tmp_path / "a.obj").write_text(
        "mtllib a.mtl\nv 50000 7 9\nv 50000.3 7 9\nv 50000 7.4 9\nv 50000 7 9.5\n"
        "vt 0 0\nvt 1 0.25\nvn 0 0 1\nf 1 2 4\nusemtl wood\nf 1/1/1 2/2/1 3/1/1\n"
    )
    mesh = read_mesh(tmp_path / "a.obj")
    centred = trimesh.Trimesh(mesh.vertices - mesh.vertices.mean(axis=0), mesh.faces, process=False)
    motion = motion_of(mesh=centred)
    glb = written(tmp_path, motion, appearance=mesh)
    found = to_z_up(glb.triangles("object", 1.0))
    np.testing.assert_allclose(found, object_triangles(motion, 30), atol=1e-5)
    bare, wood = glb.primitives("object")
    surfaces = [material["pbrMetallicRoughness"] for material in glb.json["materials"]]
    assert surfaces[bare["material"]]["metallicFactor"] == 0
    texture = surfaces[wood["material"]]["baseColorTexture"]
    assert glb.image(texture) == (tmp_path / "oak.png").read_bytes()
    assert glb.array(wood["attributes"]["TEXCOORD_0"]).tolist() == [[0, 1], [1, 0.75], [0, 1]]
    assert glb.array(wood["attributes"]["NORMAL"]).tolist() == [[0, 0, 1]] * 3
    with pytest.raises(InputError, match="not the size"):
        write_glb(tmp_path / "other.glb", motion_of(), appearance=mesh)


def test_a_motion_with_nan_writes_nothing(tmp_path):
    motion = motion_of()
    with pytest.raises(InputError, match="NaN"):
        write_glb(tmp_path / "a.glb", dataclasses.replace(motion, joints=motion.joints * np.nan))
    assert not list(tmp_path.iterdir())
