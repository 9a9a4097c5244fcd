"""A user's own mesh as the files that simulators read: an OBJ and a PNG for each material."""

import functools
import hashlib
import io
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from jaxgen.io import atomic
from jaxgen.mesh.looks import face_colours, parts_of, placed_uv, surface_of
from jaxgen.mesh.parts import Mesh, Part, srgb_from_linear
from jaxgen.mesh.triangles import simplified

MESHES = "meshes"

_MOST_FACES, _MOST_TEXTURED_FACES, _TEXELS = 50_000, 200_000, 2048


class File(NamedTuple):
    """A relative path that comes from the content alone, and that content."""

    name: str
    content: bytes


class Shown(NamedTuple):
    """One material's triangles. `rgba` is in sRGB, and is None where the file gives no colour."""

    mesh: File
    texture: File | None
    rgba: tuple[float, ...] | None


def _file(content: bytes, suffix: str) -> File:
    return File(f"{MESHES}/{hashlib.sha256(content).hexdigest()[:16]}{suffix}", content)


def _obj(
    vertices: np.ndarray, faces: np.ndarray, uv: np.ndarray | None, normals: np.ndarray | None
) -> File:
    if len(vertices) < 4:  # MuJoCo takes no fewer.
        vertices, faces = np.vstack([vertices, vertices + 1e-4]), np.vstack([faces, faces + 3])
        uv, normals = (x if x is None else np.vstack([x, x]) for x in (uv, normals))
    tables = {"v": vertices, "vt": uv, "vn": normals}
    text = "".join(
        (f"{key}{' %.5f' * rows.shape[1]}\n" * len(rows))
        % tuple(np.nan_to_num(rows).ravel().tolist())
        for key, rows in tables.items()
        if rows is not None
    )
    corner = "/".join("" if rows is None else "%d" for rows in tables.values()).rstrip("/")
    indices = np.repeat(faces.ravel() + 1, corner.count("%"))
    text += (f"f {corner} {corner} {corner}\n" * len(faces)) % tuple(indices.tolist())
    return _file(text.encode(), ".obj")


@functools.lru_cache(maxsize=64)
def _png(content: bytes) -> File:
    image, out = Image.open(io.BytesIO(content)).convert("RGB"), io.BytesIO()
    image.thumbnail((_TEXELS, _TEXELS))
    image.save(out, "PNG", compress_level=1)
    return _file(out.getvalue(), ".png")


def _shown(mesh: Mesh, part: Part) -> Shown:
    surface, uv, vertices = surface_of(part.material), placed_uv(part), mesh.vertices[part.sources]
    *linear, opacity = surface.get("baseColorFactor", (1, 1, 1, 1))
    opacity = opacity if (part.material or {}).get("alphaMode") == "BLEND" else 1
    normals = part.attributes.get("NORMAL")
    if uv is not None and len(part.faces) <= _MOST_TEXTURED_FACES:
        obj = _obj(vertices, part.faces, uv * (1, -1) + (0, 1), normals)
        texture = _png(surface["baseColorTexture"]["index"].content)
        return Shown(obj, texture, (*srgb_from_linear(np.array(linear)), opacity))
    rgba = None
    if part.material or "COLOR_0" in part.attributes:
        rgba = *face_colours(Mesh.of(mesh.vertices, [part])).mean(axis=0), opacity
    if len(part.faces) > _MOST_FACES:
        return Shown(_obj(*simplified(vertices, part.faces, _MOST_FACES), None, None), None, rgba)
    return Shown(_obj(vertices, part.faces, None, normals), None, rgba)


@functools.lru_cache(maxsize=256)
def shown_parts(mesh: Mesh) -> tuple[Shown, ...]:
    return tuple(_shown(mesh, part) for part in parts_of(mesh) if len(part.faces))


def write_files(folder: Path, files: Iterable[File]) -> None:
    """Write those that are not there yet."""
    for name, content in dict(files).items():
        if not (folder / name).is_file():
            atomic.write_bytes(folder / name, content)
