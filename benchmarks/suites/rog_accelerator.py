"""Clips a second from the shipped model's guided sampler. On a CPU it measures nothing."""

import timeit
from collections.abc import Iterator

import jax

from benchmarks.race import Figure
from benchmarks.rog_inputs import orders
from jaxgen.parallel import data_mesh
from jaxgen.rog.sample import batch_drawer, usual_chunk
from jaxgen.rog.store import load_model


def clips_a_second(chunks: int) -> float:
    """On one device, with the transfers to and from it."""
    model, mesh = load_model(), data_mesh(jax.devices()[:1])
    draw = batch_drawer(True, model.generator.config.diffusion.steps, mesh, usual_chunk(mesh))
    each = orders(model, chunks * usual_chunk(mesh))
    draw((model, 1.0), each)
    return len(each[0]) / min(timeit.repeat(lambda: draw((model, 1.0), each), number=1, repeat=3))


def measure() -> Iterator[Figure]:
    if jax.default_backend() != "cpu":
        yield Figure("ROG guided sampler", clips_a_second(16), "clips a second", at_least=200)
