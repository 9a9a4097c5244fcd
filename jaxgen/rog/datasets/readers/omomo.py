"""OMOMO's official files (Li, Wu and Liu 2023): whole sequences, or windows cut from them.

Joints come from the skeleton that each record carries, so no SMPL model is needed.
"""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import Notify, require
from jaxgen.io.listing import files_under
from jaxgen.rog.body.motion import Capture, Motion
from jaxgen.rog.body.skeleton import JOINTS
from jaxgen.rog.datasets.readers import poses
from jaxgen.rog.datasets.readers.records import Record, field, read_records
from jaxgen.rog.datasets.readers.scans import Scan, read_scan
from jaxgen.rog.datasets.readers.sources import CLIP_NAME
from jaxgen.rog.datasets.readers.windows import join_windows

SOURCE = "OMOMO"
FILE_NAME = re.compile(r"(?P<split>train|test)_diffusion_manip_(?P<form>seq|window)_\w*joints24\.p")
MESH_SUFFIX = "_cleaned_simplified.obj"

SAME_SCALE = 0.005
"""Scales are fitted frame by frame, and wander by 0.2%. Clips within this share one mesh."""


def clip_files(files: Sequence[Path]) -> list[Path]:
    """A split's whole sequences, or else its windows; then files of one clip each."""
    named = {path: match for path in files if (match := FILE_NAME.fullmatch(path.name))}
    whole = {match["split"] for match in named.values() if match["form"] == "seq"}
    packed = [path for path, m in named.items() if m["form"] == "seq" or m["split"] not in whole]
    return packed + [p for p in files if p.suffix == ".pkl" and CLIP_NAME.fullmatch(p.stem)]


class _Scan:
    """An object's mesh, which OMOMO keeps off-centre and in arbitrary units."""

    def __init__(self, path: Path) -> None:
        self._vertices, self._faces = read_scan(path)
        self._centre = self._vertices.mean(axis=0, dtype=np.float64)
        self._scaled: dict[float, Scan] = {}

    def in_metres(self, record: Record) -> Scan:
        """The mesh round its centre, at a record's scale."""
        scales = field(record, "obj_scale", ("frames",))
        require(len(scales) > 0 and scales.min() > 0, "obj_scale must be positive")
        scale = float(np.median(scales))
        scale = next((old for old in self._scaled if abs(old / scale - 1) < SAME_SCALE), scale)
        if scale not in self._scaled:
            vertices = scale * (self._vertices - self._centre)
            self._scaled[scale] = vertices.astype(np.float32), self._faces
        return self._scaled[scale]

    def place(self, record: Record, rotation: np.ndarray) -> np.ndarray:
        """Where the centre is in each frame. `obj_trans` is the file's origin, far from it."""
        frames = len(rotation)
        origin = field(record, "obj_trans", (frames, 3, 1), (frames, 3)).reshape(frames, 3)
        return origin + field(record, "obj_scale", (frames,))[:, None] * (rotation @ self._centre)


def _sequence(record: Record, scan: _Scan, text: str) -> Motion:
    pelvis = field(record, "trans", ("frames", 3)) - field(record, "trans2joint", (3,))
    frames = len(pelvis)
    require(frames > 1, "it has under two frames")
    root = field(record, "root_orient", (frames, 3))
    limbs = field(record, "pose_body", (frames, 63), (frames, 21, 3)).reshape(frames, 63)
    angles = np.hstack([root, limbs]).reshape(frames, poses.BODY, 3)
    rotations = poses.with_hands(poses.from_axis_angles(angles))
    offsets = field(record, "rest_offsets", (JOINTS, 3))
    offsets[0] = 0
    turns = field(record, "obj_rot", (frames, 3, 3))
    poses.require_rotations("obj_rot", turns)
    body = poses.forward_kinematics(pelvis, rotations, offsets), rotations, offsets
    motion = Motion(*body, *scan.in_metres(record), turns, scan.place(record, turns), text)
    return poses.single_precision(motion)


def read_captures(folder: str | Path, *, notify: Notify = warnings.warn) -> list[Capture]:
    """Every clip under `folder` that has a sentence and a rigid object, in the order of names."""
    source = Path(folder)
    files = files_under(source)
    paths = clip_files(files)
    example = "train_diffusion_manip_seq_joints24.p"
    require(bool(paths), f"{source}: found no OMOMO clips (such as {example}) under it")
    meshes = {path.name: path for path in files}
    scans: dict[str, _Scan] = {}

    def convert(records: Sequence[Record], thing: str, text: str) -> dict[int, Motion]:
        if thing not in scans:
            name = thing + MESH_SUFFIX
            require(name in meshes, f"found no {name} (of captured_objects/) under {source}")
            scans[thing] = _Scan(meshes[name])
        scan = scans[thing]
        if "motion" in records[0]:
            return join_windows(records, scan.place, scan.in_metres(records[0]), text)
        return {0: _sequence(records[0], scan, text)}

    return read_records(source, files, paths, convert, notify)
