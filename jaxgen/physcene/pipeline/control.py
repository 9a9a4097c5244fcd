"""What a user asks of a room: pieces to keep where they are, and counts of categories."""

import collections
import dataclasses
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.io.documents import suggestion
from jaxgen.physcene.config import ModelConfig
from jaxgen.physcene.furniture.designs.built_in import PLAIN, small_designs
from jaxgen.physcene.furniture.library import kin_of
from jaxgen.physcene.furniture.names import snake_case
from jaxgen.physcene.model.catalogue import USUAL, Catalogue, Category
from jaxgen.physcene.model.known import Known
from jaxgen.physcene.model.layout import Layout
from jaxgen.physcene.pipeline.floors import Frame, layout_arrays
from jaxgen.physcene.pipeline.retrieval import margins_of
from jaxgen.physcene.pipeline.scenes.scene import SceneObject

Counts = Mapping[str, int | None]
"""How many of each category: 0 forbids it, and None asks for one or more."""


class Wishes(NamedTuple):
    """For one room. What is in `keep` counts toward `counts`."""

    counts: Counts = MappingProxyType({})
    keep: tuple[SceneObject, ...] = ()


def known_counts(counts: Counts, catalogue: Catalogue) -> dict[str, int | None]:
    """The counts under the model's own names, whatever their case, spacing and plural."""
    small = list(dict.fromkeys(design.category for design in small_designs()))
    names = {name.replace("_", ""): name for name in (*small, *catalogue.names)}
    known: dict[str, int | None] = {}
    for given, count in counts.items():
        word = snake_case(given).replace("_", "")
        forms = word, word.removesuffix("s"), word.removesuffix("es")
        name = next((names[form] for form in forms if form in names), None)
        if name is None:
            kin = kin_of(snake_case(given))  # A couch is a sofa, though they are spelt apart.
            hint = suggestion(kin if kin and kin in names.values() else given, names.values())
            hint = hint or f"; this model knows {', '.join(catalogue.names)}"
            raise InputError(f"unknown category {given!r:.60}{hint}")
        require(count is None or count >= 0, f"the count of {name} must be 0 or more, not {count}")
        require(known.setdefault(name, count) == count, f"{name} is asked for in two ways")
        placed = name in catalogue.names or count == 0
        require(placed, f"{name} is a small object, which can be forbidden but not asked for")
    return known


def require_none_forbidden(wishes: Wishes) -> None:
    """Nothing that is kept may be forbidden, wherever it lies."""
    for name, have in collections.Counter(item.category for item in wishes.keep).items():
        require(wishes.counts.get(name) != 0, f"{have} {name} are kept, but {name} is forbidden")


@dataclasses.dataclass(frozen=True)
class Control:
    """Turns the list of objects that the network proposes for a room into one that is wished."""

    wishes: Wishes
    room: int
    frame: Frame
    catalogue: Catalogue
    config: ModelConfig

    def __post_init__(self) -> None:
        require_none_forbidden(self.wishes)
        have = collections.Counter(item.category for item in self.pinned)
        for item in self.pinned:
            known = item.category in self.catalogue.names or item.piece != PLAIN
            hint = suggestion(item.category, self.catalogue.names)
            require(known, f"{item.id!r:.60} has the unknown category {item.category!r:.60}{hint}")
        for name, count in self.wishes.counts.items():
            problem = f"{have[name]} {name} are kept, but {count} are asked for"
            require(count is None or have[name] <= count, problem)
        total, slots = len(self.pinned) + self._required.total(), self.config.slots
        problem = f"{total} pieces are kept or asked for, over the limit of {slots} a room"
        require(total <= slots, problem)

    @property
    def pinned(self) -> list[SceneObject]:
        """The kept furniture. What lies on it needs no slot."""
        return [item for item in self.wishes.keep if item.on is None]

    @property
    def _required(self) -> collections.Counter[str]:
        counts = self.wishes.counts.items()
        wanted = collections.Counter({name: 1 if n is None else n for name, n in counts})
        return wanted - collections.Counter(item.category for item in self.pinned)

    def _slot_name(self, item: SceneObject) -> str:
        """A category that the model lacks is shown to it as a plain one of about its size."""
        if item.category in self.catalogue.names:
            return item.category

        def unlike(kind: Category) -> float:
            special = kind.seat or kind.table or kind.share[self.room] >= USUAL
            return float(np.abs(np.log(item.size) - kind.mean[:3]).sum()) + 100 * special

        return min(self.catalogue.categories, key=unlike).name

    def _extras(self, proposal: Layout) -> list[str]:
        """What the network proposed, and the wishes neither settle nor forbid, largest first."""
        kinds = dict(zip(self.catalogue.names, self.catalogue.categories, strict=True))
        counts = self.wishes.counts
        settled = [item.category for item in self.pinned] + list(self._required.elements())
        drawn = proposal.category[proposal.present]
        proposed = collections.Counter(self.catalogue.names[index] for index in drawn)
        proposed -= collections.Counter(settled)
        extras = [name for name in proposed.elements() if counts.get(name) is None]
        if not any(kinds[name].table for name in (*settled, *extras) if name in kinds):
            tables = [kind for kind in kinds.values() if kind.table and kind.name not in counts]
            if tables and any(kinds[name].at_table > 0.5 for name in settled if name in kinds):
                extras.append(max(tables, key=lambda kind: kind.share[self.room]).name)
            else:
                extras = [name for name in extras if kinds[name].at_table <= 0.5]
        extras.sort(key=self.catalogue.names.index)
        if not settled and not extras:  # A room is never empty.
            allowed = [kind for kind in kinds.values() if kind.name not in counts]
            require(bool(allowed), "every category is forbidden")
            return [max(allowed, key=lambda kind: kind.share[self.room]).name]
        return extras[: self.config.slots - len(settled)]

    def plan(self, proposal: Layout) -> tuple[Known, dict[int, SceneObject]]:
        """What the next draws hold fixed, and the slot of each kept object."""
        names = self.catalogue.names
        slots: list[tuple[str, SceneObject | None]] = [(self._slot_name(o), o) for o in self.pinned]
        slots += [(name, None) for name in (*self._required.elements(), *self._extras(proposal))]
        slots.sort(key=lambda slot: names.index(slot[0]))
        blank = SceneObject("", "", (0, 0, 0), (1, 1, 1), 0)
        objects = [dataclasses.replace(item or blank, category=name) for name, item in slots]
        layout = layout_arrays(objects, self.frame, self.catalogue, self.config)
        kept = {index: item for index, (_, item) in enumerate(slots) if item}
        pinned: Any = np.isin(np.arange(self.config.slots), list(kept))
        margins: Any = np.zeros((self.config.slots, 4), np.float32)
        for index, item in kept.items():
            margins[index] = margins_of(item)
        return Known(layout, pinned | True, pinned, pinned, margins), kept

    def allows_dropping(self, item: SceneObject, objects: Sequence[SceneObject]) -> bool:
        count = self.wishes.counts.get(item.category, 0)
        have = sum(other.category == item.category for other in objects)
        return item not in self.wishes.keep and have > (1 if count is None else count)
