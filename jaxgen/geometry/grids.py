"""Regions and cheapest paths on a grid, by sweeps that update every cell at once.

These stand in for flood fill and A*, whose queues can't run under `jit` and `vmap`. They are not
differentiable.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

_MOVES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_LENGTHS = np.hypot(*_MOVES.T).astype(np.float32)


def _neighbours(grid: Array, moves: np.ndarray, outside: float) -> list[Array]:
    padded = jnp.pad(grid, 1, constant_values=outside)
    rows, columns = grid.shape
    return [padded[1 + i : 1 + i + rows, 1 + j : 1 + j + columns] for i, j in moves]


def _settle(sweep: Callable[[Array], Array], grid: Array) -> Array:
    """Repeat a sweep that only lowers values until it lowers none."""

    def again(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        swept = sweep(sweep(carry[0]))
        return swept, (swept < carry[0]).any()

    return jax.lax.while_loop(lambda carry: carry[1], again, (grid, jnp.array(True)))[0]


def label_regions(free: Bool[Array, "rows columns"]) -> Int[Array, "rows columns"]:
    """Label each 4-connected free region with its least flat index; other cells get `free.size`."""

    def sweep(labels: Array) -> Array:
        for neighbour in _neighbours(labels, _MOVES[:4], free.size):
            labels = jnp.minimum(labels, neighbour)
        return jnp.where(free, labels, free.size)

    return _settle(sweep, jnp.where(free, jnp.arange(free.size).reshape(free.shape), free.size))


def path_costs(
    cost: Float[Array, "rows columns"], source: Int[Array, " 2"]
) -> Float[Array, "rows columns"]:
    """The cheapest 8-connected way from `source` to every cell (Bellman-Ford).

    A move costs its length times the positive `cost` of the cell that it enters.
    """

    def sweep(total: Array) -> Array:
        for neighbour, distance in zip(_neighbours(total, _MOVES, jnp.inf), _LENGTHS, strict=True):
            total = jnp.minimum(total, neighbour + distance * cost)
        return total

    return _settle(sweep, jnp.full(cost.shape, jnp.inf).at[source[0], source[1]].set(0.0))


def cheapest_path(
    cost: Float[Array, "rows columns"], source: Int[Array, " 2"], goal: Int[Array, " 2"], limit: int
) -> tuple[Int[Array, "limit 2"], Int[Array, ""]]:
    """The cells of a cheapest path, from `goal` back to `source`, and their count.

    A shorter path than `limit` is padded with `source`; a longer one is cut.
    """
    totals = jnp.pad(path_costs(cost, source), 1, constant_values=jnp.inf)

    def back(cell: Array, _: None) -> tuple[Array, Array]:
        around = cell + _MOVES
        via = totals[around[:, 0] + 1, around[:, 1] + 1] + _LENGTHS * cost[cell[0], cell[1]]
        return jnp.where((cell == source).all(), cell, around[via.argmin()]), cell

    cells = jax.lax.scan(back, goal, length=limit)[1]
    return cells, jnp.minimum((cells != source).any(-1).sum() + 1, limit)
