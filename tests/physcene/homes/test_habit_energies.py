"""The habits on the device, judged by the exact tests, which share no code with them."""

import dataclasses
import math

import jax
import numpy as np
import pytest

from jaxgen import physcene
from jaxgen.physcene.model.stock import needs_of
from jaxgen.physcene.pipeline.relations import known_relations, relation_arrays
from jaxgen.physcene.refine.projection import project, resized
from jaxgen.physcene.refine.verdict import judge
from tests.support import arrays_of, scene_of, thing

NORTH, SOUTH, WEST = math.pi / 2, -math.pi / 2, math.pi


def unit(name, x, width, y=3.69, yaw=SOUTH):
    return thing(name, x, y, 0.6, width, yaw=yaw, height=1.8 if "fridge" in name else 0.9)


def chair(name, x, y, yaw):
    return thing(name, x, y, 0.48, 0.44, yaw=yaw, height=0.9)


BED = thing("bed_0", 2.5, 2.98, 2.02, 1.6, yaw=SOUTH, height=1.0)
STAND = thing("nightstand_0", 1.46, 3.79, 0.4, 0.4, yaw=SOUTH, height=0.5)
WARDROBE = thing("wardrobe_0", 2.6, 0.31, 0.6, 1.2, yaw=NORTH, height=2.0)
DESK = thing("desk_0", 0.31, 1.6, 0.6, 1.2, height=0.75)
DESK_CHAIR = chair("chair_0", 0.85, 1.6, WEST)
TABLE = thing("dining_table_0", 3.2, 1.2, 0.8, 1.4, yaw=NORTH, height=0.75)
RUN = [
    unit("counter_top_0", 0.31, 0.596), unit("kitchen_sink_0", 1.01, 0.796),
    unit("counter_top_1", 1.86, 0.896), unit("stove_0", 2.61, 0.596),
    unit("counter_top_2", 3.21, 0.596), unit("fridge_0", 3.81, 0.596),
]  # fmt: skip


def moved(item, dx=0.0, dy=0.0, **changes):
    x, y, z = item.position
    return dataclasses.replace(item, position=(x + dx, y + dy, z), **changes)


@jax.jit
def _projected(model, layout, floor, energies, relations):
    fixed = floor, model.catalogue, model.config.full_guidance
    before = judge(
        layout, needs_of(None, layout, model.catalogue)._replace(relations=relations), *fixed
    )
    layout = resized(layout, layout.present & False, *fixed, energies)
    needs = needs_of(None, layout, model.catalogue)._replace(relations=relations)
    return before, *project(layout, *fixed, needs, energies)


def mended(model, scene, relation="safe near door", **weights):
    """The names at fault before, whether any fault is left, and the room after its projection."""
    layout, floor = arrays_of(scene, model)
    names = model.catalogue.names
    related = relation_arrays(known_relations(relation, names), names)
    weights = {"parents": 1.0, "runs": 1.0} | weights
    before, after, verdict = _projected(model, layout, floor, weights, related)
    faults = {
        names[kind] for kind in np.asarray(layout.category)[before.awkward | before.offenders]
    }
    faults |= {word for word in ("broken", "odd_list") if getattr(before, word)}
    return faults, bool(verdict.cost), physcene.decode_layout(model, after, scene.plan)


def lacks(scene):
    scores = physcene.score_habits([scene])
    return {name for name in physcene.evaluation.habits.HABITS if scores[name] not in (None, 1)}


