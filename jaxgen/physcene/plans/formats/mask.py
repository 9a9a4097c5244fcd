"""A mask image as plans: light floor on dark, with doors in red and windows in blue."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from jaxgen.errors import InputError, require
from jaxgen.physcene.plans.findings import Findings
from jaxgen.physcene.plans.images import tones
from jaxgen.physcene.plans.images.rasters import (
    SCALES,
    Grid,
    cropped,
    floors_in,
    read_image,
    stripes,
)
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.recognition.linework import LEAST_WIDTH
from jaxgen.physcene.plans.recognition.openings import NARROWEST
from jaxgen.physcene.plans.recognition.rooms import plans_of

_WIDTHS = (NARROWEST, 10.0)
_DRAWING = (
    "this is a drawing with lettering, and no mask: its labels, door swings and windows are not "
    "read, and its rooms may be wrong. Give a DXF, or paint the floor white on black"
)


def _floor(light: np.ndarray, scale: float, findings: Findings) -> np.ndarray:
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
    findings.note("its border is light, so the dark part is read as the floor")
    return ~light


def read_mask(path: Path, scale: float | None, findings: Findings) -> list[Plan]:
    """The rooms of a mask at `scale` metres a pixel. Its lower left corner is the origin."""
    image = read_image(path)
    if scale is None:
        beside = path.with_suffix(".yaml")
        other = f", or give {beside.name} if this is a ROS map" if beside.exists() else ""
        raise InputError(f"an image has no scale; pass --scale in metres a pixel{other}")
    problem = f"--scale is in metres a pixel, from {SCALES[0]:g} to {SCALES[1]:g}, but is {scale:g}"
    require(SCALES[0] <= scale <= SCALES[1], problem)
    rgba, grid = cropped(image, Grid(scale))
    painted, marks = np.zeros(rgba.shape[:2], bool), []
    for kind, pixels in tones.tinted(rgba).items():
        found = stripes(pixels, kind, grid, _WIDTHS)  # type: ignore[arg-type]
        painted |= pixels & bool(found)
        marks += found
    light, coloured = tones.light_of(rgba, painted, grid.scale)
    if coloured:
        findings.note("it has several tones, and all that are as wide as a room are read as floor")
    if drawing := tones.lettering(light, grid.scale):
        findings.note(_DRAWING)
        light = tones.without_ink(light, grid.scale)
    try:
        floor = _floor(light & ~painted, grid.scale, findings) & ~painted
        return plans_of(*floors_in(floor, grid, marks, "check --scale"), findings)
    except InputError as error:
        raise InputError(_DRAWING) if drawing else error from None
