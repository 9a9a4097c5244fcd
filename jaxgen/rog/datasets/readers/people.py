"""Captures of a person alone: BVH, AMASS's SMPL parameters, and skeletons saved as arrays."""

import dataclasses
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxgen.errors import InputError, Notify, require
from jaxgen.geometry.kinematics import kinematics
from jaxgen.io.documents import naming
from jaxgen.io.listing import files_under
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP
from jaxgen.rog.body.motion import Capture, Motion
from jaxgen.rog.body.poses import FEET, TOE_HEIGHT
from jaxgen.rog.body.skeleton import FPS, JOINTS, OFFSETS
from jaxgen.rog.datasets.readers import poses
from jaxgen.rog.datasets.readers.bvh import read_bvh
from jaxgen.rog.datasets.readers.sources import notify_skipped
from jaxgen.rog.pipeline.characters.bones import Index, find_joints
from jaxgen.rog.pipeline.characters.figure import figure_of, leg_length, uprightness
from jaxgen.rog.pipeline.motion_file import MAX_FPS, read_arrays, string

SOURCE = "captures of people alone"

_RATES = ("mocap_frame_rate", "mocap_framerate", "frame_rate", "fps")
_SMPL = ("poses", "root_orient", "pose_body", "trans")
_SKELETON = ("joint_names", "parents", "offsets", "rotations", "root_position")
_LEGS = (0.55, 1.1)  # Metres from an adult's hip to their ankle.
_JUMP = 0.3  # Of a leg's length: a joint that moves so far after the first frame was posed there.


class _Take(NamedTuple):
    """World rotations of the 24 joints, in the file's own axes and units."""

    pelvis: np.ndarray
    rotations: np.ndarray
    offsets: np.ndarray
    rate: float


def _is_capture(path: Path) -> bool:
    try:
        keys = read_arrays(path, ()).keys() if path.suffix == ".npz" else set()
    except InputError:
        return False
    smpl = "trans" in keys and bool({"poses", "pose_body"} & keys)
    return path.suffix.lower() == ".bvh" or smpl or {*_SKELETON} <= keys


def clip_files(files: Sequence[Path]) -> list[Path]:
    return list(filter(_is_capture, files))


def _of_skeleton(
    names: Sequence[str],
    parents: Sequence[int],
    rest: np.ndarray,
    moved: tuple[np.ndarray, np.ndarray],
    rate: float,
    index: Index | None = None,
) -> _Take:
    """`rest` are the bones' offsets, and `moved` each frame's local rotations and offsets."""
    still = np.tile(np.eye(3), (1, len(parents), 1, 1)), rest[None]
    places, world = kinematics(parents, *map(np.concatenate, zip(still, moved, strict=True)))
    index = find_joints(names, parents, places[0]) if index is None else index
    # Some files' zero pose is no human one. Their most upright frame serves instead.
    scores = uprightness(places[:, index])
    standing = 0 if scores[0] > 0.9 else int(scores.argmax())
    figure = figure_of(index, places[standing])
    turns = world[1:, figure.carriers] @ world[standing, figure.carriers].mT @ figure.turns.mT
    pelvis = places[1:, index[1:3]].mean(axis=1) - turns[:, 0] @ figure.offsets[1:3].mean(axis=0)
    return _Take(pelvis, turns, figure.offsets, rate)


