"""The clips that every network trains on. They take minutes to make, so they are made once."""

import dataclasses
import hashlib
import io
import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.progress import Progress

from jaxgen.errors import require
from jaxgen.io import atomic
from jaxgen.io.documents import naming
from jaxgen.rog.body.anatomy import Anatomy
from jaxgen.rog.config import DataConfig
from jaxgen.rog.datasets.clips import ClipData
from jaxgen.rog.datasets.generation.generate import Clip, made_jobs, own_jobs, settled
from jaxgen.rog.datasets.generation.measured import measure, measure_anatomy
from jaxgen.rog.text.sentences import action_of

_RECIPE = 2  # Raise it when the same captures and settings would give other clips.


class Corpus(NamedTuple):
    """`sentences` has one entry for each capture, which `Clip.capture` indexes."""

    anatomy: Anatomy
    train: list[Clip]
    held_out: list[Clip]
    sentences: list[str]
    fingerprint: str


def _save(path: Path, clips: list[Clip]) -> None:
    buffer = io.BytesIO()
    np.savez(
        buffer,
        frames=np.hstack([clip.frames for clip in clips]),
        ends=np.cumsum([clip.frames.shape[1] for clip in clips]),
        keypoints=[clip.keypoints for clip in clips],
        captures=[clip.capture for clip in clips],
        actions=[clip.action or "" for clip in clips],
    )
    with naming(path):
        atomic.write_bytes(path, buffer.getvalue())


def _load(path: Path) -> list[Clip]:
    with np.load(path) as file:
        frames = np.split(file["frames"], file["ends"][:-1], axis=1)
        actions = [action or None for action in file["actions"].tolist()]
        return list(map(Clip, frames, file["keypoints"], file["captures"].tolist(), actions))


def load_corpus(data: ClipData, config: DataConfig) -> Corpus:
    """Read the clips for these settings from the data folder's `cache/`, or make them there."""
    train = data.captures("train")
    captures = train + (data.captures("test") if "test" in data.sizes else [])
    handled = all(capture.motion.has_object for capture in captures)
    require(handled, f"{data.folder}: its clips have no objects, so only rog/walker trains on it")
    anatomy = measure_anatomy([capture.motion for capture in train])
    settings = dataclasses.replace(config, repeats=1)
    names = [capture.name for capture in captures]
    digest = repr((_RECIPE, dataclasses.astuple(settings), names, anatomy.offsets))
    fingerprint = hashlib.sha256(digest.encode()).hexdigest()[:12]
    path = data.folder / "cache" / f"clips-{fingerprint}.npz"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)  # A folder that can't be written fails before the wait.
        work = f"fitting {len(captures)} captures and making {config.generated} clips"
        print(f"{work}, once", flush=True)
        measured = [measure(capture.motion) for capture in captures]
        actions = [action_of(capture.motion.text, capture.object_name) for capture in captures]
        made = made_jobs(measured[: len(train)], actions[: len(train)], config)
        jobs = itertools.chain(made, own_jobs(measured, actions, config))
        with Progress(transient=True) as bar:
            row = bar.add_task("clips", total=len(captures) + config.generated)
            _save(path, settled(jobs, anatomy, config, lambda: bar.advance(row)))
    clips = _load(path)
    kept = [clip for clip in clips if clip.capture < len(train)]
    unseen = [clip for clip in clips if clip.capture >= len(train)]
    return Corpus(anatomy, kept, unseen, [capture.motion.text for capture in captures], fingerprint)
