"""`jaxgen physcene plans`."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from jaxgen.physcene import generate_plan, read_plans, read_scene, write_scene
from tests.drawings import FLAT
from tests.support import ROOM, ROOT, contents, scene_of, thing

PLANS = ROOT / "examples" / "plans"


def test_generated_plans_read_back_equal_and_are_drawn(jaxgen, tmp_path):
    assert "wrote 2 plans" in jaxgen("physcene plans -n 2 --seed 5 --bedrooms 1 --area 55 --out p")
    names = [f"plan_000{i}.{ending}" for i in range(2) for ending in ("json", "png")]
    assert sorted(contents(tmp_path / "p")) == names
    assert read_plans("p/plan_0001.json") == generate_plan(5, 1, bedrooms=1, area=55)
    above_key = np.array(Image.open("p/plan_0001.png"))[:680]
    for entrance_door_or_window in ((192, 38, 45), (194, 112, 29), (88, 174, 230)):
        assert (above_key == entrance_door_or_window).all(axis=-1).sum() > 100


def test_a_batch_is_replaced_only_by_force_and_resume_finishes_it(jaxgen, tmp_path):
    command = "physcene plans -n 2 --bedrooms 0 --out p"
    jaxgen(command)
    whole = contents(tmp_path / "p")
    assert "--force" in jaxgen(command, code=2)
    (tmp_path / "p" / "plan_0001.png").unlink()
    assert "seed was 0, is 1" in jaxgen(command, "--resume", "--seed", 1, code=2)
    (tmp_path / "p" / ".jaxgen-record").unlink()
    assert "seed or set of options" in jaxgen(command, "--resume", "--seed", 1, code=2)
    assert "kept 1" in jaxgen(command, "--resume")
    assert contents(tmp_path / "p") == whole
    (tmp_path / "p" / "notes.txt").write_text("mine")
    jaxgen("physcene plans --seed 1 --force --out p")
    assert sorted(contents(tmp_path / "p")) == ["notes.txt", "plan_0000.json", "plan_0000.png"]
    assert read_plans("p/plan_0000.json") == generate_plan(1)


def test_files_are_written_as_they_were_read(jaxgen, tmp_path):
    Image.new("L", (100, 80), 255).save(tmp_path / "mask.png")
    command = "physcene plans plan.json mask.png --scale 0.05 --out p", PLANS / "flat.dxf"
    said = jaxgen(*command, "--bedrooms", 0)
    assert "wrote 3 plans" in said and "--bedrooms was ignored" in said and "--scale" not in said
    assert len(contents(tmp_path / "p")) == 6
    assert read_plans("p/flat.json") == read_plans(PLANS / "flat.dxf", notify=[].append)
    assert read_plans("p/mask.json") == read_plans("mask.png", scale=0.05)
    assert read_plans("p/plan.json") == read_plans("plan.json")
    assert "--force" in jaxgen(*command, code=2)
    jaxgen("physcene plans plan.json --units ft --force --out p")
    assert read_plans("p/plan.json") == read_plans("plan.json", units="ft")
    assert "is an input too" in jaxgen("physcene plans p/plan.json --force --out p", code=2)


@pytest.mark.parametrize(("name", "files"), [("plan_0000.json", ""), ("plan.json", "plan.json")])
def test_a_plan_that_a_person_wrote_is_never_replaced(jaxgen, tmp_path, name, files):
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / name).write_text(json.dumps({"format": "jaxgen.plan/1"} | ROOM, indent=1))
    before = contents(tmp_path / "p")
    assert "did not write it" in jaxgen(f"physcene plans {files} --force --out p", code=2)
    assert contents(tmp_path / "p") == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--bedrooms 3 --area 40", "not 40; change --area, or set --bedrooms to 0 or 1"),
        ("--bedrooms 9", "--bedrooms must be"),
        ("--area nan", "--area must be"),
        ("-n 0", "-n must lie"),
        ("--seed -1", "seed must lie"),
        ("plan.json gone.json", "gone.json"),
        ("plan.json plan.dxf", "would share output names"),
        ("plan.json --units yards", "--units"),
    ],
)
def test_a_mistake_gives_one_message_and_no_output(jaxgen, tmp_path, arguments, message):
    shutil.copy(PLANS / "flat.dxf", tmp_path / "plan.dxf")
    assert message in jaxgen(f"physcene plans {arguments} --out p", code=2)
    assert not (tmp_path / "p").exists()


@pytest.mark.slow
def test_a_model_of_four_types_furnishes_generated_flats(jaxgen, tmp_path):
    jaxgen("physcene plans -n 2 --bedrooms 0 --out p")
    command = "physcene sample p/plan_0000.json p/plan_0001.json --format json --model procthor"
    said = jaxgen(command, "--out", "homes")
    assert said.count("knows no") == 2
    assert "2 rooms as bedroom" in said and "no hall, so it left 2 rooms empty" in said
    rooms = read_scene("homes/plan_0001_0000.json").rooms
    assert [(room.room, bool(room.objects)) for room in rooms] == [
        ("bedroom", True), ("bathroom", True), ("hall", False),
    ]  # fmt: skip
    assert "unknown room type 'office'" in jaxgen(command, "--room", "office", "--out", "b", code=2)


@pytest.mark.slow
def test_a_house_is_read_retyped_and_its_garage_left_empty(jaxgen, tmp_path):
    rooms = [FLAT[0] | {"room": None}, FLAT[1] | {"room": "Study"}, FLAT[2], FLAT[3]]
    (tmp_path / "house.json").write_text(json.dumps({"rooms": rooms}))
    said = jaxgen("physcene plans house.json --retype 3=garage --out p")
    assert "rooms with no type became: 0 studio" in said
    assert read_plans("p/house.json")[3].room == "garage"
    said = jaxgen("physcene sample p/house.json --format json,urdf-objects --door-leaves --out s")
    scene = read_scene(tmp_path / "s" / "house_0000.json")
    assert "no furniture: garage" in said and scene.valid and scene.rooms[1].room == "office"
    assert [bool(room.objects) for room in scene.rooms] == [True, True, True, False]
    jaxgen("physcene check s")


@pytest.mark.slow
def test_a_lobby_stays_empty_and_kept_things_rest_where_they_were_put(jaxgen, tmp_path):
    ways = [{"from": [0, y], "to": [1.1, y]} for y in (0, 1.9)]
    lobby = {"outline": [[0, 0], [1.1, 0], [1.1, 1.9], [0, 1.9]], "doors": ways}
    (tmp_path / "lobby.json").write_text(json.dumps(lobby))
    jaxgen("physcene sample lobby.json --format json --out a")
    assert (scene := read_scene("a/lobby_0000.json")).valid and not scene.objects
    fridge, piano = thing("fridge_0", 0.4, 2.5, 0.7, 0.8, height=1.8), thing("piano_0", 4, 3.4)
    apple = thing("apple_0", 0.4, 2.35, 0.08, 0.08, height=0.08, bottom=0.96, on="fridge_0")
    write_scene("half.json", scene_of(fridge, apple, piano, room="kitchen"))
    jaxgen("physcene sample --keep half.json --format json,mjcf --out b")
    assert {"apple_0", "piano_0"} < {item.id for item in read_scene("b/half_0000.json").objects}
    jaxgen("physcene check b")
