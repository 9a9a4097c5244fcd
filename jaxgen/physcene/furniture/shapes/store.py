"""Load shape models, and encode designs with them."""

import dataclasses
import functools
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Float

from jaxgen.io import model_folder
from jaxgen.physcene.furniture.meshing import point_cloud
from jaxgen.physcene.furniture.piece import Piece
from jaxgen.physcene.furniture.shapes.config import Config
from jaxgen.physcene.furniture.shapes.model import ShapeModel, make_task

SHIPPED = Path(__file__).parents[2] / "weights" / "shapes"

_SAMPLINGS = 4


@dataclasses.dataclass(frozen=True)
class Statistics:
    """`source` names the rooms that gave the designs their sizes."""

    source: str


task_without_data = make_task


@functools.lru_cache(maxsize=4)
def load_shapes(name: str = "shipped") -> ShapeModel:
    """Read a model folder or a training workdir, or the model that ships."""
    stored = model_folder.load(
        SHIPPED if name == "shipped" else name,
        "physcene-shapes",
        (Config, Statistics),
        lambda key, config, _: ShapeModel(make_task(config).init(key), config),
    )
    return ShapeModel(stored.params, stored.config)


def card(config: Config, statistics: Statistics) -> str:
    libraries = ", ".join(("jaxgen's built-in furniture", *config.data.libraries))
    return (
        "# PhyScene shape model\n\n"
        f"- Data: {libraries}, at sizes from {statistics.source}. The weights carry that data's "
        "terms.\n"
    )


@jax.jit
def _mean_code(model: ShapeModel, clouds: jax.Array) -> jax.Array:
    return jax.vmap(model.encode)(clouds).mean(axis=0)


def piece_code(model: ShapeModel, piece: Piece) -> Float[np.ndarray, " code"]:
    """The mean code of a few clouds of a piece. It says nothing of its size."""
    points = point_cloud(piece, _SAMPLINGS * model.config.model.points, np.random.default_rng(0))
    return np.asarray(_mean_code(model, points.reshape(_SAMPLINGS, -1, 3)))
