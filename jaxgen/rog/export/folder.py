"""Stream a batch of clips into a folder."""

import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import require
from jaxgen.io.ledger import START_OVER, Ledger
from jaxgen.parallel.hosts import ALL, Share
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.export.bvh import write_bvh
from jaxgen.rog.export.glb import write_glb
from jaxgen.rog.export.picture import write_png
from jaxgen.rog.pipeline.animation import Animator, Order
from jaxgen.rog.pipeline.motion_file import read_arrays, read_motion, write_motion

FORMATS = ("npz", "png", "glb", "bvh")


def _write(path: Path, motion: Motion, order: Order) -> None:
    writers: dict[str, Callable[[Path, Motion], None]] = {
        ".npz": functools.partial(write_motion, options=order.options),
        ".png": write_png,
        ".glb": functools.partial(write_glb, appearance=order.prop.appearance),
        ".bvh": write_bvh,
    }
    writers[path.suffix](path, motion)


def _require_same_order(path: Path, order: Order) -> None:
    old, vertices = read_motion(path), order.prop.centred
    same = old.text == order.text and old.object_vertices.shape == vertices.shape
    same &= order.seconds is None or len(old.joints) == round(order.seconds * old.fps)
    same = same and np.allclose(old.object_vertices, vertices, atol=1e-4)
    require(same, f"{path}: another sentence, object or length made this; {START_OVER}")
    options = str(read_arrays(path, ["options"]).get("options", ""))
    require(options == order.options, f"{path}: another --set made this; {START_OVER}")


def open_batch(
    folder: Path,
    order: Order,
    n: int,
    formats: Sequence[str],
    *,
    force: bool,
    resume: bool,
    share: Share = ALL,
) -> Ledger:
    """This host's share of `n` clips, as `motion_0000.<format>`.

    `force` replaces existing files, and `resume` keeps them.
    """
    require(bool(formats), f"--format takes some of {', '.join(FORMATS)}")
    for kind in formats:
        require(kind in FORMATS, f"unknown format {kind!r}; use some of {', '.join(FORMATS)}")
    endings = {kind: f".{kind}" for kind in formats}
    ledger = Ledger(folder, ["motion"], n, endings, force=force, resume=resume, share=share)
    for _, path in ledger.witnesses("npz"):
        _require_same_order(path, order)
    return ledger


def write_batch(
    ledger: Ledger, animator: Animator, order: Order, *, advance: Callable[[], None]
) -> None:
    """Make each unfinished clip like `order`, and write its missing files."""
    pairs, requests = itertools.tee(filter(ledger.missing, ledger.pairs()))
    motions = animator.motions(order._replace(number=number) for _, number in requests)
    for pair, motion in zip(pairs, motions, strict=True):
        for path in ledger.missing(pair).values():
            _write(path, motion, order)
        advance()
