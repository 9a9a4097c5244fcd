"""Train CANOR with the common trainer."""

import functools
from pathlib import Path

import jax
import numpy as np

from jaxgen.canor.config import Config, fixed_settings
from jaxgen.canor.datasets.anchors import find_anchors, person_anchors
from jaxgen.canor.datasets.examples import Examples, generate
from jaxgen.canor.datasets.shapes import open_shapes
from jaxgen.canor.model.blobs import row
from jaxgen.canor.model.trained import Statistics
from jaxgen.canor.store import card, load_model
from jaxgen.canor.task import augmented_batch, make_task
from jaxgen.data.batches import stack
from jaxgen.io.copies import on_disk
from jaxgen.training.job import Job
from jaxgen.training.warm_start import warm_started

_ANCHOR_EXAMPLES = 96


def _anchors(examples: Examples, config: Config) -> np.ndarray:
    """From the first examples, as the loss would see them."""
    if config.encoder.any_body:
        return np.zeros((config.encoder.blobs, 3))
    first = stack([examples.draw(index, labelled=False) for index in range(_ANCHOR_EXAMPLES)])
    vary = jax.jit(lambda seed, batch: augmented_batch(jax.random.key(seed), batch, config.data))
    seen = jax.device_get(vary(np.uint32(config.train.seed), first))
    each = (row(seen, index) for index in range(_ANCHOR_EXAMPLES))
    if config.loss.person:
        return person_anchors(each).round(4)
    return find_anchors(each, config.encoder.blobs, mirror=config.data.mirror).round(4)


def make_job(config: Config, data: Path) -> Job:
    shapes = open_shapes(on_disk(data))
    real, cache = shapes.individuals("train"), shapes.folder / "cache"
    examples = Examples(real, generate(config), config, cache)
    held_out = None
    if "validation" in shapes.names:
        held_out = Examples(shapes.individuals("validation"), [], config, cache).stream()
    start = load_model(config.start.model) if config.start.model else None
    anchors = np.asarray(start.statistics.anchors) if start else _anchors(examples, config)
    statistics = Statistics(anchors.tolist(), shapes.source)

    settings = fixed_settings(config)
    settings["data"]["individuals"] = [f"{one.name} ({len(one.frames)})" for one in real]
    stream = examples.stream(label_every=config.loss.decode_every)
    task_for = functools.partial(make_task, config)
    task = task_for(statistics)
    if start is not None:
        task = warm_started(task, start.params, freeze=config.start.freeze)
    return Job(config, statistics, task, stream, held_out, settings, card, task_for)
