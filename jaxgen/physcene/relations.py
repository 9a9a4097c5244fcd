"""What the network is told of how each object stands to every other, and to walls and openings."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxgen.geometry import Boxes
from jaxgen.geometry.boxes import half_extent
from jaxgen.geometry.vectors import cross, dot, left_of
from jaxgen.physcene.layout import Floor

_NEAR, _FAR = 0.3, 2.0  # Metres at which the two views of a distance saturate.


def squash(value: Array, scale: float) -> Array:
    """A soft sign: linear within `scale`, and bounded, so that unusually large rooms work."""
    return value / (scale + jnp.abs(value))


def relations(boxes: Boxes, floor: Floor) -> Float[Array, "slots slots+sketch features"]:
    """Offsets, gaps and turns from each box to every box, and to every segment as a flat box."""
    flat = floor.sketch.extruded(0.0, 0.0)
    a = boxes.take(np.s_[:, None])
    b = Boxes(*(jnp.concatenate(fields) for fields in zip(boxes, flat, strict=True)))
    offset, left = a.xy - b.xy, left_of(b.front)
    ahead, aside = dot(offset, b.front), dot(offset, left)
    gap_ahead = jnp.abs(ahead) - b.size[:, 0] / 2 - half_extent(a, b.front)
    gap_aside = jnp.abs(aside) - b.size[:, 1] / 2 - half_extent(a, left)
    overhang = gap_aside + 2 * half_extent(a, left)
    # The way out of b through its nearer side: where a collision pushes, and a chair turns from.
    way_out = jnp.where(
        (gap_ahead > gap_aside)[..., None],
        squash(ahead, _NEAR)[..., None] * b.front,
        squash(aside, _NEAR)[..., None] * left,
    )
    is_object = np.arange(len(b.size)) < len(boxes.size)
    traits = jnp.pad(floor.traits, ((len(boxes.size), 0), (0, 0)))
    far = [
        offset[..., 0],
        offset[..., 1],
        ahead,
        aside,
        dot(offset, a.front),
        cross(a.front, offset),
    ]
    features: list[ArrayLike] = [
        *(2 * squash(value, _FAR) for value in (*far, gap_ahead, gap_aside)),
        *(squash(value, _NEAR) for value in (gap_ahead, gap_aside, overhang)),
        squash(jnp.maximum(gap_ahead, gap_aside), _NEAR),
        way_out[..., 0],
        way_out[..., 1],
        dot(a.front, b.front),
        cross(a.front, b.front),
        b.front[:, 0],
        b.front[:, 1],
        is_object * (1 - 2 * np.eye(len(boxes.size), len(b.size))),
        traits[:, 1],
        traits[:, 2] * squash(a.size[..., 2] - traits[:, 3], _NEAR),
    ]
    return jnp.stack(jnp.broadcast_arrays(*features), axis=-1)
