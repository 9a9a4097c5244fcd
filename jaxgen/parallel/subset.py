"""Do costly work for the few examples of a batch that need it."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import PartitionSpec
from jaxtyping import Array, Bool

_PARTS = 16


def map_where(
    wanted: Bool[Array, " batch"], f: Callable[..., Array], arguments: Any, otherwise: Array
) -> Array:
    """`where(wanted, vmap(f)(*arguments), otherwise)`, at the cost of the wanted rows. No gradient.

    Under `vmap`, a `cond` would run both branches. Here each device takes its own wanted rows, a
    sixteenth of its share of the batch at a time, until none is left.

    >>> map_where(jnp.array([True, False, True]), jnp.square, (jnp.arange(3) + 2,), jnp.arange(3))
    Array([ 4,  1, 16], dtype=int32)
    """

    def local(wanted: Array, arguments: Any, otherwise: Array) -> Array:
        size, order = -(-len(wanted) // _PARTS), jnp.argsort(~wanted)

        def part(turn: Array, results: Array) -> Array:
            rows = jax.lax.dynamic_slice_in_dim(order, turn * size, size)
            made = jax.vmap(f)(*jax.tree.map(lambda leaf: leaf[rows], arguments))
            return results.at[rows].set(jax.vmap(jnp.where)(wanted[rows], made, results[rows]))

        return jax.lax.fori_loop(0, -(-wanted.sum() // size), part, otherwise)

    run: Any = local
    if (mesh := jax.sharding.get_abstract_mesh()).size > 1:
        split = PartitionSpec(mesh.axis_names)
        run = jax.shard_map(local, in_specs=split, out_specs=split, check_vma=False)
    return run(*jax.lax.stop_gradient((wanted, arguments, otherwise)))
