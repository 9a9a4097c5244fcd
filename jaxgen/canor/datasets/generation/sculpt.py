"""Smooth bodies, as blended round cones on a skeleton."""

from collections.abc import Sequence

import numpy as np
from skimage.measure import marching_cubes

from jaxgen.canor.datasets.generation.limbs import Limb, chain, mirrored
from jaxgen.canor.datasets.generation.solids import solid
from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.datasets.skeleton import Skeleton
from jaxgen.mesh.surface import Shape, make_shape

_CLOTH = 0.06  # The distance over which cloth passes from one bone to the next.


def pair(
    name: str,
    parent: str,
    joints: Sequence | np.ndarray,
    radii: Sequence[float] | np.ndarray,
    width: float = 1.0,
) -> list[Limb]:
    """A chain on the left, which is +x, and its mirror image."""
    lefts = chain(f"left_{name}", parent, joints, radii, width)
    return lefts + list(map(mirrored, lefts))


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


def _flesh_weights(
    points: np.ndarray, limbs: Sequence[Limb], bones: np.ndarray, parents: np.ndarray
) -> np.ndarray:
    """`bones` has the bone of each of `limbs`."""
    distances = np.full((len(points), len(parents)), 1e3)
    for limb, bone in zip(limbs, bones, strict=True):
        distances[:, bone] = np.minimum(distances[:, bone], limb.distance(points))
    nearest, radii = distances.argmin(axis=1), np.ones(len(parents))
    radii[bones[::-1]] = [np.mean(limb.radii) for limb in limbs[::-1]]
    # Only a limb's neighbours share its skin, however near another leg comes.
    joined = np.eye(len(parents), dtype=bool) | (parents[:, None] == np.arange(len(parents)))
    joined |= joined.T
    trunk = np.zeros(len(parents), bool)
    trunk[bones] = [not limb.name.lower().startswith(("left", "right", "tail")) for limb in limbs]
    joined |= (joined @ joined) & (trunk | trunk[:, None])
    further = distances - distances.min(axis=1, keepdims=True)
    return np.exp(-further / (0.2 * radii[nearest, None])) * joined[nearest]


def _solid_weights(
    points: np.ndarray, limb: Limb, bone: int, bones: Sequence[Limb], parents: np.ndarray
) -> np.ndarray:
    """Cloth also follows the bones next to its own. Anything else is rigid."""
    if limb.form not in ("tube", "sheet") or limb.parent == "Head":
        return np.tile(np.eye(len(bones))[bone], (len(points), 1))
    near = [bone, *np.flatnonzero(parents == bone), *([parents[bone]] if bone else [])]
    distances = np.stack([bones[i].distance(points) for i in near], axis=1)
    weights = np.zeros((len(points), len(bones)))
    weights[:, near] = np.exp(-(distances - distances.min(axis=1, keepdims=True)) / _CLOTH)
    return weights


def sculpt(name: str, limbs: Sequence[Limb], cell: float) -> Individual:
    """A body in its rest pose, skinned to its limbs. The first is the root; parents come first."""
    bones = [limb for limb in limbs if not limb.worn]
    names = [limb.name for limb in bones]
    parents = np.array([-1, *(names.index(str(limb.parent)) for limb in bones[1:])])
    owners = np.array([names.index(str(x.parent) if x.worn else x.name) for x in limbs])
    is_flesh, meshes = np.array([limb.form == "flesh" for limb in limbs]), []
    if flesh := [limb for limb in limbs if limb.form == "flesh"]:
        shape = surface(flesh, cell)
        shares = _flesh_weights(shape.vertices, flesh, owners[is_flesh], parents)
        meshes.append((shape.vertices, shape.faces, shares))
    for i in np.flatnonzero(~is_flesh).tolist():
        points, faces = solid(limbs[i])
        meshes.append((points, faces, _solid_weights(points, limbs[i], owners[i], bones, parents)))
    weights = np.vstack([shares for *_, shares in meshes])
    if not is_flesh.all():
        firsts = np.cumsum([0, *(len(points) for points, *_ in meshes)])
        faces = np.vstack([mesh[1] + first for mesh, first in zip(meshes, firsts, strict=False)])
        shape, welded = make_shape(np.vstack([points for points, *_ in meshes]), faces)
        weights = weights[np.unique(welded, return_index=True)[1]]
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    pivots = np.array([limb.start if limb.pivot is None else limb.pivot for limb in bones])
    skeleton = Skeleton(parents, pivots, weights, np.tile(np.eye(3, 4), (1, len(bones), 1, 1)))
    return Individual(name, (shape,), ("rest",), matched=True, skeleton=skeleton)
