"""A person and an object over time, as arrays with components first and time last."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxgen.geometry.rotations import Vectors, from_turn, inverse, multiply, norm, rotate
from jaxgen.rog import skeleton
from jaxgen.rog.skeleton import ANKLES, JOINTS, PARENTS, TOES

TURNING = 22
"""The joints that have a rotation: all but the hands."""

FEET = (7, 8, 10, 11)
"""The ankles, then the toes."""

TOE_HEIGHT = 0.03
"""Of a planted foot's toe joint, in metres."""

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
        return rotate(self.object_rotation[:, None], points) + self.object_position[:, None]

    def to_object(self, points: Float[Array, "3 points time"]) -> Float[Array, "3 points time"]:
        back = inverse(self.object_rotation)[:, None]
        return rotate(back, points - self.object_position[:, None])


def _lineage(joint: int) -> list[int]:
    return [*_lineage(PARENTS[joint]), joint] if joint else [0]


_ANCESTRY = np.array([np.isin(range(JOINTS), _lineage(j)) for j in range(JOINTS)], np.float32)
# From the pelvis to each limb's end, padded with -1. All five chains advance in one loop.
_CHAINS = np.array([[*_lineage(end), -1, -1, -1][:8] for end in (10, 11, 15, 20, 21)]).T.ravel()
_PLACES = [_CHAINS.tolist().index(joint) for joint in range(TURNING)]


def mix(weights: ArrayLike, values: Float[Array, "c joints time"]) -> Float[Array, "c rows time"]:
    """Weighted sums of joints. As a selection, its gradient is far quicker than indexing's."""
    return jnp.einsum("jk,ckt->cjt", weights, values, precision="highest")


def _select(indices: ArrayLike, values: Array) -> Array:
    return mix(np.float32(np.asarray(indices)[:, None] == np.arange(values.shape[1])), values)


def feet_of(joints: Joints) -> Float[Array, "3 4 time"]:
    return _select(np.array(FEET), joints)


def kinematics(
    poses: Poses, offsets: Float[ArrayLike, "3 24"]
) -> tuple[Joints, Float[Array, "4 22 t"]]:
    """World positions and rotations of the joints."""
    local = jnp.concatenate([poses.heading[:, None], from_turn(poses.bends)], axis=1)
    links = _select(_CHAINS, local).reshape(4, 8, 5, -1).swapaxes(0, 1)

    def descend(parent: Array, link: Array) -> tuple[Array, Array]:
        child = multiply(parent, link)
        return child, child

    chains = jax.lax.scan(descend, jnp.zeros_like(links[0]).at[3].set(1), links)[1]
    world = _select(np.array(_PLACES), chains.swapaxes(0, 1).reshape(4, len(_CHAINS), -1))
    bones = rotate(_select(np.array(PARENTS), world), jnp.asarray(offsets)[..., None])
    return mix(_ANCESTRY, bones) + poses.root[:, None], world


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
