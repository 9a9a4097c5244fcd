"""The parts of a sampler: a request's denoiser, and the poses that its samples stand for."""

import dataclasses
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from jaxgen.checks import check_shapes
from jaxgen.diffusion import Denoiser, classifier_free
from jaxgen.errors import require_type
from jaxgen.geometry.fields import distance
from jaxgen.geometry.rotations import norm
from jaxgen.geometry.transforms import Z, about
from jaxgen.nn.conditioned import encoded
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import HOLDS, STILL, Joints, Poses, check_poses
from jaxgen.rog.body.rigid import rotate, unit
from jaxgen.rog.body.skeleton import HANDS, TOES
from jaxgen.rog.model import channels
from jaxgen.rog.model.networks import EncodedPrompt, Prompt
from jaxgen.rog.model.shape import Shape
from jaxgen.rog.model.trained import Model

Sample = Float[Array, "channels time"]


class Request(NamedTuple):
    """A sentence as each network reads it, an object, and a length. `encode_request` makes one.

    `yaw` turns the mesh of the motion file into the frame of `shape`.
    """

    text: Float[Array, " features"]
    relation_text: Float[Array, " relation_features"]
    shape: Shape
    keyframes: Int[Array, ""]
    yaw: Float[Array, ""]


class Keyframes(NamedTuple):
    """What an energy sees, in the motion file's frame. Row k is its frame k x `data.stride`.

    The rows past the clip's end hold its last pose, and `mask` is false there.
    """

    joints: Float[Array, "keyframes 24 3"]
    object_position: Float[Array, "keyframes 3"]
    object_rotation: Float[Array, "keyframes 3 3"]
    mask: Bool[Array, " keyframes"]

    @classmethod
    def of(cls, poses: Poses, joints: Joints, keyframes: Array, yaw: ArrayLike) -> "Keyframes":
        axes, clock = about(Z, jnp.asarray(yaw)), np.arange(joints.shape[-1])
        turned = rotate(unit(poses.object_rotation)[:, None], axes[..., None]).transpose(2, 0, 1)
        rows = jnp.minimum(clock, keyframes - 1)
        position = jnp.asarray(poses.object_position)
        return cls(joints.T[rows], position.T[rows], turned[rows], keyframes > clock)


def check_request(model: Model, request: Request) -> None:
    require_type("request", request, Request)
    check_shapes(
        {
            "request.text": (request.text, (model.generator.text_width,)),
            "request.relation_text": (request.relation_text, (model.relation.text_width,)),
            "request.shape.keypoints": (request.shape.keypoints, "3 24"),
            "request.keyframes": (request.keyframes, ""),
        }
    )


def denoiser(model: Model, request: Request, *, text_scale: ArrayLike | None = None) -> Denoiser:
    """The generator's denoiser, for `diffusion.sample` with the shape `model.generator.shape`.

    Its only guidance is classifier-free, at a `text_scale` that may be traced, and defaults to the
    config's. The request is encoded now, and not at every step.
    """
    check_request(model, request)
    generator = model.generator
    scale = generator.config.diffusion.text_scale if text_scale is None else text_scale
    check_shapes({"text_scale": (scale, "")})
    module = generator.own_network or generator.module.clone(unrolled=True)
    denoise = dataclasses.replace(generator, own_network=module).denoise
    prompt = Prompt(request.text, request.shape.keypoints, request.keyframes)
    told = encoded(module, generator.params, prompt)
    blank = prompt._replace(text=jnp.zeros_like(prompt.text))
    untold: Any = encoded(generator.module, generator.params, blank)
    if isinstance(told, EncodedPrompt):  # What the two share is not batched.
        untold = told._replace(facts=untold.facts)
    return classifier_free(Partial(denoise, untold), scale)(Partial(denoise, told))


def sample_frames(model: Model, sample: Sample, request: Request) -> channels.Frames:
    """A sample in the channels' own units, standing still past the clip's end."""
    check_request(model, request)
    check_shapes({"sample": (sample, model.generator.shape)})
    times = jnp.minimum(np.arange(model.generator.length), request.keyframes - 1)
    return jnp.asarray(model.generator.to_frames(sample))[:, times]


def decode_sample(model: Model, sample: Sample, request: Request) -> Poses:
    """The poses that a sample, or an estimate of one, stands for."""
    return channels.decode(sample_frames(model, sample, request))


def encode_sample(model: Model, poses: Poses, request: Request) -> Sample:
    """Poses as the array that is denoised.

    That holds contacts too, which are found as in captures: a hand holds when it is near the
    object, and a toe is planted when it is slow, or the slower of the two.
    """
    check_request(model, request)
    check_poses(poses, time=model.generator.length)
    joints = kinematics(poses, model.generator.statistics.anatomy.rest)[0]
    holding = distance(request.shape.field, poses.to_object(joints[:, HANDS])) < HOLDS
    steps = jnp.asarray(jnp.gradient(joints[:, TOES], axis=-1))
    speeds = norm(steps) * model.generator.config.data.rate
    planted = (speeds < STILL) | (speeds <= speeds[::-1])
    return model.generator.to_sample(channels.encode(poses, joints, holding, planted))


def keyframes_of(model: Model, poses: Poses, request: Request) -> Keyframes:
    """The joints and the object of some poses, as an energy sees them."""
    check_request(model, request)
    check_poses(poses)
    joints = kinematics(poses, model.generator.statistics.anatomy.rest)[0]
    return Keyframes.of(poses, joints, request.keyframes, request.yaw)
