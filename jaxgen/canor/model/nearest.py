"""Nearest points by brute force: one matmul, and searches by `min`, which XLA vectorises."""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from jaxgen.canor.model.blobs import exact

_BLOCK, _GROUP = 32, 8
_FAR = 1e3  # Where the padding lies.


def _costs(a: Array, b: Array) -> Float[Array, "padded_a padded_b"]:
    """Squared distances, padded to whole blocks."""
    a, b = (jnp.pad(x, ((0, -len(x) % _BLOCK), (0, 0)), constant_values=_FAR) for x in (a, b))
    own, other = ((x * x).sum(-1, keepdims=True) for x in (a, b))
    left, right = [a, own, jnp.ones_like(own)], [-2 * b, jnp.ones_like(other), other]
    return exact("ac,bc->ab", jnp.hstack(left), jnp.hstack(right))


def _first_least(costs: Array, axis: int) -> Array:
    """`argmin`, several times as fast."""
    count = costs.shape[axis]
    places = jnp.expand_dims(jnp.arange(count, dtype=costs.dtype), 1 - axis)
    least = costs <= costs.min(axis, keepdims=True)
    return jnp.where(least, places, count - 1).min(axis).astype(int)


def _least(costs: Array, axis: int) -> Array:
    """`argmin` over a matrix: one pass finds the block, and then only that block is searched."""
    shape = (*costs.shape[:axis], -1, _BLOCK, *costs.shape[axis + 1 :])
    blocks = costs.reshape(shape)
    block = _first_least(blocks.min(axis + 1), axis)
    each = jnp.arange(len(block))
    return block * _BLOCK + _first_least(blocks[each, block] if axis else blocks[block, :, each], 1)


def nearest(queries: Float[Array, "queries n"], points: Array) -> Int[Array, " queries"]:
    """The index of each query's nearest point. Both lie within a few units of the origin."""
    return _least(_costs(queries, points), 1)[: len(queries)]


def nearest_both_ways(
    a: Float[Array, "a n"], b: Float[Array, "b n"]
) -> tuple[Int[Array, " a"], Int[Array, " b"]]:
    """`nearest(a, b)` and `nearest(b, a)`, from one table of distances."""
    costs = _costs(a, b)
    return _least(costs, 1)[: len(a)], _least(costs, 0)[: len(b)]


def _several_least(costs: Array, count: int) -> Int[Array, "count columns"]:
    """The rows of each column's least costs, the least first."""

    def take(costs: Array, _: None) -> tuple[Array, Array]:
        row = _first_least(costs, 0)
        return jnp.where(jnp.arange(len(costs))[:, None] == row, jnp.inf, costs), row

    return jax.lax.scan(take, costs, length=count)[1]


def neighbours(points: Float[Array, "points n"], count: int) -> Int[Array, "count points"]:
    """Each point's `count` nearest, itself among them.

    They lie in the `count` groups that come nearest, so only those are searched. That beats
    `top_k` on a CPU, and unlike it needs no collective when the batch is sharded.
    """
    costs = _costs(points, points)[:, : len(points)]
    groups = len(costs) // _GROUP
    near = _several_least(costs.reshape(_GROUP, groups, -1).min(0), min(count, groups))
    rows = (groups * jnp.arange(_GROUP)[:, None, None] + near).reshape(-1, len(points))
    pick = functools.partial(jnp.take_along_axis, axis=0, mode="promise_in_bounds")
    return pick(rows, _several_least(pick(costs, rows), count))
