"""Which way a shape faces: a small network scores how upright and forward a cloud looks."""

import itertools

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from jaxgen.canor.model.blobs import Cloud
from jaxgen.canor.model.point_transformer import encode_positions
from jaxgen.nn.dense import Dense


def _axis_turns() -> np.ndarray:
    signs, orders = itertools.product((1, -1), repeat=3), itertools.permutations(range(3))
    matrices = (np.eye(3)[list(order)] * sign for sign, order in itertools.product(signs, orders))
    turns = [matrix for matrix in matrices if np.linalg.det(matrix) > 0]
    return np.array(sorted(turns, key=lambda turn: (-turn[1, 1], -np.trace(turn))))


AXIS_TURNS = _axis_turns()
"""The 24 turns that take axes to axes: none, then the three others about y, then the rest."""


class Compass(nn.Module):
    width: int = 48
    dtype: DTypeLike = jnp.float32

    @nn.compact
    def __call__(self, cloud: Cloud) -> Float[Array, ""]:
        hidden = jnp.hstack([encode_positions(cloud.points), cloud.normals])
        for index in range(2):
            hidden = nn.relu(Dense(self.width, self.dtype, name=f"point_{index}")(hidden))
        pooled = nn.relu(Dense(self.width, self.dtype, name="pooled")(4 * hidden.mean(axis=0)))
        return Dense(1, self.dtype, name="score")(pooled)[0]
