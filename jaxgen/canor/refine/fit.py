"""Fitting blobs to a target cloud with no correspondence, and to an animator's drags."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxgen.canor.model.blobs import Cloud, Points, Pose, length, skin, summed
from jaxgen.canor.model.nearest import nearest_both_ways
from jaxgen.canor.refine import springs
from jaxgen.canor.refine.springs import Springs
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


def fit(
    source: Skinned, rest: Pose, start: Pose, target: Skinned, config: FitConfig = FitConfig()
) -> Pose:
    """Iterated closest points, from `start`. The target's weights may be all zero, if unknown."""
    joints = springs.joints(source.cloud.points, source.weights, width=config.joint_width)
    count, size, other = len(rest.position), len(source.weights), len(target.weights)
    estimate = springs.tethers(rest, start, jnp.full(count, 1 / count), 0.05)

    def step(pose: Pose, progress: Array) -> tuple[Pose, None]:
        def now(pair: tuple[float, float]) -> Array:
            return pair[0] ** (1 - progress) * pair[1] ** progress

        moved = posed_cloud(source, rest, pose)
        facing, by_part = now(config.normals), now(config.parts)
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
        square = summed(gap * normal) ** 2 + now(config.sliding) * summed(gap * gap)
        remoteness = jnp.sqrt(1 + 3 * square / now(config.outlier) ** 2)
        trust = jnp.clip(agreement + 0.3, 0.02, 1) / remoteness
        stiffness = normal[:, :, None] * normal[:, None] + now(config.sliding) * jnp.eye(3)
        stiffness *= trust[:, None, None] / (size + other)
        sums = (jax.ops.segment_sum(x, ours, size) for x in (stiffness, apply(stiffness, goal)))
        matches = Springs(source.cloud.points, source.weights, *sums)
        held = joints.times(now(config.joints)), estimate.times(now(config.estimate))
        return springs.relax(rest, pose, matches, *held, damping=config.damping), None

    return jax.lax.scan(step, start, jnp.linspace(0, 1, config.iterations))[0]


_HOLD, _INERTIA = 30.0, 3e-3  # Strengths, beside about 0.2 for all the joints.
_HINGE = 0.2
_TRUNK = 0.35  # A blob this near the centroid drags the whole body.


def follow(
    points: Points,
    weights: Float[Array, "points blobs"],
    rest: Pose,
    goal: Pose,
    placed: Bool[Array, " blobs"],
    turned: Bool[Array, " blobs"],
    *,
    iterations: int = 10,
) -> Pose:
    """The pose that keeps the joints together, with the `placed` and `turned` blobs as in `goal`.

    The other blobs would rather stay as in `goal`, heavy ones most, so a dragged paw bends its leg
    and leaves the trunk, while a dragged trunk takes the legs along.
    """
    joints = springs.joints(points, weights, width=_HINGE)
    mass = weights.mean(axis=0)
    central = placed * jnp.clip((_TRUNK - length(rest.position - points.mean(axis=0))) / 0.1, 0, 1)
    drags = central[:, None] * (goal.position - rest.position)
    shift = drags.sum(axis=0) / jnp.maximum(central.sum(), 1)
    home = goal._replace(position=goal.position + ~placed[:, None] * shift)
    inertia = springs.tethers(rest, home, _INERTIA * mass**2 / (mass**2).mean() / len(mass), 0.05)

    def step(pose: Pose, progress: Array) -> tuple[Pose, None]:
        # The drag is made over the first half of the steps, which keeps each of them small.
        way = jnp.where(placed[:, None], progress * (goal.position - pose.position), 0)
        rotation = jnp.where(turned[:, None, None], goal.rotation, pose.rotation)
        now = Pose(pose.position + way, rotation)
        strength = jnp.where(placed, _HOLD, jnp.where(turned, 1e-4, 0)) / len(mass)
        radius = jnp.where(turned, jnp.where(placed, 0.1, 30.0), 0)
        holds = springs.tethers(rest, now, strength, radius)
        pose = now._replace(position=pose.position)
        return springs.relax(rest, pose, joints, inertia, holds, damping=_INERTIA / 10), None

    shares = 1 / jnp.maximum(iterations // 2 - jnp.arange(iterations), 1)
    pose = jax.lax.scan(step, rest, shares)[0]
    position = jnp.where(placed[:, None], goal.position, pose.position)
    return Pose(position, jnp.where(turned[:, None, None], goal.rotation, pose.rotation))
