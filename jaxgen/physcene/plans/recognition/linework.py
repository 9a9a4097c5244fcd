"""The floors that drawn lines enclose, whether walls are single or double lines. Metres."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.errors import require
from jaxgen.physcene.plans.plan_file import MIN_AREA
from jaxgen.physcene.plans.recognition import gaps
from jaxgen.physcene.plans.recognition.openings import NARROWEST, THICKEST_WALL, Mark, ends_of_marks

LEAST_WIDTH, LEAST_AREA = 0.8, 1.0
"""A space that is narrower everywhere, or smaller, is the inside of a wall or a duct."""

MAX_SEGMENTS, MAX_CROSSINGS = 20_000, 20_000

_SHALLOWEST = 0.48  # Metres across a closet.
_GRID = 1e-6
_CROWDING = 2_000_000  # Pairs of lines that lie near each other.


class Enclosure(NamedTuple):
    """The floors, the openings that gaps in their walls make, the wall ends that close nothing,
    and the cracks that were closed, as segments."""

    floors: list[shapely.Polygon]
    marks: list[Mark]
    loose: gaps.Ends
    cracks: np.ndarray
    nooks: list[shapely.Polygon]
    """Spaces too shallow for a room, but not for a closet."""


def is_roomy(shapes: Sequence[shapely.Geometry] | np.ndarray) -> np.ndarray:
    """Whether each shape has the width and the area of a room."""
    shapes = np.array(shapes, object)
    roomy = np.asarray(shapely.area(shapes) >= LEAST_AREA)
    roomy[roomy] = ~shapely.is_empty(shapely.buffer(shapes[roomy], 0.001 - LEAST_WIDTH / 2))
    return roomy


def _noded(*lines: shapely.Geometry) -> shapely.Geometry:
    return shapely.union_all(lines, grid_size=_GRID)


def _faces(lines: shapely.Geometry) -> np.ndarray:
    return shapely.get_parts(shapely.polygonize([lines]))


def require_few_lines(segments: np.ndarray) -> None:
    """Refuse more lines than can be read in seconds, or lines as dense as a hatching."""
    count = len(segments)
    require(count <= MAX_SEGMENTS, f"it has {count} lines, over the limit of {MAX_SEGMENTS}")
    tree, crossings, near = gaps.tree_of(segments), 0, 0
    around = shapely.box(
        *(segments.min(axis=1) - NARROWEST).T, *(segments.max(axis=1) + NARROWEST).T
    )
    for part in (slice(start, start + 50) for start in range(0, count, 50)):
        near += tree.query(around[part]).shape[1]
        require(near <= _CROWDING, "its lines lie too densely to be walls")
        crossings += tree.query(tree.geometries[part], "crosses").shape[1] // 2
        require(crossings <= MAX_CROSSINGS, f"its lines cross over {MAX_CROSSINGS} times")


def _joined(lines: shapely.Geometry, links: Sequence[shapely.Geometry]) -> shapely.Geometry:
    parts: list = [*shapely.get_parts(lines), *links]
    return _noded(shapely.MultiLineString(parts)) if links else lines


def _bridged(lines: shapely.Geometry, bridges: Sequence[gaps.Gap]) -> shapely.Geometry:
    return _joined(lines, [gaps.joining(*gap.mark.ends) for gap in bridges])


def _part_two_spaces(spans: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """A gap that only cuts off a nook, or has one room on both sides, is no doorway."""
    ways = spans[:, 1] - spans[:, 0]
    across = ways[:, ::-1] * (-1, 1) / np.hypot(*ways.T)[:, None] * (THICKEST_WALL + 0.05)
    sides, tree = np.full((2, len(spans)), -1), shapely.STRtree(faces)
    for side, sign in zip(sides, (1, -1), strict=True):
        span, face = tree.query(shapely.points(spans.mean(axis=1) + sign * across), "within")
        side[span] = face
    return (sides[0] != sides[1]) & np.append(is_roomy(faces), True)[sides].all(axis=0)


def enclose(
    drawn: Sequence[shapely.Geometry] | np.ndarray, marks: Sequence[Mark], *, doorways: bool = True
) -> Enclosure:
    """Find the rooms between lines. With `doorways`, gaps that look like them are closed first."""
    segments = gaps.segments_of(drawn)
    segments = segments[np.hypot(*(segments[:, 1] - segments[:, 0]).T) > 10 * _GRID]
    require_few_lines(segments)
    lines = _noded(shapely.multilinestrings(segments))
    lines = _joined(lines, gaps.slips(lines))
    cracks = gaps.cracks(gaps.ends_of(lines))
    lines = _joined(lines, [gaps.joining(*crack) for crack in cracks])
    bridges = gaps.find_gaps(lines, marks) if doorways else []
    faces = _faces(whole := _bridged(lines, bridges))
    sound = _part_two_spaces(ends_of_marks([gap.mark for gap in bridges]), faces)
    kept = [gap for gap, parts in zip(bridges, sound, strict=True) if gap.marked or parts]
    if len(kept) < len(bridges):
        faces = _faces(whole := _bridged(lines, kept))
    ends = gaps.ends_of(whole)
    loose = ends.take(ends.long & (ends.free | ends.capped))
    roomy = is_roomy(faces)
    small = faces[~roomy & (shapely.area(faces) >= MIN_AREA) & (shapely.area(faces) < 4)]
    nooks = small[~shapely.is_empty(shapely.buffer(small, -_SHALLOWEST / 2))]
    return Enclosure(list(faces[roomy]), [gap.mark for gap in kept], loose, cracks, list(nooks))


def islands(floors: Sequence[shapely.Polygon]) -> np.ndarray:
    """The pairs (i, j) for which floor j lies in a hole of floor i, with shape (2, pairs)."""
    shells = np.array([shapely.Polygon(floor.exterior) for floor in floors], object)
    inner = np.array([floor.representative_point() for floor in floors], object)
    pairs = shapely.STRtree(inner).query(shells, "contains")
    return pairs[:, pairs[0] != pairs[1]]
