"""Colliders that MJX can use, and how many pairs of them it must look at."""

import math

import numpy as np

from jaxgen.physcene.furniture.piece import Shape, rotation, vector

_ONE_BOX = 0.17  # Metres across the widest cylinder for which one box stands.
_SQUARE = 0.86  # That box's side, as a share of the diameter.


def as_boxes(shape: Shape) -> list[Shape]:
    """A cylinder as one box, or as three that make a hexagon. MJX can't collide it with a box."""
    (diameter, _, length), box = shape.size, shape._replace(kind="box", taper=1.0, visible=False)
    if diameter <= _ONE_BOX:
        return [box._replace(size=(_SQUARE * diameter, _SQUARE * diameter, length))]
    from scipy.spatial.transform import Rotation  # Slow to import, and most runs write no MJCF.

    size = diameter * math.sqrt(3) / 2, diameter / 2, length
    turns = rotation(shape.turn) @ np.array([rotation((0, 0, i * math.pi / 3)) for i in range(3)])
    angles = Rotation.from_matrix(turns).as_euler("xyz", suppress_warnings=True)
    return [box._replace(size=size, turn=vector(turn)) for turn in angles.round(9)]


def near_pairs(
    centres: np.ndarray, radii: np.ndarray, bodies: np.ndarray, pieces: np.ndarray
) -> int:
    """The pairs whose bounding spheres meet, which MJX takes first.

    `bodies` is 0 for a fixed collider. Those of one of `pieces` never meet each other.
    """
    from scipy.spatial.distance import cdist

    count = 0
    for body in np.unique(bodies[bodies > 0]):
        own, others = bodies == body, (bodies < body) & (pieces != pieces[bodies == body][0])
        count += (cdist(centres[own], centres[others]) < radii[own, None] + radii[others]).sum()
    return int(count)
