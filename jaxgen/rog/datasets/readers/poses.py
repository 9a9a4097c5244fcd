"""Checks and conversions of the arrays in which captures give a pose, in NumPy and SciPy."""

import dataclasses

import numpy as np
from jaxtyping import Float
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from jaxgen.errors import InputError, require
from jaxgen.geometry.kinematics import accumulate, kinematics
from jaxgen.geometry.transforms import without_flips
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import JOINTS, NAMES, PARENTS

Joints = Float[np.ndarray, "frames 24 3"]
Quaternions = Float[np.ndarray, "frames 24 4"]
Matrices = Float[np.ndarray, "frames 24 3 3"]
Offsets = Float[np.ndarray, "24 3"]

BODY = 22
"""The joints that captures turn. Each hand turns with its wrist."""

TOLERANCE = 0.02
"""Metres between a captured joint and where the rotations put it. Real clips stay under 0.001."""

_PARENT = list(PARENTS[1:])


def numbers(name: str, value: object, *shapes: tuple[int | str, ...]) -> np.ndarray:
    """`value` as finite float64, of one of `shapes`, in which a word stands for any length."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf":
        raise InputError(f"{name} must be an array of numbers")
    fits = any(
        len(shape) == value.ndim
        and all(isinstance(a, str) or a == b for a, b in zip(shape, value.shape, strict=True))
        for shape in shapes
    )
    wanted = " or ".join(f"({', '.join(map(str, shape))})" for shape in shapes)
    require(fits, f"{name} must have the shape {wanted}, but has {value.shape}")
    array = value.astype(np.float64)
    require(bool(np.all(np.abs(array) < 1e30)), f"{name} holds NaN or infinity")
    return array


def require_rotations(name: str, rotations: Float[np.ndarray, "... 3 3"]) -> None:
    rigid = np.abs(rotations @ rotations.swapaxes(-1, -2) - np.eye(3)).max() < 0.01
    proper = bool(rigid and np.all(np.linalg.det(rotations) > 0))
    require(proper, f"{name} must hold rotation matrices, with no scale or mirroring")


def from_axis_angles(vectors: Float[np.ndarray, "frames joints 3"]) -> Float[np.ndarray, "... 4"]:
    turns = Rotation.from_rotvec(vectors.reshape(-1, 3))
    return quaternions(turns.as_matrix().reshape(*vectors.shape, 3))


def with_hands(local: Float[np.ndarray, "frames joints 4"]) -> Quaternions:
    """Add hands that don't turn, if only the body's rotations are given."""
    hands = np.tile([0.0, 0.0, 0.0, 1.0], (len(local), JOINTS - local.shape[1], 1))
    return np.concatenate([local, hands], axis=1)


def matrices(quaternions: Float[np.ndarray, "*batch 4"]) -> Float[np.ndarray, "*batch 3 3"]:
    flat = quaternions.reshape(-1, 4).astype(np.float64)
    require(bool(np.all(np.linalg.norm(flat, axis=1) > 1e-6)), "a rotation's quaternion is zero")
    return Rotation.from_quat(flat).as_matrix().reshape(*quaternions.shape[:-1], 3, 3)


def quaternions(rotations: Float[np.ndarray, "frames ... 3 3"]) -> Float[np.ndarray, "... 4"]:
    """Of q and -q, each frame gets the one nearer the frame before, so that they interpolate."""
    flat = rotations.reshape(-1, 3, 3).astype(np.float64)
    require(bool(np.all(np.linalg.det(flat) > 0.5)), "a rotation matrix is singular or mirrored")
    found = Rotation.from_matrix(flat).as_quat(canonical=True)
    return without_flips(found.reshape(*rotations.shape[:-2], 4))


def world_rotations(local: Quaternions) -> Matrices:
    return accumulate(PARENTS, np.matmul, matrices(local), axis=1)


def local_rotations(world: Float[np.ndarray, "frames 22 3 3"]) -> Quaternions:
    """The inverse of `world_rotations`, with hands that don't turn."""
    local = world.copy()
    local[:, 1:] = world[:, _PARENT[: BODY - 1]].swapaxes(-1, -2) @ world[:, 1:]
    return with_hands(quaternions(local))


def forward_kinematics(
    pelvis: Float[np.ndarray, "frames 3"], local: Quaternions, offsets: Offsets
) -> Joints:
    return pelvis[:, None] - offsets[0] + kinematics(PARENTS, matrices(local), offsets)[0]


def rest_offsets(joints: Joints, local: Quaternions) -> Offsets:
    """Bones are rigid, so each is the same in its parent's frame throughout."""
    bones = joints[:, 1:] - joints[:, _PARENT]
    seen = np.einsum("tjab,tja->tjb", world_rotations(local)[:, _PARENT], bones)
    return np.concatenate([np.zeros((1, 3)), np.median(seen, axis=0)])


def rigid_joints(joints: Joints, local: Quaternions, offsets: Offsets) -> Joints:
    """The joints by forward kinematics, which must be within `TOLERANCE` of those given."""
    rigid = forward_kinematics(joints[:, 0], local, offsets)
    errors = np.linalg.norm(rigid - joints, axis=-1)
    frame, joint = np.unravel_index(errors.argmax(), errors.shape)
    worst = f"{NAMES[joint]} is {100 * errors.max():.0f} cm off in frame {frame}"
    require(errors.max() <= TOLERANCE, f"the rotations don't give the joints: {worst}")
    return rigid


def single_precision(motion: Motion) -> Motion:
    """The same motion in float32 and int32. Arrays that have these types are not copied."""
    arrays = {
        name: value.astype(np.int32 if name == "object_faces" else np.float32, copy=False)
        for name, value in vars(motion).items()
        if isinstance(value, np.ndarray)
    }
    return dataclasses.replace(motion, **arrays)  # type: ignore[arg-type]


def resampled(motion: Motion, fps: int) -> Motion:
    """The same motion at another frame rate, from the same first frame, with rigid bones."""
    if motion.fps == fps:
        return motion
    before = np.arange(len(motion.joints)) / motion.fps
    after = np.arange(int(before[-1] * fps + 1e-6) + 1) / fps

    def between(values: np.ndarray) -> np.ndarray:
        return make_interp_spline(before, values, k=1)(after)

    def turned(rotations: np.ndarray) -> np.ndarray:
        return matrices(between(quaternions(rotations)))

    local = quaternions(turned(matrices(motion.rotations)))
    joints = forward_kinematics(between(motion.joints[:, 0]), local, motion.offsets)
    body = dataclasses.replace(motion, joints=joints, rotations=local, fps=fps)
    body = dataclasses.replace(body, curl=between(motion.curl)) if len(motion.curl) else body
    if not motion.has_object:
        return single_precision(body)
    rotation, position = turned(motion.object_rotation), between(motion.object_position)
    changed = dataclasses.replace(body, object_rotation=rotation, object_position=position)
    return single_precision(changed)
