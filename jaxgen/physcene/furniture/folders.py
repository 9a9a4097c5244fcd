"""Users' libraries: folders of meshes and URDF files. docs/physcene/furniture.md has more."""

import functools
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pydantic

from jaxgen.errors import Notify, require
from jaxgen.io.documents import naming, parse, read_json, require_format
from jaxgen.io.listing import files_under
from jaxgen.mesh.urdf import mesh_names
from jaxgen.physcene.furniture.imported import read_piece
from jaxgen.physcene.furniture.library import Library, kin_of
from jaxgen.physcene.furniture.names import is_seat, is_table, snake_case
from jaxgen.physcene.furniture.piece import Design, Piece, Vector, stretched

FORMAT = "jaxgen.library/1"
INDEX = "library.json"
MAX_PIECES = 2000

_MESHES = (".glb", ".gltf", ".obj", ".ply", ".stl")
_PARTNET = ("mobility.urdf", "mobility_annotation_gapartnet.urdf")


class _Entry(pydantic.BaseModel):
    category: str | None = None
    up: Literal["y", "z"] | None = None
    front: Literal["+x", "-x", "+y", "-y"] | None = None


class _Index(pydantic.BaseModel):
    format: str
    pieces: dict[str, _Entry]


def _piece_files(folder: Path, notify: Notify) -> list[Path]:
    """Each URDF, and each mesh that is under no URDF's folder, and so is none of its parts."""
    files = files_under(folder)
    robots = [path for path in files if path.suffix.lower() == ".urdf"]
    homes = {path.parent for path in robots}
    twins = {path.with_name(_PARTNET[1]) for path in robots if path.name == _PARTNET[0]}
    twins |= {path.with_stem(f"{path.stem}_dynamic") for path in robots}  # As in ReplicaCAD.
    meshes = {path for path in files if path.suffix.lower() in _MESHES}
    parts = {path for path in meshes if not homes.isdisjoint(path.parents)}
    named = set().union(*map(mesh_names, robots[:MAX_PIECES])) if parts else set()
    if unused := sorted(path.relative_to(folder) for path in parts if path.name not in named):
        notify(
            f"{folder}: left out {len(unused)} of the meshes, such as {unused[0]}: they are under "
            "a URDF's folder, and no URDF uses them. If they are pieces, give each URDF a folder "
            "of its own"
        )
    return sorted({*robots, *meshes} - parts - twins)


def _entries(folder: Path, names: Sequence[str]) -> dict[str, _Entry]:
    if not (folder / INDEX).is_file():
        return {}
    with naming(folder / INDEX):
        document = read_json(folder / INDEX)
        require_format(document, FORMAT)
        entries = {k.replace("\\", "/"): v for k, v in parse(_Index, document).pieces.items()}
        for name in entries:
            require(name in names, f"{name!r:.100} is no mesh or URDF in this folder")
    return entries


def _category(folder: Path, path: Path) -> str | None:
    """By PartNet-Mobility's meta.json, a folder named for a category, or a word in a name."""
    if path.name in _PARTNET and (meta := path.with_name("meta.json")).is_file():
        with naming(meta):
            document = read_json(meta)
            require(isinstance(document, dict) and "model_cat" in document, "model_cat is missing")
        return kin_of(snake_case(str(document["model_cat"])))
    folders = [snake_case(part) for part in path.relative_to(folder).parts[-2::-1]]
    stems = (name.rstrip("0123456789") for name in (snake_case(path.stem), *folders))
    guesses = [kin_of(name) or kin_of(name.removesuffix("s")) for name in folders]
    guesses += [kin_of(stem, anywhere=True) for stem in stems]
    return next(filter(None, guesses), None)


def _resized(piece: Piece, size: Vector, wanted: Vector) -> Piece:
    return stretched(piece, np.divide(wanted, size))


def _design(name: str, category: str, piece: Piece, size: Vector, scale: float) -> Design:
    make = functools.partial(_resized, piece, size)  # No closure, so that workers can be sent it.
    loose = is_seat(category) or any(d.free for d in Library().designs(category)[-1:])
    knees = is_table(category) and not piece.moving
    free = loose and not piece.moving
    return Design(name, category, size, make, free=free, knee_room=knees, scale=scale)


def _designs(folder: Path, notify: Notify) -> Iterator[Design]:
    require(folder.is_dir(), f"{folder}: no such folder; a library is a folder of meshes or URDF")
    files = {path.relative_to(folder).as_posix(): path for path in _piece_files(folder, notify)}
    require(bool(files), f"{folder}: found no URDF or mesh ({', '.join(_MESHES)}) under it")
    require(len(files) <= MAX_PIECES, f"{folder}: it is over the limit of {MAX_PIECES} pieces")
    entries, unknown = _entries(folder, list(files)), []
    for name, path in files.items():
        entry = entries.get(name, _Entry())
        category = snake_case(entry.category) if entry.category else _category(folder, path)
        if category is None:
            unknown.append(name)
            continue
        if kin_of(category) is None:
            use = "so it comes only if it is asked for, or if the model has learned it"
            notify(f"{folder / INDEX}: no built-in furniture has the category {category!r}, {use}")
        front = entry.front or ("-x" if path.name in _PARTNET else None)
        piece = read_piece(path, up=entry.up, front=front, notify=notify)
        yield _design(f"{folder.resolve().name}:{name}", category, *piece)
    advice = f"name the file or its folder for one, such as sofa, or list it in {INDEX}"
    if unknown:
        problem = f"{folder}: unknown category for {len(unknown)} of {len(files)} files"
        require(len(unknown) < len(files), f"{problem}, such as {unknown[0]}; {advice}")
        notify(f"{problem}, such as {unknown[0]}, so they are left out; {advice}")


def read_library(
    folders: str | Path | Sequence[str | Path],
    *,
    only_own: bool = False,
    notify: Notify = warnings.warn,
) -> Library:
    """Add the furniture under some folders to the built-in. `notify` hears of what is left out."""
    paths = [Path(p) for p in ([folders] if isinstance(folders, str | Path) else folders)]
    names = [path.resolve().name for path in paths]
    for path, name in zip(paths, names, strict=True):
        require(names.count(name) == 1, f"{path}: two libraries are named {name!r}; rename one")
    return Library(tuple(d for path in paths for d in _designs(path, notify)), only_own)
