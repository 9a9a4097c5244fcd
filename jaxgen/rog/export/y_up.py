"""A motion as animation formats have it: y up, so that the world's (x, y, z) is (x, z, -y)."""

import dataclasses

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen.errors import require
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP
from jaxgen.rog.body.motion import Motion


def y_up(motion: Motion) -> Motion:
    """The object's own frame turns with the world. The rest pose is y up already."""
    moving = motion.joints, motion.rotations, motion.object_rotation, motion.object_position
    require(all(np.isfinite(array).all() for array in moving), "the motion holds NaN or infinity")
    turn = Z_UP_FROM_Y_UP.T
    rotations = motion.rotations.astype(float)
    rotations[:, 0] = (Rotation.from_matrix(turn) * Rotation.from_quat(rotations[:, 0])).as_quat()
    return dataclasses.replace(
        motion,
        joints=motion.joints @ turn.T,
        rotations=rotations,
        object_vertices=motion.object_vertices @ turn.T,
        object_rotation=turn @ motion.object_rotation @ turn.T,
        object_position=motion.object_position @ turn.T,
    )
