"""Forward kinematics of any tree, in NumPy or JAX. `parents` is static, and -1 marks a root."""

import collections
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from jaxgen.errors import require
from jaxgen.geometry.arrays import check, namespace
from jaxgen.geometry.transforms import apply, compose

Parents = Sequence[int] | Int[np.ndarray, " joints"]


def _index(places: Sequence[int]) -> slice | np.ndarray:
    """A slice where one will do, since XLA fuses slices better than gathers."""
    run = range(places[0], places[0] + len(places))
    return slice(run.start, run.stop) if list(places) == list(run) else np.array(places)


@functools.lru_cache(maxsize=256)
def _levels(parents: tuple[int, ...]) -> tuple[list[tuple[Any, Any]], Any]:
    """Each depth's joints, with their parents' places in the depth above; and all joints' order."""
    children = collections.defaultdict(list)
    for joint, parent in enumerate(parents):
        children[max(parent, -1)].append(joint)
    above, order, levels = {-1: 0}, [], []
    while level := sorted(child for parent in above for child in children[parent]):
        levels.append((_index(level), _index([above.get(parents[joint], 0) for joint in level])))
        above = {joint: place for place, joint in enumerate(level)}
        order += level
    problem = "parents must give each joint's parent, or -1 for a root, and hold no cycle"
    require(0 < len(order) == len(parents), problem)
    return levels, _index(np.argsort(order).tolist())


def accumulate(
    parents: Parents, combine: Callable[[Any, Any], Any], values: Any, *, axis: int = 0
) -> Any:
    """A root keeps its value, and any other joint gets `combine(its parent's result, its value)`.

    `combine` is called once for each depth, on all of its joints, which lie along `axis`.

    >>> accumulate((-1, 0, 1, 0), np.add, np.array([1, 10, 100, 1000]))
    array([   1,   11,  111, 1001])
    """
    ((roots, _), *levels), order = _levels(tuple(map(int, parents)))
    before = (slice(None),) * (axis % values.ndim)
    done = [values[*before, roots]]
    for joints, above in levels:
        done.append(combine(done[-1][*before, above], values[*before, joints]))
    return namespace(*done).concatenate(done, axis=axis)[*before, order]


def ancestry(parents: Parents) -> Float[np.ndarray, "joints joints"]:
    """Row j is 1 at j and at its ancestors: times per-joint values, it sums down the tree."""
    return accumulate(parents, np.add, np.eye(len(parents)))


def kinematics(
    parents: Parents, rotations: Float[Any, "... joints 3 3"], offsets: Float[Any, "... joints 3"]
) -> tuple[Float[Any, "... joints 3"], Float[Any, "... joints 3 3"]]:
    """The world position and rotation of each joint. Leading axes broadcast.

    `rotations` and `offsets` place each joint in its parent's frame, and a root in the world.
    """
    local = {"rotations": (rotations, "... joints 3 3"), "offsets": (offsets, "... joints 3")}
    check(parents=(parents, "joints"), **local)
    xp, above = namespace(rotations, offsets), np.asarray(parents)
    world = accumulate(parents, compose, xp.asarray(rotations), axis=-3)
    bones = xp.where(above[:, None] < 0, offsets, apply(world[..., above, :, :], offsets))
    return accumulate(parents, xp.add, bones, axis=-2), world
