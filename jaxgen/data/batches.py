"""Examples in an order that the seed fixes, so that the step is a run's whole data state."""

from collections.abc import Sequence
from typing import Any

import grain
import jax
import numpy as np

from jaxgen.parallel import Stream


def stack(examples: Sequence[Any]) -> Any:
    """Pytrees of one structure as one, with a leading axis."""
    return jax.tree.map(lambda *leaves: np.array(leaves), *examples)


def shuffled(examples: Any, *, seed: int) -> Stream:
    """A random-access source of pytrees as a stream, shuffled anew each epoch."""
    order = grain.MapDataset.source(examples).shuffle(seed=seed).repeat()
    return Stream(lambda step, positions: stack([order[index] for index in positions.tolist()]))
