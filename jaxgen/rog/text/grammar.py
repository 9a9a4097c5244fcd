"""Cut a text into clauses, and take from each its numbers, hands, directions and phrases.

Which action a clause asks for is left to the text encoder.
"""

import dataclasses
import math
import re
import unicodedata
from collections.abc import Iterator

from jaxgen.errors import require

MAX_STEPS, MAX_LETTERS = 100, 20_000

TURNS = {"left": math.pi / 2, "right": -math.pi / 2} | dict.fromkeys(
    ("back", "backward", "around"), math.pi
)
"""Radians from straight ahead to each way."""

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS: dict[str, float] = {
    **{word: i for i, word in enumerate(f"{_ONES} fifteen sixteen seventeen eighteen".split())},
    **{word: 20 + 10 * i for i, word in enumerate(_TENS.split())},
    "nineteen": 19, "a hundred": 100, "half an?": 0.5, "a couple of": 2, "an?": 1,
}  # fmt: skip
_UNITS = {
    "m|met(re|er)s?": ("metres", 1.0), "cm|centimet(re|er)s?": ("metres", 0.01),
    "ft|f(ee|oo)t": ("metres", 0.3048), "yards?": ("metres", 0.9144),
    "inch(es)?": ("metres", 0.0254), "steps?|paces?": ("metres", 0.6),
    "s|secs?|seconds?": ("seconds", 1.0), "mins?|minutes?": ("seconds", 60.0),
    "degrees?|°": ("degrees", 1.0),
}  # fmt: skip
_WORD = "|".join(_NUMBERS)
_AMOUNT = re.compile(
    r"(?<![\w.])(?<!with )(?:(?:for|by|through|about|around|roughly|exactly|another) )*"
    rf"(?P<count>\d*[.,]?\d+|(?:{_WORD})(?:[ -](?:{_ONES.replace(' ', '|')}))?(?= ))"
    rf"(?P<half> plus a half)? ?(?P<unit>{'|'.join(_UNITS)})(?!\w)"
)
_OWN = "(?:(?:your|his|her|their|my|the|a|just|only) )*"
_HANDS = re.compile(
    rf"\b(?:with|using|in) {_OWN}(left|right|one|single|both|two)? ?(?:of {_OWN})?(?:hand|arm)s?\b"
    r"|\b(left|right|one|single|two)[ -]handed(?:ly)?\b"
)
_AFTER_WAY = "(?=$| (?:to|toward|towards|onto|on|into|in|from|along|across|with|by|turn|again)\\b)"
_WAYS = {
    "left": rf"(?:(?:to|towards?) {_OWN})?(?:left(?:wards?)?|(?:anti|counter)-?clockwise)",
    "right": rf"(?:(?:to|towards?) {_OWN})?(?:right(?:wards?)?|clockwise)",
    "forward": "forwards?|(?:straight )?ahead|straight(?: on)?|onwards?",
    "backward": "backwards?",
    "back": "back",
    "around": "a?round|about|the other way|(?:half|u)[ -]turn|about-face",
}
_SPEEDS = {
    r"(very )?(slowly|leisurely|carefully|gently|calmly)|with care": 0.65,
    r"(very )?(quickly|fast|briskly|swiftly|rapidly|hurriedly)": 1.3,
}
_FILLER = re.compile(
    r"\b(please|then|now|next(?! to)|first(?! \w+$)|finally|lastly|afterwards?|for me|if you can"
    r"|right now|once|(can|could|would) you|a (little|bit)( way| bit)?$|a few (steps|paces)"
    r"|for a (while|moment|bit|few \w+)|a (short|long) (way|distance))\b"
)
_SUBJECT = re.compile(
    r"^((an?|the|my|this|our) (person|man|woman|worker|character|human|figure|boy|girl|guy)"
    r"|someone|somebody|s?he|they|i|you|we)( (is|are|am|should|will|must))? "
)
_PREPOSITION = re.compile(
    r" (on top of|in front of|out of|(?:next|close) to|away from|as far as|on to|onto|into|inside"
    r"|upon|towards?|to|on|in|at|by|beside|near|from|off(?: of)?|of|for|with(?:out)?|using|like|as"
    r"|across|along|through|over|above|under|behind|past|around|round|until|so|against|between)"
    r"(?= (?!(?:to|towards?|on|onto|into|in|at|from|with|for|by|of)\b)\w)"
)
_PARTICLES = (
    "up|down|out|in|off|over|away|open|shut|closed|along|aside|again|there|here|wide|on|inside"
)
_ARTICLES = "the|an?|this|that|my|your|his|her|their|some|its|all"
_MANNER = re.compile(
    r"\b(\w{3,}(?<!fami|.jel|.bel|.dol|semb|supp|..li)ly|twice|\w+ times|hard|sideways|upside down"
    r"|half ?way( open)?|ajar|cross-legged|back plus forth)\b"
)
_NEGATION = re.compile(r"\b(not|never|don'?t|doesn'?t|without \w+ing|instead|unless|if|or)\b")
_BREAK = re.compile(
    r"[;!?\n]|\.(?!\d)|,(?!\d)|(?<!\d),|&|\b(?:and|then|but|after (?:that|which))\b"
)


