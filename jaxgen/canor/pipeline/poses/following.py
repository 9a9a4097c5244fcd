"""Bend a rig's limbs to follow what was moved. No bone changes its length."""

import jax
import numpy as np
from jaxtyping import Bool, Float

from jaxgen.canor.model.blobs import Blobs, Pose, fields_of
from jaxgen.canor.pipeline.armature.bones import TRUNK, Armature
from jaxgen.canor.pipeline.poses.inward import inward
from jaxgen.canor.pipeline.rig import Rig
from jaxgen.canor.refine.reach import Goals, reach
from jaxgen.canor.refine.tree import JointSprings
from jaxgen.checks import check_shapes
from jaxgen.geometry.kinematics import accumulate
from jaxgen.geometry.transforms import about, apply

_STIFF = 1e-5
_MET = 3e-3  # A goal that is missed by less, in a model's frame, is met exactly.
_HINT = 0.3  # Radians by which a straight knee or elbow starts to bend its own way.
_FOLDS = {"Leg": (1, 0, 0), "LeftForeArm": (0, -1, 0), "RightForeArm": (0, 1, 0)}
_STIFFER = ("Shoulder", "Hand", "Foot", "ToeBase")

_reach = jax.jit(reach)


def _hints(armature: Armature, free: np.ndarray, bends: np.ndarray) -> np.ndarray:
    """A straight limb could fold any way. A person's knee folds back, and an elbow forward."""
    hints = np.tile(np.eye(3), (len(bends), 1, 1))
    straight = free & (np.trace(bends, axis1=1, axis2=2) > 1 + 2 * np.cos(_HINT))
    for bone in np.flatnonzero(straight & armature.is_person):
        name = armature.names[bone]
        for ending, axis in _FOLDS.items():
            if name.endswith(ending) and not name.endswith("UpLeg"):
                hints[bone] = about(np.array(axis, float), _HINT)
    return hints


def _bends(armature: Armature, turns: np.ndarray) -> Float[np.ndarray, "bones 3 3"]:
    return np.concatenate([turns[:1], (turns[armature.parents].mT @ turns)[1:]])


def _solved(
    rig: Rig,
    like: Blobs,
    bends: np.ndarray,
    root: np.ndarray,
    free: np.ndarray,
    goals: tuple[np.ndarray, np.ndarray, np.ndarray],
    *,
    turned: np.ndarray,
    travels: bool,
) -> Blobs:
    """In the model's frame. `goals` are a rest point, its place and its strength for each blob."""
    rest, armature, tree = inward(rig)
    bones, count = armature.bone_of_blob, len(rig.names)
    wanted = accumulate(armature.parents, np.matmul, bends)[bones]
    hinted = accumulate(
        armature.parents, np.matmul, bends @ _hints(armature, free & ~turned, bends)
    )
    turns = np.where(turned[bones, None, None], wanted, hinted[bones])
    position = root + np.einsum("kab,kb->ka", turns, rest.position - tree.joints)
    stiffness = [_STIFF * (30 if name.endswith(_STIFFER) else 1) for name in armature.names]
    held = JointSprings(wanted, np.array(stiffness)[bones], free[bones], np.array(travels))
    start, aims = Pose(position, turns @ rest.rotation), Goals(goals[0], np.eye(count), *goals[1:])
    arrays = jax.tree.map(lambda x: x.astype("f4") if x.dtype == float else x, (start, held, aims))
    return rig.frame.pose_outward(_reach(tree, rest, *arrays, turned[bones] & tree.hinged), like)


def _turns(rig: Rig, blobs: Blobs) -> np.ndarray:
    """Each blob's, in the model's frame."""
    return rig.frame.turn @ blobs.rotation @ rig.rest.rotation.mT @ rig.frame.turn.T


