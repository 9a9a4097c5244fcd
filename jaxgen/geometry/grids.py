"""Regions and cheapest paths on a grid, by sweeps that update every cell at once.

These stand in for flood fill and A*, whose queues can't run under `jit` and `vmap`. They are not
differentiable. A sweep sees the grid as one flat row with a border, in which each neighbour is a
contiguous slice.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

_MOVES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_DIAGONAL = np.float32(np.sqrt(2))
_SWEEPS = 16  # Between tests for the end, each of which takes as long as several.


def _flat(grid: Array, outside: Any) -> Array:
    """The rows end to end, each followed by one cell of `outside`."""
    return jnp.pad(grid, ((0, 0), (0, 1)), constant_values=outside).ravel()


def _bordered(flat: Array, stride: int, outside: Any) -> Array:
    return jnp.pad(flat, stride + 1, constant_values=outside)


def _seen(bordered: Array, stride: int, offset: int = 0) -> Array:
    """For each cell, the value `offset` further along."""
    return bordered[stride + 1 + offset : len(bordered) - stride - 1 + offset]


def least(values: Sequence[Array]) -> Array:
    """The elementwise minimum, without the test for NaN that makes `jnp.minimum` slow."""
    return functools.reduce(lambda a, b: jnp.where(b < a, b, a), values)


def first_peak(values: Array) -> Int[Array, ""]:
    """The flat index of the first greatest value, as two reductions that vectorise."""
    values = values.ravel()
    return jnp.where(values == values.max(), np.arange(len(values)), len(values) - 1).min()


def _settle(
    sweep: Callable[[Array], Array],
    bordered: Array,
    stride: int,
    going: Callable[[Array, Array], Array],
) -> Array:
    """Sweep until a test of `going(before, after)` fails."""

    def twice(_: int, grids: tuple[Array, Array]) -> tuple[Array, Array]:
        # Each is written from the other, since XLA would copy every slice of one updated in place.
        spare = jax.lax.dynamic_update_slice(grids[0], sweep(grids[1]), (stride + 1,))
        return spare, jax.lax.dynamic_update_slice(grids[1], sweep(spare), (stride + 1,))

    def again(carry: tuple[Any, Array]) -> tuple[Any, Array]:
        grids = jax.lax.fori_loop(0, _SWEEPS // 2, twice, carry[0])
        return grids, going(*grids)

    start = (bordered, bordered), jnp.array(True)
    return jax.lax.while_loop(lambda carry: carry[1], again, start)[0][1]


def label_regions(free: Bool[Array, "rows columns"]) -> Int[Array, "rows columns"]:
    """Label each 4-connected free region with its least flat index; other cells get `free.size`."""
    rows, stride = len(free), free.shape[1] + 1
    kind = np.int16 if free.size < 2**15 else np.int32  # Twice as many fit in a vector.
    none = kind(free.size)
    floors = _flat(jnp.where(free, kind(0), none), none)

    def sweep(labels: Array) -> Array:
        near = [_seen(labels, stride, offset) for offset in (0, *_MOVES[:4] @ (stride, 1))]
        return jnp.maximum(least(near), floors)

    own = jnp.where(free, np.arange(free.size, dtype=kind).reshape(free.shape), none)
    start = _bordered(_flat(own, none), stride, none)
    labels = _settle(sweep, start, stride, lambda before, after: (before - after).max() > 0)
    return _seen(labels, stride).reshape(rows, stride)[:, :-1].astype(np.int32)


def cheapest_path(
    cost: Float[Array, "rows columns"], source: Int[Array, " 2"], goal: Int[Array, " 2"], limit: int
) -> tuple[Int[Array, "limit 2"], Int[Array, ""]]:
    """The cells of a cheapest 8-connected path, from `goal` back to `source`, and their count.

    A move costs its length times the positive `cost` of the cell that it enters. A shorter path
    than `limit` is padded with `source`; a longer one is cut. The sweeps are Bellman-Ford's, and
    stop once they lower no total below the goal's.
    """
    stride = cost.shape[1] + 1
    offsets, straight = _MOVES @ (stride, 1), _flat(cost, jnp.inf)
    diagonal = _DIAGONAL * straight
    first, last = (cell[0] * stride + cell[1] for cell in (source, goal))

    def sweep(totals: Array) -> Array:
        own, *near = (_seen(totals, stride, offset) for offset in (0, *offsets))
        return least([own, least(near[:4]) + straight, least(near[4:]) + diagonal])

    def going(before: Array, after: Array) -> Array:
        return jnp.where(after < before, after, jnp.inf).min() < after[stride + 1 + last]

    start = jnp.where(np.arange(len(straight)) == first, 0.0, jnp.inf)
    totals = _settle(sweep, _bordered(start, stride, jnp.inf), stride, going)

    best, previous = jnp.full(len(straight), jnp.inf), jnp.zeros(len(straight), np.int32)
    for index, offset in enumerate(offsets):
        via = _seen(totals, stride, offset) + (straight if index < 4 else diagonal)
        best, previous = least([best, via]), jnp.where(via < best, offset, previous)

    def back(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        count, cell, cells = carry
        cells = jax.lax.dynamic_update_index_in_dim(cells, cell, count, 0)
        return count + 1, cell + jax.lax.dynamic_index_in_dim(previous, cell, 0, False), cells

    begin = jnp.int32(0), last, jnp.full(limit, first)
    count, _, cells = jax.lax.while_loop(lambda c: (c[0] < limit) & (c[1] != first), back, begin)
    return jnp.stack(jnp.divmod(cells, stride), axis=-1), jnp.minimum(count + 1, limit)
