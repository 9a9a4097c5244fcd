"""The floors, walls and ceilings of a home. Its seed chooses them, to go with its furniture."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from jaxgen.mesh.triangles import Triangles, face_normals
from jaxgen.physcene.furniture.palettes import PALETTES, SCHEMES, WOODS, Painted
from jaxgen.physcene.furniture.patterns import PATTERNS
from jaxgen.physcene.furniture.piece import Finish
from jaxgen.physcene.pipeline.floors import frame_of
from jaxgen.physcene.pipeline.scenes.house import HouseScene, rooms_of
from jaxgen.physcene.pipeline.scenes.scene import Scene
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.room_types import FURNISHED, nearest_type
from jaxgen.physcene.plans.words import EMPTY

CEILING = Finish("#f6f5f1", 0)

_WHITES = ("#f1ede4", "#eeeeea", "#f0e9dc", "#e9e7e2", "#ece6dd")
_TILES = ("#dedbd4", "#c9c6c0", "#d9cdb8", "#9d9c9a", "#b98b6e", "#e6e6e3")
_CONCRETE = "#a5a4a0"
_SHADES = 4  # Of the boards or tiles of one floor.
_JOINT_DEPTH, _MOST_PIECES = 0.002, 600


class Covering(NamedTuple):
    """Pieces of `size` metres with a `gap` between, in rows that are `staggered` or not.

    Their shades `vary` by this share. With no size, it is one sheet.
    """

    finish: Finish
    size: tuple[float, float] | None = None
    gap: float = 0.0
    staggered: bool = False
    vary: float = 0.0


class Sheet(NamedTuple):
    """Level triangles in one finish, about an `origin`, with their texture coordinates."""

    origin: np.ndarray
    triangles: Triangles
    uv: np.ndarray
    finish: Finish


class Decor(NamedTuple):
    """For each room, the finish of its walls and the covering of its floor; and the doors'."""

    walls: list[Finish]
    floors: list[Covering]
    doors: Finish


def _mixed(colour: str, other: str, share: float) -> str:
    a, b = (np.array(Finish(x, 0).rgba[:3]) for x in (colour, other))
    return "#" + bytes(np.round(255 * (a + share * (b - a))).astype(np.uint8)).hex()


def decor_of(scene: Scene | HouseScene) -> Decor:
    rooms = rooms_of(scene)
    draw = random.Random(f"decor {scene.seed} {scene.sampling and scene.sampling.index}").random

    def choice(options: Sequence) -> object:
        return options[int(draw() * len(options))]

    painted = (item.piece.palette for item in scene.objects if isinstance(item.piece, Painted))
    palette = next(painted, PALETTES[int(draw() * len(PALETTES))])
    scheme, white, tile = SCHEMES[palette.scheme], str(choice(_WHITES)), str(choice(_TILES))
    # A floor of another wood than the furniture's lets that stand out.
    wood = _mixed(
        str(choice([x for name, x in WOODS.items() if name != palette.wood])), white, 0.15
    )
    size, side = (1.1 + draw(), 0.12 + 0.1 * draw()), 0.3 + 0.3 * draw()
    boards = Covering(Finish(wood, 0, pattern="wood"), size, 0.003, True, 0.16)
    tiles = Covering(Finish(tile, 0, pattern="plaster"), (side, side), 0.006, False, 0.06)
    carpet = Covering(Finish(_mixed(scheme.cloth, "#cfc8bc", 0.7), 0, pattern="carpet"))
    floors = {
        "bathroom": tiles, "utility": tiles, "kitchen": tiles if draw() < 0.7 else boards,
        "bedroom": carpet if draw() < 0.35 else boards, "deck": boards._replace(gap=0.012),
        "garage": Covering(Finish(_CONCRETE, 0, pattern="stone")),
    }  # fmt: skip
    tints = {name: choice(scheme[:3]) for name in ("bedroom", "bathroom", "office")}
    strength, types = (
        0.3 * draw(),
        [nearest_type(r.room, (*FURNISHED, *EMPTY)) or "" for r in rooms],
    )
    walls = (_mixed(white, str(tints.get(name, white)), strength) for name in types)
    door = (
        Finish(WOODS[palette.wood], 350, pattern="wood") if draw() < 0.5 else Finish("#f4f2ec", 350)
    )
    return Decor(
        [Finish(colour, 0, pattern="plaster") for colour in walls],
        [floors.get(name, boards) for name in types],
        door,
    )


def level_triangles(shapes: object, z: float = 0.0) -> Triangles:
    """Polygons as triangles that face up."""
    pieces = shapely.get_parts(shapely.constrained_delaunay_triangles(shapes))  # type: ignore[call-overload]
    flat = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
    triangles = np.pad(flat, ((0, 0), (0, 0), (0, 1)), constant_values=z)
    return np.where(face_normals(triangles)[:, None, 2:] < 0, triangles[:, ::-1], triangles)


def _pieces(floor: BaseGeometry, covering: Covering, rng: np.random.Generator) -> np.ndarray:
    """The boards or tiles that cover a floor whose walls run along the axes."""
    assert covering.size is not None
    x0, y0, x1, y1 = floor.bounds
    coarser = math.sqrt(max((x1 - x0) * (y1 - y0) / math.prod(covering.size) / _MOST_PIECES, 1))
    length, width = np.multiply(covering.size, coarser)
    y = np.arange(y0, y1, width)[:, None]
    x = np.arange(x0, x1 + length, length) - covering.staggered * length * rng.random(y.shape)
    boxes = shapely.box(x, y, x + length - covering.gap, y + width - covering.gap).ravel()
    shapely.prepare(floor)
    cut = ~shapely.contains(floor, boxes)
    boxes[cut] = shapely.intersection(boxes[cut], floor)
    parts = shapely.get_parts(boxes)
    return parts[shapely.area(parts) > 1e-5]


def floor_sheets(plan: Plan, floor: shapely.Geometry, covering: Covering) -> list[Sheet]:
    """A room's `floor`, doorways included, with its covering laid along its walls."""
    origin, angle = np.append(plan.outline[0], 0), float(frame_of(plan).angle)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    local = shapely.make_valid(shapely.transform(floor, lambda xy: (xy - origin[:2]) @ turn))
    finish, rng = covering.finish, np.random.default_rng(0)
    layers = [(local, 0.0, finish)]
    if covering.size:
        pieces = _pieces(local, covering, rng)
        shades, joints = (
            rng.integers(_SHADES, size=len(pieces)),
            _mixed(finish.colour, "#40362c", 0.5),
        )
        layers = [(local, -_JOINT_DEPTH, Finish(joints, 0))]
        for shade in np.unique(shades):
            colour = _mixed(finish.colour, "#3a3028", covering.vary * shade / (_SHADES - 1))
            layers.append((pieces[shades == shade], 0.0, finish._replace(colour=colour)))
    sheets = []
    for shapes, z, own in layers:
        triangles = level_triangles(shapes, z)
        span = PATTERNS[own.pattern].span if own.pattern else 1
        uv = triangles[..., :2] / span + rng.random(2)
        triangles[..., :2] = triangles[..., :2] @ turn.T
        sheets.append(Sheet(origin, triangles, uv, own))
    return sheets


def ceiling_sheet(plan: Plan, height: float) -> Sheet:
    """It faces down, so a camera above sees through it."""
    origin = np.append(plan.outline[0], 0)
    local = shapely.transform(plan.polygon, lambda xy: xy - origin[:2])
    triangles = level_triangles(local, height)[:, ::-1]
    return Sheet(origin, triangles, triangles[..., :2], CEILING)
