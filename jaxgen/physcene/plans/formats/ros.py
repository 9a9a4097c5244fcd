"""A map as ROS's map_server reads it, a YAML file that names an image, as plans."""

import functools
import math
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import numpy as np
import pydantic
import shapely
import yaml  # type: ignore[import-untyped]
from scipy import ndimage

from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming, parse, read_bytes
from jaxgen.physcene.plans.findings import Findings, counted
from jaxgen.physcene.plans.images import scans
from jaxgen.physcene.plans.images.rasters import (
    SCALES,
    Grid,
    cropped,
    floors_in,
    read_image,
    stripes,
)
from jaxgen.physcene.plans.images.tracing import trace, without_specks
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.plan_file import MAX_COORDINATE
from jaxgen.physcene.plans.recognition.gaps import NARROWEST_DOOR, WIDEST_TO_END
from jaxgen.physcene.plans.recognition.necks import parted
from jaxgen.physcene.plans.recognition.openings import THICKEST_WALL, Mark, ends_of_marks
from jaxgen.physcene.plans.recognition.rooms import plans_of, require_count

MAX_BYTES = 2**16

# Round the grey that map_saver writes, which an editor may shift and ROS 2 would call free.
_UNKNOWN = np.arange(200, 211)
_MOST_PARTED = 24  # Spaces, since parting one takes some hundredths of a second.
_FURNISHED = 3  # Pieces that stand free.
_JAMB = 0.15  # Metres from the end of a doorway to its wall.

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


def _doors(free: np.ndarray, occupied: np.ndarray, grid: Grid) -> list[Mark]:
    """The straight gaps between two walls' ends that have the unknown outside beyond them."""
    outside = ~ndimage.binary_fill_holes(free | occupied)
    frontier = ndimage.binary_dilation(free) & outside
    gaps = stripes(frontier, "door", Grid(grid.scale), (NARROWEST_DOOR, WIDEST_TO_END))
    walls = ndimage.maximum_filter(occupied, 2 * round(_JAMB / grid.scale) + 1)
    doors = []
    for mark in gaps:
        pixels = mark.ends / grid.scale
        x, y = (
            np.linspace(pixels[0], pixels[1], 5)
            .astype(int)
            .clip(0, np.array(walls.shape[::-1]) - 1)
            .T
        )
        if walls[y, x][[0, -1]].all() and not walls[y, x][2]:
            doors.append(mark._replace(ends=grid.to_plan(pixels)))
    return doors


def _rooms(
    floors: list[shapely.Polygon], marks: list[Mark], outer: list[Mark], findings: Findings
) -> tuple[list[shapely.Polygon], list[Mark]]:
    """Without free-standing furniture, parted at their necks, and squared where they are ragged."""
    require_count(floors)
    rooms, pieces = list[shapely.Polygon](), []
    inner = [mark for mark in marks if not any(mark is x for x in outer)]
    for rank, floor in enumerate(sorted(floors, key=shapely.area, reverse=True)):
        islands = {ring: scans.is_furniture(shapely.Polygon(ring)) for ring in floor.interiors}
        pieces += [np.array(ring.coords) for ring, loose in islands.items() if loose]
        floor = shapely.Polygon(floor.exterior, [x for x, loose in islands.items() if not loose])
        part_at_necks = functools.partial(parted, walls_only=sum(islands.values()) >= _FURNISHED)
        parts, necks = part_at_necks(floor) if rank < _MOST_PARTED else ([floor], [])
        for part in parts:  # A wall may end at a neck, which is a wall now.
            smaller, more = (
                part_at_necks(part) if len(parts) > 1 and floor.interiors else ([part], [])
            )
            rooms, necks = rooms + smaller, necks + more
        inner += [Mark("door", neck) for neck in necks]
    if pieces:
        findings.note(
            f"took {counted(len(pieces), 'obstacle')} for furniture, and left them out", pieces
        )
    ragged = []
    for index, room in enumerate(rooms):
        if (square := scans.squared(room, furnished=bool(pieces))) is not room:
            others = shapely.union_all([x for x in rooms if x is not room and x.intersects(square)])
            left = (
                (square - others).buffer(-0.1, join_style="mitre").buffer(0.1, join_style="mitre")
            )
            rooms[index] = max(shapely.get_parts(left), key=shapely.area, default=room)
            ragged.append(np.array(room.exterior.coords))
    if ragged:
        some = counted(len(ragged), "ragged room")
        notches = ", and took notches for furniture" * bool(pieces)
        findings.note(f"straightened the walls of {some}{notches}", ragged)
    # A gap with no room beyond it lies between two pieces of furniture.
    middles = shapely.points(ends_of_marks(inner).mean(axis=1))
    sides = shapely.STRtree(rooms).query(middles, "dwithin", THICKEST_WALL)[0]
    return rooms, [*(inner[i] for i in np.flatnonzero(np.bincount(sides) > 1)), *outer]


def read_ros_map(path: Path, findings: Findings) -> list[Plan]:
    """The rooms of a map, in its own frame. A gap in a wall with unknown beyond it is a door."""
    settings = _settings(path)
    image, beside = path.parent / settings.image, path.parent / PureWindowsPath(settings.image).name
    if not image.exists() and beside.is_file():  # map_saver writes the path on the robot.
        findings.note(f"there is no {settings.image}, so read {beside.name} beside it")
        image = beside
    x, y, yaw = settings.origin
    grid = Grid(settings.resolution, (x, y), yaw if math.isfinite(yaw) else 0)
    with naming(f"its image {image}"):
        require(image.is_file(), "no such file")
        rgba, grid = cropped(read_image(image), grid)
    free, occupied = _cells(rgba, settings)
    require(bool(free.any()), "its image shows no free floor; check negate and free_thresh")
    # Single rays slip through walls and windows.
    free = ndimage.maximum_filter(ndimage.minimum_filter(free, 3), 3)
    unseen = ~free & ~ndimage.maximum_filter(occupied, 3)
    free, fans = scans.without_fans(free, unseen, grid.scale)
    if fans.any():
        shapes = trace(without_specks(fans, 20), 2)
        outlines = (grid.to_plan(np.array(shape.exterior.coords)) for shape in shapes)
        findings.note("left out fans of laser rays that end in the unknown", outlines)
    advice = "check its resolution, negate and free_thresh"
    floors, marks = floors_in(free, grid, outer := _doors(free, occupied, grid), advice)
    return plans_of(*_rooms(floors, marks, outer, findings), findings)
