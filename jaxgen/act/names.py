"""Find a scene's rooms, objects and moving parts by the words that people use for them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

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

_IDLE = {"nearest", "closest", "same", "own"}


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def is_room(name: str) -> bool:
    return any(re.search(rf"\b({words})( \d+)?$", _plain(name)) for words in _ROOMS)


def rooms_named(name: str, types: Sequence[str]) -> list[int]:
    """Rooms are counted from 0: "room 3" among all, and "bedroom 1" among the bedrooms."""
    plain, number = re.fullmatch(r"(.*?)(?: (\d{1,6}))?", _plain(name)).groups()  # type: ignore[union-attr]
    kinds = next((x for words, x in _ROOMS.items() if re.search(rf"\b({words})$", plain)), ())
    found = [i for i, kind in enumerate(types) if plain in ("room", _plain(kind))]
    found = found or [i for i, kind in enumerate(types) if kind in kinds]
    found = found if number is None else found[int(number) : int(number) + 1]
    have = ", ".join(sorted(set(types)))
    require(bool(found), f"the scene has no {name}; its rooms are: {have}")
    return found


class Found(NamedTuple):
    """The objects that a name may mean, and the words of it that pick a part, or nothing."""

    objects: list["physcene.SceneObject"]
    parts: list[str]
    unused: list[str]


def _matching(words: Sequence[str], objects: Sequence["physcene.SceneObject"]) -> list:
    name = " ".join(words)
    forms = name, name.removesuffix("s"), name.removesuffix("es")
    found = [item for item in objects if _plain(item.id) == name]
    found = found or [item for item in objects if _plain(item.category) in forms]
    for pattern in (*map(re.escape, forms), *(_OTHER_NAMES.get(x, "$^") for x in forms)):
        found = found or [x for x in objects if re.search(rf"\b({pattern})$", _plain(x.category))]
    return found


def objects_named(name: str, objects: Sequence["physcene.SceneObject"]) -> Found:
    """By id, by category or its last word, or by another common name."""
    if exact := [item for item in objects if name in (item.id, item.category)]:
        return Found(exact, [], [])
    words = [word for word in _plain(name).split() if word not in _IDLE | {"s"}]
    spans = [
        (a, a + n) for n in range(min(len(words), 5), 0, -1) for a in range(len(words) - n, -1, -1)
    ]
    # In "fridge door" the object is the fridge.
    for start, stop in sorted(spans, key=lambda span: words[slice(*span)] == ["door"]):
        rest = words[:start] + words[stop:]
        parts = [word for word in rest if word.removesuffix("s") in (*PARTS, *SIDES)]
        if set(words[stop:]) <= set(parts) and (found := _matching(words[start:stop], objects)):
            return Found(
                found, [x.removesuffix("s") for x in parts], [x for x in rest if x not in parts]
            )
    parts = [word.removesuffix("s") for word in words if word.removesuffix("s") in (*PARTS, *SIDES)]
    found = [
        x
        for x in objects
        if any(link.name.startswith(tuple(parts[-1:])) for link in x.built.moving)
    ]
    have = sorted({item.category for item in objects})
    hint = suggestion("_".join(words), have)
    require(bool(found), f"the scene has no {name}{hint}; it has: {', '.join(have)}")
    return Found(found, parts, [word for word in words if word.removesuffix("s") not in parts])
