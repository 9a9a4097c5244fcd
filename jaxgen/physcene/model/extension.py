"""Give a trained model more categories and room types, to fine-tune it or to ask for your own."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from flax import traverse_util

from jaxgen.errors import require
from jaxgen.physcene.config import ModelConfig
from jaxgen.physcene.model.catalogue import USUAL, Catalogue, Category
from jaxgen.physcene.model.codec import EXTENTS

_GROUPED = ("nightstand", "coffee_table", "dishwasher", "shower", "bathtub")


def most_alike(kind: Category, catalogue: Catalogue) -> int:
    """The category of about its size that stands as it does, and that no room depends on."""

    def unlike(other: Category) -> float:
        main = max(other.share) >= USUAL and other.name not in ("dresser", "shelving_unit")
        differs = (other.seat, other.table) != (kind.seat, kind.table)
        habits = abs(other.at_wall - kind.at_wall) + 2 * (main or other.name in _GROUPED)
        return float(np.abs(np.subtract(kind.mean, other.mean)).sum()) + habits + 100 * differs

    return int(np.argmin(list(map(unlike, catalogue.categories))))


def merged(old: Catalogue, new: Catalogue) -> Catalogue:
    """`old`, followed by what only `new` has. For `new`'s types of room, its counts hold.

    A known category keeps its scale, which the weights were trained for, and widens its range.
    """
    rooms = (*old.rooms, *(room for room in new.rooms if room not in old.rooms))
    before, after = ({kind.name: kind for kind in each.categories} for each in (old, new))

    def by_room(kind: Category | None, field: str, its_rooms: Sequence[str]) -> dict[str, Any]:
        return dict(zip(its_rooms, getattr(kind, field), strict=False)) if kind else {}

    def category(name: str) -> Category:
        ours, theirs = before.get(name), after.get(name)
        every = [kind for kind in (ours, theirs) if kind]
        most, share, own = (by_room(ours, field, old.rooms) for field in ("most", "share", "own"))
        share |= dict.fromkeys(new.rooms, 0.0) | by_room(theirs, "share", new.rooms)
        seen = by_room(theirs, "most", new.rooms)
        fields: dict[str, Any] = {
            "low": tuple(map(min, zip(*(kind.low for kind in every), strict=True))),
            "high": tuple(map(max, zip(*(kind.high for kind in every), strict=True))),
            "most": tuple(max(most.get(room, 0), seen.get(room, 0)) for room in rooms),
            "share": tuple(share.get(room, 0.0) for room in rooms),
            "own": tuple(own.get(room, 0) for room in rooms if old.categories[0].own),
        }
        return dataclasses.replace(every[0], **fields)

    source = old.source if new.source == old.source else f"{old.source}, and then {new.source}"
    categories = tuple(map(category, before | after))
    return dataclasses.replace(old, source=source, rooms=rooms, categories=categories)


def extended(params: Any, config: ModelConfig, old: Catalogue, new: Catalogue, bias: float) -> Any:
    """The parameters for `new`, which begins with the categories and room types of `old`.

    A new category starts as the `most_alike` one, with `bias` added to its logit. A new room type
    starts as the commonest.
    """
    known, rooms = len(old.names), len(old.rooms)
    alike = np.array([most_alike(kind, old) for kind in new.categories[known:]], int)
    if len(alike) + len(new.rooms) == rooms:
        return params
    flat = {k: np.asarray(v) for k, v in traverse_util.flatten_dict(params, sep="/").items()}
    require(config.output == "structured", "only a structured model can take new categories")

    def insert(name: str, start: int, count: int, copied: np.ndarray, axis: int = 0) -> None:
        if name in flat:
            order = np.arange(flat[name].shape[axis])
            order = np.insert(order, order[start] + count, order[start] + copied)
            flat[name] = flat[name].take(order, axis)

    for name, start, axis in (
        ("slot_in/kernel", EXTENTS.stop, 0), ("out/kernel", EXTENTS.stop, 1),
        ("out/bias", EXTENTS.stop, 0), ("owner/kernel", -known - 1, 0),
        ("codes/usual/kernel", 0, 0), ("codes/slot/kernel", -known, 0),
    ):  # fmt: skip
        insert(name, start, known, alike, axis)
    insert("room/in/kernel", 0, rooms, np.zeros(len(new.rooms) - rooms, int))
    flat["out/bias"][EXTENTS.stop + known : -1] += bias / 2  # The network doubles its logits.
    return traverse_util.unflatten_dict(flat, sep="/")
