"""A user's character. One with no skin is rigged by CANOR first."""

import contextlib
import warnings
from pathlib import Path

from jaxgen import canor, rog
from jaxgen.errors import Notify, require
from jaxgen.io.documents import naming
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.read import read_geometry


def read_character(
    path: str | Path, *, scale: float | None = None, notify: Notify = warnings.warn
) -> "rog.Character":
    """Read a humanoid that stands with y up, from a GLB, glTF, OBJ, PLY or STL file."""
    path, notes = Path(path), list[str]()
    mesh = read_geometry(path, notify=notes.append)

    def tell(note: str) -> None:
        notify(f"{path}: {note}")

    if path.suffix.lower() in (".glb", ".gltf"):
        with naming(path), contextlib.suppress(rog.NoSkinError):
            return rog.Character(
                Files(path.parent).read(path), path.parent, scale=scale, notify=tell
            )
    for note in notes:
        notify(note)
    with naming(path):
        rig = canor.make_rig(mesh, notify=lambda note: None)
        advice = "give a person who stands with y up and the arms clear of the body"
        require(rig.armature.is_person, f"it has no skin, and its shape is no humanoid's; {advice}")
        return rog.Character(canor.armature_glb(rig), scale=scale, notify=tell)
