"""A sculpted animal's coat: one picture, projected from the side, so that it has no seam."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from jaxgen.canor.datasets.generation.limbs import Limb
from jaxgen.mesh.parts import Part, Texture, plain_material
from jaxgen.mesh.surface import Shape
from jaxgen.mesh.triangles import vertex_normals

_EDGE = 0.012  # The width over which a marking fades into the fur.


def coated(
    shape: Shape,
    fur: Sequence[float],
    markings: Sequence[Limb],
    colours: Mapping[str, Sequence[float]],
    *,
    pixels: int,
) -> Part:
    """Each marking is painted as it looks from the side, in the sRGB colour of its name."""
    side = shape.vertices[:, [2, 1]]
    corner, size = np.array([side[:, 0].min(), side[:, 1].max()]), np.ptp(side, axis=0) * (1, -1)
    steps = (np.arange(pixels) + 0.5) / pixels
    z, y = np.meshgrid(*(corner + steps[:, None] * size).T)
    picture = np.full((pixels, pixels, 3), fur, float)
    for limb in markings:
        flat = limb._replace(start=limb.start * (0, 1, 1), end=limb.end * (0, 1, 1))
        cover = np.clip(0.5 - flat.distance(np.stack([0 * z, y, z], axis=-1)) / _EDGE, 0, 1)
        picture += cover[..., None] * (colours[limb.name] - picture)
    png = io.BytesIO()
    Image.fromarray((255 * picture.clip(0, 1)).astype(np.uint8)).save(png, "PNG")
    clamped = (("wrapS", 33071), ("wrapT", 33071))
    texture = {"index": Texture(png.getvalue(), "image/png", clamped)}
    uv = (side - corner) / size
    attributes = {"NORMAL": vertex_normals(shape.vertices, shape.faces), "TEXCOORD_0": uv}
    material = plain_material("coat", baseColorTexture=texture, roughnessFactor=0.9)
    return Part(np.arange(len(side)), shape.faces, attributes, material)
