"""Curves in time, as matrices that multiply values on the right."""

import numpy as np


def bumps(frames: int, spacing: float) -> np.ndarray:
    """Cubic B-splines whose knots are `spacing` frames apart, as (knots, frames)."""
    knots = np.arange(-1, (frames - 1) / spacing + 2)
    x = np.abs(np.arange(frames) / spacing - knots[:, None])
    return ((np.maximum(2 - x, 0) ** 3 - 4 * np.maximum(1 - x, 0) ** 3) / 6).astype(np.float32)


def blur(frames: int, width: float) -> np.ndarray:
    """A Gaussian mean with a deviation of `width` frames, as (frames, frames)."""
    weights = np.exp(-(((np.arange(frames) - np.arange(frames)[:, None]) / width) ** 2) / 2)
    weights[weights < 1e-4] = 0
    return (weights / weights.sum(axis=0)).astype(np.float32)
