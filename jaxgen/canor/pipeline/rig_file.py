"""Rig folders. One holds all that posing needs, so it can be moved, and outlives its model."""

import dataclasses
import os
import tempfile
from pathlib import Path

from jaxgen.canor.export.glb import skinned_glb
from jaxgen.canor.export.picture import rig_png
from jaxgen.canor.export.write import require_parent
from jaxgen.canor.pipeline import pose_file, rig_state
from jaxgen.canor.pipeline.rig import Rig
from jaxgen.canor.store import load_model, save_model
from jaxgen.errors import require
from jaxgen.io import atomic, model_folder
from jaxgen.io.documents import naming, read_json, require_format

BLOBS, GLB, PICTURE, STATE, MODEL = "rig.json", "rig.glb", "rig.png", "rig.safetensors", "model"


def check_destination(folder: str | Path, *, force: bool) -> None:
    """Refuse what `write_rig` would: anything but a new or empty folder, or a rig with `force`."""
    folder = Path(folder)
    with naming(folder):
        require_parent(folder)
        require(folder.is_dir() or not os.path.lexists(folder), "this is a file; name a folder")
        if folder.is_dir() and any(folder.iterdir()):
            marks = [(folder / name).is_file() for name in (STATE, BLOBS, GLB, PICTURE)]
            advice = "name a new or empty one"
            require(marks[0] or all(marks[1:]), f"this folder holds files, and no rig; {advice}")
            require(force, "a rig is already there; pass `force=True` to replace it")


def _fill(folder: Path, rig: Rig) -> None:
    folder.mkdir()
    blobs = pose_file.pose_bytes(rig, rig.rest, model=rig.model_name, score=round(rig.score, 3))
    (folder / BLOBS).write_bytes(blobs)
    (folder / GLB).write_bytes(skinned_glb(rig))
    (folder / PICTURE).write_bytes(rig_png(rig))
    (folder / STATE).write_bytes(rig_state.pack(rig))
    if rig.model is not None:
        save_model(folder / MODEL, rig.model)


def _replace(folder: Path, rig: Rig) -> None:
    """Swap the rig's own entries, and touch no others. The state leaves first and comes last, so
    the folder never reads as a mix of two rigs."""
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        old, new = Path(scratch), Path(scratch) / "new"
        _fill(new, rig)
        names = STATE, MODEL, PICTURE, GLB, BLOBS
        moves = [(folder / name, old / name) for name in names if os.path.lexists(folder / name)]
        moves += [(new / name, folder / name) for name in names[::-1] if (new / name).exists()]
        done = []
        try:
            for source, target in moves:
                source.rename(target)
                done.append((source, target))
        except BaseException:
            for source, target in reversed(done):
                target.rename(source)
            raise


def write_rig(folder: str | Path, rig: Rig, *, force: bool = False) -> None:
    """Write a rig folder. `force` replaces a rig that is there, and keeps other files beside it."""
    folder = Path(folder)
    check_destination(folder, force=force)
    with naming(folder):
        if folder.is_dir():
            _replace(folder, rig)
        else:
            with atomic.new_folder(folder) as scratch:
                _fill(scratch, rig)


def locate_rig(path: str | Path) -> Path:
    """The rig folder that `path` is, or whose rig.json it is."""
    path = Path(path)
    folder = path.parent if path.name == BLOBS and path.is_file() else path
    with naming(path):
        advice = "name a folder that `jaxgen canor rig MESH --out FOLDER` wrote"
        require(folder.exists(), f"no such folder; {advice}")
        require(folder.is_dir(), f"this is a file; {advice}")
        for name in (BLOBS, STATE):
            require((folder / name).is_file(), f"not a whole rig, as it has no {name}; {advice}")
    return folder


def read_rig(folder: str | Path) -> Rig:
    """Read a rig folder. The blobs in its rig.json don't count, so that may be edited as a pose."""
    folder = locate_rig(folder)
    with naming(folder / BLOBS):
        document = read_json(folder / BLOBS)
        if not isinstance(document, dict) or "format" in document:
            require_format(document, pose_file.FORMAT)
    with naming(folder / STATE):
        rig, has_model = rig_state.unpack((folder / STATE).read_bytes())
    if not has_model:
        return rig
    advice = "copy the whole rig folder, or run `jaxgen canor rig` again"
    there = (folder / MODEL / model_folder.MANIFEST).is_file()
    require(there, f"{folder / MODEL}: the rig's model is missing; {advice}")
    model = load_model(folder / MODEL)
    fits = model.config.encoder.blobs == len(rig.names)
    require(fits, f"{folder / MODEL}: this is not the rig's own model; {advice}")
    return dataclasses.replace(rig, model=model)
