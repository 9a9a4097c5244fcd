"""Train one of ROG's networks with the common trainer."""

import dataclasses
from pathlib import Path

from jaxgen.data.batches import shuffled
from jaxgen.errors import require
from jaxgen.io.copies import on_disk
from jaxgen.rog.config import Config, fixed_settings
from jaxgen.rog.datasets.clips import open_clips
from jaxgen.rog.datasets.corpus import load_corpus
from jaxgen.rog.datasets.examples import make_examples
from jaxgen.rog.datasets.walks.examples import Windows, strolls_of, with_styles
from jaxgen.rog.model.walker_task import make_walker_task
from jaxgen.rog.store import card, load_network, walker_card, with_teacher
from jaxgen.rog.task import distilled, make_task
from jaxgen.rog.text.encoder import load_text_encoder
from jaxgen.rog.text.steps import fit_reader
from jaxgen.training.job import Job
from jaxgen.training.warm_start import warm_started


def _walker_job(config: Config, data: Path) -> Job:
    """Its body is the shipped generator's, so that the two can make one clip."""
    clips, anatomy = open_clips(on_disk(data)), load_network(None, "rog").statistics.anatomy
    splits = [clips.captures(name) if name in clips.sizes else [] for name in ("train", "test")]
    require(bool(splits[0]), f"{data}: it has no train split")
    train, held_out = with_styles(*(strolls_of(captures, anatomy) for captures in splits))
    windows, settings = Windows(train, config.data.stride), fixed_settings(config)
    settings["data"]["windows"] = len(windows)
    lexicon = fit_reader(load_text_encoder(config.text.encoder))
    statistics = windows.statistics(clips.source, anatomy, lexicon)
    validation = shuffled(Windows(held_out, config.data.stride), seed=0) if held_out else None
    task, stream = make_walker_task(config, statistics), shuffled(windows, seed=config.train.seed)
    return Job(config, statistics, task, stream, validation, settings, walker_card)


def make_job(config: Config, data: Path) -> Job:
    if config.task == "rog-walker":
        return _walker_job(config, data)
    config, teacher = with_teacher(config)
    clips = open_clips(on_disk(data))
    if Path(config.text.encoder).is_dir():  # The model must find it again from any folder.
        text = dataclasses.replace(config.text, encoder=str(Path(config.text.encoder).resolve()))
        config = dataclasses.replace(config, text=text)
    encoder = load_text_encoder(config.text.encoder)
    corpus = load_corpus(clips, config.data)
    given = teacher.statistics if teacher else None
    statistics, examples, held_out = make_examples(corpus, encoder, config, clips.source, given)

    settings = fixed_settings(config)
    settings["text"]["encoder"] = config.text.encoder
    settings["data"]["fingerprint"] = corpus.fingerprint
    stream = shuffled(examples, seed=config.train.seed)
    validation = shuffled(held_out, seed=0) if len(held_out) else None
    task = make_task(config, statistics)
    if teacher:
        task = distilled(warm_started(task, teacher.params, freeze=False), config, statistics)
    return Job(config, statistics, task, stream, validation, settings, card)
