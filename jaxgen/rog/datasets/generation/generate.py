"""Training clips: the captures on one body, and clips made from them for other objects."""

import collections
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgen.errors import require
from jaxgen.parallel import batch_map, data_mesh
from jaxgen.rog.body.anatomy import Anatomy
from jaxgen.rog.config import DataConfig
from jaxgen.rog.datasets.generation.measured import Measured
from jaxgen.rog.datasets.generation.objects import random_object
from jaxgen.rog.datasets.generation.retarget import Draft, made_draft, own_draft, sources_by_action
from jaxgen.rog.datasets.generation.tracks import track_of
from jaxgen.rog.model import channels
from jaxgen.rog.model.shape import Shape
from jaxgen.rog.pipeline.surface import shape_of, surface_of
from jaxgen.rog.refine.inverse_kinematics import fit_capture

_BLOCK = 64  # Drafts held at once.
_WORST_GRIP = 0.05  # Metres. A made-up clip whose hands miss by more is not kept.
_LEAST_RISE = {"lift": 0.28, "overhead": 0.7}  # Metres.
_USUAL_SECONDS, _USUAL_SHARE = (5.0, 8.0), 0.4


class Clip(NamedTuple):
    """`capture` indexes the capture that this is, and is -1 for a made-up clip of `action`."""

    frames: np.ndarray
    keypoints: np.ndarray
    capture: int
    action: str | None


class Job(NamedTuple):
    draft: Draft
    shape: Shape
    capture: int
    action: str | None


def own_jobs(
    clips: Sequence[Measured], actions: Sequence[str | None], data: DataConfig
) -> Iterator[Job]:
    """Each capture, in overlapping windows if it is longer than the longest clip."""
    longest = data.keyframes(data.longest_seconds)
    for index, (clip, action) in enumerate(zip(clips, actions, strict=True)):
        frames, shape = np.arange(0, len(clip.position), data.stride), shape_of(clip.surface)
        for start in range(0, max(len(frames) - longest, 0) + 1, max(longest // 4, 1)):
            yield Job(own_draft(clip, frames[start : start + longest]), shape, index, action)


def made_jobs(
    clips: Sequence[Measured], actions: Sequence[str | None], data: DataConfig
) -> Iterator[Job]:
    """`data.generated` clips: every action that has sources, on one object after another."""
    tracks = ((a, track_of(clip)) for clip, a in zip(clips, actions, strict=True) if a)
    sources = sources_by_action([(action, track) for action, track in tracks if track is not None])
    require(
        bool(sources) or not data.generated,
        "data.generated needs two-handed captures with OMOMO's sentences, and this data set has "
        "none; pass --set data.generated=0",
    )
    for index in range(data.generated):
        rng, turn = np.random.default_rng(index), index % len(sources)
        if turn == 0:
            surface = surface_of(*random_object(rng))
            surface = surface.turned(rng.choice(surface.sides))
            shape = shape_of(surface)
        span = (data.shortest_seconds, data.longest_seconds)
        ends = np.clip(_USUAL_SECONDS, *span) if rng.random() < _USUAL_SHARE else span
        seconds = rng.uniform(*ends)
        action = list(sources)[turn]
        draft = made_draft(rng, sources[action], action, surface, data.keyframes(seconds), data)
        yield Job(draft, shape, -1, action)


def settled(
    jobs: Iterator[Job],
    anatomy: Anatomy,
    data: DataConfig,
    advance: Callable[[], None] = lambda: None,
) -> list[Clip]:
    """Fit each draft to the body. Drafts are padded to one of two lengths, to compile seldom."""

    def fit(_: None, job: tuple[Draft, Shape]) -> tuple[jax.Array, jax.Array]:
        return fit_capture(*job[0], job[1], anatomy, data)

    run, longest = batch_map(fit, data_mesh(), chunk=1), data.keyframes(data.longest_seconds)
    clips: list[Clip] = []
    waiting: dict[int, list[Job]] = collections.defaultdict(list)

    def flush(length: int) -> None:
        block = waiting.pop(length)
        padded = [(job.draft.padded(length), job.shape) for job in block]
        stacked: Any = jax.tree.map(lambda *leaves: np.array(leaves), *padded)
        for job, frames, miss in zip(block, *run(None, stacked), strict=True):
            advance()
            heights = frames[channels.OBJECT_POSITION][2]
            # A short clip can lose its lift to the cut.
            done = job.action not in _LEAST_RISE or heights.max() > _LEAST_RISE[job.action]
            if np.isfinite(frames).all() and (job.capture >= 0 or (miss < _WORST_GRIP and done)):
                frames = frames[:, : len(job.draft.goals.loose)].astype(np.float16)
                clips.append(Clip(frames, np.asarray(job.shape.keypoints), job.capture, job.action))

    shorter = round(0.7 * longest) if data.generated > 10 * _BLOCK else longest
    for job in jobs:
        length = shorter if len(job.draft.goals.loose) <= shorter else longest
        waiting[length].append(job)
        if len(waiting[length]) == _BLOCK:
            flush(length)
    for length in list(waiting):
        flush(length)
    return clips
