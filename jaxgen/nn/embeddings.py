"""Embeddings of continuous values."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxgen.diffusion import Level


def fourier(values: Float[Array, "... n"], frequencies: np.ndarray) -> Float[Array, "... m"]:
    """Sines and cosines of every value at every frequency, in radians a unit."""
    phases = (values[..., None] * frequencies).reshape(*values.shape[:-1], -1)
    return jnp.concatenate([jnp.sin(phases), jnp.cos(phases)], axis=-1)


class LeadingDense(nn.Dense):
    """`nn.Dense` over the first axis. Few features of many places vectorise best that way round."""

    @nn.compact
    def __call__(self, inputs: Float[Array, "features ..."]) -> Float[Array, "outputs ..."]:
        kernel = self.param("kernel", self.kernel_init, (len(inputs), self.features))
        bias = self.param("bias", self.bias_init, (self.features,))
        product, columns = self.dot_general or jax.lax.dot_general, inputs.reshape(len(inputs), -1)
        outputs = product(kernel.T, columns, (((1,), (0,)), ((), ())), precision=self.precision)
        return (outputs + bias[:, None]).reshape(-1, *inputs.shape[1:])


class Mlp(nn.Module):
    """Two dense layers with a SiLU between them."""

    hidden: int
    features: int

    @nn.compact
    def __call__(self, inputs: Array) -> Array:
        return nn.Dense(self.features, name="out")(
            nn.silu(nn.Dense(self.hidden, name="in")(inputs))
        )


class LevelEmbedding(nn.Module):
    """Embeds a noise level by its logarithm, so one network serves any schedule and step count."""

    width: int

    @nn.compact
    def __call__(self, level: Level) -> Float[Array, " width"]:
        features = fourier(jnp.log(level.ratio)[None], np.geomspace(0.1, 4.0, 8))
        return Mlp(self.width, self.width, name="mlp")(features)
