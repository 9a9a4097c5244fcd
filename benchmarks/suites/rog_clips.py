"""Whole clips from the shipped model, from the sentence to a `Motion`, once compiled."""

import statistics
import timeit
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.race import Figure
from benchmarks.rog_inputs import configured
from jaxgen import rog
from jaxgen.rog.datasets.objects import table

TEXT = "Pick up the table and carry it over."


def _seconds(work: Callable[[], object], repeats: int = 3) -> float:
    work()
    return statistics.median(timeit.repeat(work, number=1, repeat=repeats))


def measure() -> Iterator[Figure]:
    model, prop = rog.load_model(), rog.Prop(*table(0.5, 0.8, 0.6))

    def seconds(n: int, model: rog.Model = model, repeats: int = 3, **options: Any) -> float:
        return _seconds(lambda: rog.animate(TEXT, prop, n, model=model, **options), repeats)

    yield Figure("ROG clip with its clean-up, batch 1", seconds(1), "s")
    yield Figure("ROG clip with its clean-up, batch 16", seconds(16) / 16, "s", at_most=0.4)

    ddpm = model._replace(generator=configured(model.generator, diffusion={"order": 1}))
    ratio = seconds(8, ddpm, 1, guidance="paper", steps=1000) / seconds(8, guidance="paper")
    yield Figure("ROG default sampling against 1000 steps", ratio, "times as fast", at_least=20)

    # A clip is padded to the model's longest, so only another model has more frames to compute.
    short, long = (
        model._replace(
            generator=configured(
                model.generator, data={"shortest_seconds": length, "longest_seconds": length}
            )
        )
        for length in (3.0, 30.0)
    )
    ratio = seconds(4, long) / seconds(4, short)
    yield Figure("ROG 900 frames against 90", ratio, "times the time", at_most=10)
