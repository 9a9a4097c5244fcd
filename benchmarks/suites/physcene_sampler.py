"""PhyScene's default sampler, from floors to guided layouts, with the shipped model.

It is the student at every step, and the energies at low noise. The projection, the verdict and the
redraws have no twin, and are in `physcene_command`. Ours runs through `batch_map`, and PyTorch is
handed its noise.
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
from benchmarks.physcene_rooms import floors, stack
from benchmarks.race import Figure, Race, race
from jaxgen import diffusion, physcene
from jaxgen.nn.transformer import for_loops
from jaxgen.parallel import batch_map, data_mesh
from jaxgen.parallel.mesh import on_cpu, replicated
from jaxgen.training.student import only_sampler, sampler_of, usual_steps

AIMS = {1: 3.0, 256: 1.5}
_CPU_CHUNK = 32


def noise_of(model: physcene.Model, count: int, steps: int) -> np.ndarray:
    """What `diffusion.sample` draws for each seed: (1 + steps, count, slots, channels)."""

    def one(seed: jax.Array) -> jax.Array:
        start, loop = jax.random.split(jax.random.key(seed))
        keys = jax.vmap(lambda left: jax.random.split(jax.random.fold_in(loop, left))[1])
        every = jax.numpy.concatenate([start[None], keys(np.arange(steps, 0, -1))])
        return jax.vmap(lambda key: jax.random.normal(key, model.codec.shape))(every)

    return np.asarray(jax.jit(jax.vmap(one, out_axes=1))(np.arange(count)))


def sampler(model: physcene.Model, count: int, steps: int, *, guided: bool) -> Callable[[], Any]:
    def draw(model: physcene.Model, room: tuple[jax.Array, physcene.Floor]) -> physcene.Layout:
        (model, solver, levels), (seed, floor) = sampler_of(model, steps, None), room
        denoiser = physcene.denoiser(model, floor)
        denoiser = physcene.push_guide(model, floor)(denoiser) if guided else denoiser
        sample = diffusion.sample(jax.random.key(seed), denoiser, solver, levels, model.codec.shape)
        return physcene.decode_sample(model, sample, floor)

    mesh, rooms = (
        data_mesh(jax.devices()[:1]),
        (np.arange(count), stack(floors(model.catalogue, count))),
    )
    ready = jax.device_put(only_sampler(model, steps, None, for_loops), replicated(mesh))
    chunk = min(count, _CPU_CHUNK) if on_cpu(mesh) else count
    return functools.partial(batch_map(draw, mesh, chunk, small=True), ready, rooms)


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
    model: physcene.Model, count: int
) -> tuple[Callable[[], Any], Callable[[Callable[[Any], Any]], Callable[[], Any]]]:
    """Ours, and PyTorch's for a way to prepare its stages."""
    steps = usual_steps(model, "full")
    ours = sampler(model, count, steps, guided=True)
    inputs = tensors((stack(floors(model.catalogue, count)), noise_of(model, count, steps)))

    def theirs(prepare: Callable[[Any], Any]) -> Callable[[], Any]:
        twin = Sampler(model, prepare)
        return lambda: poses(twin(*inputs))

    return lambda: poses(ours()), theirs


def fewer_steps(model: physcene.Model) -> Figure:
    """Raw sampling, at the default steps and at the paper's."""
    runs = (sampler(model, 32, steps, guided=False) for steps in (1000, usual_steps(model, "full")))
    slow, quick = (min(timeit.repeat(run, number=1, repeat=3)) for run in runs)
    return Figure("physcene: default steps against 1000", slow / quick, "x", at_least=20)


def measure() -> Iterator[Race | Figure]:
    model = physcene.load_model("procthor")
    for count, aim in AIMS.items():
        ours, theirs = sides(model, count)
        yield race(
            f"physcene: guided sampler, batch {count}",
            ours,
            eager=theirs(lambda stage: stage),
            compiled=theirs(lambda stage: torch.compile(stage, dynamic=False, fullgraph=True)),
            aims=(aim, aim),
            compare=most_rooms_difference,
        )
    yield fewer_steps(model)
