"""Grain for finishes: specks on white, which multiply a colour.

MuJoCo generates the same kind of texture by itself, so an MJCF file needs no image beside it.
"""

import functools
import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from jaxgen.mesh.parts import Texture


class Pattern(NamedTuple):
    """A square of `pixels` a side, of which a `share` have the brightness `shade`.

    It covers `span` metres along and across the grain, so that specks may be drawn out to streaks.
    """

    pixels: int
    share: float
    shade: float
    span: tuple[float, float]

    @property
    def mean(self) -> float:
        return 1 - self.share * (1 - self.shade)


PATTERNS = {
    "wood": Pattern(64, 0.45, 0.87, (14.0, 0.4)),
    "cloth": Pattern(128, 0.5, 0.86, (0.6, 0.6)),
    "stone": Pattern(128, 0.12, 0.72, (0.7, 0.7)),
    "plaster": Pattern(128, 0.5, 0.975, (1.5, 1.5)),
    "carpet": Pattern(128, 0.5, 0.8, (0.9, 0.9)),
}


@functools.cache
def texture_of(name: str) -> Texture:
    pixels, share, shade, _ = PATTERNS[name]
    specks = np.random.default_rng(0).random((pixels, pixels)) < share
    content = io.BytesIO()
    Image.fromarray(np.where(specks, round(255 * shade), 255).astype(np.uint8)).save(content, "PNG")
    return Texture(content.getvalue(), "image/png")


def tint_of(rgba: tuple[float, ...], name: str | None) -> tuple[float, ...]:
    """The colour that, under a pattern, gives `rgba` on average."""
    gain = min(1 / PATTERNS[name].mean, 1 / max(*rgba[:3], 1e-3)) if name else 1
    return *(gain * part for part in rgba[:3]), rgba[3]


def coordinates(triangles: np.ndarray, name: str) -> np.ndarray:
    """Each corner's place in the texture. The grain runs along the longer side of a shape."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    longest = np.argsort(-np.ptp(triangles, axis=(0, 1)), kind="stable")
    axes = np.array([longest[longest != facing] for facing in range(3)])
    flat = np.take_along_axis(triangles, axes[np.abs(normals).argmax(axis=1), None], axis=2)
    return flat / PATTERNS[name].span
