"""OMOMO's and CHOIS's training windows, joined into the clips that they were cut from.

A sentence describes a whole clip, not four seconds from its middle. Each window was turned and
shifted to start at the origin; the frames that it shares with the one before say by how much.
"""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float

from jaxgen.errors import require
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import JOINTS
from jaxgen.rog.datasets.readers import poses
from jaxgen.rog.datasets.readers.records import Record, field
from jaxgen.rog.datasets.readers.scans import Scan

Place = Callable[[Record, Float[np.ndarray, "frames 3 3"]], Float[np.ndarray, "frames 3"]]
"""The object's position in each frame of a record, given its rotation."""

_POSITIONS, _VELOCITIES, _ROTATIONS = 3 * JOINTS, 3 * JOINTS, 6 * poses.BODY


@dataclasses.dataclass(frozen=True)
class _Stretch:
    """World positions and rotations of the joints, with the object as one more of each."""

    start: int
    points: Float[np.ndarray, "frames 25 3"]
    turns: Float[np.ndarray, "frames 23 3 3"]


def _window(record: Record, place: Place) -> _Stretch:
    table = field(record, "motion", ("frames", _POSITIONS + _VELOCITIES + _ROTATIONS))
    require(len(table) > 0, "a window has no frames")
    start = record.get("start_t_idx")
    require(isinstance(start, int | np.integer), "start_t_idx must be a whole number")
    rows = table[:, -_ROTATIONS:].reshape(-1, poses.BODY, 2, 3)
    world = np.concatenate([rows, np.cross(rows[:, :, :1], rows[:, :, 1:])], axis=2)
    rotation = field(record, "obj_rot_mat", (len(table), 3, 3))
    joints = table[:, :_POSITIONS].reshape(-1, JOINTS, 3)
    points = np.concatenate([joints, place(record, rotation)[:, None]], axis=1)
    return _Stretch(int(record["start_t_idx"]), points, np.hstack([world, rotation[:, None]]))


def _joined(before: _Stretch, window: _Stretch) -> _Stretch | None:
    """The two as one, if they overlap and agree where they do."""
    at = window.start - before.start
    shared = min(len(before.points) - at, len(window.points))
    if shared < 1:
        return None
    turn = before.turns[at, 0] @ window.turns[0, 0].T
    points = (window.points - window.points[0, 0]) @ turn.T + before.points[at, 0]
    if np.abs(points[:shared] - before.points[at : at + shared]).max() > poses.TOLERANCE:
        return None
    turns = np.concatenate([before.turns, turn @ window.turns[shared:]])
    return _Stretch(before.start, np.concatenate([before.points, points[shared:]]), turns)


def _motion(stretch: _Stretch, scan: Scan, text: str) -> Motion:
    poses.require_rotations("motion and obj_rot_mat", stretch.turns)
    joints, rotations = stretch.points[:, :-1], poses.local_rotations(stretch.turns[:, :-1])
    offsets = poses.rest_offsets(joints, rotations)
    body = poses.rigid_joints(joints, rotations, offsets), rotations, offsets
    motion = Motion(*body, *scan, stretch.turns[:, -1], stretch.points[:, -1], text)
    return poses.single_precision(motion)


def join_windows(
    records: Sequence[Record], place: Place, scan: Scan, text: str
) -> dict[int, Motion]:
    """Each unbroken stretch of one clip, by its first frame, in its first window's coordinates."""
    stretches: list[_Stretch] = []
    for window in sorted((_window(record, place) for record in records), key=lambda w: w.start):
        if stretches and (longer := _joined(stretches[-1], window)):
            stretches[-1] = longer
        else:
            stretches.append(window)
    motions = {part.start: _motion(part, scan, text) for part in stretches if len(part.points) > 1}
    require(bool(motions), "it has only one frame")
    return motions
