"""A capture as arrays: its object set upright, its contacts found, and the body's statistics."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import ndimage, spatial
from scipy.spatial.transform import Rotation

from jaxgen.geometry.transforms import Z, about
from jaxgen.rog.body.anatomy import Anatomy, numbers
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import FEET, HOLDS, STILL, TOE_HEIGHT, TURNING
from jaxgen.rog.body.skeleton import FPS, HANDS, MIRRORED, TOES
from jaxgen.rog.pipeline.surface import Surface, surface_of

_LIMIT_MARGIN, _LEAST_SPREAD = 0.1, 0.06  # Radians.
_FLIP = np.array([1, -1, -1])  # A mirror in the rest pose's x does this to a turn.


def turns_of(rotations: np.ndarray) -> np.ndarray:
    """Local quaternions (time, joints, 4) as turns (3, joints, time)."""
    parameters = Rotation.from_quat(rotations.reshape(-1, 4)).as_mrp()
    return 4 * parameters.reshape(len(rotations), -1, 3).T


def mirrored_turns(turns: np.ndarray) -> np.ndarray:
    """Turns (3, 22, time) of the person's mirror image."""
    return turns[:, MIRRORED[:TURNING], :] * _FLIP[:, None, None]


def facing(motion: Motion) -> np.ndarray:
    """The direction that the hips face, anticlockwise from +x, without jumps."""
    x, y, _ = Rotation.from_quat(motion.rotations[:, 0]).apply([1, 0, 0]).T
    return np.unwrap(np.arctan2(-x, y))


def measure_anatomy(motions: Sequence[Motion]) -> Anatomy:
    """The mean body of the captures, made symmetric."""
    offsets = np.mean([motion.offsets for motion in motions], axis=0)
    offsets = (offsets + offsets[MIRRORED, :] * -_FLIP) / 2
    standing = Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
    parts = []
    for motion in motions:
        level = Rotation.from_euler("z", facing(motion)[:, None]) * standing
        rotations = motion.rotations[:, :TURNING].copy()
        rotations[:, 0] = (level.inv() * Rotation.from_quat(rotations[:, 0])).as_quat()
        parts.append(turns_of(rotations[::3]))
    turns = np.concatenate(parts, axis=-1)
    turns = np.concatenate([turns, mirrored_turns(turns)], axis=-1)
    low, high = np.percentile(turns[:, 1:], [0.05, 99.95], axis=-1)
    covariance = np.cov(turns.reshape(3 * TURNING, -1))
    # Taking a share as independent lets one joint move alone, at a price.
    covariance = 0.85 * covariance + np.diag(0.15 * covariance.diagonal() + _LEAST_SPREAD**2)
    covariance[TURNING, TURNING] += 0.2**2  # Turning on the spot, which `facing` took out.
    variances, axes = np.linalg.eigh(covariance)
    root = (axes * np.sqrt(variances)) @ axes.T
    limits = numbers(low - _LIMIT_MARGIN), numbers(high + _LIMIT_MARGIN)
    return Anatomy(numbers(offsets.T), *limits, numbers(root, 3))


@dataclasses.dataclass(frozen=True, eq=False)
class Measured:
    """Time comes first here. `position` and `rotation` place `surface`, which faces the person.

    `hands` are in its frame, and `feet` in the world's, moved so that planted toes meet the floor.
    """

    motion: Motion
    surface: Surface
    position: np.ndarray
    rotation: Any
    hands: np.ndarray
    holding: np.ndarray
    feet: np.ndarray
    planted: np.ndarray

    @property
    def hold(self) -> tuple[int, int]:
        """The first and last frames with a hand on the object; equal if there are none."""
        frames = np.flatnonzero(self.holding.any(axis=1))
        return (int(frames[0]), int(frames[-1])) if len(frames) else (0, 0)


def _steady(flags: np.ndarray, frames: int) -> np.ndarray:
    return ndimage.median_filter(flags.astype(np.uint8), (frames, 1), mode="nearest") > 0


def measure(motion: Motion) -> Measured:
    """The object is taken to stand upright in whichever end frame has it lower."""
    ups, heights = motion.object_rotation[:, 2], motion.object_position[:, 2]
    ends = [(motion.object_vertices @ ups[t]).min() + heights[t] for t in (0, -1)]
    upright = motion.object_rotation[0 if ends[0] < ends[1] + 0.02 else -1]
    surface = surface_of(motion.object_vertices @ upright.T, motion.object_faces)
    position = motion.object_position + motion.object_rotation @ (upright.T @ surface.origin)

    def placed(surface: Surface) -> tuple[Any, np.ndarray]:
        matrices = motion.object_rotation @ upright.T @ about(Z, -surface.yaw)
        local = (motion.joints - position[:, None]) @ matrices
        return Rotation.from_matrix(matrices), local

    local = placed(surface)[1]
    gaps = spatial.KDTree(surface.points[::4]).query(local[:, HANDS], distance_upper_bound=0.3)[0]
    holding = _steady(gaps < HOLDS, 7)
    x, y, _ = local[holding.any(axis=1).argmax(), 0]
    surface = surface.turned(round((np.pi - np.arctan2(y, x)) / (np.pi / 2)))
    rotation, local = placed(surface)

    toes = motion.joints[:, TOES]
    speeds = np.linalg.norm(np.gradient(toes, axis=0), axis=-1) * FPS
    planted = _steady((speeds < STILL) | (speeds <= speeds[:, ::-1]), 3)
    feet = motion.joints[:, FEET, :].copy()
    floor = np.where(planted, toes[..., 2], toes[..., 2].max(axis=1, keepdims=True)).min(axis=1)
    feet[..., 2] += TOE_HEIGHT - ndimage.gaussian_filter1d(floor, 5, mode="nearest")[:, None]
    return Measured(motion, surface, position, rotation, local[:, HANDS], holding, feet, planted)
