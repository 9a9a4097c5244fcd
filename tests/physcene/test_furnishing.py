import itertools
import json
import re

import jax
import numpy as np
import pytest

from jaxgen import InputError
from jaxgen.physcene import check_scene, furnish, parse_plan
from jaxgen.physcene.evaluation.metrics import score
from tests.support import L_SHAPE, ROOM, ROOT, U_SHAPE, moved_plan, rectangle, run_python

PLAN = parse_plan(ROOM)
L_PLAN = parse_plan({"outline": L_SHAPE, "room": "kitchen"})


def test_rooms_are_valid_and_varied_by_a_second_judge(model):
    scenes = furnish(PLAN, 32, model=model)
    assert len({scene.objects for scene in scenes}) == 32
    for scene in scenes:
        assert scene.valid and check_scene(scene).valid
        furniture = [item for item in scene.objects if item.on is None]
        shapes = [(o.category, rectangle(o.position, o.size, o.yaw)) for o in furniture]
        for (first, a), (second, b) in itertools.combinations(shapes, 2):
            assert {first, second} & {"chair", "stool"} or (a & b).area < 1e-3
        for _, shape in shapes:
            assert (shape - rectangle((2.5, 2), (5, 4), 0)).area < 1e-3
            assert (shape & rectangle((0.75, 0.25), (0.9, 0.5), 0)).area < 1e-3
        assert all(abs(item.bottom) < 1e-6 for item in furniture)


@pytest.mark.slow
def test_a_sample_depends_on_its_seed_plan_and_index_alone(model):
    many = furnish([PLAN, L_PLAN, PLAN], 20, model=model, seed=3)
    assert furnish(PLAN, 2, model=model, seed=3) == many[:2]
    assert furnish([L_PLAN, L_PLAN], 1, model=model, seed=3)[1] == many[20]
    assert many[0].objects != many[40].objects != furnish(PLAN, model=model, seed=4)[0].objects


@pytest.mark.slow
def test_one_and_four_devices_give_the_same_rooms(model):
    script = (
        "from tests.physcene.test_furnishing import *; assert jax.device_count() == 4;"
        "from jaxgen.physcene import load_model;"
        "print(json.dumps(repr(furnish([PLAN, L_PLAN], 35, model=load_model('procthor')))))"
    )
    on_four = json.loads(run_python("-c", script, cwd=ROOT, JAX_NUM_CPU_DEVICES="4"))
    assert jax.device_count() == 1
    on_one, number = (
        repr(furnish([PLAN, L_PLAN], 35, model=model)),
        r"-?\d+\.\d+(?:e-\d+)?|-?\de-\d+",
    )
    assert re.sub(number, "", on_four) == re.sub(number, "", on_one)
    four, one = (np.array(re.findall(number, text), float) for text in (on_four, on_one))
    np.testing.assert_allclose(four, one, atol=2e-3)


@pytest.mark.slow
def test_many_plans_counts_seeds_and_strengths_share_one_trace(model):
    traces = []

    def energy(layout, floor):
        traces.append(1)
        return layout.boxes.xy.sum()

    furnish(PLAN, model=model, energy=energy, guidance="none", steps=2)
    once = len(traces)
    plans = [PLAN, L_PLAN, parse_plan({"outline": U_SHAPE}), None]
    furnish(plans, 9, model=model, energy=energy, strength=2, seed=5, guidance="none", steps=2)
    assert len(traces) == once == 1


def test_a_room_written_another_way_gets_the_same_furniture(model):
    outline = [[0, 4], [5, 4], [5, 1.7], [5, 0], [0, 0], [0, 4]]
    other = moved_plan(ROOM | {"outline": outline}, 0, scale=1000) | {
        "units": "mm",
        "room": "Bedroom",
    }
    first, second = (furnish(plan, 8, model=model) for plan in (PLAN, parse_plan(other)))
    assert [scene.objects for scene in first] == [scene.objects for scene in second]


SIX_DOORS = [((x, y), (x + 0.8, y)) for x in (0.3, 3, 5.9) for y in (0, 5.5)]
ROUND = 3.2 * np.column_stack(
    [np.cos(np.arange(14) * np.pi / 7), np.sin(np.arange(14) * np.pi / 7)]
)
UNUSUAL = {
    "slanted": {"outline": [[0, 0], [6.5, 0.8], [5.2, 5], [0.9, 4.2]]},
    "triangle": {"outline": [[0, 0], [8, 0], [2.5, 6.5]]},
    "turned and far": moved_plan(ROOM, 0.6, (431_000, 5_400_000)),
    "six doors": {
        "outline": [[0, 0], [7, 0], [7, 5.5], [0, 5.5]],
        "doors": [{"from": start, "to": end} for start, end in SIX_DOORS],
    },
    "pillar": ROOM | {"holes": [[[2.3, 1.8], [2.7, 1.8], [2.7, 2.2], [2.3, 2.2]]]},
    "partition": {"outline": U_SHAPE},
    "fourteen sides": {"outline": ROUND.tolist()},
    "hall": {"outline": [[0, 0], [18, 0], [18, 11], [0, 11]]},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", UNUSUAL)
def test_plans_unlike_the_training_set(model, name):
    plans = [parse_plan(UNUSUAL[name] | {"room": room}) for room in model.catalogue.rooms]
    scores = score(furnish(plans, 8, model=model))
    assert scores["valid"] == 1 and scores["objects"] >= 4 and scores["back_to_wall"] >= 0.9


def test_without_a_plan_rooms_still_hold_their_own_furniture_apart(model):
    scenes = furnish(None, 16, model=model, room="Bath Room")
    assert all(scene.valid and scene.plan is None and scene.room == "bathroom" for scene in scenes)
    assert all("toilet" in [item.category for item in scene.objects] for scene in scenes)


@pytest.mark.parametrize(
    "options", [{"n": 0}, {"seed": -1}, {"steps": 1001}, {"room": "attic"}, {"guidance": "some"}]
)
def test_bad_options_are_refused(model, options):
    with pytest.raises(InputError, match=str(*options.values())):
        furnish(PLAN, model=model, **options)
