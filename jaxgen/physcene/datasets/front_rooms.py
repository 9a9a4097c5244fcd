"""A 3D-FRONT room as a scene, whether it comes from a house's file or from ATISS's arrays.

3D-FRONT is in metres, y up and right-handed, and furniture faces its own +z. Its (x, y, z) is our
(x, -z, y).
"""

import collections
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.errors import InputError, Notify, require
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP
from jaxgen.physcene.pipeline.scenes.scene import ON_FLOOR, Scene, SceneObject, numbered
from jaxgen.physcene.plans.plan_file import MAX_SPAN
from jaxgen.physcene.plans.recognition.openings import Mark, openings_of
from jaxgen.physcene.plans.recognition.rooms import plan_of

SIZES = (0.001, 8.0)
"""Metres along any side of an object. Some meshes are modelled in centimetres."""

_CRACK = 0.005  # Metres between a floor's triangles that are closed.
_ROOMS = {"bed": "bedroom", "living": "living_room", "dining": "dining_room", "library": "library"}


class Unusable(Exception):
    """A room to leave out. The message says why, to follow a count of such rooms."""


class Box(NamedTuple):
    """An object in 3D-FRONT's frame: its centre, its extent along its own x, y and z, its front."""

    category: str
    centre: np.ndarray
    extent: np.ndarray
    front: np.ndarray


def room_type(name: str) -> str:
    """`MasterBedroom` is a bedroom, and `LivingDiningRoom` a living room."""
    for word, room in _ROOMS.items():
        if word in name.lower():
            return room
    raise Unusable("of other types")


def from_above(points: np.ndarray) -> np.ndarray:
    """Our x and y of 3D-FRONT's points."""
    return (points @ Z_UP_FROM_Y_UP.T)[..., :2]


def _floor(triangles: np.ndarray) -> shapely.Polygon:
    if not len(triangles) or not (np.abs(triangles) < 100 * MAX_SPAN).all():
        raise Unusable("with no usable floor")
    pieces = np.asarray(shapely.polygons(from_above(triangles).round(4)))
    whole = shapely.union_all(pieces[shapely.area(pieces) > 1e-8])
    whole = whole.buffer(_CRACK, join_style="mitre").buffer(-_CRACK, join_style="mitre")
    largest = max(shapely.get_parts(whole), key=lambda part: part.area, default=None)
    if largest is None or largest.area <= 0.9 * whole.area:
        raise Unusable("with no usable floor")
    return largest


def _object(name: str, box: Box, floor: shapely.Polygon) -> SceneObject:
    width, height, depth = box.extent.tolist()
    if not np.isfinite([*box.centre, *box.extent, *box.front]).all():
        raise Unusable("with NaN in their furniture")
    if not SIZES[0] <= box.extent.min() <= box.extent.max() <= SIZES[1]:
        raise Unusable("with furniture of an absurd size")
    x, y = from_above(box.centre).tolist()
    bottom = float(box.centre[1]) - height / 2
    if floor.distance(shapely.Point(x, y)) > 1 or not -0.5 < bottom < SIZES[1]:
        raise Unusable("with furniture far outside")
    position = (x, y, height / 2 + (bottom if bottom >= ON_FLOOR else 0))
    yaw = math.atan2(*from_above(box.front)[::-1])
    return SceneObject(name, box.category, position, (depth, width, height), yaw)


def scene_of(
    room: str, triangles: np.ndarray, boxes: Sequence[Box], marks: Sequence[Mark] = ()
) -> Scene:
    """A room from its floor's triangles (count, 3, 3), its furniture and its house's openings."""
    if not boxes:
        raise Unusable("with no furniture")
    floor = _floor(triangles)
    try:
        plan = plan_of(floor, room, openings_of([floor], marks)[0])
    except InputError:
        raise Unusable("with no usable floor") from None
    names = numbered(box.category for box in boxes)
    return Scene(plan, tuple(map(_object, names, boxes, [floor] * len(boxes))), room)


class Collection:
    """The rooms read so far, by house, and a count of those left out."""

    def __init__(self) -> None:
        self._houses: dict[str, list[Scene]] = {}
        self._seen: set[str] = set()
        self._left_out: collections.Counter[str] = collections.Counter()

    def add(self, house: str, name: str, make: Callable[[], Scene]) -> None:
        """Add a room, unless one of that name is here: a copy could land in another split."""
        try:
            if name in self._seen:
                raise Unusable("repeated")
            scene = make()
        except Unusable as reason:
            self._left_out[str(reason)] += 1
        else:
            self._seen.add(name)
            self._houses.setdefault(house, []).append(scene)

    def finish(self, source: Path, notify: Notify) -> dict[str, list[Scene]]:
        reasons = ", ".join(f"{count} {why}" for why, count in self._left_out.most_common())
        require(bool(self._houses), f"{source}: no room can be used ({reasons or 'it has none'})")
        if reasons:
            notify(f"{source}: left out rooms: {reasons}")
        return self._houses
