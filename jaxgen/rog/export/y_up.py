"""A motion as animation formats have it: y up, so that the world's (x, y, z) is (x, z, -y)."""

import dataclasses

import numpy as np

from jaxgen.errors import require, require_type
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP
from jaxgen.rog.body.motion import Motion


def y_up(motion: Motion) -> Motion:
    """The object's own frame turns with the world. The rest pose is y up already."""
    require_type("motion", motion, Motion)
    moving = motion.joints, motion.rotations, motion.object_rotation, motion.object_position
    require(all(np.isfinite(array).all() for array in moving), "the motion holds NaN or infinity")
    new = motion.turned(Z_UP_FROM_Y_UP.T)
    vertices, rotation = new.object_vertices @ Z_UP_FROM_Y_UP, new.object_rotation @ Z_UP_FROM_Y_UP
    return dataclasses.replace(new, object_vertices=vertices, object_rotation=rotation)
