"""ROG's trained networks, and what those that ship lend to a config that has no data."""

import dataclasses
import functools
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np

from jaxgen.diffusion.modes import Guidance
from jaxgen.errors import require
from jaxgen.io import model_folder
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from jaxgen.parallel.ahead.samplers import Sampler
from jaxgen.rog.config import Config
from jaxgen.rog.datasets.generation.objects import table
from jaxgen.rog.model.samples import Request
from jaxgen.rog.model.trained import Model, Network, Statistics, init_network
from jaxgen.rog.model.walker import Walker, WalkerStatistics, init_walker
from jaxgen.rog.model.walker_task import make_walker_task
from jaxgen.rog.pipeline.prop import Prop
from jaxgen.rog.sample import sample_poses
from jaxgen.rog.task import distilled, make_task
from jaxgen.training import Task
from jaxgen.training.student import Student, as_stored, parted

Trained = TypeVar("Trained", Network, Walker)

SHIPPED = Path(__file__).parent / "weights"
_ROLES = {
    "rog": "generator",
    "rog-relation": "relation",
    "rog-evaluator": "evaluator",
    "rog-walker": "walker",
}


def folder_of(path: str | Path | None, task: str) -> Path:
    return SHIPPED / _ROLES[task] if path is None else Path(path)


def load_network(path: str | Path | None, task: str) -> Network:
    """Read a model folder or a training workdir; by default, the one that ships for `task`."""
    kinds, init = (Config, Statistics), as_stored(init_network)
    stored, config, statistics, _ = model_folder.load(folder_of(path, task), task, kinds, init)
    params, student = parted(stored, config)
    return Network(params, config, statistics, student=student)


def load_walker(
    path: str | Path | None = None, *, text_encoder: str | Path | None = None
) -> Walker:
    """Read the model of walking and sitting: by default, the one that ships."""
    folder, kinds = folder_of(path, "rog-walker"), (Config, WalkerStatistics)
    walker = Walker(*model_folder.load(folder, "rog-walker", kinds, init_walker)[:3])
    return reading_with(walker, text_encoder)


def reading_with(network: Trained, text_encoder: str | Path | None) -> Trained:
    """The network with another place, if one is given, for the encoder that it was trained with."""
    if text_encoder is None:
        return network
    name = text_encoder if isinstance(text_encoder, str) else str(text_encoder.absolute())
    text = dataclasses.replace(network.config.text, encoder=name)
    return dataclasses.replace(network, config=dataclasses.replace(network.config, text=text))


def load_model(
    path: str | Path | None = None,
    *,
    relation: str | Path | None = None,
    text_encoder: str | Path | None = None,
) -> Model:
    """Read a generator and a relation model. Each defaults to the one that ships.

    `text_encoder` is a folder with their encoder's files, for a machine that can't reach the hub.
    """
    networks = load_network(path, "rog"), load_network(relation, "rog-relation")
    model = Model(*(reading_with(network, text_encoder) for network in networks))
    ours, theirs = (network.config.data.stride for network in model)
    wanted = f"a relation model trained with the generator's data.stride = {ours}"
    require(ours == theirs, f"relation must name {wanted}, not {theirs}")
    return model


def card(config: Config, statistics: Statistics) -> str:
    return (
        f"# ROG {_ROLES[config.task]} network\n\n"
        f"- Data: captures from {statistics.source}, and up to {config.data.generated:,} "
        "clips generated from them. The weights carry the captures' terms.\n"
        f"- Text: the captures' sentences and model-labelled paraphrases, read by "
        f"{config.text.encoder}.\n"
        "- Scores: run `jaxgen rog eval`.\n"
        f"- Limits: clips of {config.data.shortest_seconds:g} to {config.data.longest_seconds:g} "
        "s, one body, no fingers.\n"
    ) + config.distil.card()


def walker_card(config: Config, statistics: WalkerStatistics) -> str:
    return (
        "# ROG walker\n\n"
        f"- Data: {statistics.source}. The weights carry the captures' terms.\n"
        "- Limits: walking, turning, standing and sitting on a level floor, with no fingers.\n"
    )


def with_teacher(config: Config) -> tuple[Config, Network | None]:
    """A distillation takes its teacher's config, but for `[distil]`, `[train]` and the clips."""
    if not config.distil.ratios:
        return config, None
    teacher = load_network(config.distil.teacher or None, "rog")
    data = dataclasses.replace(teacher.config.data, generated=config.data.generated)
    ours: dict[str, Any] = {"distil": config.distil, "train": config.train}
    if config.text.encoder != Config().text.encoder:  # A folder, for a machine with no hub.
        teacher = reading_with(teacher, config.text.encoder)
    return dataclasses.replace(teacher.config, data=data, **ours), teacher


def task_without_data(config: Config) -> Task:
    if config.task == "rog-walker":
        return make_walker_task(config, load_walker().statistics)
    config, statistics = with_teacher(config)[0], load_network(None, "rog").statistics
    task = make_task(config, statistics)
    return distilled(task, config, statistics) if config.distil.ratios else task


def abstract_sampler(config: Config, guidance: Guidance) -> Sampler:
    """The relation model is the shipped one's size if their strides agree, or else the paper's."""
    require(config.task == "rog", "--sampler takes a generator's config, such as rog/paper")
    config, relation = with_teacher(config)[0], load_network(None, "rog-relation").config
    if relation.data.stride != config.data.stride:
        relation = parse(Config, read_config("rog/relation-paper"))
    statistics = load_network(None, "rog").statistics

    def untrained(config: Config) -> Network:
        return jax.eval_shape(lambda: init_network(jax.random.key(0), config, statistics))

    generator, steps = untrained(config), None
    if config.distil.ratios and guidance == "full":
        generator, steps = (
            dataclasses.replace(generator, student=Student(generator.params, 0)),
            len(config.distil.ratios),
        )
    model = Model(generator, untrained(dataclasses.replace(relation, data=config.data)))
    texts = (np.zeros(network.text_width, np.float32) for network in model)
    fields: tuple = (*texts, Prop(*table(0.5, 0.8, 0.6)).shape(0), np.int32(1), np.float32(0))
    draw = functools.partial(sample_poses, guidance=guidance, steps=steps)
    return Sampler(draw, model, Request(*fields), chunk=64)
