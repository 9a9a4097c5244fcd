"""From points as somebody drew them to a clean polygon, and openings onto its walls.

The result doesn't depend on winding, starting corner, repeated points or points along a wall.
"""

import re
from collections.abc import Sequence

import numpy as np
import shapely

from jaxgen.errors import InputError, require

STRAIGHT = 0.0015
"""Metres. A corner this near the line through its neighbours is none."""

ON_WALL = 0.2
"""Metres that a door or window may lie off its wall: drawings put them inside the wall's depth."""

OVERLAP = 0.05
"""Metres by which two rooms of a house may overlap: outlines are seldom traced exactly."""

_SLIVER = 0.01  # Square metres that an outline may lose where it doubles back on itself.

Ring = Sequence[tuple[float, ...]]


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _signed_area(ring: np.ndarray) -> float:
    ring = ring - ring[:1]
    return float(_cross(ring, np.roll(ring, -1, axis=0)).sum() / 2)


def _from_least(ring: np.ndarray) -> np.ndarray:
    return np.roll(ring, -np.lexsort(ring.T[::-1])[0], axis=0)


def _corners(points: Ring | np.ndarray) -> np.ndarray:
    """The true corners, anticlockwise from the least."""
    ring = np.array(points, float).reshape(-1, 2)
    ring = _from_least(ring if _signed_area(ring) >= 0 else ring[::-1])
    while len(ring) >= 3:
        before = np.roll(ring, 1, axis=0)
        chord = np.roll(ring, -1, axis=0) - before
        bulge = np.abs(_cross(chord, ring - before)) / np.maximum(np.hypot(*chord.T), 1e-12)
        if bulge.min() >= STRAIGHT:
            break
        # Every other point that lies dead on its line can go at once, which keeps this linear.
        flat = np.flatnonzero(bulge[:-1:2] < 1e-9) * 2
        ring = np.delete(ring, flat if len(ring) > 64 and len(flat) else bulge.argmin(), axis=0)
    return _from_least(ring)


def _ring_polygon(points: Ring, name: str) -> shapely.Polygon:
    require(len(points) >= 3, f"{name} needs 3 points or more, but has {len(points)}")
    ring = _corners(points)
    require(len(ring) >= 3, f"{name} has zero area: its points lie on one line")
    polygon = shapely.Polygon(ring)
    if polygon.is_valid:
        return polygon
    # Drawings touch themselves at a point or along a slit; a true crossing changes the area.
    parts = shapely.get_parts(shapely.make_valid(polygon, method="structure", keep_collapsed=False))
    if len(parts):
        main = max(parts, key=lambda part: part.area)
        areas = (shapely.area(parts).sum(), abs(_signed_area(ring)))
        if all(abs(area - main.area) <= min(_SLIVER, main.area / 100) for area in areas):
            return main
    place = re.findall(r"\[(\S+) (\S+)\]", shapely.is_valid_reason(polygon))
    near = "".join(f" near ({float(x):.2f}, {float(y):.2f}) m" for x, y in place)
    raise InputError(f"{name} crosses itself{near}; list its corners in order round the room")


def floor_polygon(outline: Ring, holes: Sequence[Ring] = ()) -> shapely.Polygon:
    """The floor, with its outline anticlockwise and holes clockwise: inside is to the left."""
    whole = _ring_polygon(outline, "the outline")
    floor: shapely.geometry.base.BaseGeometry = whole
    if holes:
        cuts = [_ring_polygon(hole, f"holes[{index}]") for index, hole in enumerate(holes)]
        for index, cut in enumerate(cuts):
            require((cut & whole).area > 0, f"holes[{index}] lies outside the outline")
        floor = whole - shapely.union_all(cuts)
    if floor.is_empty or not isinstance(floor, shapely.Polygon):
        raise InputError("the holes leave no floor, or cut it into separate parts")
    inner = [ring for hole in floor.interiors if len(ring := _corners(hole.coords[:-1])) >= 3]
    inner.sort(key=lambda ring: ring.tolist())
    return shapely.Polygon(_corners(floor.exterior.coords[:-1]), [ring[::-1] for ring in inner])


def require_apart(floors: Sequence[shapely.Polygon]) -> None:
    """Refuse rooms that overlap."""
    cores = shapely.buffer(np.array(floors, object), -OVERLAP / 2)
    for i, j in sorted(shapely.STRtree(cores).query(cores, predicate="intersects").T.tolist()):
        if i < j:
            shared = floors[i] & floors[j]
            x, y = shared.representative_point().coords[0]
            raise InputError(
                f"rooms[{i}] and rooms[{j}] overlap by {shared.area:.2f} m² near "
                f"({x:.2f}, {y:.2f}) m; a file holds the rooms of one storey, side by side"
            )


def edges_of(polygon: shapely.Polygon) -> np.ndarray:
    """Every edge as (start, end), with shape (edges, 2, 2)."""
    rings = [np.array(ring.coords) for ring in (polygon.exterior, *polygon.interiors)]
    return np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings])


def onto_wall(ends: np.ndarray, walls: np.ndarray, name: str) -> np.ndarray:
    """An opening's two ends moved onto the line of its wall, with the room on their left."""
    span = ends[1] - ends[0]
    require(bool(np.hypot(*span) >= 0.01), f"{name} has no width: `from` and `to` are one point")
    lengths = np.hypot(*(walls[:, 1] - walls[:, 0]).T)
    tangents = (walls[:, 1] - walls[:, 0]) / lengths[:, None]
    offsets = np.linspace(ends[0], ends[1], 5)[:, None] - walls[:, 0]
    feet = (offsets * tangents).sum(axis=2).clip(0, lengths)
    apart = np.hypot(*(offsets - feet[..., None] * tangents).T)
    distances, gap = apart.mean(axis=1), apart.min(axis=0).max()
    parallel = np.abs(tangents @ span) / np.hypot(*span) > np.cos(np.radians(30))
    wall = np.where(parallel, distances, np.inf).argmin()
    problem = f"{name} is on no wall: part of it is {gap:.2f} m from the outline"
    require(bool(gap <= ON_WALL), problem)
    along_wall = parallel[wall] and distances[wall] <= ON_WALL + np.hypot(*span) / 4
    require(bool(along_wall), f"{name} is on no wall: it lies across the nearest one")
    along = np.sort((ends - walls[wall, 0]) @ tangents[wall])
    return walls[wall, 0] + along[:, None] * tangents[wall]
