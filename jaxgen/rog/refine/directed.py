"""Fit a directed clip to its feet, hands and seat, and out of what is round it.

It is the clean-up's solver with other costs, and with the object's path given.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxgen.geometry.fields import Field, distance_and_slope
from jaxgen.geometry.rotations import Vectors, cross, norm, rotate
from jaxgen.rog.body.anatomy import Anatomy
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import LEG_POINTS, SPHERE_RADII, SPHERES, Poses, feet_of, lean, mix
from jaxgen.rog.body.skeleton import FPS, HANDS, JOINTS, PARENTS, RADII, TOES, WRISTS
from jaxgen.rog.body.tracks import outward
from jaxgen.rog.refine.costs import Term
from jaxgen.rog.refine.equations import downhill, jointly, separately, through
from jaxgen.rog.refine.inverse_kinematics import Extra, energy_penalty, gathered
from jaxgen.rog.refine.linkage import BODY, UNKNOWNS, XYZ, Linkage, Stance, angles, places
from jaxgen.rog.refine.penalties import Penalty, at_least, at_most, local, squares

BOXES = 10
"""The obstacles nearest the person that each frame knows."""

# Each is the error that costs 1 a frame, in metres, radians and seconds.
_PLANTED, _SLIDING, _SWINGING, _ANKLE, _HAND, _PALM = 0.003, 0.0008, 0.02, 0.025, 0.004, 0.35
_INSIDE, _FLOOR, _LIMITS, _LEANING, _JOLT, _CHANGE = 0.012, 0.005, 0.04, 0.03, 8.0, 3.0
_FREE_LEAN, _STRAIGHTEST, _GRAZING = 0.16, 0.08, 0.03
_SCHEDULE = np.array(
    [[5, 0.06, 30], [3, 0.04, 15], [2, 0.03, 8], [1, 0.02, 4], [1, 0.01, 2], [1, 0.01, 2]], "f4"
)
"""For each step: the slack on tolerances, the reach of one-sided costs, and the damping."""

_LOWEST = np.array(
    [0.09, 0, 0, *[0.1, 0.06, 0.06], 0.1, 0.05, 0.05, 0.1, 0.028, 0.028, *[0.03] * 12], "f4"
)
_POINTS = np.vstack([SPHERES, LEG_POINTS[1::4], np.eye(JOINTS)[HANDS]]).astype(np.float32)
_ENDS = np.array([np.flatnonzero(row)[-1] for row in _POINTS])
_RADII = np.r_[SPHERE_RADII, np.take(RADII, _ENDS[len(SPHERES) :])].astype(np.float32)
_ARMS = np.array([np.isin(_ENDS, (18 + side, 20 + side, 22 + side)) for side in (0, 1)], "f4").T
_FISTS = _ARMS * (_POINTS[:, 20:].sum(axis=1, keepdims=True) > 0.5)
_DOWN = np.array([0, -1, 0], np.float32)


class Aims(NamedTuple):
    """In the world's frame. `grip` and `balanced` run from 0 to 1.

    `firm` is the metres by which the pelvis may stray. A box is its centre, its half sides, its
    yaw, and whether it stops even an arm that reaches for something.
    """

    feet: Float[Any, "3 4 time"]
    planted: Float[Any, "2 time"]
    hands: Float[Any, "3 2 time"]
    palms: Float[Any, "3 2 time"]
    grip: Float[Any, "2 time"]
    firm: Float[Any, " time"]
    balanced: Float[Any, " time"]
    boxes: Float[Any, "8 boxes time"]


def box_distances(
    boxes: Float[Array, "8 boxes time"], points: Vectors
) -> Float[Array, "points boxes time"]:
    """Signed distances from (3, points, time)."""
    beyond = jnp.abs(outward(-boxes[6], points[:, :, None] - boxes[:3, None])) - boxes[3:6, None]
    return norm(jnp.maximum(beyond, 0)) + jnp.minimum(
        jnp.maximum(jnp.maximum(*beyond[:2]), beyond[2]), 0
    )


def intrusion(boxes: Float[Array, "8 boxes time"], joints: Float[Array, "3 24 time"]) -> Array:
    """An energy: the squared depths of the joints in the boxes, with a hand's breadth to spare."""
    return jnp.square(jnp.minimum(box_distances(boxes, joints) - 0.05, 0) / 0.1).sum()


def _solidity(stance: Stance, aims: Aims, field: Field, slack: Array, reach: Array) -> Term:
    centres, poses = mix(_POINTS, stance.joints), stance.poses
    reaching, holding = (jnp.minimum(4 * rows @ aims.grip, 1) for rows in (_ARMS, _FISTS))

    def nearest(points: Vectors) -> Array:
        passed = reaching[:, None] * (1 - aims.boxes[7])
        return (box_distances(aims.boxes, points) + passed).min(axis=1)

    gaps, pull_back = jax.vjp(nearest, centres)
    own, slopes = distance_and_slope(field, poses.to_object(centres))
    own, slopes = own + holding, rotate(poses.object_rotation[:, None], slopes)
    normals = jnp.where(own < gaps, slopes, pull_back(jnp.ones_like(gaps))[0])
    # What is deep inside is pushed no harder than what is a little way in.
    gaps = jnp.maximum(jnp.minimum(own, gaps), _RADII[:, None] - 0.08)
    penalty = at_least(gaps, _RADII[:, None], (slack * _INSIDE) ** -2, reach=reach)
    return Term(places(centres, normals, BODY[np.take(PARENTS, _ENDS)]), penalty)


