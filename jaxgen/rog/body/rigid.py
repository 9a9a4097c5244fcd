"""`geometry.rotations`, with derivatives that are quick, for costs that are evaluated many times.

The gradient of an indexed component is a padded copy of the whole array, so on a CPU autodiff of
the plain formulas takes several times as long. Here a change of a rotation is a spin: a vector
along its axis, as long as its small angle. So these hold for quaternions that keep unit length.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxgen.geometry import rotations
from jaxgen.geometry.rotations import Quaternions, Vectors, inverse


class _Components(tuple):
    """An unstacked array, whose gradient is one concatenation."""

    def __array_namespace__(self) -> Any:
        return jnp


def _unstacked(formula: Callable[..., Array]) -> Callable[..., Array]:
    return jax.jit(lambda *arrays: formula(*(_Components(jnp.unstack(a)) for a in arrays)))


cross, dot, multiply = map(_unstacked, (rotations.cross, rotations.dot, rotations.multiply))
_rotate, _from_axes = jax.custom_jvp(rotations.rotate), jax.custom_jvp(rotations.from_axes)
# Without jit, a custom_jvp fails on a NumPy constant that is mapped over.
rotate, from_axes = jax.jit(_rotate), jax.jit(_from_axes)


def unit(q: Quaternions) -> Quaternions:
    return q / jnp.sqrt((q * q).sum(axis=0))


def spin_of(change: Quaternions, q: Quaternions) -> Vectors:
    return 2 * multiply(change, inverse(q))[:3]


def change_of(spin: Vectors, q: Quaternions) -> Quaternions:
    """Undoes `spin_of`."""
    return multiply(jnp.concatenate([spin / 2, jnp.zeros_like(spin[:1])]), q)


def rotate_change(q: Quaternions, change: Vectors) -> Vectors:
    """`rotate`, for use inside a derivative."""
    twice = 2 * cross(q, change)
    change = jnp.expand_dims(change, range(1, 1 + twice.ndim - change.ndim))
    return change + q[3] * twice + cross(q, twice)


@_rotate.defjvp
def _rotate_jvp(inputs: Any, changes: Any) -> tuple[Vectors, Vectors]:
    (q, v), (dq, dv) = inputs, changes
    turned = rotate(q, v)
    return turned, rotate_change(q, dv) + cross(spin_of(dq, q), turned)


@_from_axes.defjvp
def _from_axes_jvp(inputs: Any, changes: Any) -> tuple[Quaternions, Quaternions]:
    """Moving x swings the frame about its other two axes, and moving y rolls it about x."""
    q, (x, y), (dx, dy) = from_axes(inputs[0]), jnp.split(inputs[0], 2), jnp.split(changes[0], 2)
    normal, square = cross(x, y), rotations.norm(x) ** 2
    roll = dot(normal, dy - dot(x, y) / square * dx) / rotations.norm(normal) ** 2
    return q, change_of(cross(x, dx) / square + roll * x, q)
