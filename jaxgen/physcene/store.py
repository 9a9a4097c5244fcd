"""Load and save PhyScene models."""

import dataclasses
from pathlib import Path

import jax

from jaxgen.io import model_folder
from jaxgen.io.documents import naming, parse
from jaxgen.nn.tracing import without_random_kernels
from jaxgen.physcene.config import Config
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.trained import Model, init_model
from jaxgen.physcene.pipeline.retrieval import retriever_for, stock_of

METHOD = "physcene"
SHIPPED = Path(__file__).parent / "weights"


def load_model(path: str | Path | None = None) -> Model:
    """Read a model folder or a training workdir; by default, the model that ships."""
    folder = model_folder.locate(SHIPPED if path is None else Path(path))
    manifest = model_folder.read_manifest(folder, METHOD)
    with naming(folder / model_folder.MANIFEST):
        config, catalogue = parse(Config, manifest.config), parse(Catalogue, manifest.statistics)
    with without_random_kernels():
        shapes = jax.eval_shape(lambda: init_model(jax.random.key(0), config, catalogue).params)
    params = model_folder.read_weights(folder, shapes)
    with naming(folder / model_folder.MANIFEST):
        stock = stock_of(retriever_for(config), catalogue)
    return Model(params, config, catalogue, jax.device_put(stock))


def _card(model: Model, step: int) -> str:
    count = sum(leaf.size for leaf in jax.tree.leaves(model.params))
    return (
        "# PhyScene layout model\n\n"
        f"- Data: rooms from {model.catalogue.source}. The weights carry that data's terms.\n"
        f"- Room types: {', '.join(model.catalogue.rooms)}.\n"
        f"- Categories: {', '.join(model.catalogue.names)}.\n"
        f"- Training: {count:,} parameters, {step:,} steps of `jaxgen train` with the config in "
        "model.json.\n"
        "- Scores: run `jaxgen physcene eval --data DATA --model THIS_FOLDER`.\n"
        f"- Limits: {model.config.model.slots} objects a room.\n"
    )


def save_model(folder: Path, model: Model, *, step: int) -> None:
    """Write a model folder, with a card."""
    config, statistics = dataclasses.asdict(model.config), dataclasses.asdict(model.catalogue)
    manifest = model_folder.Manifest(METHOD, step, config, statistics)
    dtype = model.config.train.weights_dtype
    model_folder.write(folder, manifest, model.params, _card(model, step), dtype=dtype)
