"""Embeddings of continuous values."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from jaxgen.diffusion import Level
from jaxgen.nn.dense import Mlp


def fourier(values: Float[Array, "... n"], frequencies: np.ndarray) -> Float[Array, "... m"]:
    """Sines and cosines of every value at every frequency, in radians a unit."""
    phases = (values[..., None] * frequencies).reshape(*values.shape[:-1], -1)
    return jnp.concatenate([jnp.sin(phases), jnp.cos(phases)], axis=-1)


class LevelEmbedding(nn.Module):
    """Embeds a noise level by its logarithm, so one network serves any schedule and step count."""

    width: int
    dtype: DTypeLike = jnp.float32

    @nn.compact
    def __call__(self, level: Level) -> Float[Array, " width"]:
        features = fourier(jnp.log(level.ratio)[None], np.geomspace(0.1, 4.0, 8))
        return Mlp(self.width, self.width, self.dtype, name="mlp")(features)
