"""OMOMO's clips as InterMimic converted them (Xu et al. 2025): one (frames, 591) tensor a clip.

A .pt file is a zip that holds the tensor's bytes, so it is read without PyTorch or unpickling.
"""

import functools
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import InputError, Notify, require
from jaxgen.io.documents import naming
from jaxgen.io.listing import files_under
from jaxgen.rog.body.motion import Capture, Motion
from jaxgen.rog.datasets.readers import poses
from jaxgen.rog.datasets.readers.scans import Scan, read_hull, read_scan
from jaxgen.rog.datasets.readers.sentences import read_sentences
from jaxgen.rog.datasets.readers.sources import CLIP_NAME, notify_skipped

SOURCE = "OMOMO, as converted by InterMimic"

COLUMNS, MAX_FRAMES = 591, 100_000
POSITIONS, ROTATIONS = slice(162, 318), slice(383, 591)
OBJECT_POSITION, OBJECT_ROTATION = slice(318, 321), slice(321, 325)

BODY_SLOTS = (0, 1, 5, 9, 2, 6, 10, 3, 7, 11, 4, 8, 12, 14, 33, 13, 15, 34, 16, 35, 17, 36)
"""Where SMPL's 22 body joints are among the simulator's 52, which are listed depth first."""

NEW_HAND_SLOTS, OLD_HAND_SLOTS = (21, 40), (24, 43)

SMPL_AXES = (0.5, 0.5, 0.5, 0.5)
"""The simulator's rest pose is z up. A joint's rotation times this quaternion is SMPL's."""


def clip_files(files: Sequence[Path]) -> list[Path]:
    return [path for path in files if path.suffix == ".pt" and CLIP_NAME.fullmatch(path.stem)]


def _read_table(path: Path) -> np.ndarray:
    expected = f"expected one float32 tensor of {COLUMNS} columns, written by torch.save"
    try:
        with zipfile.ZipFile(path) as archive:
            stores = [x for x in archive.infolist() if x.filename.split("/")[-2:-1] == ["data"]]
            require(len(stores) == 1, f"{expected}, but it holds {len(stores)} tensors")
            frames, extra = divmod(stores[0].file_size, 4 * COLUMNS)
            require(frames > 1 and not extra, f"{expected}, but its size doesn't fit that")
            require(frames <= MAX_FRAMES, f"it is over the limit of {MAX_FRAMES} frames")
            with archive.open(stores[0]) as file:
                content = file.read(stores[0].file_size)
            require(len(content) == stores[0].file_size, "the file is cut short")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{expected}; it is damaged, or a Git LFS pointer ({error})") from None
    table = np.frombuffer(content, "<f4").reshape(frames, COLUMNS)
    # Another type's bytes, read as float32, give huge numbers.
    require(bool(np.all(np.abs(table) < 1e6)), f"it holds NaN or absurd numbers; {expected}")
    return table


def _motion(table: np.ndarray, scan: Scan, text: str) -> Motion:
    positions = table[:, POSITIONS].reshape(-1, 52, 3)
    # Older files have three points of the head after the left wrist, in place of a finger.
    old = np.median(np.linalg.norm(positions[:, 18] - positions[:, 17], axis=-1)) > 0.2
    joints = positions[:, BODY_SLOTS + (OLD_HAND_SLOTS if old else NEW_HAND_SLOTS)]
    world = poses.matrices(table[:, ROTATIONS].reshape(-1, 52, 4)[:, BODY_SLOTS])
    rotations = poses.local_rotations(world @ poses.matrices(np.array(SMPL_AXES)))
    offsets = poses.rest_offsets(joints, rotations)
    body = poses.rigid_joints(joints, rotations, offsets), rotations, offsets
    path_of_object = poses.matrices(table[:, OBJECT_ROTATION]), table[:, OBJECT_POSITION].copy()
    motion = Motion(*body, *scan, *path_of_object, text)
    return poses.single_precision(motion)


def read_captures(folder: str | Path, *, notify: Notify = warnings.warn) -> list[Capture]:
    """Every clip under `folder` that has a sentence and an object, in the order of their names."""
    source = Path(folder)
    files = files_under(source)
    paths = clip_files(files)
    require(bool(paths), f"{source}: found no InterMimic clips (sub<N>_<object>_<N>.pt) under it")
    sentences = read_sentences(source, files)
    meshes = {path.stem: path for path in files if path.suffix == ".obj"}
    clouds = {path.parent.name: path for path in files if path.name == "sample_points.npy"}

    @functools.cache
    def scan(name: str) -> Scan:
        return read_scan(meshes[name]) if name in meshes else read_hull(clouds[name])

    # InterMimic has some clips in both OMOMO/ and the corrected OMOMO_new/, which sorts last.
    latest = {path.stem: path for path in paths}
    captures, wordless, shapeless = [], [], []
    for name, path in sorted(latest.items()):
        subject, thing, _ = name.split("_")
        if name not in sentences:
            wordless.append(name)
        elif thing not in meshes and thing not in clouds:
            shapeless.append(name)
        else:
            shape = scan(thing)
            with naming(path):
                motion = _motion(_read_table(path), shape, sentences[name])
            captures.append(Capture(name, subject, thing, motion))
    lacking = "<object>.obj or <object>/sample_points.npy" if shapeless else "sentence"
    require(bool(captures), f"{source}: found no {lacking} under it for any of its clips")
    notify_skipped(notify, wordless, "with no sentence")
    notify_skipped(notify, shapeless, "with no <object>.obj or <object>/sample_points.npy")
    if hulls := sorted({capture.object_name for capture in captures} - meshes.keys()):
        notify(f"no mesh for {', '.join(hulls)}: using the convex hull of sample_points.npy")
    return captures