@dataclasses.dataclass(frozen=True)
class Step:
    """One clause. `thing` is its object, or "it", and `phrases` are pairs such as ("on", "table").

    `hands` is "left", "right", "one" or "both". `way` is "left", "right", "forward", "backward",
    "back" or "around". `speed` multiplies the pace. `manner` holds words that nothing follows.
    """

    words: str
    action: str = "other"
    thing: str = ""
    phrases: tuple[tuple[str, str], ...] = ()
    hands: str = ""
    way: str = ""
    metres: float | None = None
    seconds: float | None = None
    degrees: float | None = None
    speed: float = 1.0
    manner: tuple[str, ...] = ()
    sure: bool = True

    def turn(self, usual: float) -> float:
        """The radians that it asks for, anticlockwise, or else `usual`."""
        usual = TURNS.get(self.way, usual)
        return math.copysign(math.radians(self.degrees), usual) if self.degrees else usual


def _ordered(clause: str) -> list[str]:
    """In the order of time."""
    first, *rest = re.split(r"\b(before|after(?! you$)|while|whilst)\b", clause, maxsplit=1)
    if not rest or rest[0].startswith("whil"):
        return [clause]
    return [first, rest[1]] if rest[0] == "before" else [rest[1], first]


def clauses_of(text: str) -> list[str]:
    """
    >>> clauses_of("1. Before sitting, pull the chair 0.5 m. Wait and go, then stop!")
    ['pull the chair 0.5 m', 'sitting', 'wait', 'go', 'stop']
    """
    require(len(text) <= MAX_LETTERS, f"the text is over the limit of {MAX_LETTERS:,} letters")
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'").lstrip("\ufeff")
    text = re.sub(r"(?m)^[ \t]*(\d+[.)]|[-*•])[ \t]|[\"()\u201c\u201d]", " ", text)
    text = re.sub(r"\band (a half|forth)\b", r"plus \1", text)
    text = re.sub(r"(^|[.\n]) *before ([^,.]+),((?:[^.]|\.\d)+)", r"\1\3, \2", text)
    parts = (" ".join(x.split()) for part in _BREAK.split(text) for x in _ordered(part))
    clauses = [x for x in parts if any(map(str.isalpha, _FILLER.sub("", x)))]
    require(len(clauses) <= MAX_STEPS, f"{len(clauses)} steps are over the limit of {MAX_STEPS}")
    return clauses


def _count(words: str) -> float:
    if words[-1].isdigit():
        return float(re.sub(r",(?=\d{3}$)", "", words).replace(",", "."))
    whole = [value for word, value in _NUMBERS.items() if re.fullmatch(word, words)]
    return whole[0] if whole else sum(_NUMBERS.get(word, 0) for word in re.split("[ -]", words))


def _amounts(clause: str) -> Iterator[tuple[str, float]]:
    for found in _AMOUNT.finditer(clause):
        name, factor = next(x for unit, x in _UNITS.items() if re.fullmatch(unit, found["unit"]))
        yield name, factor * (_count(found["count"]) + 0.5 * bool(found["half"]))


def _name(words: str) -> str:
    """Without articles, or the particles of a verb."""
    bare = re.sub(rf"^((({_PARTICLES}|{_ARTICLES}|hold of) )*)|( ({_PARTICLES}))*$", "", words)
    return "" if re.fullmatch(f"{_PARTICLES}|yourself|\\w+sel(f|ves)", bare) else bare


def parse(clause: str) -> tuple[Step, str]:
    """A step with no action yet, and the words from which to read that.

    >>> step, words = parse("slowly carry a red mug 2 m to the left onto a desk with one hand")
    >>> step.thing, step.phrases, step.metres, step.way, step.hands, words
    ('red mug', (('onto', 'desk'),), 2.0, 'left', 'one', 'carry a red mug to the left onto a desk')
    """
    fields: dict = dict(_amounts(clause))
    rest = re.sub(rf"\b(takes?|taking) (?=({_WORD}|\d+|a few) (step|pace))", "walk ", clause)
    rest = _AMOUNT.sub("", rest)
    if hands := _HANDS.search(rest):
        word = hands[1] or hands[2] or ""
        fields["hands"] = {"single": "one", "two": "both"}.get(word, word)
    rest = _HANDS.sub("", rest)
    for pattern, speed in _SPEEDS.items():
        rest, count = re.subn(rf"\b({pattern})\b", "", rest)
        fields |= {"speed": speed} if count else {}
    rest, *meanwhile = re.split(r"(?<=\w) (?=whil(?:e|st) |where )", rest, maxsplit=1)
    rest = _SUBJECT.sub("", " ".join(_FILLER.sub("", " ".join(rest.split())).split()))
    manner = (
        *(found[0] for found in _MANNER.finditer(rest)),
        *(x for x in meanwhile if x[:5] != "where" or " back" not in rest),
    )
    core = rest = " ".join(_MANNER.sub("", rest).split())
    for way, pattern in _WAYS.items():
        rest, count = re.subn(rf" (?:{pattern}){_AFTER_WAY}", "", rest)
        fields = ({"way": way} if count else {}) | fields
    if re.fullmatch(r"(side)?step(s|ping)?", rest) and "way" in fields:
        fields = {"metres": 0.6} | fields
    head, *tail = _PREPOSITION.split(rest)
    phrases = tuple(
        (word, _name(name.strip())) for word, name in zip(tail[::2], tail[1::2], strict=True)
    )
    thing = _name(re.sub(r" back\b", "", head).partition(" ")[2])
    return Step(clause, thing=thing, phrases=phrases, manner=manner, **fields), core


def is_negated(clause: str) -> bool:
    """Whether it forbids something, or leaves a choice."""
    return bool(_NEGATION.search(_FILLER.sub("", clause)))


def is_a_name(clause: str) -> bool:
    """Whether it only names one more thing, as in "the mug and the book"."""
    return bool(re.match(f"({_ARTICLES}) ", clause)) and not _SUBJECT.match(clause)
