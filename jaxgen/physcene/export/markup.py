"""What MJCF and URDF share: XML with numbers in it, and the mesh files of users' own pieces."""

import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from jaxgen.io import atomic
from jaxgen.mesh.formats.stl import stl_bytes
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.triangles import simplified

MESHES = "meshes"
JOINT_DAMPING, JOINT_FRICTION = 2.0, 0.5

_MOST_FACES = 50_000


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    numbers = value if isinstance(value, Iterable) else [value]
    # A plan may lie kilometres out, and a pencil's inertia is tiny.
    exact = (0.0 if abs(x) < 1e-14 else x for x in map(float, numbers))
    return " ".join(f"{x:.13g}" if abs(x) >= 10 else f"{x:.7g}" for x in exact)


def add(parent: Element, tag: str, **attributes: Any) -> Element:
    """A child element. Names are escaped as they are written, so any text stays text."""
    given = {key.removesuffix("_"): _text(v) for key, v in attributes.items() if v is not None}
    return ElementTree.SubElement(parent, tag, given)


@functools.lru_cache(maxsize=256)
def mesh_file(mesh: Mesh) -> tuple[str, bytes]:
    """A relative path that comes from the content alone, and that content, as binary STL."""
    content = stl_bytes(*simplified(mesh.vertices, mesh.faces, _MOST_FACES))
    return f"{MESHES}/{hashlib.sha256(content).hexdigest()[:16]}.stl", content


def write_xml(path: Path, root: Element, meshes: Iterable[Mesh]) -> None:
    """Write a document, after the meshes that it names."""
    for name, content in map(mesh_file, meshes):
        if not (path.parent / name).is_file():
            atomic.write_bytes(path.parent / name, content)
    ElementTree.indent(root, " ")
    atomic.write_bytes(path, ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")
