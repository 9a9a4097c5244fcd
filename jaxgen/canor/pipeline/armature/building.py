"""The armature of some blobs, in a model's frame."""

import numpy as np
from jaxtyping import Float, Int

from jaxgen.canor.model import people
from jaxgen.canor.pipeline.armature import growing, naming
from jaxgen.canor.pipeline.armature.bones import TRUNK, Armature
from jaxgen.canor.pipeline.armature.growing import Regions
from jaxgen.canor.pipeline.armature.symmetry import MIRROR
from jaxgen.geometry.kinematics import accumulate, ancestry
from jaxgen.mesh.surface import Shape

PREFIX = "mixamorig:"

_LIMBS = ("arm.L", "arm.R", "leg.L", "leg.R")
_PERSONS_LIMBS = (*[TRUNK] * 4, "head", "head", *(limb for limb in _LIMBS for _ in range(4)))
_SHARES = np.array([0, 0.3, 0.6, 1])  # Of the way from a joint to the middle of the body nearby.
_NEARBY = 12


def _inside(shape: Shape, regions: Regions, joints: np.ndarray) -> Float[np.ndarray, "bones 3"]:
    """Each joint that is outside, moved in as little as will do. In a sheet there is no inside."""
    gaps = np.square(joints[:, None] - regions.middles).sum(axis=2)
    nearby = regions.middles[np.argpartition(gaps, _NEARBY, axis=1)[:, :_NEARBY]]
    if regions.twins is not None:
        nearby[regions.sides == 0, :, 0] = 0
    ways = (_SHARES[:, None, None] * (nearby - joints[:, None])[:, None]).reshape(
        len(joints), -1, 3
    )
    inside = shape.contains((joints[:, None] + ways).reshape(-1, 3)).reshape(len(joints), -1)
    best = np.where(inside, np.square(ways).sum(axis=2), np.inf).argmin(axis=1)
    return joints + ways[np.arange(len(joints)), best]


def _finished(
    shape: Shape, regions: Regions, parents: np.ndarray, joints: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bones' twins, joints and tips. A bone ends where most of the body carries on from it."""
    twins = np.arange(len(parents)) if regions.twins is None else regions.twins
    if regions.twins is not None:
        joints = (joints + joints[twins] * MIRROR) / 2
    joints = _inside(shape, regions, joints)
    if regions.twins is not None:
        joints[regions.sides < 0] = (joints[twins] * MIRROR)[regions.sides < 0]
    tips, carried = growing.tips_of(regions, joints), regions.masses @ ancestry(parents)
    for child in np.argsort(carried.round(6), kind="stable")[:-1]:
        if regions.sides[child] == regions.sides[parents[child]]:
            tips[parents[child]] = joints[child]
    return twins, joints, tips


def _order(regions: Regions, parents: np.ndarray) -> Int[np.ndarray, " bones"]:
    """Outward from the root, and alike on the two sides."""
    steps = np.linalg.norm(regions.centres - regions.centres[parents], axis=1) + 1e-3
    return np.lexsort((-regions.sides, accumulate(parents, np.add, steps).round(5)))


def grown(shape: Shape, blobs: Regions) -> Armature:
    """For any body, with no knowledge of its plan."""
    regions = blobs.joined(groups := growing.bones_of(blobs))
    bulk = regions.masses * regions.radii * np.where(regions.sides, 1e-6, 1)
    hips = naming.hips_of(regions, growing.parents_of(regions, int(bulk.argmax())))
    places = np.argsort(_order(regions, growing.parents_of(regions, hips)))
    regions = regions.joined(places)
    parents = growing.parents_of(regions, 0)
    limbs = naming.limbs_of(regions, parents)
    ends = _finished(shape, regions, parents, growing.joints_of(regions, parents))
    return Armature(
        tuple(naming.names_of(regions, limbs)), tuple(limbs), parents, *ends, places[groups]
    )


def persons(shape: Shape, blobs: Regions, joints: Float[np.ndarray, "blobs 3"]) -> Armature:
    """Mixamo's bones, at the `joints` that a model of people found."""
    regions, parents = blobs.joined(people.BONE_OF_BLOB), np.array(people.PARENTS)
    _, joints, tips = _finished(shape, regions, parents, joints[: len(parents)].astype(float))
    names, twins = tuple(PREFIX + name for name in people.BONES), np.array(people.TWINS)
    return Armature(names, _PERSONS_LIMBS, parents, twins, joints, tips, people.BONE_OF_BLOB)
