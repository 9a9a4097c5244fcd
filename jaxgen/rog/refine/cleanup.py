"""Our guidance: read a sample's intent, set the object's path, and fit the body to both."""

import functools

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from jaxgen.checks import scalar_of
from jaxgen.geometry.fields import onto_level
from jaxgen.geometry.rotations import from_axes, norm
from jaxgen.rog.body.anatomy import Anatomy
from jaxgen.rog.body.poses import Joints, Poses, lowest_point
from jaxgen.rog.config import Config
from jaxgen.rog.model import channels
from jaxgen.rog.model.channels import Frames
from jaxgen.rog.model.samples import Keyframes, Request
from jaxgen.rog.model.shape import GRIP_GAP, Shape
from jaxgen.rog.model.splines import blur
from jaxgen.rog.refine.costs import Goals
from jaxgen.rog.refine.guides import Energy
from jaxgen.rog.refine.inverse_kinematics import settle

_SMOOTHING, _EASING, _REACHING, _FADE = 0.05, 0.09, 0.25, 0.5  # Seconds.
_HAND_ROOM = 0.09  # Metres.
_MOVING = 0.25  # Metres a second at which the object needs a hand.
# Under the first of each pair a value is the network's noise, and over the second its intent.
_HOVER, _AIRBORNE = (0.03, 0.1), (0.02, 0.27)  # Metres.
_WOBBLE, _TOPPLED = (0.08, 0.2), (0.5, 0.6)  # Chords of the angle from upright.
_AT_REST = np.array([0, 0, 0, 1, 0, 0, 0, 1, 0], np.float32)[:, None]  # A position, and two axes.


def _ramp(values: Array, ends: tuple[float, float]) -> Array:
    share = jnp.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1)
    return share**2 * (3 - 2 * share)


def _smoothed(values: Array, frames: float) -> Array:
    return jnp.matmul(values, blur(values.shape[-1], frames), precision="highest")


def _span(flags: Bool[Array, "... time"]) -> Bool[Array, "... time"]:
    """True from the first flag to the last."""
    counts = jnp.cumsum(flags, axis=-1)
    return (counts > 0) & (counts - flags < counts[..., -1:])


def _holding(frames: Frames, rate: float) -> Bool[Array, "2 time"]:
    """Each hand takes hold once. If neither does, the likelier holds while the object travels."""
    odds = _smoothed(frames[channels.HOLDING], _EASING * rate)
    position = _smoothed(frames[channels.OBJECT_POSITION], 2 * _EASING * rate)
    moving = norm(jnp.asarray(jnp.gradient(position, axis=-1))) * rate > _MOVING
    likelier = np.arange(2)[:, None] == odds.sum(axis=1).argmax()
    holding = _span((odds > 0.5) | (likelier & moving & (odds.max() <= 0.5)))
    return holding | (likelier & _span(holding.any(axis=0)) & ~holding.any(axis=0))


def _planted(frames: Frames) -> Bool[Array, "2 time"]:
    """One foot is always planted, and stays so until the other has landed."""
    odds = frames[channels.PLANTED]
    planted = (odds > 0.5) | (odds >= odds[::-1])
    before = jnp.hstack([planted[:, :1], planted[:, :-1]])
    return planted | (before & ~(before & planted).any(axis=0))


def _uprighted(axes: Float[Array, "6 time"], kept: tuple[float, float]) -> Float[Array, "6 time"]:
    """Two axes with a slight tilt taken out."""
    x, y = axes[0] + axes[4], axes[1] - axes[3]
    level = jnp.stack([x, y, 0 * x, -y, x, 0 * x]) / norm(jnp.stack([x, y]))
    return level + _ramp(norm(axes - level), kept) * (axes - level)


def _object_path(frames: Frames, held: Bool[Array, " time"], shape: Shape, rate: float) -> Poses:
    """The sample's poses, with the object at rest on the floor until it is held, and after."""
    clock = jnp.arange(len(held))
    first = held.argmax()
    last = jnp.where(held.any(), len(held) - 1 - held[::-1].argmax(), 0)
    path = frames[channels.OBJECT_POSITION.start : channels.OBJECT_ROTATION.stop]
    path = path[:, jnp.clip(clock, jnp.minimum(first + 1, last), jnp.maximum(last - 1, first))]
    path = _smoothed(path, _EASING * rate)[:, jnp.clip(clock, first, last)]
    path += (_AT_REST - path[:, :1]) * (1 - _ramp(clock - first, (0, _FADE * rate)))
    landing = 1 - _ramp(last - clock, (0, _FADE * rate))
    axes = path[3:] + landing * (_uprighted(path[3:], _TOPPLED) - path[3:])[:, -1:]
    rotation = from_axes(_uprighted(axes, _WOBBLE))
    poses = channels.decode(frames)._replace(object_position=path[:3], object_rotation=rotation)
    lowest = lowest_point(poses, shape.support)
    height = lowest - landing * lowest[-1]
    height = jnp.where(held & (clock > first), height * _ramp(height, _HOVER), 0)
    return poses._replace(object_position=poses.object_position.at[2].add(height - lowest))


def clean_up(
    frames: Frames,
    request: Request,
    anatomy: Anatomy,
    config: Config,
    *,
    energy: Energy | None = None,
    strength: ArrayLike = 1.0,
) -> Poses:
    """Make a sample physical. The sample decides what happens, when, and where the hands go."""
    shape, rate = request.shape, config.data.rate
    frames = _smoothed(frames, _SMOOTHING * rate)
    holding = _holding(frames, rate)
    start = _object_path(frames, holding.any(axis=0), shape, rate)
    hands = frames[channels.GRIPS].reshape(3, 2, -1)
    grips = (hands * holding).sum(axis=-1) / jnp.maximum(holding.sum(axis=-1), 1)
    grips = onto_level(shape.field, grips, GRIP_GAP)
    goals = Goals(
        holding=holding.astype(jnp.float32),
        grips=jnp.broadcast_to(grips[..., None], hands.shape),
        planted=_planted(frames).astype(jnp.float32),
        feet=channels.decode_feet(frames.at[channels.OBJECT_POSITION].set(start.object_position)),
        loose=_ramp(lowest_point(start, shape.support), _AIRBORNE),
    )
    # A hand that isn't reaching or letting go keeps clear, so that it doesn't graze the object.
    idle = 1 - _ramp(_smoothed(goals.holding, _REACHING * rate), (0, 0.4))

    def score(energy: Energy, poses: Poses, joints: Joints) -> Array:
        value = scalar_of(
            "energy", energy(Keyframes.of(poses, joints, request.keyframes, request.yaw))
        )
        return strength * value / config.settle.energy

    room, extra = _HAND_ROOM * idle, None if energy is None else functools.partial(score, energy)
    return settle(start, goals, shape, anatomy, config.settle, rate=rate, room=room, extra=extra)
