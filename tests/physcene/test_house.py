import dataclasses

import pytest
import shapely

from jaxgen import InputError, physcene
from jaxgen.physcene.pipeline.scenes.house import House
from jaxgen.physcene.pipeline.scenes.walls import walls_of
from tests.physcene.support import built, need_mujoco
from tests.support import ROOT, rectangle

FLAT = ROOT / "examples" / "plans" / "flat.json"


def two_rooms(gap=0.0, door=0.9, second="bathroom"):
    doors = [{"from": [4, 1], "to": [4, 1 + door]}] if door else []
    rooms = [
        {"room": "bedroom", "outline": [[0, 0], [4, 0], [4, 4], [0, 4]], "doors": doors},
        {"room": second, "outline": [[4 + gap, 0], [7, 0], [7, 3], [4 + gap, 3]]},
    ]
    return [physcene.parse_plan(room) for room in rooms]


def empty(plans, *objects, width=0.3):
    house = House(tuple(plans))
    rooms = zip(house.rooms, house.sorted_into_rooms(objects), strict=True)
    return physcene.HouseScene(
        house, tuple(physcene.Scene(p, o, robot_width=width) for p, o in rooms)
    )


@pytest.mark.parametrize("gap", [0, 0.04, 0.3])
def test_a_shared_wall_is_solid_but_for_a_door_that_one_room_lists(gap):
    rooms = House(tuple(two_rooms(gap))).rooms
    assert rooms[0].polygon.distance(rooms[1].polygon) == pytest.approx(max(gap, 0.1), abs=1e-4)
    low = shapely.union_all(
        [rectangle(*wall.box()) for wall in walls_of(rooms) if wall.bottom == 0]
    )
    across = [(low & shapely.LineString([(3, y), (5, y)])).length for y in (1.5, 2.5)]
    assert across == pytest.approx([0, max(gap, 0.1)], abs=1e-3)
    assert physcene.check_house(empty(two_rooms(gap))).valid


def test_a_room_that_the_robot_cannot_enter_is_isolated():
    def kinds(scene):
        return [problem.kind for problem in physcene.check_house(scene).problems]

    assert kinds(empty(two_rooms(door=0))) == ["isolated"]
    assert kinds(empty(two_rooms(door=0.7), width=0.6)) == []
    assert kinds(empty(two_rooms(door=0.7), width=0.8)) == ["isolated"]
    plug = built("shelving_unit/bookcase", 4.25, 1.45, size=(0.3, 1.4, 1.4))
    assert "isolated" in kinds(empty(two_rooms(), plug))


def test_a_furnished_house_is_one_file_that_mujoco_holds_still(model, tmp_path):
    need_mujoco()
    (scene,) = physcene.furnish_house(physcene.read_plans(FLAT), model=model, counts={"bed": 1})
    assert scene.valid and len({item.id for item in scene.objects}) == len(scene.objects)
    assert [sum(o.category == "bed" for o in room.objects) for room in scene.rooms] == [0, 0, 1, 0]
    physcene.write_scene(tmp_path / "a.json", scene)
    again = physcene.read_scene(tmp_path / "a.json")
    assert (again.house, again.objects) == (scene.house, scene.objects)
    assert physcene.robot_start(again)[:2] == pytest.approx((0.85, 0.2))
    physcene.write_mjcf(tmp_path / "a.xml", again)
    assert physcene.check_mjcf(tmp_path / "a.xml") == []


def test_a_hall_stays_empty_and_overlapping_rooms_are_refused(model):
    (scene,) = physcene.furnish_house(two_rooms(second="hallway"), model=model)
    assert scene.valid and scene.rooms[0].objects and not scene.rooms[1].objects
    first = two_rooms()[0]
    with pytest.raises(InputError, match="overlap"):
        physcene.furnish_house([first, dataclasses.replace(first, room="kitchen")], model=model)
