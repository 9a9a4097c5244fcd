"""A run's folder: its settings in `run.json`, and its Orbax checkpoints."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
import orbax.checkpoint as ocp
from flax import traverse_util

from jaxgen.errors import require
from jaxgen.io import atomic
from jaxgen.io.documents import naming, read_json, require_format
from jaxgen.training.config import ADJUSTABLE, TrainConfig
from jaxgen.training.step import TrainState

FORMAT = "jaxgen.run/1"
RECORD = "run.json"


def claim(workdir: Path, config: TrainConfig, settings: Mapping[str, Any]) -> None:
    """Start a run in `workdir`, or check that the run already there has the same settings."""
    text = json.dumps({"format": FORMAT, **settings, "train": dataclasses.asdict(config)}, indent=1)
    with naming(workdir):
        if not (workdir / RECORD).exists():
            empty = not workdir.exists() or not any(workdir.iterdir())
            require(empty, "this folder holds other files and no run; choose another --workdir")
        elif any(workdir.glob("checkpoints/*")):
            record = read_json(workdir / RECORD)
            require_format(record, FORMAT)
            before = traverse_util.flatten_dict(record, sep=".")
            now = traverse_util.flatten_dict(json.loads(text), sep=".")
            fixed = (before.keys() & now.keys()) - {f"train.{name}" for name in ADJUSTABLE}
            changes = [f"{k} was {before[k]}, is {now[k]}" for k in fixed if before[k] != now[k]]
            advice = "restore that to resume, or choose another --workdir"
            require(not changes, f"the run here differs ({'; '.join(sorted(changes))}): {advice}")
        atomic.write_bytes(workdir / RECORD, text.encode() + b"\n")


def open_checkpoints(workdir: Path, keep: int) -> ocp.CheckpointManager:
    options = ocp.CheckpointManagerOptions(max_to_keep=keep, cleanup_tmp_directories=True)
    return ocp.CheckpointManager(workdir.resolve() / "checkpoints", options=options)


def save(manager: ocp.CheckpointManager, state: TrainState) -> None:
    """Start an asynchronous save."""
    manager.save(int(state.step), args=ocp.args.StandardSave(state))


def restore(
    manager: ocp.CheckpointManager, shapes: TrainState, sharding: jax.sharding.Sharding
) -> TrainState:
    """The newest whole checkpoint, laid out by `sharding` whatever devices it was saved from."""
    target = jax.tree.map(
        lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding), shapes
    )
    return manager.restore(manager.latest_step(), args=ocp.args.StandardRestore(target))
