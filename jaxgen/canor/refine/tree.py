"""Blobs on a tree of ball joints, which no step can part."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxgen.canor.model.blobs import Pose, exact, length
from jaxgen.canor.refine import springs
from jaxgen.canor.refine.springs import Springs, cross_matrix
from jaxgen.geometry.transforms import apply, compose, quaternion_from_matrix

Turns = Float[Array, "blobs 3 3"]
"""Each blob's rotation from its rest, along the world's axes."""


class Tree(NamedTuple):
    """Each blob turns about its joint if it is `hinged`, and is otherwise locked to its parent.

    The root is its own parent. Row k of `above` is 1 at k and at its ancestors.
    """

    parents: Int[Any, " blobs"]
    above: Float[Any, "blobs blobs"]
    joints: Float[Any, "blobs 3"]
    hinged: Bool[Any, " blobs"]

    @property
    def is_root(self) -> Bool[Array, " blobs"]:
        return self.parents == jnp.arange(len(self.parents))


class JointSprings(NamedTuple):
    """How joints resist: each is drawn to the bend that it has in `turns`, by its `stiffness`.

    Only `free` joints turn, and the root moves only if it `travels`.
    """

    turns: Turns
    stiffness: Float[Array, " blobs"]
    free: Bool[Array, " blobs"]
    travels: Bool[Any, ""]


def turns_of(rest: Pose, pose: Pose) -> Turns:
    return compose(pose.rotation, rest.rotation.mT)


def joints_in(tree: Tree, rest: Pose, pose: Pose) -> Float[Array, "blobs 3"]:
    """Where each blob takes its own joint."""
    return pose.position + apply(turns_of(rest, pose), tree.joints - rest.position)


def hung(tree: Tree, rest: Pose, turns: Turns, root: Float[Array, "3"]) -> Pose:
    """The pose with these turns, in which every joint is whole and the root's is at `root`."""
    turns = jnp.where(tree.hinged[:, None, None], turns, turns[tree.parents])
    bones = apply(turns[tree.parents], tree.joints - tree.joints[tree.parents])
    joints = root + exact("ka,ai->ki", tree.above, bones)
    position = joints + apply(turns, rest.position - tree.joints)
    return Pose(position, compose(turns, rest.rotation))


def mended(tree: Tree, rest: Pose, pose: Pose) -> Pose:
    """`pose` on the tree: the blobs keep their turns, and the root its place."""
    root = joints_in(tree, rest, pose)[tree.is_root.argmax()]
    return hung(tree, rest, turns_of(rest, pose), root)


def parting(tree: Tree, rest: Pose, pose: Pose) -> Float[Array, ""]:
    """The widest gap between where a blob and its parent take their joint."""
    arms = apply(turns_of(rest, pose)[tree.parents], tree.joints - rest.position[tree.parents])
    return length(joints_in(tree, rest, pose) - pose.position[tree.parents] - arms).max()


def bends(tree: Tree, turns: Turns) -> Turns:
    """Each blob's turn within its parent's. The root's is its own."""
    local = compose(turns[tree.parents].mT, turns)
    return jnp.where(tree.is_root[:, None, None], turns, local)


def bend(
    tree: Tree, rest: Pose, pose: Pose, held: JointSprings, *groups: Springs, damping: Array | float
) -> Pose:
    """One Gauss-Newton step in the joints' angles, from a pose on the tree, to the least cost."""
    count, turns = len(tree.parents), turns_of(rest, pose)
    hessian, gradient = springs.equations(rest, pose, *groups, damping=damping)
    joints = joints_in(tree, rest, pose)
    free = jnp.append(held.free & tree.hinged, held.travels)
    # A turn about a joint is a twist of all the blobs below it. The last unknown is a shift.
    about = jnp.concatenate([jnp.tile(jnp.eye(3), (count, 1, 1)), cross_matrix(joints)], axis=1)
    twists = jnp.concatenate([about, jnp.eye(6, 3, -3)[None]])
    moves = jnp.pad(tree.above, ((0, 0), (0, 1)), constant_values=1) * free
    jacobian = (moves[:, None, :, None] * twists.swapaxes(0, 1)).reshape(6 * count, -1)

    strain = compose(bends(tree, held.turns).mT, bends(tree, turns))
    quaternion = quaternion_from_matrix(strain)
    excess = apply(turns, jnp.where(quaternion[:, 3:] < 0, -2, 2) * quaternion[:, :3])
    stiffness = jnp.append(held.stiffness, 0) * free
    slope = exact("ia,i->a", jacobian, gradient) + jnp.ravel(
        stiffness[:, None] * jnp.pad(excess, ((0, 1), (0, 0)))
    )
    curvature = exact("ia,ib->ab", jacobian, exact("ij,jb->ib", hessian, jacobian))
    curvature += jnp.diag(jnp.repeat(jnp.where(free, stiffness + 1e-9, 1), 3))
    angles = jnp.linalg.solve(curvature, -slope).reshape(-1, 3) * free[:, None]
    turned = compose(springs.turn_of(exact("ka,ai->ki", tree.above, angles[:-1])), turns)
    return hung(tree, rest, turned, joints[tree.is_root.argmax()] + angles[-1])


def ball_joints(tree: Tree) -> Springs:
    """Springs that hold loose blobs together at the joints, with a strength of 1 in all."""
    count = len(tree.parents)
    signs = jnp.eye(count) - jnp.eye(count)[tree.parents]
    signs = jnp.where(tree.is_root[:, None], jnp.eye(count) - jnp.roll(jnp.eye(count), 1, 1), signs)
    radius = jnp.where(tree.hinged, 0, 0.05)
    return springs.between(tree.joints, radius, signs, ~tree.is_root / count)
