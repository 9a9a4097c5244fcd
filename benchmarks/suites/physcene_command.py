"""`jaxgen physcene sample` from start to finish: sampling, checks, redraws and files."""

import json
from collections.abc import Iterator

from benchmarks.commands import Run, Shell, scratch_shell
from benchmarks.machine import numpy_gflops
from benchmarks.physcene_rooms import PLANS
from benchmarks.race import Figure

_FEW, _MANY = 256, 2560


def _batch(shell: Shell, count: int) -> tuple[Run, int]:
    """A run for the example bedroom, and how many valid rooms it wrote."""
    out = shell.folder / f"rooms_{count}"
    run = shell.run("physcene", "sample", PLANS[0], "-n", count, "--format", "json", "--out", out)
    return run, sum(json.loads(path.read_text())["valid"] for path in out.glob("*.json"))


def measure() -> Iterator[Figure]:
    with scratch_shell() as shell:
        one = "physcene", "sample", "--out", "one", "--force"
        yield Figure("physcene: first run of one sample", shell.run(*one).seconds, "s")
        yield Figure("physcene: second run", shell.median(*one).seconds, "s", at_most=5)
        programs = shell.programs()
        (few, few_valid), (many, many_valid) = _batch(shell, _FEW), _batch(shell, _MANY)
        compiled = shell.programs() - programs

    each = (many.seconds - few.seconds) / (many_valid - few_valid)
    yield Figure("physcene: one more valid room", 1e3 * each, "ms")
    yield Figure("physcene: that, as NumPy matmul", each * numpy_gflops(), "GFLOP", at_most=1.5)
    yield Figure(
        "physcene: time of ten times the rooms", many.seconds / few.seconds, "x", at_most=10
    )
    yield Figure("physcene: their memory", many.megabytes / few.megabytes, "x", at_most=1.2)
    yield Figure("physcene: compiled for a new plan and -n", compiled, "programs", at_most=0)
