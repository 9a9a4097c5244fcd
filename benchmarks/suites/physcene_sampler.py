"""PhyScene's default sampler, from floors to projected layouts, with the shipped model.

A draw is the network at every step, the pushes at low noise and the projection. Building the
pieces, the exact checks and the redraws are in `physcene_command`. PyTorch is handed its noise.
"""

import functools
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
import torch

from benchmarks.baselines.physcene_sampler import Sampler
from benchmarks.baselines.transformer import tensors
from benchmarks.physcene_rooms import requests_for, stack
from benchmarks.race import Figure, Race, race
from jaxgen import physcene
from jaxgen.parallel import data_mesh
from jaxgen.physcene.pipeline.draws import Drawer, Request, key_of

AIMS = {1: 3.0, 256: 1.5}


def noise_of(model: physcene.Model, requests: list[Request], steps: int) -> np.ndarray:
    """What `diffusion.sample` draws for each request: (1 + steps, requests, slots, channels)."""

    def one(path: jax.Array) -> jax.Array:
        start, loop = jax.random.split(key_of(0, path))
        keys = jax.vmap(lambda left: jax.random.split(jax.random.fold_in(loop, left))[1])
        every = jax.numpy.concatenate([start[None], keys(np.arange(steps, 0, -1))])
        count = np.prod(model.codec.shape)
        return jax.vmap(lambda key: model.codec.unpack(jax.random.normal(key, (count,))))(every)

    paths = np.array([request.path for request in requests])
    return np.asarray(jax.jit(jax.vmap(one, out_axes=1))(paths))


def poses(layout: physcene.Layout) -> list[Any]:
    """The used slots' categories and boxes."""
    used = layout.present[..., None]
    return [used * field for field in (1 + layout.category[..., None], *layout.boxes)]


def most_rooms_difference(ours: list[np.ndarray], theirs: list[np.ndarray]) -> float:
    """The largest difference within a room, at the 95th percentile of the rooms.

    Rounding can tip a choice of wall or category, and then that room differs wholly.
    """
    each = [np.abs(a - b).max(axis=(1, 2)) for a, b in zip(ours, theirs, strict=True)]
    return float(np.quantile(np.max(each, axis=0), 0.95))


def sides(
    model: physcene.Model, count: int, steps: int
) -> tuple[Callable[[], Any], Callable[[Callable[[Any], Any]], Callable[[], Any]]]:
    """Ours, and PyTorch's for a way to prepare its stages."""
    requests = requests_for(model, count)
    drawer = Drawer(model, data_mesh(jax.devices()[:1]), seed=0, guidance="full", steps=steps)
    inputs = tensors((stack([r.floor for r in requests]), noise_of(model, requests, steps)))

    def theirs(prepare: Callable[[Any], Any]) -> Callable[[], Any]:
        sampler = Sampler(model, steps, prepare)
        return lambda: poses(sampler(*inputs))

    return lambda: poses(drawer(requests)[0]), theirs


def fewer_steps(model: physcene.Model) -> Figure:
    """Raw sampling, at the steps that `benchmarks.physcene_steps` finds as good as 1000."""
    mesh, requests, seconds = data_mesh(jax.devices()[:1]), requests_for(model, 32), []
    for steps in (1000, model.config.diffusion.steps):
        drawer = Drawer(model, mesh, seed=0, guidance="none", steps=steps)
        drawer(requests[:1])
        seconds.append(min(timeit.repeat(functools.partial(drawer, requests), number=1, repeat=2)))
    return Figure("physcene: default steps against 1000", seconds[0] / seconds[1], "x", at_least=20)


def measure() -> Iterator[Race | Figure]:
    model = physcene.load_model()
    for count, aim in AIMS.items():
        ours, theirs = sides(model, count, model.config.diffusion.steps)
        yield race(
            f"physcene: guided sampler, batch {count}",
            ours,
            eager=theirs(lambda stage: stage),
            compiled=theirs(lambda stage: torch.compile(stage, dynamic=False, fullgraph=True)),
            aims=(aim, aim),
            compare=most_rooms_difference,
        )
    yield fewer_steps(model)
