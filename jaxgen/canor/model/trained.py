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
from jaxgen.canor.model.blobs import Blobs, Cloud, Identity, Points, Pose, fields_of
from jaxgen.canor.model.compass import Compass
from jaxgen.canor.model.decoder import Decoder, Distance, distance_to
from jaxgen.canor.model.encoder import STEP, Encoder, Encoding, Memory, remember
from jaxgen.canor.model.seeds import seeds
from jaxgen.checks import check_key, check_shapes
from jaxgen.errors import require
from jaxgen.geometry.transforms import apply

_SEED_SCALE = 0.06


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


def _seeded(model: Model, cloud: Cloud, anchors: Points | None) -> Memory | None:
    count = model.config.encoder.blobs
    if not model.config.encoder.any_body:
        return None
    pose = Pose(
        seeds(cloud, count) if anchors is None else anchors, jnp.tile(jnp.eye(3), (count, 1, 1))
    )
    memory = remember(cloud, pose, jnp.full((count, 3), _SEED_SCALE), jnp.ones(count))
    return memory._replace(offset=jnp.zeros((count, 3)))


def init_model(key: PRNGKeyArray, config: Config, statistics: Statistics) -> Model:
    check_key(key)
    check_shapes({"anchors": (statistics.anchors, "blobs 3")}, blobs=config.encoder.blobs)
    keys, empty = jax.random.split(key, 3), Model(None, config, statistics)
    cloud = Cloud(*jnp.zeros((2, config.encoder.points, 3)))
    memory = _seeded(empty, cloud, None)
    source, encoder = empty.encoder.init_with_output(keys[0], cloud, memory)
    inputs = source, cloud, source.pose, distance_to(cloud), cloud.points
    decoder = empty.decoder.init(keys[1], *inputs)
    parts = {"encoder": encoder, "decoder": decoder, "compass": Compass().init(keys[2], cloud)}
    if config.encoder.any_body:
        parts["tracker"] = empty.encoder.init(jax.random.fold_in(keys[0], 1), cloud, memory)
    return Model({name: part["params"] for name, part in parts.items()}, config, statistics)


def encode(model: Model, cloud: Cloud, *, anchors: Points | None = None) -> Encoding:
    """The blobs of a cloud of about `config.encoder.points` points.

    A model for any body starts them at `anchors`, or by default at seeds on the cloud.
    """
    check_shapes(fields_of("cloud", cloud, Cloud))
    least = model.config.encoder.neighbours
    require(len(cloud.points) >= least, f"cloud must have {least} points or more")
    cloud = Cloud(*map(jnp.asarray, cloud))
    memory = _seeded(model, cloud, anchors)
    encoding: Any = model.encoder.apply({"params": model.params["encoder"]}, cloud, memory)
    return encoding


def track(model: Model, source: Cloud, blobs: Blobs, cloud: Cloud) -> Encoding:
    """The `blobs` of `source`, found again on a `cloud` of that body in another pose.

    A model of one category knows its parts by sight, and so has no need of the source.
    """
    if not model.config.encoder.any_body:
        return encode(model, cloud)
    check_shapes(fields_of("source", source, Cloud) | fields_of("blobs", blobs, Blobs))
    memory = remember(source, Pose(*blobs[:2]), blobs.scale, blobs.opacity)
    encoding: Any = model.encoder.apply({"params": model.params["tracker"]}, cloud, memory)
    return encoding


def joints_of(pose: Pose, identity: Identity) -> Float[Array, "blobs 3"]:
    """Where each blob's bone starts, by a model that learned a person's joints."""
    return pose.position + STEP * apply(pose.rotation, identity.feature[..., :3])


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
