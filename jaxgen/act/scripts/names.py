"""Find a scene's rooms, objects and moving parts by the words that people use for them."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from jaxgen import physcene
from jaxgen.errors import require
from jaxgen.io.documents import suggestion

_ROOMS = {
    "bedroom|bed room|guest room": ("bedroom", "studio"),
    "living ?room|lounge|sitting room|family room": ("living_room", "living_kitchen", "studio"),
    "kitchen(ette)?": ("kitchen", "living_kitchen", "studio"),
    "bath ?room|wc|washroom|restroom": ("bathroom",),
    "dining (room|area)": ("dining_room",),
    "office|study": ("office",),
    "hall(way)?|corridor|entrance|lobby": ("hall",),
    **{name.replace("_", " "): (name,) for name in ("living_kitchen", "studio", "garage", "deck")},
    "balcony|terrace": ("deck",),
    r"room \d+": (),
}
_OTHER_NAMES = {
    "couch": "sofa", "settee": "sofa", "tv": "television", "refrigerator": "fridge",
    "freezer": "fridge", "closet": "wardrobe", "cupboard": "cabinet|counter top|wardrobe",
    "cabinet": "cabinet|counter top", "counter": "counter top", "countertop": "counter top",
    "worktop": "counter top", "shelf": "shelf|shelving unit", "shelves": "shelf|shelving unit",
    "bookshelf": "shelving unit", "bookcase": "shelving unit", "oven": "stove", "cooker": "stove",
    "armchair": "arm chair", "bin": "garbage can", "trash can": "garbage can", "basin": "sink",
    "bedside table": "nightstand", "night stand": "nightstand", "chest of drawers": "dresser",
    "remote": "remote control", "cushion": "pillow", "computer": "laptop|monitor", "loo": "toilet",
    "bath": "bathtub", "tub": "bathtub", "washer": "washing machine", "cup": "cup|mug",
    "mug": "mug|cup", "glass": "cup", "seat": "chair|sofa|stool|bench", "plant": "plant|succulent",
    "photo": "photo frame", "painting": "picture", "carpet": "rug", "mobile": "cell phone",
    "table": "table|desk", "milk": "milk carton", "cereal": "cereal packet", "soap": "soap bottle",
}  # fmt: skip
PARTS = ("door", "drawer", "lid")
SIDES = {
    "top": (2, 1),
    "upper": (2, 1),
    "bottom": (2, -1),
    "lower": (2, -1),
    "left": (1, -1),
    "right": (1, 1),
}
"""The axis of a piece along which each word picks a part, and which way."""

OTHER = ("other", "another", "next")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
T = TypeVar("T")
_IDLE = {"nearest", "closest", "same", "own"}


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def is_room(name: str) -> bool:
    return any(re.search(rf"\b({words})( \d+)?$", _plain(name)) for words in _ROOMS)


def _counted(found: list[T], words: Sequence[str]) -> list[T]:
    """All of them, or the one that a word such as "second" picks."""
    places = [_ORDINALS.index(word) for word in words if word in _ORDINALS]
    return found[places[0] : places[0] + 1] if places else found


def rooms_named(name: str, types: Sequence[str]) -> list[int]:
    """Rooms are counted from 0: "room 3" among all, and "bedroom 1" among the bedrooms."""
    *words, last = _plain(name).split() or [""]
    number, plain = (last, " ".join(words)) if last.isdecimal() else ("", _plain(name))
    kinds = next((x for words, x in _ROOMS.items() if re.search(rf"\b({words})$", plain)), ())
    found = [i for i, kind in enumerate(types) if plain in ("room", _plain(kind))]
    found = found or [i for i, kind in enumerate(types) if kind in kinds]
    found = found[int(number) : int(number) + 1] if number else _counted(found, words)
    have = ", ".join(sorted(set(types)))
    require(bool(found), f"the scene has no {name}; its rooms are: {have}")
    return found


def unread_in_room(name: str) -> str:
    """The words of a room's name that choose nothing, such as "master"."""
    bare = re.sub(rf"\b({'|'.join(_ROOMS)})( \d+)?$", "", _plain(name))
    return " ".join(x for x in bare.split() if x not in (*_ORDINALS, *OTHER, *_IDLE))


class Found(NamedTuple):
    """The objects that a name means, and those `alike` that it may mean too. Of its other words,
    `parts` pick a part, and the rest are `unused`."""

    objects: list["physcene.SceneObject"]
    alike: list["physcene.SceneObject"]
    parts: list[str]
    unused: list[str]


def _matching(words: Sequence[str], objects: Sequence["physcene.SceneObject"]) -> tuple[list, list]:
    name = " ".join(words)
    if found := [item for item in objects if _plain(item.id) == name]:
        return found, []
    forms = name, name.removesuffix("s"), name.removesuffix("es")
    pattern = "|".join([*map(re.escape, forms), *(_OTHER_NAMES.get(x, "$^") for x in forms)])
    alike = [item for item in objects if re.search(rf"\b({pattern})$", _plain(item.category))]
    return [item for item in alike if _plain(item.category) in forms] or alike, alike


def objects_named(name: str, objects: Sequence["physcene.SceneObject"]) -> Found:
    """By id, by category or its last word, or by another common name."""
    if exact := [item for item in objects if name == item.id]:
        return Found(exact, [], [], [])
    words = [word for word in _plain(name).split() if word not in _IDLE | {"s"}]
    picks = [word.removesuffix("s") if word[:-1] in PARTS else word for word in words]
    spans = [
        (a, a + n) for n in range(min(len(words), 5), 0, -1) for a in range(len(words) - n, -1, -1)
    ]
    # In "fridge door" the object is the fridge.
    for start, stop in sorted(spans, key=lambda span: picks[slice(*span)] == ["door"]):
        rest, (found, alike) = picks[:start] + picks[stop:], _matching(words[start:stop], objects)
        if found and {*picks[stop:]} <= {*PARTS, *SIDES, "middle"}:
            break
    else:
        rest, alike, kind = picks, [], tuple(x for x in picks[-1:] if x in PARTS)
        found = [x for x in objects if any(link.name.startswith(kind) for link in x.built.moving)]
    have = sorted({item.category for item in objects})
    hint, found = suggestion("_".join(words), have), _counted(found, rest)
    require(bool(found), f"the scene has no {name}{hint}; it has: {', '.join(have)}")
    parts = [word for word in rest if word in (*PARTS, *SIDES)]
    counted = any(word in _ORDINALS for word in rest)
    return Found(
        found, alike * (not counted), parts, [x for x in rest if x not in (*parts, *_ORDINALS)]
    )
