"""Checks of the arguments of array functions. They run while tracing, and compile to nothing."""

from collections.abc import Mapping
from typing import Any

import chex
import jax
import numpy as np

from jaxgen.errors import InputError, require


class ShapeError(InputError, AssertionError):
    """An array of the wrong shape. It is what chex raises, and an `InputError` too."""


def _shape(value: Any) -> tuple[int, ...]:
    return tuple(value.shape) if hasattr(value, "shape") else np.shape(value)


def check_shapes(arguments: Mapping[str, tuple[Any, str | tuple[int, ...]]], **sizes: int) -> None:
    """Assert each argument's axes, as in jaxtyping or as a shape. `sizes` gives known ones.

    An axis of one name has one length throughout, which a `#` before it lets be 1 too.

    >>> check_shapes({"points": (np.ones((5, 3)), "n 3"), "weights": (np.ones(4), "n")})
    Traceback (most recent call last):
    jaxgen.checks.ShapeError: weights must have shape (n=5,), not (4,)
    """
    for name, (value, pattern) in arguments.items():
        axes = pattern.split() if isinstance(pattern, str) else list(map(str, pattern))
        shape = _shape(value)
        lengths = [int(axis) if axis.isdigit() else sizes.get(axis.lstrip("#")) for axis in axes]
        expected = [
            ... if axis == "..." else {1, length} if length and "#" in axis else length
            for axis, length in zip(axes, lengths, strict=True)
        ]
        try:
            chex.assert_shape(jax.ShapeDtypeStruct(shape, "float32"), expected)
        except AssertionError:
            words = [
                axis.lstrip("#") + f"={length}" * (length is not None and not axis.isdigit())
                + " or 1" * ("#" in axis)
                for axis, length in zip(axes, lengths, strict=True)
            ]  # fmt: skip
            wanted = f"({', '.join(words)}{',' * (len(words) == 1)})"
            raise ShapeError(f"{name} must have shape {wanted}, not {shape}") from None
        gap = axes.index("...") if "..." in axes else len(axes)
        for place, axis in enumerate(axes):
            if axis.isidentifier():
                sizes[axis] = shape[place if place < gap else place - len(axes)]


def check_like(name: str, tree: Any, example: Any) -> None:
    """Assert that a record holds arrays of the shapes that `example` has."""
    same = len({jax.tree.structure(tree), jax.tree.structure(example)}) == 1
    require(same, f"{name} must be a {type(example).__name__}, not {type(tree).__name__}")
    leaves = zip(jax.tree.leaves_with_path(tree), jax.tree.leaves(example), strict=True)
    for (path, leaf), other in leaves:
        check_shapes({name + jax.tree_util.keystr(path): (leaf, _shape(other))})


def check_broadcasts(shape: tuple[int, ...], **arguments: Any) -> None:
    """Assert that each argument broadcasts to `shape`."""
    for name, value in arguments.items():
        try:
            chex.assert_is_broadcastable(_shape(value), shape)
        except AssertionError:
            message = f"{name} must broadcast to shape {shape}, but has shape {_shape(value)}"
            raise ShapeError(message) from None


def scalar_of(name: str, value: Any) -> Any:
    """`value`, which the user's function `name` returned, if it is one real number."""
    if not isinstance(value, jax.Array | np.ndarray | np.floating | float):
        raise ShapeError(f"{name} must return a scalar, not {type(value).__name__}")
    if _shape(value):
        raise ShapeError(f"{name} must return a scalar, not shape {_shape(value)}; sum it")
    real = jax.dtypes.issubdtype(jax.dtypes.result_type(value), np.floating)
    require(real, f"{name} must return a floating-point scalar, which has a gradient")
    return value


def is_key(value: Any) -> bool:
    """Whether it is one key, of `jax.random.key` or of the older `jax.random.PRNGKey`."""
    dtype, shape = getattr(value, "dtype", np.float32), _shape(value)
    if jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key):
        return not shape
    return dtype == np.uint32 and len(shape) == 1


def check_key(key: Any) -> None:
    found = f"shape {_shape(key)}; vmap over several" if _shape(key) else type(key).__name__
    require(is_key(key), f"key must be one jax.random.key(seed), not {found}")


def check_not_key(seed: Any) -> None:
    """The part of `check_seed` that holds for a traced seed too."""
    require(not is_key(seed), "seed must be a whole number, such as 0, and not a JAX key")


def check_seed(seed: Any) -> None:
    check_not_key(seed)
    whole = not _shape(seed) and not isinstance(seed, str | None) and seed % 1 == 0
    require(whole, f"seed must be a whole number, not {seed!r}")
    require(0 <= seed < 2**32, f"the seed must lie between 0 and {2**32 - 1}, not {seed}")
