"""A track: where a person is on the floor, which way they face, and what their feet do.

Postures are written in its frame, whose x is ahead and y to the left, so they never drift from it.
"""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from jaxgen.geometry.arrays import namespace
from jaxgen.geometry.rotations import from_turn, multiply
from jaxgen.rog.body.poses import TURNING, Poses
from jaxgen.rog.body.skeleton import MIRRORED

CHANNELS = 3 + 3 * TURNING
"""Of a posture: the pelvis's place, and then the turn of each joint, component by component."""

STYLES = 4

UPRIGHT = np.array([0.5, 0.5, 0.5, 0.5], np.float32)
"""The pelvis's rotation when the person stands facing +x."""

Postures = Float[Any, "69 time"]


class Track(NamedTuple):
    """`facing` is in radians, with no jumps. `swing` runs from 0 to 1 while a foot is in the air,
    and is 0 while it is planted. `seated` runs from 0 to 1 as the pelvis sinks to `seat` metres.

    `busy` marks gestures in captures. `style` is a manner of walking, in standard deviations.
    """

    place: Float[Any, "2 time"]
    facing: Float[Any, " time"]
    swing: Float[Any, "2 time"]
    seated: Float[Any, " time"]
    seat: Float[Any, " time"]
    busy: Float[Any, " time"]
    style: Float[Any, "4 time"]


def outward(facing: Any, vectors: Float[Any, "n ... time"]) -> Float[Any, "n ... time"]:
    """Vectors of a track's frame along the world's axes. A third component stays as it is."""
    xp = namespace(facing, vectors)
    cos, sin, (x, y) = xp.cos(facing), xp.sin(facing), vectors[:2]
    return xp.stack([cos * x - sin * y, sin * x + cos * y, *vectors[2:]])


def yaw_of(facing: Any) -> Float[Any, "4 time"]:
    xp = namespace(facing)
    return xp.stack([0 * facing, 0 * facing, xp.sin(facing / 2), xp.cos(facing / 2)])


def poses_on(place: Any, facing: Any, postures: Postures) -> Poses:
    """With no object: its pose is the world's own."""
    turns = postures[3:].reshape(3, TURNING, -1)
    root = outward(facing, postures[:3]) + namespace(place).pad(place, ((0, 1), (0, 0)))
    heading = multiply(multiply(yaw_of(facing), UPRIGHT[:, None]), from_turn(turns[:, 0]))
    return Poses(root, heading, turns[:, 1:], 0 * root, yaw_of(0 * facing))


def mirrored(postures: np.ndarray) -> np.ndarray:
    turns = postures[3:].reshape(3, TURNING, -1)[:, MIRRORED[:TURNING]]
    turns = turns * np.array([1, -1, -1], turns.dtype)[:, None, None]
    root = postures[:3] * np.array([[1], [-1], [1]], turns.dtype)
    return np.concatenate([root, turns.reshape(3 * TURNING, -1)])
