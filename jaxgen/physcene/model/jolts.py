"""Displace some of a training room's pieces, so that the network learns to put them right.

A sampler's own estimates have faults, such as a gap in a run, that are far larger than the noise
of its last steps. A network that has seen only true rooms takes those for the truth, and keeps
them. This is input perturbation (Ning et al. 2023), with the kind of fault that rooms have.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from jaxgen.physcene.model.codec import POSITION, WIDTH, Codec, Rows
from jaxgen.physcene.model.layout import Floor, Layout

_SIZES = np.log([0.03, 0.4])  # Metres: the least and the greatest deviation of a jolt.
_REACHES = np.log([0.2, 1.6])  # Metres, within which other pieces move too.
_CHANCE = 0.3  # That a piece is jolted.


def jolted(
    key: PRNGKeyArray, codec: Codec, clean: Rows, layout: Layout, floor: Floor
) -> tuple[Rows, Float[Array, ""]]:
    """The rows with some pieces moved and widened, and the deviation of that in their units."""
    scale_key, choice_key, move_key = jax.random.split(key, 3)
    low, high = np.column_stack([_SIZES, _REACHES])
    size, reach = jnp.exp(jax.random.uniform(scale_key, (2,), minval=low, maxval=high))
    chosen = layout.present & jax.random.bernoulli(choice_key, _CHANCE, layout.present.shape)
    moves = size * chosen[:, None] * jax.random.normal(move_key, (len(chosen), 3))
    squares = ((layout.boxes.xy[:, None] - layout.boxes.xy) ** 2).sum(-1)
    near = layout.present[:, None] * chosen * jnp.exp(-((squares / reach**2) ** 2))
    shift = near @ moves[:, :2] / jnp.sqrt(jnp.maximum(near.sum(axis=1, keepdims=True), 1))
    rows = clean.at[:, POSITION].add(shift / codec.metres(floor)).at[:, WIDTH].add(moves[:, 2])
    return rows, size / codec.metres(floor).mean()
