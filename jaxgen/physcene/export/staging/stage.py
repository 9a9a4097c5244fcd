"""What every 3D export holds: the pieces in place, the walls, the floor and the robot's start."""

import collections
import math
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from jaxgen.errors import require, require_type
from jaxgen.physcene.export.staging.decor import Decor, Sheet, ceiling_sheet, decor_of, floor_sheets
from jaxgen.physcene.export.staging.leaves import doors_of
from jaxgen.physcene.furniture.designs.built_in import PLAIN
from jaxgen.physcene.furniture.masses import heaviest
from jaxgen.physcene.furniture.meshing import Inertia, inertia_of
from jaxgen.physcene.furniture.names import hangs_from_ceiling
from jaxgen.physcene.furniture.piece import Finish, Link, Shape, Vector, vector
from jaxgen.physcene.pipeline.retrieval import Retriever
from jaxgen.physcene.pipeline.scenes.check import free_floor
from jaxgen.physcene.pipeline.scenes.house import HouseScene, doorways, rooms_of
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject
from jaxgen.physcene.pipeline.scenes.walls import HEIGHT, THICKEST, Wall, walls_of
from jaxgen.physcene.plans.plan import inward_normals
from jaxgen.physcene.plans.room_types import is_empty_type

WORLD, START = "world", "robot_start"
PANE = Finish("#bfe0f0", 0, 0.2)

_UNDERLAY = (-0.003, -0.001)  # Metres above the floor, between which a rug's collider lies.
_BELOW_LAMP, _BELOW_CEILING = 0.08, 0.5  # Metres down to a light.
_UNDERLAY_FINISH = Finish("#808080", 1000)


class Stage(NamedTuple):
    """`start` is x, y and yaw; it is None, and the floor empty, for a scene with no plan.

    `floors` and `ceilings` only show. The `lights` of the largest rooms come first.
    """

    objects: tuple[SceneObject, ...]
    walls: list[Wall]
    floor: BaseGeometry
    start: tuple[float, float, float] | None
    decor: Decor
    floors: list[Sheet]
    ceilings: list[Sheet]
    lights: list[Vector]

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        return (-5, -5, 5, 5) if self.floor.is_empty else self.floor.bounds

    def wall_shape(self, wall: Wall) -> Shape:
        centre, size, yaw = wall.box()
        finish = PANE if wall.kind == "glass" else self.decor.walls[wall.room]
        return Shape("box", vector(centre), size, finish, (0, 0, yaw))


class Body(NamedTuple):
    """A link's frame: at `origin` in its piece, and at `place` and `yaw` in its parent's frame.

    A `free` body can be pushed about. Storage is fixed, or a pull on a drawer would drag it.
    """

    name: str
    parent: str
    link: Link
    origin: np.ndarray
    place: np.ndarray
    yaw: float = 0.0
    free: bool = False
    heaviest: float = math.inf

    @property
    def inertia(self) -> Inertia:
        mass, centre, tensor = inertia_of(self.link)
        share = min(self.heaviest / mass, 1)
        return Inertia(share * mass, centre, share * tensor)


def _flush(rug: SceneObject) -> Link:
    """A rug that only shows. Its one collider lies just under the floor's surface, so that the
    body has a mass and an extent, and wheels and legs touch the floor alone.
    """
    (low, high), link = _UNDERLAY, rug.built.links[0]
    centre, size = (0.0, 0.0, (low + high) / 2 - rug.bottom), (*rug.size[:2], high - low)
    pile = (shape._replace(solid=False) for shape in link.shapes if shape.visible)
    return Link(link.name, (*pile, Shape("box", centre, size, _UNDERLAY_FINISH, visible=False)))


def bodies_of(item: SceneObject) -> list[Body]:
    """The object itself, about the centre of its box, and then each moving part about its joint."""
    (fixed, *moving), centre = item.built.links, np.array([0, 0, item.size[2] / 2])
    free = not moving and (item.on is not None or (item.on_floor and (item.piece or PLAIN).free))
    if item.underfoot:
        fixed, free = _flush(item), False
    anchors = [np.array(link.joint.anchor) for link in moving if link.joint]
    place = np.array(item.position), item.yaw
    return [Body(item.id, WORLD, fixed, centre, *place, free, heaviest(item.category))] + [
        Body(f"{item.id}_{link.name}", item.id, link, anchor, anchor - centre)
        for link, anchor in zip(moving, anchors, strict=True)
    ]


