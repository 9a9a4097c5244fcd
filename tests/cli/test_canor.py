import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh

from jaxgen import canor
from jaxgen.mesh.read import read_geometry
from tests.canor.shipped import DOG, SITTING, dog, dog_rig, error, paws
from tests.mesh.gltf_reader import Glb


@pytest.fixture
def rigged(jaxgen):
    canor.write_rig("dog", dog_rig())
    paw = paws(dog_rig())[0][0]
    lifted = {"name": f"blob_{paw:02d}", "position": (dog_rig().rest.position[paw] + 0.05).tolist()}
    Path("paw.json").write_text(json.dumps({"blobs": [lifted]}))
    return jaxgen


def test_a_moved_rig_gives_back_the_textured_mesh_posed(jaxgen):
    assert "quadruped, fit score 0." in jaxgen("canor rig --out first", DOG)
    assert "--force" in jaxgen("canor rig --out first", DOG, code=2)
    shutil.move("first", "dog")
    jaxgen("canor pose dog --out sit.glb --like", SITTING)
    posed, given = (
        trimesh.load_mesh("sit.glb", process=False),
        trimesh.load_mesh(DOG, process=False),
    )
    assert error(posed.vertices, dog(SITTING).vertices) < 0.015
    np.testing.assert_allclose(posed.visual.uv, given.visual.uv)
    jaxgen("canor pose dog --pose dog/rig.json --out same.glb")
    np.testing.assert_array_equal(read_geometry("same.glb").vertices, dog().vertices)


@pytest.mark.slow
def test_animate_moves_a_clip_onto_the_armature(rigged):
    rigged("canor pose dog --pose dog/rig.json paw.json --follow --out lifting.glb")
    command = "canor animate dog --from lifting.glb --out a.glb --clip"
    assert "its clips are poses" in rigged(command, "Fly", code=2)
    rigged(command, "poses")
    made, given = (Glb(Path(name).read_bytes()) for name in ("a.glb", "lifting.glb"))
    assert error(*(x.triangles("mesh", 1).reshape(-1, 3) for x in (made, given))) < 0.005


