"""How soon the command answers when it has nothing to compute."""

from collections.abc import Iterator

from benchmarks.commands import scratch_shell
from benchmarks.race import Figure


def measure() -> Iterator[Figure]:
    with scratch_shell() as shell:
        for group in ([], ["physcene", "sample"], ["rog", "sample"], ["canor", "pose"]):
            seconds = shell.median(*group, "--help", runs=5).seconds
            yield Figure(" ".join(["jaxgen", *group, "--help"]), seconds, "s", at_most=0.3)
