"""Read a text as steps: a classifier on the encoder's token states names each clause's action."""

import dataclasses
import functools
import re
import tomllib
from collections.abc import Callable, Sequence
from importlib import resources

import numpy as np

from jaxgen.errors import require
from jaxgen.rog.model.classifier import Lexicon, Reading, fit_lexicon
from jaxgen.rog.text import sentences
from jaxgen.rog.text.encoder import TextEncoder
from jaxgen.rog.text.grammar import Step, clauses_of, is_a_name, is_negated, parse

ACTIONS = (
    "walk", "hurry", "sit", "stand", "grasp", "lift", "carry", "put", "overhead", "push", "pull",
    "turn", "face", "open", "close", "wait", "other",
)  # fmt: skip
HANDLING = ("lift", "carry", "put", "overhead", "push", "pull", "turn", "open", "close")

_MOVES = ("walk", "carry", "push", "pull")
_ALIKE = ("grasp", "lift", "carry"), ("walk", "hurry")
_NAMES = {"Y": "surfaces", "R": "rooms", "S": "seats", "C": "containers"}
_EXAMPLES, _UNITS = 450, 96  # Clauses of each action, and the classifier's width.
_SURE = 0.6  # The least odds of a reading that needs no warning.
_HURRIED = 1.4


@functools.cache
def _tables() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(resources.files(__package__).joinpath("clauses.toml").read_text("utf-8"))


def wordings_of(action: str, split: str) -> list[str]:
    """The forms of one clause that ask for an action."""
    own, older = _tables().get(action, {}).get(split, []), list[str]()
    if action in sentences.ACTIONS[1:]:
        older = sentences.wordings()[action][split]
    elif action == "other" and split == "train":
        known = (
            r"(sit|stand (up|beside)|walk|run|open|close|shut|drop|find|sprint|squat|march"
            r"|do no|stare)"
        )
        older = [x for x in sentences.wordings()["others"]["wordings"] if not re.match(known, x)]
    return own + [form for form in older if len(clauses_of(form)) == 1]


def clause_for(random: np.random.Generator, form: str, split: str) -> str:
    """One way to say a form, with names of this split."""
    if random.random() < 0.3:
        form = sentences.with_it(re.sub(r"(?<!of )\bC\b", "X", form) if "X" not in form else form)
    for letter, kind in _NAMES.items():
        form = form.replace(letter, f"the {random.choice(_tables()[kind][split])}")
    return sentences.dress(random, form, sentences.wordings()["objects"][split])


def fit_reader(encoder: TextEncoder) -> Lexicon:
    """The classifier of clauses, from the training split of the model-labelled wordings."""
    random, groups = np.random.default_rng(0), []
    for action in ACTIONS:
        forms = np.resize(wordings_of(action, "train"), _EXAMPLES * (1 + (action == "other")))
        texts = [clause_for(random, str(form), "train") for form in forms]
        texts += sentences.wordings()["others"]["text"] * (action == "other")
        groups.append(encoder.read([parse(clauses_of(text)[-1])[1] for text in texts]))
    return fit_lexicon(groups[:-1], groups[-1], features=1, units=_UNITS)


def _is_one(grasped: str, handled: str) -> bool:
    """Whether a grasp is of what the next clause handles, or of a part of it."""
    part = re.search(r"^$|\b(hands?|handles?|knob|edges?|sides?|back|top|rim|it)$", grasped)
    return bool(part) or handled in ("", "it", "them") or grasped.split()[-1] in handled.split()


def _merged(steps: Sequence[Step]) -> list[Step]:
    """A grasp or a stoop is part of the handling that follows it."""
    merged = list[Step]()
    for step in reversed(steps):
        later = merged[-1] if merged else Step("")
        if step.words in ("go", "come", "goes") and later.words:  # As in "go and get it".
            continue
        if step.action != "grasp":
            merged.append(step)
        elif (
            later.action in HANDLING and later.action != "put" and _is_one(step.thing, later.thing)
        ):
            thing = step.thing if later.thing in ("", "it") and "hand" not in step.thing else ""
            merged[-1] = dataclasses.replace(
                later, thing=thing or later.thing, hands=later.hands or step.hands
            )
        else:
            merged.append(dataclasses.replace(step, action="lift" if step.thing else "other"))
    return merged[::-1]


def _is_thing(name: str) -> bool:
    return bool(name) and not re.search(r"\b(body|spot|place)$", name)


def steps_in(text: str, lexicon: Lexicon, read: Callable[[str], Reading]) -> list[Step]:
    """Every clause gives a step. One that asks for no known action has the action "other"."""
    clauses, steps, verb = clauses_of(text), list[Step](), ""
    require(bool(clauses), 'the text has no words; say what the person does, such as "Sit down."')
    for clause in clauses:
        step, core = parse(f"{verb} {clause}" if verb and is_a_name(clause) else clause)
        if not any(map(str.isalpha, core)):
            steps.append(step)
            continue
        odds, verb = lexicon.odds(read(core)), core.split()[0]
        action = "other" if is_negated(clause) else ACTIONS[odds.argmax()]
        alike = next((kin for kin in _ALIKE if action in kin), (action,))
        sure = odds[np.isin(ACTIONS, alike)].sum() >= _SURE
        step = dataclasses.replace(step, action=action, sure=bool(sure))
        if action in ("lift", "put") and (step.metres or step.way in ("left", "right")):
            step = dataclasses.replace(step, action="carry" if "high" not in core else action)
        if (
            action == "face"
            and verb.startswith(("turn", "rotat", "spin"))
            and _is_thing(step.thing)
        ):
            step = dataclasses.replace(step, action="turn")
        if action == "hurry":
            step = dataclasses.replace(
                step, action="walk", speed=_HURRIED, manner=(*step.manner, verb)
            )
        steps.append(step)
    return _merged(steps)


def doubts_of(step: Step) -> list[str]:
    """Warnings of what was not understood."""
    if step.action == "other":
        return [f'"{step.words}" is no action that jaxgen knows, so it is left out']
    unsure = [f'"{step.words}" is read as "{step.action}", which is a guess'] * (not step.sure)
    return unsure + [left_out(step, words) for words in (*step.manner, *_unused(step))]


def _unused(step: Step) -> list[str]:
    """The numbers and directions that mean nothing for its action."""
    moves, turns = step.action in _MOVES, step.action in ("turn", "face")
    lasts = moves or step.action in ("wait", "sit", "lift", "overhead")
    single = step.action in ("open", "close") and step.hands == "both"
    told = {
        f"{step.metres or 0:g} m": step.metres and not moves,
        f"{step.seconds or 0:g} s": step.seconds and not (lasts and not step.metres),
        f"{step.degrees or 0:g} degrees": step.degrees and not turns,
        step.way: step.way in ("left", "right") and not (moves or turns),
        "around": step.way == "around" and step.action == "walk",
        "with both hands": single,
    }
    return [words for words, spare in told.items() if spare]


def left_out(step: Step, words: str) -> str:
    return f'in "{step.words}", "{words}" is not followed'