@pytest.mark.slow
def test_poses_are_saved_followed_carried_animated_and_decoded(rigged):
    rigged("canor pose dog --no-fit --out sit.json --like", SITTING)
    rigged("canor pose dog --pose paw.json --out plain.ply")
    rigged("canor pose dog --pose paw.json --follow --out followed.ply")
    rigged("canor pose dog --pose sit.json --from dog --out carried.ply")
    plain, followed, carried = (
        read_geometry(f"{n}.ply").vertices for n in ("plain", "followed", "carried")
    )
    moved = [(np.abs(v - dog().vertices).max(axis=1) > 0.005).sum() for v in (plain, followed)]
    assert 0 < moved[0] < moved[1] and error(carried, dog(SITTING).vertices) < 0.04
    rigged("canor pose dog --pose paw.json --from dog --out paw.ply")
    assert error(read_geometry("paw.ply").vertices, followed) < 0.3 * error(
        dog().vertices, followed
    )
    rigged("canor pose dog --pose paw.json sit.json --out one.glb")
    rigged("canor pose dog --pose paw.json --pose sit.json --out two.glb")
    content = Path("one.glb").read_bytes()
    assert b'"animations"' in content and content == Path("two.glb").read_bytes()
    rigged("canor pose dog --pose sit.json --decode --cells 48 --out new.obj")
    bounds = trimesh.load_mesh("new.obj").bounds
    np.testing.assert_allclose(bounds, trimesh.load_mesh(SITTING).bounds, atol=0.06)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("pose dog --out a.glb", "either --pose"),
        ("pose dog --pose paw.json --like a.obj --out a.glb", "either --pose"),
        ("pose dog --like a.obj --follow --out a.glb", "go with --pose"),
        ("pose dog --pose paw.json --no-fit --out a.glb", "goes with --like"),
        ("pose dog --pose paw.json paw.json --out a.obj", "write a .glb"),
        ("pose dog --pose paw.json paw.json --decode --out a.glb", "one pose"),
        ("pose dog --pose paw.json --decode --cells 9000 --out a.glb", "--cells"),
        ("pose dog --pose paw.json --out paw.json", "--force"),
        ("pose dog --pose unknown.json --out a.glb", "blob_99"),
        ("pose dog --pose zero.json --out a.glb", "zero.json"),
        ("pose dog --like nan.obj --out a.glb", "NaN"),
        ("pose dog --like few.xyz --out a.glb", "few.xyz: a cloud needs"),
        ("animate dog --from dog/rig.glb --out a.glb", "no animation"),
        ("animate dog --from dog/rig.glb --out a.obj", ".glb"),
        ("pose absent --pose paw.json --out a.glb", "no such folder"),
        ("rig nan.obj --out a", "NaN"),
        ("rig cut.glb --out a", "cut short"),
        ("rig pig.fbx --out a", "export the mesh as GLB"),
        ("rig dog/rig.glb --model wolf --out a", "not one of quadruped"),
        ("rig dog/rig.glb --up q --out a", "--up takes"),
        ("rig dog/rig.glb --set encoder.blobs=8 --out a", "fixed by training; use rigid_parts"),
        ("pose dog --pose paw.json --out cut.glb", "pass --force"),
        ("eval --data dog", "make one with `prepare`"),
        ("generate cars --out a", "fridge"),
        ("generate clay -n 0 --out a", "-n must be from 1"),
        ("generate clay --seed -1 --out a", "seed must"),
        ("prepare dog --from fbx --out a", "--from is one of"),
        ("prepare dog --frames 1 --out a", "--frames must be"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(rigged, command, cause):
    files = {
        "unknown.json": b'{"blobs": [{"name": "blob_99", "position": [0, 0, 0]}]}',
        "zero.json": b'{"blobs": [{"name": "blob_01", "rotation": [0, 0, 0, 0]}]}',
        "nan.obj": b"v 0 0 0\nv 1 0 0\nv 0 nan 0\nf 1 2 3\n",
        "few.xyz": b"0 0 0\n1 0 0\n",
        "cut.glb": DOG.read_bytes()[:5000],
        "pig.fbx": b"Kaydara FBX Binary",
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
    before = set(Path().iterdir())
    assert cause in rigged(f"canor {command}", code=2)
    assert set(Path().iterdir()) == before


def test_a_rig_without_a_model_takes_rigid_parts_and_refuses_the_networks_by_flag(jaxgen):
    trimesh.creation.capsule(2, 0.3).export("rod.ply")
    jaxgen("canor rig rod.ply --model none --out soft")
    jaxgen("canor rig rod.ply --model none --set rigid_parts=true --out rod")
    soft, rigid = (np.ptp(canor.read_rig(name).skin.toarray(), axis=0) for name in ("soft", "rod"))
    assert soft.max() > 0.5 and rigid.max() == 0
    assert "out --no-fit" in jaxgen("canor pose rod --like rod.ply --no-fit --out a.glb", code=2)
    pose = "canor pose rod --pose rod/rig.json --out a.glb"
    assert "no decoder for --decode" in jaxgen(f"{pose} --decode", code=2)
    assert "with one --model" in jaxgen(f"{pose} --from soft", code=2)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("fixtures/Wasp_nan_weights.glb", "NaN"),
        ("gltf_conformance/RiggedFigure/glTF-Draco/RiggedFigure.gltf", "Draco"),
    ],
)
def test_real_faulty_files_are_refused(jaxgen, public_shapes, file, cause):
    assert cause in jaxgen("canor rig --out a", public_shapes / file, code=2)


@pytest.mark.slow
def test_three_commands_teach_a_category_with_no_shared_topology(jaxgen):
    jaxgen("canor generate clay --out scans -n 3")
    assert "2 train, 1 test" in jaxgen("canor prepare scans --out data")
    jaxgen("train canor/smoke --data data --workdir run --set train.steps=20")
    model = canor.load_model("run")
    assert model.step == 20 and np.abs(model.params["encoder"]["pose_out"]["kernel"]).max() > 0
    jaxgen("canor rig --model run --out figure", min(Path("scans").glob("*/*.*")))
    assert len(json.loads(Path("figure/rig.json").read_text())["blobs"]) == 6
    command = "canor eval --data data --model run --frames 1 --methods unmoved,skinned_fit --json"
    scores = json.loads(jaxgen(command))["mean"]
    assert scores["skinned_fit"]["chamfer_l1"] < scores["unmoved"]["chamfer_l1"]
    assert "no clip is named" in jaxgen("canor eval --data data --model run --clips fly", code=2)
