"""A person and an object as one mechanism: its unknowns, and how they move its points.

The unknowns are changes from a starting motion. A frame has a turn about each axis in `_AXES`, the
pelvis's shift, and the object's shift and turn. Each moves some links rigidly, so its effect is a
screw, and an entry of the Jacobian is the product of a screw and a wrench.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxgen.geometry.kinematics import ancestry
from jaxgen.geometry.rotations import Vectors, cross, from_turn, multiply, rotate
from jaxgen.rog.body.anatomy import Anatomy
from jaxgen.rog.body.kinematics import Rotations, kinematics, spin_of_turn
from jaxgen.rog.body.poses import TURNING, Joints, Poses, feet_of
from jaxgen.rog.body.skeleton import JOINTS, NAMES, PARENTS
from jaxgen.rog.refine.banded import inverse_factor

# The solver's work grows with the cube of their count. The axes left out move no joint, hardly
# turn in people, or do what a neighbour's does.
_AXES = {
    "pelvis": "xyz", "hip": "xyz", "knee": "x", "ankle": "xy", "spine1": "xyz", "spine2": "x",
    "collar": "yz", "shoulder": "xyz", "elbow": "xy", "wrist": "xyz",
}  # fmt: skip
_FREE = np.array([[a in _AXES.get(n.split("_")[-1], "") for n in NAMES[:TURNING]] for a in "xyz"])
_AXIS, _JOINT = np.nonzero(_FREE)
_SHIFT, _TURN = 0.05, 0.1  # The metres and radians of the object's that count as one deviation.

TURNS = len(_JOINT)
UNKNOWNS = TURNS + 9
XYZ = np.eye(3, dtype=np.float32)[:, :, None]
"""The three axes, as (3, 3, time)."""

BODY = np.hstack([ancestry(PARENTS)[:, _JOINT], np.tile(np.repeat([1, 0, 0], 3), (JOINTS, 1))])
"""Row j is 1 for the unknowns that move the link which hangs from joint j."""

OBJECT = (np.arange(UNKNOWNS) >= TURNS + 3).astype(float)

Changes = Float[Array, "unknowns time"]


class Gauges(NamedTuple):
    """Numbers that change as a link moves: by `force` . shift + `torque` . spin, about the origin.

    `moved` is the link's row of `BODY`, or `OBJECT`, or their difference for a number that is
    measured in the object's frame.
    """

    force: Float[Array, "3 gauges time"]
    torque: Float[Array, "3 gauges time"]
    moved: Float[np.ndarray, "gauges unknowns"]


def _gauges(force: ArrayLike, torque: Vectors, moved: np.ndarray) -> Gauges:
    rows = np.broadcast_to(moved, (*torque.shape[1:-1], UNKNOWNS)).reshape(-1, UNKNOWNS)
    flat = (part.reshape(3, len(rows), -1) for part in jnp.broadcast_arrays(force, torque))
    return Gauges(next(flat), next(flat), rows.astype(np.float32))


def places(points: Vectors, directions: Vectors, moved: np.ndarray) -> Gauges:
    """How far points lie along directions. Their middle axes broadcast, and are flattened."""
    return _gauges(directions, cross(points, directions), moved)


def angles(axes: Vectors, moved: np.ndarray) -> Gauges:
    """How far links have spun about axes."""
    return _gauges(0.0, axes, moved)


class Stance(NamedTuple):
    """The mechanism at some changes. A screw is the origin's velocity, and then the spin."""

    poses: Poses
    joints: Joints
    rotations: Rotations
    screws: Float[Array, "time 6 unknowns"]

    def jacobian(self, *gauges: Gauges) -> Float[Array, "time gauges unknowns"]:
        wrenches = jnp.hstack([jnp.vstack([each.force, each.torque]) for each in gauges])
        products = jnp.matmul(wrenches.T, self.screws, precision="highest")
        return products * np.vstack([each.moved for each in gauges])


class Linkage(NamedTuple):
    """The object turns about its point `centre`, and moves by the share `loose` of its changes."""

    start: Poses
    anatomy: Anatomy
    centre: Float[Array, "3 1"]
    loose: Float[Array, " time"]

    @classmethod
    def standing(
        cls, poses: Poses, anatomy: Anatomy, *, feet: Vectors, centre: Vectors, loose: Array
    ) -> "Linkage":
        """Start with the body over `feet`, and with the axes that stay fixed within their range."""
        bends = jnp.where(_FREE[:, 1:, None], poses.bends, jnp.clip(poses.bends, *anatomy.limits))
        poses = poses._replace(bends=bends)
        shift = (feet - feet_of(kinematics(poses, anatomy.rest)[0])).mean(axis=1)
        return cls(poses._replace(root=poses.root + shift), anatomy, centre, loose)

    def precision(self) -> Float[Array, "unknowns unknowns"]:
        """The inverse covariance of the changes. The pelvis's shift is free."""
        synergies = self.anatomy.postures[np.flatnonzero(_FREE)]
        factor = inverse_factor(jnp.matmul(synergies, synergies.T, precision="highest"))
        rest = np.diag(np.repeat([0, _SHIFT**-2, _TURN**-2], [TURNS + 3, 3, 3]))
        return jnp.pad(jnp.matmul(factor.T, factor, precision="highest"), (0, 9)) + rest

    def bounds(self, *, knees: float | None = None) -> list[Changes]:
        """The least and the greatest changes that keep the joints in their range.

        Given the least bend of the `knees`, every other range is widened to hold the start.
        """

        def bound(limit: ArrayLike, none: float) -> Changes:
            room = jnp.pad(limit - self.start.bends, ((0, 0), (1, 0), (0, 0)), constant_values=none)
            return jnp.pad(room[_AXIS, _JOINT], ((0, 9), (0, 0)), constant_values=none)

        low, high = map(jnp.asarray, self.anatomy.limits)
        if knees is not None:
            low = jnp.minimum(low, self.start.bends).at[0, 3:5].set(knees)
            high = jnp.maximum(high, self.start.bends)
        return list(map(bound, (low, high), (-1e3, 1e3)))

    def at(self, changes: Changes) -> Stance:
        start, (root, shift, turn) = self.start, jnp.split(changes[TURNS:], 3)
        rows = np.cumsum(_FREE).reshape(_FREE.shape) - 1
        turns = jnp.where(_FREE[..., None], changes[rows], 0)
        pivot = start.to_world(self.centre[..., None])[:, 0] + self.loose * shift
        turned = multiply(start.object_rotation, from_turn(self.loose * turn))
        poses = Poses(
            root=start.root + root,
            heading=multiply(start.heading, from_turn(turns[:, 0])),
            bends=start.bends + turns[:, 1:],
            object_position=pivot - rotate(turned, self.centre),
            object_rotation=turned,
        )
        joints, rotations = kinematics(poses, self.anatomy.rest)

        own = jnp.hstack([turns[:, :1], poses.bends])[:, _JOINT]
        spins = rotate(rotations[:, _JOINT], spin_of_turn(XYZ[:, _AXIS], own))
        tilts = self.loose * rotate(turned[:, None], spin_of_turn(XYZ, self.loose * turn[:, None]))
        still = jnp.zeros_like(tilts)
        shifts = cross(joints[:, _JOINT], spins), still + XYZ, self.loose * XYZ
        velocities = jnp.hstack([*shifts, cross(pivot[:, None], tilts)])
        screws = jnp.vstack([velocities, jnp.hstack([spins, still, still, tilts])])
        return Stance(poses, joints, rotations, screws.transpose(2, 0, 1))