@pytest.mark.parametrize(
    ("objects", "room", "habits", "faults"),
    [
        ([BED, STAND, WARDROBE, DESK, DESK_CHAIR], "bedroom", set(), set()),
        ([BED, moved(STAND, -0.6), WARDROBE], "bedroom", {"nightstand"}, {"bed"}),
        ([moved(BED, 1.4), moved(STAND, 1.4), WARDROBE], "bedroom", {"bed_sides"}, {"bed"}),
        (
            [BED, STAND, WARDROBE, DESK, moved(DESK_CHAIR, 0.3, -0.4, yaw=0.0)],
            "bedroom", {"desk_chair"}, {"desk", "chair"},
        ),
        (
            [moved(TABLE, dy=-0.2), chair("chair_0", 3, 0.4, NORTH),
             chair("chair_1", 3, 1.6, SOUTH)],
            "dining_room", {"behind_chairs"}, {"chair"},
        ),
        (
            [RUN[0], moved(RUN[1], 0.05), unit("counter_top_1", 1.86, 0.6), RUN[3],
             unit("counter_top_2", 3.2, 0.45), RUN[5]],
            "kitchen", {"runs", "stove_in_run"}, {"broken"},
        ),
        (
            [thing("sofa_0", 2.5, 3.54, 0.9, 2, yaw=SOUTH),
             thing("coffee_table_0", 2.9, 1.8, 0.5, 1, yaw=SOUTH, height=0.4),
             thing("tv_stand_0", 2.5, 0.21, 0.4, 1.4, yaw=NORTH, height=0.5)],
            "living_room", {"coffee_table"}, {"coffee_table"},
        ),
    ],
)  # fmt: skip
@pytest.mark.slow
def test_the_verdict_sees_a_broken_habit_and_the_energies_mend_it(
    homes, objects, room, habits, faults
):
    scene = scene_of(*objects, room=room)
    found, left, after = mended(homes, scene)
    assert (lacks(scene), found) == (habits, faults)
    assert after.valid and not left and not lacks(after) and len(after.objects) == len(objects)


@pytest.mark.slow
def test_a_weight_of_zero_turns_a_habit_off(homes):
    gapped = [*RUN[:2], unit("counter_top_1", 1.86, 0.6), RUN[3], unit("counter_top_2", 3.2, 0.45)]
    assert "runs" in lacks(mended(homes, scene_of(*gapped, RUN[5], room="kitchen"), runs=0.0)[2])
    apart = scene_of(BED, moved(STAND, -0.6), WARDROBE)
    assert physcene.score_habits([mended(homes, apart, parents=0.0)[2]])["nightstand"] == 0


@pytest.mark.slow
def test_shaken_runs_close_again_and_turn_their_corner(homes):
    rng = np.random.default_rng(0)
    north = [unit("counter_top_0", 0.585, 1.15), unit("stove_0", 1.46, 0.6)]
    north += [unit("counter_top_1", 2.06, 0.6), unit("fridge_0", 2.66, 0.6)]
    west = [
        unit(n, 0.31, w, y, 0.0)
        for n, w, y in [("counter_top_2", 0.6, 3.08), ("kitchen_sink_0", 0.7, 2.43)]
    ]
    for _ in range(20):
        shaken = [moved(item, *rng.uniform(-0.12, 0.12, 2)) for item in north + west]
        after = mended(homes, scene_of(*shaken, room="kitchen"))[2]
        corner = min(after.objects, key=lambda item: item.position[0] - item.position[1])
        assert not lacks(after) and after.valid
        assert corner.category == "counter_top"


@pytest.mark.slow
def test_an_extra_with_no_place_is_left_out_and_the_bed_stays(homes):
    plan = {"outline": [[0, 0], [2.7, 0], [2.7, 2.9], [0, 2.9]], "windows": []}
    bed, stand = moved(BED, -1.15, -1.1), moved(STAND, -1.15, -1.1)
    shelves = thing("shelving_unit_0", 2.3, 1.4, 0.7, 2.0, yaw=WEST, height=2)
    after = mended(homes, scene_of(bed, stand, shelves, **plan))[2]
    assert after.valid and [item.category for item in after.objects] == ["bed", "nightstand"]


@pytest.mark.parametrize("text", ["desk near window", "desk away from door", "desk facing window"])
@pytest.mark.slow
def test_a_relation_moves_a_desk_with_its_chair(homes, text):
    scene = scene_of(
        moved(BED, -0.8),
        moved(STAND, -0.8),
        WARDROBE,
        moved(DESK, dy=-0.35),
        moved(DESK_CHAIR, dy=-0.35),
    )
    (relation,) = known_relations(text, homes.catalogue.names)
    faults, left, after = mended(homes, scene, text)
    assert "desk" in faults and not relation.holds(scene)
    assert relation.holds(after) and not left and not lacks(after)


def test_the_new_energies_have_names_and_gradients(homes):
    def energies(xy, layout, floor):
        layout = layout._replace(boxes=layout.boxes.moved(xy))
        return physcene.default_energies(homes, layout, floor)["parents"]

    layout, floor = arrays_of(scene_of(BED, moved(STAND, -0.6)), homes)
    value, slope = jax.jit(jax.value_and_grad(energies))(0 * layout.boxes.xy, layout, floor)
    assert value == pytest.approx(0.6**2 / 2, abs=1e-3)
    assert slope[1] == pytest.approx([-0.6, 0], abs=1e-3)