def _of_arrays(path: Path) -> tuple[_Take, str]:
    arrays = read_arrays(path, (*_RATES, *_SMPL, *_SKELETON, "smpl_index", "label"))
    key = next((key for key in _RATES if key in arrays), None)
    require(key is not None, f"it has no frame rate; save one as {_RATES[0]}")
    rate = poses.numbers(str(key), arrays[str(key)], (), (1,)).item()
    if "trans" in arrays:
        pelvis = poses.numbers("trans", arrays["trans"], ("frames", 3))
        given = ["poses"] if "poses" in arrays else ["root_orient", "pose_body"]
        shapes = (len(pelvis), "angles"), (len(pelvis), "joints", 3)
        parts = (poses.numbers(x, arrays.get(x), *shapes).reshape(len(pelvis), -1) for x in given)
        angles = np.hstack([*parts])[:, : 3 * poses.BODY]
        require(angles.shape[1] == 3 * poses.BODY, "its poses must hold SMPL's 22 body joints")
        local = poses.with_hands(poses.from_axis_angles(angles.reshape(len(pelvis), -1, 3)))
        return _Take(pelvis, poses.world_rotations(local), np.array(OFFSETS), rate), ""
    count = len(names := [str(name) for name in arrays["joint_names"].ravel()])
    root = poses.numbers("root_position", arrays["root_position"], ("frames", 3))
    sizes = {"parents": (count,), "offsets": (count, 3), "rotations": (len(root), count, 4)}
    parents, rest, local = (poses.numbers(x, arrays[x], shape) for x, shape in sizes.items())
    offsets, index = np.tile(rest, (len(root), 1, 1)), None
    offsets[:, 0] = root
    if "smpl_index" in arrays:
        index = poses.numbers("smpl_index", arrays["smpl_index"], (JOINTS,)).astype(int)
        require(-1 <= index.min() <= index.max() < count, "smpl_index must number its joints")
    moved, label = (
        (poses.matrices(local), offsets),
        string(arrays, "label") if "label" in arrays else "",
    )
    return _of_skeleton(names, parents.astype(int).tolist(), rest, moved, rate, index), label


def _motion(take: _Take, text: str) -> Motion:
    """At 30 frames a second, in metres, with z up and the floor at 0."""
    require(1 <= take.rate <= MAX_FPS, f"its {take.rate:g} frames a second are not 1 to {MAX_FPS}")
    require(len(take.pelvis) > 0.2 * take.rate + 1, "it is shorter than 0.2 s")
    size = leg_length(take.offsets)
    known = (
        unit for unit in (1, 0.01, 0.001, 0.0254, 0.056444) if _LEGS[0] < unit * size < _LEGS[1]
    )
    scale = next(known, leg_length(np.array(OFFSETS)) / size)
    up = np.abs(take.rotations[:, 0, :, 1].mean(axis=0)).argmax()
    turn = Z_UP_FROM_Y_UP if up == 1 else np.eye(3)
    local = poses.local_rotations(turn @ take.rotations[:, : poses.BODY])
    joints = poses.forward_kinematics(scale * take.pelvis @ turn.T, local, scale * take.offsets)
    posed = int(np.abs(joints[1] - joints[0]).max() > _JUMP * scale * size)
    joints[..., 2] -= np.percentile(joints[:, FEET, 2].min(axis=1), 25) - TOE_HEIGHT
    motion = Motion.alone(joints[posed:], local[posed:], scale * take.offsets, text)
    return poses.resampled(dataclasses.replace(motion, fps=take.rate), FPS)  # type: ignore[arg-type]


def read_captures(folder: str | Path, *, notify: Notify = warnings.warn) -> list[Capture]:
    """Every such file under `folder`. A clip's subject is the start of its name, or its folder."""
    source, captures, faulty = Path(folder), [], []
    paths = clip_files(files_under(source))
    require(bool(paths), f"{source}: found no BVH files under it, and no SMPL parameters as .npz")
    for path in paths:
        try:
            with naming(path):
                take, label = (
                    _of_arrays(path)
                    if path.suffix == ".npz"
                    else (_of_skeleton(*read_bvh(path)), "")
                )
                motion = _motion(take, label or path.stem.replace("_", " "))
        except InputError as error:
            faulty.append(str(error))
            continue
        name = path.stem if path == source else path.relative_to(source).with_suffix("").as_posix()
        start = re.match(r"(.*/)?([^/_ -]+(?=[_ -]))?", name)
        subject = (start and start[0]) or "unknown"
        captures.append(Capture(name, subject, "", motion))
    require(bool(captures), faulty[0] if faulty else "")
    notify_skipped(notify, faulty, "that can't be used")
    return captures
