"""STL, binary and ASCII. It lists each triangle's corners anew, so equal ones are joined."""

import io
import re

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.formats.polygons import DAMAGED, require_triangles
from jaxgen.mesh.parts import Mesh, Part

_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def _binary(content: bytes) -> np.ndarray:
    count = int.from_bytes(content[_HEADER - 4 : _HEADER], "little")
    require(0 <= len(content) - _HEADER - count * _FACET.itemsize < _FACET.itemsize, DAMAGED)
    require_triangles(count)
    return np.frombuffer(content, _FACET, count, _HEADER)["corners"].reshape(-1, 3)


def _ascii(content: bytes) -> np.ndarray:
    content = content.lower()
    count = content.count(b"endloop")
    require_triangles(count)
    require(content.rfind(b"endsolid") > content.rfind(b"endloop"), DAMAGED)
    rows = re.findall(rb"\n[ \t]*vertex\s([^\n]*)", content)
    require(len(rows) == 3 * count, f"its facets are not all triangles: {DAMAGED}")
    try:
        text = io.BytesIO(b"\n".join(rows))
        return np.loadtxt(text).reshape(len(rows), 3) if rows else np.zeros((0, 3))
    except ValueError:
        raise InputError("a vertex is not three numbers such as 1.5; export it again") from None


def read_stl(content: bytes, files: Files) -> Mesh:
    # Binary files may begin with "solid" too, but the top byte of their count is zero.
    is_text = b"solid" in content[:_HEADER].lower() and b"\0" not in content[:_HEADER]
    corners = np.add((_ascii if is_text else _binary)(content), 0.0, dtype=float)  # No -0.
    _, first, faces = np.unique(corners.view("V24").ravel(), return_index=True, return_inverse=True)
    return Mesh.of(corners[first], [Part(np.arange(len(first)), faces.reshape(-1, 3))])
