"""Load and save CANOR models."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
from flax.traverse_util import unflatten_dict
from safetensors.numpy import load_file

from jaxgen.canor.config import Config
from jaxgen.canor.model.trained import Model, Statistics, init_model
from jaxgen.errors import require
from jaxgen.io import model_folder
from jaxgen.io.documents import naming, parse, suggestion
from jaxgen.io.storage import path_of

SHIPPED = Path(__file__).parent / "weights"
NAMES = ("quadruped", "fish", "humanoid")


def locate_model(name: str | Path | None = None) -> Path:
    """The folder of a shipped model's name, a model folder or a workdir. A path wins a tie."""
    name = NAMES[0] if name is None else name
    path = path_of(name)
    trained = any(
        (path / inner / model_folder.MANIFEST).exists() for inner in ("", model_folder.IN_WORKDIR)
    )
    if isinstance(name, str) and name.lower() in NAMES and not trained:
        return SHIPPED / name.lower()
    hint = suggestion(str(name), NAMES)
    require(path.exists(), f"{name}: no such folder, and not one of {', '.join(NAMES)}{hint}")
    return model_folder.locate(path)


def _shapes(config: Config, statistics: Statistics) -> Any:
    """The parameters' shapes. Tracing is slow, so a shipped model of this size gives them."""
    wanted = dataclasses.asdict(config)
    for folder in (SHIPPED / name for name in NAMES):
        known = model_folder.read_manifest(folder, "canor").config
        alike = all(known[part] == wanted[part] for part in ("encoder", "decoder"))
        if alike and len(statistics.anchors) == config.encoder.blobs:
            return unflatten_dict(load_file(folder / model_folder.WEIGHTS), sep="/")
    return jax.eval_shape(lambda: init_model(jax.random.key(0), config, statistics).params)


def load_model(name: str | Path | None = None) -> Model:
    """Read `"quadruped"` (the default), `"fish"`, `"humanoid"`, a model folder or a workdir."""
    folder = locate_model(name)
    manifest = model_folder.read_manifest(folder, "canor")
    with naming(folder / model_folder.MANIFEST):
        config, statistics = parse(Config, manifest.config), parse(Statistics, manifest.statistics)
        shapes = _shapes(config, statistics)
    return Model(model_folder.read_weights(folder, shapes), config, statistics, manifest.step)


def _card(model: Model) -> str:
    config, count = model.config, sum(leaf.size for leaf in jax.tree.leaves(model.params))
    generated = f", and {config.data.generated} generated bodies" if config.data.generated else ""
    return (
        f"# CANOR model with {config.encoder.blobs} blobs\n\n"
        f"- Data: {model.statistics.source}{generated}. The weights carry that data's terms.\n"
        f"- Training: {count:,} parameters, {model.step:,} steps of `jaxgen train` with the config "
        "in model.json.\n"
        "- Scores: run `jaxgen canor eval`.\n"
        "- Limits: one category, and poses like those that it was trained on.\n"
    )


def save_model(folder: Path, model: Model) -> None:
    """Write a model folder, with a card."""
    config, statistics = dataclasses.asdict(model.config), dataclasses.asdict(model.statistics)
    manifest = model_folder.Manifest("canor", model.step, config, statistics)
    dtype = model.config.train.weights_dtype
    model_folder.write(folder, manifest, model.params, _card(model), dtype=dtype)