def _on_joints(joints: Array, first: Array, aims: Aims, slack: Array, reach: Array) -> Penalty:
    def among(start: int, penalty: Penalty) -> Penalty:
        return jnp.pad(
            penalty, [(0, 0), (0, 0), (start, JOINTS - start - penalty.shape[2]), (0, 0)]
        )

    strayed, planted = feet_of(joints) - aims.feet, aims.planted
    stays = planted[:, 1:] * planted[:, :-1] / (slack * _SLIDING) ** 2
    toes = squares(strayed[:, 2:], jnp.where(planted > 0, slack * _PLANTED, _SWINGING) ** -2)
    above = at_least(joints[2], _LOWEST[:, None], (slack * _FLOOR) ** -2, reach=reach)
    return (
        squares(joints - first, (FPS**2 / _JOLT) ** 2, order=2)
        + squares(joints, (FPS**2 / (5 * _JOLT)) ** 2, order=2)
        + above[:, None] * XYZ[2, :, None]
        + among(0, squares((joints - first)[:, :1], aims.firm**-2))
        + among(7, squares(strayed[:, :2], _ANKLE**-2))
        + among(TOES.start, toes + squares(strayed[:, 2:], stays, order=1))
        + among(
            HANDS.start, squares(joints[:, HANDS] - aims.hands, (aims.grip / slack / _HAND) ** 2)
        )
    )


def fit_directed(
    start: Poses, aims: Aims, field: Field, anatomy: Anatomy, extra: Extra | None = None
) -> tuple[Poses, Float[Array, " time"]]:
    """The poses near `start` that best meet the aims, at 30 frames a second; and in each frame the
    least distance from the bones of the legs to the object, whose `field` it is. A joint of the
    trunk or legs that more than grazes a box counts too."""
    frames = len(aims.firm)
    linkage = Linkage(start, anatomy, jnp.zeros((3, 1)), jnp.zeros(frames))
    first, precision = kinematics(start, anatomy.rest)[0], linkage.precision()
    low, high = linkage.bounds(knees=_STRAIGHTEST)

    def improve(state: tuple[Array, Array], settings: Array) -> tuple[tuple[Array, Array], None]:
        (changes, felt), (slack, reach, damping) = state, settings
        stance = linkage.at(changes)
        on_joints = _on_joints(joints := stance.joints, first, aims, slack, reach)
        if extra is not None:
            slope, curvature = FPS * energy_penalty(extra, stance)[:2, :, :JOINTS]
            on_joints += local(slope, felt := jnp.maximum(curvature, felt / 2))
        palms = rotate(stance.rotations[:, WRISTS], jnp.asarray(_DOWN))
        turning = angles(cross(palms[:, None], XYZ[:, :, None]), BODY[HANDS])
        by_frame = [
            _solidity(stance, aims, field, slack, reach),
            Term(turning, squares(palms - aims.palms, (aims.grip / _PALM) ** 2)),
        ]
        leaning, pull_back = jax.vjp(lean, joints)
        tilts = stance.jacobian(places(joints, pull_back(jnp.ones_like(leaning))[0], BODY))
        balance = at_most(leaning, _FREE_LEAN, aims.balanced / (slack * _LEANING) ** 2, reach=reach)
        weight = (slack * _LIMITS) ** -2
        limits = at_least(changes, low, weight, reach=3 * reach)
        limits += at_most(changes, high, weight, reach=3 * reach)
        by_joint = Term(places(joints[:, None], XYZ[:, :, None], BODY), on_joints)
        change = squares(changes, 1.0) + squares(changes, (FPS / _CHANGE) ** 2, order=1)
        step = downhill([
            gathered(stance, [by_joint], bands=3),
            gathered(stance, by_frame, bands=1),
            through(tilts.sum(axis=1, keepdims=True), balance[:, None], bands=1),
            separately(limits + local(jnp.zeros_like(changes), damping)),
            jointly(precision, change),
        ])  # fmt: skip
        return (changes + step / jnp.sqrt(1 + (step**2).sum(axis=0).max() / 1.5**2), felt), None

    state = jnp.zeros((UNKNOWNS, frames)), jnp.zeros((3, JOINTS, frames))
    stance = linkage.at(jax.lax.scan(improve, state, jnp.asarray(_SCHEDULE))[0][0])
    legs = stance.poses.to_object(mix(LEG_POINTS, stance.joints))
    boxed = box_distances(aims.boxes, stance.joints[:, :16]).min(axis=(0, 1)) + _GRAZING
    return stance.poses, jnp.minimum(distance_and_slope(field, legs)[0].min(axis=0), boxed)
