"""Keep planted toes still. Time is the last axis."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, Float

from jaxgen.geometry.arrays import namespace


def _latest(flags: Any) -> Any:
    """For each frame, the last one up to it that is flagged, or else -1."""
    places = namespace(flags).where(flags, np.arange(flags.shape[-1]), -1)
    if isinstance(places, np.ndarray):
        return np.maximum.accumulate(places, axis=-1)
    return jax.lax.cummax(jnp.asarray(places), axis=places.ndim - 1)


def ends_of(flags: Bool[Any, "... time"]) -> tuple[Any, Any]:
    """The last flagged frame up to each frame, or -1; and the first from it on, or the length."""
    return _latest(flags), flags.shape[-1] - 1 - _latest(flags[..., ::-1])[..., ::-1]


def locked(
    feet: Float[Any, "3 4 time"], planted: Bool[Any, "2 time"], height: float
) -> Float[Any, "3 4 time"]:
    """Ankles and toes, moved so that a planted toe stays at its mean place, at this `height`.

    A swinging foot's correction passes from that of the step before to that of the step after.
    """
    xp, toes, last = namespace(feet, planted), feet[:, 2:], planted.shape[-1] - 1

    def at(values: Any, frames: Any) -> Any:
        return xp.take_along_axis(values, frames.clip(0, values.shape[-1] - 1)[None], axis=-1)

    # Sums of differences from a stance's first frame stay exact however far the walk goes.
    start, stop = ends_of(~planted)
    first = at(toes, start + 1)
    sums = xp.cumsum((toes - first) * planted, axis=-1)
    mean = (at(sums, stop - 1) - at(sums, start + 1)) / xp.maximum(stop - start - 1, 1)
    shifts = xp.concatenate([(first + mean)[:2], 0 * toes[2:] + height]) - toes
    before, after = ends_of(planted)
    share = (np.arange(last + 1) - before) / xp.maximum(after - before, 1)
    share = xp.where(before < 0, 1, xp.where(after > last, 0, share**2 * (3 - 2 * share)))
    shifts = (at(shifts, before) * (1 - share) + at(shifts, after) * share) * planted.any(-1)[
        :, None
    ]
    return feet + xp.concatenate([shifts, shifts], axis=1)
