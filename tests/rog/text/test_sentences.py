import collections
import itertools
import json
import re
import zipfile

import pytest

from jaxgen.errors import InputError
from jaxgen.rog.text.sentences import (
    ACTIONS,
    SPLITS,
    action_of,
    other_sentences,
    sentences,
    wordings,
)
from tests.support import ROOT, missing


def test_splits_share_no_wording_and_no_object():
    table = wordings()
    keys = (*ACTIONS, "objects", "others")
    entries = [entry for key in keys for entry in itertools.chain(*table[key].values())]
    assert [entry for entry, n in collections.Counter(entries).items() if n > 1] == []
    assert min(len(table[action]["train"]) for action in ACTIONS) >= 60
    assert len(table["objects"]["train"]) >= 200
    for split, other in itertools.permutations(SPLITS, 2):
        text = "\n".join(s for a in ACTIONS for s in sentences(a, split=split, count=300)).lower()
        if other != "train":
            assert not re.findall(rf"\b({'|'.join(table['objects'][other])})\b", text)


@pytest.mark.parametrize("action", ACTIONS)
def test_sentences_are_repeatable_and_varied(action):
    drawn = sentences(action, split="train", count=500)
    assert sentences(action, split="train", count=20) == drawn[:20]
    assert sentences(action, split="train", count=20, seed=1) != drawn[:20]
    assert len(set(drawn)) > 475
    for pattern in (r"^[a-z]", r"^[A-Z].*\.$", r"[Pp]lease", r"person \w+s ", r"^\w+ it\b"):
        assert any(re.search(pattern, sentence) for sentence in drawn), pattern
    assert not [s for s in drawn if re.search(r"X|  |\bup it\b|^ | [.,]", s)]


def test_filler_never_rebuilds_a_held_out_wording():
    table = wordings()
    thing = rf"(\w+ )?(\w+ )?({'|'.join(table['objects']['train'])})"
    for action in ACTIONS:
        held = "|".join(table[action]["validation"] + table[action]["test"])
        pattern = re.compile(rf"({held.replace('X', thing)})\.?")
        drawn = sentences(action, split="train", count=3000)
        assert not [s for s in drawn if pattern.fullmatch(s.lower())]


def test_other_sentences_are_repeatable_and_of_every_kind():
    drawn = other_sentences(count=600)
    assert other_sentences(count=20) == drawn[:20]
    assert "Tell me a joke" in drawn
    assert all(word in " ".join(drawn).lower() for word in ("kick", "sit", "danc"))


def test_verbs_agree_with_their_subject():
    text = "\n".join(s for a in ACTIONS for s in sentences(a, split="train", count=2000))
    for words in ("carries", "pushes", "is dragging", "is shoving", "is pulling", "and puts it"):
        assert words in text
    assert not re.findall(r"carrys|pushs|draging|shoveing|thens|(?:person|someone) .*\byou", text)


def test_unknown_actions_and_splits_are_refused():
    with pytest.raises(InputError, match="unknown action 'kick'; choose from lift"):
        sentences("kick", split="train", count=1)
    with pytest.raises(InputError, match="unknown split 'dev'"):
        sentences("lift", split="dev", count=1)


def test_an_object_name_is_not_read_as_an_action():
    assert action_of("Push the kickstand, and set it back down.", "kickstand") == "push"
    assert action_of("Kick the box, and set it back down.", "box") is None
    assert action_of("Sit on the chair.", "chair") is None


def test_omomo_is_labelled():
    path = ROOT.parent / "shared" / "data" / "motion" / "omomo_text" / "omomo_text_anno.zip"
    if not path.is_file():
        missing(f"needs OMOMO's sentences in {path}")
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if n.endswith(".json") and "MACOSX" not in n]
        clips = [item for name in names for item in json.loads(archive.read(name)).items()]
    counts = collections.Counter(action_of(text, clip.split("_")[1]) for clip, text in clips)
    # Sums over the 34 templates, each model-labelled apart from the patterns.
    expected = {"lift": 1240, "overhead": 213, "push": 283, "pull": 742, "turn": 963, None: 1471}
    assert counts == expected
