"""From keyframes to a `Motion`."""

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.spatial.transform import Rotation

from jaxgen.rog.body.anatomy import Anatomy
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import TURNING, Poses
from jaxgen.rog.body.skeleton import JOINTS, PARENTS
from jaxgen.rog.pipeline.prop import Prop
from jaxgen.rog.pipeline.surface import about_z


def _without_flips(quaternions: np.ndarray) -> np.ndarray:
    dots = (quaternions[1:] * quaternions[:-1]).sum(axis=-1, keepdims=True)
    signs = np.where(dots < 0, -1, 1).cumprod(axis=0)
    return np.concatenate([quaternions[:1], signs * quaternions[1:]])


def body_at(poses: Poses, times: np.ndarray, anatomy: Anatomy) -> tuple[np.ndarray, np.ndarray]:
    """The joints and their local rotations at `times`, which count keyframes."""
    root, heading, bends = (np.asarray(part, float).T for part in poses[:3])
    root, heading, bends = (
        CubicSpline(np.arange(len(keys)), keys)(times)
        for keys in (root, _without_flips(heading), bends)
    )
    local = np.tile([0.0, 0, 0, 1], (len(root), JOINTS, 1))
    local[:, 0] = Rotation.from_quat(heading).as_quat()
    local[:, 1:TURNING] = (
        Rotation.from_mrp(bends.reshape(-1, 3) / 4).as_quat().reshape(len(root), -1, 4)
    )
    world = Rotation.from_quat(local.reshape(-1, 4)).as_matrix().reshape(-1, JOINTS, 3, 3)
    offsets, joints = anatomy.rest.T.astype(float), [root]
    for joint, parent in list(enumerate(PARENTS))[1:]:
        world[:, joint] = world[:, parent] @ world[:, joint]
        joints.append(joints[parent] + world[:, parent] @ offsets[joint])
    return np.stack(joints, axis=1), _without_flips(local)


def assemble(
    poses: Poses, times: np.ndarray, anatomy: Anatomy, prop: Prop, side: int, text: str
) -> Motion:
    """The motion at `times`, which count keyframes."""
    position, rotation = (np.asarray(part, float).T for part in poses[3:])
    # This curve never overshoots, so an object that rests between two keyframes stays at rest.
    position, rotation = (
        PchipInterpolator(np.arange(len(keys)), keys)(times)
        for keys in (position, _without_flips(rotation))
    )
    matrices = Rotation.from_quat(rotation).as_matrix() @ about_z(prop.surface(side).yaw)
    joints, rotations = body_at(poses, times, anatomy)
    offsets = anatomy.rest.T.astype(float)
    return Motion(joints, rotations, offsets, prop.centred, prop.faces, matrices, position, text)
