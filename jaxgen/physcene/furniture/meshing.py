"""Shapes as triangles and as meshes, and the mass of a link."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxgen.mesh.parts import Material, Mesh, linear_from_srgb, plain_material
from jaxgen.mesh.triangles import Triangles, face_normals, sample_points
from jaxgen.physcene.furniture.patterns import coordinates, texture_of, tint_of
from jaxgen.physcene.furniture.piece import UNTURNED, Finish, Link, Piece, Shape, rotation

_SIDES, _ROUNDING = 20, 0.035
_SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))
_SHARES = {"box": 1.0, "cylinder": math.pi / 4, "sphere": math.pi / 6}
_SPREADS = {"box": (12, 12, 12), "cylinder": (16, 16, 12), "sphere": (20, 20, 20)}


def _outward(points: np.ndarray) -> np.ndarray:
    """The faces of the hull of points round the origin, wound anticlockwise from outside."""
    from scipy.spatial import ConvexHull  # Slow to import, and JSON needs no triangles.

    faces = ConvexHull(points).simplices
    inward = (face_normals(points[faces]) * points[faces[:, 0]]).sum(axis=1) < 0
    return np.where(inward[:, None], faces[:, ::-1], faces)


def _circle(count: int, radius: float, z: float) -> np.ndarray:
    angles = np.arange(count) * math.tau / count
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(count, z)])


@functools.cache
def _unit(kind: str, taper: float) -> Triangles:
    if kind == "box":
        points = _SIGNS / 2
    elif kind == "cylinder":
        radii = np.array([1, taper]) / max(1, taper) / 2
        points = np.concatenate([_circle(_SIDES, radii[0], -0.5), _circle(_SIDES, radii[1], 0.5)])
    else:
        rings = [_circle(14, np.cos(a) / 2, np.sin(a) / 2) for a in np.arange(-3, 4) * np.pi / 8]
        points = np.concatenate([*rings, [[0, 0, 0.5], [0, 0, -0.5]]])
    return points[_outward(points)]


@functools.cache
def _rounded() -> tuple[Triangles, Triangles]:
    """For each corner of a rounded box's triangles, its octant and its way out of the core."""
    ways = np.array([way for way in itertools.product((0, 1), repeat=3) if any(way)], float)
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    signs, ways = np.repeat(_SIGNS, len(ways), axis=0), (_SIGNS[:, None] * ways).reshape(-1, 3)
    faces = _outward(signs + ways)
    return signs[faces], ways[faces]


def triangles_of(shape: Shape, *, looks: bool = True) -> Triangles:
    """A shape as it shows, or without `looks` as it collides."""
    size = np.array(shape.size)
    if shape.mesh is not None:
        local = shape.mesh.vertices[shape.mesh.faces[:, :: -1 if size.prod() < 0 else 1]] * size
    elif shape.soft and looks:
        (signs, ways), radius = _rounded(), min(_ROUNDING, 0.45 * size.min())
        local = signs * (size / 2 - radius) + radius * ways
    else:
        local = _unit(shape.kind, shape.taper if looks else 1.0) * size
    return local @ rotation(shape.turn).T + shape.centre


def visible(links: Iterable[Link]) -> list[Shape]:
    return [shape for link in links for shape in link.shapes if shape.visible]


def hull_of(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """A convex shape as it shows, about its own centre: its corners, and their triangles."""
    corners = triangles_of(shape._replace(centre=(0, 0, 0), turn=UNTURNED)).reshape(-1, 3)
    _, firsts, faces = np.unique(
        corners @ (1, math.pi, 31.7), return_index=True, return_inverse=True
    )
    return corners[firsts], faces.reshape(-1, 3)


@functools.lru_cache(maxsize=4096)
def _material(colour: str, opacity: float, pattern: str | None) -> Material:
    rgba = tint_of(Finish(colour, 0, opacity).rgba, pattern)
    looks: dict = {"baseColorTexture": {"index": texture_of(pattern)}} if pattern else {}
    name, factor = f"{pattern} {colour}" if pattern else colour, linear_from_srgb(rgba[:3])
    material = plain_material(name, (*factor, opacity), roughnessFactor=0.8, **looks)
    return material | ({"alphaMode": "BLEND"} if opacity < 1 else {})


def painted(triangles: Triangles, finish: Finish, uv: np.ndarray | None = None) -> Mesh:
    """Without `uv`, a pattern is projected along the axes."""
    points, attributes = triangles.reshape(-1, 3), {}
    if finish.pattern:
        uv = coordinates(triangles - points[0], finish.pattern) if uv is None else uv
        attributes["TEXCOORD_0"] = uv.reshape(-1, 2)
    looks = {"attributes": attributes, "material": _material(finish.colour, *finish[2:])}
    return Mesh.plain(points, np.arange(len(points)).reshape(-1, 3), **looks)


def mesh_of(shape: Shape) -> Mesh:
    """A shape as it shows. A user's own mesh keeps its materials."""
    if shape.mesh is None:
        return painted(triangles_of(shape), shape.finish)
    mesh = shape.mesh.transformed(np.diag(shape.size), shape.centre)
    plain = _material(shape.finish.colour, shape.finish.opacity, None)
    parts = tuple(dataclasses.replace(p, material=p.material or plain) for p in mesh.parts)
    return dataclasses.replace(mesh, parts=parts)


def point_cloud(piece: Piece, count: int, rng: np.random.Generator) -> Float[np.ndarray, "count 3"]:
    """Points on the closed piece, once it is stretched to fill the cube from -1 to 1."""
    triangles = np.concatenate([triangles_of(shape) for shape in visible(piece.links)])
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    triangles = (2 * triangles - low - high) / np.maximum(high - low, 1e-6)
    return sample_points(triangles, count, rng).astype(np.float32)


class Inertia(NamedTuple):
    """Kilograms, the centre of mass, and the tensor about it along the piece's axes."""

    mass: float
    centre: Float[np.ndarray, " 3"]
    tensor: Float[np.ndarray, "3 3"]


def inertia_of(link: Link) -> Inertia:
    """Summed over its solid shapes."""
    shapes = [shape for shape in link.shapes if shape.solid]
    sizes, centres = np.array([s.size for s in shapes]), np.array([s.centre for s in shapes])
    masses = sizes.prod(axis=1) * [_SHARES[s.kind] * s.finish.density for s in shapes]
    centre = masses @ centres / masses.sum()
    turns = np.array([rotation(shape.turn) for shape in shapes])
    spread = masses[:, None] * sizes**2 / [_SPREADS[shape.kind] for shape in shapes]
    arms = centres - centre
    second = np.einsum("sia,sa,sja->ij", turns, spread, turns) + (masses * arms.T) @ arms
    return Inertia(float(masses.sum()), centre, np.trace(second) * np.eye(3) - second)
