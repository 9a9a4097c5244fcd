"""Write a mesh or a rig's poses in the format that a path's suffix names."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from jaxgen.canor.export import glb, mtl, obj, picture
from jaxgen.canor.export.armature import armature_glb
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.errors import InputError, Notify, require
from jaxgen.io import atomic
from jaxgen.io.documents import naming
from jaxgen.mesh.formats.ply import ply_bytes
from jaxgen.mesh.formats.stl import stl_bytes
from jaxgen.mesh.looks import vertex_colours
from jaxgen.mesh.parts import Mesh
from jaxgen.outputs.lock import require_writable

SUFFIXES = (".glb", ".obj", ".ply", ".stl", ".png")


def check_output(path: str | Path, *, poses: int, force: bool) -> None:
    """Refuse an output that can't be written, or that without `force` would replace a file."""
    path = Path(path)
    suffix = path.suffix.lower()
    with naming(path):
        require(suffix in SUFFIXES, f"end the output's name in one of {', '.join(SUFFIXES)}")
        require(poses > 0, "there is no pose to write")
        one = f"a {suffix} file holds one pose, not {poses}; write a .glb to animate them"
        require(poses == 1 or suffix in (".glb", ".png"), one)
        most = f"a picture holds up to {picture.MAX_POSES} poses; write a .glb to animate them"
        require(suffix != ".png" or poses <= picture.MAX_POSES, most)
        require_writable(path)
        for file in [path, *(mtl.files_beside(path) if suffix == ".obj" else ())]:
            what = "it" if file == path else f"{file.name}, which goes with it,"
            require(not file.is_dir(), f"{what} is a folder; name another file")
            require(force or not file.exists(), f"{what} exists; pass `force=True` to replace it")
        for file in mtl.foreign_beside(path) if suffix == ".obj" else ():
            raise InputError(f"{file.name} is in the way, and jaxgen did not write it; move it")


def _write(path: Path, content: bytes, beside: dict[str, bytes] | None = None) -> None:
    """The file itself comes last, and if that fails, no new file stays beside it."""
    files = {path.with_name(name): data for name, data in (beside or {}).items()} | {path: content}
    with naming(path):
        new = [file for file in files if not file.exists()]
        try:
            for file, data in files.items():
                atomic.write_bytes(file, data)
        except BaseException:
            for file in new:
                file.unlink(missing_ok=True)
            raise


def write_mesh(path: str | Path, mesh: Mesh, rig: Rig) -> None:
    """Write any mesh that is in the frame of the rig's own, replacing what is there."""
    path = Path(path)
    check_output(path, poses=1, force=True)
    match path.suffix.lower():
        case ".glb":
            _write(path, glb.mesh_glb(mesh))
        case ".obj":
            _write(path, *obj.mesh_obj(mesh, mtl.stem_of(path)))
        case ".ply":
            _write(path, ply_bytes(mesh, vertex_colours(mesh)))
        case ".stl":
            _write(path, stl_bytes(mesh.vertices, mesh.faces))
        case _:
            _write(path, picture.mesh_png(mesh, rig.frame))


def write_armature(path: str | Path, rig: Rig, clip: tuple | None = None) -> None:
    """Write the asset on its armature as a GLB, with a `Clip` as its only animation if given."""
    path = Path(path)
    require(path.suffix.lower() == ".glb", f"{path}: end the output's name in .glb")
    check_output(path, poses=1, force=True)
    name, times, poses = clip or ("", None, ())
    _write(path, armature_glb(rig, poses, times, name))


def write_posed(
    path: str | Path,
    rig: Rig,
    poses: Blobs | Sequence[Blobs],
    *,
    seconds: float = 1.0,
    notify: Notify = warnings.warn,
) -> None:
    """Write the rig's own mesh in a pose, replacing what is there.

    Several poses make a skinned GLB that moves through them `seconds` apart, or rows of a picture.
    """
    path, poses = Path(path), [poses] if isinstance(poses, Blobs) else poses
    check_output(path, poses=len(poses), force=True)
    glb.require_seconds(seconds)
    suffix = path.suffix.lower()
    if suffix == ".png":
        _write(path, picture.poses_png(rig, poses))
    elif len(poses) > 1:
        _write(path, glb.skinned_glb(rig, poses, seconds))
    elif suffix == ".obj" and rig.obj is not None:
        _write(path, *obj.reposed_obj(rig.obj, rig, poses[0], mtl.stem_of(path)))
    else:
        write_mesh(path, rig.posed(poses[0]), rig)
        if suffix in (".ply", ".stl") and any(part.material for part in rig.mesh.parts):
            notify(f"{path}: this format holds no materials; write a .glb or .obj to keep them")
