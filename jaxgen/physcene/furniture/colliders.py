"""A mesh as a few boxes. Its hull would fill the space under a table, and a cupboard's inside."""

import numpy as np

from jaxgen.mesh.triangles import Triangles, sample_points
from jaxgen.physcene.furniture.piece import Bounds

_CELLS, _POINTS, _MOST_BOXES = 14, 30_000, 48
THINNEST = 0.004
"""Of the mesh's longest side."""


def _grown(left: np.ndarray, first: np.ndarray, order: tuple[int, ...]) -> tuple[slice, ...]:
    """The block of set cells from `first`, grown along each axis in turn."""
    block = [slice(i, i + 1) for i in first]
    for axis in order:
        while (end := block[axis].stop) < left.shape[axis]:
            if not left[(*block[:axis], end, *block[axis + 1 :])].all():
                break
            block[axis] = slice(block[axis].start, end + 1)
    return tuple(block)


def _blocks(points: np.ndarray, cells: int) -> Bounds:
    share = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    index = tuple(np.minimum(share * cells, cells - 1).astype(int).T)
    low, high = np.full((cells,) * 3 + (3,), np.inf), np.full((cells,) * 3 + (3,), -np.inf)
    np.minimum.at(low, index, points)
    np.maximum.at(high, index, points)
    left, boxes = np.isfinite(low[..., 0]), []
    while left.any():
        first = np.argwhere(left)[0]
        options = (_grown(left, first, order) for order in ((0, 1, 2), (1, 2, 0), (2, 0, 1)))
        block = max(options, key=lambda block: left[block].size)
        left[block] = False
        boxes.append([low[block].min(axis=(0, 1, 2)), high[block].max(axis=(0, 1, 2))])
    return np.array(boxes)


def boxes_round(triangles: Triangles) -> Bounds:
    """Boxes that hold a surface: the cells of a grid that it crosses, merged and shrunk onto it."""
    points, cells = np.vstack([sample_points(triangles, _POINTS), triangles.reshape(-1, 3)]), _CELLS
    while len(boxes := _blocks(points, cells)) > _MOST_BOXES:
        cells = cells * 3 // 4
    return boxes


def carved(boxes: Bounds, hollow: Bounds) -> Bounds:
    """What is left of the boxes outside one more."""
    kept = []
    for box in boxes.copy():
        if (np.minimum(box[1], hollow[1]) <= np.maximum(box[0], hollow[0])).any():
            kept.append(box)
            continue
        for axis, side in np.ndindex(3, 2):
            if (box[side, axis] - hollow[side, axis]) * (2 * side - 1) > 0:
                part = box.copy()
                part[1 - side, axis] = box[side, axis] = hollow[side, axis]
                kept.append(part)
    return np.array(kept).reshape(-1, 2, 3)
