"""`geometry.rotations` with gradients in closed form, for costs that are evaluated many times.

Autodiff of a formula written by components pads each one back to the whole array, which is slow to
compile and to run. Here a gradient in a rotation is a torque, so it holds for unit quaternions.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxgen.geometry import rotations
from jaxgen.geometry.rotations import Quaternions, Vectors, cross, inverse, norm


def dot(a: Vectors, b: Vectors) -> Array:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def torque_of(gradient: Quaternions, q: Quaternions) -> Vectors:
    """A gradient in `q`, as one in a small rotation that follows it."""
    return rotations.multiply(gradient, inverse(q))[:3] / 2


def from_torque(torque: Vectors, q: Quaternions) -> Quaternions:
    """Undoes `torque_of`."""
    return rotations.multiply(jnp.concatenate([2 * torque, jnp.zeros_like(torque[:1])]), q)


def _summed(vectors: Array, like: Array) -> Array:
    """Summed over the axes along which `like`, after its first, was broadcast."""
    shape = (1,) * (vectors.ndim - like.ndim) + like.shape[1:]
    axes = [axis for axis, size in enumerate(shape, 1) if size != vectors.shape[axis]]
    return vectors.sum(axes).reshape(-1, *like.shape[1:])


def _multiply_forward(a: Quaternions, b: Quaternions) -> Any:
    return rotations.multiply(a, b), (a, b)


def _multiply_backward(saved: Any, gradient: Quaternions) -> Any:
    a, b = saved
    first, second = (
        rotations.multiply(gradient, inverse(b)),
        rotations.multiply(inverse(a), gradient),
    )
    return _summed(first, a), _summed(second, b)


multiply = jax.custom_vjp(rotations.multiply)
multiply.defvjp(_multiply_forward, _multiply_backward)


def _rotate_forward(q: Quaternions, v: Vectors) -> Any:
    turned = rotations.rotate(q, v)
    return turned, (q, v, turned)


def _rotate_backward(saved: Any, force: Vectors) -> Any:
    q, v, turned = saved
    torque = _summed(cross(turned, force), q)
    return from_torque(torque, q), _summed(rotations.rotate(inverse(q), force), v)


rotate = jax.custom_vjp(rotations.rotate)
rotate.defvjp(_rotate_forward, _rotate_backward)


def _axes_forward(axes: Float[Array, "6 ..."]) -> Any:
    q = rotations.from_axes(axes)
    return q, (q, axes)


def _axes_backward(saved: Any, gradient: Quaternions) -> Any:
    """Moving x swings the frame about its other two axes, and moving y rolls it about x."""
    q, axes = saved
    x, y, torque = axes[:3], axes[3:], torque_of(gradient, q)
    normal = cross(x, y)
    roll = dot(torque, x) / norm(normal) ** 2 * normal
    return (jnp.concatenate([(cross(torque, x) - dot(x, y) * roll) / norm(x) ** 2, roll]),)


from_axes = jax.custom_vjp(rotations.from_axes)
from_axes.defvjp(_axes_forward, _axes_backward)
