"""A capture as postures on a track, on the model's own body. Arrays have time last."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from jaxgen.geometry.transforms import Z, about, matrix_from_quaternion
from jaxgen.rog.body.footing import ends_of, locked
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import FEET, TOE_HEIGHT, TURNING
from jaxgen.rog.body.skeleton import FPS, HEAD, TOES, WRISTS
from jaxgen.rog.body.tracks import STYLES, UPRIGHT, Track, outward
from jaxgen.rog.datasets.readers import poses
from jaxgen.rog.model.walker_task import Stroll
from jaxgen.rog.pipeline.characters.figure import leg_length

_BLUR = 0.42 * FPS  # It leaves the steps out of the track.
_STILL, _SHORTEST_STEP = 0.3, 0.06  # Metres a second of a planted toe, and metres of a step.
_SEATED, _BEHIND, _STANDING = (
    0.85,
    0.17,
    0.98,
)  # Metres: the pelvis's height, and behind the ankles.
_TRUNK, _SOLES = [0, 3, 6, 9, 12, 15], [7, 8]


def _blurred(values: np.ndarray, frames: float) -> np.ndarray:
    """Twice a Gaussian less its square, which keeps corners. The ends keep their slopes."""
    margin = int(8 * frames) + 1
    padded = np.pad(
        values, [(0, 0)] * (values.ndim - 1) + [(margin, margin)], "reflect", reflect_type="odd"
    )
    once = ndimage.gaussian_filter1d(padded, frames)
    return (2 * once - ndimage.gaussian_filter1d(once, frames))[..., margin:-margin]


def _facing(world: np.ndarray) -> np.ndarray:
    left = world[:, 0, :, 0]
    return np.unwrap(np.arctan2(-left[:, 0], left[:, 1]))


def _speeds(toes: np.ndarray) -> np.ndarray:
    return (
        np.hypot(*np.gradient(ndimage.gaussian_filter1d(toes[:2], 0.7, mode="nearest"), axis=-1))
        * FPS
    )


def corrections(motions: Sequence[Motion]) -> np.ndarray:
    """Turns for one subject's joints, which make their trunk upright and their soles flat.

    Skeletons differ in how these lie at rest. Each is measured while the subject is on their feet.
    """
    joints = np.concatenate([motion.joints for motion in motions])
    world = poses.world_rotations(np.concatenate([motion.rotations for motion in motions]))
    level = about(Z, -_facing(world))[:, None] @ world
    rise = joints[:, HEAD, 2]
    tall, turns = rise > 0.96 * np.percentile(rise, 90), np.tile(np.eye(3), (TURNING, 1, 1))
    for joint in _TRUNK + _SOLES:
        heights = joints[:, joint, 2]
        when = tall & (heights <= np.percentile(heights[tall], 40)) if joint in _SOLES else tall
        up = level[when, joint, 2].mean(axis=0)
        turns[joint] = Rotation.align_vectors(up, (0, 1, 0))[0].as_matrix()
    turns[[10, 11]] = turns[_SOLES]
    return turns


def _swings(toes: np.ndarray) -> np.ndarray:
    """A toe is planted if it is slow or the slower, or if it goes nowhere."""
    speeds, clock = _speeds(toes), np.arange(toes.shape[-1])
    planted = (speeds < _STILL) | (speeds <= speeds[::-1])
    before, after = ends_of(planted)
    ends = (
        np.take_along_axis(toes[:2], x.clip(0, clock[-1])[None], axis=-1) for x in (before, after)
    )
    real = (np.hypot(*np.subtract(*ends)) > _SHORTEST_STEP) & (after - before > 4)
    # A swing that the clip cuts is taken to be of the usual length.
    before = np.where(before < 0, np.minimum(after - 14, -1), before)
    after = np.where(after > clock[-1], np.maximum(before + 14, after), after)
    return np.where(real & ~planted, (clock - before) / np.maximum(after - before, 1), 0)


def _sitting(joints: np.ndarray, facing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far down the pelvis is from standing to the nearest seat, and its height on that."""
    pelvis, heights = joints[:, 0].T, joints[:, 0, 2]
    behind = outward(-facing, joints[:, 7:9].mean(axis=1).T - pelvis)[0]
    slow = np.linalg.norm(np.gradient(pelvis, axis=1), axis=0) * FPS < 0.12
    sits = ndimage.binary_opening(
        slow & (heights < _SEATED) & (behind > _BEHIND) & (heights > 0.4), np.ones(12)
    )
    if not sits.any():
        return np.zeros((2, len(heights)))  # type: ignore[return-value]
    spells, _ = ndimage.label(heights < _STANDING - 0.03)
    seats = np.zeros(spells.max() + 1)
    for spell in np.unique(spells[sits]):
        seats[spell] = np.median(heights[sits & (spells == spell)])
    seated = np.clip((_STANDING - 0.03 - heights) / (_STANDING - 0.06 - seats[spells]), 0, 1) * (
        seats[spells] > 0
    )
    nearest = ndimage.distance_transform_edt(seats[spells] == 0, return_indices=True)[1][0]
    return ndimage.gaussian_filter1d(seated, 4, mode="nearest"), seats[spells][nearest]


def stroll_of(motion: Motion, turns: np.ndarray, offsets: np.ndarray) -> Stroll:
    """At 30 frames a second, with no style yet. `turns` are the subject's `corrections`."""
    world = poses.world_rotations(motion.rotations)[:, :TURNING] @ turns
    local = poses.local_rotations(world)
    pelvis = motion.joints[:, 0] * leg_length(offsets) / leg_length(motion.offsets)
    joints = poses.forward_kinematics(pelvis, local, offsets)
    lowest = ndimage.median_filter(joints[:, TOES, 2].min(axis=1), 9, mode="nearest")
    joints[..., 2] -= ndimage.gaussian_filter1d(lowest, FPS, mode="nearest")[:, None] - TOE_HEIGHT
    place, facing = _blurred(joints[:, 0, :2].T, _BLUR), _blurred(_facing(world), _BLUR)
    swing, (seated, seat) = _swings(joints[:, TOES].T), _sitting(joints, facing)

    back = (about(Z, facing) @ matrix_from_quaternion(UPRIGHT)).mT
    local[:, 0] = poses.quaternions(back @ world[:, 0])
    bends = 4 * Rotation.from_quat(local[:, :TURNING]).as_mrp().T
    root = outward(-facing, joints[:, 0].T - np.pad(place, ((0, 1), (0, 0))))
    trunk = joints[:, HEAD] - joints[:, 0]
    bent = (trunk[:, 2] < 0.9 * np.linalg.norm(trunk, axis=1)) | (joints[:, 0, 2] < _SEATED)
    lifted = (joints[:, WRISTS, 2] - joints[:, :1, 2]).max(axis=1) > 0.12 + 0.08 * seated
    moving = ndimage.binary_dilation(np.abs(np.gradient(seated)) > 0.005, np.ones(21))
    busy = lifted | (
        bent & ~moving & ((seated < 0.5) | (trunk[:, 2] < 0.85 * np.linalg.norm(trunk, axis=1)))
    )
    busy = ndimage.gaussian_filter1d(
        1.0 * ndimage.binary_dilation(busy, np.ones(9)), 3, mode="nearest"
    )
    track = Track(place, facing, swing, seated, seat, busy, np.zeros((STYLES, len(place.T))))
    feet = locked(joints[:, FEET].T, swing == 0, TOE_HEIGHT)
    return Stroll(
        np.vstack([root, bends.reshape(-1, len(facing))]), track, feet, np.ones(len(facing), bool)
    )
