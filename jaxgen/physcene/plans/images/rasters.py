"""The rooms of an image of free floor, as masks and ROS maps are."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image, ImageChops, ImageOps
from scipy import ndimage

from jaxgen.errors import InputError, require
from jaxgen.io.documents import read_bytes
from jaxgen.physcene.plans.images.tracing import RAGGED, trace, without_specks
from jaxgen.physcene.plans.recognition.linework import LEAST_AREA, enclose
from jaxgen.physcene.plans.recognition.openings import THICKEST_WALL, Kind, Mark, long_axis
from jaxgen.physcene.plans.recognition.rooms import is_too_large, require_count

MAX_BYTES, MAX_PIXELS = 2**27, 40_000_000
SCALES = (1e-4, 0.5)
"""Metres a pixel."""

SPECK = 0.03
"""Square metres under which an obstacle is noise, or the leg of a table."""

_WORKING_PIXELS, _COARSEST = 4_000_000, 0.05  # More are merged, up to these metres a pixel.
_MOST_PATCHES = 3000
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


def read_image(path: Path) -> Image.Image:
    """An image in mode L or RGBA, with its lowest row first."""
    content = io.BytesIO(read_bytes(path, max_bytes=MAX_BYTES))
    too_large = f"the image is over the limit of {MAX_PIXELS // 10**6} million pixels"
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(content, formats=_FORMATS)
            require(image.width * image.height <= MAX_PIXELS, too_large)
            ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):  # Converting would clip them at 255.
            values = np.nan_to_num(np.array(image, np.float32), copy=False)
            top = values.max()
            values *= 255 / (1 if top <= 1 else 255 if top <= 255 else max(top, 65535))
            image = Image.fromarray(values.round(out=values).clip(0, out=values).astype("u1"))
        grey = image.mode in ("1", "L") and not image.has_transparency_data
        return image.convert("L" if grey else "RGBA").transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"not a whole image in one of {', '.join(_FORMATS)}") from None


def cropped(image: Image.Image, grid: Grid) -> tuple[np.ndarray, Grid]:
    """The image as RGBA, without a plain margin, and no finer than a plan needs."""
    if image.width * image.height > _WORKING_PIXELS:
        plain = Image.new(image.mode, image.size, image.getpixel((0, 0)))
        box = ImageChops.difference(image, plain).getbbox(alpha_only=False) or (0, 0, 1, 1)
        low, high = (
            np.maximum(np.subtract(box[:2], 8), 0),
            np.minimum(np.add(box[2:], 8), image.size),
        )
        step = max(int(np.ceil(np.sqrt(np.prod(high - low) / _WORKING_PIXELS))), 1)
        size = " x ".join(f"{grid.scale * side:.4g}" for side in high - low)
        require(
            step == 1 or step * grid.scale <= _COARSEST, f"it shows {size} m, too much for a home"
        )
        count = np.maximum((high - low) // step, 1)
        image = image.resize(
            count.tolist(), Image.Resampling.NEAREST, (*low, *np.minimum(low + count * step, high))
        )
        grid = Grid(step * grid.scale, tuple(grid.to_plan(low)), grid.yaw)
    return np.asarray(image.convert("RGBA")), grid


def stripes(pixels: np.ndarray, kind: Kind, grid: Grid, widths: tuple[float, float]) -> list[Mark]:
    """The straight patches of `pixels` whose length in metres lies within `widths`."""
    marks, work = [], 0
    labels = ndimage.label(pixels, np.ones((3, 3)))[0] if pixels.any() else np.zeros((1, 1), int)
    require(labels.max() <= 20 * _MOST_PATCHES, RAGGED)
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), start=1):
        if np.hypot(*labels[rows, columns].shape) * grid.scale < widths[0]:
            continue
        work += 1 + labels[rows, columns].size // 10**5
        require(work <= _MOST_PATCHES, RAGGED)
        patch = labels[rows, columns] == number
        y = np.tile(np.arange(len(patch)), 2)  # Each row's first and last pixel give the hull.
        x = np.r_[patch.argmax(axis=1), patch.shape[1] - 1 - patch[:, ::-1].argmax(axis=1)]
        centres = np.column_stack([x + columns.start, y + rows.start]) + 0.5
        hull = shapely.LineString(np.concatenate([centres, centres[:1]])).convex_hull
        ends = long_axis(hull)
        length = np.hypot(*(ends[1] - ends[0]))
        ends += np.outer([-0.5, 0.5], ends[1] - ends[0]) / max(length, 1)
        thin = hull.area * grid.scale <= min(THICKEST_WALL, length * grid.scale / 2) * length
        if thin and widths[0] <= (length + 1) * grid.scale <= widths[1]:
            marks.append(Mark(kind, grid.to_plan(ends)))
    return marks


def floors_in(
    free: np.ndarray, grid: Grid, marks: Sequence[Mark], advice: str
) -> tuple[list[shapely.Polygon], list[Mark]]:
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
    return floors, [*found.marks, *marks]
