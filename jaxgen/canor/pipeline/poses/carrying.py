"""Carry a pose from one individual to another of its body plan. Turns are in the models' frames."""

import functools
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from jaxgen.canor.model.blobs import Blobs, Pose
from jaxgen.canor.pipeline.armature.bones import Armature, kind_of
from jaxgen.canor.pipeline.frame import nearest_rotation
from jaxgen.canor.pipeline.poses.inward import inward, skinned
from jaxgen.canor.pipeline.rig import FIT_POINTS, Rig
from jaxgen.errors import InputError, require
from jaxgen.geometry.kinematics import accumulate
from jaxgen.geometry.transforms import apply
from jaxgen.mesh.parts import unit

_BLUR = 0.12  # Of a limb's length: how far along it the bones lie that one bone follows.


class Pairing(NamedTuple):
    """Each bone of a rig turns as a mix of the other rig's blobs, after a fixed `alignment`."""

    mix: Float[np.ndarray, "bones other_blobs"]
    alignment: Float[np.ndarray, "bones 3 3"]
    legs: list[tuple[str, str]]
    """A leg of the rig, and the other's that it follows."""


def body_plan(armature: Armature) -> str:
    if armature.is_person:
        return "a person"
    if len(armature.limbs_of("wing")) > 1:
        return "a winged creature"
    legs = len(armature.limbs_of("leg"))
    return (
        f"a creature with {'no' if legs < 2 else 'over four' if legs > 5 else legs // 2 * 2} legs"
    )


def _names_parts(origin: Rig, rig: Rig) -> bool:
    """Whether a blob is the same part in both."""
    if origin.model is None or rig.model is None or rig.model.config.encoder.any_body:
        return False
    return np.array_equal(*jax.tree.leaves([origin.model.statistics, rig.model.statistics]))


def _masses(rig: Rig) -> Float[np.ndarray, " blobs"]:
    return skinned(rig, FIT_POINTS).weights.mean(axis=0) + 1e-6


def _limb_pairs(ours: Armature, theirs: Armature, kind: str) -> list[tuple[str, str]]:
    """On each side, from the back."""

    def ordered(armature: Armature, side: str) -> list[str]:
        limbs = [limb for limb in armature.limbs_of(kind) if limb.partition(".")[2] == side]
        return sorted(limbs, key=lambda limb: armature.tips[armature.bones_of(limb), 2].mean())

    sides = (zip(ordered(ours, x), ordered(theirs, x), strict=False) for x in ("", "L", "R"))
    return [pair for side in sides for pair in side]


def _along(armature: Armature, limb: str) -> tuple[np.ndarray, np.ndarray]:
    """A limb's bones, and the share of its length at which the middle of each lies."""
    bones, joints = armature.bones_of(limb), armature.joints
    steps = np.linalg.norm(joints - joints[np.maximum(armature.parents, 0)], axis=1)
    starts = accumulate(armature.parents, np.add, steps)[bones]
    starts, lengths = starts - starts[0], np.linalg.norm(armature.tips - joints, axis=1)[bones]
    return bones, (starts + lengths / 2) / (starts + lengths + 1e-9).max()


def _turn_between(start: np.ndarray, end: np.ndarray) -> Float[np.ndarray, "3 3"]:
    return Rotation.align_vectors(unit(end), unit(start))[0].as_matrix()


def _alignment(ours: Armature, theirs: Armature) -> Float[np.ndarray, "bones 3 3"]:
    """Arms and wings may rest spread or hanging, so they are first turned to lie as the other's."""
    alignment = np.tile(np.eye(3), (len(ours.names), 1, 1))
    for limb, other in (*_limb_pairs(ours, theirs, "arm"), *_limb_pairs(ours, theirs, "wing")):
        both = [(x, x.bones_of(name)) for x, name in ((ours, limb), (theirs, other))]
        own = both[0][1]
        if ours.is_person and theirs.is_person:  # The upper arm, and then the forearm and the hand.
            for bone in (1, 2):
                ways = (x.tips[bones[bone]] - x.joints[bones[bone]] for x, bones in both)
                alignment[own[bone:]] = _turn_between(*ways)
        else:
            ways = (x.tips[bones].mean(axis=0) - x.joints[bones[0]] for x, bones in both)
            alignment[own] = _turn_between(*ways)
    return alignment


@functools.lru_cache(maxsize=4)
def pairing(origin: Rig, rig: Rig) -> Pairing:
    """By the blobs if one model names them, and otherwise limb by limb."""
    ours, theirs = inward(rig).armature, inward(origin).armature
    alignment, legs = _alignment(ours, theirs), _limb_pairs(ours, theirs, "leg")
    if _names_parts(origin, rig):
        own = np.equal.outer(range(len(ours.names)), ours.bone_of_blob)
        same = ours.is_person or body_plan(ours) == body_plan(theirs)
        return Pairing(own * _masses(rig), alignment, legs * same)
    plans = body_plan(theirs), body_plan(ours)
    require(
        plans[0] == plans[1],
        "it is {}, and the rig is {}; give one of that body plan, with no props".format(*plans),
    )
    mix = np.zeros((len(ours.names), len(theirs.names)))
    for kind in dict.fromkeys(map(kind_of, ours.limbs)):
        for limb, other in _limb_pairs(ours, theirs, kind):
            (bones, places), (others, spots) = _along(ours, limb), _along(theirs, other)
            gaps = np.square((places[:, None] - spots) / _BLUR)
            mix[np.ix_(bones, others)] = np.exp(gaps.min(axis=1, keepdims=True) - gaps)
    for bone in np.flatnonzero(~mix.any(axis=1)):  # A limb that the other lacks rides along.
        mix[bone], alignment[bone] = mix[ours.parents[bone]], alignment[ours.parents[bone]]
    return Pairing(mix[:, theirs.bone_of_blob] * _masses(origin), alignment, legs)


def carried(origin: Rig, poses: Pose, rig: Rig, ratio: float = 1.0) -> Pose:
    """Poses of `origin`, with any leading axes, on `rig`. The root travels `ratio` times as far."""
    (rest, armature, tree), (start, other, _) = inward(rig), inward(origin)
    mix, alignment, _ = pairing(origin, rig)
    theirs, lead = poses.rotation @ start.rotation.mT, other.leads[0]
    turns = nearest_rotation(np.einsum("bk,...kij->...bij", mix, theirs)) @ alignment
    arm = other.joints[0] - start.position[lead]
    way = poses.position[..., lead, :] + apply(theirs[..., lead, :, :], arm) - other.joints[0]
    spans = armature.joints - armature.joints[np.maximum(armature.parents, 0)]
    joints = armature.above @ apply(turns[..., armature.parents, :, :], spans)
    joints += (armature.joints[0] + ratio * way)[..., None, :]
    turns, joints = turns[..., armature.bone_of_blob, :, :], joints[..., armature.bone_of_blob, :]
    position = joints + apply(turns, rest.position - tree.joints)
    return Pose(np.float32(position), np.float32(turns @ rest.rotation))


def carry_pose(origin: Rig, blobs: Blobs, rig: Rig) -> Blobs:
    """A pose of `origin` on another individual: each part turns alike, and joints stay whole."""
    if origin.model is None or rig.model is None:
        raise InputError("blobs fitted to one mesh alone name no parts; rig both with one `model`")
    pose = rig.frame.pose_outward(carried(origin, origin.frame.pose_inward(blobs), rig), rig.rest)
    if _names_parts(origin, rig):
        return pose._replace(scale=rig.rest.scale * blobs.scale / origin.rest.scale)
    return pose
