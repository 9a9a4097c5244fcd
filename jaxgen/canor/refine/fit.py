"""Fitting blobs to a target cloud with no correspondence."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxgen.canor.model.blobs import Cloud, Pose, length, skin, summed
from jaxgen.canor.model.nearest import nearest_both_ways
from jaxgen.canor.refine import springs
from jaxgen.canor.refine.springs import Springs
from jaxgen.canor.refine.tree import JointSprings, Tree, ball_joints, bend, turns_of
from jaxgen.geometry.transforms import apply


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class FitConfig:
    """A pair runs from the first iteration to the last. Lengths are in a model's frame."""

    iterations: int = dataclasses.field(default=12, metadata={"static": True})
    normals: tuple[float, float] = (0.08, 0.05)
    """The distance that a unit of difference in the normals counts as, when matching."""
    parts: tuple[float, float] = (0.12, 0.04)
    """The same for the blobs that the encoder says a point belongs to."""
    sliding: tuple[float, float] = (0.1, 0.01)
    """The cost of a gap along the surface, beside 1 for a gap across it."""
    outlier: tuple[float, float] = (0.03, 0.01)
    """The gap at which a match counts half."""
    joints: tuple[float, float] = (0.02, 0.003)
    joint_width: float = 1.0
    estimate: tuple[float, float] = (0.02, 0.005)
    """The pull of the pose that the fit starts from."""
    damping: float = 0.003
    bending: tuple[float, float] = (1e-5, 1e-6)
    """On a tree, how much a joint resists bending from its rest."""
    tree: float = 3.0
    """How firmly loose blobs are held together at a tree's joints."""

    @classmethod
    def coarse(cls) -> "FitConfig":
        """For a start that is far off, such as the rest pose: more steps, and stiffer joints."""
        matching: Any = {"normals": (0.15, 0.05), "sliding": (1.0, 0.01), "outlier": (0.3, 0.015)}
        return cls(30, **matching, joints=(1.0, 0.005), joint_width=0.4, estimate=(1e-4, 1e-5))


class Skinned(NamedTuple):
    """Evenly spread points of a surface, and each blob's share in each."""

    cloud: Cloud
    weights: Float[Any, "points blobs"]


def posed_cloud(source: Skinned, rest: Pose, pose: Pose) -> Cloud:
    turns = (pose._replace(position=jnp.zeros_like(pose.position)) for pose in (rest, pose))
    normals = skin(source.cloud.normals, source.weights.T, *turns)
    points = skin(source.cloud.points, source.weights.T, rest, pose)
    return Cloud(points, normals / length(normals)[:, None])


def mismatch(source: Skinned, rest: Pose, pose: Pose, target: Cloud) -> Float[Array, ""]:
    """The mean gap between the posed source and the target, both ways, normals counted in."""
    clouds = posed_cloud(source, rest, pose), target
    a, b = (jnp.hstack([cloud.points, 0.05 * cloud.normals]) for cloud in clouds)
    in_b, in_a = nearest_both_ways(a, b)
    return (length(a - b[in_b]).mean() + length(b - a[in_a]).mean()) / 2


def _between(pair: tuple[float, float], progress: Array) -> Array:
    return pair[0] ** (1 - progress) * pair[1] ** progress


def _matches(
    source: Skinned, rest: Pose, pose: Pose, target: Skinned, config: FitConfig, progress: Array
) -> Springs:
    """Springs from each point of either surface to the nearest of the other."""
    size, other, moved = len(source.weights), len(target.weights), posed_cloud(source, rest, pose)
    pairs = config.normals, config.parts, config.sliding, config.outlier
    facing, by_part, sliding, outlier = (_between(pair, progress) for pair in pairs)
    both = (*moved, source.weights), (*target[0], target[1])
    a, b = (jnp.hstack([p, facing * normals, by_part * jnp.sqrt(w)]) for p, normals, w in both)
    in_b, in_a = nearest_both_ways(a, b)
    ours = jnp.concatenate([jnp.arange(size), in_a])
    theirs = jnp.concatenate([in_b, jnp.arange(other)])
    goal, normal = target.cloud.points[theirs], target.cloud.normals[theirs]
    agreement = summed(normal * moved.normals[ours])
    # On a curved surface, the mean of the two normals is square to the chord.
    normal += moved.normals[ours]
    normal /= length(normal)[:, None]
    gap = goal - moved.points[ours]
    square = summed(gap * normal) ** 2 + sliding * summed(gap * gap)
    trust = jnp.clip(agreement + 0.3, 0.02, 1) / jnp.sqrt(1 + 3 * square / outlier**2)
    stiffness = normal[:, :, None] * normal[:, None] + sliding * jnp.eye(3)
    stiffness *= trust[:, None, None] / (size + other)
    sums = (jax.ops.segment_sum(x, ours, size) for x in (stiffness, apply(stiffness, goal)))
    return Springs(source.cloud.points, source.weights, *sums)


def fit(
    source: Skinned,
    rest: Pose,
    start: Pose,
    target: Skinned,
    config: FitConfig = FitConfig(),
    tree: Tree | None = None,
) -> Pose:
    """Iterated closest points, from `start`. The target's weights may be all zero, if unknown.

    The blobs are loose, but springs join those that share skin, and those that a `tree` joins.
    """
    joints = springs.joints(source.cloud.points, source.weights, width=config.joint_width)
    count = len(rest.position)
    estimate = springs.tethers(rest, start, jnp.full(count, 1 / count), 0.05)
    more = () if tree is None else (ball_joints(tree).times(config.tree),)

    def step(pose: Pose, progress: Array) -> tuple[Pose, None]:
        matches = _matches(source, rest, pose, target, config, progress)
        pairs = (joints, config.joints), (estimate, config.estimate)
        held = (group.times(_between(pair, progress)) for group, pair in pairs)
        return springs.relax(rest, pose, matches, *held, *more, damping=config.damping), None

    return jax.lax.scan(step, start, jnp.linspace(0, 1, config.iterations))[0]


def fit_tree(
    source: Skinned,
    rest: Pose,
    start: Pose,
    guess: Pose,
    target: Skinned,
    config: FitConfig,
    tree: Tree,
) -> Pose:
    """As `fit`, but in the angles of a tree's joints. It is drawn to `guess`, which may be torn."""
    joints = springs.joints(source.cloud.points, source.weights, width=config.joint_width)
    count, every = len(rest.position), jnp.ones_like(tree.hinged)
    estimate = springs.tethers(rest, guess, jnp.full(count, 1 / count), 0.05)

    def step(pose: Pose, progress: Array) -> tuple[Pose, None]:
        matches = _matches(source, rest, pose, target, config, progress)
        pairs = (joints, config.joints), (estimate, config.estimate)
        held = (group.times(_between(pair, progress)) for group, pair in pairs)
        stiffness = _between(config.bending, progress) * ~tree.is_root
        straight = JointSprings(turns_of(rest, rest), stiffness, every, every[0])
        return bend(tree, rest, pose, straight, matches, *held, damping=config.damping), None

    return jax.lax.scan(step, start, jnp.linspace(0, 1, config.iterations))[0]
