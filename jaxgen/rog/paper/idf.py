"""The paper's interactive distance field (IDF), and the squared error in it.

Components come first and time last, which is the transpose of `Motion.joints`.
"""

import functools
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.sharding import AbstractMesh, Mesh, PartitionSpec
from jaxtyping import Array, Float

from jaxgen.checks import check_shapes
from jaxgen.rog.body.poses import Joints
from jaxgen.rog.paper.idf_kernels import FLOOR, by_distances, by_moments, by_springs, with_gradient

Idf = Float[Array, "joints keypoints time"]
Axes = str | tuple[str, ...] | None


def interactive_distance_field(
    joints: Float[Array, "3 joints time"],
    keypoints: Float[Array, "3 keypoints #time"],
    *,
    squared: bool = False,
) -> Idf:
    """The distance from every joint to every keypoint in every frame, in metres or their square.

    >>> interactive_distance_field(jnp.zeros((3, 24, 1)), jnp.ones((3, 24, 1)), squared=True)[0, 0]
    Array([3.], dtype=float32)
    """
    check_shapes({"joints": (joints, "3 joints time"), "keypoints": (keypoints, "3 points #time")})
    squares = jnp.asarray(sum((joints[axis, :, None] - keypoints[axis]) ** 2 for axis in range(3)))
    return squares if squared else jnp.sqrt(squares + FLOOR)


def error_from(
    target: Idf,
    keypoints: Float[Array, "3 keypoints"],
    weights: Float[Array, " time"],
    *,
    squared: bool = False,
) -> Callable[[Joints], Array]:
    """The sum of squares of an IDF's difference from `target`, as a function of the joints."""

    def plain(points: Array, keypoints: Array, target: Array, weights: Array) -> Array:
        field = interactive_distance_field(points[:, None], keypoints[..., None], squared=squared)
        return (weights * (field[0] - target) ** 2).sum()

    error = with_gradient(plain, functools.partial(by_springs, squared=squared))
    fixed = keypoints, target.swapaxes(0, 1).reshape(keypoints.shape[1], -1)
    each = jnp.tile(weights, len(target))
    return lambda joints: error(joints.reshape(3, -1), *fixed, each)


def _check(lead: str, joints: Array, truth: Array, keypoints: Array, weights: Array) -> None:
    bodies = {"joints": (joints, "3 joints time"), "truth": (truth, "3 joints time")}
    axes = bodies | {"keypoints": (keypoints, "3 keypoints"), "weights": (weights, "time")}
    check_shapes({name: (array, f"{lead} {own}") for name, (array, own) in axes.items()})


def idf_loss(
    joints: Float[Array, "3 joints time"],
    truth: Float[Array, "3 joints time"],
    keypoints: Float[Array, "3 keypoints"],
    weights: Float[Array, " time"],
    *,
    squared: bool = False,
) -> Float[Array, ""]:
    """The paper's IDF loss: each frame's mean squared error in the IDF, summed with `weights`.

    `joints` and `truth` are each in the frame of their own object, as `keypoints` are. Weights
    must not be negative.

    >>> at = lambda x: jnp.zeros((3, 24, 2)).at[0].set(x)
    >>> float(idf_loss(at(3), at(1), jnp.zeros((3, 24)), jnp.array([0.5, 0.5])).round(3))
    4.0
    """
    _check("", joints, truth, keypoints, weights)

    def plain(joints: Joints, truth: Joints, keypoints: Array, weights: Array) -> Array:
        ours = interactive_distance_field(joints, keypoints[..., None], squared=squared)
        theirs = interactive_distance_field(truth, keypoints[..., None], squared=squared)
        return (weights * (ours - theirs) ** 2).sum()

    loss = with_gradient(plain, by_moments if squared else by_distances)
    inputs = (jnp.asarray(part, float) for part in (joints, truth, keypoints, weights))
    return loss(*inputs) / (joints.shape[1] * keypoints.shape[1])


def sharded_idf_loss(
    mesh: Mesh | AbstractMesh,
    *,
    batch_axis: Axes = "data",
    frame_axis: Axes = None,
    squared: bool = False,
) -> Callable[[Array, Array, Array, Array], Float[Array, " batch"]]:
    """`idf_loss` of each clip of a batch, with the batch and the frames split over a mesh's axes.

    Splitting the batch needs no communication. Splitting the frames sums one number a clip.
    """

    def local(*inputs: Array) -> Array:
        losses = jax.vmap(functools.partial(idf_loss, squared=squared))(*inputs)
        return losses if frame_axis is None else jax.lax.psum(losses, frame_axis)

    joints, each = PartitionSpec(batch_axis, None, None, frame_axis), PartitionSpec(batch_axis)
    specs = joints, joints, each, PartitionSpec(batch_axis, frame_axis)
    sharded = jax.shard_map(local, mesh=mesh, in_specs=specs, out_specs=each)
    names = (frame_axis,) if isinstance(frame_axis, str) else frame_axis or ()
    parts = math.prod(mesh.shape[name] for name in names)

    def padded(part: Array) -> Array:  # Frames of no weight make the shares equal.
        return jnp.pad(part, [(0, 0)] * (part.ndim - 1) + [(0, -part.shape[-1] % parts)])

    def losses(joints: Array, truth: Array, keypoints: Array, weights: Array) -> Array:
        _check("batch", joints, truth, keypoints, weights)
        return sharded(padded(joints), padded(truth), keypoints, padded(weights))

    return losses
