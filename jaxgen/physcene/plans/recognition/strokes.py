"""The lines of a drawing, with what their layers say of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.physcene.plans.words import Role


class Stroke(NamedTuple):
    """A polyline in metres. `centre` is set if it follows an arc."""

    points: np.ndarray
    role: Role | None
    layer: str
    centre: np.ndarray | None = None


def lines_of(strokes: Sequence[Stroke]) -> np.ndarray:
    if not strokes:
        return np.empty(0, object)
    points = [stroke.points for stroke in strokes]
    owners = np.repeat(np.arange(len(points)), list(map(len, points)))
    return np.asarray(shapely.linestrings(np.concatenate(points), indices=owners))


def insides_of(strokes: Sequence[Stroke]) -> np.ndarray:
    """What each encloses by itself, which is nothing unless it is closed."""
    insides = np.full(len(strokes), shapely.Polygon(), object)
    for index, (points, *_) in enumerate(strokes):
        if len(points) >= 4 and np.abs(points[0] - points[-1]).max() <= 1e-6:
            insides[index] = shapely.polygons(points[:-1])
    return np.asarray(shapely.buffer(insides, 0))
