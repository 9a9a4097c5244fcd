"""The shipped networks' guided sampler, with classifier-free guidance at the paper's scale.

Both sides take the same L-BFGS steps, with no line search, so they evaluate the cost equally often
and differ only by rounding. PyTorch is handed the noise that jaxgen draws.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import torch

from benchmarks.baselines.rog import Sampler
from benchmarks.baselines.transformer import tensors
from benchmarks.race import Race, Side, race
from benchmarks.rog_inputs import configured, orders
from jaxgen.parallel import data_mesh
from jaxgen.rog.model.channels import CHANNELS
from jaxgen.rog.model.networks import Prompt
from jaxgen.rog.model.trained import Model
from jaxgen.rog.sample import batch_drawer, clip_key, usual_chunk
from jaxgen.rog.store import load_model


def _noises(model: Model, seed: jax.Array, number: jax.Array) -> jax.Array:
    """What `diffusion.sample` draws for one clip."""
    start, loop = jax.random.split(clip_key(seed, number))
    remaining = jnp.arange(model.generator.config.diffusion.steps, 0, -1)
    keys = jax.vmap(lambda count: jax.random.split(jax.random.fold_in(loop, count))[1])(remaining)
    normal = functools.partial(jax.random.normal, shape=(CHANNELS, model.generator.length))
    return jax.vmap(normal)(jnp.concatenate([start[None], keys]))


def ours(model: Model, each: Any) -> Side:
    mesh = data_mesh(jax.devices()[:1])
    chunk = min(usual_chunk(mesh), len(each[0]))
    draw = batch_drawer(True, model.generator.config.diffusion.steps, mesh, chunk)
    return lambda: draw((model, 1.0), each)[0]


def theirs(model: Model, each: Any, compile_: Callable[[Any], Any] = lambda f: f) -> Side:
    seeds, numbers, requests = each
    noises = jax.jit(jax.vmap(_noises, (None, 0, 0), 1))(model, seeds, numbers)
    prompt = Prompt(requests.text, requests.shape.keypoints, requests.keyframes)
    inputs = tensors((prompt, requests.relation_text, noises))
    return functools.partial(Sampler(model, compile_), *inputs)


def measure() -> Iterator[Race]:
    model = load_model()
    model = model._replace(generator=configured(model.generator, diffusion={"text_scale": 2.5}))
    for batch, aim in ((1, 3), (32, 1.5)):
        each = orders(model, batch)
        yield race(
            f"ROG guided sampler, batch {batch}",
            ours(model, each),
            eager=theirs(model, each),
            compiled=theirs(model, each, functools.partial(torch.compile, dynamic=False)),
            aims=(aim, aim),
        )
