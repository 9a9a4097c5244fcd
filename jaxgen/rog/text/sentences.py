"""The actions that the shipped model knows, and model-labelled sentences that ask for them."""

import functools
import re
import tomllib
from collections.abc import Callable, Sequence
from importlib import resources
from typing import Literal

import numpy as np

from jaxgen.errors import require

COMMANDS = {
    "lift": "Pick up the {}.",
    "overhead": "Lift the {} over your head.",
    "push": "Push the {}.",
    "pull": "Pull the {}.",
    "turn": "Turn the {}.",
}
"""Each action's plainest sentence, with a gap for the object's name."""

ACTIONS = tuple(COMMANDS)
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
    """The tables of `wordings.toml`: one an action and `objects`, by split; `others`; `filler`."""
    return tomllib.loads(resources.files(__package__).joinpath("wordings.toml").read_text("utf-8"))


def _present(verb: str) -> str:
    ending = "es" if re.search("(s|[cs]h|o|x)$", verb) else "s"
    return re.sub(r"(?<=[^aeo])y$", "ie", verb) + ending


def _progressive(verb: str) -> str:
    verb = re.sub("ie$", "y", verb)
    return (verb + verb[-1] if _DOUBLING.match(verb) else verb.removesuffix("e")) + "ing"


def _narrate(wording: str, inflect: Callable[[str], str]) -> str:
    """An imperative as said of someone else: "lifts X over their head"."""
    text = _VERB.sub(lambda match: match[1] + inflect(match[2]), wording)
    for second, third in (("yourself", "themselves"), ("your", "their"), ("you can", "they can")):
        text = text.replace(second, third)
    return text.replace("you", "them")


def _pick(random: np.random.Generator, options: Sequence[str]) -> str:
    return options[int(random.integers(len(options)))]


def _pad(random: np.random.Generator, wording: str, *, travels: bool) -> str:
    """`wording`, sometimes with an opening, a destination or an ending that changes no action."""
    filler = wordings()["filler"]
    if travels and re.fullmatch(r"\w+ X( \w+)?", wording) and random.random() < 0.45:
        wording += f" {_pick(random, filler['paths'])} {_pick(random, filler['places'])}"
    if " and " not in wording and random.random() < 0.3:
        opening = _pick(random, filler["openings"])
        wording = f"{opening} and {with_it(wording) if 'X' in opening else wording}"
    if random.random() < 0.25:
        wording += f" {_pick(random, filler['endings'])}"
    return wording


def with_it(wording: str) -> str:
    # English says "pick it up", never "pick up it".
    return re.sub(r"\b(up|around|away|back|off|over) X", r"X \1", wording).replace("X", "it")


def dress(random: np.random.Generator, wording: str, names: Sequence[str]) -> str:
    """One of the many ways to say `wording` of one of the objects in `names`."""
    name = _pick(random, names)
    if random.random() < 0.3:
        name = f"{_pick(random, _ADJECTIVES)} {name}"
    thing = re.sub(r"^a (?=[aeiou])", "an ", f"{_pick(random, _ARTICLES)} {name}").strip()
    voice, subject = random.random(), _pick(random, _SUBJECTS)
    if voice < 0.2:
        wording = f"{subject} {_narrate(wording, _present)}"
    elif voice < 0.3:
        wording = _pick(random, (f"{subject} is ", "")) + _narrate(wording, _progressive)
    elif voice < 0.42:
        wording = _pick(random, _REQUESTS).format(wording)
    elif voice < 0.5:
        wording = _pick(random, ("{1} {0}", "{0} {1}")).format(wording, _pick(random, _ADVERBS))
    text = wording.replace("X", thing)
    return (text.capitalize() if random.random() < 0.6 else text) + _pick(random, (".", ""))


def _training_sentence(random: np.random.Generator, wording: str, *, travels: bool) -> str:
    short = re.fullmatch(r"\w+ (up X|X|X (up|around|overhead|forward|back))", wording)
    if random.random() < (0.3 if short else 0.04):
        bare = short and random.random() < 0.5
        wording = wording.replace(" X", "") if bare else with_it(wording)
    else:
        padded = _pad(random, wording, travels=travels)
        wording = wording if padded in _held_out() else padded
    return dress(random, wording, wordings()["objects"]["train"])


@functools.cache
def _held_out() -> set[str]:
    return {form for a in ACTIONS for split in SPLITS[1:] for form in wordings()[a][split]}


def _take_turns(random: np.random.Generator, forms: Sequence[str], count: int) -> list[str]:
    order = random.permutation(len(forms))
    return [forms[order[index % len(forms)]] for index in range(count)]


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
    forms = _take_turns(random, wordings()[action][split], count)
    if split == "train":
        travels = action not in ("overhead", "turn")
        return [_training_sentence(random, form, travels=travels) for form in forms]
    return [dress(random, form, wordings()["objects"][split]) for form in forms]


def other_sentences(*, count: int, seed: int = 0) -> list[str]:
    """`count` training sentences that ask for none of `ACTIONS`: kicks, dances, news, nonsense."""
    random = np.random.default_rng([seed, len(ACTIONS)])
    others = wordings()["others"]
    forms = _take_turns(random, others["wordings"] + others["text"], count)
    return [
        f if f in others["text"] else _training_sentence(random, f, travels=False) for f in forms
    ]
