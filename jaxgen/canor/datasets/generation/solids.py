"""Limbs that are meshes of their own: a robot's blocks, hats and eyes, wings and cloth."""

import functools
import itertools

import numpy as np
from scipy.spatial import ConvexHull

from jaxgen.canor.datasets.generation.limbs import Limb
from jaxgen.mesh.parts import unit
from jaxgen.mesh.triangles import face_normals

_ROUND, _ALONG = 10, 6


@functools.cache
def _hull(form: str) -> tuple[np.ndarray, np.ndarray]:
    """A block with bevelled edges, or a slightly squared ball, from -1 to 1."""
    if form == "block":
        corners = np.array(list(itertools.product((-1, 1), repeat=3)))
        points = (corners[:, None] * (0.8 + 0.2 * np.eye(3))).reshape(-1, 3)
    else:
        heights = np.linspace(-1, 1, 72)
        angles, radii = np.arange(72) * np.pi * (3 - 5**0.5), np.sqrt(1 - heights**2)
        points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])
        points /= np.linalg.norm(points, 2.5, axis=1, keepdims=True)
    faces = ConvexHull(points).simplices
    inward = (face_normals(points[faces]) * points[faces[:, 0]]).sum(axis=1) < 0
    return points, np.where(inward[:, None], faces[:, ::-1], faces)


def _grid(across: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A curve in xy, drawn out from z = -1 to 1."""
    rows = [np.c_[across, np.full(len(across), z)] for z in np.linspace(-1, 1, _ALONG)]
    index = np.arange(_ALONG * len(across)).reshape(_ALONG, -1)
    a, b, c, d = (
        x.ravel() for x in (index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1])
    )
    return np.vstack(rows), np.vstack([np.c_[a, b, c], np.c_[a, c, d]])


def solid(limb: Limb) -> tuple[np.ndarray, np.ndarray]:
    """The vertices and faces of a limb whose form is not `flesh`."""
    axis = limb.end - limb.start
    half, along = np.linalg.norm(axis) / 2, unit(axis)
    thin = np.eye(3)[np.abs(along).argmin()] if limb.flat is None else limb.flat
    wide = unit(np.cross(thin, along))
    thin = np.cross(along, wide) / np.linalg.norm(thin)
    if limb.form in ("ball", "block"):
        points, faces = _hull(limb.form)
        half += (0.8 if limb.form == "ball" else 0.3) * np.mean(limb.radii)
    elif limb.form == "tube":
        angles = np.linspace(0, 2 * np.pi, _ROUND + 1)
        points, faces = _grid(np.c_[np.cos(angles), np.sin(angles)])
    else:
        points, faces = _grid(np.c_[np.linspace(1, -1, 5), np.zeros(5)])
    radius = np.interp(points[:, 2:], (-1, 1), limb.radii)
    round_it = radius * (points[:, :1] * wide + points[:, 1:2] * thin) * (limb.width, 1, 1)
    return (limb.start + limb.end) / 2 + half * points[:, 2:] * along + round_it, faces
