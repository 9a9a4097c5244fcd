"""The shipped model's promises, on objects and wordings that it was not trained on."""

import numpy as np
import pytest

from benchmarks import rog_sentences
from jaxgen.rog.datasets.readers.intermimic import read_captures
from jaxgen.rog.evaluation.evaluate import unseen_trial
from jaxgen.rog.evaluation.metrics import score
from jaxgen.rog.pipeline.animation import Animator
from jaxgen.rog.text.sentences import ACTIONS, action_of
from tests.rog.datasets.support import real_motion_data

pytestmark = [pytest.mark.slow, pytest.mark.optimised]

MOST = {
    "unheld": 0.02,
    "slip": 2.5,
    "skate": 1.0,
    "drag": 1.5,
    "lean": 18,
    "jitter": 3,
    "floor": 0.5,
}


@pytest.fixture(scope="module")
def scores(shipped):
    trial = unseen_trial(n=2, seed=0, plain=True)
    stages = zip(*Animator(shipped).stages(trial.orders), strict=True)
    assert len(trial.orders) >= 60
    return [score([make() for make in stage], trial.actions) for stage in stages]


def test_clips_are_as_physical_as_real_ones(scores):
    full = scores[1]
    assert {name: full[name] for name, most in MOST.items() if full[name] > most} == {}
    assert 0.5 <= full["contact"] <= 0.85 and full["toe_down"] >= 0.95 and full["collision"] < 0.05


@pytest.mark.parametrize("action", ACTIONS)
def test_each_action_follows_a_plain_command_before_and_after_the_clean_up(scores, action):
    assert scores[1][action] >= 0.9 and scores[0][action] >= 0.8


def test_new_wordings_are_read_and_strange_sentences_noticed(shipped):
    rows = rog_sentences.measure(shipped, "test", 96)
    read, warned, others = (np.array(list(row.values())) for row in rows.values())
    assert read.mean() >= 0.95 and warned.mean() <= 0.08 and others.min() >= 0.7


def test_the_scores_of_real_clips_are_the_known_ones():
    captures = read_captures(real_motion_data(), notify=lambda line: None)
    actions = [action_of(capture.motion.text, capture.object_name) for capture in captures]
    real = score([capture.motion for capture in captures], actions)
    assert real["contact"] == pytest.approx(0.62, abs=0.02)  # The paper reports 0.623.
    assert all(real[name] <= most for name, most in MOST.items())
