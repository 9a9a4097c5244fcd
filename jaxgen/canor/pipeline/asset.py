"""A user's mesh file, with what one merged mesh loses: its separate objects and shape keys."""

import fnmatch
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgen.errors import Notify, require
from jaxgen.io.documents import naming
from jaxgen.mesh.formats import gltf_scene as scene
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.formats.gltf_document import Document
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.read import read_geometry

GLTF = (".glb", ".gltf")


class ShapeKey(NamedTuple):
    """The mesh already holds `weight` times the `offsets` of its object's vertices."""

    name: str
    weight: float
    offsets: np.ndarray


class MeshObject(NamedTuple):
    """The mesh's vertices from `start` to before `stop`."""

    name: str
    start: int
    stop: int
    keys: tuple[ShapeKey, ...] = ()


def _key_names(mesh: dict[str, Any], count: int) -> list[str]:
    extras = mesh.get("extras")
    given = extras.get("targetNames", ()) if isinstance(extras, dict) else ()
    return [*map(str, given), *(f"key_{index}" for index in range(len(given), count))]


def _objects(document: Document) -> dict[int, MeshObject]:
    """By their nodes, in the order in which the mesh has their vertices."""
    world, found, start = scene.placed(document), dict[int, MeshObject](), 0
    for piece in scene.pieces(document, world):
        mesh, targets = (
            document.entry("meshes", piece.node["mesh"]),
            piece.primitive.get("targets", ()),
        )
        name = str(piece.node.get("name") or mesh.get("name") or f"node_{piece.number}")
        for skin in scene.skins(document, piece):
            linear, size = skin.blended(world)[..., :3], len(piece.rows)
            keys = zip(
                _key_names(mesh, len(targets)),
                [*piece.morph_weights, *[0] * len(targets)],
                strict=False,
            )
            empty = (ShapeKey(key, float(weight), np.zeros((0, 3))) for key, weight in keys)
            own = found.get(piece.number) or MeshObject(
                name, start, start, (*empty,)[: len(targets)]
            )
            grown = []
            for key, target in zip(own.keys, targets, strict=True):
                given = "POSITION" in target
                offsets = (
                    document.accessor(target["POSITION"], piece.rows)
                    if given
                    else np.zeros((size, 3))
                )
                offsets = np.nan_to_num(np.einsum("...ab,...b->...a", linear, offsets))
                grown.append(key._replace(offsets=np.vstack([key.offsets, offsets], dtype="f4")))
            found[piece.number] = own._replace(stop=(start := start + size), keys=tuple(grown))
    return found


def matching_nodes(document: Document, patterns: Sequence[str]) -> dict[str, set[int]]:
    """For each pattern, the nodes whose names match it in any case, and all below those."""
    found = {}
    for pattern in patterns:
        found[pattern] = own = set[int]()
        for index in scene.placed(document):  # Parents come first.
            name = str((node := document.entry("nodes", index)).get("name", "")).lower()
            if (
                index in own
                or name == pattern.lower()
                or fnmatch.fnmatchcase(name, pattern.lower())
            ):
                own |= {index, *node.get("children", ())}
    return found


def _only(mesh: Mesh, objects: Sequence[MeshObject]) -> tuple[Mesh, tuple[MeshObject, ...]]:
    rows = np.concatenate([np.arange(one.start, one.stop) for one in objects])
    stops = np.cumsum([one.stop - one.start for one in objects]).tolist()
    spans = zip(objects, [0, *stops], stops, strict=False)
    return mesh.only(rows), tuple(one._replace(start=a, stop=b) for one, a, b in spans)


def read_asset(
    path: Path, without: Sequence[str], notify: Notify
) -> tuple[Mesh, tuple[MeshObject, ...]]:
    """The mesh, `without` the glTF nodes that match those patterns; and its objects, if any."""
    mesh = read_geometry(path, notify=notify)
    with naming(path):
        finite = bool(np.isfinite(mesh.vertices).all())
        require(finite, "vertices that no face uses are NaN or infinite; delete them")
        if path.suffix.lower() not in GLTF:
            require(not without, "`without` names the nodes of a GLB or glTF; export it as one")
            return mesh, ()
        with scene.refusing_damage(), np.errstate(all="ignore"):
            files = Files(path.parent)
            objects = _objects(document := Document(files.read(path), files))
            matches = matching_nodes(document, without)
        names = ", ".join(one.name for one in objects.values())
        for pattern, nodes in matches.items():
            problem = f"`without`: no mesh is on a node {pattern!r:.60}; it has {names:.400}"
            require(bool(nodes & objects.keys()), problem)
        gone = set[int]().union(*matches.values())
        kept = [one for node, one in objects.items() if node not in gone]
        require(bool(kept), f"`without` leaves none of its meshes, which are {names:.400}")
    return _only(mesh, kept) if gone else (mesh, tuple(kept))
