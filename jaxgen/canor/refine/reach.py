"""Inverse kinematics on a tree: for an animator's drags, and for all the frames of a clip."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxgen.canor.model.blobs import Pose, from_axes, length, skin
from jaxgen.canor.refine import springs
from jaxgen.canor.refine.tree import JointSprings, Tree, bend, mended, turns_of

_STRIDE = 0.1  # The farthest that a goal draws a point in one step, in a model's frame.
_FAR = 30.0  # So wide a tether holds a blob's rotation, and hardly its place.
_FLOOR = 1.0  # The strength of the floor's push on each point under it.
_AT_ONCE = 8  # Frames, which bounds the memory.


class Goals(NamedTuple):
    """Where skinned `points` should go, and how firmly. For a clip, the last two have frames."""

    points: Float[Any, "points 3"]
    weights: Float[Any, "points blobs"]
    places: Float[Any, "*frames points 3"]
    strength: Float[Any, "*frames points"]


def reach(
    tree: Tree,
    rest: Pose,
    start: Pose,
    held: JointSprings,
    goals: Goals,
    turned: Bool[Array, " blobs"],
    *,
    iterations: int = 20,
) -> Pose:
    """Bend the free joints from `start` until the goals are met, or as nearly as the bones allow.

    The `turned` blobs keep the rotations that they start with.
    """
    keeping = springs.tethers(rest, start, 0.03 / _FAR**2 * turned, _FAR)

    def step(pose: Pose, damping: Array) -> tuple[Pose, None]:
        now = skin(goals.points, goals.weights.T, rest, pose)
        way = goals.places - now
        near = now + way * jnp.minimum(_STRIDE / length(way), 1)[:, None]
        pulls = springs.pulls(goals.points, goals.weights, near, goals.strength)
        return bend(tree, rest, pose, held, pulls, keeping, damping=damping), None

    return jax.lax.scan(step, mended(tree, rest, start), jnp.geomspace(1, 1e-3, iterations))[0]


def fit_clip(
    tree: Tree,
    rest: Pose,
    starts: Pose,
    goals: Goals,
    stiffness: Float[Array, ""],
    smoothing: Float[Array, ""],
    floor: Float[Array, ""],
    *,
    iterations: int = 6,
) -> Pose:
    """All frames at once. Each joint is drawn to its bend in `starts` by `stiffness`, and to the
    mean of the frames beside it by `smoothing`. The goals' points are pushed above y = `floor`."""
    every, starts = (
        jnp.ones_like(tree.hinged),
        jax.vmap(mended, (None, None, 0))(tree, rest, starts),
    )
    first = jax.vmap(turns_of, (None, 0))(rest, starts)

    def frame(inputs: tuple) -> Pose:
        pose, wanted, places, strength = inputs
        now = skin(goals.points, goals.weights.T, rest, pose)
        pulls = springs.pulls(goals.points, goals.weights, places, strength)
        push = _FLOOR * (now[:, 1] < floor) / jnp.maximum((now[:, 1] < floor).sum(), 8)
        pulls = pulls._replace(
            stiffness=pulls.stiffness.at[:, 1, 1].add(push),
            pull=pulls.pull.at[:, 1].add(push * floor),
        )
        held = JointSprings(wanted, (stiffness + smoothing) * every, every, every[0])
        return bend(tree, rest, pose, held, pulls, damping=2e-3)

    def step(poses: Pose, _: None) -> tuple[Pose, None]:
        turns = jax.vmap(turns_of, (None, 0))(rest, poses)
        beside = jnp.pad(turns, ((1, 1), (0, 0), (0, 0), (0, 0)), mode="edge")
        mean = stiffness * first + smoothing * (beside[:-2] + 2 * turns + beside[2:]) / 4
        wanted = from_axes(
            jnp.concatenate([mean[..., 0], mean[..., 1]], axis=-1) / (stiffness + smoothing)
        )
        return jax.lax.map(frame, (poses, wanted, *goals[2:]), batch_size=_AT_ONCE), None

    return jax.lax.scan(step, starts, length=iterations)[0]
