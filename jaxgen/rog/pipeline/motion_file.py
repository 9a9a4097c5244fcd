"""A motion as an .npz file, which NumPy opens without pickle."""

import dataclasses
import io
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.io import atomic
from jaxgen.io.documents import naming, require_format, suggestion
from jaxgen.io.npz import read_npz
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import JOINTS, PARENTS
from jaxgen.rog.datasets.readers import poses

FORMAT = "jaxgen.motion/1"
KEYS = (*(field.name for field in dataclasses.fields(Motion)), "parents", "format")

MAX_BYTES, MAX_FRAMES, MAX_FPS = 2**29, 100_000, 1000
SHIN = (0.15, 0.8)
"""Metres from knee to ankle, from a child's to a giant's."""

Arrays = Mapping[str, np.ndarray]


def motion_bytes(motion: Motion, options: str = "") -> bytes:
    """The content of the .npz file. The same motion always gives the same bytes."""
    fields = vars(poses.single_precision(motion))
    fields = {key: x for key, x in fields.items() if key not in ("curl", "fixture") or len(x)}
    fields |= {"options": options} if options else {}
    buffer = io.BytesIO()
    np.savez(buffer, **fields, parents=np.array(PARENTS, np.int32), format=FORMAT)
    return buffer.getvalue()


def write_motion(path: str | Path, motion: Motion, *, options: str = "") -> None:
    """`options` is the digest of any `--set`, which `--resume` compares."""
    with naming(path):
        atomic.write_bytes(Path(path), motion_bytes(motion, options))


def read_arrays(path: Path, keys: Collection[str]) -> dict[str, np.ndarray]:
    """Every array of an .npz file by name. Those not among `keys` are not read, and are empty."""
    return read_npz(path, keys, max_bytes=MAX_BYTES)


def _present(arrays: Arrays, key: str) -> np.ndarray:
    if key not in arrays:
        others = [name for name in arrays if name not in KEYS]
        near = [name for name in others if suggestion(name, KEYS) == suggestion(key, KEYS)]
        hint = f" (is {near[0]!r} meant to be it?)" if near else ""
        raise InputError(f"{key} is missing{hint}")
    return arrays[key]


def string(arrays: Arrays, key: str) -> str:
    """A string, whether it was saved as str or bytes, alone or in a list of one."""
    array = _present(arrays, key)
    one = array.dtype.kind in "SU" and array.size == 1
    require(one, f"{key} must be one string, but is {array.dtype} of shape {array.shape}")
    value = array.item()
    try:
        return value.decode() if isinstance(value, bytes) else value
    except UnicodeDecodeError:
        raise InputError(f"{key} is not UTF-8") from None


def _numbers(arrays: Arrays, key: str, *shapes: tuple[int | str, ...]) -> np.ndarray:
    return poses.numbers(key, _present(arrays, key), *shapes)


def _fps(arrays: Arrays) -> int:
    rate = _numbers(arrays, "fps", (), (1,), (1, 1)).item()
    # Video's 29.97 and 59.94 pass for 30 and 60: nobody sees a clip run 0.1% fast.
    whole = 1 <= rate <= MAX_FPS and abs(rate - round(rate)) <= 0.002 * rate
    wanted = f"a whole number of frames a second, 1 to {MAX_FPS}"
    require(whole, f"fps must be {wanted}, but is {rate:g}")
    return round(rate)


def _joints(arrays: Arrays) -> poses.Joints:
    joints = _numbers(arrays, "joints", ("frames", JOINTS, 3))
    problem = f"joints needs 2 to {MAX_FRAMES} frames, not {len(joints)}"
    require(2 <= len(joints) <= MAX_FRAMES, problem)
    if "parents" in arrays:
        # SMPL's own table has 2**32 - 1 as the root's parent.
        same = _numbers(arrays, "parents", (JOINTS,))[1:].tolist() == list(PARENTS[1:])
        require(same, f"parents must be SMPL's, {list(PARENTS)}: put the joints in that order")
    shin = float(np.median(np.linalg.norm(joints[:, 7] - joints[:, 4], axis=-1)))
    units = {"centimetres": 100, "millimetres": 1000}
    for unit, factor in units.items():
        advice = f"all lengths must be in metres (divide by {factor})"
        problem = f"the shin is {shin:.0f} long, so joints seems to be in {unit}; {advice}"
        require(not SHIN[0] <= shin / factor <= SHIN[1], problem)
    advice = "joints must be in metres and SMPL's order"
    require(SHIN[0] <= shin <= SHIN[1], f"the shin (joint 4 to 7) is {shin:.3g} long; {advice}")
    return joints


