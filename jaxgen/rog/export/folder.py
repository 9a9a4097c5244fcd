"""Stream a batch of clips into a folder."""

import functools
import os
from collections.abc import Callable, Sequence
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
    require(
        same and np.allclose(old.object_vertices, vertices, atol=1e-4),
        f"{path}: another sentence or object made this; use --force",
    )


def write_batch(
    folder: Path,
    animator: Animator,
    order: Order,
    n: int,
    formats: Sequence[str],
    *,
    force: bool = False,
    resume: bool = False,
    advance: Callable[[], None] = lambda: None,
) -> int:
    """Write `n` clips like `order` as `motion_0000.<format>`, and return how many were made.

    `force` replaces existing files, and `resume` keeps finished clips.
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

    wanted = [order._replace(number=index) for index in range(n) if names(index) - present]
    for each, motion in zip(wanted, animator.motions(wanted), strict=True):
        for name in sorted(names(each.number) - present):
            _write(folder / name, motion, each)
        advance()
    return len(wanted)
