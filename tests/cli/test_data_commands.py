"""The commands that prepare data, train, compile and evaluate, each once at its smallest."""

import json

import pytest

from jaxgen import physcene
from tests.rog.datasets.support import write_captures
from tests.rog.text.support import hub_encoder
from tests.support import ROOT, assert_distilled, run_python, write_procthor


@pytest.mark.slow
def test_rooms_are_prepared_and_trained_on(jaxgen, tmp_path):
    write_procthor(tmp_path / "source", houses=20)
    assert "train" in jaxgen("physcene prepare source --out data")
    options = "--set train.steps=2 --set train.batch_size=2 --set model.layers=1"
    assert "done" in jaxgen(f"train physcene/smoke --data data --workdir run {options}")
    assert json.loads((tmp_path / "run" / "model" / "model.json").read_text())["step"] == 2


@pytest.mark.slow
def test_rooms_are_scored(jaxgen, tiny_data):
    command = f"physcene eval --data {tiny_data} --split train --plans 2 --tables untrained --json"
    assert json.loads(jaxgen(command))["untrained"]["none"]["valid"] < 1


@pytest.mark.slow
def test_a_room_model_is_distilled(jaxgen):
    stored = ROOT / "tests" / "formats"
    options = f"--set distil.teacher={stored}/run-1 --set train.steps=2 --set train.batch_size=2"
    jaxgen(f"train physcene/distil --data {stored}/rooms-1 --workdir few {options}")
    assert_distilled(physcene.load_model("few"), physcene.load_model(stored / "run-1"))


@pytest.mark.slow
def test_clips_are_prepared_and_scored(jaxgen, tmp_path):
    hub_encoder()
    write_captures(tmp_path / "source", 2)
    assert "2 train" in jaxgen("rog prepare source --out data")
    scores = json.loads(jaxgen("rog eval --data data --tables captures --json"))["captures"]
    assert scores["full"]["skate"] < scores["none"]["skate"]


def test_shapes_are_generated_prepared_and_scored(jaxgen):
    assert "wrote 2 individuals" in jaxgen("canor generate fridge --out fridges -n 2")
    assert "1 train, 1 test" in jaxgen("canor prepare fridges --out data --frames 2")
    scores = json.loads(jaxgen("canor eval --data data --frames 1 --methods unmoved --json"))
    assert 0.3 < scores["mean"]["unmoved"]["iou"] < 1


@pytest.mark.slow
def test_a_train_step_is_compiled_for_a_slice():
    options = "--tpu v5e-4 --simulate --set model.layers=1 --json"
    found = json.loads(
        run_python("-m", "jaxgen", "compile", "rog/evaluator-smoke", *options.split())
    )
    assert found["fits"] and found["chips"] == 4
    assert found["memory_bytes"] > found["state_bytes"] > 0
