"""Binary PLY and STL, which hold no materials."""

import numpy as np

from jaxgen.canor.export.looks import vertex_colours
from jaxgen.mesh.parts import Mesh, unit
from jaxgen.mesh.triangles import face_normals


def ply(mesh: Mesh) -> bytes:
    """The vertices in their order, in double precision, with their colours if they have any."""
    colours, columns = vertex_colours(mesh), [mesh.vertices.astype("<f8", order="C").view(np.uint8)]
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(mesh.vertices)}"]
    header += [f"property double {axis}" for axis in "xyz"]
    if colours is not None:
        header += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
        columns.append(np.round(255 * colours).astype(np.uint8))
    header += [f"element face {len(mesh.faces)}", "property list uchar int vertex_indices"]
    faces = np.zeros(len(mesh.faces), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh.faces
    text = "\n".join([*header, "end_header\n"])
    return text.encode() + np.hstack(columns).tobytes() + faces.tobytes()


def stl(mesh: Mesh) -> bytes:
    triangles = mesh.vertices[mesh.faces]
    layout = [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")]
    facets = np.zeros(len(triangles), layout)
    facets["normal"], facets["corners"] = unit(face_normals(triangles)), triangles
    return b"jaxgen".ljust(80, b"\0") + len(facets).to_bytes(4, "little") + facets.tobytes()
