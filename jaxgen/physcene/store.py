"""PhyScene's trained models, and what those that ship lend to a config that has no data."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgen.diffusion.modes import Guidance
from jaxgen.errors import require
from jaxgen.io import model_folder
from jaxgen.io.documents import naming
from jaxgen.io.model_folder import manifests_in
from jaxgen.io.storage import path_of
from jaxgen.nn.transformer import for_loops
from jaxgen.parallel.ahead.samplers import Sampler
from jaxgen.physcene.config import Config
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.trained import Model, floor_spec, init_model
from jaxgen.physcene.pipeline.draws import (
    ACCELERATOR_LANES,
    Request,
    draw_queue,
    queue_of,
)
from jaxgen.physcene.pipeline.retrieval import retriever_for
from jaxgen.physcene.pipeline.stock import stock_of
from jaxgen.physcene.refine.brief import no_brief
from jaxgen.physcene.task import distilled, make_task
from jaxgen.training import Task
from jaxgen.training.student import Student, as_stored, only_sampler, parted

SHIPPED = Path(__file__).parent / "weights"
MODELS = {"homes": SHIPPED / "homes", "procthor": SHIPPED}
"""The models that ship, by name. The first is the default."""


def folder_of(model: str | Path | None) -> Path:
    """A folder of yours goes before a shipped model of the same name, as it always has."""
    if model is None:
        return next(iter(MODELS.values()))
    named = str(model) in MODELS and not any(map(Path.exists, manifests_in(Path(model))))
    bare = Path(model).name == str(model)
    shipped = f"{model}: no such folder, and no such model; those that ship are {', '.join(MODELS)}"
    require(named or not bare or Path(model).exists(), shipped)
    return MODELS[str(model)] if named else path_of(model)


def load_model(path: str | Path | None = None) -> Model:
    """Read a model folder, a training workdir, or one that ships: `"homes"` or `"procthor"`."""
    path, kinds = folder_of(path), (Config, Catalogue)
    stored, config, catalogue, _ = model_folder.load(path, "physcene", kinds, as_stored(init_model))
    with naming(path):
        stock = stock_of(retriever_for(config), catalogue)
    params, student = parted(stored, config)
    return Model(params, config, catalogue, jax.device_put(stock), student=student)


def card(config: Config, catalogue: Catalogue) -> str:
    return (
        "# PhyScene layout model\n\n"
        f"- Data: rooms from {catalogue.source}. The weights carry that data's terms.\n"
        f"- Room types: {', '.join(catalogue.rooms)}.\n"
        f"- Categories: {', '.join(catalogue.names)}.\n"
        "- Scores: run `jaxgen physcene eval --data DATA --model THIS_FOLDER`.\n"
        f"- Limits: {config.model.slots} objects a room.\n"
    ) + config.distil.card()


def with_teacher(config: Config) -> tuple[Config, Model | None]:
    """A distillation takes its teacher's config, but for `[distil]`, `[train]` and the variants."""
    if not config.distil.ratios:
        return config, None
    teacher = load_model(config.distil.teacher or None)
    data = dataclasses.replace(teacher.config.data, variants=config.data.variants)
    ours: dict[str, Any] = {"distil": config.distil, "train": config.train, "start": config.start}
    return dataclasses.replace(teacher.config, data=data, **ours), teacher


def _without_data(config: Config) -> tuple[Config, Catalogue]:
    """With the catalogue of its teacher, or of the shipped model that is most like it."""
    config, teacher = with_teacher(config)
    return config, (
        teacher or load_model("homes" if config.model.own_slots else "procthor")
    ).catalogue


def task_without_data(config: Config) -> Task:
    config, catalogue = _without_data(config)
    task = make_task(config, catalogue)
    return distilled(task, config, catalogue) if config.distil.ratios else task


def abstract_sampler(config: Config, guidance: Guidance) -> Sampler:
    """The command's program. Its loop of redraws has no fixed length, so it counts as one draw."""
    (config, catalogue), lanes = _without_data(config), ACCELERATOR_LANES[-1]
    shapes = jax.eval_shape(make_task(config, catalogue).init, jax.random.key(0))
    params = jax.tree.map(lambda spec: np.zeros(spec.shape, spec.dtype), shapes)
    steps = len(config.distil.ratios) if config.distil.ratios and guidance == "full" else None
    stock = stock_of(retriever_for(config), catalogue)
    model = Model(params, config, catalogue, stock, student=Student(params, 0) if steps else None)
    one = Request(
        np.zeros(2, np.uint32), floor_spec(config.data.segments), no_brief(config.model, catalogue)
    )
    queue = jax.tree.map(lambda x: jax.ShapeDtypeStruct((queue_of(lanes), *x.shape), x.dtype), one)

    def draw(key: Any, model: Model, queue: Any) -> Any:
        shared = model, jax.random.key_data(key)[-1], 1.0, None
        return draw_queue(shared, queue, lanes=lanes, guidance=guidance, steps=steps)

    return Sampler(
        draw,
        only_sampler(model, steps or config.diffusion.steps, None, for_loops),
        (np.int32(0), queue),
        chunk=1,
        lanes=lanes,
    )