def _rotations(arrays: Arrays, frames: int) -> poses.Quaternions:
    require(
        "rotations" in arrays or "joints" not in arrays,
        "rotations is missing, and joints alone don't give the twist of the limbs; save each "
        "joint's local rotation too, as xyzw quaternions or SMPL's axis-angle pose",
    )
    shapes = [(frames, count, width) for width in (4, 3) for count in (JOINTS, poses.BODY)]
    given = _numbers(arrays, "rotations", *shapes)
    if given.shape[-1] == 3:
        given = poses.from_axis_angles(given)
    lengths = np.linalg.norm(given, axis=-1, keepdims=True)
    require(bool(np.abs(lengths - 1).max() < 0.01), "rotations must be quaternions of length 1")
    return poses.with_hands(given if np.abs(lengths - 1).max() < 1e-5 else given / lengths)


def _body(arrays: Arrays) -> tuple[poses.Joints, poses.Quaternions, poses.Offsets]:
    joints = _joints(arrays)
    rotations = _rotations(arrays, len(joints))
    given = _numbers(arrays, "offsets", (JOINTS, 3)) if "offsets" in arrays else None

    def fitted(rotations: poses.Quaternions) -> tuple[poses.Joints, poses.Offsets]:
        offsets = poses.rest_offsets(joints, rotations) if given is None else given.copy()
        offsets[0] = 0  # Some files keep the pelvis's rest position here.
        return poses.rigid_joints(joints, rotations, offsets), offsets

    try:
        rigid, offsets = fitted(rotations)
    except InputError as error:
        try:
            fitted(np.roll(rotations, -1, axis=-1))
        except InputError:
            rule = "each is relative to the joint's parent, and offsets are in metres"
            raise InputError(f"{error}; check that {rule}") from None
        raise InputError("rotations seems to be wxyz; quaternions must be xyzw") from None
    # Joints that differ only by rounding are kept, so that a file reads back as it was written.
    return joints if np.abs(rigid - joints).max() < 1e-4 else rigid, rotations, offsets


def _mesh(arrays: Arrays) -> tuple[np.ndarray, np.ndarray]:
    vertices = _numbers(arrays, "object_vertices", ("vertices", 3))
    faces = _numbers(arrays, "object_faces", ("triangles", 3))
    require(len(vertices) > 0 and len(faces) > 0, "the object's mesh is empty")
    require(
        faces.min() >= 0 and faces.max() < len(vertices) and not np.any(faces % 1),
        f"object_faces must number the vertices from 0 to {len(vertices) - 1}, "
        f"but runs from {faces.min():g} to {faces.max():g}",
    )
    return vertices, faces


def parse_motion(arrays: Arrays) -> Motion:
    """Check a file's arrays. `format`, `parents` and `offsets` may be left out."""
    if "format" in arrays:
        require_format({"format": string(arrays, "format")}, FORMAT)
    joints, rotations, offsets = _body(arrays)
    fields: dict = {}
    if any(_present(arrays, key).size for key in ("object_rotation", "object_position")):
        turns = _numbers(arrays, "object_rotation", (len(joints), 3, 3))
        poses.require_rotations("object_rotation", turns)
        fields["object_position"] = _numbers(arrays, "object_position", (len(joints), 3))
        fields["object_rotation"] = turns
        fields["object_vertices"], fields["object_faces"] = _mesh(arrays)
    for key, shape in (("curl", (len(joints), 2)), ("fixture", ("triangles", 3, 3))):
        fields |= {key: _numbers(arrays, key, shape)} if np.size(arrays.get(key, ())) else {}
    person = Motion.alone(joints, rotations, offsets, string(arrays, "text"))
    return poses.single_precision(dataclasses.replace(person, fps=_fps(arrays), **fields))


def read_motion(path: str | Path) -> Motion:
    """Read what `write_motion` wrote, or the same arrays from `numpy.savez`, as float32."""
    with naming(path):
        return parse_motion(read_arrays(Path(path), KEYS))
