"""Directed clips and takes, once compiled: their cost, how it grows, and their memory."""

import functools
import statistics
import timeit
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.commands import REPOSITORY, scratch_shell
from benchmarks.race import Figure
from benchmarks.rog_direction import pieces, prop_of
from jaxgen import act, physcene, rog

_FLAT = REPOSITORY / "examples" / "scenes" / "flat.json"
_ERRAND = "Open the fridge. Close it. Sit on the sofa. Stand up. "


def _cost(make: Callable[[], Any]) -> tuple[float, float]:
    """The median seconds that some motions take to make, and the seconds that they last."""
    lasts = sum(len(motion.joints) / motion.fps for motion in make())
    return statistics.median(timeit.repeat(make, number=1, repeat=3)), lasts


def measure() -> Iterator[Figure]:
    models: dict = {"model": rog.load_model(), "walker": rog.load_walker()}
    crate, home = (
        rog.read_object(REPOSITORY / "examples/objects/crate.obj"),
        physcene.read_scene(_FLAT),
    )
    chair = prop_of(pieces("chair")[0])
    for name, text, options in (
        ("a walk of a minute", "Walk for a minute.", {}),
        ("a sit", "Sit down.", {"prop": chair}),
        ("a carry to a table", "Carry it.", {"prop": crate, "to": (4, 2, 0.7)}),
    ):
        for n in (1, 8) if options else (1,):
            cost, lasts = _cost(functools.partial(rog.animate, text, n=n, **options, **models))
            yield Figure(f"ROG, a second of {name}, {n} at once", cost / lasts, "s", at_most=0.05)
    (few, lasts), (many, _) = (
        _cost(lambda n=n: [act.perform(home, n * _ERRAND, **models)[0].motion]) for n in (1, 10)
    )
    yield Figure("act, a second of a take", few / lasts, "s", at_most=1)
    yield Figure("act, ten times the steps", many / few, "times", at_most=10)
    with scratch_shell() as shell:
        walk = shell.run("rog", "sample", "Walk.", "--seconds", 600, "--out", "walk")
        yield Figure(
            "ROG, peak memory of a ten-minute walk", walk.megabytes / 1000, "GB", at_most=3
        )
        take = shell.run("act", _FLAT, _ERRAND, "--out", "take")
        yield Figure("act, first run", take.seconds, "s")
        yield Figure("act, peak memory", take.megabytes / 1000, "GB", at_most=3)
        yield Figure(
            "act, second run", shell.run("act", _FLAT, _ERRAND, "--out", "again").seconds, "s"
        )
