"""A CANOR model as a pytree, and its pure functions. Each is for one shape, and vmaps.

Clouds and poses are in the model's frame: y up, facing +z, the surface's centroid at the origin,
and the root of its area `config.SIZE`.
"""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from jaxgen.canor.config import Config
from jaxgen.canor.model.blobs import Cloud, Points, Pose
from jaxgen.canor.model.compass import Compass
from jaxgen.canor.model.decoder import Decoder, Distance, distance_to
from jaxgen.canor.model.encoder import Encoder, Encoding
from jaxgen.errors import require


@dataclasses.dataclass(frozen=True)
class Statistics:
    """What a model takes from its data before training. `source` names that data."""

    anchors: tuple[tuple[float, float, float], ...]
    source: str


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Model:
    """Only `params` is traced. `step` is the training step that they come from."""

    params: Any
    config: Config = dataclasses.field(metadata={"static": True})
    statistics: Statistics = dataclasses.field(metadata={"static": True})
    step: int = dataclasses.field(default=0, metadata={"static": True})

    @property
    def encoder(self) -> Encoder:
        return Encoder(self.config.encoder, self.statistics.anchors)

    @property
    def decoder(self) -> Decoder:
        return Decoder(self.config.decoder, self.config.encoder.features)


def init_model(key: PRNGKeyArray, config: Config, statistics: Statistics) -> Model:
    require(len(statistics.anchors) == config.encoder.blobs, "there must be an anchor to each blob")
    keys, empty = jax.random.split(key, 3), Model(None, config, statistics)
    cloud = Cloud(*jnp.zeros((2, config.encoder.points, 3)))
    source, encoder = empty.encoder.init_with_output(keys[0], cloud)
    decoder = empty.decoder.init(
        keys[1], source, cloud, source.pose, distance_to(cloud), cloud.points
    )
    parts = {"encoder": encoder, "decoder": decoder, "compass": Compass().init(keys[2], cloud)}
    return Model({name: part["params"] for name, part in parts.items()}, config, statistics)


def encode(model: Model, cloud: Cloud) -> Encoding:
    """The blobs of a cloud of about `config.encoder.points` points."""
    encoding: Any = model.encoder.apply({"params": model.params["encoder"]}, cloud)
    return encoding


def decode(
    model: Model,
    source: Encoding,
    cloud: Cloud,
    pose: Pose,
    queries: Points,
    distance: Distance | None = None,
) -> Float[Array, " points"]:
    """Logits of occupancy at `queries`, for the individual `source = encode(cloud)` in `pose`.

    `distance` gives the signed distance to the source; by default it is estimated from `cloud`.
    """
    arguments = source, cloud, pose, distance or distance_to(cloud), queries
    return jnp.asarray(model.decoder.apply({"params": model.params["decoder"]}, *arguments))


def uprightness(model: Model, cloud: Cloud) -> Float[Array, ""]:
    """A logit: higher when the cloud stands, and faces, as the model's training shapes did."""
    return jnp.asarray(Compass().apply({"params": model.params["compass"]}, cloud))
