"""What the host does for `--format npz`, with the device's results replayed in no time."""

import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import jax

from benchmarks.physcene_rooms import PLANS
from benchmarks.race import Figure
from jaxgen import physcene
from jaxgen.outputs.claim import claimed
from jaxgen.physcene.export.folder import batch_of, write_batch
from jaxgen.physcene.pipeline.control import Wishes
from jaxgen.physcene.pipeline.homes import Homes
from jaxgen.physcene.store import folder_of


def _replaying(homes: Homes) -> None:
    """The requests are still gathered and placed on the device, and the results fetched."""
    drawer = homes.furnisher.drawer
    run, results = drawer.run, []

    def replayed(shared: object, queues: object) -> object:
        results.extend([] if results else [jax.device_put(run(shared, queues))])
        jax.block_until_ready(jax.device_put(queues))
        return jax.device_get(results[0])

    drawer.run = replayed


def _write(homes: Homes, rooms: int) -> tuple[float, float]:
    """The CPU seconds of all threads, and the process's peak memory so far in megabytes."""
    stems, started = [plan.stem for plan in PLANS], time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        options = {"model": folder_of(None), "sources": ()}
        batch = batch_of(Path(folder), stems, homes, rooms // len(stems), ["npz"], **options)
        with claimed(batch, force=False, resume=False, notify=print) as begin:
            written = write_batch(batch, begin(), homes).rooms
        seconds = time.process_time() - started
    assert written == rooms
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def measure() -> Iterator[Figure]:
    homes = Homes(
        physcene.load_model("procthor"), list(map(physcene.read_plan, PLANS)), Wishes(), n=250_000
    )
    _replaying(homes)
    early = _write(homes, 50_000)[1]
    seconds, peak = _write(homes, 1_000_000)
    yield Figure("physcene: the host's CPU time a room as npz", seconds / 1e3, "ms", at_most=0.1)
    yield Figure("physcene: peak memory for a million rooms", peak, "MB", at_most=2000)
    yield Figure("physcene: that, against 50,000", peak / early, "x", at_most=1.1)
