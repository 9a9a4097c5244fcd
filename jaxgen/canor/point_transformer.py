"""Per-point features of a cloud (Point Transformer, Zhao et al. 2021)."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxgen.canor.blobs import Cloud, Points, exact
from jaxgen.canor.config import SIZE
from jaxgen.nn.embeddings import fourier
from jaxgen.nn.transformer import stacked


def encode_positions(points: Points) -> Float[Array, "points 21"]:
    """The paper's gamma: the position, and its sines and cosines."""
    return jnp.concatenate([points, fourier(points, np.array([2.5, 5.0, 10.0]))], axis=-1)


def closeness(queries: Points, points: Points) -> Float[Array, "queries points"]:
    """Greatest at each query's nearest point: q.p - |p|^2 / 2."""
    table = jnp.hstack([points, -(points * points).sum(-1, keepdims=True) / 2])
    return exact("qi,pi->qp", jnp.hstack([queries, jnp.ones((len(queries), 1))]), table)


def _relations(cloud: Cloud, near: Int[Array, "points k"]) -> Float[Array, "points k 9"]:
    """Offsets in units of the points' spacing, and how the surface bends along them."""
    spacing = SIZE * (near.shape[1] / len(near) / 3) ** 0.5
    offset = (cloud.points[near] - cloud.points[:, None]) / spacing
    own, other = cloud.normals[:, None], cloud.normals[near]
    products = [
        (a * b).sum(-1, keepdims=True) for a, b in ((own, other), (own, offset), (other, offset))
    ]
    return jnp.concatenate([offset, other - own, *products], axis=-1)


class _Layer(nn.Module):
    """Vector attention over each point's neighbours, one weight to a group of channels."""

    groups: int

    @nn.compact
    def __call__(self, features: Array, near: Array, relations: Array) -> tuple[Array, None]:
        width = features.shape[1]
        inputs = nn.RMSNorm(name="norm")(features)
        place = nn.Dense(width, name="place")(relations)
        own, other = nn.Dense(width, name="own")(inputs), nn.Dense(width, name="other")(inputs)
        edges = nn.relu(other[near] - own[:, None] + place)
        weights = nn.softmax(nn.Dense(self.groups, name="weigh")(edges), axis=1)
        gathered = (jnp.tile(weights, width // self.groups) * edges).sum(axis=1)
        hidden = nn.relu(nn.Dense(width, name="mix")(gathered) + own)
        return features + nn.Dense(width, name="out")(hidden), None


class PointTransformer(nn.Module):
    layers: int
    width: int
    groups: int
    neighbours: int

    @nn.compact
    def __call__(self, cloud: Cloud) -> Float[Array, "points width"]:
        near = jax.lax.top_k(closeness(cloud.points, cloud.points), self.neighbours)[1]
        inputs = jnp.concatenate([encode_positions(cloud.points), cloud.normals], axis=-1)
        stack = stacked(_Layer, self.layers)
        features = nn.Dense(self.width, name="embed")(inputs)
        features, _ = stack(self.groups, name="layers")(features, near, _relations(cloud, near))
        return nn.RMSNorm(name="norm")(features)
