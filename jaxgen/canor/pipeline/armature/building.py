"""The armature of some blobs, in a model's frame."""

import numpy as np
from jaxtyping import Float, Int

from jaxgen.canor.model import people
from jaxgen.canor.pipeline.armature import growing, naming
from jaxgen.canor.pipeline.armature.bones import TRUNK, Armature, kind_of
from jaxgen.canor.pipeline.armature.growing import Regions
from jaxgen.canor.pipeline.armature.symmetry import MIRROR
from jaxgen.geometry.kinematics import accumulate, ancestry
from jaxgen.mesh.surface import Shape

PREFIX = "mixamorig:"

_LIMBS = ("arm.L", "arm.R", "leg.L", "leg.R")
_PERSONS_LIMBS = (*[TRUNK] * 4, "head", "head", *(limb for limb in _LIMBS for _ in range(4)))
_SHARES = np.array([0, 0.3, 0.6, 1])  # Of the way from a joint to the middle of the body nearby.
_NEARBY, _LEAST_THIGH = 12, 2e-3  # Samples; and a share of the surface.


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


def _tree(blobs: Regions, groups: np.ndarray) -> tuple[Regions, np.ndarray, np.ndarray, list[str]]:
    """The bones' regions in order, the bone of each blob, and the bones' parents and limbs."""
    regions = blobs.joined(groups := np.unique(groups, return_inverse=True)[1])
    bulk = regions.masses * regions.radii * np.where(regions.sides, 1e-6, 1)
    hips = naming.hips_of(regions, growing.parents_of(regions, int(bulk.argmax())))
    places = np.argsort(_order(regions, growing.parents_of(regions, hips)))
    regions = regions.joined(places)
    parents = growing.parents_of(regions, 0)
    return regions, places[groups], parents, naming.limbs_of(regions, parents)


def _thigh(blobs: Regions, own: np.ndarray) -> np.ndarray:
    """The blobs for an upper bone, of a leg that has one bone: its higher ones, or the next up."""
    heights, usable = blobs.centres[:, 1], blobs.masses > _LEAST_THIGH
    rows = np.flatnonzero(own & usable)
    if len(rows) and np.ptp(heights[rows]) > blobs.radii[rows].mean():
        return own & (heights > (heights[rows].min() + heights[rows].max()) / 2)
    side = np.sign(blobs.centres[own, 0].mean())
    above = ~own & usable & (blobs.sides == side) & (heights > heights[own].max())
    seams = blobs.seams[own].sum(axis=0) / blobs.seams[own][:, ~own].sum() * above
    return seams >= max(seams.max(), 0.2)


def _regrouped(
    blobs: Regions, bones: np.ndarray, parents: np.ndarray, limbs: list[str]
) -> np.ndarray:
    """Every leg gets a knee if its blobs allow, and horns and dewlaps join the head or the neck."""
    groups, centres = bones.copy(), blobs.joined(bones).centres
    head = [bone for bone, limb in enumerate(limbs) if limb == "head"]
    for bone, limb in enumerate(limbs):
        strays = kind_of(limb) == "jaw" and parents[limbs.index(limb)] != head[-1]
        if strays or (kind_of(limb) == "crest" and parents[limbs.index(limb)] in head):
            groups[bones == bone] = head[
                np.linalg.norm(centres[head] - centres[bone], axis=1).argmin()
            ]
        elif kind_of(limb) == "leg" and limbs.count(limb) == 1:
            if blobs.twins is None or limb.endswith(".L"):
                groups[thigh := _thigh(blobs, bones == bone)] = len(limbs) + 2 * bone
            if blobs.twins is not None and limb.endswith(".L"):
                groups[blobs.twins[thigh]] = len(limbs) + 2 * bone + 1
    return groups


def grown(shape: Shape, blobs: Regions) -> Armature:
    """For any body, with no knowledge of its plan."""
    regions, bones, parents, limbs = _tree(blobs, growing.bones_of(blobs))
    for _ in range(2):  # A new thigh may show that a bone is no part of a leg.
        regions, bones, parents, limbs = _tree(blobs, _regrouped(blobs, bones, parents, limbs))
    ends = _finished(shape, regions, parents, growing.joints_of(regions, parents))
    return Armature(
        tuple(naming.names_of(regions, parents, limbs)), tuple(limbs), parents, *ends, bones
    )


def persons(shape: Shape, blobs: Regions, joints: Float[np.ndarray, "blobs 3"]) -> Armature:
    """Mixamo's bones, at the `joints` that a model of people found."""
    regions, parents = blobs.joined(people.BONE_OF_BLOB), np.array(people.PARENTS)
    _, joints, tips = _finished(shape, regions, parents, joints[: len(parents)].astype(float))
    names, twins = tuple(PREFIX + name for name in people.BONES), np.array(people.TWINS)
    return Armature(names, _PERSONS_LIMBS, parents, twins, joints, tips, people.BONE_OF_BLOB)
