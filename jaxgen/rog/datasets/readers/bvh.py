"""A BVH file's skeleton and channels."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.geometry.transforms import about
from jaxgen.io.documents import read_bytes

MAX_BYTES, MAX_BONES = 2**27, 1000

_STATEMENT = re.compile(
    r"\b(?:ROOT|JOINT)\s+(?P<name>[^{]{0,200}?)\s*\{|\b(?P<end>End\s+Site)\s*\{|(?P<close>\})"
    r"|\bOFFSET(?P<offset>(?:\s+[^\s}]+){3})|\bCHANNELS\s+\d+(?P<channels>(?:\s+[XYZ]\w+)*)",
    re.I,
)
_TIMING = re.compile(r"\bMOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.I)


class Bvh(NamedTuple):
    """`moved` has each frame's local rotations and offsets. An end site is a bone too."""

    names: list[str]
    parents: list[int]
    offsets: np.ndarray
    moved: tuple[np.ndarray, np.ndarray]
    rate: float


def _numbers(text: str) -> np.ndarray:
    try:
        values = np.array(text.replace(",", ".").split(), float)
    except ValueError as error:
        raise InputError(f"it is not valid BVH: {error}") from None
    require(bool((np.abs(values) < 1e30).all()), "it holds NaN or infinity")
    return values


def read_bvh(path: Path) -> Bvh:
    text = read_bytes(path, max_bytes=MAX_BYTES).decode(errors="replace")
    if not (timing := _TIMING.search(text)):
        raise InputError("it has no MOTION with Frames and Frame Time; save it as BVH in UTF-8")
    names, parents, offsets, channels, stack = list[str](), [], [], [], [-1]
    for found in _STATEMENT.finditer(text, 0, timing.start()):
        require(found.lastgroup == "name" or len(stack) > 1, "its HIERARCHY's braces don't match")
        if found.lastgroup in ("name", "end"):
            require(len(names) < MAX_BONES, f"it has over the limit of {MAX_BONES} bones")
            names.append(found["name"] if found["end"] is None else f"{names[stack[-1]]}_end")
            parents.append(stack[-1])
            offsets.append(np.zeros(3))
            stack.append(len(names) - 1)
        elif found["offset"]:
            offsets[stack[-1]] = _numbers(found["offset"])
        elif found["close"]:
            stack.pop()
        else:
            channels += [(stack[-1], word.lower()) for word in found["channels"].split()]
    values, seconds = _numbers(text[timing.end() :]), _numbers(timing[2])[0]
    require(len(stack) == 1 and bool(channels), "its HIERARCHY is cut short, or has no channels")
    frames, whole = len(values) // len(channels), len(values) % len(channels) == 0
    problem = f"it should hold {timing[1]} frames of {len(channels)} numbers, but has {len(values)}"
    require(whole and abs(frames - int(timing[1])) <= 1, f"{problem}; it may be cut short")
    require(frames * len(names) <= MAX_BYTES // 16, "it has too many frames; cut it into clips")
    rotations, places = (
        np.tile(np.eye(3), (frames, len(names), 1, 1)),
        np.tile(offsets, (frames, 1, 1)),
    )
    for (bone, word), column in zip(channels, values.reshape(frames, len(channels)).T, strict=True):
        if word[1:] == "rotation":
            rotations[:, bone] @= about(np.eye(3)["xyz".index(word[0])], np.radians(column))
        elif word[1:] == "position":
            places[:, bone, "xyz".index(word[0])] = column
    return Bvh(names, parents, np.array(offsets), (rotations, places), 1 / max(seconds, 1e-9))
