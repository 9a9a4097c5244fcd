"""Users' own captures: one motion file a clip, with an optional `subject` and `object_name`."""

import dataclasses
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import InputError, Notify, require
from jaxgen.io.documents import naming
from jaxgen.io.listing import files_under
from jaxgen.rog.body.motion import Capture, Motion
from jaxgen.rog.body.skeleton import ANKLES, HEAD, NAMES
from jaxgen.rog.datasets.readers.scans import Scan
from jaxgen.rog.pipeline import motion_file

SOURCE = "own captures"
LABELS = {"subject": "unknown", "object_name": "object"}

OBJECT_SIZE, OBJECT_DISTANCE, LOWEST_JOINT = (0.01, 5.0), 10.0, (-0.1, 0.2)
"""Metres: the object's longest side, its nearest approach to the pelvis, and the lowest joint."""

_REST_DIRECTIONS = {
    "left_knee": (0, -1, 0),
    "left_elbow": (1, 0, 0),
    "right_elbow": (-1, 0, 0),
    "left_foot": (0, 0, 1),
}


def _is_foreign(path: Path) -> bool:
    """Whether a sound .npz file is something else, such as a body model. Many have `joints`."""
    with naming(path):
        keys = motion_file.read_arrays(path, ())
    return not any(key.startswith("object_") and key in keys for key in motion_file.KEYS)


def clip_files(files: Sequence[Path]) -> list[Path]:
    def is_clip(path: Path) -> bool:
        try:
            return not _is_foreign(path)
        except InputError:  # It is reported if this is the kind that gets read.
            return False

    return [path for path in files if path.suffix == ".npz" and is_clip(path)]


def _check_conventions(motion: Motion) -> None:
    """Refuse a well-formed clip that would teach a model another frame or unit."""
    require(bool(motion.text.strip()), "text is empty; say in a sentence what the person does")
    body = motion.joints[:, HEAD] - motion.joints[:, ANKLES].mean(axis=1)
    rise = body.mean(axis=0)
    up = int(np.abs(rise).argmax())
    # Someone who bends low for a whole clip is still upright in some frame.
    upright = (body[:, 2] > 0.7 * np.linalg.norm(body, axis=1)).any()
    require(
        bool(upright),
        f"the person seems to stand along {'-' * bool(rise[up] < 0)}{'xyz'[up]}, and z must be up: "
        "turn joints, the pelvis's rotation, object_rotation and object_position",
    )
    for name, direction in _REST_DIRECTIONS.items():
        bone = motion.offsets[NAMES.index(name)]
        require(
            bool(bone @ direction > 0.7 * np.linalg.norm(bone)),
            f"the bone to {name} doesn't point along {direction} at rest; rotations must be "
            "relative to SMPL's T-pose, with x to the person's left, y up and z forward",
        )
    lowest = motion.joints[..., 2].min()
    problem = f"the lowest joint is at z = {lowest:.2f}, and the floor must be at z = 0"
    require(LOWEST_JOINT[0] <= lowest <= LOWEST_JOINT[1], problem)
    size = np.ptp(motion.object_vertices, axis=0).max()
    advice = "object_vertices must be in metres, not millimetres or another unit"
    require(OBJECT_SIZE[0] <= size <= OBJECT_SIZE[1], f"the object is {size:.3g} across; {advice}")
    centres = motion.object_rotation @ motion.object_vertices.mean(axis=0) + motion.object_position
    distance = np.linalg.norm(centres - motion.joints[:, 0], axis=1).min()
    advice = "object_position must be in metres, and in the same frame as joints"
    problem = f"the object stays {distance:.0f} from the person; {advice}"
    require(distance <= OBJECT_DISTANCE, problem)


def read_captures(folder: str | Path, *, notify: Notify = warnings.warn) -> list[Capture]:
    """Every motion file under `folder`, named by its path from there, at its own frame rate."""
    source = Path(folder)
    paths = [path for path in files_under(source) if path.suffix == ".npz"]
    require(bool(paths), f"{source}: found no .npz files under it")
    # If none looks like a motion, reading the first says what it lacks.
    clips = [path for path in paths if not _is_foreign(path)] or paths
    captures = []
    meshes: dict[bytes, Scan] = {}
    for path in clips:
        with naming(path):
            arrays = motion_file.read_arrays(path, (*motion_file.KEYS, *LABELS))
            motion = motion_file.parse_motion(arrays)
            _check_conventions(motion)
            labels = LABELS | {key: _label(arrays, key) for key in LABELS if key in arrays}
        mesh = motion.object_vertices, motion.object_faces
        vertices, faces = meshes.setdefault(mesh[0].tobytes() + mesh[1].tobytes(), mesh)
        motion = dataclasses.replace(motion, object_vertices=vertices, object_faces=faces)
        name = path.stem if path == source else path.relative_to(source).with_suffix("").as_posix()
        captures.append(Capture(name, motion=motion, **labels))
    if others := sorted(set(paths) - set(clips)):
        notify(f"skipped {len(others)} of the .npz files for having no object, such as {others[0]}")
    return captures


def _label(arrays: motion_file.Arrays, key: str) -> str:
    """A name, or a number that serves as one."""
    numbered = arrays[key].dtype.kind in "iu" and arrays[key].size == 1
    return str(arrays[key].item()) if numbered else motion_file.string(arrays, key)
