"""Rig folders. One holds all that posing needs, so it can be moved, and outlives its model."""

import contextlib
import dataclasses
from pathlib import Path

from jaxgen.canor.export.armature import armature_glb
from jaxgen.canor.export.glb import skinned_glb
from jaxgen.canor.export.picture import rig_png
from jaxgen.canor.pipeline import pose_file, rig_state
from jaxgen.canor.pipeline.rig import Rig
from jaxgen.canor.store import load_model, save_model
from jaxgen.errors import InputError, require
from jaxgen.io import model_folder
from jaxgen.io.documents import naming, read_json, require_format
from jaxgen.outputs import whole
from jaxgen.outputs.marks import is_ours

BLOBS, GLB, PICTURE, STATE, MODEL = "rig.json", "rig.glb", "rig.png", "rig.safetensors", "model"
ARMATURE = "armature.glb"


def files_of(folder: Path) -> list[Path]:
    """A rig folder's own. Beside a rig that has no model, a folder `model` is the user's."""
    paths = [folder / name for name in (STATE, BLOBS, GLB, PICTURE)]
    if not (paths[0].is_file() or all(map(is_ours, paths[1:]))):
        return []
    paths += filter(
        is_ours, [folder / ARMATURE]
    )  # Beside a rig of an early release, it may not be.
    with contextlib.suppress(InputError, FileNotFoundError):
        if not rig_state.unpack(paths[0].read_bytes())[1]:
            return paths
    of_model = model_folder.MANIFEST, model_folder.WEIGHTS, model_folder.CARD
    return [*paths, *(folder / MODEL / name for name in of_model)]


_RIG = whole.Kind(
    "canor rig",
    foreign="this folder holds files, and no rig; name a new or empty one",
    present="a rig is already there; pass `force=True` to replace it",
    find=files_of,
    last=STATE,
)


def claimed(folder: Path, *, force: bool) -> contextlib.AbstractContextManager[None]:
    """Hold a folder for `write_rig`: a new or empty one, or with `force` one that has a rig."""
    return whole.claimed(folder, _RIG, force=force)


def _fill(folder: Path, rig: Rig) -> None:
    folder.mkdir()
    blobs = pose_file.pose_bytes(rig, rig.rest, model=rig.model_name, score=round(rig.score, 3))
    (folder / BLOBS).write_bytes(blobs)
    (folder / GLB).write_bytes(skinned_glb(rig))
    (folder / ARMATURE).write_bytes(armature_glb(rig))
    (folder / PICTURE).write_bytes(rig_png(rig))
    (folder / STATE).write_bytes(rig_state.pack(rig))
    if rig.model is not None:
        save_model(folder / MODEL, rig.model)


def write_rig(folder: str | Path, rig: Rig, *, force: bool = False) -> None:
    """Write a rig folder. `force` replaces a rig that is there, and keeps other files beside it."""
    folder = Path(folder)
    with claimed(folder, force=force), naming(folder), whole.replacing(folder, _RIG) as scratch:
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
