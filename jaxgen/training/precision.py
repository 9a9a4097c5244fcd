"""The precision of a network's matmuls, set from outside it."""

import contextlib
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array


def _in_bfloat16(left: Array, right: Array, *axes: Any, **options: Any) -> Array:
    # The result is bfloat16 too, so that the gradient's two matmuls are.
    halved = (left.astype(jnp.bfloat16), right.astype(jnp.bfloat16))
    return jax.lax.dot_general(*halved, *axes, **options).astype(left.dtype)


def _halving(method: Callable[..., Any], arguments: Any, options: Any, context: Any) -> Any:
    if isinstance(context.module, nn.Dense) and context.module.precision is None:
        object.__setattr__(context.module, "dot_general", _in_bfloat16)
    return method(*arguments, **options)


def matmuls_in(precision: str) -> contextlib.AbstractContextManager[Any]:
    """For what is traced in the block. Parameters, sums and geometry stay float32.

    `"bfloat16"` is for the dense layers, and `"float32"` for every matmul. `"default"` leaves it to
    the device: a TPU rounds the operands to bfloat16, and a recent GPU to TensorFloat-32.
    """
    if precision == "bfloat16":
        return nn.intercept_methods(_halving)
    return jax.default_matmul_precision("highest" if precision == "float32" else None)
