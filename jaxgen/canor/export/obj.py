"""Wavefront OBJ: any mesh, or a user's own file with new positions and normals.

Each function gives the file's content, and by name the files that go beside it.
"""

import itertools
import math
import re
from collections.abc import Iterator

import numpy as np

from jaxgen.canor.export import mtl
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.mesh.formats.obj import lines_of, normals_of
from jaxgen.mesh.looks import parts_of, surface_of, uv_of, vertex_colours
from jaxgen.mesh.parts import Material, Mesh, carried


def _rows(template: str, values: np.ndarray) -> Iterator[str]:
    for start in range(0, len(values), 2**14):  # Python's numbers take ten times the memory.
        yield from (template % tuple(row) for row in values[start : start + 2**14].tolist())


def _position(vertices: np.ndarray) -> str:
    """The template of a vertex, with more digits for a mesh that is far from the origin."""
    offset = np.abs(vertices).max() / max(np.ptp(vertices, axis=0).max(), 1e-300)
    return "v" + f" %.{min(9 + math.ceil(math.log10(max(offset, 1))), 17)}g" * 3


def _content(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode(errors="surrogateescape")


def _named(material: Material, materials: dict[str, Material]) -> str:
    """Enter `material` under one word that is its alone."""
    word = re.sub(r"[^\w.-]+", "_", str(material.get("name", "")))[:60] or "material"
    names = itertools.chain([word], (f"{word}_{number}" for number in itertools.count(2)))
    return next(name for name in names if materials.setdefault(name, material) == material)


def mesh_obj(mesh: Mesh, stem: str) -> tuple[bytes, dict[str, bytes]]:
    """The vertices keep their order."""
    has_materials = any(part.material is not None for part in mesh.parts)
    lines = [f"mtllib {stem}.mtl"] if has_materials else []
    template, columns, colours = _position(mesh.vertices), mesh.vertices, vertex_colours(mesh)
    if colours is not None:
        template, columns = template + " %.4f" * 3, np.c_[columns, colours]
    lines += _rows(template, columns)
    materials: dict[str, Material] = {}
    uv_count = normal_count = 0
    for part in parts_of(mesh):
        uv, normals = uv_of(part), part.attributes.get("NORMAL")
        corner, indices = "%d", [part.sources[part.faces]]
        if uv is not None:
            lines += _rows("vt %.7g %.7g", np.nan_to_num(uv) * (1, -1) + (0, 1))
            corner, indices = "%d/%d", [*indices, part.faces + uv_count]
            uv_count += len(uv)
        if normals is not None:
            lines += _rows("vn %.6f %.6f %.6f", np.nan_to_num(normals))
            corner += "//%d" if uv is None else "/%d"
            indices.append(part.faces + normal_count)
            normal_count += len(normals)
        if has_materials:
            lines.append(f"usemtl {_named(part.material or mtl.PLAIN, materials)}")
        numbers = np.stack(indices, axis=-1).reshape(-1, 3 * len(indices)) + 1
        lines += _rows("f" + f" {corner}" * 3, numbers)
    return _content(lines), mtl.library(materials, stem)


def _posed_normals(source: bytes, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The file's normals after each vertex's `linear` map, and the one that each corner takes.

    Where vertices that turn differently share a normal, copies of it follow the file's own.
    """
    normals, vertex, normal = normals_of(source)
    given = normal >= 0
    pairs, corners = np.unique(normal[given] * len(linear) + vertex[given], return_inverse=True)
    owners, vertices = np.divmod(pairs, len(linear))
    turned = carried({"NORMAL": np.nan_to_num(normals[owners])}, linear[vertices])["NORMAL"]
    first = np.diff(owners, prepend=-1) > 0
    normals[owners[first]] = turned[first]
    apart = np.abs(turned - normals[owners]).max(axis=1) > 1e-5
    normal[given] = np.where(apart, len(normals) + np.cumsum(apart) - 1, owners)[corners]
    return np.r_[normals, turned[apart]], normal


def _own_materials(mesh: Mesh) -> dict[str, Material]:
    """By the names in the file. Faces without UVs have a copy without textures, which loses."""
    found = [part.material for part in mesh.parts if part.material is not None]
    found.sort(key=lambda material: len(material) + len(surface_of(material)))
    return {material["name"]: material for material in found}


def reposed_obj(source: bytes, rig: Rig, blobs: Blobs, stem: str) -> tuple[bytes, dict[str, bytes]]:
    """`source`, the rig's own file. Its other statements stay as they are, less their comments."""
    vertices, materials = rig.vertices(blobs), _own_materials(rig.mesh)
    moved = iter((vertices != rig.mesh.vertices).any(axis=1).tolist())
    positions = _rows(_position(vertices), vertices)
    normals, taken = _posed_normals(source, rig.maps(blobs)[..., :3] + np.eye(3))
    directions, numbers = _rows("vn %.6f %.6f %.6f", normals), iter((taken + 1).tolist())
    statements = [text for _, line in lines_of(source) if (text := line.strip())]
    # Copies go in one block with the others, before any face, so corners are numbered anew.
    split = len(normals) > sum(line[:3] in ("vn ", "vn\t") for line in statements)
    lines = [f"mtllib {stem}.mtl"] if materials else []
    for line in statements:
        keyword = line.split(None, 1)[0]
        if keyword == "v":
            position = next(positions)
            lines.append(" ".join([position, *line.split()[4:]]) if next(moved) else line)
        elif keyword == "vn":
            lines += directions if split else [next(directions)]
        elif keyword == "f" and split:
            corners = zip(line.split()[1:], numbers, strict=False)
            words = (f"{c.rpartition('/')[0]}/{n}" if n else c for c, n in corners)
            lines.append("f " + " ".join(words))
        elif keyword != "mtllib" or not materials:
            lines.append(line)
    return _content(lines), mtl.library(materials, stem)
