"""A mask image as plans: light floor on dark, with doors in red and windows in blue."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from jaxgen.errors import InputError, Notify, require
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.recognition.linework import LEAST_WIDTH
from jaxgen.physcene.plans.recognition.openings import NARROWEST
from jaxgen.physcene.plans.recognition.rasters import SCALES, Grid, plans_in, read_pixels, stripes

_WIDTHS = (NARROWEST, 10.0)


def _tinted(rgba: np.ndarray, channel: int) -> np.ndarray:
    others = np.maximum(rgba[..., channel - 1 if channel else 2], rgba[..., (channel + 1) % 3])
    return (rgba[..., channel] // 2 > others) & (rgba[..., channel] > 127) & (rgba[..., 3] > 127)


def _light(rgba: np.ndarray) -> np.ndarray:
    """The lighter of an image's two tones. What is transparent contrasts with the rest."""
    grey, clear = rgba[..., :3].max(axis=-1), rgba[..., 3] < 128
    if clear.any() and not clear.all():
        grey[clear] = 0 if grey[~clear].max() > 127 else 255
    low, high = int(grey.min()), int(grey.max())
    return grey > (low + high) // 2 if low < high else grey > 0


def _floor(light: np.ndarray, scale: float, notify: Notify) -> np.ndarray:
    """If the whole border is light, it may be the paper, and not a floor that fills the image."""
    if not (light[[0, -1]].all() and light[:, [0, -1]].all()) or light.all():
        return light
    labels = ndimage.label(light)[0]
    enclosed = light & (labels != labels[0, 0])
    rows, columns = ndimage.find_objects((~light).view(np.uint8))[0]
    if light[rows, columns].size < 0.1 * light.size and light.size * scale**2 < 100:
        return light  # A pillar.
    if enclosed.sum() > (~light).sum():
        return enclosed
    wide = ndimage.minimum_filter(~light, max(round(LEAST_WIDTH / scale), 1))
    require(
        bool(wide.any()),
        "its dark lines enclose no room: the outline is open, or --scale is too small; "
        "paint each outer doorway red, or the outside black",
    )
    notify("its border is light, so the dark part is read as the floor")
    return ~light


def read_mask(path: Path, scale: float | None, notify: Notify) -> list[Plan]:
    """The rooms of a mask at `scale` metres a pixel. Its lower left corner is the origin."""
    rgba = read_pixels(path)
    if scale is None:
        beside = path.with_suffix(".yaml")
        other = f", or give {beside.name} if this is a ROS map" if beside.exists() else ""
        raise InputError(f"an image has no scale; pass --scale in metres a pixel{other}")
    problem = f"--scale is in metres a pixel, from {SCALES[0]:g} to {SCALES[1]:g}, but is {scale:g}"
    require(SCALES[0] <= scale <= SCALES[1], problem)
    grid, red, blue = Grid(scale), _tinted(rgba, 0), _tinted(rgba, 2)
    doors, windows = stripes(red, "door", grid, _WIDTHS), stripes(blue, "window", grid, _WIDTHS)
    painted = (red & bool(doors)) | (blue & bool(windows))
    floor = _floor(_light(rgba) & ~painted, scale, notify) & ~painted
    return plans_in(floor, grid, [*doors, *windows], "check --scale")
