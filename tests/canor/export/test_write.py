import numpy as np
import pytest
import trimesh
from PIL import Image

from jaxgen.canor.export.write import check_output, write_mesh, write_posed
from jaxgen.errors import InputError
from jaxgen.io import atomic
from jaxgen.mesh.parts import Mesh, Part
from tests.canor.export.rigs import bent, rig_of
from tests.support import contents

RIG = rig_of()
BOX = trimesh.creation.box((1, 2, 3)).apply_translation((5, 6, 7))


@pytest.mark.parametrize("suffix", [".glb", ".obj", ".PLY", ".stl"])
def test_a_bare_mesh_is_written_in_its_own_frame(tmp_path, suffix):
    write_mesh(tmp_path / f"box{suffix}", Mesh(BOX.vertices, BOX.faces, ()), RIG)
    (path,) = tmp_path.iterdir()
    np.testing.assert_allclose(trimesh.load_mesh(path).triangles, BOX.triangles)


def test_a_bare_mesh_is_drawn(tmp_path):
    write_mesh(tmp_path / "box.png", Mesh(BOX.vertices, BOX.faces, ()), RIG)
    assert 0.2 < (np.asarray(Image.open(tmp_path / "box.png")) < 220).mean() < 0.8


@pytest.mark.parametrize("suffix", [".obj", ".ply"])
def test_vertex_order_and_colours_stay_far_from_the_origin(tmp_path, suffix):
    part = Part(np.arange(8), BOX.faces, {"COLOR_0": np.tile([1, 0.2159, 0], (8, 1))})
    vertices = np.asarray(BOX.vertices) / 7 + 1e7
    write_mesh(tmp_path / f"box{suffix}", Mesh.of(vertices, [part]), RIG)
    found = trimesh.load_mesh(tmp_path / f"box{suffix}", process=False)
    np.testing.assert_allclose(found.vertices, vertices, rtol=0, atol=1e-6)
    assert (found.visual.vertex_colors[:, :3] == (255, 128, 0)).all()


def test_lost_materials_get_a_notice(tmp_path):
    notices = []
    write_posed(tmp_path / "pose.stl", RIG, [bent(RIG)], notify=notices.append)
    assert len(notices) == 1 and "no materials" in notices[0]


@pytest.mark.parametrize(
    ("name", "poses", "force", "cause"),
    [
        ("new.fbx", 1, True, "one of .glb, .obj"),
        ("new.obj", 2, True, "holds one pose"),
        ("new.png", 17, True, "up to 16"),
        ("new.glb", 0, True, "no pose"),
        ("old.glb", 1, False, "force=True"),
        ("old.obj", 1, False, "old.mtl, which goes with it, exists"),
        ("[a].obj", 1, False, r"\[a\]_texture_3.jpg"),
        ("folder.glb", 1, True, "is a folder"),
        ("old.glb/deep/new.glb", 1, True, "not a folder"),
    ],
)
def test_an_output_is_refused_before_any_work(tmp_path, name, poses, force, cause):
    for old in ("old.glb", "old.mtl", "[a]_texture_3.jpg"):
        (tmp_path / old).touch()
    (tmp_path / "folder.glb").mkdir()
    check_output(tmp_path / "old.obj", poses=1, force=True)
    check_output(tmp_path / "old.ply", poses=1, force=False)
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / name, poses=poses, force=force)


@pytest.mark.parametrize("seconds", [0, np.nan, np.inf])
def test_poses_need_some_time_between_them(tmp_path, seconds):
    with pytest.raises(InputError, match="seconds apart"):
        write_posed(tmp_path / "clip.glb", RIG, [RIG.rest] * 2, seconds=seconds)


def test_a_failed_obj_leaves_no_materials_behind(tmp_path, monkeypatch):
    def write_bytes(path, content):
        if path.suffix == ".obj":
            raise OSError(28, "No space left on device")
        path.write_bytes(content)

    monkeypatch.setattr(atomic, "write_bytes", write_bytes)
    with pytest.raises(InputError, match=r"pose\.obj: No space"):
        write_posed(tmp_path / "pose.obj", RIG, [RIG.rest])
    assert not contents(tmp_path)
