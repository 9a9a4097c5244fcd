"""A glTF's default scene as one mesh, as a viewer shows it before any animation plays.

trimesh is not used because it reads no skins, morph targets or animations.
"""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import sparse
from scipy.spatial.transform import Rotation

from jaxgen.errors import InputError, require
from jaxgen.geometry.skinning import blend
from jaxgen.geometry.transforms import affine, transform
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.formats.gltf_document import Document
from jaxgen.mesh.formats.polygons import DAMAGED, require_indices, require_triangles
from jaxgen.mesh.parts import Mesh, carried

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_LOOKS = ("NORMAL", "TANGENT", "TEXCOORD_", "COLOR_0")
_DAMAGE = LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError
REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}

Matrix = Float[np.ndarray, "4 4"]


def node_matrix(node: dict[str, Any]) -> Matrix:
    """If its fields have a row for each time, so has the result."""
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    shift, turn, scale = (np.array(node.get(key, rest), float) for key, rest in REST.items())
    turns = (np.linalg.norm(turn, axis=-1) > 0).all()
    require(bool(turns), "a node's rotation is zero or NaN; export the file again")
    return affine(Rotation.from_quat(turn).as_matrix() * scale[..., None, :], shift)


def placed(document: Document) -> dict[int, Matrix]:
    """The world matrix of each node of the default scene."""
    if document.json.get("scenes"):
        roots = document.entry("scenes", document.json.get("scene", 0)).get("nodes", [])
    else:
        nodes = document.json.get("nodes", [])
        children = {child for node in nodes for child in node.get("children", ())}
        roots = [index for index in range(len(nodes)) if index not in children]
    world: dict[int, Matrix] = {}
    waiting = [(root, np.eye(4)) for root in reversed(roots)]
    while waiting:
        index, above = waiting.pop()
        require(index not in world, f"node {index} has two parents, or is its own: {DAMAGED}")
        node = document.entry("nodes", index)
        world[index] = above @ node_matrix(node).reshape(4, 4)
        waiting += [(child, world[index]) for child in reversed(node.get("children", ()))]
    return world


def _instances(node: dict[str, Any]) -> dict[str, int]:
    return node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})


def _copies(document: Document, node: dict[str, Any]) -> list[Matrix]:
    """Where the node's mesh is shown, within the node."""
    indices = {path.lower(): index for path, index in _instances(node).items()}
    given = {path: document.accessor(index) for path, index in indices.items() if path in REST}
    rows = zip(*given.values(), strict=True)
    return [node_matrix(dict(zip(given, row, strict=True))) for row in rows] or [np.eye(4)]


