"""The types of room that a plan may name, and what a model that lacks one takes in its place."""

import collections
from collections.abc import Iterable, Sequence

from jaxgen.errors import Notify
from jaxgen.io.documents import suggestion
from jaxgen.physcene.plans.findings import counted
from jaxgen.physcene.plans.words import EMPTY, room_type_of

FURNISHED = (
    "bedroom", "living_room", "kitchen", "bathroom", "dining_room", "office", "hall",
    "living_kitchen", "studio",
)  # fmt: skip
PASSAGES = ("hall", "hallway", "corridor", "landing", "entrance")
"""Types of room that a house leaves empty, unless the model knows halls."""

_NEAREST = {
    "dining_room": ("living_room",),
    "office": ("bedroom",),
    "studio": ("bedroom",),
    "living_kitchen": ("kitchen", "living_room"),
    "kitchen_living": ("living_kitchen", "living_room"),
}


def _meant(room: str | None) -> str | None:
    return room if room is None or room in (*_NEAREST, *EMPTY) else room_type_of(room) or room


def nearest_type(room: str | None, known: Sequence[str]) -> str | None:
    """The type as which a model that knows these furnishes a room; its own if there is no nearer.

    >>> nearest_type("study", ["bedroom"]), nearest_type("study", ["bedroom", "office"])
    ('bedroom', 'office')
    """
    names = (room, meant := _meant(room), *_NEAREST.get(meant or "", ()))
    return next((name for name in names if name in known), room)


def is_empty_type(room: str | None) -> bool:
    """Whether a type is a garage, a closet or another that no shipped model furnishes."""
    return room is not None and _meant(room) not in (*FURNISHED, *_NEAREST)


def stays_empty(room: str | None, known: Sequence[str], *, alone: bool = False) -> bool:
    """Whether a room of this type is left unfurnished. A misspelt type is not, but is refused.

    So is any type that is not known, if the room is `alone` and no part of a house.
    """
    if room is None or nearest_type(room, known) in known:
        return False
    if _meant(room) in (EMPTY if alone else (*EMPTY, "hall")):
        return True
    return not (alone or _meant(room) in FURNISHED or suggestion(room, known))


def note_unknown_types(rooms: Iterable[str | None], known: Sequence[str], notify: Notify) -> None:
    """Say once for each type that the model lacks what became of its rooms."""
    counts = collections.Counter(rooms)
    bare = [room for room in counts if _meant(room) in EMPTY and room not in known]
    if bare:
        kinds = ", ".join(f"{room} ({counts[room]})" for room in bare)
        notify(f"these types of room get no furniture: {kinds}")
    for room in (room for room in counts if room not in bare):
        nearest, some = nearest_type(room, known), counted(counts[room], "room")
        if stays_empty(room, known):
            notify(f"this model knows no {room}, so it left {some} empty")
        elif nearest not in (room, _meant(room)) and nearest != "living_kitchen":
            notify(f"this model knows no {room}, so it furnished {some} as {nearest}")
