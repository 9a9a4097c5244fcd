"""Generated motions."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import PARENTS

OFFSETS = np.array([
    (0, 0, 0), (7, -9, 0), (-7, -9, 0), (0, 11, -3), (2, -38, 0), (-2, -38, 0), (0, 13, 0),
    (0, -40, -2), (0, -40, -2), (0, 5, 3), (2, -5, 12), (-2, -5, 12), (0, 21, -4), (6, 12, -2),
    (-6, 12, -2), (0, 13, 2), (11, 4, -2), (-11, 4, -2), (26, -2, -2), (-26, -2, -2), (25, 0, 0),
    (-25, 0, 0), (10, -1, 0), (-10, -1, 0),
]) / 100  # fmt: skip
CRATE = trimesh.creation.box((0.3, 0.4, 0.5))
UPRIGHT = Rotation.from_euler("x", 90, degrees=True)
"""Stands the rest pose up, facing -y."""


def to_z_up(points):
    return points[..., [0, 2, 1]] * (1, -1, 1)


def object_triangles(motion, frame):
    world = motion.object_vertices @ motion.object_rotation[frame].T + motion.object_position[frame]
    return world[motion.object_faces]


def motion_of(seed=0, *, frames=40, speed=0.15, heading=0.0, mesh=CRATE, text="Lift the crate."):
    """A person who goes forward behind an object, each joint spinning at about `speed` a frame."""
    rng, clock = np.random.default_rng(seed), np.arange(frames)[:, None]
    *turns, spin = (Rotation.from_rotvec(clock * axis) for axis in speed * rng.normal(size=(25, 3)))
    facing = Rotation.from_euler("z", heading)
    turns[0] = facing * UPRIGHT * turns[0]
    world, joints = [turns[0]], [facing.apply(clock * (0, -0.02, 0) + (1, 2, 0.96))]
    for turn, parent, offset in zip(turns[1:], PARENTS[1:], OFFSETS[1:], strict=True):
        joints.append(joints[parent] + world[parent].apply(offset))
        world.append(world[parent] * turn)
    signs = rng.choice([-1, 1], (frames, 24, 1))
    return Motion(
        np.stack(joints, axis=1).astype(np.float32),
        (signs * np.stack([turn.as_quat() for turn in turns], axis=1)).astype(np.float32),
        OFFSETS.astype(np.float32),
        np.array(mesh.vertices, np.float32),
        np.array(mesh.faces, np.int32),
        spin.as_matrix().astype(np.float32),
        (joints[0] + facing.apply((0, -0.45, 0))).astype(np.float32),
        text,
    )
