"""From lines that stand for doors and windows to the openings of each room. Metres throughout."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import shapely

from jaxgen.errors import require
from jaxgen.physcene.plans.outline import edges_of
from jaxgen.physcene.plans.plan import DEFAULT_SILL, inward_normals
from jaxgen.physcene.plans.plan_file import MAX_OPENINGS

THICKEST_WALL = 0.6
NARROWEST = 0.3
"""Metres. A shorter line is a frame or a handle, not an opening."""

PARALLEL = np.cos(np.radians(10))

_INSIDE = 0.2  # How far into its room a mark may lie.

MAX_MARKS = 4000

Kind = Literal["door", "window", "opening"]
"""An `opening` is yet to be told as one or the other."""


class Mark(NamedTuple):
    """A line along an opening, anywhere in its wall's depth. `ends` has shape (2, 2)."""

    kind: Kind
    ends: np.ndarray
    sill: float = DEFAULT_SILL


def ends_of_marks(marks: Sequence[Mark]) -> np.ndarray:
    return np.reshape([mark.ends for mark in marks], (-1, 2, 2))


def long_axis(shape: shapely.Geometry) -> np.ndarray:
    """The ends of the longer centre line of the least rectangle round a shape."""
    origin = shapely.get_coordinates(shape)[0]
    around = shapely.oriented_envelope(shapely.transform(shape, lambda points: points - origin))
    corners = origin + shapely.get_coordinates(around)
    if len(corners) < 4:
        return corners[[0, -1]]
    middles = (corners[:4] + corners[1:]) / 2
    return max(middles[::2], middles[1::2], key=lambda ends: np.hypot(*(ends[1] - ends[0])))


def openings_of(floors: Sequence[shapely.Polygon], marks: Sequence[Mark]) -> list[list[Mark]]:
    """The marks that lie along each room's walls, moved onto them. Those that touch become one."""
    tree = shapely.STRtree(np.asarray(shapely.linestrings(ends_of_marks(marks))))
    near = (np.sort(tree.query(floor.boundary, "dwithin", THICKEST_WALL)) for floor in floors)
    pairs = zip(floors, near, strict=True)
    return [_openings_in(f, [marks[i] for i in own]) if len(own) else [] for f, own in pairs]


def _openings_in(floor: shapely.Polygon, marks: Sequence[Mark]) -> list[Mark]:
    walls = edges_of(shapely.orient_polygons(shapely.simplify(floor, 0.002)))
    normals, lengths = inward_normals(walls), np.hypot(*(walls[:, 1] - walls[:, 0]).T)
    tangents = normals[:, ::-1] * (1, -1)
    found: list[tuple[int, np.ndarray, Mark]] = []
    for mark in marks:
        crowded = f"a room has over the limit of {MAX_OPENINGS} doors or windows"
        require(len(found) <= 3 * MAX_OPENINGS, crowded)
        width, offsets = np.hypot(*(mark.ends[1] - mark.ends[0])), mark.ends - walls[:, :1]
        along = np.einsum("wex,wx->we", offsets, tangents)
        inward = np.einsum("wex,wx->w", offsets, normals) / 2
        fits = (np.ptp(along, axis=1) >= PARALLEL * width) & (inward >= -THICKEST_WALL)
        fits &= (inward <= _INSIDE) & (width >= NARROWEST - 1e-6)
        beside = np.ptp(spans := np.clip(along, 0, lengths[:, None]), axis=1)
        if (whole := fits & (beside >= 0.6 * width)).any():
            wall = int(np.where(whole, np.abs(inward), np.inf).argmin())
            span = spans[wall]
        elif (fits & (beside > 0)).any() and _follows_outline(floor, mark.ends):
            found.append((-1 - len(found), mark.ends, mark))  # It spans the facets of a curve.
            continue
        else:
            continue
        place = len(found)
        for i in reversed(range(len(found))):
            at, other, first = found[i]
            alike = at == wall and first.kind == mark.kind
            if alike and min(other) <= max(span) + 0.02 and min(span) <= max(other) + 0.02:
                span = np.array([min(*span, *other), max(*span, *other)])
                span, mark, place = span[:: 1 if other[0] < other[1] else -1], first, i
                del found[i]
        found.insert(place, (wall, span, mark))
    return [
        mark if wall < 0 else mark._replace(ends=walls[wall, 0] + span[:, None] * tangents[wall])
        for wall, span, mark in found
    ]


def _follows_outline(floor: shapely.Polygon, ends: np.ndarray) -> bool:
    probes = shapely.points(np.linspace(ends[0], ends[1], 5))
    return bool(shapely.dwithin(floor.boundary, probes, _INSIDE / 2).all())
