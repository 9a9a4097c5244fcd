"""Vectors and unit quaternions (xyzw) with the component axis *first*, in NumPy or JAX.

Long axes such as time then come last, where compilers vectorise them.
"""

from typing import Any

from jaxtyping import Float

from jaxgen.geometry.arrays import namespace

Vectors = Float[Any, "3 ..."]
Quaternions = Float[Any, "4 ..."]


def dot(a: Vectors, b: Vectors) -> Float[Any, "..."]:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vectors, b: Vectors) -> Vectors:
    return namespace(a, b).stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def norm(v: Float[Any, "n ..."]) -> Float[Any, "..."]:
    """Length, with a finite gradient at zero."""
    return namespace(v).sqrt(sum(part * part for part in v) + 1e-12)


def multiply(a: Quaternions, b: Quaternions) -> Quaternions:
    """The rotation by `b`, then by `a`."""
    (x, y, z, w), (i, j, k, r) = a, b
    first, second = w * i + x * r + y * k - z * j, w * j - x * k + y * r + z * i
    third, scalar = w * k + x * j - y * i + z * r, w * r - x * i - y * j - z * k
    return namespace(a, b).stack([first, second, third, scalar])


def inverse(q: Quaternions) -> Quaternions:
    return namespace(q).concatenate([-q[:3], q[3:]])


def rotate(q: Quaternions, v: Vectors) -> Vectors:
    """The axes after the first broadcast against each other."""
    twice = 2 * cross(q, v)
    second = cross(q, twice)
    return namespace(twice).stack([v[i] + q[3] * twice[i] + second[i] for i in range(3)])


def from_turn(turn: Vectors) -> Quaternions:
    """A turn is the axis times 4 tan(angle / 4): nearly axis times angle, and needs no sines."""
    square = sum(part * part for part in turn) / 16
    return namespace(turn).stack([*(part / 2 for part in turn), 1 - square]) / (1 + square)


def to_axes(q: Quaternions) -> Float[Any, "6 ..."]:
    """The images of x and y: a rotation as six continuous numbers (Zhou et al. 2019)."""
    xp = namespace(q)
    return xp.concatenate([rotate(q, axis) for axis in xp.eye(3, dtype=q.dtype)[:2]])


def from_axes(axes: Float[Any, "6 ..."]) -> Quaternions:
    """The rotation that `to_axes` describes, after making the two axes square to each other."""
    xp, a = namespace(axes), axes[:3] / norm(axes[:3])
    c = cross(a, axes[3:])
    c = c / norm(c)
    b = cross(c, a)
    # Each row is the quaternion times four of one component. The largest is the best conditioned.
    rows = xp.array(
        [
            [1 + a[0] - b[1] - c[2], a[1] + b[0], c[0] + a[2], b[2] - c[1]],
            [a[1] + b[0], 1 - a[0] + b[1] - c[2], b[2] + c[1], c[0] - a[2]],
            [c[0] + a[2], b[2] + c[1], 1 - a[0] - b[1] + c[2], a[1] - b[0]],
            [b[2] - c[1], c[0] - a[2], a[1] - b[0], 1 + a[0] + b[1] + c[2]],
        ]
    )
    best = xp.stack([rows[i, i] for i in range(4)]).argmax(axis=0)
    q = sum(xp.where(best == i, rows[i], 0) for i in range(4))
    return q / norm(q)
