"""From keyframes to a `Motion`."""

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

from jaxgen.geometry.kinematics import kinematics
from jaxgen.geometry.rotations import from_turn
from jaxgen.geometry.transforms import Z, about, matrix_from_quaternion, without_flips
from jaxgen.rog.body.anatomy import Anatomy
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import TURNING, Poses
from jaxgen.rog.body.skeleton import JOINTS, PARENTS
from jaxgen.rog.pipeline.prop import Prop


def assemble(
    poses: Poses, times: np.ndarray, anatomy: Anatomy, prop: Prop, side: int, text: str
) -> Motion:
    """The motion at `times`, which count keyframes."""
    root, heading, bends, position, rotation = (np.asarray(part, float).T for part in poses)
    clock, offsets = np.arange(len(root)), np.array(anatomy.rest.T, float)
    heading, rotation = without_flips(heading), without_flips(rotation)
    root, heading, bends = (CubicSpline(clock, keys)(times) for keys in (root, heading, bends))
    # This curve never overshoots, so an object that rests between two keyframes stays at rest.
    position, rotation = (PchipInterpolator(clock, keys)(times) for keys in (position, rotation))
    local = np.tile([0.0, 0, 0, 1], (len(times), JOINTS, 1))
    local[:, 0] = heading / np.linalg.norm(heading, axis=-1, keepdims=True)
    local[:, 1:TURNING] = from_turn(bends.T).T
    joints = root[:, None] + kinematics(PARENTS, matrix_from_quaternion(local), offsets)[0]
    matrices = matrix_from_quaternion(rotation) @ about(Z, prop.surface(side).yaw)
    rotations = without_flips(local)
    return Motion(joints, rotations, offsets, prop.centred, prop.faces, matrices, position, text)
