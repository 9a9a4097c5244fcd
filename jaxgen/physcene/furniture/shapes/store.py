"""Load and save shape models, and encode designs with them."""

import dataclasses
import functools
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Float

from jaxgen.io import model_folder
from jaxgen.io.documents import naming, parse
from jaxgen.physcene.furniture.meshing import point_cloud
from jaxgen.physcene.furniture.piece import Piece
from jaxgen.physcene.furniture.shapes.config import Config
from jaxgen.physcene.furniture.shapes.model import ShapeModel, make_task

METHOD = "physcene-shapes"
SHIPPED = Path(__file__).parents[2] / "weights" / "shapes"

_SAMPLINGS = 4


def _folder(name: str) -> Path:
    return model_folder.locate(SHIPPED if name == "shipped" else Path(name))


@functools.lru_cache(maxsize=4)
def shapes_config(name: str = "shipped") -> Config:
    """The config of a model folder or a training workdir, or of the model that ships."""
    manifest = model_folder.read_manifest(_folder(name), METHOD)
    with naming(_folder(name) / model_folder.MANIFEST):
        return parse(Config, manifest.config)


@functools.lru_cache(maxsize=4)
def load_shapes(name: str = "shipped") -> ShapeModel:
    """Read a model folder or a training workdir, or the model that ships."""
    config = shapes_config(name)
    shapes = jax.eval_shape(lambda: make_task(config).init(jax.random.key(0)))
    return ShapeModel(model_folder.read_weights(_folder(name), shapes), config)


def save_shapes(folder: Path, model: ShapeModel, *, step: int, source: str) -> None:
    """Write a model folder, with a card."""
    config, count = model.config, sum(leaf.size for leaf in jax.tree.leaves(model.params))
    libraries = ", ".join(("jaxgen's built-in furniture", *config.data.libraries))
    card = (
        "# PhyScene shape model\n\n"
        f"- Data: {libraries}, at sizes from {source}. The weights carry that data's terms.\n"
        f"- Training: {count:,} parameters, {step:,} steps of `jaxgen train` with the config in "
        "model.json.\n"
    )
    manifest = model_folder.Manifest(METHOD, step, dataclasses.asdict(config), {"source": source})
    model_folder.write(folder, manifest, model.params, card, dtype=config.train.weights_dtype)


@jax.jit
def _mean_code(model: ShapeModel, clouds: jax.Array) -> jax.Array:
    return jax.vmap(model.encode)(clouds).mean(axis=0)


def piece_code(model: ShapeModel, piece: Piece) -> Float[np.ndarray, " code"]:
    """The mean code of a few clouds of a piece. It says nothing of its size."""
    points = point_cloud(piece, _SAMPLINGS * model.config.model.points, np.random.default_rng(0))
    return np.asarray(_mean_code(model, points.reshape(_SAMPLINGS, -1, 3)))
