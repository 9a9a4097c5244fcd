"""Rotation matrices and affine maps, with the components *last*, in NumPy or JAX.

A rotation's columns are the images of the axes. Leading axes broadcast.
"""

from typing import Any

import numpy as np
from jaxtyping import Float

from jaxgen.geometry import rotations
from jaxgen.geometry.arrays import check, namespace

Points = Float[Any, "... 3"]
Matrices = Float[Any, "... 3 3"]

X, Y, Z = np.eye(3)


def compose(a: Float[Any, "... i j"], b: Float[Any, "... j k"]) -> Float[Any, "... i k"]:
    """The product of small matrices. In JAX it is elementwise, which fuses and is never rounded."""
    if (xp := namespace(a, b)) is np:
        return a @ b
    first, *rest = xp.unstack(a[..., None] * b[..., None, :, :], axis=-2)
    return sum(rest, first)


def apply(matrix: Float[Any, "... i j"], vector: Float[Any, "... j"]) -> Float[Any, "... i"]:
    if (xp := namespace(matrix, vector)) is np:
        return vector @ matrix.T if matrix.ndim == 2 else np.einsum("...ij,...j", matrix, vector)
    first, *rest = xp.unstack(matrix * vector[..., None, :], axis=-1)
    return sum(rest, first)


def affine(linear: Matrices, shift: Points) -> Float[Any, "... 4 4"]:
    """The map that applies `linear`, and then shifts."""
    xp = namespace(linear, shift)
    linear, shift = xp.broadcast_arrays(linear, xp.asarray(shift)[..., None])
    top = xp.concatenate([linear, shift[..., :1]], axis=-1)
    return xp.concatenate([top, xp.zeros_like(top[..., :1, :]) + (np.arange(4) == 3)], axis=-2)


def transform(matrix: Float[Any, "... rows 4"], points: Points) -> Points:
    """Points after an affine map, whose fourth row may be left out."""
    return apply(matrix[..., :3, :3], points) + matrix[..., :3, 3]


def about(axis: Points, angle: Float[Any, "..."]) -> Matrices:
    """The rotation by `angle` radians about a unit `axis`, anticlockwise as seen from its tip."""
    xp = namespace(axis, angle)
    axis, angle = xp.asarray(axis), xp.asarray(angle)[..., None, None]
    eye, along = xp.eye(3), axis[..., None] * axis[..., None, :]
    return along + xp.cos(angle) * (eye - along) + xp.sin(angle) * xp.cross(eye, axis[..., None, :])


def matrix_from_quaternion(quaternion: Float[Any, "... 4"]) -> Matrices:
    """The rotation of an xyzw quaternion, which may have any length but zero."""
    check(quaternion=(quaternion, "... 4"))
    xp = namespace(quaternion)
    q = xp.moveaxis(quaternion / xp.linalg.norm(quaternion, axis=-1, keepdims=True), -1, 0)
    return xp.moveaxis(xp.stack([rotations.rotate(q, axis) for axis in xp.eye(3)], -1), 0, -2)


def quaternion_from_matrix(matrix: Matrices) -> Float[Any, "... 4"]:
    """The unit xyzw quaternion of a rotation. Its largest component is positive."""
    check(matrix=(matrix, "... 3 3"))
    xp = namespace(matrix)
    axes = xp.concatenate([matrix[..., 0], matrix[..., 1]], axis=-1)
    return xp.moveaxis(rotations.from_axes(xp.moveaxis(axes, -1, 0)), 0, -1)


def without_flips(quaternions: Float[Any, "frames ... 4"]) -> Float[Any, "frames ... 4"]:
    """The same rotations, each on the side of the one before.

    q and -q are one rotation, but whatever blends them part by part spins between the two.
    """
    xp = namespace(quaternions)
    flips = (quaternions[1:] * quaternions[:-1]).sum(axis=-1, keepdims=True) < 0
    odd = flips.cumsum(axis=0) % 2 == 1
    return xp.concatenate([quaternions[:1], xp.where(odd, -quaternions[1:], quaternions[1:])])
