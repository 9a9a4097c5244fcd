"""From pixels to polygons with straight walls. Row 0 is lowest, and a pixel is a unit square."""

import itertools

import numpy as np
import shapely
from scipy import ndimage

from jaxgen.errors import require

MAX_RUNS, MAX_BENDS = 30_000, 4000
RAGGED = "the image is too ragged for a floor plan"


def _outlines(pixels: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(np.diff(pixels, axis=1, prepend=False, append=False))
    require(len(rows) <= 20 * MAX_RUNS, RAGGED)
    # Runs that are alike in neighbouring rows make one box.
    order = np.lexsort((rows[::2], columns[1::2], columns[::2]))
    row, left, right = rows[::2][order], columns[::2][order], columns[1::2][order]
    steps = np.diff([row, left, right], prepend=-2)
    firsts = np.flatnonzero((steps != np.array([[1], [0], [0]])).any(axis=0))
    require(len(firsts) <= MAX_RUNS // 2, RAGGED)
    heights = np.diff(firsts, append=len(row))
    runs = shapely.box(left[firsts], row[firsts], right[firsts], row[firsts] + heights)
    return shapely.get_parts(shapely.union_all(runs))


def _fit(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A point and the normal of the line along a staircase, but for its ends, which may turn."""
    middles = (points[1:] + points[:-1]) / 2
    trim = min(2, (len(middles) - 2) // 3)
    middles = middles[trim:-trim] if trim > 0 else middles if len(middles) > 1 else points
    centre = middles.mean(axis=0)
    return centre, np.linalg.eigh((middles - centre).T @ (middles - centre))[1][:, 0]


def _misses(points: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """How far each point is from the line of a stretch."""
    centre, normal = _fit(stretch)
    return np.abs((points - centre) @ normal)


def _stretches(ring: np.ndarray, tolerance: float) -> list[np.ndarray]:
    """Douglas-Peucker's pieces, less those that continue another, or only round off a corner."""
    numbered = shapely.LineString(np.column_stack([ring, np.arange(len(ring))]))
    rough = shapely.simplify(numbered, tolerance, preserve_topology=False)
    corners = shapely.get_coordinates(rough, include_z=True)[:, 2].astype(int)
    stretches = [ring[start : end + 1] for start, end in itertools.pairwise(corners)]
    index = 0
    while index < len(stretches) > 3:
        before, this, after = (stretches[(index + step) % len(stretches)] for step in (-1, 0, 1))
        joined = np.concatenate([before, this[1:]])
        turns = abs(_fit(before)[1] @ _fit(after)[1]) < 0.9
        nearest = np.minimum(_misses(this, before), _misses(this, after))
        if _misses(joined, joined).max() <= 0.7 * tolerance:
            stretches[index - 1] = joined
        elif not (turns and nearest.max() <= 0.7 * tolerance):
            index += 1
            continue
        del stretches[index]
        index = max(index - 1, 0)
    return stretches


def _straightened(outline: shapely.LinearRing, tolerance: float) -> np.ndarray:
    """Fit a line to each straight stretch of a ring of pixel edges, and meet it with the next."""
    ring = np.array(shapely.segmentize(outline, 1).coords[:-1])
    ring = np.roll(ring, -np.hypot(*(ring - ring.mean(axis=0)).T).argmax(), axis=0)
    stretches = _stretches(np.concatenate([ring, ring[:1]]), tolerance)
    points = []
    for before, after in itertools.pairwise([stretches[-1], *stretches]):
        corner = (before[-1] + after[0]) / 2
        reach = 3 * tolerance + np.hypot(*(before[-1] - after[0]))
        centres, normals = map(np.array, zip(_fit(before), _fit(after), strict=True))
        offsets = ((centres - corner) * normals).sum(axis=1)
        crosses = abs(np.linalg.det(normals)) > 0.05
        if crosses and np.hypot(*(shift := np.linalg.solve(normals, offsets))) <= reach:
            points.append(corner + shift)
        else:
            points += list(corner + offsets[:, None] * normals)
    return np.array(points)


def without_specks(pixels: np.ndarray, least: float) -> np.ndarray:
    """Clear the patches of fewer than `least` pixels."""
    labels = ndimage.label(pixels)[0]
    return pixels & (np.bincount(labels.ravel()) >= least)[labels]


def trace(pixels: np.ndarray, tolerance: float) -> list[shapely.Polygon]:
    """The set pixels as polygons. Bumps of under `tolerance` pixels are smoothed away."""
    polygons, outlines = [], _outlines(pixels)
    rough = shapely.simplify(shapely.boundary(outlines), tolerance, preserve_topology=False)
    require(shapely.get_num_coordinates(rough).sum() <= MAX_BENDS, RAGGED)
    for outline in outlines:
        shell, *holes = (_straightened(ring, tolerance) for ring in shapely.get_rings(outline))
        if len(shell) >= 3:
            shape = shapely.Polygon(shell, [hole for hole in holes if len(hole) >= 3])
            valid = shapely.make_valid(shape, method="structure", keep_collapsed=False)
            polygons += list(shapely.get_parts(valid))
    return polygons
