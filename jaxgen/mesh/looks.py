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


def placed_uv(part: Part) -> Float[np.ndarray, "points 2"] | None:
    """Where its points lie in its base colour's image, if it has one."""
    uv, texture = uv_of(part), surface_of(part.material).get("baseColorTexture")
    if uv is None or not texture:
        return None
    transform = transform_of(texture)
    turned = (uv * transform["scale"]) @ about(Z, transform["rotation"])[:2, :2]
    return np.nan_to_num(turned + transform["offset"])


@functools.lru_cache(maxsize=16)
def _pixels(content: bytes) -> np.ndarray:
    image = Image.open(io.BytesIO(content)).convert("RGB")
    image.thumbnail((_TEXELS, _TEXELS))
    return np.asarray(image)


def colours_at(
    part: Part, faces: np.ndarray, shares: Float[np.ndarray, "spots 3"]
) -> Float[np.ndarray, "spots 3"]:
    """The base colour in sRGB at spots of a part, each by its face and its corners' shares."""
    surface, corners = surface_of(part.material), part.faces[faces]
    bare = part.material is None and "COLOR_0" not in part.attributes
    colour = np.ones((len(faces), 3)) * (
        GREY if bare else surface.get("baseColorFactor", (1, 1, 1))[:3]
    )
    if "COLOR_0" in part.attributes:
        colour *= np.einsum("nc,ncx->nx", shares, part.attributes["COLOR_0"][corners, :3])
    if (uv := placed_uv(part)) is not None:
        pixels = _pixels(surface["baseColorTexture"]["index"].content)
        size, spots = (
            np.array(pixels.shape[1::-1]),
            np.einsum("nc,ncx->nx", shares, uv[corners]) % 1,
        )
        x, y = np.minimum((spots * size).astype(int), size - 1).T
        colour *= linear_from_srgb(np.arange(256) / 255)[pixels[y, x]]
    return srgb_from_linear(colour)


def face_colours(mesh: Mesh) -> Float[np.ndarray, "faces 3"]:
    """The base colour at each face's centre, in sRGB."""
    counts = ((part, len(part.faces)) for part in parts_of(mesh))
    return np.concatenate([colours_at(p, np.arange(n), np.full((n, 3), 1 / 3)) for p, n in counts])
