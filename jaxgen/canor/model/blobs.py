"""Blobs, and moving points with them. Rotations are matrices, whose columns are a blob's axes."""

import functools
import itertools
import operator
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxgen.checks import check_shapes
from jaxgen.errors import require
from jaxgen.geometry import skinning
from jaxgen.geometry.transforms import apply, compose

exact = functools.partial(jnp.einsum, precision=jax.lax.Precision.HIGHEST)
"""`einsum` for geometry, which accelerators would otherwise round."""

Points = Float[Array, "points 3"]
Record = TypeVar("Record")

_PAIRS = list(itertools.combinations_with_replacement(range(4), 2))
_FOLD = np.array([[[{i, j} == {*p} for p in _PAIRS] for j in range(4)] for i in range(4)], "f4")


class Cloud(NamedTuple):
    """Points on a surface, and its outward unit normals there."""

    points: Float[Any, "points 3"]
    normals: Float[Any, "points 3"]


class Pose(NamedTuple):
    """The part of the blobs that an animator changes."""

    position: Float[Any, "blobs 3"]
    rotation: Float[Any, "blobs 3 3"]


class Identity(NamedTuple):
    """The part of the blobs that stays with an individual. A scale is a standard deviation."""

    scale: Float[Array, "blobs 3"]
    opacity: Float[Array, " blobs"]
    feature: Float[Array, "blobs features"]


class Blobs(NamedTuple):
    """A rig's blobs in one pose, as NumPy or JAX arrays. They scale along their own axes."""

    position: Float[Any, "blobs 3"]
    rotation: Float[Any, "blobs 3 3"]
    scale: Float[Any, "blobs 3"]
    opacity: Float[Any, " blobs"]


def row(record: Record, index: Any) -> Record:
    """Index every array of a record along its leading axes."""
    return jax.tree.map(lambda rows: rows[index], record)


def fields_of(name: str, record: Any, kind: Any) -> dict[str, tuple[Any, str]]:
    """For `check_shapes`: the arrays of the argument `name`, with the axes that `kind` declares."""
    whole = all(hasattr(record, field) for field in kind._fields)
    require(whole, f"{name} must be a {kind.__name__}, not {type(record).__name__}")
    hints = kind.__annotations__.items()
    return {f"{name}.{field}": (getattr(record, field), hint.dim_str) for field, hint in hints}


def summed(terms: Array, axis: int = -1) -> Array:
    """The sum over a short axis, term by term. On a CPU, XLA's own takes ten times as long."""
    return functools.reduce(operator.add, jnp.unstack(terms, axis=axis))


def length(vectors: Array, axis: int = -1) -> Float[Array, "..."]:
    """The norm of short vectors, with a finite gradient at zero."""
    return jnp.sqrt(summed(vectors * vectors, axis) + 1e-10)


def from_axes(axes: Float[Array, "... 6"]) -> Float[Array, "... 3 3"]:
    """The rotation whose x is along the first three numbers, and y near the last three."""
    x = axes[..., :3] / length(axes[..., :3])[..., None]
    z = jnp.cross(x, axes[..., 3:])
    z = z / length(z)[..., None]
    return jnp.stack([x, jnp.cross(z, x), z], axis=-1)


def local_maps(
    pose: Pose, scale: Float[Array, "blobs 3"], points: Points
) -> tuple[Float[Array, "blobs 4 3"], Float[Array, "4 points"]]:
    """R^T (p - x) / s, as the product of a map for each blob and a column (p, 1) for each point.

    Both are taken about the blobs' middle, which keeps float32 exact far from the origin.
    """
    middle = jax.lax.stop_gradient(pose.position.mean(axis=0))
    axes = pose.rotation / scale[:, None]
    shift = apply(axes.mT, middle - pose.position)
    offsets = jnp.vstack([(points - middle).T, jnp.ones(len(points))])
    return jnp.concatenate([axes, shift[:, None]], axis=1), offsets


def _quadrics(pose: Pose, scale: Array, points: Points) -> tuple[Array, Array]:
    """Each blob's squared radius, as 10 coefficients, and the points' monomials. The last is 1."""
    maps, offsets = local_maps(pose, scale, points)
    terms = exact("kij,ijc->kc", exact("kia,kja->kij", maps, maps), _FOLD)
    rows = jnp.unstack(offsets)
    return terms, jnp.stack([rows[i] * rows[j] for i, j in _PAIRS])


def squared_radius(
    pose: Pose, scale: Float[Array, "blobs 3"], points: Points
) -> Float[Array, "blobs points"]:
    """|R^T (p - x) / s|^2: how far each point is from each blob, in that blob's own measure.

    It is one matmul, whose rounding may leave it a little under zero at a blob's centre.
    """
    return exact("kc,cn->kn", *_quadrics(pose, scale, points))


def log_weights(pose: Pose, identity: Identity, points: Points) -> Float[Array, "blobs points"]:
    """The log of the paper's weight o exp(-c |(p - x) / s|^2), with c = 1/2.

    The offset is taken along the blob's axes, so that its rotation matters.
    """
    terms, monomials = _quadrics(pose, identity.scale, points)
    return exact("kc,cn->kn", (-terms / 2).at[:, -1].add(jnp.log(identity.opacity)), monomials)


def skin(points: Points, weights: Float[Array, "blobs points"], start: Pose, end: Pose) -> Points:
    """Linear blend skinning: `points` lie on the shape in `start`, and move to `end`."""
    poses = fields_of("start", start, Pose) | fields_of("end", end, Pose)
    check_shapes(poses | {"points": (points, "points 3"), "weights": (weights, "blobs points")})
    turns = compose(end.rotation, start.rotation.mT)
    maps = skinning.bone_maps(turns, start.position, end.position)
    return skinning.skin(points, jnp.transpose(weights), maps)
