"""A run's folder, and its settings in `run.json`."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from flax import traverse_util

from jaxgen.errors import require
from jaxgen.io import atomic
from jaxgen.io.documents import naming, read_json, require_format
from jaxgen.io.storage import names_in
from jaxgen.parallel.hosts import on_first_host
from jaxgen.training.checkpoints import FOLDER
from jaxgen.training.config import ADJUSTABLE, TrainConfig
from jaxgen.training.lock import LOCK, locked
from jaxgen.training.optimizer import Muon
from jaxgen.training.program import require_even_batch

FORMAT = "jaxgen.run/1"
RECORD = "run.json"


class Run(NamedTuple):
    """What stays as it was when the run began: the size of the batch, and Muon's share."""

    batch: int
    muon: Muon


def _require_same(before: Any, now: Any) -> None:
    before, now = (traverse_util.flatten_dict(record, sep=".") for record in (before, now))
    fixed = (before.keys() & now.keys()) - {f"train.{name}" for name in ADJUSTABLE}
    changes = [f"{k} was {before[k]}, is {now[k]}" for k in fixed if before[k] != now[k]]
    advice = "restore that to resume, or choose another --workdir"
    require(not changes, f"the run here differs ({'; '.join(sorted(changes))}): {advice}")


def _record(workdir: Path, config: TrainConfig, settings: Mapping[str, Any], devices: int) -> Run:
    record = {"format": FORMAT, **settings, "train": dataclasses.asdict(config)}
    now = json.loads(json.dumps(record))
    run = Run(config.batch_on(devices), "stacks")
    if any(map(str.isdecimal, names_in(workdir / FOLDER))):
        before = read_json(workdir / RECORD)
        require_format(before, FORMAT)
        _require_same(before, now)
        run = Run(before.get("batch", config.batch_size), before.get("muon", "3-D"))
    require_even_batch(run.batch, config, devices)
    text = json.dumps(now | run._asdict(), indent=1)
    atomic.write_bytes(workdir / RECORD, text.encode() + b"\n")
    return run


@contextlib.contextmanager
def claimed(
    workdir: Path, config: TrainConfig, settings: Mapping[str, Any], devices: int
) -> Iterator[Run]:
    """Hold `workdir` for a new run, or for the one there if it has the same settings."""

    def claim() -> Run:
        with naming(workdir):
            names = {name for name in names_in(workdir) if not name.startswith((LOCK, ".partial-"))}
            advice = "this folder holds other files and no run; choose another --workdir"
            require(RECORD in names or not names, advice)
            if not names:  # So that a refusal leaves no folder behind.
                require_even_batch(config.batch_on(devices), config, devices)
            held.enter_context(locked(workdir))
            return _record(workdir, config, settings, devices)

    with contextlib.ExitStack() as held:
        yield Run(*on_first_host(claim))
