"""A map as ROS's map_server reads it, a YAML file that names an image, as plans."""

import math
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import numpy as np
import pydantic
import yaml  # type: ignore[import-untyped]
from scipy import ndimage

from jaxgen.errors import InputError, Notify, require
from jaxgen.io.documents import naming, parse, read_bytes
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.plan_file import MAX_COORDINATE
from jaxgen.physcene.plans.recognition.gaps import NARROWEST_DOOR, WIDEST_TO_END
from jaxgen.physcene.plans.recognition.rasters import SCALES, Grid, plans_in, read_pixels, stripes

MAX_BYTES = 2**16

_UNKNOWN = 205  # The grey that map_saver writes. ROS 2's default threshold would call it free.

_Share = Annotated[float, pydantic.Field(ge=0, le=1)]
_Lower = pydantic.BeforeValidator(lambda value: str(value).lower())
_Coordinate = Annotated[float, pydantic.Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]


class _Map(pydantic.BaseModel):
    image: str
    resolution: Annotated[float, pydantic.Field(ge=SCALES[0], le=SCALES[1])]
    origin: tuple[_Coordinate, _Coordinate, float]
    negate: bool = False
    occupied_thresh: _Share = 0.65
    free_thresh: _Share = 0.196
    mode: Annotated[Literal["trinary", "scale", "raw"], _Lower] = "trinary"


def _settings(path: Path) -> _Map:
    content = read_bytes(path, max_bytes=MAX_BYTES)
    try:
        require(content.count(b"[") + content.count(b"{") <= 100, "the YAML is nested too deeply")
        aliases = any(isinstance(token, yaml.AliasToken) for token in yaml.scan(content))
        require(not aliases, "a ROS map's YAML has no aliases")
        # Every value stays text until its type is known: YAML 1.1 takes 5e-2 for a word.
        document: Any = yaml.load(content, yaml.BaseLoader)
        require(isinstance(document, dict), "not a ROS map, which has image, resolution and origin")
        keys = [key.value for key, _ in yaml.compose(content, yaml.BaseLoader).value]
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split()):.200}") from None
    for key in _Map.model_fields:
        require(keys.count(key) <= 1, f"the key {key!r} is given twice")
    return parse(_Map, {key: document[key] for key in _Map.model_fields if key in document})


def _cells(rgba: np.ndarray, settings: _Map) -> tuple[np.ndarray, np.ndarray]:
    """Which cells are free, and which occupied."""
    grey = rgba[..., :3].sum(axis=-1, dtype=np.uint16) // 3
    levels = np.arange(256)
    if settings.mode == "raw":
        occupancy = np.where(levels <= 100, levels / 100, np.nan)
    else:
        occupancy = (levels if settings.negate else 255 - levels) / 255
        occupancy[255 - _UNKNOWN if settings.negate else _UNKNOWN] = np.nan
    free = (occupancy < settings.free_thresh)[grey] & (rgba[..., 3] == 255)
    return free, (occupancy > settings.occupied_thresh)[grey]


def read_ros_map(path: Path, notify: Notify) -> list[Plan]:
    """The rooms of a map, in its own frame. A gap in a wall with unknown beyond it is a door."""
    settings = _settings(path)
    image, beside = path.parent / settings.image, path.parent / PureWindowsPath(settings.image).name
    if not image.exists() and beside.is_file():  # map_saver writes the path on the robot.
        notify(f"there is no {settings.image}, so read {beside.name} beside it")
        image = beside
    with naming(f"its image {image}"):
        require(image.is_file(), "no such file")
        free, occupied = _cells(read_pixels(image), settings)
    require(bool(free.any()), "its image shows no free floor; check negate and free_thresh")
    x, y, yaw = settings.origin
    grid = Grid(settings.resolution, (x, y), yaw if math.isfinite(yaw) else 0)
    # Single rays slip through walls and windows.
    free = ndimage.maximum_filter(ndimage.minimum_filter(free, 3), 3)
    frontier = ndimage.binary_dilation(free) & ~free & ~occupied
    doors = stripes(frontier, "door", grid, (NARROWEST_DOOR, WIDEST_TO_END))
    return plans_in(free, grid, doors, "check its resolution, negate and free_thresh")
