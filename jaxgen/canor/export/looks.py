"""A mesh's colours, for formats and views that have no materials."""

import functools
import io
from typing import Any

import numpy as np
from jaxtyping import Float
from PIL import Image

from jaxgen.geometry.transforms import Z, about
from jaxgen.mesh.parts import Material, Mesh, Part, linear_from_srgb, srgb_from_linear

GREY = (0.55, 0.52, 0.48)
"""The linear colour of a mesh that has none."""

_TEXELS = 1024


def parts_of(mesh: Mesh) -> tuple[Part, ...]:
    """A mesh of bare vertices and faces is one part."""
    return mesh.parts or (Part(np.arange(len(mesh.vertices)), mesh.faces),)


def surface_of(material: Material | None) -> dict[str, Any]:
    return (material or {}).get("pbrMetallicRoughness", {})


def transform_of(texture: dict[str, Any]) -> dict[str, Any]:
    given = texture.get("extensions", {}).get("KHR_texture_transform", {})
    return {"offset": (0, 0), "scale": (1, 1), "rotation": 0} | given


def uv_of(part: Part) -> Float[np.ndarray, "points 2"] | None:
    """The texture coordinates that the part's base colour uses."""
    texture = surface_of(part.material).get("baseColorTexture", {})
    return part.attributes.get(f"TEXCOORD_{texture.get('texCoord', 0)}")


def vertex_colours(mesh: Mesh) -> Float[np.ndarray, "vertices 3"] | None:
    """In sRGB, if any part has them."""
    coloured = [part for part in mesh.parts if "COLOR_0" in part.attributes]
    colours = np.ones((len(mesh.vertices), 3))
    for part in coloured:
        colours[part.sources] = part.attributes["COLOR_0"][:, :3]
    return srgb_from_linear(colours) if coloured else None


def _pixels(content: bytes) -> np.ndarray:
    image = Image.open(io.BytesIO(content)).convert("RGB")
    image.thumbnail((_TEXELS, _TEXELS))
    return np.asarray(image)


def face_colours(mesh: Mesh) -> Float[np.ndarray, "faces 3"]:
    """The base colour at each face's centre, in sRGB."""
    colours, pixels_of = [], functools.cache(_pixels)
    for part in parts_of(mesh):
        surface, uv = surface_of(part.material), uv_of(part)
        bare = part.material is None and "COLOR_0" not in part.attributes
        factor = GREY if bare else surface.get("baseColorFactor", (1, 1, 1))[:3]
        colour = np.ones((len(part.faces), 3)) * factor
        if "COLOR_0" in part.attributes:
            colour *= part.attributes["COLOR_0"][part.faces, :3].mean(axis=1)
        if uv is not None and (texture := surface.get("baseColorTexture")):
            pixels, transform = pixels_of(texture["index"].content), transform_of(texture)
            turn = about(Z, transform["rotation"])[:2, :2]
            spots = (uv[part.faces].mean(axis=1) * transform["scale"]) @ turn
            size = np.array(pixels.shape[1::-1])
            spots = np.nan_to_num(spots + transform["offset"]) % 1
            x, y = np.minimum((spots * size).astype(int), size - 1).T
            colour *= linear_from_srgb(pixels[y, x] / 255)
        colours.append(colour)
    return srgb_from_linear(np.concatenate(colours))
