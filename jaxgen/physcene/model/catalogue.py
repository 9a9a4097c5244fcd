"""What a model knows of its data: the room types, the categories and their statistics."""

import dataclasses

import jax.numpy as jnp
from jaxtyping import Array

from jaxgen.errors import InputError

Extents = tuple[float, float, float, float]

USUAL = 0.9
"""The share of the data that makes a habit a rule, such as beds standing against a wall."""


@dataclasses.dataclass(frozen=True)
class Category:
    """One kind of object.

    `mean`, `deviation`, `low` and `high` describe its three log extents and the height of its
    underside. `at_wall`, `at_table`, `square` and `front_clear` are the shares that have their back
    to a wall, sit at a table, are square to a wall, and have space in front. By room type, `most`
    is the largest count seen in a room, and `share` the share of rooms with one or more.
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


@dataclasses.dataclass(frozen=True)
class Catalogue:
    """Rooms come commonest first, and categories largest first, which is also the slots' order.

    `half_size` is half a typical room's side, and `wall_gap` the usual space behind furniture.
    """

    source: str
    rooms: tuple[str, ...]
    categories: tuple[Category, ...]
    half_size: float
    wall_gap: float

    @property
    def names(self) -> list[str]:
        """The categories' names, in the order of `Layout.category`."""
        return [category.name for category in self.categories]

    def column(self, field: str) -> Array:
        """One field of every category, stacked."""
        return jnp.array([getattr(category, field) for category in self.categories])

    def room_index(self, room: str | None) -> int:
        """The index of a room type, whatever its case and spacing. None is the commonest type."""
        if room is None:
            return 0
        spellings = ["".join(filter(str.isalnum, name.lower())) for name in (*self.rooms, room)]
        if spellings[-1] not in spellings[:-1]:
            raise InputError(
                f"unknown room type {room!r}; this model knows {', '.join(self.rooms)}"
            )
        return spellings.index(spellings[-1])
