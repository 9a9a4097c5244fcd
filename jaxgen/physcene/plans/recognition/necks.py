"""Part a floor where it narrows: at ragged doorways, and at the mouths of corridors. Metres."""

from collections.abc import Callable

import numpy as np
import shapely

from jaxgen.physcene.plans.outline import edges_of
from jaxgen.physcene.plans.recognition.gaps import NARROWEST_DOOR, joining
from jaxgen.physcene.plans.recognition.openings import long_axis

_WIDEST, _WIDEST_IN_WALL = 2.5, 3.6
_LEAST_AREA = 2.5  # Square metres of a room that is parted off.
_DOORWAY, _MOUTH = 1.35, 2.0  # Times a neck's width: of both rooms, or of the wider one.
_SLANT = np.sin(2 * np.radians(12))
_THIN = 0.4  # The most that a wall is thick.
_MOST_CHORDS = 60

Parting = Callable[[shapely.Polygon, shapely.Polygon], bool]


def thin_walls(floor: shapely.Polygon) -> list[np.ndarray]:
    """The middle line of each thin wall that juts into a floor, or stands in it."""
    whole = floor.buffer(_THIN / 2, join_style="mitre").buffer(-_THIN / 2, join_style="mitre")
    parts = shapely.get_parts((whole - floor).buffer(-0.02))
    lines = (long_axis(part) for part in parts if not part.is_empty)
    return [ends for ends in lines if np.hypot(*(ends[1] - ends[0])) >= 2 * _THIN]


def _continued(floor: shapely.Polygon) -> list[np.ndarray]:
    """From the end of each thin wall, straight on to what it meets."""
    chords = list[np.ndarray]()
    for tip, tail in (
        pair for ends in thin_walls(floor)[:_MOST_CHORDS] for pair in (ends, ends[::-1])
    ):
        way = (tip - tail) / np.hypot(*(tip - tail))
        beam = shapely.LineString(tip + np.outer((_THIN, _WIDEST_IN_WALL), way)).buffer(
            0.1, cap_style="flat"
        )
        link = shapely.shortest_line(shapely.Point(tip), beam & floor.boundary)
        if link is not None and link.length >= NARROWEST_DOOR and floor.contains(link.centroid):
            start = shapely.shortest_line(floor.boundary, shapely.Point(tip + 0.1 * way))
            chord = np.array([start.coords[0], link.coords[1]])
            if all(np.hypot(*(chord - other).mean(axis=0)) > 0.5 for other in chords):
                chords.append(chord)
    return chords


def _chords(floor: shapely.Polygon) -> list[np.ndarray]:
    """From each corner that juts into the floor to what is nearest across from it."""
    walls = edges_of(shapely.orient_polygons(floor))
    ways = walls[:, 1] - walls[:, 0]
    before = ways[(walls[:, None, 0] == walls[:, 1]).all(axis=2).argmax(axis=1)]
    turn = before[:, 0] * ways[:, 1] - before[:, 1] * ways[:, 0]
    jutting = turn < -0.3 * np.hypot(*before.T) * np.hypot(*ways.T)
    corners = walls[jutting, 0]
    along = ((corners[:, None] - walls[:, 0]) * ways).sum(axis=2) / (ways**2).sum(axis=1)
    feet = walls[:, 0] + along.clip(0, 1)[..., None] * ways
    widths = np.linalg.norm(feet - corners[:, None], axis=2)
    # A doorway runs along or across the walls beside it, and never at a slant to them all.
    angles = np.angle((feet - corners[:, None]) @ (1, 1j))
    beside = np.angle(np.stack([before, ways])[:, jutting] @ (1, 1j))[..., None]
    square = (np.abs(np.sin(2 * (angles - beside))) < _SLANT).any(axis=0)
    i, j = np.nonzero((widths >= NARROWEST_DOOR) & (widths <= _WIDEST) & square)
    order = np.argsort(widths[i, j], kind="stable")[: 40 * _MOST_CHORDS]
    chords, widths = np.stack([corners[i], feet[i, j]], axis=1)[order], widths[i, j][order]
    middles = shapely.points(chords.mean(axis=1))
    clear = shapely.contains(floor, middles)
    clear &= shapely.distance(floor.boundary, middles) >= 0.3 * widths
    kept = list[np.ndarray]()
    for chord in chords[clear]:
        middle, line = chord.mean(axis=0), shapely.LineString(chord)
        if len(kept) < _MOST_CHORDS and not any(
            np.hypot(*(middle - other.mean(axis=0))) < 0.5
            or line.crosses(shapely.LineString(other))
            for other in kept
        ):
            kept.append(chord)
    return kept


def parted(
    floor: shapely.Polygon, allowed: Parting = lambda a, b: True, *, walls_only: bool = False
) -> tuple[list[shapely.Polygon], list[np.ndarray]]:
    """The rooms that a floor's necks part it into, and those necks.

    Every neck is cut, and the least convincing is mended until those left are sound and `allowed`.
    With `walls_only`, as among furniture, a neck must continue a thin wall.
    """
    chords = _continued(floor) if walls_only else _chords(floor)
    while chords:
        cuts = [joining(*ends) for chord in chords for ends in (chord, chord[::-1])]
        lines = shapely.union_all([floor.boundary, *cuts], grid_size=1e-6)
        faces = shapely.get_parts(shapely.polygonize([lines]))
        faces = faces[shapely.contains(floor, shapely.point_on_surface(faces))]
        faces = faces[shapely.area(faces) > 1e-4]
        widths = 2 * shapely.length(shapely.maximum_inscribed_circle(faces, 0.03))
        tree, scores = shapely.STRtree(faces), []
        for chord in chords:
            sides = tree.query(shapely.Point(chord.mean(axis=0)), "dwithin", 0.001)
            width = np.hypot(*(chord[1] - chord[0]))
            if len(sides) != 2:
                scores.append(-_WIDEST_IN_WALL - width)
            elif shapely.area(faces[sides]).min() < _LEAST_AREA:
                scores.append(-width)
            else:
                narrow, wide = np.sort(widths[sides]) / min(width, _WIDEST)
                score = max(narrow / _DOORWAY, wide / _MOUTH)
                scores.append(score if allowed(*faces[sides]) else 0.9 * score / (1 + score))
        if min(scores) >= 1:
            return list(faces), chords
        del chords[int(np.argmin(scores))]
    return [floor], []
