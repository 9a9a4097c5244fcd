"""Forward kinematics, with its gradient in closed form.

A gradient in the joints' positions is a force on each. The gradient in a joint's rotation is then
the torque about it of the forces below it, so nothing walks back up the tree.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxgen.geometry.rotations import (
    Quaternions,
    Vectors,
    cross,
    from_turn,
    inverse,
    multiply,
    rotate,
)
from jaxgen.rog.body.poses import TURNING, Joints, Poses
from jaxgen.rog.body.rigid import dot, from_torque, torque_of
from jaxgen.rog.body.skeleton import JOINTS, PARENTS

Rotations = Float[Array, "4 22 time"]


def _lineage(joint: int) -> list[int]:
    return [*_lineage(PARENTS[joint]), joint] if joint else [0]


_BELOW = np.array([np.isin(range(JOINTS), _lineage(j)) for j in range(JOINTS)], np.float32).T
# Runs of joints whose parents are one joint, or a run within one earlier run.
RUNS = ((1, 4), (4, 7), (7, 10), (10, 12), (12, 15), (15, 18), (18, 20), (20, 22), (22, 24))


@jax.jit  # Runs of one shape share a trace.
def _children(parents: Array, local: Quaternions, offsets: Vectors) -> Array:
    """Both `parents` and the result are world rotations stacked on positions."""
    rotation, position = parents[:4], parents[4:]
    return jnp.concatenate([multiply(rotation, local), position + rotate(rotation, offsets)])


def _walk(root: Array, heading: Array, bends: Array, offsets: Array) -> tuple[Joints, Rotations]:
    local = from_turn(bends)
    done = {0: jnp.concatenate([heading, root])[:, None]}
    for start, stop in RUNS:
        first = max(run for run in done if run <= PARENTS[start])
        parents = done[first][:, PARENTS[start] - first : PARENTS[stop - 1] - first + 1]
        # The hands have no rotation, and any stands in for it.
        own = local[:, start - 1 : stop - 1] if start < TURNING else local[:, -2:]
        done[start] = _children(parents, own, offsets[:, start:stop, None])
    whole = jnp.concatenate(list(done.values()), axis=1)
    return whole[4:], whole[:4, :TURNING]


def _forward(root: Array, heading: Array, bends: Array, offsets: Array) -> Any:
    joints, world = _walk(root, heading, bends, offsets)
    return (joints, world), (joints, world, bends)


def _backward(saved: Any, cotangents: Any) -> Any:
    (joints, world, bends), (forces, twists) = saved, cotangents
    arms = joints - joints[:, :1]
    couples = torque_of(twists, world)
    moments = cross(arms, forces) + jnp.pad(couples, ((0, 0), (0, JOINTS - TURNING), (0, 0)))
    loads = jnp.stack([*forces, *moments], axis=1)
    sums = jnp.tensordot(_BELOW[:TURNING], loads, 1, precision="highest").swapaxes(0, 1)
    torques = sums[3:] - cross(arms[:, :TURNING], sums[:3])
    pelvis = from_torque(torques[:, 0], world[:, 0])

    # A turn is four times the modified Rodrigues parameters, and this is their kinematic matrix.
    own, turn = rotate(inverse(world[:, 1:]), torques[:, 1:]), bends / 4
    square, along = dot(turn, turn), dot(turn, own)
    turned = (1 - square) * own + 2 * cross(turn, own) + 2 * along * turn
    return sums[:3, 0], pelvis, turned / (1 + square) ** 2, None


_posed = jax.custom_vjp(_walk)
_posed.defvjp(_forward, _backward)


def kinematics(poses: Poses, offsets: Float[ArrayLike, "3 24"]) -> tuple[Joints, Rotations]:
    """World positions and rotations of the joints.

    For the gradient, `offsets` are constants and the heading stays a unit quaternion.
    """
    return _posed(poses.root, poses.heading, poses.bends, jnp.asarray(offsets))
