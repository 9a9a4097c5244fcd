"""A glTF's default scene as one mesh, as a viewer shows it before any animation plays."""

import collections
from typing import Any

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from jaxgen.errors import InputError, require
from jaxgen.io.mesh_formats.files import Files
from jaxgen.io.mesh_formats.gltf_document import Document
from jaxgen.io.mesh_formats.polygons import DAMAGED, require_indices, require_triangles
from jaxgen.io.surfaces import Mesh, Part, carried

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_LOOKS = ("NORMAL", "TANGENT", "TEXCOORD_", "COLOR_0")
_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}

Matrix = Float[np.ndarray, "4 4"]


def _matrix(node: dict[str, Any]) -> Matrix:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    shift, turn, scale = (np.array(node.get(key, rest), float) for key, rest in _REST.items())
    require(float(turn @ turn) > 0, "a node's rotation is zero or NaN; export the file again")
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(turn).as_matrix() * scale, shift
    return matrix


def _placed(document: Document) -> dict[int, Matrix]:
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
        world[index] = above @ _matrix(node)
        waiting += [(child, world[index]) for child in reversed(node.get("children", ()))]
    return world


def _instances(node: dict[str, Any]) -> dict[str, int]:
    return node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})


def _copies(document: Document, node: dict[str, Any]) -> list[Matrix]:
    """Where the node's mesh is shown, within the node."""
    given = {
        k.lower(): document.accessor(i) for k, i in _instances(node).items() if k.lower() in _REST
    }
    rows = zip(*given.values(), strict=True)
    return [_matrix(dict(zip(given, row, strict=True))) for row in rows] or [np.eye(4)]


def _count(document: Document, node: dict[str, Any], primitive: dict[str, Any]) -> int:
    """How many triangles a primitive shows, without reading it."""
    mode, attributes = primitive.get("mode", _TRIANGLES), primitive["attributes"]
    if mode not in (_TRIANGLES, _STRIP, _FAN) or "POSITION" not in attributes:
        return 0
    corners = document.entry("accessors", primitive.get("indices", attributes["POSITION"]))["count"]
    copies = [document.entry("accessors", index)["count"] for index in _instances(node).values()]
    return max(corners // 3 if mode == _TRIANGLES else corners - 2, 0) * max([1, *copies])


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


def _skinning(
    document: Document,
    skin: dict[str, Any],
    attributes: dict[str, int],
    rows: np.ndarray,
    world: dict[int, Matrix],
) -> Float[np.ndarray, "rows 4 4"]:
    joints = np.array([world[joint] for joint in skin["joints"]])
    if "inverseBindMatrices" in skin:
        unbind = document.accessor(skin["inverseBindMatrices"])[: len(joints)]
        joints = joints @ unbind.reshape(-1, 4, 4).swapaxes(1, 2)
    total = np.zeros((len(rows), 4, 4))
    for name in (name for name in attributes if name.startswith("JOINTS_")):
        bones = document.accessor(attributes[name], rows)
        weights = document.accessor(attributes[name.replace("JOINTS", "WEIGHTS")], rows)
        for bone, weight in zip(bones.T, weights.T, strict=True):
            total += weight[:, None, None] * joints[bone]
    total /= total[:, 3:, 3:]  # That corner is the sum of the weights.
    problem = "its skin has weights that are NaN or all zero; repair them, or export it unrigged"
    require(bool(np.isfinite(total).all()), problem)
    return total


def _scene(document: Document) -> Mesh:
    world = _placed(document)
    shown = [
        (index, node, primitive, count)
        for index in world
        if "mesh" in (node := document.entry("nodes", index))
        for primitive in document.entry("meshes", node["mesh"])["primitives"]
        if (count := _count(document, node, primitive))
    ]
    require_triangles(sum(count for *_, count in shown))
    vertices, start = [np.zeros((0, 3))], 0
    alike: dict[Any, list[Part]] = collections.defaultdict(list)
    for index, node, primitive, _ in shown:
        given = primitive["attributes"]
        rows, faces = np.unique(_faces(document, primitive), return_inverse=True)
        points = document.accessor(given["POSITION"], rows).astype(float)
        looks = {n: document.accessor(i, rows) for n, i in given.items() if n.startswith(_LOOKS)}
        weights = node.get("weights", document.entry("meshes", node["mesh"]).get("weights", ()))
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                points += weight * document.accessor(target["POSITION"], rows)
        if "skin" in node and "JOINTS_0" in given:  # Then the node's own transform doesn't count.
            places = [
                _skinning(document, document.entry("skins", node["skin"]), given, rows, world)
            ]
        else:
            places = [world[index] @ copy for copy in _copies(document, node)]
        material = document.material(primitive["material"]) if "material" in primitive else None
        kind = id(material), frozenset((name, values.shape[1]) for name, values in looks.items())
        for place in places:
            linear = place[..., :3, :3]
            vertices.append(np.einsum("...ab,...b->...a", linear, points) + place[..., :3, 3])
            wound = faces.reshape(-1, 3)[:, :: -1 if np.linalg.det(linear).mean() < 0 else 1]
            sources = start + np.arange(len(rows))
            alike[kind].append(Part(sources, wound, carried(looks, linear), material))
            start += len(rows)
    return Mesh.of(np.concatenate(vertices), [_joined(parts) for parts in alike.values()])


def _joined(parts: list[Part]) -> Part:
    starts = np.cumsum([0, *(len(part.sources) for part in parts[:-1])])
    return Part(
        np.concatenate([part.sources for part in parts]),
        np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=True)]),
        {n: np.concatenate([part.attributes[n] for part in parts]) for n in parts[0].attributes},
        parts[0].material,
    )


def read_gltf(content: bytes, files: Files) -> Mesh:
    try:
        return _scene(Document(content, files))
    except InputError:
        raise
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"it is not valid glTF ({cause:.80}): {DAMAGED}") from None
