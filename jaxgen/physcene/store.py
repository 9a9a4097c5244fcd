"""PhyScene's trained models, and what the one that ships lends to a config that has no data."""

import functools
from pathlib import Path

import jax

from jaxgen.diffusion.modes import Guidance
from jaxgen.io import model_folder
from jaxgen.io.documents import naming
from jaxgen.parallel.ahead.samplers import Sampler
from jaxgen.physcene.config import Config
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.trained import Model, floor_spec, init_model
from jaxgen.physcene.pipeline.retrieval import retriever_for, stock_of
from jaxgen.physcene.sample import sample_layout
from jaxgen.physcene.task import make_task
from jaxgen.training import Task

SHIPPED = Path(__file__).parent / "weights"


def load_model(path: str | Path | None = None) -> Model:
    """Read a model folder or a training workdir; by default, the model that ships."""
    path = SHIPPED if path is None else path
    kinds = Config, Catalogue
    params, config, catalogue, _ = model_folder.load(path, "physcene", kinds, init_model)
    with naming(path):
        stock = stock_of(retriever_for(config), catalogue)
    return Model(params, config, catalogue, jax.device_put(stock))


def card(config: Config, catalogue: Catalogue) -> str:
    return (
        "# PhyScene layout model\n\n"
        f"- Data: rooms from {catalogue.source}. The weights carry that data's terms.\n"
        f"- Room types: {', '.join(catalogue.rooms)}.\n"
        f"- Categories: {', '.join(catalogue.names)}.\n"
        "- Scores: run `jaxgen physcene eval --data DATA --model THIS_FOLDER`.\n"
        f"- Limits: {config.model.slots} objects a room.\n"
    )


def task_without_data(config: Config) -> Task:
    return make_task(config, load_model().catalogue)


def abstract_sampler(config: Config, guidance: Guidance) -> Sampler:
    catalogue = load_model().catalogue
    params = jax.eval_shape(make_task(config, catalogue).init, jax.random.key(0))
    model = Model(params, config, catalogue, stock_of(retriever_for(config), catalogue))
    draw = functools.partial(sample_layout, guidance=guidance)
    return Sampler(draw, model, floor_spec(config.data.segments), chunk=256)
