"""Rooms a second from the shipped model's guided sampler. On a CPU it measures nothing."""

import timeit
from collections.abc import Iterator

import jax

from benchmarks.physcene_rooms import requests_for
from benchmarks.race import Figure
from jaxgen import physcene
from jaxgen.parallel import data_mesh
from jaxgen.physcene.pipeline.draws import Drawer


def rooms_a_second(chunks: int) -> float:
    """On one device, with the transfers to and from it, and before the checks and redraws."""
    model, mesh = physcene.load_model(), data_mesh(jax.devices()[:1])
    steps = model.config.diffusion.steps
    drawer = Drawer(model, mesh, seed=0, guidance="full", steps=steps)
    requests = requests_for(model, chunks * drawer.size)
    drawer(requests)
    return len(requests) / min(timeit.repeat(lambda: drawer(requests), number=1, repeat=3))


def measure() -> Iterator[Figure]:
    if jax.default_backend() != "cpu":
        rate = rooms_a_second(16)
        yield Figure("physcene: guided sampler", rate, "rooms a second", at_least=10_000)
