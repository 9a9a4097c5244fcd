"""Plans as people really draw and save them, each with what it must be read as."""

import dataclasses
import json

import ezdxf
import numpy as np
import pytest
from PIL import Image, ImageDraw

from jaxgen import InputError
from jaxgen.physcene import generate_plan, parse_plan, read_plans
from jaxgen.physcene.plans.untyped import retyped, with_types
from tests.drawings import assert_same, draw, moved, room
from tests.support import ROOM, shared

PAIR = [
    room("living_room", 0, 0, 5, 4, [(1, 0, 1.9, 0), (5, 2, 5, 2.9)], [(2.5, 4, 4, 4)]),
    room("bedroom", 5.1, 0, 8.1, 4, [(5.1, 2, 5.1, 2.9)]),
]
TWO = moved(PAIR, 0, (0, 0))


@pytest.fixture
def read(tmp_path):
    def run(content, name="a.dxf", **options):
        if isinstance(content, dict):
            (tmp_path / name).write_text(json.dumps(content))
        else:
            getattr(content, "saveas", getattr(content, "save", None))(tmp_path / name)
        return read_plans(tmp_path / name, notify=run.notes.append, **options)

    run.notes = []
    return run


def relayered(names):
    document = draw(TWO)
    for entity in document.modelspace():
        entity.dxf.layer = names.get(entity.dxf.layer, entity.dxf.layer)
    return document


@pytest.mark.parametrize(
    "names",
    [
        {"A-WALL": "Roof Terrace|A-WALL"},
        {"A-DOOR": "Innentüren", "A-WALL": "Außenwände"},
        {"A-DOOR": "OPENINGS", "A-GLAZ": "OPENINGS"},
        {"A-DOOR": "layer 7"},
    ],
    ids=str,
)
def test_layers_names_change_no_room_door_or_window(read, names):
    assert_same(read(relayered(names)), TWO)


def test_a_plan_in_a_block_that_is_named_for_its_beds_is_no_furniture(read):
    document = draw(TWO, layered=False, symbols=False)
    block = document.blocks.new("2 Bed Flat")
    for entity in list(document.modelspace()):
        document.modelspace().move_to_layout(entity, block)
    document.modelspace().add_blockref("2 Bed Flat", (0, 0))
    assert_same(read(document), TWO, windows=False)


def test_an_outline_of_the_gross_area_is_no_room(read):
    document, ring = draw(TWO), [(-200, -200), (8300, -200), (8300, 4200), (-200, 4200)]
    document.modelspace().add_lwpolyline(ring, close=True, dxfattribs={"layer": "AREA"})
    assert_same(read(document), TWO)


@pytest.mark.parametrize(
    ("labels", "kind", "note"),
    [
        (["GARAGE"], "garage", ""),
        (["Deck"], "deck", ""),
        (["STUDY"], "office", ""),
        (["SAUNA"], "other", "'SAUNA' in room 1"),
        (["KITCHEN", "LIVING"], "living_kitchen", ""),
    ],
)
def test_labels_give_types_and_an_unknown_one_is_named(read, labels, kind, note):
    space = (document := draw(TWO)).modelspace()
    space.delete_entity(space.query("TEXT")[1])
    for row, label in enumerate(labels):
        space.add_text(label, height=200, dxfattribs={"insert": (6000, 1000 + 1500 * row)})
    assert [plan.room for plan in read(document)] == ["living_room", kind]
    assert note in " ".join(read.notes)


@pytest.mark.parametrize("code", [14, 0, 1])
def test_decimetres_are_read_by_the_header_or_by_the_doors(read, code):
    document = draw(TWO, units="m")
    for entity in document.modelspace():
        entity.scale_uniform(10)
    document.units = code
    assert_same(read(document), TWO)
    assert ("--units dm" in read.notes[0]) == (code != 14)


def test_a_large_file_is_read_without_its_furniture(read, monkeypatch):
    monkeypatch.setattr("jaxgen.physcene.plans.formats.dxf_file.MAX_TAGS", 6000)
    space = (document := draw(TWO)).modelspace()
    for x in range(1000):
        space.add_line((1000 + x, 1000), (1000 + x, 1500), {"layer": "A-FURN"})
    assert_same(read(document), TWO)
    assert read.notes[-1].endswith("large, so left out the layers A-FURN")


def test_a_grid_of_lines_is_refused_before_it_is_cut_up(read):
    space = (document := ezdxf.new(units=6)).modelspace()
    for at in np.linspace(0, 30, 400):
        space.add_line((at, 0), (at, 30))
        space.add_line((0, at), (30, at))
    with pytest.raises(InputError, match=r"lines (cross|lie)"):
        read(document)


@pytest.mark.parametrize(
    ("name", "paper", "ink"),
    [
        ("a.png", "white", "blue"),
        ("a.png", (0, 0, 0, 0), "black"),
        ("a.png", "white", "#909090"),
        ("a.jfif", "white", "black"),
    ],
)
def test_walls_of_any_colour_enclose_the_floor(read, name, paper, ink):
    image = Image.new("RGB" if paper == "white" else "RGBA", (320, 270), paper)
    ImageDraw.Draw(image).rectangle((25, 25, 294, 244), outline=ink, width=10)
    (plan,) = read(image, name, scale=0.02)
    assert plan.polygon.area == pytest.approx(20, abs=0.3)


