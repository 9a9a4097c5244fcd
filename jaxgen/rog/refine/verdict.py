"""Whether a finished clip of the generator is sound."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from jaxgen.geometry.fields import distance
from jaxgen.geometry.rotations import norm
from jaxgen.rog.body.anatomy import Anatomy
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import IN_LEG, LEG_POINTS, Poses, mix
from jaxgen.rog.model.samples import Request


def faults(
    poses: Poses, request: Request, anatomy: Anatomy, travel: ArrayLike
) -> Float[Array, "2"]:
    """The share of the keyframes with a leg's bone in the object, and the metres by which the
    object falls short of moving `travel`."""
    legs = poses.to_object(mix(LEG_POINTS, kinematics(poses, anatomy.rest)[0]))
    inside = distance(request.shape.field, legs).min(axis=0) < IN_LEG
    used = jnp.arange(len(inside)) < request.keyframes
    moved = norm(poses.object_position[:2, -1] - poses.object_position[:2, 0])
    return jnp.stack([(inside & used).sum() / used.sum(), jnp.maximum(travel - moved, 0)])
