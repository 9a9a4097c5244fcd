"""Linear blend skinning, in NumPy or JAX. On the host, the weights may be a SciPy sparse array."""

from typing import Any

import numpy as np
from jaxtyping import Float

from jaxgen.geometry.arrays import check, namespace
from jaxgen.geometry.transforms import apply

Weights = Float[Any, "points bones"]


def bone_maps(
    linear: Float[Any, "bones 3 3"], start: Float[Any, "bones 3"], end: Float[Any, "bones 3"]
) -> Float[Any, "bones 3 4"]:
    """The affine maps that apply `linear` about each pivot `start`, and take it to `end`."""
    check(linear=(linear, "bones 3 3"), start=(start, "bones 3"), end=(end, "bones 3"))
    shift = end - apply(linear, start)
    return namespace(linear, shift).concatenate([linear, shift[..., None]], axis=-1)


def blend(weights: Weights, maps: Float[Any, "bones rows 4"]) -> Float[Any, "points 3 4"]:
    """Each point's own affine map: the weighted sum of the bones'."""
    xp, table = namespace(weights, maps), maps[:, :3].reshape(-1, 12)
    rows = weights @ table if xp is np else xp.matmul(weights, table, precision="highest")
    return rows.reshape(-1, 3, 4)


def skin(
    points: Float[Any, "points 3"], weights: Weights, maps: Float[Any, "bones 3 4"]
) -> Float[Any, "points 3"]:
    """`points` after each bone's affine map from their pose, in shares that add up to 1."""
    check(points=(points, "points 3"), maps=(maps, "bones 3 4"), weights=(weights, "points bones"))
    # With the points last, every operation runs along the long axis.
    rows = blend(weights, maps).transpose(1, 2, 0)
    return sum((rows[:, axis] * points[:, axis] for axis in range(3)), rows[:, 3]).T
