"""What a user asks of a room: pieces to keep where they are, and counts of categories."""

import collections
import dataclasses
from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.io.documents import suggestion
from jaxgen.physcene.config import ModelConfig
from jaxgen.physcene.furniture.designs.built_in import PLAIN, small_designs
from jaxgen.physcene.furniture.library import BROADER, kin_of
from jaxgen.physcene.furniture.names import DECORATION, is_seat, is_table, snake_case, word_forms
from jaxgen.physcene.model.catalogue import USUAL, Catalogue, Category
from jaxgen.physcene.model.known import Known
from jaxgen.physcene.model.stock import Needs, no_parts
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.pipeline.floors import Frame, layout_arrays
from jaxgen.physcene.pipeline.scenes.scene import SceneObject
from jaxgen.physcene.pipeline.stock import parts_of
from jaxgen.physcene.refine.brief import Brief
from jaxgen.physcene.refine.counts import GROUPED

Counts = Mapping[str, int | None]
"""How many of each category: 0 forbids it, and None asks for one or more."""

_MOSTLY = 0.7  # Of the slots.


class Wishes(NamedTuple):
    """For one room. What is in `keep` counts toward `counts`."""

    counts: Counts = {}  # noqa: RUF012 (it is never changed, and a read-only view can't be pickled)
    keep: tuple[SceneObject, ...] = ()

    def allow_dropping(self, item: SceneObject, objects: Sequence[SceneObject]) -> bool:
        count = self.counts.get(item.category, 0)
        have = sum(other.category == item.category for other in objects)
        return item not in self.keep and have > (1 if count is None else count)


def askable(model: Model) -> list[str]:
    """The categories that a model's rooms can be asked to have."""
    return [*model.catalogue.names, *DECORATION * model.config.data.decorate]


def known_name(given: str, names: Sequence[str], more: Sequence[str] = ()) -> str:
    """One of `names` or `more`, whatever its case, spacing and plural."""
    spelt = {word_forms(name)[0]: name for name in (*more, *names)}
    if name := next((spelt[form] for form in word_forms(given) if form in spelt), None):
        return name
    kin = kin_of(snake_case(given))  # A couch is a sofa, though they are spelt apart.
    kin = kin if kin in spelt.values() else BROADER.get(kin or "")
    hint = suggestion(kin if kin and kin in spelt.values() else given, spelt.values())
    hint = hint or f"; this model knows {', '.join(names)}"
    raise InputError(f"unknown category {given!r:.60}{hint}")


def known_counts(counts: Counts, names: Sequence[str]) -> dict[str, int | None]:
    """The counts under a model's own `askable` names."""
    small = list(dict.fromkeys(design.category for design in small_designs()))
    known: dict[str, int | None] = {}
    for given, count in counts.items():
        name = known_name(given, names, small)
        require(count is None or count >= 0, f"the count of {name} must be 0 or more, not {count}")
        require(known.setdefault(name, count) == count, f"{name} is asked for in two ways")
        placed = name in names or count == 0
        require(placed, f"{name} is a small object, which can be forbidden but not asked for")
    return known


def require_none_forbidden(wishes: Wishes) -> None:
    """Nothing that is kept may be forbidden, wherever it lies."""
    for name, have in collections.Counter(item.category for item in wishes.keep).items():
        require(wishes.counts.get(name) != 0, f"{have} {name} are kept, but {name} is forbidden")


@dataclasses.dataclass(frozen=True)
class Control:
    """One room's wishes, checked against a model and turned into its arrays."""

    wishes: Wishes
    room: int
    frame: Frame
    catalogue: Catalogue
    config: ModelConfig
    related: Container[str] = ()  # The categories that a relation names.

    def __post_init__(self) -> None:
        require_none_forbidden(self.wishes)
        have = collections.Counter(item.category for item in self.wishes.keep if item.on is None)
        for item in self.pinned:  # Any other category is kept as a box, but not a misspelt one.
            hint = suggestion(item.category, self.catalogue.names)
            known = item.category in self.catalogue.names or item.piece != PLAIN or not hint
            require(known, f"{item.id!r:.60} has the unknown category {item.category!r:.60}{hint}")
        for name, count in self.wishes.counts.items():
            problem = f"{have[name]} {name} are kept, but {count} are asked for"
            require(count is None or have[name] <= count, problem)
        total, slots = len(self.pinned) + self._required.total(), self.config.slots
        problem = f"{total} pieces are kept or asked for, over the limit of {slots} a room"
        require(total <= slots, problem)
        allowed = any(self.wishes.counts.get(name) != 0 for name in self.catalogue.names)
        require(allowed or total > 0, "every category is forbidden")

    @property
    def pinned(self) -> list[SceneObject]:
        """The kept furniture, in the order of its slots.

        What lies on it needs none, and neither does a rug. Decoration gets slots if it leaves some.
        """
        furniture = [item for item in self.wishes.keep if item.on is None and not item.underfoot]
        if len(furniture) > _MOSTLY * self.config.slots:
            learned = self.catalogue.names
            furniture = [
                o for o in furniture if o.category in learned or o.category not in DECORATION
            ]
        return sorted(furniture, key=lambda item: self.catalogue.names.index(self._slot_name(item)))

    @property
    def _required(self) -> collections.Counter[str]:
        counts = (pair for pair in self.wishes.counts.items() if pair[0] in self.catalogue.names)
        wanted = collections.Counter({name: 1 if n is None else n for name, n in counts})
        return wanted - collections.Counter(item.category for item in self.pinned)

    def _slot_name(self, item: SceneObject) -> str:
        """A category that the model lacks is shown to it as a plain one of about its size."""
        if item.category in self.catalogue.names:
            return item.category

        def unlike(kind: Category) -> float:
            special = kind.seat or kind.table or kind.share[self.room] >= USUAL
            special |= kind.name in self.related or kind.name in self.wishes.counts
            special |= self.catalogue.fitted and kind.name in (*GROUPED, "fridge", "tv_stand")
            return float(np.abs(np.log(item.size) - kind.mean[:3]).sum()) + 100 * special

        return min(self.catalogue.categories, key=unlike).name

    def brief(self) -> Brief:
        names, counts, kept = self.catalogue.names, self.wishes.counts, self.pinned
        objects = [dataclasses.replace(item, category=self._slot_name(item)) for item in kept]
        layout = layout_arrays(objects, self.frame, self.catalogue, self.config)
        parts, knee_room = no_parts(self.config.slots), np.zeros(self.config.slots, bool)
        for slot, item in enumerate(kept):
            for field, value in zip(
                parts, parts_of(item, seat=is_seat(item.category)), strict=True
            ):
                field[slot] = value
            knee_room[slot] = is_table(item.category) and item.piece and item.piece.knee_room
        pinned, least = layout.present, collections.Counter(item.category for item in objects)
        places: Any = np.arange(self.config.slots, dtype=np.int32)
        flags: Any = knee_room, np.zeros_like(pinned), pinned
        least += self._required
        columns: Any = (
            np.array([least[name] for name in names], np.int32),
            np.array([counts.get(name) is not None for name in names]),
            np.array([name in counts or name in least for name in names]),
        )
        needs = Needs(places, parts, *flags)
        return Brief(Known(layout, pinned, pinned, needs), *columns)
