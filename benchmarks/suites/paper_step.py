"""The share of a GPU's peak that ROG's paper-size train step reaches. On a CPU, nothing."""

import timeit
from collections.abc import Iterator

import jax
import numpy as np

from benchmarks.race import Figure
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from jaxgen.parallel import training_mesh
from jaxgen.parallel.ahead.costs import matmul_flops
from jaxgen.rog.config import Config
from jaxgen.rog.store import load_network
from jaxgen.rog.task import make_task
from jaxgen.training.program import Program

_PEAKS = {"H100 80GB": 989e12, "H200": 989e12, "A100": 312e12}  # Dense bfloat16 FLOPs a second.


def flops_a_second(settings: list[str], steps: int) -> float:
    """Of matmuls on one device, with a constant batch that is already there."""
    config = parse(Config, read_config("rog/paper", settings))
    task, size = make_task(config, load_network(None, "rog").statistics), config.train.batch_size
    program = Program(task, config.train, training_mesh(1, jax.devices()[:1]))
    batch = jax.device_put(
        jax.tree.map(lambda x: np.full((size, *x.shape), 2, x.dtype), task.batch_spec)
    )
    state = [program.init()]

    def run() -> None:
        for _ in range(steps):
            state.append(program.step(state.pop(), batch)[0])
        jax.block_until_ready(state)

    seconds = min(timeit.repeat(run, number=1, repeat=3)) / steps
    return matmul_flops(program.trace(size).jaxpr) / seconds


def measure() -> Iterator[Figure]:
    if jax.default_backend() == "cpu":
        return
    rate = flops_a_second([], 20)
    yield Figure("ROG paper-size train step", rate / 1e12, "TFLOP a second")
    for name, peak in _PEAKS.items():
        if name in jax.devices()[0].device_kind:
            yield Figure("ROG paper-size train step", 100 * rate / peak, "% of peak", at_least=35)
