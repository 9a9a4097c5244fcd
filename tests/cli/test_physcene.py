import json
import shutil

import numpy as np
import pytest
from PIL import Image

from jaxgen.physcene import load_model, read_scene, write_mjcf, write_scene
from tests.physcene.support import need_mujoco, write_cabinet
from tests.support import ROOM, ROOT, contents, moved_plan, scene_of, thing, write_procthor


@pytest.mark.slow
def test_sample_writes_the_documented_scenes_and_check_passes_them(jaxgen, tmp_path):
    assert "3 valid" in jaxgen("physcene sample plan.json -n 3 --seed 7 --out rooms")
    names = [*(f"plan_000{i}.json" for i in range(3)), "plan_overview.png"]
    assert sorted(contents(tmp_path / "rooms")) == names
    scene = json.loads((tmp_path / "rooms" / names[0]).read_text())
    assert (scene["format"], scene["seed"], scene["valid"]) == ("jaxgen.scene/1", 7, True)
    assert scene["plan"] == ROOM | {"units": "m", "holes": []}
    assert set(scene["objects"][0]) == {
        "id",
        "category",
        "position",
        "size",
        "yaw",
        "shape_code",
        "piece",
    }
    assert "3 of 3 valid" in jaxgen("physcene check rooms")


@pytest.mark.slow
def test_the_example_plan_no_plan_and_houses(jaxgen, tmp_path):
    (tmp_path / "flat.json").write_text(
        json.dumps({"rooms": [ROOM, moved_plan(ROOM, 0, (0, 5)) | {"room": "Living Room"}]})
    )
    assert "used bedroom" in jaxgen("physcene sample --out rooms --format json,PNG")
    jaxgen("physcene sample --no-plan --room kitchen --out rooms --format png,json")
    jaxgen("physcene sample flat.json --out rooms --format json --separate")
    rooms = {path.stem: read_scene(path).room for path in (tmp_path / "rooms").glob("*.json")}
    assert rooms == {
        "example_0000": "bedroom", "room_0000": "kitchen",
        "flat_room0_0000": "bedroom", "flat_room1_0000": "living_room",
    }  # fmt: skip
    assert Image.open(tmp_path / "rooms" / "room_0000.png").size == (640, 640)


@pytest.mark.slow
def test_a_house_is_one_export_that_check_runs_in_mujoco(jaxgen, tmp_path):
    need_mujoco()
    command = "physcene sample --out rooms --format json,mjcf,urdf,glb,png,preview"
    assert "wrote 4 rooms" in jaxgen(command, ROOT / "examples" / "plans" / "flat.json")
    endings = [".glb", ".json", ".png", ".urdf", ".xml", "_preview.png"]
    assert sorted(contents(tmp_path / "rooms")) == [f"flat_0000{ending}" for ending in endings]
    assert "kept 1" in jaxgen(command, ROOT / "examples" / "plans" / "flat.json", "--resume")
    assert "1 of 1 valid; 1 run in MuJoCo" in jaxgen("physcene check rooms")
    write_mjcf("rooms/flat_0000.xml", scene_of(thing("bed_0", 2, 2), thing("dresser_0", 2.5, 2)))
    assert "in MuJoCo, dresser_0 is" in jaxgen("physcene check rooms", code=1)
    jaxgen("physcene check rooms --no-simulate")
    (tmp_path / "cut.xml").write_text("<mujoco>")
    assert "cut.xml: MuJoCo can't run it" in jaxgen("physcene check cut.xml", code=2)


@pytest.mark.slow
def test_keep_with_without_and_a_library(jaxgen, tmp_path):
    write_scene("half.json", scene_of(bed := thing("bed_0", 1.1, 3, 2, 1.4)))
    write_cabinet(tmp_path / "mine" / "1")
    command = "physcene sample --keep half.json --library mine --library-only --out rooms"
    jaxgen(command, "--with", "dresser=1, floor lamp", "--without", "chair,desk")
    objects = json.loads((tmp_path / "rooms" / "half_0000.json").read_text())["objects"]
    pieces = {item["category"]: item["piece"] for item in objects}
    assert objects[0]["position"] == list(bed.position) and "floor_lamp" in pieces
    assert pieces["dresser"] == "mine:1/mobility.urdf" and not {"chair", "desk"} & set(pieces)
    jaxgen("physcene check rooms --library mine")
    assert "set of options" in jaxgen(command, "--resume", code=2)
    write_scene("far.json", scene_of(thing("bed_0", 9, 9)))
    assert "outside the plan" in jaxgen("physcene sample plan.json --keep far.json --out b", code=2)


