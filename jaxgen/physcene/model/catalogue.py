"""What a model knows of its data: the room types, the categories and their statistics."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxgen.errors import InputError
from jaxgen.physcene.furniture.kitchens import is_fitted
from jaxgen.physcene.model.layout import Layout

Extents = tuple[float, float, float, float]

USUAL = 0.9
"""The share of the data that makes a habit a rule, such as beds standing against a wall."""


@dataclasses.dataclass(frozen=True)
class Category:
    """One kind of object.

    `mean`, `deviation`, `low` and `high` describe its three log extents and the height of its
    underside. `at_wall`, `at_table`, `square` and `front_clear` are the shares that have their back
    to a wall, sit at a table, are square to a wall, and have space in front. By room type, `most`
    is the largest count seen in a room, and `share` the share of rooms with one or more. `own` is
    how many slots are its own in each, if any category has some.
    """

    name: str
    mean: Extents
    deviation: Extents
    low: Extents
    high: Extents
    at_wall: float
    at_table: float
    square: float
    front_clear: float
    seat: bool
    table: bool
    most: tuple[int, ...]
    share: tuple[float, ...]
    # The repr is a run's fingerprint of its data, which a new field would change.
    own: tuple[int, ...] = dataclasses.field(default=(), repr=False)


class _Table(Sequence[Category]):
    """Categories as a column for each field, which is how a catalogue passes through JAX."""

    def __init__(self, names: Sequence[str], columns: dict[str, Any]) -> None:
        self.names, self.columns = names, columns

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]

    @functools.cached_property
    def _rows(self) -> tuple[Category, ...]:
        lists = {field: np.asarray(column).tolist() for field, column in self.columns.items()}
        return tuple(
            Category(name, **{field: column[row] for field, column in lists.items()})
            for row, name in enumerate(self.names)
        )


@jax.tree_util.register_pytree_node_class
@dataclasses.dataclass(frozen=True)
class Catalogue:
    """Rooms come commonest first, and categories largest first, which is also the slots' order.

    `half_size` is half a typical room's side, and `wall_gap` the usual space behind furniture.
    As a pytree, its names are static and its numbers are leaves.
    """

    source: str
    rooms: tuple[str, ...]
    categories: tuple[Category, ...]
    half_size: float
    wall_gap: float

    @functools.cached_property
    def _table(self) -> _Table:
        rows: Any = self.categories
        if isinstance(rows, _Table):
            return rows
        fields = [field.name for field in dataclasses.fields(Category)[1:]]
        columns = {field: np.array([getattr(row, field) for row in rows]) for field in fields}
        return _Table(tuple(row.name for row in rows), columns)

    def tree_flatten(self) -> tuple[Any, Any]:
        numbers = self._table.columns, self.half_size, self.wall_gap
        return numbers, (self.source, self.rooms, self._table.names)

    @classmethod
    def tree_unflatten(cls, words: Any, numbers: Any) -> "Catalogue":
        table: Any = _Table(words[2], numbers[0])
        return cls(words[0], words[1], table, *numbers[1:])

    @property
    def names(self) -> list[str]:
        """The categories' names, in the order of `Layout.category`."""
        return list(self._table.names)

    def column(self, field: str) -> Array:
        """One field of every category, stacked."""
        return jnp.asarray(self._table.columns[field])

    def among(self, *names: str) -> Array:
        """Whether each category is one of these."""
        return jnp.asarray([name in names for name in self._table.names])

    def slots_of(self, layout: Layout, *names: str) -> Array:
        """Which slots of a layout hold one of these categories."""
        return layout.present & self.among(*names)[layout.category]

    @property
    def fitted(self) -> bool:
        """Whether it knows fitted kitchens. The habits of `refine.habits` then hold."""
        return is_fitted(self._table.names)

    def own(self, room: Any) -> Any:
        """How many slots each category has to itself in a type of room. See `slots`."""
        table = self._table.columns["own"]
        if not table.shape[1]:
            return np.zeros(len(table), np.int32)
        return table[:, room] if isinstance(room, int | np.integer) else jnp.asarray(table)[:, room]

    def room_index(self, room: str | None) -> int:
        """The index of a room type, whatever its case and spacing. None is the commonest type."""
        if room is None:
            return 0
        spellings = ["".join(filter(str.isalnum, name.lower())) for name in (*self.rooms, room)]
        if spellings[-1] not in spellings[:-1]:
            known = ", ".join(self.rooms)
            raise InputError(f"unknown room type {room!r}; this model knows {known}")
        return spellings.index(spellings[-1])
