"""A CANOR model as a pytree, and its pure functions. Each is for one shape, and vmaps.

Clouds and poses are in the model's frame: y up, facing +z, the surface's centroid at the origin,
and the root of its area `config.SIZE`.
"""

import dataclasses
from typing import Any

import flax.struct
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from jaxgen.canor.config import Config
from jaxgen.canor.model.blobs import Cloud, Identity, Points, Pose, fields_of
from jaxgen.canor.model.compass import Compass
from jaxgen.canor.model.decoder import Decoder, Distance, distance_to
from jaxgen.canor.model.encoder import Encoder, Encoding
from jaxgen.checks import check_key, check_shapes
from jaxgen.errors import require
from jaxgen.geometry.transforms import apply


@jax.tree_util.register_pytree_node_class
@dataclasses.dataclass(frozen=True)
class Statistics:
    """What a model takes from its data: where its blobs start, and that data's name.

    The `anchors` may be an array too. In a pytree they are one leaf.
    """

    anchors: tuple[tuple[float, float, float], ...]
    source: str

    def tree_flatten(self) -> tuple[Any, str]:
        listed = isinstance(self.anchors, tuple | list)
        return [np.array(self.anchors, np.float32) if listed else self.anchors], self.source

    @classmethod
    def tree_unflatten(cls, source: str, leaves: Any) -> "Statistics":
        return cls(leaves[0], source)


@flax.struct.dataclass
class Model:
    """Pass it to jitted functions as an argument. `params` come from the training step `step`.

    `dtype` and `remat` become those fields of its networks.
    """

    params: Any
    config: Config = flax.struct.field(pytree_node=False)
    statistics: Statistics
    step: int = flax.struct.field(pytree_node=False, default=0)
    dtype: str = flax.struct.field(pytree_node=False, default="float32")
    remat: bool = flax.struct.field(pytree_node=False, default=False)

    @property
    def encoder(self) -> Encoder:
        anchors = jnp.asarray(self.statistics.anchors)
        return Encoder(self.config.encoder, anchors, self.dtype, self.remat)

    @property
    def decoder(self) -> Decoder:
        return Decoder(self.config.decoder, self.config.encoder.features, self.dtype, self.remat)


def init_model(key: PRNGKeyArray, config: Config, statistics: Statistics) -> Model:
    check_key(key)
    check_shapes({"anchors": (statistics.anchors, "blobs 3")}, blobs=config.encoder.blobs)
    keys, empty = jax.random.split(key, 3), Model(None, config, statistics)
    cloud = Cloud(*jnp.zeros((2, config.encoder.points, 3)))
    source, encoder = empty.encoder.init_with_output(keys[0], cloud)
    inputs = source, cloud, source.pose, distance_to(cloud), cloud.points
    decoder = empty.decoder.init(keys[1], *inputs)
    parts = {"encoder": encoder, "decoder": decoder, "compass": Compass().init(keys[2], cloud)}
    return Model({name: part["params"] for name, part in parts.items()}, config, statistics)


def encode(model: Model, cloud: Cloud) -> Encoding:
    """The blobs of a cloud of about `config.encoder.points` points."""
    check_shapes(fields_of("cloud", cloud, Cloud))
    least = model.config.encoder.neighbours
    require(len(cloud.points) >= least, f"cloud must have {least} points or more")
    cloud = Cloud(*map(jnp.asarray, cloud))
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
    sizes = model.config.encoder
    check_shapes(
        fields_of("cloud", cloud, Cloud)
        | fields_of("source.pose", source.pose, Pose)
        | fields_of("source.identity", source.identity, Identity)
        | fields_of("pose", pose, Pose)
        | {"source.features": (source.features, "points width"), "queries": (queries, "n 3")},
        blobs=sizes.blobs, features=sizes.features, width=sizes.point_width,
    )  # fmt: skip
    arguments = source, cloud, pose, distance or distance_to(cloud), queries
    return jnp.asarray(model.decoder.apply({"params": model.params["decoder"]}, *arguments))


def uprightness(model: Model, cloud: Cloud, turn: Float[Array, "3 3"]) -> Float[Array, ""]:
    """A logit: higher when the turned cloud stands, and faces, as the training shapes did."""
    cloud = Cloud(*(apply(turn, rows) for rows in cloud))
    return jnp.asarray(Compass(dtype=model.dtype).apply({"params": model.params["compass"]}, cloud))