@pytest.mark.slow
def test_separate_rooms_share_their_doors_and_halls_are_left_out(jaxgen, tmp_path):
    hall = {
        "room": "hall",
        "outline": [[5, 0], [7, 0], [7, 4], [5, 4]],
        "doors": [{"from": [5, 2.8], "to": [5, 3.7]}],
    }
    (tmp_path / "flat.json").write_text(json.dumps({"rooms": [hall, ROOM]}))
    command = "physcene sample flat.json --separate --model procthor --format json --out rooms"
    assert "rooms[0]: a room of its type gets no furniture" in jaxgen(command)
    assert sorted(contents(tmp_path / "rooms")) == ["flat_room1_0000.json"]
    assert len(read_scene(tmp_path / "rooms" / "flat_room1_0000.json").plan.doors) == 2
    (tmp_path / "flat.json").write_text(json.dumps({"rooms": [hall, ROOM | {"room": "hall"}]}))
    assert "only halls" in jaxgen(command, code=2)


@pytest.mark.slow
def test_ignored_options_and_kept_things_in_the_air_are_warned_of(jaxgen):
    books = (
        thing(f"book_{index}", x, 3, 0.2, 0.15, height=0.03, bottom=bottom, on="bed_0")
        for index, (x, bottom) in enumerate([(1.1, 0.8), (1.1, 1.5), (3.5, 0.8)])
    )
    write_scene("half.json", scene_of(thing("bed_0", 1.1, 3, 2, 1.4), *books))
    said = jaxgen("physcene sample plan.json --keep half.json --scale 2 --units m --out rooms")
    assert "'book_1' does not rest on 'bed_0', so it was lowered" in said
    assert "'book_2' is kept, but does not rest" in said
    assert "--scale was ignored" in said and "--units" not in said


def test_what_is_kept_in_a_hall_cannot_be_forbidden(jaxgen, tmp_path):
    hall = moved_plan(ROOM, 0, (0, 5)) | {"room": "hall"}
    (tmp_path / "flat.json").write_text(json.dumps({"rooms": [ROOM, hall]}))
    write_scene("half.json", scene_of(thing("sofa_0", 2, 7)))
    command = "physcene sample flat.json --keep half.json --without sofa --out rooms"
    assert "sofa is forbidden" in jaxgen(command, code=2)


@pytest.mark.slow
def test_output_is_replaced_only_by_force_and_resume_finishes_it(jaxgen, tmp_path):
    command = "physcene sample plan.json -n 14 --out rooms"
    jaxgen(command)
    whole = contents(tmp_path / "rooms")
    assert "--force" in jaxgen(command, code=2)
    for name in ("plan_0002.json", "plan_0013.json", "plan_overview.png"):
        (tmp_path / "rooms" / name).unlink()
    assert "another plan, seed" in jaxgen(command, "--resume", "--seed", 1, code=2)
    assert "kept 12" in jaxgen(command, "--resume")
    assert contents(tmp_path / "rooms") == whole
    jaxgen(command, "--force", "--seed", 1)
    assert read_scene(tmp_path / "rooms" / "plan_0013.json").seed == 1


@pytest.mark.slow
def test_set_changes_sampling_settings_and_no_others(jaxgen, tmp_path):
    command = "physcene sample plan.json --guidance none --format json"
    jaxgen(command, "--out", "flag", "--steps", 3)
    jaxgen(command, "--out", "set", "--set", "diffusion.steps=3")
    flag, changed = (read_scene(tmp_path / name / "plan_0000.json") for name in ("flag", "set"))
    assert changed.sampling.steps == 3 and changed.objects == flag.objects
    other = ("--out", "set", "--resume", "--steps", 3, "--set", "diffusion.eta=0")
    assert "--force" in jaxgen(command, *other, code=2)
    assert "model.width" in jaxgen(command, "--out", "no", "--set", "model.width=8", code=2)
    assert "diffusion.step" in jaxgen(command, "--out", "no", "--set", "diffusion.step=8", code=2)
    assert not (tmp_path / "no").exists()


@pytest.mark.slow
def test_feet_read_as_metres_are_warned_of(jaxgen, tmp_path):
    (tmp_path / "feet.json").write_text('{"outline": [[0, 0], [12, 0], [12, 14], [0, 14]]}')
    assert "168 square metres" in jaxgen("physcene sample feet.json --out rooms")
    assert "warning" not in jaxgen("physcene sample feet.json --out rooms --force --units ft")


