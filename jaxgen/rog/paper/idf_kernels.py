"""The IDF's squared errors, fused with their gradients in the joints. `idf.py` has the plain forms.

The joints are in the object's frame, where the keypoints stand still. That changes no distance, and
makes the gradient's sum over the keypoints a matmul. docs/performance.md has their speed.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxgen.rog.body.poses import Joints

Points = Float[Array, "3 points"]
Keypoints = Float[Array, "3 keypoints"]
Distances = Float[Array, "keypoints points"]

FLOOR = 1e-8
"""Square metres under a root, which keep its gradient finite."""

_GROUPS = 12  # Of joints, taken in turn on a CPU so that a batch's distances stay in the cache.


def _distances(points: Points, keypoints: Keypoints, squared: bool) -> Distances:
    squares = sum((points[axis] - keypoints[axis, :, None]) ** 2 for axis in range(3))
    return jnp.asarray(squares) if squared else jnp.sqrt(squares + FLOOR)


def with_gradient(plain: Callable[..., Array], fused: Callable[..., Any]) -> Callable[..., Array]:
    """`plain`, with its value and its gradient in the first argument taken from `fused`.

    Its other derivatives come from autodiff, and the compiler drops those that nothing reads.
    """
    function = jax.custom_jvp(lambda *inputs: fused(*inputs)[0])

    @function.defjvp
    def derivative(inputs: Any, tangents: Any) -> tuple[Array, Array]:
        value, gradient = fused(*inputs)
        rest = jax.jvp(functools.partial(plain, inputs[0]), inputs[1:], tangents[1:])[1]
        return value, (gradient * tangents[0]).sum() + rest

    return jax.jit(function)  # Or JAX fails on a NumPy constant that is mapped over.


def by_springs(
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


def _in_groups(
    joints: Joints, truth: Joints, keypoints: Keypoints, weights: Array, *, groups: int
) -> tuple[Array, Joints]:
    both = [part.reshape(3, groups, -1) for part in (joints, truth)]
    each = jnp.tile(weights, joints.shape[1] // groups)

    # A group is cut out a turn early: a slice that is fused with the roots is not vectorised.
    def take(group: list[Array], following: Array) -> Any:
        target = _distances(group[1], keypoints, False)
        result = by_springs(group[0], keypoints, target, each, squared=False)
        return [part[:, following] for part in both], result

    turns = (jnp.arange(groups) + 1) % groups
    errors, gradients = jax.lax.scan(take, [part[:, 0] for part in both], turns)[1]
    return errors.sum(), gradients.swapaxes(0, 1).reshape(joints.shape)


def by_distances(*inputs: Array) -> tuple[Array, Joints]:
    counts = math.gcd(inputs[0].shape[1], _GROUPS), 1
    cpu, others = (functools.partial(_in_groups, groups=count) for count in counts)
    return jax.lax.platform_dependent(*inputs, cpu=cpu, default=others)


def by_moments(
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
