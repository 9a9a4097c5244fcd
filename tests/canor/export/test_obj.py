import dataclasses

import numpy as np
import pytest
import trimesh

from jaxgen.canor.export.write import write_posed
from jaxgen.mesh.looks import face_colours
from jaxgen.mesh.read import read_geometry
from tests.canor.export.rigs import TEXTURE, bent, rig_of
from tests.support import contents

OWN = """\ufeffmtllib looks/own.mtl
o plank
v 0 0 0.00 1 0 0
v 1 0 0 0 1 0  # A comment, not continued \\
v 9 9 0.25 0 0 1
v 1 0 \\
  4 1 1 1
v 0 0 4 0.5 0.5 0.5
vt 0 0
vt 1 0.25
vn 0 1 0
g top
usemtl ../wood #2
s 1
f 1/1/1 5/2/1 4/2/1 2/1/-1
o flag
v 0 1 4
vn 1 0 0
usemtl paint
f -1//-1 4//2 5//2
f 1 2 6
l 1 3
"""
MATERIALS = "newmtl ../wood\nmap_Kd -s 2 3 -o 0.5 0.25 wood.png\nnewmtl paint\nKd 0.5 0 0\nd 0.5\n"


def rows(path, keyword):
    lines = map(str.split, path.read_text().splitlines())
    return [words[1:] for words in lines if words[0] == keyword]


@pytest.fixture
def own(tmp_path):
    (tmp_path / "looks").mkdir()
    (tmp_path / "looks" / "own.mtl").write_text(MATERIALS)
    (tmp_path / "looks" / "wood.png").write_bytes(TEXTURE.content)
    (tmp_path / "own.obj").write_text(OWN, newline="\r\n")
    return rig_of(read_geometry(tmp_path / "own.obj"), obj=(tmp_path / "own.obj").read_bytes())


def test_a_users_obj_changes_only_in_positions_and_normals(own, tmp_path):
    path, pose = tmp_path / "out" / "my pose.obj", bent(own, 90)
    write_posed(path, own, [pose])
    vertices = rows(path, "v")
    np.testing.assert_allclose(np.array([v[:3] for v in vertices], float), own.vertices(pose))
    assert vertices[0][2] == "0.00" and vertices[4][3:] == ["0.5"] * 3 and len(vertices[5]) == 3
    assert [line for line in path.read_text().splitlines() if line[0] in "ogsl"] == [
        "o plank", "g top", "s 1", "o flag", "l 1 3",
    ]  # fmt: skip
    assert rows(path, "vt") == [["0", "0"], ["1", "0.25"]]
    quad, flag, bare = ([corner.split("/") for corner in face] for face in rows(path, "f"))
    assert [corner[:2] for corner in quad] == [["1", "1"], ["5", "2"], ["4", "2"], ["2", "1"]]
    assert [corner[0] for corner in flag + bare] == ["-1", "4", "5", "1", "2", "6"]
    # The quad's one normal stays at one end, and turns at the other.
    normals = np.array(rows(path, "vn"), float)[[int(corner[2]) - 1 for corner in quad + flag]]
    expected = [[0, 1, 0], [0, 0, 1], [0, 0, 1], [0, 1, 0], *[[1, 0, 0]] * 3]
    np.testing.assert_allclose(normals, expected, atol=1e-6)

    assert set(contents(path.parent)) == {"my pose.obj", "my pose.mtl", "my pose_texture_0.png"}
    materials = [part.material for part in read_geometry(path).parts]
    assert materials == [part.material for part in own.mesh.parts]


def test_faces_stay_as_written_while_no_normal_is_split(own, tmp_path):
    write_posed(tmp_path / "rest.obj", own, [own.rest])
    assert rows(tmp_path / "rest.obj", "f") == [s.split()[1:] for s in OWN.split("\n") if "f " in s]
    assert np.array_equal(read_geometry(tmp_path / "rest.obj").vertices, own.mesh.vertices)


def test_any_other_mesh_gets_its_uvs_and_materials_and_names_stay_text(tmp_path):
    rig, path = rig_of(), tmp_path / "out" / "tube#1.obj"
    write_posed(path, rig, [bent(rig)])
    assert set(contents(path.parent)) == {"tube#1.obj", "tube_1.mtl", "tube_1_texture_0.png"}
    assert contents(path.parent)["tube_1.mtl"].count(b"\nmap_Kd") == 1
    mesh = read_geometry(path)
    np.testing.assert_allclose(mesh.vertices, rig.vertices(bent(rig)), atol=1e-7)
    np.testing.assert_allclose(face_colours(mesh), face_colours(rig.mesh))
    pieces = trimesh.load(path, process=False).geometry.values()
    (textured,) = (piece for piece in pieces if piece.visual.material.image is not None)
    colours, z = textured.visual.to_color().vertex_colors[:, :3], textured.vertices[:, 2]
    assert (colours[np.isclose(z, 0.25), 0] > 150).all()


def test_materials_of_one_name_stay_apart(tmp_path):
    mesh = rig_of().mesh
    parts = [dataclasses.replace(p, material=p.material | {"name": "a"}) for p in mesh.parts]
    rig = rig_of(mesh.of(mesh.vertices, parts))
    write_posed(tmp_path / "tube.obj", rig, [rig.rest])
    assert rows(tmp_path / "tube.obj", "usemtl") == [["a"], ["a_2"]]
