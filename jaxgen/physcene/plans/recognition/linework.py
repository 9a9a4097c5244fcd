"""The floors that drawn lines enclose, whether walls are single or double lines. Metres."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.errors import require
from jaxgen.physcene.plans.recognition import gaps
from jaxgen.physcene.plans.recognition.openings import THICKEST_WALL, Mark

LEAST_WIDTH, LEAST_AREA = 0.8, 1.0
"""A space that is narrower everywhere, or smaller, is the inside of a wall or a duct."""

MAX_SEGMENTS, MAX_CROSSINGS = 20_000, 200_000

_GRID = 1e-6


class Enclosure(NamedTuple):
    """The floors, the openings that gaps in their walls make, and wall ends that close nothing."""

    floors: list[shapely.Polygon]
    marks: list[Mark]
    loose: list[gaps.End]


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


def _require_few(segments: np.ndarray) -> None:
    advice = "keep only the walls"
    count = len(segments)
    problem = f"it has {count} lines, over the limit of {MAX_SEGMENTS}; {advice}"
    require(count <= MAX_SEGMENTS, problem)
    tree, crossings = gaps.tree_of(segments), 0
    for start in range(0, count, 20):
        crossings += tree.query(tree.geometries[start : start + 20], "crosses").shape[1] // 2
        require(crossings <= MAX_CROSSINGS, f"its lines cross over {MAX_CROSSINGS} times; {advice}")


def _bridged(lines: shapely.Geometry, bridges: Sequence[gaps.Gap]) -> shapely.Geometry:
    return _noded(lines, *(gaps.joining(*gap.mark.ends) for gap in bridges))


def _parts_two_spaces(gap: gaps.Gap, faces: shapely.STRtree, roomy: np.ndarray) -> bool:
    """A gap that only cuts off a nook, or has one room on both sides, is no doorway."""
    way = np.diff(gap.mark.ends, axis=0)[0]
    across = way[::-1] * (-1, 1) / np.hypot(*way) * (THICKEST_WALL + 0.05)
    probes = shapely.points(gap.mark.ends.mean(axis=0) + np.array([across, -across]))
    sides = faces.query(probes, "within")[1]
    return len(set(sides)) == len(sides) > 0 and bool(roomy[sides].all())


def enclose(
    drawn: Sequence[shapely.Geometry], marks: Sequence[Mark], *, doorways: bool = True
) -> Enclosure:
    """Find the rooms between lines. With `doorways`, gaps that look like them are closed first."""
    segments = gaps.segments_of(drawn)
    segments = segments[np.hypot(*(segments[:, 1] - segments[:, 0]).T) > 10 * _GRID]
    if not len(segments):
        return Enclosure([], [], [])
    _require_few(segments)
    lines = _noded(shapely.multilinestrings(segments))
    lines = _noded(lines, *gaps.slips(lines))
    bridges = gaps.find_gaps(lines, marks) if doorways else []
    faces = _faces(_bridged(lines, bridges))
    tree, roomy = shapely.STRtree(faces), is_roomy(faces)
    bridges = [gap for gap in bridges if gap.marked or _parts_two_spaces(gap, tree, roomy)]
    lines = _bridged(lines, bridges)
    faces = _faces(lines)
    loose = [end for end in gaps.ends_of(lines) if end.long and (end.free or end.capped)]
    return Enclosure(list(faces[is_roomy(faces)]), [gap.mark for gap in bridges], loose)


def islands(floors: Sequence[shapely.Polygon]) -> np.ndarray:
    """The pairs (i, j) for which floor j lies in a hole of floor i, with shape (2, pairs)."""
    shells = np.array([shapely.Polygon(floor.exterior) for floor in floors], object)
    inner = np.array([floor.representative_point() for floor in floors], object)
    pairs = shapely.STRtree(inner).query(shells, "contains")
    return pairs[:, pairs[0] != pairs[1]]
