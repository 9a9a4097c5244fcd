"""Change a motion as little as makes it physical: inverse kinematics over the whole clip.

It cleans up samples, and fits captured clips to new objects. The solver is Levenberg-Marquardt on
a fixed schedule. It has no line search and rejects no step, so its result is a continuous function
of its input, and every clip of a batch does the same work.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxgen.geometry.rotations import from_turn, multiply
from jaxgen.rog.body.anatomy import Anatomy
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import Joints, Poses, lowest_point
from jaxgen.rog.body.skeleton import HANDS, JOINTS
from jaxgen.rog.config import DataConfig, SettleConfig
from jaxgen.rog.model import channels
from jaxgen.rog.model.shape import Shape
from jaxgen.rog.refine.costs import Costs, Goals, Strides, Term
from jaxgen.rog.refine.equations import Equations, downhill, jointly, separately, through
from jaxgen.rog.refine.linkage import (
    BODY,
    OBJECT,
    UNKNOWNS,
    XYZ,
    Changes,
    Linkage,
    Stance,
    angles,
    places,
)
from jaxgen.rog.refine.penalties import local, probed

Extra = Callable[[Poses, Joints], Float[Array, ""]]

# Each falls from its first number to its second, by the third as a factor at every step.
_SLACK = (5.0, 1.0, 0.5)  # Times the stricter tolerances, which would cut early steps short.
_REACH = (0.06, 0.005, 0.65)  # Metres.
_DAMPING = (30.0, 1.0, 0.5)  # Cost a squared radian or metre.

_BRAKE = 300.0  # The damping that a frame gains by undoing its last step.
_STILL = 0.01  # Radians or metres. Undoing a shorter step than this gains less.
_LONGEST = 1.5  # Radians or metres that a step's length in any frame stays under.
_MEMORY = 0.5  # The share of an energy's curvature that is kept for the next step.


class _State(NamedTuple):
    """`felt` is an energy's curvature, which is remembered past a bound where it ends."""

    changes: Changes
    step: Changes
    brakes: Float[Array, " time"]
    aim: Strides
    felt: Float[Array, "3 26 time"]


def _scheduled(schedule: tuple[float, float, float], turn: Array) -> Array:
    first, last, factor = schedule
    return jnp.maximum(first * factor**turn, last)


def gathered(stance: Stance, terms: Sequence[Term], *, bands: int) -> Equations:
    penalty = jnp.hstack([term.penalty.reshape(4, -1, term.penalty.shape[-1]) for term in terms])
    return through(stance.jacobian(*(term.gauges for term in terms)), penalty, bands=bands)


def energy_penalty(extra: Extra, stance: Stance) -> Float[Array, "4 3 26 time"]:
    """`extra`, as a penalty on the joints, the object's position and its spin."""
    poses, position = stance.poses, stance.poses.object_position[:, None]

    def cost(curves: Array) -> Array:
        rotation = multiply(from_turn(curves[:, -1]), poses.object_rotation)
        moved = poses._replace(object_position=curves[:, -2], object_rotation=rotation)
        return extra(moved, curves[:, :JOINTS])

    return probed(cost, jnp.hstack([stance.joints, position, jnp.zeros_like(position)]))


def settle(
    start: Poses,
    goals: Goals,
    shape: Shape,
    anatomy: Anatomy,
    config: SettleConfig,
    *,
    rate: float,
    room: Float[Array, "2 time"] | None = None,
    extra: Extra | None = None,
) -> Poses:
    """The poses near `start` that best meet `goals`, at `rate` frames a second.

    `room` is the least gap, in metres, from each hand to the object. `extra` is added to the cost,
    which is the integral over time of the squared errors, each in units of its tolerance.
    """
    centre, frames = goals.grips.mean(axis=(1, 2))[:, None], len(goals.loose)
    linkage = Linkage.standing(start, anatomy, feet=goals.feet, centre=centre, loose=goals.loose)
    costs = Costs(goals, shape, config, rate, room)
    precision, bounds, outward = linkage.precision(), linkage.bounds(), costs.outward()

    def improve(turn: Array, state: _State) -> _State:
        slack, reach, damping = (_scheduled(each, turn) for each in (_SLACK, _REACH, _DAMPING))
        changes, felt, stance = state.changes, state.felt, linkage.at(state.changes)
        poses, joints = stance.poses, stance.joints
        aim = jnp.where(turn > 0, costs.next_aim(joints, state.aim), 0)
        on_joints = costs.smoothness(joints) + costs.footing(joints, aim, slack, reach)
        by_frame = [
            costs.solidity(stance, slack, reach),
            costs.palms(stance, outward),
            costs.grounding(poses, slack, reach),
        ]
        if extra is not None:
            slope, curvature = rate * energy_penalty(extra, stance)[:2]
            felt = jnp.maximum(curvature, _MEMORY * felt)
            energy = local(slope, felt)
            on_joints += energy[:, :, :JOINTS]
            shift = places(poses.object_position[:, None], XYZ, OBJECT)
            spin = angles(shift.force, OBJECT)
            by_frame += [Term(shift, energy[:, :, -2]), Term(spin, energy[:, :, -1])]
        body = Term(places(joints[:, None], XYZ[:, :, None], BODY), on_joints)
        lean, balance = costs.balance(joints, slack, reach)
        damped = local(jnp.zeros_like(changes), damping + state.brakes)
        step = downhill([
            gathered(stance, [body, costs.carriage(poses), costs.grip(stance, slack)], bands=3),
            gathered(stance, by_frame, bands=1),
            through(stance.jacobian(lean).sum(axis=1, keepdims=True), balance, bands=1),
            separately(costs.limits(changes, bounds, slack, reach) + damped),
            jointly(precision, costs.change(changes)),
        ])  # fmt: skip
        step /= jnp.sqrt(1 + (step**2).sum(axis=0).max() / _LONGEST**2)
        undone = -(step * state.step).sum(axis=0) / ((state.step**2).sum(axis=0) + _STILL**2)
        brakes = state.brakes + _BRAKE * jnp.maximum(undone, 0)
        return _State(changes + step, step, brakes, aim, felt)

    shapes = (UNKNOWNS, frames), (UNKNOWNS, frames), frames, (3, 2, frames - 1), (3, 26, frames)
    first = _State(*map(jnp.zeros, shapes))
    poses = linkage.at(jax.lax.fori_loop(0, config.steps, improve, first).changes).poses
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
