"""The paper's interactive distance field, and the squared error in it.

The errors take joints in the object's frame, where the keypoints stand still. That changes no
distance, and makes the gradient's sum over the keypoints a matmul.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Array, Float

from jaxgen.rog.body.poses import Joints

Idf = Float[Array, "24 24 time"]
Points = Float[Array, "3 points"]
Keypoints = Float[Array, "3 keypoints"]
Distances = Float[Array, "keypoints points"]

_FLOOR = 1e-8  # Square metres under a root, which keep its gradient finite.
_GROUPS = 12  # Of joints, taken in turn on a CPU so that a batch's distances stay in the cache.


def _measured(squares: Any, squared: bool) -> Array:
    return squares if squared else jnp.sqrt(squares + _FLOOR)


def interactive_distance_field(
    joints: Float[Array, "3 24 time"],
    keypoints: Float[Array, "3 24 #time"],
    *,
    squared: bool = False,
) -> Idf:
    """The distance from every joint to every keypoint in every frame, in metres or their square.

    >>> interactive_distance_field(jnp.zeros((3, 24, 1)), jnp.ones((3, 24, 1)), squared=True)[0, 0]
    Array([3.], dtype=float32)
    """
    squares = sum((joints[axis, :, None] - keypoints[axis]) ** 2 for axis in range(3))
    return _measured(jnp.asarray(squares), squared)


def _distances(points: Points, keypoints: Keypoints, squared: bool) -> Distances:
    squares = sum((points[axis] - keypoints[axis, :, None]) ** 2 for axis in range(3))
    return _measured(squares, squared)


def _with_gradient(plain: Callable[..., Array], fused: Callable[..., Any]) -> Callable[..., Array]:
    """`plain`, with its value and its gradient in the first argument taken from `fused`.

    Its other gradients come from autodiff, and the compiler drops those that nothing reads.
    """

    def forward(*inputs: Array) -> Any:
        value, gradient = fused(*inputs)
        return value, (gradient, inputs)

    def backward(saved: Any, scale: Array) -> Any:
        gradient, (first, *others) = saved
        return scale * gradient, *jax.vjp(functools.partial(plain, first), *others)[1](scale)

    function = jax.custom_vjp(lambda *inputs: fused(*inputs)[0])
    function.defvjp(forward, backward)
    return function


def _error_and_gradient(
    points: Points, keypoints: Keypoints, target: Distances, weights: Array, *, squared: bool
) -> tuple[Array, Points]:
    """Each keypoint pulls a point as a spring does, so the pulls' sum is affine in the point."""
    distances = _distances(points, keypoints, squared)
    errors = (distances - target) * jnp.sqrt(weights)
    # Given a bare root to divide by, XLA computes it again, as a slow reciprocal.
    stiffness = 2 * errors if squared else errors / (distances + 1e-12)
    origin = keypoints[:, :1]  # Keeps float32 exact far out.
    table = jnp.vstack([keypoints - origin, jnp.ones_like(keypoints[0])])
    sums = jnp.matmul(table, stiffness, precision="highest")
    gradient = 2 * jnp.sqrt(weights) * ((points - origin) * sums[3] - sums[:3])
    return jnp.vdot(errors, errors, precision="highest"), gradient


def error_from(
    target: Idf, keypoints: Keypoints, weights: Float[Array, " time"], *, squared: bool = False
) -> Callable[[Joints], Array]:
    """The sum of squares of an IDF's difference from `target`, as a function of the joints."""

    def plain(points: Points, keypoints: Keypoints, target: Distances, weights: Array) -> Array:
        return (weights * (_distances(points, keypoints, squared) - target) ** 2).sum()

    error = _with_gradient(plain, functools.partial(_error_and_gradient, squared=squared))
    fixed = keypoints, target.swapaxes(0, 1).reshape(keypoints.shape[1], -1)
    each = jnp.tile(weights, len(target))
    return lambda joints: error(joints.reshape(3, -1), *fixed, each)


def _by_distances(
    joints: Joints, truth: Joints, keypoints: Keypoints, weights: Array, *, groups: int
) -> tuple[Array, Joints]:
    both = [part.reshape(3, groups, -1) for part in (joints, truth)]
    each = jnp.tile(weights, joints.shape[1] // groups)

    # A group is cut out a turn early: a slice that is fused with the roots is not vectorised.
    def take(group: list[Array], following: Array) -> Any:
        target = _distances(group[1], keypoints, False)
        result = _error_and_gradient(group[0], keypoints, target, each, squared=False)
        return [part[:, following] for part in both], result

    turns = (jnp.arange(groups) + 1) % groups
    errors, gradients = jax.lax.scan(take, [part[:, 0] for part in both], turns)[1]
    return errors.sum(), gradients.swapaxes(0, 1).reshape(joints.shape)


def _by_moments(
    joints: Joints, truth: Joints, keypoints: Keypoints, weights: Array
) -> tuple[Array, Joints]:
    """An error in a squared distance is affine in the keypoint, so their scatter gives its sum."""
    origin, count = keypoints[:, :1], keypoints.shape[1]
    centre = (keypoints - origin).mean(axis=1, keepdims=True)
    spokes = keypoints - origin - centre
    scatter = jnp.matmul(spokes, spokes.T, precision="highest")
    ours, theirs = (part - origin[..., None] - centre[..., None] for part in (joints, truth))
    miss = joints - truth
    at_centre = sum(miss[axis] * (ours[axis] + theirs[axis]) for axis in range(3))
    spread: Any = sum(scatter[:, axis, None, None] * miss[axis] for axis in range(3))
    errors = count * at_centre**2 + 4 * sum(miss[axis] * spread[axis] for axis in range(3))
    return (weights * errors).sum(), weights * (4 * count * at_centre * ours + 8 * spread)


def idf_loss(
    joints: Joints,
    truth: Joints,
    keypoints: Keypoints,
    weights: Float[Array, " time"],
    *,
    squared: bool = False,
) -> Float[Array, ""]:
    """The paper's IDF loss: each frame's mean squared error in the IDF, summed with `weights`.

    `joints` and `truth` are each in the frame of their own object, as `keypoints` are. Weights
    must not be negative. It can be differentiated in reverse mode.

    >>> at = lambda x: jnp.zeros((3, 24, 2)).at[0].set(x)
    >>> float(idf_loss(at(3), at(1), jnp.zeros((3, 24)), jnp.array([0.5, 0.5])).round(3))
    4.0
    """

    def plain(joints: Joints, truth: Joints, keypoints: Keypoints, weights: Array) -> Array:
        ours, theirs = (
            interactive_distance_field(part, keypoints[..., None], squared=squared)
            for part in (joints, truth)
        )
        return (weights * (ours - theirs) ** 2).sum()

    def by_distances(*inputs: Array) -> Any:
        cpu, others = (functools.partial(_by_distances, groups=n) for n in (_GROUPS, 1))
        return jax.lax.platform_dependent(*inputs, cpu=cpu, default=others)

    loss = _with_gradient(plain, _by_moments if squared else by_distances)
    return loss(joints, truth, keypoints, weights) / (joints.shape[1] * keypoints.shape[1])


def sharded_idf_loss(
    mesh: Mesh,
    *,
    batch_axis: str | None = "data",
    frame_axis: str | None = None,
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
    return jax.shard_map(local, mesh=mesh, in_specs=specs, out_specs=each)
