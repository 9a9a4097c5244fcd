"""Relations as users write them, such as "desk near window", and their exact test."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from jaxgen.errors import InputError, require
from jaxgen.physcene.furniture.names import DECORATION
from jaxgen.physcene.model.standards import AWAY, NEAR
from jaxgen.physcene.model.stock import DOOR, NOTHING, WINDOW, Relations
from jaxgen.physcene.pipeline.control import Counts, known_name
from jaxgen.physcene.pipeline.scenes.footprints import Footprints
from jaxgen.physcene.pipeline.scenes.scene import Scene
from jaxgen.physcene.refine.relations import KINDS

MOST_RELATIONS = 8
_OPENINGS = {"window": WINDOW, "door": DOOR}
_WORDS = {
    "near": ("near to", "near", "next to", "close to", "beside", "by"),
    "away from": ("far away from", "away from", "far from"),
    "facing": ("facing", "faces"),
}
_KIND_OF = {word: kind for kind, words in _WORDS.items() for word in words}
_PHRASE = re.compile(rf"(.+?) ({'|'.join(_KIND_OF)}) (.+)")
_ARTICLES = ("a", "an", "the", "is")
_LONGEST, _SIGHT = 200, 1000.0  # Characters; metres.


class Relation(NamedTuple):
    """A category, one of `KINDS`, and another category, "window" or "door"."""

    subject: str
    kind: str
    target: str

    def __str__(self) -> str:
        return " ".join(self)

    def holds(self, scene: Scene) -> bool:
        """By exact geometry. It holds in a room that lacks either of its two things."""
        objects, plan = [item for item in scene.objects if item.on is None], scene.plan
        shapes = Footprints(objects).polygons()
        ours, theirs = (
            np.flatnonzero([item.category == name for item in objects]) for name in self[::2]
        )
        targets = shapes[theirs]
        if plan and self.target in _OPENINGS:
            edges = plan.window_edges if self.target == "window" else plan.door_edges
            targets, theirs = np.asarray(shapely.linestrings(edges)), np.full(len(edges), -1)
        others, looks = ours[:, None] != theirs, shapes[ours]
        if self.kind == "facing":
            far = -_SIGHT if self.subject == "desk" else _SIGHT
            view = np.array([[0, -NEAR], [far, -NEAR], [far, NEAR], [0, NEAR]])
            looks = np.array([shapely.Polygon(objects[i].in_plan(view)) for i in ours], object)
        if not others.any():
            return True
        least = shapely.distance(looks[:, None], targets)[others].min()
        return bool(
            least >= AWAY if self.kind == "away from" else least <= NEAR * (self.kind == "near")
        )


def words_of(text: str) -> tuple[str, str, str]:
    """The two things of a relation as they were written, with its kind between them.

    >>> words_of("The TV stand is far_from a window.")
    ('tv stand', 'away from', 'window')
    """
    words = re.findall(r"[^\W_]+", text[:_LONGEST].casefold())
    match = _PHRASE.fullmatch(" ".join(word for word in words if word not in _ARTICLES))
    if match is None or len(text) > _LONGEST:
        advice = f"write one like 'desk near window', with {', '.join(KINDS[:-1])} or {KINDS[-1]}"
        raise InputError(f"unknown relation {text!r:.60}; {advice}")
    return match[1], _KIND_OF[match[2]], match[3]


def split(texts: str | Sequence[str]) -> list[tuple[str, str, str]]:
    """`words_of` each relation. Commas and semicolons part them too."""
    joined = texts if isinstance(texts, str) else ",".join(texts)
    parts = [part for part in re.split("[,;]", joined) if part.strip()]
    require(len(parts) <= MOST_RELATIONS, f"there may be {MOST_RELATIONS} relations at most")
    return list(map(words_of, parts))


def _name(given: str, names: Sequence[str]) -> str:
    name = known_name("tv_stand" if given in ("tv", "television") else given, names, DECORATION)
    require(name in names, f"{name} is added after the furniture, so it can't be in a relation")
    return name


def known_relations(texts: str | Sequence[str], names: Sequence[str]) -> tuple[Relation, ...]:
    """The relations under a model's own `names`."""
    found: dict[Relation, None] = {}
    for subject, kind, target in split(texts):
        if kind != "facing" and subject.removesuffix("s") in _OPENINGS:
            subject, target = target, subject
        new = Relation(_name(subject, names), kind, _name(target, [*names, *_OPENINGS]))
        opposite = new._replace(kind={"near": "away from", "away from": "near"}.get(kind, ""))
        require(opposite not in found, f"'{opposite}' and '{new}' can't both hold")
        found[new] = None
    return tuple(found)


def with_related(counts: Counts, relations: Sequence[Relation]) -> Counts:
    """The counts of a room that also has the things that its relations name."""
    names = [name for one in relations for name in one[::2] if name not in _OPENINGS]
    for name in names:
        require(counts.get(name) != 0, f"{name} is in a relation, but is forbidden")
    return dict.fromkeys(names) | dict(counts)


def relation_arrays(relations: Sequence[Relation], names: Sequence[str]) -> Relations | None:
    """Padded to a multiple of two, so that few programs are compiled."""
    index = _OPENINGS | {name: place for place, name in enumerate(names)}
    rows = [(index[subject], KINDS.index(kind), index[to]) for subject, kind, to in relations]
    columns: Any = np.array(rows + [(NOTHING, 0, NOTHING)] * (len(rows) % 2), np.int32).T
    return Relations(*columns) if rows else None
