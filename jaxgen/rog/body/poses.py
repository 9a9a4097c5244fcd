"""A person and an object over time, as arrays with components first and time last."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxgen.checks import check_shapes
from jaxgen.errors import require_type
from jaxgen.geometry.rotations import Vectors, inverse, norm
from jaxgen.rog.body import skeleton
from jaxgen.rog.body.rigid import rotate, unit
from jaxgen.rog.body.skeleton import ANKLES, JOINTS, PARENTS, TOES

TURNING = 22
"""The joints that have a rotation: all but the hands."""

FEET = (7, 8, 10, 11)
"""The ankles, then the toes."""

TOE_HEIGHT = 0.03
"""Of a planted foot's toe joint, in metres."""

HOLDS, STILL = 0.08, 0.25
"""The most metres from a holding hand to the surface, and metres a second of a planted toe."""

Joints = Float[Array, "3 24 time"]


class Poses(NamedTuple):
    """Metres, z up. `bends` are the local rotations of joints 1 to 21, as turns."""

    root: Float[Array, "3 time"]
    heading: Float[Array, "4 time"]
    bends: Float[Array, "3 21 time"]
    object_position: Float[Array, "3 time"]
    object_rotation: Float[Array, "4 time"]

    def to_world(self, points: Float[Array, "3 points #time"]) -> Float[Array, "3 points time"]:
        """Points of the object's frame, in the world's."""
        check_shapes({"points": (points, "3 points #time")}, time=self.object_position.shape[-1])
        return rotate(unit(self.object_rotation)[:, None], points) + self.object_position[:, None]

    def to_object(self, points: Float[Array, "3 points #time"]) -> Float[Array, "3 points time"]:
        """Points of the world's frame, in the object's."""
        check_shapes({"points": (points, "3 points #time")}, time=self.object_position.shape[-1])
        back = inverse(unit(self.object_rotation))[:, None]
        return rotate(back, points - self.object_position[:, None])


def check_poses(poses: Poses, **sizes: int) -> None:
    require_type("poses", poses, Poses)
    parts = zip(Poses._fields, poses, ("3", "4", "3 21", "3", "4"), strict=True)
    check_shapes({f"poses.{name}": (part, f"{rows} time") for name, part, rows in parts}, **sizes)


def mix(weights: ArrayLike, values: Float[Array, "c joints time"]) -> Float[Array, "c rows time"]:
    """Weighted sums of joints."""
    return jnp.einsum("jk,ckt->cjt", weights, values, precision="highest")


def feet_of(joints: Joints) -> Float[Array, "3 4 time"]:
    return jnp.concatenate([joints[:, ANKLES], joints[:, TOES]], axis=1)


def _capsule_spheres() -> tuple[np.ndarray, np.ndarray]:
    long_bones = ("knee", "ankle", "elbow", "wrist")
    joint, rows, radii = np.eye(JOINTS, dtype=np.float32), [], []
    for child, name in list(enumerate(skeleton.NAMES))[1:]:
        for share in (1 / 3, 2 / 3, 1) if name.endswith(long_bones) else (1,):
            rows.append(share * joint[child] + (1 - share) * joint[PARENTS[child]])
            radii.append(skeleton.RADII[child])
    skull = 1.45 * joint[skeleton.HEAD] - 0.45 * joint[PARENTS[skeleton.HEAD]]
    return np.array([*rows, skull]), np.array([*radii, skeleton.SKULL_RADIUS], np.float32)


SPHERES, SPHERE_RADII = _capsule_spheres()
"""The capsule body as spheres: `mix(SPHERES, joints)` gives their centres."""


_ALONG = (np.arange(12)[:, None, None] + 0.5) / 12
_KNEES_AND_ANKLES = np.eye(JOINTS)[[4, 5, 7, 8]], np.eye(JOINTS)[[1, 2, 4, 5]]
LEG_POINTS = (
    (_ALONG * _KNEES_AND_ANKLES[0] + (1 - _ALONG) * _KNEES_AND_ANKLES[1])
    .astype(np.float32)
    .swapaxes(0, 1)
    .reshape(-1, JOINTS)
)
"""Points every few centimetres along the bones of the legs, between which no seat can pass."""

IN_LEG = 0.012
"""Metres from such a point to an object, under which the bone counts as inside it."""


def lean(joints: Joints) -> Float[Array, " time"]:
    """The horizontal distance from the joints' mean to the line between the feet's middles."""
    left, right = jnp.unstack((joints[:2, ANKLES] + joints[:2, TOES]) / 2, axis=1)
    offset, line = joints[:2].mean(axis=1) - left, right - left
    share = jnp.clip((offset * line).sum(axis=0) / norm(line) ** 2, 0, 1)
    return norm(offset - share * line)


def lowest_point(poses: Poses, support: Vectors) -> Float[Array, " time"]:
    """The height of the lowest of the object's `support` points, which are (3, points)."""
    up = rotate(inverse(poses.object_rotation), jnp.array([0.0, 0.0, 1.0]))
    heights = sum(support[i, :, None] * up[i] for i in range(3))
    return jnp.min(heights, axis=0) + poses.object_position[2]
