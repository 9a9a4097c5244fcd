import dataclasses
import json

import numpy as np
import pytest

from jaxgen.errors import InputError
from jaxgen.io.documents import parse
from jaxgen.rog.model.classifier import Lexicon, Reading, fit_lexicon


def readings(verb, count, seed=0, width=16):
    """Sentences of loud random tokens, of which one, anywhere, points along the verb's axis."""
    rng = np.random.default_rng([verb, seed])
    for length in rng.integers(2, 9, count):
        states = rng.normal(size=(length, width)) * np.where(np.arange(width) < 4, 0.1, 2)
        states[rng.integers(length), verb] += 2
        yield Reading(states.mean(0) / np.linalg.norm(states.mean(0)), states)


@pytest.fixture(scope="module")
def lexicon():
    *groups, others = (list(readings(verb, 300)) for verb in range(4))
    return fit_lexicon(groups, others, features=5)


def test_new_sentences_get_their_groups_code_and_others_are_noticed(lexicon):
    for verb, code in enumerate(lexicon.codes):
        fresh = list(readings(verb, 50, seed=1))
        assert np.median(np.abs(lexicon.features(fresh) - code).max(axis=1)) < 0.2
        assert np.mean([lexicon.is_familiar(reading) for reading in fresh]) > 0.95
    assert np.mean([lexicon.is_familiar(reading) for reading in readings(3, 50, seed=1)]) < 0.1
    np.testing.assert_allclose(np.std(lexicon.codes, axis=0), [0, 1, 1, 0, 0], atol=1e-3)


def test_a_single_sentence_is_still_told_from_none():
    only = list(readings(0, 1))
    assert fit_lexicon([only], list(readings(1, 9)), features=2).features(only).tolist() == [[1, 0]]


def test_it_is_hashable_survives_json_and_refuses_another_encoder(lexicon):
    assert {lexicon} == {parse(Lexicon, json.loads(json.dumps(dataclasses.asdict(lexicon))))}
    with pytest.raises(InputError, match=r"gives 8 numbers .* takes 16; use the encoder"):
        lexicon.features(list(readings(0, 1, width=8)))
