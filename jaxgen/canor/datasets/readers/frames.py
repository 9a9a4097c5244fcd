"""Folders of meshes, one for each frame: `individual/frame` or `individual/clip/frame`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from jaxgen.canor.datasets.individual import Individual, from_meshes, require_size, shared_out
from jaxgen.io.documents import naming
from jaxgen.mesh.read import Mesh, read_mesh
from jaxgen.mesh.surface import Faces, Vertices

SUFFIXES = (".obj", ".ply", ".stl", ".glb", ".gltf")
"""A frame that is saved in several formats is read in the first of these."""


def is_rest(name: str) -> bool:
    return bool({"rest", "neutral"} & set(re.findall("[a-z]+", name.lower())))


def _natural(name: str) -> tuple[bool, list[int | str]]:
    """A rest pose comes first, and frame 2 before frame 10."""
    pieces = re.split(r"([0-9]+)", name.lower())
    return not is_rest(name), [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]


def owners(paths: Iterable[Path], source: Path) -> dict[Path, list[Path]]:
    """Each individual's folder, and the meshes in it or in its clips."""
    found: dict[Path, list[Path]] = {}
    for path in paths:
        in_clip = len(path.relative_to(source).parts) > 2
        found.setdefault(path.parents[in_clip], []).append(path)
    return found


def _clips(paths: Iterable[Path]) -> list[list[Path]]:
    folders: dict[Path, dict[str, Path]] = {}
    for path in sorted(paths, key=lambda p: (_natural(p.stem), SUFFIXES.index(p.suffix.lower()))):
        folders.setdefault(path.parent, {}).setdefault(path.stem, path)
    order = sorted(folders, key=lambda folder: (len(folder.parts), _natural(folder.name)))
    return [list(folders[folder].values()) for folder in order]


def _in_order_of_use(mesh: Mesh) -> tuple[Vertices, Faces]:
    """STL doesn't number its vertices, so only the faces' order carries from frame to frame."""
    order = np.argsort(np.unique(mesh.faces, return_index=True)[1])
    return mesh.vertices[order], np.argsort(order)[mesh.faces]


def read_frames(paths: Sequence[Path], name: str, *, frames: int) -> Individual:
    """Only the frames that are kept are opened. Coordinates stay as the files have them."""
    clips, meshes = _clips(paths), []
    chosen = shared_out([len(clip) for clip in clips], frames)
    kept = [clip[frame] for clip, some in zip(clips, chosen, strict=True) for frame in some]
    for path in kept:
        mesh = read_mesh(path, up="z", notify=lambda note: None)  # Its looks aren't used.
        with naming(path):
            require_size(len(kept), len(mesh.vertices))
        is_stl = path.suffix.lower() == ".stl"
        meshes.append(_in_order_of_use(mesh) if is_stl else (mesh.vertices, mesh.faces))
    with naming(kept[0].parent):
        return from_meshes(name, meshes, [path.parent.name for path in kept])
