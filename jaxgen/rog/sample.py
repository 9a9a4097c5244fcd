"""Sample one clip: a pure function to jit and vmap."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from jaxgen import diffusion
from jaxgen.diffusion.modes import Guidance, require_guidance
from jaxgen.rog import channels
from jaxgen.rog.body import Poses
from jaxgen.rog.cleanup import clean_up
from jaxgen.rog.guidance import relation_guide
from jaxgen.rog.model import Model
from jaxgen.rog.networks import Prompt
from jaxgen.rog.shape import Shape


class Request(NamedTuple):
    """A sentence as each network reads it, an object, and a length. `encode_request` makes one."""

    text: Float[Array, " features"]
    relation_text: Float[Array, " relation_features"]
    shape: Shape
    keyframes: Int[Array, ""]


def draw_frames(
    key: PRNGKeyArray, model: Model, request: Request, *, guided: bool, steps: int | None
) -> channels.Frames:
    """The generator's sample, under the paper's guidance if `guided`."""
    generator, noise = model.generator, model.generator.config.diffusion
    prompt = Prompt(request.text, request.shape.keypoints, request.keyframes)
    denoiser = generator.denoiser(prompt)
    if noise.text_scale != 1:
        wordless = generator.denoiser(prompt._replace(text=jnp.zeros_like(prompt.text)))
        denoiser = diffusion.classifier_free(wordless, noise.text_scale)(denoiser)
    if guided:
        denoiser = relation_guide(model, prompt._replace(text=request.relation_text))(denoiser)
    solver, levels = diffusion.ddim(noise.eta), noise.sampling_steps(steps)
    sample = diffusion.sample(key, denoiser, solver, levels, (channels.CHANNELS, generator.length))
    return generator.to_frames(sample)[
        :, jnp.minimum(np.arange(generator.length), request.keyframes - 1)
    ]


def sample_poses(
    key: PRNGKeyArray,
    model: Model,
    request: Request,
    *,
    guidance: Guidance = "full",
    steps: int | None = None,
) -> Poses:
    """Draw one clip's keyframes. Past `request.keyframes` they stand still, so that clips of every
    length have one shape."""
    require_guidance(guidance)
    frames = draw_frames(key, model, request, guided=guidance != "none", steps=steps)
    if guidance != "full":
        return channels.decode(frames)
    config, anatomy = model.generator.config, model.generator.statistics.anatomy
    return clean_up(frames, request.shape, anatomy, config.settle, rate=config.data.rate)
