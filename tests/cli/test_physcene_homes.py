"""Flats from nothing, relations, a library's own category, and fine-tuning."""

import dataclasses
import json
import math
from pathlib import Path

import pytest
import trimesh

from jaxgen import InputError, physcene
from jaxgen.physcene.pipeline.relations import Relation
from tests.support import ROOM, thing


def scenes_in(folder, **options):
    return [
        physcene.read_scene(path, **options) for path in sorted(Path(folder).glob("[!.]*.json"))
    ]


def categories(scene):
    return [item.category for item in scene.objects]


def write_piano(scale=1):
    Path("mine").mkdir(exist_ok=True)
    trimesh.creation.box((1.5 * scale, 1.2 * scale, 0.6 * scale)).export("mine/upright.glb")
    pieces = {"upright.glb": {"category": "piano"}}
    Path("mine/library.json").write_text(
        json.dumps({"format": "jaxgen.library/1", "pieces": pieces})
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--relation", "desk under bed"], "unknown relation 'desk under bed'"),
        (["--relation", "dsek near window"], "unknown category 'dsek' (did you mean 'desk'"),
        (["--relation", "desk near window", "--guidance", "none"], "need the guidance 'full'"),
        (["--with", "piano"], "unknown category 'piano'"),
    ],
)
def test_a_wrong_wish_gives_one_message(jaxgen, flags, cause):
    assert cause in jaxgen("physcene sample plan.json --out rooms", *flags, code=2)
    assert not Path("rooms").exists()


def test_a_librarys_own_category_must_be_in_metres(jaxgen):
    write_piano(scale=100)
    library = physcene.read_library("mine", notify=lambda message: None)
    with pytest.raises(InputError, match=r"upright\.glb is 150 m across.*save it in metres"):
        physcene.furnish(None, library=library, counts={"pianos": 1})


def test_too_small_a_room_gets_what_fits_and_a_warning(jaxgen):
    outline = [[0, 0], [1.7, 0], [1.7, 1.6], [0, 1.6]]
    Path("tiny.json").write_text(json.dumps(ROOM | {"outline": outline, "windows": []}))
    said = jaxgen("physcene sample tiny.json --format json --out rooms")
    (scene,) = scenes_in("rooms")
    assert "tiny_0000.json: the bedroom had no place for: bed" in said
    assert scene.valid and "bed" not in categories(scene)


@pytest.mark.slow
def test_counts_bring_what_goes_with_them(jaxgen):
    wishes = "--with desk=1,picture=2 --without bed,rug"
    jaxgen(f"physcene sample plan.json -n 3 {wishes} --format json --out r")
    for found in map(categories, scenes_in("r")):
        assert (found.count("desk"), found.count("picture")) == (1, 2)
        assert {"chair", "office_chair"} & {*found} and not {"bed", "nightstand", "rug"} & {*found}


@pytest.mark.slow
def test_generated_flats_are_homes(jaxgen):
    jaxgen("physcene plans -n 4 --seed 1 --bedrooms 1 --out plans")
    jaxgen("physcene sample --format json --out homes", *sorted(Path("plans").glob("*.json")))
    flats = scenes_in("homes")
    assert len(flats) == 4 and "4 of 4 valid" in jaxgen("physcene check homes")
    assert all({"bed", "toilet", "stove", "fridge"} <= {*categories(flat)} for flat in flats)


@pytest.mark.slow
def test_relations_hold_and_a_librarys_own_category_can_be_asked_for(jaxgen):
    write_piano()
    wishes = "--relation", "a desk near the window", "--relation", "piano away from door"
    jaxgen("physcene sample plan.json -n 8 --library mine --format json --out rooms", *wishes)
    scenes = scenes_in("rooms", library=physcene.read_library([Path("mine")]))
    for scene in scenes:
        (piano,) = (item for item in scene.objects if item.category == "piano")
        assert piano.size == pytest.approx((0.6, 1.5, 1.2), abs=0.01) and scene.valid
        assert piano.piece.name == "mine:upright.glb" and "desk" in categories(scene)
    relations = Relation("desk", "near", "window"), Relation("piano", "away from", "door")
    assert sum(all(one.holds(scene) for one in relations) for scene in scenes) >= 7


def music_room(width, depth):
    plan = physcene.parse_plan(
        ROOM | {"outline": [[0, 0], [width, 0], [width, depth], [0, depth]], "windows": []}
    )
    piano = thing("piano_0", width / 2, depth - 0.31, 0.6, 1.5, yaw=-math.pi / 2, height=1.2)
    sofa = thing("sofa_0", width - 0.46, 1.1, 0.9, 1.8, yaw=math.pi)
    return physcene.Scene(dataclasses.replace(plan, room="music_room"), (piano, sofa), "music_room")


@pytest.mark.slow
def test_fine_tuning_learns_a_new_room_and_a_new_category(jaxgen):
    Path("mine").mkdir()
    for index in range(24):
        physcene.write_scene(
            f"mine/{index}.json", music_room(3.6 + index % 6 / 3, 3.5 + index / 20)
        )
    jaxgen("physcene prepare mine --out data")
    short = "--set train.steps=150 --set train.batch_size=8 --set train.accumulate=1"
    jaxgen(f"train physcene/finetune --data data --workdir run {short}")
    plan, model = music_room(4.5, 4).plan, physcene.load_model("run")
    rooms = physcene.furnish(plan, 16, model=model, guidance="none")
    assert sum(sorted(categories(room)) == ["piano", "sofa"] for room in rooms) >= 12
