"""Train PhyScene with the common trainer."""

import dataclasses
import hashlib
from pathlib import Path

from jaxgen.data.batches import Stacked, shuffled
from jaxgen.errors import require
from jaxgen.io.copies import on_disk
from jaxgen.physcene.config import Config, fixed_settings
from jaxgen.physcene.datasets.examples import Examples, learned
from jaxgen.physcene.datasets.rooms import open_rooms
from jaxgen.physcene.datasets.statistics import measure_catalogue
from jaxgen.physcene.pipeline.retrieval import retriever_for, with_codes
from jaxgen.physcene.store import card, load_model, with_teacher
from jaxgen.physcene.task import distilled, make_task
from jaxgen.training.job import Job
from jaxgen.training.warm_start import warm_started


def make_job(config: Config, data: Path) -> Job:
    config, teacher = with_teacher(config)
    rooms = open_rooms(on_disk(data))
    scenes = [learned(scene, config) for scene in rooms.scenes("train")]
    catalogue = measure_catalogue(scenes, rooms.source, own_slots=config.model.own_slots)
    unseen = rooms.scenes("validation") if "validation" in rooms.sizes else []
    if Path(config.data.shape_model).is_dir() and config.data.shape_model not in ("", "shipped"):
        found = str(Path(config.data.shape_model).resolve())  # Sampling needs it, from any folder.
        settled = dataclasses.replace(config.data, shape_model=found)
        config = dataclasses.replace(config, data=settled)
    if config.data.shape_model:
        scenes, unseen = (with_codes(part, retriever_for(config)) for part in (scenes, unseen))
    task = make_task(config, catalogue)
    if config.start.model or teacher:
        start, name = teacher or load_model(config.start.model), config.start.model or "the teacher"
        same = (start.catalogue.names, start.catalogue.rooms) == (catalogue.names, catalogue.rooms)
        require(same, f"{name}: it knows other categories or rooms than {data} has")
        catalogue = start.catalogue  # Its weights expect sizes scaled by these statistics.
        task = warm_started(make_task(config, catalogue), start.params, freeze=config.start.freeze)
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
