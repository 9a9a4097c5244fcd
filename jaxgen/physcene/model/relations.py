"""What the network is told of how each object stands to every other, and to walls and openings."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxgen.geometry import Boxes
from jaxgen.geometry.planar import joined, where
from jaxgen.physcene.model.layout import Floor

_NEAR, _FAR = 0.3, 2.0  # Metres at which the two views of a distance saturate.


def squash(value: Array, scale: ArrayLike) -> Array:
    """A soft sign: linear within `scale`, and bounded, so that unusually large rooms work."""
    return value / (scale + jnp.abs(value))


def relations(boxes: Boxes, floor: Floor) -> Float[Array, "features slots slots+sketch"]:
    """Offsets, gaps and turns from each box to every box, and to every segment as a flat box."""
    own, slots = boxes.footprints, len(boxes.size)
    a, b = own[:, None], joined(own, floor.sketch.extruded(0.0, 0.0).footprints)
    offset, left = a.centre - b.centre, b.front.left
    seen, turn, breadth = b.front.local(offset), a.front.local(b.front), a.reach(left)
    gap_ahead = jnp.abs(seen.x) - b.half.x - a.reach(b.front)
    gap_aside = jnp.abs(seen.y) - b.half.y - breadth
    # The way out of b through its nearer side: where a collision pushes, and a chair turns from.
    ahead, aside = b.front * squash(seen.x, _NEAR), left * squash(seen.y, _NEAR)
    way_out = where(gap_ahead > gap_aside, ahead, aside)
    traits = jnp.pad(floor.traits, ((slots, 0), (0, 0)))
    far = [offset.x, offset.y, seen.x, seen.y, a.front.dot(offset), a.front.cross(offset)]
    features: list[ArrayLike] = [
        *(2 * squash(value, _FAR) for value in (*far, gap_ahead, gap_aside)),
        *(squash(value, _NEAR) for value in (gap_ahead, gap_aside, gap_aside + 2 * breadth)),
        squash(jnp.maximum(gap_ahead, gap_aside), _NEAR),
        *(part for vector in (way_out, turn, b.front) for part in (vector.x, vector.y)),
        (np.arange(len(traits)) < slots) * (1 - 2 * np.eye(slots, len(traits), dtype=np.float32)),
        traits[:, 1],
        traits[:, 2] * squash(boxes.size[:, 2:] - traits[:, 3], _NEAR),
    ]
    return jnp.stack(jnp.broadcast_arrays(*features))
