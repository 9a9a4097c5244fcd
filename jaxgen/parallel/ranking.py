"""Top-k that stays on its own device when the batch is sharded."""

import jax
import jax.numpy as jnp
from jax.sharding import AxisType
from jaxtyping import Array, Int, Real


def top_indices(scores: Real[Array, "... n"], count: int) -> Int[Array, "... count"]:
    """The indices of `jax.lax.top_k`.

    XLA can't partition that over a batch: it gathers every device's scores onto each. So where a
    mesh is set that the compiler partitions over, this sorts instead.
    """
    mesh = jax.sharding.get_abstract_mesh()
    axes = zip(mesh.axis_sizes, mesh.axis_types, strict=True)
    if any(size > 1 and kind == AxisType.Auto for size, kind in axes):
        return jnp.argsort(-scores, axis=-1, stable=True)[..., :count]
    return jax.lax.top_k(scores, count)[1]
