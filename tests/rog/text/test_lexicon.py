import dataclasses
import json

import numpy as np
import pytest

from jaxgen.errors import InputError
from jaxgen.io.documents import parse
from jaxgen.rog.text.lexicon import FILL_SCALE, Lexicon, fit_lexicon
from tests.rog.text.figures import measure


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def cloud(groups, *, width=32, seed=0):
    """Unit vectors near axis 0. Groups differ faintly along axes 1 and 2; axes 3 to 8 are loud."""
    vectors = np.random.default_rng(seed).normal(0, 0.01, (len(groups), width))
    vectors[:, 3:9] *= 20
    vectors[:, :3] += np.c_[np.ones(len(groups)), 0.1 * np.cos(groups), 0.1 * np.sin(groups)]
    return unit(vectors)


GROUPS = np.repeat([0, 2, 4], 300)


def test_features_find_faint_groups_under_loud_noise():
    lexicon = fit_lexicon(cloud(GROUPS), GROUPS, features=5)
    train, fresh = lexicon.features(cloud(GROUPS)), lexicon.features(cloud(GROUPS, seed=1))
    means = train.reshape(3, 300, 5).mean(1)
    assert np.mean(2 * np.linalg.norm(fresh[:, None] - means, axis=-1).argmin(1) == GROUPS) > 0.99
    assert train.dtype == np.float32
    np.testing.assert_allclose(train.mean(0), 0, atol=0.005)
    np.testing.assert_allclose(train.std(0), [1, 1, *[FILL_SCALE] * 3], atol=0.005)
    np.testing.assert_allclose(np.corrcoef(train.T), np.eye(5), atol=0.005)


@pytest.mark.parametrize(
    ("groups", "varying"),
    [([7], 0), ([0, 0], 1), ([0, 1, 2], 2), ([0] * 100, 8), (list(range(500)), 8)],
)
def test_any_number_of_groups_and_sentences(groups, varying):
    embeddings = cloud(np.array(groups))
    lexicon = fit_lexicon(embeddings, groups, features=8)
    expected = [1] * varying + [0] * (8 - varying)
    np.testing.assert_allclose(lexicon.features(embeddings).std(0), expected, atol=0.005)
    assert lexicon.is_familiar(embeddings).mean() >= 0.98
    assert not lexicon.is_familiar(np.eye(32)[10:]).any()


def test_others_teach_what_is_unfamiliar_and_leave_the_features_alone():
    def shifted(seed):
        return unit(cloud(GROUPS, seed=seed) + 0.15 * np.eye(32)[20])

    alone = fit_lexicon(cloud(GROUPS), GROUPS, features=4)
    taught = fit_lexicon(cloud(GROUPS), GROUPS, features=4, others=shifted(1))
    assert taught.directions == alone.directions
    assert taught.is_familiar(cloud(GROUPS, seed=2)).all()
    assert not taught.is_familiar(shifted(2)).any()
    assert alone.is_familiar(shifted(2)).mean() > 0.9


def test_it_is_small_hashable_and_survives_json():
    groups = np.arange(500)
    lexicon = fit_lexicon(cloud(groups, width=512), groups, features=16)
    text = json.dumps(dataclasses.asdict(lexicon))
    assert len(text) < 100_000
    assert {lexicon} == {parse(Lexicon, json.loads(text))}
    with pytest.raises(InputError, match="must all have one length"):
        parse(Lexicon, json.loads(text) | {"mean": [0.0]})


def test_mistakes_are_named():
    embeddings = cloud(GROUPS)
    with pytest.raises(InputError, match=r"gives 16 numbers .* takes 32; use the encoder"):
        fit_lexicon(embeddings, GROUPS, features=2).features(np.ones((1, 16)))
    with pytest.raises(InputError, match="no sentences"):
        fit_lexicon(embeddings[:0], [], features=2)
    with pytest.raises(InputError, match="exactly one group"):
        fit_lexicon(embeddings, [0], features=2)
    with pytest.raises(InputError, match="features must be 1 or more"):
        fit_lexicon(embeddings, GROUPS, features=0)
    for others in (embeddings, embeddings[:0]):
        with pytest.raises(InputError, match="others must hold"):
            fit_lexicon(embeddings, GROUPS, features=2, others=others)


def test_held_out_sentences_are_understood_and_strange_ones_noticed(minilm):
    rows = measure(minilm, "validation", train_count=400, count=96)
    assert rows["features"].mean() > max(0.86, rows["raw"].mean() + 0.1)
    assert rows["plain"].mean() > 0.93
    assert rows["accepted"].mean() > 0.94
    assert rows["rejected"].min() >= 0.7
