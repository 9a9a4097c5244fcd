"""The actions that the shipped model knows, and model-labelled sentences that ask for them."""

import functools
import re
import tomllib
from collections.abc import Callable, Sequence
from importlib import resources
from typing import Literal

import numpy as np

from jaxgen.errors import require

ACTIONS = ("lift", "overhead", "push", "pull", "turn")
SPLITS = ("train", "validation", "test")

# What tells OMOMO's sentences apart, with X for the object. The first match wins.
_OMOMO = (
    (r"kick|upside down|release the hands", None),  # a foot at work, a flip, a push and a pull
    (r"lift the X (above|over) your head", "overhead"),
    (r"(pull|drag) the X(,| and) .* back down", "pull"),
    (r"push the X, .* back down", "push"),
    (r"^hold .*turn .* around|^lift the X, .*(rotat|orientation)", "turn"),
    (r"lift the X, move the X", "lift"),
)

_ADJECTIVES = (
    *("big", "small", "large", "little", "heavy", "light", "tall", "long", "round", "square"),
    *("wooden", "metal", "plastic", "red", "blue", "white", "black", "old", "empty", "bulky"),
)
_ARTICLES = ("the",) * 6 + ("a", "a", "this", "that", "my", "")
_ADVERBS = ("slowly", "carefully", "quickly", "gently")
_REQUESTS = ("please {}", "{}, please", "can you {}", "could you please {}", "now {}", "go and {}")
_SUBJECTS = ("a person", "the person", "someone", "a man", "a woman", "he", "she", "a worker")
_VERB = re.compile(r"(^|, then |, | and )(\w+)")
_DOUBLING = re.compile(r"^[^aeiou]*(qu)?[aeiou][bgmnpt]$|^(propel|transfer)$")


def action_of(sentence: str, object_name: str) -> str | None:
    """The action of one of OMOMO's sentences; None for a kick or anything else not in `ACTIONS`.

    This labels training clips. It doesn't understand free text, and sampling never calls it.
    """
    masked = sentence.lower().replace(f"the {object_name.lower()}", "the X")
    return next((action for pattern, action in _OMOMO if re.search(pattern, masked)), None)


@functools.cache
def wordings() -> dict[str, dict[str, list[str]]]:
    """Each action's wordings, and under `objects` the object names, by split."""
    return tomllib.loads(resources.files(__package__).joinpath("wordings.toml").read_text("utf-8"))


def _present(verb: str) -> str:
    return re.sub(r"(?<=r)y$", "ie", verb) + ("es" if verb.endswith(("s", "h", "o")) else "s")


def _progressive(verb: str) -> str:
    return (verb + verb[-1] if _DOUBLING.match(verb) else verb.removesuffix("e")) + "ing"


def _narrate(wording: str, inflect: Callable[[str], str]) -> str:
    """An imperative as said of someone else: "lifts X over their head"."""
    text = _VERB.sub(lambda match: match[1] + inflect(match[2]), wording)
    for second, third in (("yourself", "themselves"), ("your", "their"), ("you can", "they can")):
        text = text.replace(second, third)
    return text.replace("you", "them")


def _dress(random: np.random.Generator, wording: str, name: str, *, terse: bool) -> str:
    """One of the many ways to say `wording` of the object `name`."""

    def pick(options: Sequence[str]) -> str:
        return options[random.integers(len(options))]

    def chance(probability: float) -> bool:
        return random.random() < probability

    if chance(0.3):
        name = f"{pick(_ADJECTIVES)} {name}"
    thing = re.sub(r"^a (?=[aeiou])", "an ", f"{pick(_ARTICLES)} {name}").strip()
    if terse:
        # English says "pick it up", never "pick up it".
        wording = re.sub(r"\b(up|around) X", r"X \1", wording)
        thing = "" if re.fullmatch(r"\w+ X( \w+)?", wording) and chance(0.5) else "it"
    voice = random.random()
    if voice < 0.2:
        wording = f"{pick(_SUBJECTS)} {_narrate(wording, _present)}"
    elif voice < 0.3:
        wording = f"{pick(_SUBJECTS)} is " * chance(0.6) + _narrate(wording, _progressive)
    elif voice < 0.42:
        wording = pick(_REQUESTS).format(wording)
    elif voice < 0.5:
        wording = pick(("{1} {0}", "{0} {1}")).format(wording, pick(_ADVERBS))
    text = " ".join(wording.replace("X", thing).split()).replace(" ,", ",")
    return (text.capitalize() if chance(0.6) else text) + "." * chance(0.55)


def sentences(
    action: str, *, split: Literal["train", "validation", "test"], count: int, seed: int = 0
) -> list[str]:
    """`count` sentences that ask for `action`. A larger count only adds to the list.

    No two splits share a wording or an object name. Wordings take turns, so each appears once
    before any appears twice.
    """
    require(action in ACTIONS, f"unknown action {action!r}; choose from {', '.join(ACTIONS)}")
    require(split in SPLITS, f"unknown split {split!r}; choose from {', '.join(SPLITS)}")
    random = np.random.default_rng([seed, ACTIONS.index(action), SPLITS.index(split)])
    forms, names = random.permutation(wordings()[action][split]), wordings()["objects"][split]
    result = []
    for index in range(count):
        wording = str(forms[index % len(forms)])
        # Held-out sentences always name their object. Short wordings most often go without.
        terse = split == "train" and random.random() < (0.3 if wording.count(" ") < 3 else 0.08)
        result.append(_dress(random, wording, str(random.choice(names)), terse=terse))
    return result
