import heapq
import itertools
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import ndimage

from jaxgen.geometry.grids import cheapest_path, label_regions


def a_star(cost, source, goal):
    """The cost of the cheapest 8-connected path."""
    queue, done = [(0.0, 0.0, source)], set()
    while True:
        _, total, cell = heapq.heappop(queue)
        if cell == goal:
            return total
        if cell not in done:
            done.add(cell)
            for near in itertools.product(*(range(x - 1, x + 2) for x in cell)):
                if all(0 <= x < size for x, size in zip(near, cost.shape, strict=True)):
                    spent = total + math.dist(cell, near) * cost[near]
                    heapq.heappush(queue, (spent + math.dist(near, goal) * cost.min(), spent, near))


@pytest.mark.parametrize("seed", range(8))
def test_the_path_is_as_cheap_as_a_stars(seed):
    rng = np.random.default_rng(seed)
    cost = rng.uniform(1, 3, (20, 24)) + 200 * (rng.random((20, 24)) < 0.4)
    source, goal = (tuple(rng.integers(cost.shape).tolist()) for _ in range(2))
    find = jax.jit(cheapest_path, static_argnums=3)
    cells, count = find(jnp.array(cost), jnp.array(source), jnp.array(goal), 120)
    path = [tuple(cell) for cell in np.array(cells)[:count][::-1].tolist()]
    assert (path[0], path[-1]) == (source, goal)
    assert np.abs(np.diff(path, axis=0)).max() == 1
    spent = sum(math.dist(a, b) * cost[b] for a, b in itertools.pairwise(path))
    assert spent == pytest.approx(a_star(cost, source, goal), rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_regions_agree_with_scipy(seed):
    free = np.random.default_rng(seed).random((30, 25)) < 0.6
    ours, (theirs, count) = np.array(jax.jit(label_regions)(free)), ndimage.label(free)
    assert len(set(zip(ours[free], theirs[free], strict=True))) == len(set(ours[free])) == count
    assert (ours[~free] == free.size).all()


def test_a_winding_region_is_one_and_a_long_path_is_cut():
    free = np.ones((21, 20), bool)
    free[1::4, 1:] = free[3::4, :-1] = False
    assert (np.array(label_regions(free))[free] == 0).all()
    ends = jnp.array([0, 19]), jnp.array([20, 0])
    cells, count = cheapest_path(jnp.where(free, 1.0, 1e4), *ends, limit=50)
    assert count == 50 and tuple(cells[0]) == (20, 0) and free[tuple(np.array(cells).T)].all()
