"""From a mesh to a `Shape`: surface samples, the paper's keypoints, and a distance field."""

import dataclasses
import functools
import itertools
from typing import Any

import numpy as np
import shapely
from scipy import spatial

from jaxgen.errors import require
from jaxgen.geometry.fields import Field
from jaxgen.geometry.transforms import Z, about
from jaxgen.mesh.fields import standing_field
from jaxgen.mesh.triangles import face_normals, sample_points
from jaxgen.rog.model.shape import CORNERS, KEYPOINTS, Shape

_SAMPLES, _CANDIDATES, GRID = 30_000, 1500, 40
_MARGIN = 0.13  # Metres of field round the object: more than the body's largest radius.
_ELONGATED = 1.6  # A footprint of this aspect is taken from a long side only.


def _directions() -> np.ndarray:
    """Denser toward straight down, since an object near the floor is seldom tilted far."""
    rings = [(0, 1), (4, 8), (12, 12), (25, 12), (45, 12), (70, 12), (90, 16), (135, 8), (180, 1)]
    ways = [(t, (i + 0.5 * (t != 90)) / n) for t, n in rings for i in range(n)]
    tilt, turn = (np.array(ways) * (np.pi / 180, 2 * np.pi)).T
    return np.stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), -np.cos(tilt)], 1)


def _outermost(points: np.ndarray) -> np.ndarray:
    return points[[(points @ direction).argmax() for direction in _directions()]]


@dataclasses.dataclass(frozen=True, eq=False)
class Surface:
    """Samples of a mesh, in a frame that is square to its footprint and stands on z = 0.

    A vertex `v` of the mesh lies at `about(Z, yaw) @ (v - origin)`.
    """

    points: np.ndarray
    support: np.ndarray
    origin: np.ndarray
    yaw: float

    @functools.cached_property
    def size(self) -> np.ndarray:
        return np.ptp(np.vstack([self.points, self.support]), axis=0)

    @property
    def sides(self) -> tuple[int, ...]:
        """The quarter turns that face the person with a side by which one would take it."""
        depth, width, _ = self.size
        if max(depth, width) < max(_ELONGATED * min(depth, width), 0.5):
            return (0, 1, 2, 3)
        return (0, 2) if width > depth else (1, 3)

    def turned(self, quarters: int) -> "Surface":
        turn = about(Z, quarters * np.pi / 2).T
        yaw = self.yaw + quarters * np.pi / 2
        return Surface(self.points @ turn, self.support @ turn, self.origin, yaw)


def surface_of(vertices: np.ndarray, faces: np.ndarray) -> Surface:
    """The surface of an upright mesh, in metres with z up."""
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    low = vertices[used].min(axis=0)
    triangles = (vertices - low)[faces]
    require(bool(face_normals(triangles).any()), "the mesh's triangles have no area")
    points, support = sample_points(triangles, _SAMPLES), _outermost(vertices[used] - low)
    outline = shapely.LineString(np.vstack([points, support])[:, :2]).convex_hull
    corners = shapely.get_coordinates(shapely.oriented_envelope(outline.buffer(1e-4, 1)))[:4]
    dx, dy = corners[1] - corners[0]
    yaw = -float((np.arctan2(dy, dx) + np.pi / 4) % (np.pi / 2) - np.pi / 4)
    centre, turn = np.append(corners.mean(axis=0), 0), about(Z, yaw).T
    return Surface((points - centre) @ turn, (support - centre) @ turn, low + centre, yaw)


def keypoints_of(surface: Surface) -> np.ndarray:
    """The paper's 24 points, as (3, 24).

    Each of the 16 is the candidate farthest from those before it, which makes a Poisson-disk set:
    no two are nearer than the last one's gap. They are listed from the lowest up.
    """
    points = np.vstack([surface.support, surface.points[:: _SAMPLES // _CANDIDATES]])
    box = np.array(list(itertools.product(*zip(points.min(0), points.max(0), strict=True))))
    everything = np.vstack([surface.support, surface.points])
    chosen = list(everything[spatial.distance.cdist(box, everything).argmin(axis=1)])
    gaps = spatial.distance.cdist(points, chosen).min(axis=1)
    while len(chosen) < KEYPOINTS:
        chosen.append(points[gaps.argmax()])
        gaps = np.minimum(gaps, np.linalg.norm(points - chosen[-1], axis=1))
    return np.array(chosen[:CORNERS] + sorted(chosen[CORNERS:], key=lambda point: point[2])).T


def field_of(surface: Surface) -> Field:
    return standing_field(np.vstack([surface.points, surface.support]), size=GRID, margin=_MARGIN)


def shape_of(surface: Surface) -> Shape:
    arrays: Any = (keypoints_of(surface).astype(np.float32), surface.support.T.astype(np.float32))
    return Shape(arrays[0], arrays[1], field_of(surface))
