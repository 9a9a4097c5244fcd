"""`jaxgen physcene sample` from start to finish: sampling, redraws, checks and files.

One more room is the difference of two runs, so start-up is not in it. With JAXGEN_RELEASE set to a
checkout of the first release, that is timed too, in turn with this one.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.commands import Run, Shell, scratch_shell
from benchmarks.physcene_rooms import PLANS
from benchmarks.race import Figure

_FEW, _MANY, _TENFOLD = 128, 1280, 12_800


def _batch(shell: Shell, count: int, kind: str) -> tuple[Run, int]:
    """A run for the example bedroom, and how many valid rooms it wrote."""
    out = shell.folder / f"{kind}_{count}"
    run = shell.run("physcene", "sample", PLANS[0], "-n", count, "--format", kind, "--out", out)
    valid = sum(json.loads(path.read_text())["valid"] for path in out.glob("*.json"))
    return run, valid + sum(int(np.load(path)["valid"].sum()) for path in out.glob("*.npz"))


def _one_more(few: tuple[Run, int], many: tuple[Run, int]) -> float:
    return 1e3 * (many[0].seconds - few[0].seconds) / (many[1] - few[1])


def measure() -> Iterator[Figure]:
    one = "physcene", "sample", "--out", "one", "--force"
    with scratch_shell() as shell:
        yield Figure("physcene: first run of one sample", shell.run(*one).seconds, "s")
        yield Figure("physcene: second run", shell.median(*one).seconds, "s", at_most=5)
        programs = shell.programs()
        arrays = [_batch(shell, count, "npz") for count in (_FEW, _MANY, _TENFOLD)]
        scenes = [_batch(shell, count, "json") for count in (_FEW, 4 * _MANY)]
        compiled = shell.programs() - programs

    times = {"npz": _one_more(arrays[0], arrays[2]), "JSON": _one_more(*scenes)}
    yield from (Figure(f"physcene: one more valid room as {k}", t, "ms") for k, t in times.items())
    if release := os.environ.get("JAXGEN_RELEASE"):
        with scratch_shell(Path(release)) as shell:
            shell.run(*one)
            before = _one_more(*(_batch(shell, count, "json") for count in (_FEW, _MANY + _FEW)))
        yield Figure("physcene: the same in the first release, as JSON", before, "ms")
        for (kind, time), aim in zip(times.items(), (3, 1.5), strict=True):
            yield Figure(f"physcene: against that, as {kind}", before / time, "x", at_least=aim)
    growth = _one_more(*arrays[1:]) / _one_more(*arrays[:2])
    yield Figure("physcene: a room among ten times as many", growth, "x the time", at_most=1.2)
    yield Figure("physcene: compiled for a new plan and -n", compiled, "programs", at_most=0)
