"""Dense layers whose matmul may run in bfloat16, while their parameters and results are float32."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float


class Dense(nn.Module):
    """`nn.Dense`, with `dtype` for the matmul alone, so that nothing after it is rounded.

    A `leading` layer works over the first axis: few features of many places vectorise best so.
    """

    features: int
    dtype: DTypeLike = jnp.float32
    use_bias: bool = True
    kernel_init: nn.initializers.Initializer = nn.initializers.lecun_normal()
    leading: bool = False

    def _param(self, name: str, init: nn.initializers.Initializer, *shape: int) -> Array:
        # `param` traces the initialiser at every call, which takes longer than tracing the layer.
        known = self.has_variable("params", name)
        return self.get_variable("params", name) if known else self.param(name, init, shape)

    @nn.compact
    def __call__(self, inputs: Float[Array, "..."]) -> Float[Array, "..."]:
        width = inputs.shape[0 if self.leading else -1]
        kernel = self._param("kernel", self.kernel_init, width, self.features)
        # The product is rounded too, so that the gradient's two matmuls are in `dtype`.
        rows, kernel = jnp.asarray(inputs, self.dtype), jnp.asarray(kernel, self.dtype)
        if self.leading:  # Folded into the product, the transpose would cost a CPU its fast kernel.
            kernel = jax.lax.optimization_barrier(kernel.T)
        outputs = kernel @ rows.reshape(width, -1) if self.leading else rows @ kernel
        outputs = outputs.astype(jnp.float32)
        if self.use_bias:
            bias = self._param("bias", nn.initializers.zeros, self.features)
            outputs += bias[:, None] if self.leading else bias
        return outputs.reshape(-1, *inputs.shape[1:]) if self.leading else outputs


def zero_dense(features: int, dtype: DTypeLike, name: str, *, leading: bool = False) -> Dense:
    """A layer that starts at zero, so that the branch which it ends starts shut."""
    return Dense(features, dtype, kernel_init=nn.initializers.zeros, leading=leading, name=name)


class Mlp(nn.Module):
    """Two dense layers with a SiLU between them."""

    hidden: int
    features: int
    dtype: DTypeLike = jnp.float32

    @nn.compact
    def __call__(self, inputs: Array) -> Array:
        hidden = nn.silu(Dense(self.hidden, self.dtype, name="in")(inputs))
        return Dense(self.features, self.dtype, name="out")(hidden)
