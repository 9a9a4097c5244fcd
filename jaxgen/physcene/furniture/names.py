"""What the name of a category says about it.

Categories come from a data set or a scene file, so these rules read the words of any snake-case
name: `dining_chair` is a seat as `chair` is.
"""

import re
import unicodedata
from collections.abc import Callable

Rule = Callable[[str], bool]

DECORATION = (
    "wall_cabinet", "range_hood", "ceiling_lamp", "rug", "mirror", "picture", "wall_shelf",
    "wall_lamp",
)  # fmt: skip
"""What lies under the furniture or hangs above it, and so follows from where that stands."""

_LOW_OR_WIDE = {"arm", "lounge", "side", "coffee", "end", "bedside", "night", "console"}
_AGAINST_WALL = {
    "bed", "sofa", "dresser", "wardrobe", "cabinet", "shelf", "bookshelf", "shelving", "stand",
    "nightstand", "desk", "counter", "countertop", "fridge", "toilet", "sink", "machine", "dryer",
    "stove", "dishwasher", "bathtub", "shower",
}  # fmt: skip


def snake_case(name: str) -> str:
    """`"TVStand"` gives `"tv_stand"`, and `"Living room"` gives `"living_room"`.

    >>> snake_case("Canape\\u0301") == "canap\\u00e9"
    True
    """
    name = unicodedata.normalize("NFKC", name)
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def word_forms(name: str) -> tuple[str, ...]:
    """A name's letters, and what those would be if it is a plural.

    >>> word_forms("TV stands")
    ('tvstands', 'tvstand', 'tvstands')
    """
    word = snake_case(name).replace("_", "")
    return word, word.removesuffix("s"), word.removesuffix("es")


def _words(category: str) -> list[str]:
    return category.removesuffix("_top").removesuffix("_unit").split("_")


def _is(category: str, *nouns: str) -> bool:
    words = _words(category)
    return words[-1] in nouns and _LOW_OR_WIDE.isdisjoint(words)


def is_chair(category: str) -> bool:
    return _is(category, "chair")


def is_seat(category: str) -> bool:
    """Chairs and stools, which may tuck under a table. Armchairs may not."""
    return _is(category, "chair", "stool")


def is_table(category: str) -> bool:
    """Tables, desks and counters that a seat fits under."""
    return _is(category, "table", "desk", "counter", "countertop")


def is_bed(category: str) -> bool:
    return _is(category, "bed") and category != "dog_bed"


def hangs_from_ceiling(category: str) -> bool:
    """Ceiling and pendant lamps, which block no floor however low they hang."""
    return not {"ceiling", "pendant", "chandelier"}.isdisjoint(_words(category))


def is_rug(category: str) -> bool:
    """Rugs and mats, which lie under other things and are walked over."""
    return _words(category)[-1] in ("rug", "carpet", "mat", "doormat")


def belongs_at_wall(category: str) -> bool:
    """Beds, sofas, storage, desks and fixtures."""
    return _words(category)[-1] in _AGAINST_WALL and category != "dog_bed"


def is_one_a_room(category: str) -> bool:
    """Fridges, toilets and counters."""
    return _is(category, "fridge", "toilet", "counter", "countertop")
