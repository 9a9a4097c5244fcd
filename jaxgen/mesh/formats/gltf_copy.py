"""Copy a glTF file's nodes, meshes, skins and materials into a GLB in the making."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from jaxgen.mesh.builder import INDICES, VERTICES, Builder
from jaxgen.mesh.formats.gltf_document import Document
from jaxgen.mesh.formats.gltf_scene import REST


def _columns(
    builder: Builder, document: Document, given: dict[str, int], idle: Sequence[int] = ()
) -> dict[str, int]:
    kinds = {name: "<u2" if name.startswith("JOINTS_") else float for name in given}
    tables = {name: document.accessor(index).astype(kinds[name]) for name, index in given.items()}
    sets = [(name, name.replace("JOINTS", "WEIGHTS")) for name in given if kinds[name] is not float]
    kept = {weights: tables[weights] * ~np.isin(tables[joints], idle) for joints, weights in sets}
    for joints, weights in sets if idle else ():
        total = sum(rows.sum(axis=1, keepdims=True) for rows in kept.values())
        tables[weights] = np.where(
            total > 0, kept[weights] / np.maximum(total, 1e-9), tables[weights]
        )
        tables[joints] *= tables[weights] > 0
    return {
        name: builder.accessor(values, bounds=name == "POSITION", target=VERTICES)
        for name, values in tables.items()
    }


def _mesh(builder: Builder, document: Document, mesh: dict[str, Any], idle: Sequence[int]) -> int:
    primitives = []
    for given in mesh["primitives"]:
        own: dict = {"attributes": _columns(builder, document, given["attributes"], idle)}
        if "indices" in given:
            corners = document.accessor(given["indices"]).astype("<u4")
            own["indices"] = builder.accessor(corners, target=INDICES)
        if "material" in given:
            own["material"] = builder.material(document.material(given["material"]))
        if "targets" in given:
            own["targets"] = [_columns(builder, document, each) for each in given["targets"]]
        primitives.append(own | ({"mode": given["mode"]} if "mode" in given else {}))
    kept = {key: mesh[key] for key in ("name", "weights", "extras") if key in mesh}
    return builder.add("meshes", kept | {"primitives": primitives})


def copy_nodes(
    builder: Builder, document: Document, nodes: list[int], idle: Collection[int] = ()
) -> dict[int, int]:
    """Gives each node's new index. Animations, cameras and lights are left behind.

    A vertex loses its weights on the `idle` nodes, unless it has no others.
    """
    first = len(builder.json.get("nodes", ()))
    numbers = {node: first + row for row, node in enumerate(nodes)}
    meshes, skins = dict[int, int](), dict[int, int]()
    for node in (document.entry("nodes", index) for index in nodes):
        own = {key: node[key] for key in ("name", "matrix", "weights", *REST) if key in node}
        if node.get("children"):
            own["children"] = [numbers[child] for child in node["children"]]
        if (mesh := node.get("mesh")) is not None:
            if mesh not in meshes:
                joints = document.entry("skins", node["skin"])["joints"] if "skin" in node else ()
                still = [row for row, joint in enumerate(joints) if joint in idle]
                meshes[mesh] = _mesh(builder, document, document.entry("meshes", mesh), still)
            own["mesh"] = meshes[mesh]
        if (index := node.get("skin")) is not None:
            if index not in skins:
                skin = document.entry("skins", index)
                copy: dict = {"joints": [numbers[joint] for joint in skin["joints"]]}
                if "inverseBindMatrices" in skin:
                    matrices = np.asarray(document.accessor(skin["inverseBindMatrices"]))
                    copy["inverseBindMatrices"] = builder.accessor(matrices)
                skins[index] = builder.add("skins", copy | {"name": skin.get("name", "skin")})
            own["skin"] = skins[index]
        builder.add("nodes", own)
    return numbers
