"""Train PhyScene with the common trainer."""

import dataclasses
import hashlib
from collections.abc import Sequence
from pathlib import Path

from jaxgen.data.batches import Stacked, shuffled
from jaxgen.errors import require
from jaxgen.io.copies import on_disk
from jaxgen.physcene.config import Config, fixed_settings
from jaxgen.physcene.datasets.examples import Examples, learned
from jaxgen.physcene.datasets.rooms import open_rooms
from jaxgen.physcene.datasets.statistics import measure_catalogue
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.extension import extended, merged
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.pipeline.retrieval import retriever_for, with_codes
from jaxgen.physcene.pipeline.scenes.scene import Scene
from jaxgen.physcene.store import card, load_model, with_teacher
from jaxgen.physcene.task import distilled, make_task
from jaxgen.training.job import Job
from jaxgen.training.warm_start import warm_started

_NEW = -2.0  # Added to the first logits of a category that fine-tuning brings.


def _catalogue(
    config: Config, scenes: Sequence[Scene], source: str, start: Model | None
) -> Catalogue:
    """A model to start from keeps its own, since its weights expect sizes that are scaled by it.

    To be fine-tuned on other data, it gains what that has.
    """
    found = {item.category for scene in scenes for item in scene.objects}, {s.room for s in scenes}
    if start is not None:
        known = set(start.catalogue.names), set(start.catalogue.rooms)
        if found == known or config.start.freeze or config.distil.ratios:
            new = ", ".join(sorted(map(str, (found[0] - known[0]) | (found[1] - known[1]))))
            name = config.start.model or "the teacher"
            require(not new, f"{name}: the data has other categories or rooms than it knows: {new}")
            return start.catalogue
    measured = measure_catalogue(scenes, source, own_slots=config.model.own_slots)
    return measured if start is None else merged(start.catalogue, measured)


def make_job(config: Config, data: Path) -> Job:
    config, teacher = with_teacher(config)
    start = load_model(config.start.model) if config.start.model else teacher
    rooms = open_rooms(on_disk(data))
    scenes, unseen = (
        [learned(scene, config) for scene in rooms.scenes(split)] if split in rooms.sizes else []
        for split in ("train", "validation")
    )
    catalogue = _catalogue(config, scenes, rooms.source, start)
    if Path(config.data.shape_model).is_dir() and config.data.shape_model not in ("", "shipped"):
        found = str(Path(config.data.shape_model).resolve())  # Sampling needs it, from any folder.
        settled = dataclasses.replace(config.data, shape_model=found)
        config = dataclasses.replace(config, data=settled)
    if config.data.shape_model:
        retriever = retriever_for(config).among(catalogue.names)
        scenes, unseen = (with_codes(part, retriever) for part in (scenes, unseen))
    task = make_task(config, catalogue)
    if start is not None:
        params = extended(start.params, start.config.model, start.catalogue, catalogue, _NEW)
        task = warm_started(task, params, freeze=config.start.freeze)
    if teacher:
        task = distilled(task, config, catalogue)
    examples = Examples(scenes, catalogue, config, variants=config.data.variants)
    validation = Examples(unseen, catalogue, config, variants=0)

    settings = fixed_settings(config)
    settings["data"]["shape_model"] = config.data.shape_model
    settings["data"]["fingerprint"] = hashlib.sha256(repr(catalogue).encode()).hexdigest()[:12]
    held_out = shuffled(Stacked(validation), seed=0) if len(validation) else None
    stream = shuffled(Stacked(examples), seed=config.train.seed)
    return Job(config, catalogue, task, stream, held_out, settings, card)
