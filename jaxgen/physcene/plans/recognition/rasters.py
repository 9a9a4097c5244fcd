"""The rooms of an image of free floor, as masks and ROS maps are."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image, ImageOps
from scipy import ndimage

from jaxgen.errors import InputError, require
from jaxgen.io.documents import read_bytes
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.recognition.linework import LEAST_AREA, enclose
from jaxgen.physcene.plans.recognition.openings import THICKEST_WALL, Kind, Mark, long_axis
from jaxgen.physcene.plans.recognition.rooms import is_too_large, plans_of, require_count
from jaxgen.physcene.plans.recognition.tracing import trace, without_specks

MAX_BYTES, MAX_PIXELS = 2**27, 40_000_000
SCALES = (1e-4, 0.5)
"""Metres a pixel."""

SPECK = 0.03
"""Square metres under which an obstacle is noise, or the leg of a table."""

_BUMP = 0.02  # Metres of unevenness that a wall may have, or 1.5 pixels if that is more.
_FORMATS = ("PNG", "PPM", "JPEG", "BMP", "TIFF", "GIF", "WEBP")


class Grid(NamedTuple):
    """Metres a pixel, and the place and turn of the image's lower left corner."""

    scale: float
    origin: tuple[float, float] = (0, 0)
    yaw: float = 0

    def to_plan(self, pixels: np.ndarray) -> np.ndarray:
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return self.scale * pixels @ np.array([[cos, sin], [-sin, cos]]) + self.origin


def read_pixels(path: Path) -> np.ndarray:
    """An image as 8-bit RGBA, with its lowest row first."""
    content = io.BytesIO(read_bytes(path, max_bytes=MAX_BYTES))
    too_large = f"the image is over the limit of {MAX_PIXELS // 10**6} million pixels"
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(content, formats=_FORMATS)
            require(image.width * image.height <= MAX_PIXELS, too_large)
            image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):  # Converting would clip them at 255.
            values = np.nan_to_num(np.asarray(image, np.float32))
            image = Image.fromarray((255 * values / max(values.max(), 1e-9)).round().astype("u1"))
        return np.asarray(image.convert("RGBA"))[::-1]
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"not a whole image in one of {', '.join(_FORMATS)}") from None


def stripes(pixels: np.ndarray, kind: Kind, grid: Grid, widths: tuple[float, float]) -> list[Mark]:
    """The straight patches of `pixels` whose length in metres lies within `widths`."""
    marks = []
    labels = ndimage.label(pixels, np.ones((3, 3)))[0] if pixels.any() else np.zeros((1, 1), int)
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), start=1):
        if np.hypot(*labels[rows, columns].shape) * grid.scale < widths[0]:
            continue
        y, x = np.nonzero(labels[rows, columns] == number)
        centres = np.column_stack([x + columns.start, y + rows.start]) + 0.5
        hull = shapely.LineString(np.concatenate([centres, centres[:1]])).convex_hull
        ends = long_axis(hull)
        length = np.hypot(*(ends[1] - ends[0]))
        ends += np.outer([-0.5, 0.5], ends[1] - ends[0]) / max(length, 1)
        thin = hull.area * grid.scale <= min(THICKEST_WALL, length * grid.scale / 2) * length
        if thin and widths[0] <= (length + 1) * grid.scale <= widths[1]:
            marks.append(Mark(kind, grid.to_plan(ends)))
    return marks


def plans_in(free: np.ndarray, grid: Grid, marks: Sequence[Mark], advice: str) -> list[Plan]:
    """The rooms that free pixels make, parted at doorways. `advice` says how to mend the scale."""
    size = " x ".join(f"{grid.scale * count:.4g}" for count in free.shape[::-1])
    context = f"at {grid.scale:g} m a pixel the image is {size} m"
    require(bool(free.any()), "it shows no free floor")
    rows, columns = ndimage.find_objects(free.view(np.uint8))[0]
    free = np.pad(free[rows, columns], 1)
    corner = np.array([columns.start, rows.start]) - 1
    free = without_specks(free, LEAST_AREA / 2 / grid.scale**2)
    solid = without_specks(~free, SPECK / grid.scale**2)
    solid[[0, -1]] = solid[:, [0, -1]] = True
    traced = trace(~solid, max(1.5, _BUMP / grid.scale))
    require_count(traced)
    whole = shapely.transform(shapely.union_all(traced), lambda xy: grid.to_plan(xy + corner))
    found = enclose(list(shapely.get_rings(shapely.get_parts(whole))), marks)
    floors = [floor for floor in found.floors if whole.contains(floor.representative_point())]
    require(bool(floors), f"{context}, and shows no space as large as a room; {advice}")
    require(not any(map(is_too_large, floors)), f"{context}, and a room is too large; {advice}")
    return plans_of(floors, [*found.marks, *marks])
