"""The shipped model's promises, on public data that it was not trained on."""

import pytest

from benchmarks.physcene_drawn_plans import drawn_plans
from jaxgen.physcene import check_mjcf, furnish, write_mjcf
from jaxgen.physcene.evaluation.articulated import articulated_score
from jaxgen.physcene.evaluation.evaluate import evaluate
from jaxgen.physcene.evaluation.metrics import score
from tests.physcene.support import need_mujoco

pytestmark = [pytest.mark.slow, pytest.mark.optimised]


@pytest.fixture(scope="module")
def results(model, procthor_rooms):
    real = procthor_rooms.scenes("test")
    assert len(real) >= 250
    untrained = evaluate(model, real[:60], tables=["untrained"])
    return evaluate(model, real, tables=["conditioned"]) | untrained


def assert_valid(scores):
    assert max(scores["overlapping"], scores["outside"], scores["doors_blocked"]) <= 0.002
    assert min(scores["r_reach"], scores["r_walkable"]) >= 0.99


def test_full_guidance_is_valid_and_as_believable_as_real_rooms(results):
    real, full = results["conditioned"]["real"], results["conditioned"]["full"]
    assert_valid(full)
    for name in ("objects", "bedrooms_with_bed", "back_to_wall", "chairs_at_table"):
        assert full[name] >= 0.95 * real[name], name
    assert full["duplicates"] <= 0.01 and full["category_kl"] <= 0.03 and full["dropped"] <= 0.005


def test_exported_rooms_work_in_mujoco(model, procthor_rooms, tmp_path):
    need_mujoco()
    scenes, passed = (
        furnish([room.plan for room in procthor_rooms.scenes("test")[:60]], model=model),
        0,
    )
    for scene in scenes:
        write_mjcf(tmp_path / "room.xml", scene)
        passed += not check_mjcf(tmp_path / "room.xml")
    scores = articulated_score(scenes)
    assert passed >= 0.98 * len(scenes) and scores["col_scene"] <= 0.02
    assert scores["joints"] >= 2 and scores["small_objects"] >= 2


def test_the_network_alone_comes_close(results):
    raw = results["conditioned"]["none"]
    assert raw["overlapping"] <= 0.15 and raw["outside"] <= 0.03 and raw["doors_blocked"] <= 0.07


def test_the_papers_guidance_beats_none(results):
    raw, paper = results["conditioned"]["none"], results["conditioned"]["paper"]
    assert all(paper[name] < raw[name] for name in ("col_obj", "col_scene", "r_out"))
    assert paper["r_reach"] > raw["r_reach"]


def test_untrained_weights_miss_the_targets_even_with_full_guidance(results):
    assert results["untrained"]["none"]["overlapping"] > 0.3
    assert results["untrained"]["full"]["category_kl"] > 0.3


def test_rooms_that_people_drew(model, public_scenes):
    plans = list(drawn_plans(public_scenes / "sweethome3d_homes"))
    scores = score(furnish(plans, 8, model=model))
    assert len(plans) == 33
    assert_valid(scores)
    assert scores["objects"] >= 4 and scores["back_to_wall"] >= 0.9
