"""Smooth bodies, as blended round cones on a skeleton."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from skimage.measure import marching_cubes

from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.datasets.skeleton import Skeleton
from jaxgen.mesh.surface import Shape, make_shape


class Limb(NamedTuple):
    """A cone from `start` to `end`, with round ends of `radii`, `width` times as wide in x."""

    name: str
    parent: str | None
    start: np.ndarray
    end: np.ndarray
    radii: tuple[float, float]
    width: float = 1.0

    def distance(self, points: np.ndarray) -> np.ndarray:
        offset, axis = points - self.start, self.end - self.start
        along = np.clip(offset @ axis / (axis @ axis), 0, 1)
        across = (offset - along[..., None] * axis) / (self.width, 1, 1)
        radius = self.radii[0] + along * (self.radii[1] - self.radii[0])
        return np.sqrt(np.einsum("...i,...i->...", across, across)) - radius


def chain(
    name: str,
    parent: str | None,
    joints: Sequence | np.ndarray,
    radii: Sequence[float] | np.ndarray,
    width: float = 1.0,
) -> list[Limb]:
    """Limbs from joint to joint, named `name_0`, `name_1` and so on."""
    points, names = np.array(joints, float), [parent, *(f"{name}_{i}" for i in range(len(joints)))]
    return [
        Limb(f"{name}_{i}", names[i], points[i], points[i + 1], (radii[i], radii[i + 1]), width)
        for i in range(len(points) - 1)
    ]


def pair(
    name: str,
    parent: str,
    joints: Sequence | np.ndarray,
    radii: Sequence[float] | np.ndarray,
    width: float = 1.0,
) -> list[Limb]:
    """A chain on the left, which is +x, and its mirror image."""
    left, right = np.array(joints, float), np.array(joints) * (-1, 1, 1)
    lefts = chain(f"left_{name}", parent, left, radii, width)
    return lefts + chain(f"right_{name}", parent, right, radii, width)


def surface(limbs: Sequence[Limb], cell: float) -> Shape:
    """Marching cubes of the limbs' smooth union."""
    ends = np.array([(limb.start, limb.end) for limb in limbs])
    reach = np.array([max(limb.radii) * max(limb.width, 1) + 3 * cell for limb in limbs])[:, None]
    lows, highs = np.floor(np.array([ends.min(1) - reach, ends.max(1) + reach]) / cell).astype(int)
    origin, blend = lows.min(axis=0), 0.8 * cell
    field = np.full(highs.max(axis=0) - origin + 2, 3 * cell)
    for limb, low, high in zip(limbs, lows, highs + 2, strict=True):
        box = tuple(map(slice, low - origin, high - origin))
        points = np.moveaxis(np.mgrid[tuple(map(slice, low, high))], 0, -1) * cell
        old, new = field[box], limb.distance(points)
        fillet = np.maximum(blend - np.abs(old - new), 0) ** 2 / (4 * blend)
        field[box] = np.minimum(old, new) - fillet
    vertices, faces, *_ = marching_cubes(field, 0.0)
    return make_shape((vertices + origin) * cell, faces)[0]


def sculpt(name: str, limbs: Sequence[Limb], cell: float) -> Individual:
    """A body in its rest pose, skinned to its limbs. The first is the root; parents come first."""
    shape, names = surface(limbs, cell), [limb.name for limb in limbs]
    parents = np.array([-1, *(names.index(str(limb.parent)) for limb in limbs[1:])])
    distances = np.stack([limb.distance(shape.vertices) for limb in limbs], axis=1)
    nearest = distances.argmin(axis=1)
    # Only a limb's neighbours share its skin, however near another leg comes.
    joined = np.eye(len(limbs), dtype=bool) | (parents[:, None] == np.arange(len(limbs)))
    joined |= joined.T
    trunk = np.array([not name.startswith(("left", "right", "tail")) for name in names])
    joined |= (joined @ joined) & (trunk | trunk[:, None])
    softness = 0.2 * np.array([np.mean(limb.radii) for limb in limbs])[nearest, None]
    further = distances - distances.min(axis=1, keepdims=True)
    weights = np.exp(-further / softness) * joined[nearest]
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    still = np.tile(np.eye(3, 4), (1, len(limbs), 1, 1))
    skeleton = Skeleton(parents, np.array([limb.start for limb in limbs]), weights, still)
    return Individual(name, (shape,), ("rest",), matched=True, skeleton=skeleton)
