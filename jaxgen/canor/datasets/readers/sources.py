"""What a folder of animated shapes holds: which kind of data, and which files are whose."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.datasets.readers import anime, famos, frames, gltf, urdf
from jaxgen.errors import Notify, require
from jaxgen.io.documents import naming
from jaxgen.io.listing import files_under
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP

SUFFIXES = {
    "gltf": (".glb", ".gltf"),
    "anime": (".anime",),
    "famos": (".ply",),
    "frames": frames.SUFFIXES,
    "urdf": (".urdf",),
}
_Z_UP = ("anime", "urdf")
_UNREAD = (".fbx", ".blend", ".dae", ".abc", ".usd", ".usdc", ".usdz")


class Entry(NamedTuple):
    """An individual that has been found, and is not yet read."""

    name: str
    kind: str
    paths: list[Path]

    def read(self, *, up: str | None, most: int, without: Sequence[str]) -> Individual:
        """At most `most` frames, turned to y up."""
        name, kind, paths = self
        if kind == "gltf":
            with naming(paths[0]):
                one = gltf.read_gltf(paths[0], name, frames=most, without=without)
        elif kind == "urdf":
            one = urdf.read_articulated(paths[0], name, frames=most, without=without)
        elif kind == "anime":
            one = anime.read_anime(paths, name, frames=most)
        elif kind == "famos":
            one = famos.read_famos(paths, name, frames=most)
        else:
            one = frames.read_frames(paths, name, frames=most)
        z_up = kind in _Z_UP if up is None else up.lower() == "z"
        return one.turned(Z_UP_FROM_Y_UP.T) if z_up else one


def folder_of(source: Path) -> Path:
    """Absolute, so that `.` has a name; and not resolved, so that a link keeps its own."""
    return Path(os.path.abspath(source if source.is_dir() else source.parent))


def _is_animated(path: Path) -> bool:
    with naming(path):
        return gltf.is_animated(path)


def _kind(source: Path, found: dict[str, list[Path]], notify: Notify) -> str:
    kinds = [kind for kind in ("anime", "urdf") if found[kind]]
    kinds += ["gltf"] * any(map(_is_animated, found["gltf"]))
    several = f"it holds {' and '.join(kinds)} files; say which to read with `kind`"
    require(len(kinds) < 2, f"{source}: {several}")
    if kinds == ["gltf"] and (others := len(found["frames"]) - len(found["gltf"])):
        notify(f"{source}: left out {others} OBJ, PLY or STL files; `kind` frames reads those")
    if kinds:
        return kinds[0]
    return "famos" if found["famos"] and all(map(famos.is_frame, found["frames"])) else "frames"


def _groups(kind: str, paths: list[Path], top: Path, notify: Notify) -> dict[Path, list[Path]]:
    if kind == "anime":
        return anime.identities(paths)
    if kind == "famos":
        return famos.subjects(paths)
    if kind == "frames":
        groups = frames.owners(paths, top)
        for folder, own in groups.items():
            if len(groups) == 1 and (clips := len({path.parent for path in own})) > 1:
                advice = "if they are individuals, give this folder as the source"
                notify(f"{folder}: read its {clips} folders as one individual's clips; {advice}")
        return groups
    groups = {}
    for path in paths:
        if kind == "gltf" and not _is_animated(path):
            notify(f"{path}: left out, since it has no animation")
            continue
        place = urdf.identity(path) if kind == "urdf" else path.with_suffix("")
        if groups.setdefault(place, [path]) != [path]:
            notify(f"{path}: left out, since {groups[place][0].name} has the same name")
    return groups


def find(source: Path, kind: str | None, notify: Notify) -> list[Entry]:
    """The individuals under a folder, or in one file. Each is named by its path from there."""
    top = folder_of(source)
    paths = [Path(os.path.abspath(path)) for path in files_under(source)]
    found = {k: [p for p in paths if p.suffix.lower() in ends] for k, ends in SUFFIXES.items()}
    if not any(found.values()):
        for path in paths:
            cause = f"jaxgen doesn't read {path.suffix[1:].upper()} files"
            advice = "export them as GLB with their animations, from Blender for instance"
            require(path.suffix.lower() not in _UNREAD, f"{path}: {cause}; {advice}")
    wanted = "animated GLB or glTF, .anime or URDF files, or folders of OBJ, PLY or STL frames"
    require(any(found.values()), f"{source}: found no shapes; unpack {wanted} there")
    kind = kind or _kind(source, found, notify)
    ends = " or ".join(SUFFIXES[kind])
    require(bool(found[kind]), f"{source}: found no {ends} files, which `kind` {kind} reads")
    return [
        Entry(place.relative_to(top).as_posix() if top in place.parents else place.name, kind, own)
        for place, own in _groups(kind, found[kind], top, notify).items()
    ]
