"""Training examples as plain arrays, for a machine that has JAX and no data libraries."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgen.cli.tasks import open_config
from jaxgen.io.documents import parse
from jaxgen.parallel import Stream
from jaxgen.training.job import Job

_STATISTICS = {"physcene": ("model.catalogue", "Catalogue")}
_VALIDATION = 128


def write_pack(name: str, settings: list[str], data: Path, count: int, path: Path) -> None:
    """The first `count` examples that a run of the config would see, in float16."""
    method, config = open_config(name, settings)
    job = method.module("train").make_job(config, data)
    arrays: dict[str, Any] = {"statistics": json.dumps(dataclasses.asdict(job.statistics))}
    parts = {
        "train": (job.examples, count),
        "validation": (job.validation, min(count, _VALIDATION)),
    }
    for part, (stream, size) in parts.items():
        for index, leaf in enumerate(jax.tree.leaves(stream and stream.read(0, np.arange(size)))):
            arrays[f"{part}_{index}"] = leaf.astype(np.float16) if leaf.dtype.kind == "f" else leaf
    np.savez_compressed(path, **arrays)


def _stream(pack: Any, part: str, spec: Any) -> Stream | None:
    shapes, tree = jax.tree.flatten(spec)
    if f"{part}_0" not in pack:
        return None
    leaves = [pack[f"{part}_{index}"].astype(x.dtype) for index, x in enumerate(shapes)]

    def read(step: int, positions: np.ndarray) -> Any:
        rows = np.random.default_rng(positions[0]).integers(len(leaves[0]), size=len(positions))
        return tree.unflatten([leaf[rows] for leaf in leaves])

    return Stream(read)


def train_on_pack(name: str, settings: list[str], path: Path, workdir: Path) -> None:
    """As `jaxgen train` does, with examples drawn at random from the pack."""
    method, config = open_config(name, settings)
    module, kind = _STATISTICS.get(method.package, ("model.trained", "Statistics"))
    with np.load(path) as pack:
        stored = json.loads(pack["statistics"].item())
        statistics = parse(getattr(method.module(module), kind), stored)
        task = method.module("task").make_task(config, statistics)
        streams = [_stream(pack, part, task.batch_spec) for part in ("train", "validation")]
    card = method.module("store").card
    Job(config, statistics, task, *streams, dataclasses.asdict(config), card).run(workdir)
