"""Load and save ROG's networks, each as a model folder of its own."""

import dataclasses
from pathlib import Path

import jax
from flax import traverse_util
from safetensors.numpy import load_file

from jaxgen.errors import require
from jaxgen.io import model_folder
from jaxgen.io.documents import naming, parse
from jaxgen.rog.config import Config
from jaxgen.rog.model.trained import Model, Network, Statistics, init_network

SHIPPED = Path(__file__).parent / "weights"
_ROLES = {"rog": "generator", "rog-relation": "relation", "rog-evaluator": "evaluator"}


def load_network(path: str | Path | None, task: str) -> Network:
    """Read a model folder or a training workdir; by default, the one that ships for `task`."""
    folder = model_folder.locate(SHIPPED / _ROLES[task] if path is None else Path(path))
    manifest = model_folder.read_manifest(folder, task)
    with naming(folder / model_folder.MANIFEST):
        config, statistics = parse(Config, manifest.config), parse(Statistics, manifest.statistics)
    if path is None:  # The tests check these, and tracing a network slows every command.
        shapes = traverse_util.unflatten_dict(load_file(folder / model_folder.WEIGHTS), sep="/")
    else:
        shapes = jax.eval_shape(lambda: init_network(jax.random.key(0), config, statistics).params)
    return Network(model_folder.read_weights(folder, shapes), config, statistics)


def load_model(path: str | Path | None = None, *, relation: str | Path | None = None) -> Model:
    """Read a generator and a relation model. Each defaults to the one that ships."""
    model = Model(load_network(path, "rog"), load_network(relation, "rog-relation"))
    ours, theirs = (network.config.data.stride for network in model)
    require(
        ours == theirs,
        f"the generator has data.stride = {ours} and the relation model {theirs}; train a relation "
        "model with the same, and give it as --relation",
    )
    return model


def _card(network: Network, step: int) -> str:
    config, count = network.config, sum(leaf.size for leaf in jax.tree.leaves(network.params))
    return (
        f"# ROG {_ROLES[config.task]} network\n\n"
        f"- Data: captures from {network.statistics.source}, and up to {config.data.generated:,} "
        "clips generated from them. The weights carry the captures' terms.\n"
        f"- Text: the captures' sentences and model-labelled paraphrases, read by "
        f"{config.text.encoder}.\n"
        f"- Training: {count:,} parameters, {step:,} steps of `jaxgen train` with the config in "
        "model.json.\n"
        "- Scores: run `jaxgen rog eval`.\n"
        f"- Limits: clips of {config.data.shortest_seconds:g} to {config.data.longest_seconds:g} "
        "s, one body, no fingers.\n"
    )


def save_network(folder: Path, network: Network, *, step: int) -> None:
    """Write a model folder, with a card."""
    config, statistics = dataclasses.asdict(network.config), dataclasses.asdict(network.statistics)
    manifest = model_folder.Manifest(network.config.task, step, config, statistics)
    dtype = network.config.train.weights_dtype
    model_folder.write(folder, manifest, network.params, _card(network, step), dtype=dtype)
