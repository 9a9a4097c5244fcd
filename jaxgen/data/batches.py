"""Batches as a function of the step, so that the step is a run's whole data state."""

from collections.abc import Callable, Sequence
from typing import Any

import grain
import jax
import numpy as np


def stack(examples: Sequence[Any]) -> Any:
    """Pytrees of one structure as one, with a leading axis."""
    return jax.tree.map(lambda *leaves: np.array(leaves), *examples)


def batches(examples: Any, batch_size: int, *, seed: int) -> Callable[[int], Any]:
    """Make `batch_at(step)` over a random-access source of pytrees, shuffled anew each epoch."""
    stream = grain.MapDataset.source(examples).shuffle(seed=seed).repeat()
    return stream.batch(batch_size, batch_fn=stack).__getitem__
