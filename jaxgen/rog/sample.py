"""Sample one clip, as a pure function to jit and vmap; and any number, over a mesh."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from jaxgen import diffusion
from jaxgen.diffusion.modes import Guidance, require_guidance
from jaxgen.nn.hoisting import hoisted
from jaxgen.parallel import batch_map
from jaxgen.parallel.mesh import on_cpu
from jaxgen.rog.body.poses import Poses
from jaxgen.rog.model import channels
from jaxgen.rog.model.networks import Generator, Prompt
from jaxgen.rog.model.shape import Shape
from jaxgen.rog.model.trained import Model, Network
from jaxgen.rog.paper.guide import relation_guide
from jaxgen.rog.refine.cleanup import clean_up


class Request(NamedTuple):
    """A sentence as each network reads it, an object, and a length. `encode_request` makes one."""

    text: Float[Array, " features"]
    relation_text: Float[Array, " relation_features"]
    shape: Shape
    keyframes: Int[Array, ""]


def _denoiser(generator: Network, prompt: Prompt) -> diffusion.Denoiser:
    """The generator under classifier-free guidance, with the prompt encoded ahead of the loop."""
    scale = generator.config.diffusion.text_scale
    network = functools.partial(
        Generator(generator.config, unrolled=True).apply, {"params": generator.params}
    )

    def estimate(noisy: Array, level: diffusion.Level) -> Any:
        if scale == 1:
            return network(noisy, level, prompt)
        texts = jnp.stack([jnp.zeros_like(prompt.text), prompt.text])
        both: Any = jax.vmap(lambda text: network(noisy, level, prompt._replace(text=text)))(texts)
        return both[0] + scale * (both[1] - both[0])

    number: Any = jax.ShapeDtypeStruct((), np.float32)
    noisy = jax.ShapeDtypeStruct((channels.CHANNELS, generator.length), np.float32)
    return diffusion.as_denoiser(
        hoisted(estimate, noisy, diffusion.Level(number, number)), predicts="x0"
    )


def draw_frames(
    key: PRNGKeyArray, model: Model, request: Request, *, guided: bool, steps: int | None
) -> channels.Frames:
    """The generator's sample, under the paper's guidance if `guided`."""
    generator, noise = model.generator, model.generator.config.diffusion
    prompt = Prompt(request.text, request.shape.keypoints, request.keyframes)
    denoiser, levels = _denoiser(generator, prompt), noise.sampling_steps(steps)
    if guided:
        guide = relation_guide(
            model, prompt._replace(text=request.relation_text), len(levels.remaining)
        )
        denoiser = guide(denoiser)
    solver = noise.solver()
    sample = diffusion.sample(key, denoiser, solver, levels, (channels.CHANNELS, generator.length))
    return generator.to_frames(sample)[
        :, jnp.minimum(np.arange(generator.length), request.keyframes - 1)
    ]


def clip_key(seed: ArrayLike, number: ArrayLike) -> PRNGKeyArray:
    return jax.random.fold_in(jax.random.key(seed), number)


def usual_chunk(mesh: Mesh) -> int:
    """The clips that a device draws at a time. One clip's arrays fit in a CPU core's cache."""
    return 1 if on_cpu(mesh) else 64


@functools.lru_cache(maxsize=8)
def batch_drawer(guided: bool, steps: int, mesh: Mesh, chunk: int) -> Callable[[Any, Any], Any]:
    """`(model, (seeds, numbers, requests)) -> (frames, poses)`, for any count of clips."""

    def draw(model: Model, each: tuple[Array, Array, Request]) -> Any:
        seed, number, request = each
        frames = draw_frames(clip_key(seed, number), model, request, guided=guided, steps=steps)
        return frames, channels.decode(frames)

    return batch_map(draw, mesh, chunk)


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