def require_names(objects: tuple[SceneObject, ...]) -> None:
    """Refuse ids that a simulator can't tell from each other, or that XML can't hold."""
    parts = [body.name for item in objects for body in bodies_of(item)[1:]]
    handles = [f"{name}_handle" for name in parts]
    names = collections.Counter([WORLD, START, *parts, *handles, *(o.id for o in objects)])
    for item in objects:
        printable = bool(item.id.strip()) and item.id.isprintable()
        require(printable, f"the id {item.id!r:.60} is not printable text")
    name, count = names.most_common(1)[0]
    require(count == 1, f"the id {name!r:.60} is also the name of a part of the export; change it")


def robot_start(scene: Scene | HouseScene) -> tuple[float, float, float] | None:
    """x, y and yaw of a free place just inside the front door, or else any door, facing in."""
    rooms = rooms_of(scene)
    plans = [room.plan for room in rooms if room.plan]
    if not plans:
        return None
    porches = shapely.union_all([plan.polygon for plan in plans if plan.room == "deck"])
    doors = [
        (
            (
                is_empty_type(plan.room),
                not (outside or porches.dwithin(shapely.LineString(edge), THICKEST)),
            ),
            index,
            edge,
        )
        for index, (plan, (_, leads_out)) in enumerate(zip(plans, doorways(plans), strict=True))
        for edge, outside in zip(plan.door_edges, leads_out, strict=True)
    ]

    def rank(door: tuple) -> tuple:
        return door[0], plans[door[1]].room != "hall", door[1]

    _, index, edge = min(doors, key=rank, default=((), 0, plans[0].walls[0]))
    normal = inward_normals(edge[None])[0]
    spot = shapely.Point(edge.mean(axis=0) + (scene.robot_width / 2 + 0.05) * normal)
    free = free_floor(rooms[index]).buffer(-0.01)
    x, y = (spot if free.is_empty else shapely.shortest_line(free, spot)).coords[0]
    return x, y, float(np.arctan2(normal[1], normal[0]))


def _light(room: Scene, height: float) -> Vector:
    """Under the room's highest ceiling lamp, or else in its middle."""
    assert room.plan is not None
    lamps = (item for item in room.objects if hangs_from_ceiling(item.category))
    if lamp := max(lamps, key=lambda item: item.bottom, default=None):
        return *lamp.position[:2], min(lamp.bottom - _BELOW_LAMP, height - _BELOW_CEILING)
    x, y = shapely.maximum_inscribed_circle(room.plan.polygon, 0.1).coords[0]
    return x, y, height - _BELOW_CEILING


def stage_of(
    scene: Scene | HouseScene, *, ceilings: bool = False, door_leaves: bool = False
) -> Stage:
    """An object with no piece gets the built-in one that is nearest its size."""
    require_type("scene", scene, Scene, HouseScene)
    rooms = [Retriever().furnished(room) for room in rooms_of(scene)]
    objects, decor = tuple(item for room in rooms for item in room.objects), decor_of(scene)
    plans = [room.plan for room in rooms if room.plan]
    usual = max([HEIGHT, *(item.bottom + item.size[2] for item in objects)])
    heights, walls = (
        [plan.height or usual for plan in plans],
        walls_of(plans, usual) if plans else [],
    )
    if door_leaves and plans:
        objects += tuple(doors_of(plans, heights, walls, objects, decor.doors))
    require_names(objects)
    ways = (own for own, _ in doorways(plans))
    grounds = [shapely.union_all([p.polygon, *own]) for p, own in zip(plans, ways, strict=True)]
    floors = [sheet for each in map(floor_sheets, plans, grounds, decor.floors) for sheet in each]
    roofed = [i for i, plan in enumerate(plans) if ceilings and plan.room != "deck"]
    roofed.sort(key=lambda i: (is_empty_type(plans[i].room), -plans[i].polygon.area))
    return Stage(
        objects, walls, shapely.union_all(grounds), robot_start(scene), decor, floors,
        [ceiling_sheet(plans[i], heights[i]) for i in roofed],
        [_light(rooms[i], heights[i]) for i in roofed],
    )  # fmt: skip
