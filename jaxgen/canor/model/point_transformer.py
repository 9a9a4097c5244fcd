"""Per-point features of a cloud (Point Transformer, Zhao et al. 2021)."""

import functools

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int

from jaxgen.canor.config import SIZE, EncoderConfig
from jaxgen.canor.model.blobs import Cloud, Points, exact, summed
from jaxgen.canor.model.nearest import neighbours
from jaxgen.nn.dense import Dense
from jaxgen.nn.embeddings import fourier
from jaxgen.nn.transformer import stacked


def encode_positions(points: Points) -> Float[Array, "points 21"]:
    """The paper's gamma: the position, and its sines and cosines."""
    return jnp.concatenate([points, fourier(points, np.array([2.5, 5.0, 10.0]))], axis=-1)


def _relations(cloud: Cloud, near: Int[Array, "k points"]) -> Float[Array, "k points 9"]:
    """Offsets in units of the points' spacing, and how the surface bends along them."""
    spacing = SIZE * (len(near) / near.shape[1] / 3) ** 0.5
    offset = (cloud.points[near] - cloud.points) / spacing
    own, other = cloud.normals, cloud.normals[near]
    products = [summed(a * b)[..., None] for a, b in ((own, other), (own, offset), (other, offset))]
    return jnp.concatenate([offset, other - own, *products], axis=-1)


class _Layer(nn.Module):
    """Vector attention over each point's neighbours, one weight to a group of channels.

    Neighbours are the first axis, so that sums over them run along whole rows.
    """

    groups: int
    dtype: DTypeLike

    @nn.compact
    def __call__(self, features: Array, near: Array, relations: Array) -> tuple[Array, None]:
        width, dense = features.shape[1], functools.partial(Dense, dtype=self.dtype)
        inputs = nn.RMSNorm(name="norm")(features)
        place = dense(width, name="place")(relations)
        own, other = dense(width, name="own")(inputs), dense(width, name="other")(inputs)
        edges = nn.relu(other[near] - own + place)
        logits = dense(self.groups, name="weigh")(edges)
        weights = jnp.exp(nn.log_softmax(logits.reshape(len(near), -1), 0)).reshape(logits.shape)
        # A matmul repeats the weights, since the gradient of `tile` is a slow sum.
        weights = exact("kng,gc->knc", weights, np.tile(np.eye(self.groups), width // self.groups))
        hidden = nn.relu(dense(width, name="mix")((weights * edges).sum(axis=0)) + own)
        return features + dense(width, name="out")(hidden), None


class PointTransformer(nn.Module):
    config: EncoderConfig
    dtype: DTypeLike
    remat: bool

    @nn.compact
    def __call__(self, cloud: Cloud) -> Float[Array, "points width"]:
        config, near = self.config, neighbours(cloud.points, self.config.neighbours)
        inputs = jnp.concatenate([encode_positions(cloud.points), cloud.normals], axis=-1)
        stack = stacked(_Layer, config.point_layers, remat=self.remat)
        features = Dense(config.point_width, self.dtype, name="embed")(inputs)
        layers = stack(config.heads, self.dtype, name="layers")
        return nn.RMSNorm(name="norm")(layers(features, near, _relations(cloud, near))[0])