@pytest.mark.slow
def test_a_room_that_nothing_fits_is_written_invalid_with_a_warning(jaxgen, tmp_path):
    (tmp_path / "slot.json").write_text('{"outline": [[0, 0], [4, 0], [4, 0.25], [0, 0.25]]}')
    assert "warning" in jaxgen("physcene sample slot.json --with bed --out rooms")
    assert read_scene(tmp_path / "rooms" / "slot_0000.json").valid is False
    jaxgen("physcene check rooms", code=1)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"room": "gym"}, "", "bad.json: unknown room type 'gym'; this model knows bedroom"),
        (moved_plan(ROOM, 0, scale=1000), "", "bad.json: read in m"),
        ({"doors": [[[0.3, 0], [1.2, 0]]]}, "", 'doors[0]: expected {"from": [x, y], "to"'),
        ({}, "absent.json", "absent.json: No such file"),
        ({}, "bad.json", "share output names"),
        ({}, "-n 1000001", "-n must lie between 1 and 1000000"),
        ({}, "--format obj", "unknown format 'obj'"),
        ({}, "--units yards", "--units: unknown units"),
        ({}, "--no-plan", "not both"),
        ({}, "--with piano", "unknown category 'piano'"),
        ({}, "--with bed=one", "--with: can't read 'bed=one'"),
        ({}, "--with sofa --without sofa", "two ways"),
        ({}, "--robot-width 30", "width must be 0.1 to 1.0 m"),
        ({}, "--library .", "found no URDF or mesh"),
        ({}, "--keep plan.json", "this is a plan"),
        ({}, "--model .", "not a model folder"),
        ({}, "--out plan.json", "plan.json: Not a directory"),
    ],
)
def test_a_mistake_gives_one_message_and_no_output(jaxgen, tmp_path, changes, options, message):
    (tmp_path / "bad.json").write_text(json.dumps(ROOM | changes))
    assert message in jaxgen(f"physcene sample plan.json bad.json --out rooms {options}", code=2)
    assert not (tmp_path / "rooms").exists()


def test_check_ignores_what_a_file_claims(jaxgen, tmp_path):
    write_scene("scene.json", scene_of(thing("bed_0", 2, 2), thing("sofa_0", 2.5, 2)))
    scene = json.loads((tmp_path / "scene.json").read_text()) | {"valid": True}
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    report = json.loads(jaxgen("physcene check scene.json --json", code=1))
    assert report["scenes"][0]["problems"][0]["objects"] == ["bed_0", "sofa_0"]
    assert "this is a plan" in jaxgen("physcene check plan.json", code=2)
    (tmp_path / "house.json").write_text(json.dumps({"rooms": [ROOM]}))
    assert "this is a plan" in jaxgen("physcene check house.json", code=2)
    scene["objects"][1]["size"][0] = float("nan")
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    assert "objects[1].size[0]" in jaxgen("physcene check scene.json", code=2)


@pytest.mark.slow
def test_prepare_train_resume_sample_and_eval(jaxgen, tmp_path):
    write_procthor(tmp_path / "source", houses=40)
    assert "train" in jaxgen("physcene prepare source --out data")
    assert "--force" in jaxgen("physcene prepare source --out data", code=2)
    assert "other files" in jaxgen("physcene prepare source --out source --force", code=2)

    train = "train physcene/smoke --data data --workdir run --set train.steps="
    assert "validation loss" in jaxgen(train + "4")
    assert "resuming from step 4" in jaxgen(train + "6")
    assert "model.width was 16, is 8" in jaxgen(train + "8 --set model.width=8", code=2)
    assert "unknown key 'train.stops'" in jaxgen(train + "8 --set train.stops=8", code=2)

    jaxgen("physcene sample plan.json --model run --guidance none --out rooms")
    objects = read_scene(tmp_path / "rooms" / "plan_0000.json").objects
    assert {item.category for item in objects} <= {"bed", "tv_stand"}
    evaluate = "physcene eval --data data --model run --steps 2 --tables"
    results = json.loads(jaxgen(evaluate + " ablation,unconditional --json"))
    assert list(results["ablation"]) == ["none", "collision", "walls", "reach", "all"]
    assert results["unconditional"]["paper"]["r_out"] is None
    assert "| Col_obj " in jaxgen(evaluate + " untrained")

    assert "| Col_obj, open " in jaxgen(evaluate + " articulated --room living_room")

    codes = "--set model.code_width=32 --set data.shape_model=shipped --set start.model=run"
    jaxgen(f"{train}2 {codes} --set start.freeze=true --workdir coded")
    before, after = (load_model(tmp_path / name).params for name in ("run", "coded"))
    assert set(after) - set(before) == {"codes"}
    np.testing.assert_allclose(after["out"]["kernel"], before["out"]["kernel"], atol=1e-7)

    shutil.copytree(tmp_path / "run" / "model", tmp_path / "cut")
    (tmp_path / "cut" / "weights.safetensors").write_bytes(b"\x10")
    assert "damaged" in jaxgen("physcene sample --model cut --out more", code=2)
