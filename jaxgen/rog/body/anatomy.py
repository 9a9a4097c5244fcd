"""The one body that a model moves, and how its joints move together."""

import dataclasses
from typing import Any, TypeVar

import jax
import numpy as np

Numbers = tuple[float, ...]
Record = TypeVar("Record")


def numbers(values: np.ndarray, decimals: int = 4) -> Numbers:
    """An array as a flat tuple, which is hashable and fits in `model.json`."""
    return tuple(np.asarray(values, float).round(decimals).ravel().tolist())


def as_array(field: Any) -> Any:
    """A field of a record `with_leaves`, which is an array already if JAX has rebuilt it."""
    return np.array(field, np.float32) if isinstance(field, tuple) else field


def with_leaves(kind: type[Record]) -> type[Record]:
    """Make a stored dataclass a pytree, in which each tuple of numbers is one array."""
    fields = dataclasses.fields(kind)  # type: ignore[arg-type]
    static = [field.name for field in fields if field.type in (str, int)]
    dynamic = [field.name for field in fields if field.name not in static]

    def flatten(record: Any) -> tuple[list[Any], tuple[Any, ...]]:
        words = tuple(getattr(record, name) for name in static)
        return [as_array(getattr(record, name)) for name in dynamic], words

    def unflatten(words: Any, leaves: Any) -> Record:
        return kind(**dict(zip(static + dynamic, (*words, *leaves), strict=True)))

    jax.tree_util.register_pytree_node(kind, flatten, unflatten)
    return kind


@with_leaves
@dataclasses.dataclass(frozen=True)
class Anatomy:
    """Measured from the captures, and stored flat.

    `offsets` (3, 24) is the rest pose. `low` and `high` (3, 21) bound the bends. `synergies`
    (66, 66) is a square root of the covariance of the pelvis's tilt and the bends: it turns unit
    noise into a change of posture that people make, such as hips and knees folding together.
    """

    offsets: Numbers
    low: Numbers
    high: Numbers
    synergies: Numbers

    @property
    def rest(self) -> np.ndarray:
        return as_array(self.offsets).reshape(3, 24)

    @property
    def limits(self) -> list[np.ndarray]:
        return [as_array(ends).reshape(3, 21, 1) for ends in (self.low, self.high)]

    @property
    def postures(self) -> np.ndarray:
        return as_array(self.synergies).reshape(66, 66)