def follow(
    rig: Rig, blobs: Blobs, placed: Bool[np.ndarray, " blobs"], turned: Bool[np.ndarray, " blobs"]
) -> Blobs:
    """Keep the `placed` positions and the `turned` rotations, and move what hangs from them along.

    A placed blob bends its own limb, as far as that reaches. One of the trunk moves the whole body.
    """
    placed, turned = np.asarray(placed, bool), np.asarray(turned, bool)
    masks: dict = {"placed": (placed, "blobs"), "turned": (turned, "blobs")}
    check_shapes(fields_of("blobs", blobs, Blobs) | masks, blobs=len(rig.names))
    if all(map(np.array_equal, blobs[:2], rig.rest[:2])) or not (placed | turned).any():
        return blobs
    rest, armature, _ = inward(rig)
    bones, above, of_blobs = armature.bone_of_blob, armature.parents, _turns(rig, blobs)
    turns, set_bones = of_blobs[armature.leads], np.isin(range(len(above)), bones[turned])
    turns[bones[turned]] = of_blobs[turned]
    bends = _bends(armature, turns)
    for bone in range(1, len(above)):  # A bone keeps its bend, unless it or its parent was set.
        bends[bone] = np.eye(3) if set_bones[above[bone]] else bends[bone]
        if set_bones[bone]:
            bends[bone] = turns[above[bone]].T @ turns[bone]
        turns[bone] = turns[above[bone]] @ bends[bone]

    trunk, moved = np.array(armature.limbs) == TRUNK, np.unique(bones[placed])
    chains = [armature.chain(bone) for bone in moved if not trunk[bone] or trunk[moved].sum() > 1]
    free = np.any([set_bones, *chains], axis=0)
    goals = rest.position, rig.frame.inward(blobs.position), placed * 1.0
    lead = armature.leads[0]
    root = goals[1][lead] + turns[0] @ (armature.joints[0] - rest.position[lead])
    if not placed[lead] and turned[lead]:
        root = goals[1][lead] + armature.joints[0] - rest.position[lead]
    result = _solved(
        rig, blobs, bends, root, free, goals, turned=set_bones, travels=trunk[moved].any()
    )
    met = placed & (
        np.linalg.norm(result.position - blobs.position, axis=1) * rig.frame.scale < _MET
    )
    same = turned & (np.abs(result.rotation - blobs.rotation).max(axis=(1, 2)) < 10 * _MET)
    return result._replace(
        position=np.where(met[:, None], blobs.position, result.position),
        rotation=np.where(same[:, None, None], blobs.rotation, result.rotation),
    )


def pulled(
    rig: Rig, blobs: Blobs, grips: dict[int, tuple[np.ndarray, np.ndarray]], pins: set[int]
) -> Blobs:
    """Take each gripped bone's point, which is given at rest, to its place. Only their limbs bend.

    The bones in `pins` stay as they are in `blobs`. A grip on the root moves the whole body.
    """
    (rest, armature, _), frame = inward(rig), rig.frame
    points, places = rest.position.copy(), frame.inward(blobs.position)
    bones = np.arange(len(armature.names))
    pinned, free = np.isin(bones, [*pins - grips.keys()]), np.zeros(len(bones), bool)
    strength = 3.0 * np.isin(range(len(points)), armature.leads[pinned])
    # The end of a short limb stays at its tip, and may turn. Else the limb could not bend.
    short = pinned & np.array([armature.chain(bone).sum() < 3 for bone in bones.tolist()])
    turns, joints = rig.bones(blobs)
    tips = joints + apply(turns, rig.armature.tips - rig.armature.joints)
    ends = armature.leads[short]
    points[ends], places[ends] = armature.tips[short], frame.inward(tips[short])
    for bone, (point, place) in grips.items():
        lead = armature.leads[bone]
        points[lead], places[lead], strength[lead] = frame.inward(point), frame.inward(place), 1
        free |= armature.chain(bone) & (bones > 0)
    for bone in np.flatnonzero(pinned & ((armature.above @ free) | (0 in grips))).tolist():
        free |= armature.chain(bone) & (bones > 0)
    bends = _bends(armature, _turns(rig, blobs)[armature.leads])
    root, goals = frame.inward(joints[0]), (points, places, strength)
    return _solved(rig, blobs, bends, root, free, goals, turned=pinned & ~short, travels=0 in grips)
