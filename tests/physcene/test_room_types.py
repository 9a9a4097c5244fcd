import json

import ezdxf
import pytest

from jaxgen import physcene
from jaxgen.physcene.plans.room_types import nearest_type, note_unknown_types, stays_empty
from jaxgen.physcene.plans.words import room_type_of
from tests.support import ROOM

FOUR = ("bedroom", "living_room", "kitchen", "bathroom")
NINE = (*FOUR, "dining_room", "office", "hall", "living_kitchen", "studio")


@pytest.mark.parametrize(
    ("label", "of_four", "of_nine"),
    [
        ("Dining room", "living_room", "dining_room"),
        ("Living / dining", "living_room", "living_room"),
        ("Living / kitchen", "kitchen", "living_kitchen"),
        ("Kitchen / living", "living_room", "living_kitchen"),
        ("Kitchen / dining", "living_room", "living_kitchen"),
        ("Dining kitchen", "kitchen", "kitchen"),
        ("Wohnküche", "living_room", "living_kitchen"),
        ("Study", "bedroom", "office"),
        ("Bathroom of the office", "bathroom", "bathroom"),
        ("Studio", "bedroom", "studio"),
        ("Study hall", "hall", "hall"),
    ],
)
def test_a_label_gives_the_nearest_type_that_a_model_knows(label, of_four, of_nine):
    room = room_type_of(label)
    assert (nearest_type(room, FOUR), nearest_type(room, NINE)) == (of_four, of_nine)


def test_a_large_weak_label_gives_way_to_a_small_strong_one(tmp_path):
    document = ezdxf.new(units=6)
    space = document.modelspace()
    space.add_lwpolyline(ROOM["outline"], close=True)
    for text, height in (("STUDY", 0.4), ("KITCHEN", 0.1)):
        space.add_text(text, height=height).set_placement((1, 1))
    document.saveas(tmp_path / "plan.dxf")
    assert physcene.read_plan(tmp_path / "plan.dxf").room == "kitchen"

    ring = [*ROOM["outline"], ROOM["outline"][0]]
    shape = {"type": "Polygon", "coordinates": [ring]}
    feature = {"type": "Feature", "properties": {"name": "Study", "label": "Kitchen"}}
    (tmp_path / "plan.geojson").write_text(json.dumps(feature | {"geometry": shape}))
    assert physcene.read_plan(tmp_path / "plan.geojson").room == "kitchen"


def test_each_type_that_a_model_lacks_is_named_once():
    rooms = ["office", "bedroom", "office", None, "corridor", "kitchen_living"]
    notes = []
    note_unknown_types(rooms, NINE, notes.append)
    assert not notes and not stays_empty("corridor", NINE)
    note_unknown_types(rooms, FOUR, notes.append)
    assert notes == [
        "this model knows no office, so it furnished 2 rooms as bedroom",
        "this model knows no corridor, so it left 1 room empty",
        "this model knows no kitchen_living, so it furnished 1 room as living_room",
    ]


def test_the_library_warns_of_a_type_that_the_model_lacks():
    model = physcene.load_model("procthor")
    with pytest.warns(UserWarning, match="no dining_room"):
        floor = physcene.encode_plan(model, physcene.parse_plan(ROOM | {"room": "Dining Room"}))
    assert model.catalogue.rooms[floor.room] == "living_room"
