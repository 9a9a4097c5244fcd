"""Change a motion as little as makes it physical: inverse kinematics over the whole clip.

It cleans up samples, and fits captured clips to new objects.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxgen.diffusion.lbfgs import descend
from jaxgen.geometry.fields import distance, distance_and_slope
from jaxgen.geometry.rotations import from_turn, inverse, norm
from jaxgen.rog.body import poses as figure
from jaxgen.rog.body.anatomy import Anatomy
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import TOE_HEIGHT, TURNING, Joints, Poses, feet_of, lean, lowest_point
from jaxgen.rog.body.rigid import multiply, rotate
from jaxgen.rog.body.skeleton import HANDS, WRISTS
from jaxgen.rog.config import DataConfig, SettleConfig
from jaxgen.rog.model import channels
from jaxgen.rog.model.shape import GRIP_GAP, Shape
from jaxgen.rog.model.splines import bumps

# Knot spacings in seconds, and their scales. Wide knots let a whole stance move in one iteration.
_SCALES = ((0.1, 0.3), (0.3, 0.4), (1.0, 0.5))
_POSTURE, _METRES, _RADIANS = 1.0, 0.05, 0.1  # What a variable of 1 changes.
_COARSE_RATE = 10  # Times a second at which the body is tested against the object.
_LOWEST = np.array([0.09, 0, 0, *[0.1, 0.06, 0.06] * 2, 0.1, 0, 0, *[0.04] * 12], np.float32)
_PALM = np.array([0, -1, 0], np.float32)


class Goals(NamedTuple):
    """What should hold. Left comes before right, and weights run from 0 to 1.

    A hand that is `holding` stays at its place in `grips`, in the object's frame. `feet` are where
    ankles and toes should about be. `loose` is how free the object is to be moved.
    """

    holding: Float[Array, "2 time"]
    grips: Float[Array, "3 2 time"]
    planted: Float[Array, "2 time"]
    feet: Float[Array, "3 4 time"]
    loose: Float[Array, " time"]


def _squares(values: Array, tolerance: float, weights: Array | float = 1.0) -> Array:
    return (weights * values**2).sum() / tolerance**2


def _both_ends(weights: Array) -> Array:
    return jnp.minimum(weights[..., 1:], weights[..., :-1])


def _hand_cost(
    poses: Poses,
    joints: Joints,
    world: Array,
    goals: Goals,
    shape: Shape,
    config: SettleConfig,
    rate: float,
    room: Array | None,
) -> Array:
    hands = poses.to_object(joints[:, HANDS])
    gaps = distance(shape.field, hands)
    slope = distance_and_slope(shape.field, goals.grips)[1]
    outward = slope / jnp.maximum(norm(slope), 0.1)
    facing = rotate(world[:, WRISTS], jnp.asarray(_PALM))
    palms = rotate(inverse(poses.object_rotation)[:, None], facing)
    miss = hands - goals.grips
    return (
        _squares(miss, config.grip, goals.holding)
        + _squares(gaps - GRIP_GAP, config.surface, goals.holding)
        + _squares(jnp.diff(miss) * rate, config.slip, _both_ends(goals.holding))
        + _squares(palms + outward, config.palm, goals.holding)
        + (0 if room is None else _squares(jnp.maximum(room - gaps, 0), config.grip))
    )


def _foot_cost(joints: Joints, goals: Goals, config: SettleConfig, rate: float) -> Array:
    feet = feet_of(joints)
    steps, heights = jnp.diff(feet[:, 2:]) * rate, feet[2, 2:] - TOE_HEIGHT
    clearance = jnp.minimum(config.swing_seconds * norm(steps[:2]), config.swing_height)
    return (
        _squares(feet - goals.feet, config.feet)
        + _squares(steps, config.skate, _both_ends(goals.planted))
        + _squares(heights, config.floor, goals.planted)
        + _squares(jnp.maximum(clearance - _both_ends(heights), 0), config.floor)
        + _squares(jnp.maximum(_LOWEST[:, None] - joints[2], 0), config.floor)
        + _squares(jnp.maximum(lean(joints) - config.free_lean, 0), config.lean)
    )


def _solid_cost(
    poses: Poses, joints: Joints, shape: Shape, config: SettleConfig, rate: float
) -> Array:
    every = max(1, round(rate / _COARSE_RATE))
    poses, joints = jax.tree.map(lambda part: part[..., ::every], (poses, joints))
    gaps = distance(shape.field, poses.to_object(figure.mix(figure.SPHERES, joints)))
    inside = _squares(jnp.maximum(figure.SPHERE_RADII[:, None] - gaps, 0), config.penetration)
    sunk = _squares(jnp.minimum(lowest_point(poses, shape.support), 0), config.floor)
    return every * (inside + sunk)


def settle(
    start: Poses,
    goals: Goals,
    shape: Shape,
    anatomy: Anatomy,
    config: SettleConfig,
    *,
    rate: float,
    room: Float[Array, "2 time"] | None = None,
    extra: Callable[[Poses, Joints], Any] = lambda poses, joints: 0,
) -> Poses:
    """The poses near `start` that best meet `goals`, at `rate` frames a second.

    The unknowns are splines of posture, in the anatomy's synergies, and of the feet's and the
    object's places. The body hangs from its feet, so bending the knees lowers it. `room` is the
    least gap, in metres, from each hand to the object. `extra` is added to the cost.
    """
    frames = start.root.shape[-1]
    basis = np.vstack([scale * bumps(frames, max(rate * gap, 1)) for gap, scale in _SCALES])
    stance = goals.feet.mean(axis=1)
    centre = goals.grips.mean(axis=(1, 2))[:, None]
    pivot = start.to_world(centre[..., None])[:, 0]

    def posed(curves: Array) -> tuple[Poses, Joints, Array]:
        change = jnp.matmul(anatomy.postures * _POSTURE, curves[:66], precision="highest")
        change = change.reshape(3, TURNING, frames)
        turned = multiply(start.object_rotation, from_turn(_RADIANS * goals.loose * curves[72:]))
        poses = Poses(
            root=jnp.zeros_like(stance),
            heading=multiply(start.heading, from_turn(change[:, 0])),
            bends=start.bends + change[:, 1:],
            object_position=pivot + _METRES * goals.loose * curves[69:72] - rotate(turned, centre),
            object_rotation=turned,
        )
        joints, world = kinematics(poses, anatomy.rest)
        root = stance + _METRES * curves[66:69] - feet_of(joints).mean(axis=1)
        return poses._replace(root=root), joints + root[:, None], world

    def cost(knots: Array) -> Array:
        curves = jnp.matmul(knots, basis, precision="highest")
        poses, joints, world = posed(curves)
        low, high = anatomy.limits
        corners = poses.to_world(shape.keypoints[:, (0, 3, 5, 6), None])
        moving = jnp.concatenate([joints, corners], axis=1)
        total = (
            _hand_cost(poses, joints, world, goals, shape, config, rate, room)
            + _foot_cost(joints, goals, config, rate)
            + _solid_cost(poses, joints, shape, config, rate)
            + _squares(poses.bends - jnp.clip(poses.bends, low, high), config.limits)
            + _squares(jnp.diff(moving, 2) * rate**2, config.acceleration)
            + _squares(curves, config.posture)
            + _squares(jnp.diff(curves) * rate, config.posture_speed)
        )
        return total / rate + extra(poses, joints)

    # The first of the config's iterations only evaluates the start.
    knots = jnp.zeros((75, len(basis)))
    knots = descend(cost, knots, config.iterations - 1, config.memory, backtrack=True)
    poses = posed(jnp.matmul(knots, basis, precision="highest"))[0]
    sunk = jnp.minimum(lowest_point(poses, shape.support), 0)
    return poses._replace(object_position=poses.object_position.at[2].add(-sunk))


@functools.partial(jax.jit, static_argnames="data")
def fit_capture(
    start: Poses, goals: Goals, shape: Shape, anatomy: Anatomy, data: DataConfig
) -> tuple[channels.Frames, Float[Array, ""]]:
    """A training clip's channels on this body, and the most metres by which a grip is missed."""
    # Captured feet are followed more closely, and corrected less, than sampled ones.
    config = SettleConfig(iterations=data.iterations, feet=0.06, skate=0.02, swing_seconds=0.1)
    poses = settle(start, goals, shape, anatomy, config, rate=data.rate)
    joints = kinematics(poses, anatomy.rest)[0]
    miss = goals.holding * (poses.to_object(joints[:, HANDS]) - goals.grips)
    return channels.encode(poses, joints, goals.holding, goals.planted), abs(miss).max()
