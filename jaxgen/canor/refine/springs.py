"""Moving blobs so that skinned points meet their goals, by Gauss-Newton steps."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxgen.canor.model.blobs import Points, Pose, exact, skin
from jaxgen.geometry.transforms import apply, compose

_JOINTS_PER_BLOB = 3
_TINY = 1e-20  # Under a root, it keeps the derivative at zero finite.
# Six points of unit variance. JAX keeps an array's first conversion, so a float64 constant would
# break a trace under `jax.enable_x64` that follows one without it.
_STAR = (np.vstack([np.eye(3), -np.eye(3)]) * 3**0.5).astype(np.float32)


class Springs(NamedTuple):
    """Rest `points` that `weights` skin to y, at a cost of y^T `stiffness` y / 2 - `pull` . y.

    With weights of +1 and -1, y is the gap between where two blobs take a point.
    """

    points: Points
    weights: Float[Array, "points blobs"]
    stiffness: Float[Array, "points 3 3"]
    pull: Points

    def times(self, factor: Array | float) -> "Springs":
        return self._replace(stiffness=factor * self.stiffness, pull=factor * self.pull)


def _round(points: Points, weights: Array, strength: Array, goals: Array) -> Springs:
    """Springs that are alike in all directions, each given as six points in a row."""
    strength = jnp.repeat(strength, len(_STAR))[:, None] / len(_STAR)
    weights = jnp.repeat(weights, len(_STAR), axis=0)
    stiffness = strength[..., None] * jnp.eye(3)
    return Springs(points.reshape(-1, 3), weights, stiffness, strength * goals.reshape(-1, 3))


def joints(points: Points, weights: Float[Array, "points blobs"], *, width: float) -> Springs:
    """Springs that join blobs where they share skin, found from evenly spread `points`.

    A joint as wide as the shared skin resists bending as the skin would; a `width` of 0 is a ball
    joint. Their strengths add up to about the share of the surface that blobs share.
    """
    count = weights.shape[1]
    shared = jnp.triu(exact("nj,nk->jk", weights, weights), 1).ravel() / len(points)
    most = min(_JOINTS_PER_BLOB * count, count * (count - 1) // 2)
    strength, chosen = jax.lax.top_k(shared, most)
    # With few joints the list is filled up at no strength, but never by joining a blob to itself.
    a, b = jnp.divmod(jnp.where(strength > 0, chosen, 1), count)
    both = weights[:, a] * weights[:, b] + 1e-12
    both /= both.sum(axis=0)
    middle = exact("nj,ni->ji", both, points)
    second = exact("nj,nab->jab", both, points[:, :, None] * points[:, None])
    spread = jnp.linalg.cholesky(second - middle[:, :, None] * middle[:, None] + 1e-4 * jnp.eye(3))
    spots = middle[:, None] + width * apply(spread[:, None], jnp.array(_STAR))
    signs = jax.nn.one_hot(a, count) - jax.nn.one_hot(b, count)
    # The root evens out a wrist and a waist, which are both to hold.
    return _round(spots, signs, jnp.sqrt(strength * strength.mean() + _TINY), jnp.zeros_like(spots))


def tethers(
    rest: Pose, goal: Pose, strength: Float[Array, " blobs"], radius: Array | float
) -> Springs:
    """Springs that draw each blob to `goal`: the wider `radius`, the more to its rotation too."""
    star = jnp.reshape(radius, (-1, 1, 1)) * _STAR
    start, end = (p.position[:, None] + apply(p.rotation[:, None], star) for p in (rest, goal))
    return _round(start, jnp.eye(len(strength)), strength, end)


def between(
    places: Points, radius: Array, signs: Float[Array, "points blobs"], strength: Array
) -> Springs:
    """Springs that join two blobs at each place: the wider `radius`, the more against turning."""
    spots = places[:, None] + radius[:, None, None] * _STAR
    return _round(spots, signs, strength, jnp.zeros_like(spots))


def pulls(points: Points, weights: Array, goals: Points, strength: Array) -> Springs:
    """Springs that draw skinned points to their goals."""
    stiffness = strength[:, None, None] * jnp.eye(3)
    return Springs(points, weights, stiffness, strength[:, None] * goals)


def cross_matrix(v: Float[Array, "... 3"]) -> Float[Array, "... 3 3"]:
    return jnp.cross(jnp.eye(3), v[..., None, :])


def turn_of(angles: Float[Array, "blobs 3"]) -> Float[Array, "blobs 3 3"]:
    """A small turn, made an exact rotation by Cayley's map."""
    half = cross_matrix(angles / 2)
    size = 1 + (angles**2).sum(-1)[:, None, None] / 4
    return jnp.eye(3) + 2 * (half + compose(half, half)) / size


def _twisted(pose: Pose, twists: Float[Array, "blobs 6"]) -> Pose:
    """After a small turn about the origin, and a shift."""
    position = pose.position + twists[:, 3:] + jnp.cross(twists[:, :3], pose.position)
    return Pose(position, compose(turn_of(twists[:, :3]), pose.rotation))


def equations(
    rest: Pose, pose: Pose, *groups: Springs, damping: Array | float
) -> tuple[Float[Array, "6*blobs 6*blobs"], Float[Array, " 6*blobs"]]:
    """The cost's Hessian and gradient in the blobs' twists. `damping` is the cost of moving."""
    count = len(rest.position)
    still = tethers(rest, pose, jnp.full(count, damping / count), 0.05)
    points, weights, stiffness, pull = jax.tree.map(lambda *x: jnp.concatenate(x), still, *groups)
    none = jnp.zeros((count, 6))
    moved, backward = jax.vjp(lambda t: skin(points, weights.T, rest, _twisted(pose, t)), none)
    forces = apply(stiffness, moved) - pull
    (gradient,) = backward(forces)

    # With all twists about one origin, a point's Hessian is (w w^T) x (one 6 x 6 block).
    sizes = jnp.abs(weights)
    arm = cross_matrix(skin(points, (sizes / sizes.sum(axis=1, keepdims=True)).T, rest, pose))
    mixed = compose(arm, stiffness)
    blocks = jnp.block([[compose(mixed, arm.mT), mixed], [mixed.mT, stiffness]])
    hessian = exact("njk,nab->jakb", weights[:, :, None] * weights[:, None], blocks)
    # Gauss-Newton doesn't see that a blob under tension resists turning, and would overshoot.
    moments = exact("nk,nab->kab", weights, forces[:, :, None] * points[:, None])
    moments -= exact("nk,na->ka", weights, forces)[:, :, None] * rest.position[:, None]
    tension = jnp.outer(jnp.sqrt((moments**2).sum(axis=(1, 2)) + _TINY), jnp.arange(6) < 3)
    return hessian.reshape(6 * count, -1) + jnp.diag(tension.ravel()), gradient.ravel()


def relax(rest: Pose, pose: Pose, *groups: Springs, damping: float) -> Pose:
    """One step of loose blobs from `pose` towards the least cost."""
    hessian, gradient = equations(rest, pose, *groups, damping=damping)
    return _twisted(pose, jnp.linalg.solve(hessian, -gradient).reshape(-1, 6))
