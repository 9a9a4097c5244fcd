"""Pose files: the form of rig.json, in which only `name` and the fields that change are needed."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import pydantic
from jaxtyping import Bool
from scipy.spatial.transform import Rotation

from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.errors import require
from jaxgen.io import atomic
from jaxgen.io.documents import naming, parse, read_json, require_format, suggestion

FORMAT = "jaxgen.rig/1"

_DIGITS = 7
_SAME = 2e-6  # What rounding to those digits can change, as a share of a value's size.
_MOST = 1000  # A move in sizes of the mesh, or a factor of scale, beyond which is a mistake.

_Number = Annotated[float, pydantic.Strict()]


class Edit(NamedTuple):
    """A pose, and which blobs were given a position and a rotation: those that `follow` holds."""

    blobs: Blobs
    placed: Bool[np.ndarray, " blobs"]
    turned: Bool[np.ndarray, " blobs"]


@dataclasses.dataclass(frozen=True)
class _Entry:
    name: str
    position: list[_Number] | None = None
    rotation: list[_Number] | None = None
    scale: list[_Number] | None = None
    opacity: _Number | None = None


@dataclasses.dataclass(frozen=True)
class _Pose:
    blobs: tuple[_Entry, ...] = ()
    format: str = FORMAT
    model: Any = None
    score: Any = None


def _size(rig: Rig) -> float:
    """About the mesh's diagonal, whatever stray parts it has."""
    return float(np.linalg.norm(np.ptp(rig.rest.position, axis=0)) + 2 * rig.rest.scale.max())


def _vector(values: list[float], field: str, axes: str) -> np.ndarray:
    form = f"{len(axes)} numbers, [{', '.join(axes)}]"
    require(len(values) == len(axes), f"its {field} has {len(values)} numbers; give {form}")
    require(bool(np.isfinite(values).all()), f"its {field} holds NaN or infinity; give {form}")
    return np.array(values)


def _apply(entry: _Entry, blobs: Blobs, index: int, size: float) -> None:
    """Set a blob that is at rest. What differs only by a file's rounding stays exactly as it is."""
    if entry.position is not None:
        position = _vector(entry.position, "position", "xyz")
        way = np.abs(position - blobs.position[index]).max()
        advice = f"give it in the mesh's own units, in which the mesh is about {size:.3g} across"
        require(way <= _MOST * size, f"its position is {way:.3g} from where it rests; {advice}")
        if way > _SAME * size:
            blobs.position[index] = position
    if entry.rotation is not None:
        turn = _vector(entry.rotation, "rotation", "xyzw")
        advice = "give a quaternion [x, y, z, w], or leave it out to keep the blob's own"
        require(bool(turn.any()), f"its rotation is a zero quaternion; {advice}")
        rotation = Rotation.from_quat(turn / np.abs(turn).max()).as_matrix()
        if np.abs(rotation - blobs.rotation[index]).max() > _SAME:
            blobs.rotation[index] = rotation
    if entry.scale is not None:
        scale, rest = _vector(entry.scale, "scale", "xyz"), blobs.scale[index]
        advice = f"give three lengths, like its own at rest: {[float(f'{x:.3g}') for x in rest]}"
        require(bool((scale > 0).all()), f"its scale is not positive; {advice}")
        sane = bool(((scale >= rest / _MOST) & (scale <= rest * _MOST)).all())
        require(sane, f"its scale changes by a factor of over {_MOST}; {advice}")
        if np.abs(scale / rest - 1).max() > _SAME:
            blobs.scale[index] = scale
    if entry.opacity is not None and not abs(entry.opacity - blobs.opacity[index]) <= _SAME:
        require(0 <= entry.opacity <= 1, f"its opacity is {entry.opacity}; give one from 0 to 1")
        blobs.opacity[index] = entry.opacity


def parse_pose(document: Any, rig: Rig) -> Edit:
    """The edit that a pose file's parsed JSON makes to `rig`. Blobs left out stay at rest.

    If every blob has a position and a rotation, as in a copy of rig.json, only those that differ
    from rest count as placed or turned.
    """
    if isinstance(document, dict) and "format" in document:
        require_format(document, FORMAT)
    form = '{"blobs": [{"name": "blob_00", "position": [0, 1, 0]}]}'
    listed = isinstance(document, dict) and isinstance(document.get("blobs", []), list)
    require(listed, f"a pose has the form {form}")
    names, rest, size = rig.names, rig.rest, _size(rig)
    blobs, seen = Blobs(*(np.array(field, float) for field in rest)), set()
    placed, turned = np.zeros((2, len(names)), bool)
    for entry in parse(_Pose, document).blobs:
        if entry.name not in names:
            digits = "".join(filter(str.isdecimal, entry.name))
            hint = suggestion(f"blob_{digits:0>2}" if digits else entry.name, names)
            known = f"this rig has {names[0]} to {names[-1]}, as rig.png shows"
            require(False, f"unknown blob {entry.name!r:.60}{hint}; {known}")
        require(entry.name not in seen, f"{entry.name} is given twice; merge its entries into one")
        seen.add(entry.name)
        index = names.index(entry.name)
        with naming(entry.name):
            _apply(entry, blobs, index, size)
        placed[index], turned[index] = entry.position is not None, entry.rotation is not None
    if placed.all() and turned.all():
        placed = (blobs.position != rest.position).any(axis=1)
        turned = (blobs.rotation != rest.rotation).any(axis=(1, 2))
    return Edit(blobs, placed, turned)


def read_pose(path: str | Path, rig: Rig) -> Edit:
    """Read a pose file, as `parse_pose` does."""
    with naming(path):
        return parse_pose(read_json(Path(path)), rig)


def pose_bytes(rig: Rig, blobs: Blobs, **extras: object) -> bytes:
    """Every blob in full, one a line. `extras` become top-level keys."""
    decimals = _DIGITS - math.ceil(math.log10(_size(rig)))
    turns = Rotation.from_matrix(blobs.rotation).as_quat(canonical=True)
    entries = [
        {
            "name": name,
            "position": [round(x, decimals) + 0.0 for x in blobs.position[index].tolist()],
            "rotation": [round(x, _DIGITS) + 0.0 for x in turns[index].tolist()],
            "scale": [float(f"{x:.{_DIGITS}g}") for x in blobs.scale[index]],
            "opacity": round(float(blobs.opacity[index]), _DIGITS),
        }
        for index, name in enumerate(rig.names)
    ]
    head = json.dumps({"format": FORMAT} | extras).removesuffix("}")
    lines = ",\n".join(f"  {json.dumps(entry)}" for entry in entries)
    return f'{head}, "blobs": [\n{lines}\n]}}\n'.encode()


def write_pose(path: str | Path, rig: Rig, blobs: Blobs) -> None:
    """Write a pose file that gives every blob in full."""
    with naming(path):
        atomic.write_bytes(Path(path), pose_bytes(rig, blobs))
