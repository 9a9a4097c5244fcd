import json
import shutil

import pytest
from PIL import Image

from jaxgen.physcene import read_scene, write_scene
from tests.support import ROOM, contents, moved_plan, scene_of, thing, write_procthor


def test_sample_writes_the_documented_scenes_and_check_passes_them(jaxgen, tmp_path):
    assert "3 valid" in jaxgen("physcene sample plan.json -n 3 --seed 7 --out rooms")
    names = [*(f"plan_000{i}.json" for i in range(3)), "plan_overview.png"]
    assert sorted(contents(tmp_path / "rooms")) == names
    scene = json.loads((tmp_path / "rooms" / names[0]).read_text())
    assert (scene["format"], scene["seed"], scene["valid"]) == ("jaxgen.scene/1", 7, True)
    assert scene["plan"] == ROOM | {"units": "m", "holes": []}
    assert set(scene["objects"][0]) == {"id", "category", "position", "size", "yaw"}
    assert "3 of 3 valid" in jaxgen("physcene check rooms")


def test_the_example_plan_no_plan_and_houses(jaxgen, tmp_path):
    (tmp_path / "flat.json").write_text(
        json.dumps({"rooms": [ROOM, moved_plan(ROOM, 0, (0, 5)) | {"room": "Living Room"}]})
    )
    assert "used bedroom" in jaxgen("physcene sample --out rooms --format json,PNG")
    jaxgen("physcene sample --no-plan --room kitchen --out rooms --format png,json")
    jaxgen("physcene sample flat.json --out rooms --format json")
    rooms = {path.stem: read_scene(path).room for path in (tmp_path / "rooms").glob("*.json")}
    assert rooms == {
        "example_0000": "bedroom", "room_0000": "kitchen",
        "flat_room0_0000": "bedroom", "flat_room1_0000": "living_room",
    }  # fmt: skip
    assert Image.open(tmp_path / "rooms" / "room_0000.png").size == (640, 640)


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


def test_feet_read_as_metres_are_warned_of(jaxgen, tmp_path):
    (tmp_path / "feet.json").write_text('{"outline": [[0, 0], [12, 0], [12, 14], [0, 14]]}')
    assert "168 square metres" in jaxgen("physcene sample feet.json --out rooms")
    assert "warning" not in jaxgen("physcene sample feet.json --out rooms --force --units ft")


def test_a_room_that_nothing_fits_is_written_invalid_with_a_warning(jaxgen, tmp_path):
    (tmp_path / "slot.json").write_text('{"outline": [[0, 0], [4, 0], [4, 0.25], [0, 0.25]]}')
    assert "warning" in jaxgen("physcene sample slot.json --out rooms")
    assert read_scene(tmp_path / "rooms" / "slot_0000.json").valid is False
    jaxgen("physcene check rooms", code=1)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"room": "garage"}, "", "bad.json: unknown room type 'garage'; this model knows bedroom"),
        (moved_plan(ROOM, 0, scale=1000), "", "bad.json: read in m"),
        ({"doors": [[[0.3, 0], [1.2, 0]]]}, "", 'doors[0]: expected {"from": [x, y], "to"'),
        ({}, "absent.json", "absent.json: No such file"),
        ({}, "bad.json", "share output names"),
        ({}, "-n 1000001", "-n must lie between 1 and 1000000"),
        ({}, "--format obj", "unknown format 'obj'"),
        ({}, "--units yards", "--units: unknown units"),
        ({}, "--no-plan", "not both"),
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


def test_prepare_train_resume_sample_and_eval(jaxgen, tmp_path, quick_compiles):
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

    shutil.copytree(tmp_path / "run" / "model", tmp_path / "cut")
    (tmp_path / "cut" / "weights.safetensors").write_bytes(b"\x10")
    assert "damaged" in jaxgen("physcene sample --model cut --out more", code=2)
