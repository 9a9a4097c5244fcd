import codecs
import json

import pytest

from jaxgen import act
from jaxgen.act.scripts.names import objects_named, rooms_named
from jaxgen.errors import InputError
from tests.rog.text.support import hub_encoder
from tests.support import thing

STEPS = [
    {"action": "go", "room": "bedroom"},
    {"action": "open", "object": "wardrobe"},
    {"action": "pick_up", "object": "book"},
    {"action": "go", "room": "living room"},
    {"action": "sit", "object": "sofa"},
]
TEXT = (
    "Walk to the bedroom and open the wardrobe. "
    "Take the book to the living room, and sit on the sofa."
)


@pytest.fixture(autouse=True, scope="module")
def encoder():
    hub_encoder()


def test_sentences_and_json_and_their_files_say_the_same(tmp_path):
    commands = act.read_script(STEPS)
    assert [command.fields for command in commands] == STEPS
    (tmp_path / "a.JSON").write_bytes(codecs.BOM_UTF8 + json.dumps(STEPS, indent=1).encode())
    (tmp_path / "a.txt").write_text(TEXT.replace(". ", ".\r\n"), "utf-16")
    for script in (TEXT, json.dumps(STEPS), str(tmp_path / "a.JSON"), tmp_path / "a.txt", commands):
        assert act.read_script(script, notify=pytest.fail) == commands


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (
            "Bring the mug to the desk in the office.",
            "pick up the mug; put the mug on the desk in the office",
        ),
        (
            "Open the top drawer of the dresser, get the phone, put it in the drawer and close it.",
            "open the dresser top drawer; pick up the phone; "
            "put the phone into the drawer; close the drawer",
        ),
        (
            "Open the fridge. Take the milk from the counter and put it in it, then shut it.",
            "open the fridge; pick up the milk from the counter; "
            "put the milk into the fridge; close the fridge",
        ),
        (
            "Go to the sofa and sit on it for 5 seconds. Get up.",
            "go to the sofa; sit on the sofa for 5 s; stand up",
        ),
        ("Open and close the fridge doors.", "open the fridge doors; close the fridge doors"),
        (
            "Leave the bedroom. Walk away from the sofa.",
            "go away from the bedroom; go away from the sofa",
        ),
        ("Walk from the kitchen to the bedroom.", "go to the kitchen; go to the bedroom"),
        ("Wait in the kitchen for 3 seconds.", "go to the kitchen; wait for 3 s"),
        ("Stand by the fridge for a minute.", "go to the fridge; wait for 60 s"),
        ("She sits on the edge of the bed.", "sit on the bed"),
        (
            "Pick up the book and put it back.",
            "pick up the book; put the book on the place where it was",
        ),
        (
            "Grab a mug, open the oven and put it inside.",
            "pick up the mug; open the oven; put the mug into the oven",
        ),
        ("Push chair_2 half a metre to the left.", "push the chair_2 0.5 m left"),
    ],
)
def test_sentences_become_steps(text, read):
    assert "; ".join(map(str, act.read_script(text, notify=pytest.fail))) == read


def test_what_is_no_step_is_named():
    notes = []
    assert (
        len(act.read_script("Sit on the sofa and read a book with the cat.", notify=notes.append))
        == 1
    )
    assert len(notes) == 1 and "read a book" in notes[0]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (" ", "empty"), ("[]", "empty"), ("Sing.", "no step"),
        ('[{"action": "go",}]', "not valid JSON"),
        ([{"action": "fly"}], "step 1: action"), (["sit"], "step 1: a step is an object"),
        ([{"action": "stand"}, {"action": "sit", "objekt": "sofa"}], "step 2: .*objekt"),
        ([{"action": "open", "metres": 1}], "open takes no metres"), ("gone.txt", "gone.txt"),
        ([{"action": "wait"}] * 101, "limit of 100 steps"), ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: str(value)[:30],
)  # fmt: skip
def test_a_bad_script_is_refused_by_its_cause(script, cause):
    with pytest.raises(InputError, match=cause):
        act.read_script(script)


def test_objects_and_rooms_are_found_by_the_words_that_people_use():
    objects = [
        thing(name, 0, 0)
        for name in (
            "sofa_0",
            "dining_table_0",
            "desk_0",
            "chair_0",
            "chair_1",
            "office_chair_0",
            "fridge_0",
        )
    ]
    for name, ids in {
        "couch": ["sofa_0"], "Chairs": ["chair_0", "chair_1"], "chair 1": ["chair_1"],
        "table": ["dining_table_0", "desk_0"], "office chair": ["office_chair_0"],
        "refrigerator doors": ["fridge_0"],
    }.items():  # fmt: skip
        assert [item.id for item in objects_named(name, objects).objects] == ids
    assert objects_named("big red sofa", objects).unused == ["big", "red"]
    with pytest.raises(InputError, match="no sofa cushion; it has: chair, desk"):
        objects_named("sofa cushion", objects)
    types = ["living_kitchen", "bedroom", "bedroom"]
    assert [rooms_named(x, types) for x in ("kitchen", "Bedroom", "second bedroom", "room 0")] == [
        [0],
        [1, 2],
        [2],
        [0],
    ]
