import numpy as np
import pytest

from benchmarks.rog_direction import sentences
from jaxgen import rog
from jaxgen.errors import InputError
from jaxgen.rog.pipeline.directing import brief_of
from jaxgen.rog.text import steps
from jaxgen.rog.text.grammar import clauses_of, parse
from jaxgen.rog.text.sentences import SPLITS


@pytest.fixture(scope="module")
def walker(shipped):
    return rog.load_walker()


@pytest.mark.parametrize(
    ("clause", "fields"),
    [
        ("walk 2,5 m", {"metres": 2.5}),
        ("walk 150cm to your right", {"metres": 1.5, "way": "right"}),
        ("walk twenty-five metres", {"metres": 25}),
        ("walk half a meter backwards", {"metres": 0.5, "way": "backward"}),
        ("take 3 steps", {"metres": pytest.approx(1.8)}),
        ("stroll for a minute", {"seconds": 60}),
        ("turn 45° anticlockwise", {"degrees": 45, "way": "left"}),
        ("lift it with her left hand", {"hands": "left", "way": "", "thing": "it"}),
        ("pick the mug up one-handed", {"hands": "one", "thing": "mug"}),
        ("open the left door", {"way": "", "thing": "left door"}),
        ("kick it with one foot", {"metres": None, "phrases": (("with", "one foot"),)}),
        ("sit angrily", {"manner": ("angrily",)}),
    ],
)
def test_a_clauses_numbers_hands_and_ways_are_read(clause, fields):
    step = parse(clause)[0]
    assert {name: getattr(step, name) for name in fields} == fields


def test_clauses_come_in_the_order_of_time_however_they_are_typed():
    plain = ["walk 1.5 m", "sit", "stand"]
    for text in (
        "Walk 1.5 m, sit and stand.",
        "\ufeff1) WALK 1.5\u00a0m\r\n2) Sit\r\n3) Stand\r\n",
        "- walk 1.5 m;\n- sit... then stand!",
        "Sit after walk 1.5 m. Stand",
    ):
        assert clauses_of(text) == plain
    with pytest.raises(InputError, match="101 steps are over the limit of 100"):
        clauses_of("Sit. " * 101)


def test_any_text_is_cut_and_parsed():
    random = np.random.default_rng(0)
    words = [
        "walk",
        "the",
        "to",
        "left",
        "and",
        ",",
        ".",
        "2",
        "m",
        "with",
        "hand",
        "it",
        "while",
        "before",
        "of",
        "on",
        "1e9",
        "½",
        "°",
        "half",
        "a",
        "then",
        "-",
    ]
    for _ in range(300):
        for clause in clauses_of(" ".join(random.choice(words, 9))):
            step = parse(clause)[0]
            assert step.words == clause and (step.metres is None or np.isfinite(step.metres))


def test_no_wording_is_in_two_splits_and_the_test_has_new_verbs():
    forms = [
        [x for action in steps.ACTIONS for x in steps.wordings_of(action, split)]
        for split in SPLITS
    ]
    assert sum(map(len, map(set, forms))) == len({x for own in forms for x in own})
    train, _, test = ({form.split()[0] for form in own} for own in forms)
    assert len(test - train) > 40


@pytest.mark.parametrize(
    ("text", "actions", "named"),
    [
        ("Pull out the chair and sit down.", "pull sit", ""),
        ("Go and grab the box, then drag it 2 m.", "pull", ""),
        ("A man sits, stands up, turns left and walks 3 m.", "sit stand face walk", ""),
        ("Pick up the mug and drink.", "lift", '"drink"'),
        ("Push the ball with your foot.", "push", '"with the foot"'),
        ("Carry the box to the window.", "carry", '"to the window"'),
        ("Run 5 m.", "walk", '"run"'),
        ("Lift the box, but don't push it.", "lift", "don't push"),
        ("Lift the box and sit on the sofa.", "lift", "sit on the sofa"),
        ("Sit down 2 m to the left.", "sit", '"2 m"'),
    ],
)
def test_a_text_is_done_in_order_and_the_rest_is_named(
    shipped, walker, crate, text, actions, named
):
    brief = brief_of(text, crate, shipped, walker)
    assert [step.action for step in brief.steps] == actions.split()
    assert named in " ".join(brief.notes) and bool(named) == bool(brief.notes)


@pytest.mark.slow
def test_held_out_wordings_are_done_or_warned_of(walker):
    scores = sentences("test")
    assert scores["neither done in full nor warned of"] <= 0.05 and scores["done in full"] > 0.55