def _count(document: Document, node: dict[str, Any], primitive: dict[str, Any]) -> int:
    """How many triangles a primitive shows, without reading it."""
    mode, attributes = primitive.get("mode", _TRIANGLES), primitive["attributes"]
    if mode not in (_TRIANGLES, _STRIP, _FAN) or "POSITION" not in attributes:
        return 0
    corners = document.entry("accessors", primitive.get("indices", attributes["POSITION"]))["count"]
    counts = [document.entry("accessors", index)["count"] for index in _instances(node).values()]
    return max(corners // 3 if mode == _TRIANGLES else corners - 2, 0) * max([1, *counts])


def _faces(document: Document, primitive: dict[str, Any]) -> np.ndarray:
    count = document.entry("accessors", primitive["attributes"]["POSITION"])["count"]
    indexed, mode = "indices" in primitive, primitive.get("mode", _TRIANGLES)
    corners = document.accessor(primitive["indices"]).ravel() if indexed else np.arange(count)
    require_indices(corners, count)
    if mode == _TRIANGLES:
        return corners.reshape(-1, 3)
    i = np.arange(len(corners) - 2)
    places = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == _STRIP else (i + 1, i + 2, 0 * i)
    return corners[np.stack(places, axis=1)]


class Piece(NamedTuple):
    """A primitive that the scene shows, on node `number`. Its `faces` index its used `rows`."""

    number: int
    node: dict[str, Any]
    primitive: dict[str, Any]
    morph_weights: Sequence[float]
    rows: np.ndarray
    faces: np.ndarray

    def wound(self, place: np.ndarray) -> np.ndarray:
        """The faces, turned over if `place` mirrors."""
        return self.faces[:, :: -1 if np.linalg.det(place[..., :3, :3]).mean() < 0 else 1]


def pieces(document: Document, world: dict[int, Matrix]) -> Iterator[Piece]:
    shown = [
        (index, node, primitive, count)
        for index in world
        if "mesh" in (node := document.entry("nodes", index))
        for primitive in document.entry("meshes", node["mesh"])["primitives"]
        if (count := _count(document, node, primitive))
    ]
    require_triangles(sum(count for *_, count in shown))
    for index, node, primitive, _ in shown:
        rows, faces = np.unique(_faces(document, primitive), return_inverse=True)
        weights = node.get("weights", document.entry("meshes", node["mesh"]).get("weights", ()))
        yield Piece(index, node, primitive, weights, rows, faces.reshape(-1, 3))


class Skin(NamedTuple):
    """What carries a piece. `joints` are nodes; `weights` is rows by joints, and rows sum to 1."""

    joints: list[int]
    unbind: Float[np.ndarray, "joints 4 4"]
    weights: sparse.coo_array

    def blended(self, world: dict[int, Matrix]) -> Float[np.ndarray, "... 3 4"]:
        """One affine map for each row, or one for all if there is one joint."""
        maps = np.array([world[joint] for joint in self.joints]) @ self.unbind
        return blend(self.weights, maps) if len(maps) > 1 else maps[0, :3]


def skins(document: Document, piece: Piece) -> list[Skin]:
    """A skinned piece has one, and ignores its node. A rigid one follows its node, in each copy."""
    given, rows = piece.primitive["attributes"], np.arange(len(piece.rows))
    if "skin" not in piece.node or "JOINTS_0" not in given:
        whole = sparse.coo_array(np.ones((len(rows), 1)))
        return [Skin([piece.number], copy[None], whole) for copy in _copies(document, piece.node)]
    skin = document.entry("skins", piece.node["skin"])
    unbind = np.tile(np.eye(4), (len(skin["joints"]), 1, 1))
    if "inverseBindMatrices" in skin:
        columns = document.accessor(skin["inverseBindMatrices"])[: len(unbind)]
        unbind = columns.reshape(-1, 4, 4).swapaxes(1, 2)
    sets = [name.removeprefix("JOINTS") for name in given if name.startswith("JOINTS_")]
    bones, weights = (
        np.hstack([document.accessor(given[kind + name], piece.rows) for name in sets])
        for kind in ("JOINTS", "WEIGHTS")
    )
    weights = weights / weights.sum(axis=1, keepdims=True, dtype=float)
    advice = "repair them, or export it unrigged"
    finite = bool(np.isfinite(weights).all() and np.isfinite(unbind).all())
    require(finite, f"its skin has weights that are NaN or all zero; {advice}")
    entries = weights.ravel(), (rows.repeat(bones.shape[1]), bones.ravel())
    return [Skin(skin["joints"], unbind, sparse.coo_array(entries, (len(rows), len(unbind))))]


def shown(document: Document) -> Iterator[Mesh]:
    """Each piece at rest."""
    world = placed(document)
    for piece in pieces(document, world):
        primitive, rows = piece.primitive, piece.rows
        given = primitive["attributes"]
        points = document.accessor(given["POSITION"], rows).astype(float)
        looks = {n: document.accessor(i, rows) for n, i in given.items() if n.startswith(_LOOKS)}
        for weight, target in zip(piece.morph_weights, primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                points += weight * document.accessor(target["POSITION"], rows)
        material = document.material(primitive["material"]) if "material" in primitive else None
        for place in (skin.blended(world) for skin in skins(document, piece)):
            vertices, turned = transform(place, points), carried(looks, place[..., :3])
            yield Mesh.plain(vertices, piece.wound(place), attributes=turned, material=material)


@contextlib.contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn whatever a malformed document makes the block raise into one message."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        cause = f"no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"it is not valid glTF ({cause:.80}): {DAMAGED}") from None


def read_gltf(content: bytes, files: Files) -> Mesh:
    with refusing_damage():
        return Mesh.joined(shown(Document(content, files)))
