"""The numbers that describe one keyframe to the networks, before they are standardised.

Rotations are the only source of joint positions, so bones keep their lengths, and the object is one
rigid pose. The last three groups repeat what those imply, in the terms that the clean-up needs.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxgen.geometry.rotations import to_axes
from jaxgen.rog.body.poses import Joints, Poses, feet_of
from jaxgen.rog.body.rigid import from_axes
from jaxgen.rog.body.skeleton import HANDS, MIRRORED

ROOT = slice(0, 3)  # The pelvis, from the point of the floor under the object.
HEADING = slice(3, 9)
BENDS = slice(9, 72)
OBJECT_POSITION = slice(72, 75)
OBJECT_ROTATION = slice(75, 81)
FEET = slice(81, 93)  # Ankles and toes, from that point too.
GRIPS = slice(93, 99)  # The hands, in the object's frame.
HOLDING, PLANTED = slice(99, 101), slice(101, 103)
CHANNELS = PLANTED.stop

Frames = Float[Array, "channels time"]

_LEVEL = np.array([1, 1, 0], np.float32)[:, None]


def encode(poses: Poses, joints: Joints, holding: Array, planted: Array) -> Frames:
    under = poses.object_position * _LEVEL
    body = poses.root - under, to_axes(poses.heading), poses.bends
    thing = poses.object_position, to_axes(poses.object_rotation)
    limbs = feet_of(joints) - under[:, None], poses.to_object(joints[:, HANDS])
    groups = *body, *thing, *limbs, holding, planted
    return jnp.vstack([group.reshape(-1, under.shape[-1]) for group in groups])


def decode(frames: Frames) -> Poses:
    # A split's gradient is one concatenation, and each slice's would be a padded copy.
    ends = [group.stop for group in (ROOT, HEADING, BENDS, OBJECT_POSITION, OBJECT_ROTATION)]
    root, heading, bends, position, rotation, _ = jnp.split(frames, ends)
    body = root + position * _LEVEL, from_axes(heading), bends.reshape(3, 21, -1)
    return Poses(*body, position, from_axes(rotation))


def decode_feet(frames: Frames) -> Float[Array, "3 4 time"]:
    return frames[FEET].reshape(3, 4, -1) + (frames[OBJECT_POSITION] * _LEVEL)[:, None]


def _mirror() -> tuple[np.ndarray, np.ndarray]:
    source, sign = np.arange(CHANNELS), np.ones(CHANNELS, np.float32)
    for group, order, signs in (
        (ROOT, [0], [1, -1, 1]),
        (OBJECT_POSITION, [0], [1, -1, 1]),
        # The world and the object are mirrored in y, and the rest pose in its x.
        (HEADING, [0], [-1, 1, -1, 1, -1, 1]),
        (OBJECT_ROTATION, [0], [1, -1, 1, -1, 1, -1]),
        (BENDS, np.array(MIRRORED[1:22]) - 1, [1, -1, -1]),
        (FEET, [1, 0, 3, 2], [1, -1, 1]),
        (GRIPS, [1, 0], [1, -1, 1]),
        (HOLDING, [1, 0], [1]),
        (PLANTED, [1, 0], [1]),
    ):
        source[group] = source[group].reshape(len(signs), -1)[:, order].ravel()
        sign[group] = np.repeat(signs, len(order))
    return source, sign[:, None]


_SOURCE, _SIGN = _mirror()


def mirrored(frames: np.ndarray, keypoints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A clip's mirror image, and its object's keypoints, whose corners keep their places."""
    order = [2, 3, 0, 1, 6, 7, 4, 5, *range(8, keypoints.shape[-1])]
    return frames[_SOURCE] * _SIGN, keypoints[:, order] * np.array([[1], [-1], [1]], np.float32)
