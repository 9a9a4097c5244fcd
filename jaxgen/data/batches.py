"""Batches as a function of the step, so that the step is a run's whole data state."""

from collections.abc import Callable
from typing import Any

import grain


def batches(examples: Any, batch_size: int, *, seed: int) -> Callable[[int], Any]:
    """Make `batch_at(step)` over a random-access source, shuffled anew each epoch."""
    stream = grain.MapDataset.source(examples).shuffle(seed=seed).repeat().batch(batch_size)
    return stream.__getitem__
