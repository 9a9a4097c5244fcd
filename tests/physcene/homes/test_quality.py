"""The default model's promises, on real outlines and on flats that it was not trained on."""

import pytest

from benchmarks import designed_rooms
from benchmarks.physcene_homes import scores, variety
from benchmarks.physcene_teacher import real_plans
from jaxgen import physcene
from jaxgen.physcene.evaluation.habits import HABITS
from jaxgen.physcene.pipeline.floors import capacity_for
from tests.physcene.support import need_mujoco
from tests.support import ROOM

pytestmark = [
    pytest.mark.slow,
    pytest.mark.optimised,
    pytest.mark.filterwarnings("ignore:.*had no place for"),
]

TARGETS = dict.fromkeys(HABITS, 0.92) | {"tv": 0.85, "runs": 0.85}
TARGETS |= dict.fromkeys(("bed", "sofa", "toilet_and_sink", "appliances"), 0.97)


@pytest.fixture(scope="module")
def plans(procthor_rooms, public_scenes):
    """A hundred of each type at most, which the command's usual program can take."""
    drawn = designed_rooms.sweet_home(public_scenes / "sweethome3d_homes")
    typed = real_plans([*drawn, *procthor_rooms.scenes("test")]).values()
    return [p for own in typed for p in [p for p in own if capacity_for([p]) == 16][:100]]


@pytest.fixture(scope="module")
def rooms(plans):
    return physcene.furnish(plans)


def test_rooms_are_valid_full_and_have_every_habit(rooms):
    found = scores(rooms)
    assert len(rooms) >= 500
    assert {name: found[name] for name in HABITS if found[name] < TARGETS[name]} == {}
    assert found["pieces"] >= 7 and 0.24 <= found["covered"] <= 0.5 and found["others"] >= 12
    assert max(found["overlapping"], found["outside"], found["doors_blocked"]) <= 0.005
    assert found["valid"] >= 0.99 and found["r_reach"] >= 0.99


def test_the_network_alone_has_most_of_them(plans):
    assert physcene.score_habits(physcene.furnish(plans[::2], guidance="none"))["mean"] >= 0.88


def test_they_rest_and_open_in_mujoco(rooms, tmp_path):
    need_mujoco()
    faults = []
    for scene in rooms[::20]:
        physcene.write_mjcf(tmp_path / "room.xml", scene)
        faults += physcene.check_mjcf(tmp_path / "room.xml")[:1]
    assert len(faults) <= 1, faults


def test_one_bedroom_gives_many_rooms(homes):
    lists, walls = variety(homes, physcene.parse_plan(ROOM))
    assert lists >= 24 and walls >= 3


def test_a_finished_room_can_be_kept_whole(rooms):
    scene = max(rooms, key=lambda scene: sum(item.on is None for item in scene.objects))
    (again,) = physcene.furnish(scene.plan, keep=scene.objects)
    assert set(scene.objects) <= set(again.objects) and again.valid
