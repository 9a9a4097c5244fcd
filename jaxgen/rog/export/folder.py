"""Stream a batch of clips into a folder."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import require
from jaxgen.io.documents import naming
from jaxgen.rog.animation import Animator, Order
from jaxgen.rog.export.bvh import write_bvh
from jaxgen.rog.export.glb import write_glb
from jaxgen.rog.export.picture import write_png
from jaxgen.rog.motion import Motion
from jaxgen.rog.motion_file import read_motion, write_motion

FORMATS = ("npz", "png", "glb", "bvh")


def _write(path: Path, motion: Motion, order: Order) -> None:
    writers: dict[str, Callable[[Path, Motion], None]] = {
        ".npz": write_motion,
        ".png": write_png,
        ".glb": functools.partial(write_glb, appearance=order.prop.appearance),
        ".bvh": write_bvh,
    }
    writers[path.suffix](path, motion)


def _require_same_order(path: Path, order: Order) -> None:
    old, vertices = read_motion(path), order.prop.centred
    same = old.text == order.text and old.object_vertices.shape == vertices.shape
    same &= order.seconds is None or len(old.joints) == round(order.seconds * old.fps)
    require(
        same and np.allclose(old.object_vertices, vertices, atol=1e-4),
        f"{path}: another sentence, object or length made this; use --force",
    )


def missing_files(
    folder: Path, order: Order, n: int, formats: Sequence[str], *, force: bool, resume: bool
) -> dict[int, list[Path]]:
    """The files to write for each unfinished clip of `n`, as `motion_0000.<format>`.

    `force` replaces existing files, and `resume` keeps them.
    """
    require(bool(formats), f"--format takes some of {', '.join(FORMATS)}")
    for kind in formats:
        require(kind in FORMATS, f"unknown format {kind!r}; use some of {', '.join(FORMATS)}")
    require(not (force and resume), "--force replaces files and --resume keeps them: choose one")
    with naming(folder):
        present = set(os.listdir(folder)) if folder.exists() else set()
    present = set() if force else present

    def names(index: int) -> set[str]:
        return {f"motion_{index:04d}.{kind}" for kind in formats}

    advice = "exists; pass --force to replace it, or --resume to finish an interrupted batch"
    for index in range(n) if present else ():
        for name in sorted(names(index) & present):
            require(resume, f"{folder / name} {advice}")
            if name.endswith(".npz"):
                _require_same_order(folder / name, order)

    missing = ((index, sorted(names(index) - present)) for index in range(n))
    return {index: [folder / name for name in files] for index, files in missing if files}


def write_batch(
    files: Mapping[int, Sequence[Path]],
    animator: Animator,
    order: Order,
    *,
    advance: Callable[[], None],
) -> None:
    """Make the numbered clips like `order`, and write each to its `files`."""
    motions = animator.motions(order._replace(number=number) for number in files)
    for paths, motion in zip(files.values(), motions, strict=True):
        for path in paths:
            _write(path, motion, order)
        advance()