def test_a_lettered_drawing_is_called_one(read):
    pen = ImageDraw.Draw(image := Image.new("L", (320, 270), 255))
    pen.rectangle((25, 25, 294, 244), outline=0, width=10)
    pen.text((70, 110), "BEDROOM\n4.0 x 5.0", 0, font_size=24)
    (plan,) = read(image, "a.png", scale=0.02)
    assert not plan.holes and "a drawing with lettering" in read.notes[0]


def collection(*rooms, scale=1, **more):
    def feature(left, properties):
        ring = scale * (np.add([[0, 0], [5, 0], [5, 3], [0, 3], [0, 0]], (left, 0)))
        shape = {"type": "Polygon", "coordinates": [ring.tolist()]}
        return {"type": "Feature", "properties": properties, "geometry": shape}

    features = [feature(5.1 * i, properties) for i, properties in enumerate(rooms)]
    return {"type": "FeatureCollection", "features": features, **more}


@pytest.mark.parametrize(
    "second", [{"type": "Bed Room"}, {"name": "Bedroom with bay window"}, {"door": 2}], ids=str
)
def test_a_word_in_a_rooms_properties_does_not_make_it_vanish(read, second):
    plans = read(collection({"name": "Kitchen"}, second), "a.geojson")
    assert [plan.polygon.area for plan in plans] == pytest.approx([15, 15])


def test_a_crs_in_feet_is_not_read_as_metres(read):
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::2263"}}
    document = collection({"name": "Kitchen"}, scale=1 / 0.3048, crs=crs)
    with pytest.raises(InputError, match="--units ft"):
        read(document, "a.geojson")
    assert read(document, "a.geojson", units="ft")[0].polygon.area == pytest.approx(15)


@pytest.mark.parametrize("index", range(6))
def test_a_flat_with_no_labels_gets_one_kitchen_and_keeps_its_hall(index):
    flat, notes = generate_plan(3, index, bedrooms=2), []
    typed = with_types([dataclasses.replace(plan, room=None) for plan in flat], notes.append)
    types = [plan.room for plan in typed]
    assert sum("kitchen" in name for name in types) == 1 and types[-1] in ("hall", "passage")
    assert {"bedroom", "bathroom"} < {*types} and f"0 {types[0]}, 1 {types[1]}" in notes[0]


def test_one_room_is_retyped_by_its_number():
    assert [plan.room for plan in retyped(TWO, {1: "Study"})] == ["living_room", "office"]
    for types, message in (({2: "office"}, "no room 2"), ({0: "ofice"}, "office")):
        with pytest.raises(InputError, match=message):
            retyped(TWO, types)


def test_a_plan_gives_its_walls_height_in_its_units():
    assert parse_plan(ROOM | {"height": 3.1}).height == 3.1
    with pytest.raises(InputError, match="height"):
        parse_plan(ROOM | {"height": 310})


@pytest.mark.parametrize(
    ("name", "areas"),
    [
        ("aws-small-house", [26, 28, 113]),
        ("iai-apartment", [47]),
        ("ipa-apartment", [3.5, 11, 12, 13, 22, 24, 24, 30, 76, 92]),
    ],
)
def test_robots_own_maps_give_rooms_with_straight_walls(name, areas):
    plans = read_plans(shared("data/homes/ros_maps") / name / "map.yaml", notify=print)
    assert sorted(plan.polygon.area for plan in plans) == pytest.approx(areas, abs=1.5)
    assert max(len(plan.walls) for plan in plans) < 40


@pytest.mark.parametrize(
    ("name", "areas", "doors", "windows"),
    [
        ("alpha_black_walls.png", [16], 1, 1),
        ("b16.yaml", [20], 0, 0),
        ("block_2bed_layer0.dxf", [20, 12], 3, 0),
        ("blue_walls_on_white.png", [16], 0, 0),
        ("de_innentuer.dxf", [20, 12], 3, 0),
        ("dm.dxf", [20, 12], 3, 0),
        ("door_count.geojson", [15], 1, 0),
        ("drawn_full.png", [18, 16], 2, 0),
        ("feet_crs.geojson", [15], 1, 0),
        ("grey_walls.png", [17, 17], 2, 0),
        ("gross_area.dxf", [20, 12], 3, 0),
        ("inner_on_0.dxf", [20, 12], 3, 0),
        ("name_window_word.geojson", [15], 1, 0),
        ("office_blue_window.png", [16], 1, 1),
        ("second_is_Bed_Room.geojson", [15, 14], 1, 0),
        ("window_on_opening_layer.dxf", [16, 16], 3, 1),
        ("windows_saved.jfif", [16], 1, 1),
    ],
)
def test_known_hard_files(name, areas, doors, windows):
    scale = {"grey_walls.png": 0.05}.get(name, 0.02)
    plans = read_plans(shared("cases/plans") / name, scale=scale, notify=print)
    assert [plan.polygon.area for plan in plans] == pytest.approx(areas, abs=0.5)
    assert (sum(len(p.doors) for p in plans), sum(len(p.windows) for p in plans)) == (
        doors,
        windows,
    )
