"""What ROG's benchmarks run on. It needs no data folder and no text encoder."""

import dataclasses
from typing import Any

import jax
import numpy as np

from jaxgen.rog.datasets.generation.objects import table
from jaxgen.rog.model.samples import Request
from jaxgen.rog.model.trained import Model, Network
from jaxgen.rog.pipeline.prop import Prop


def configured(network: Network, **sections: dict[str, Any]) -> Network:
    """With some keys of its config's sections changed."""
    config = network.config
    changed = {k: dataclasses.replace(getattr(config, k), **v) for k, v in sections.items()}
    return dataclasses.replace(network, config=dataclasses.replace(config, **changed))


def orders(model: Model, count: int) -> tuple[np.ndarray, np.ndarray, Request]:
    """What `batch_drawer` takes: the model's actions on a table's sides, at several lengths."""
    prop, data = Prop(*table(0.5, 0.8, 0.6)), model.generator.config.data
    codes = [np.array(network.statistics.lexicon.codes, np.float32) for network in model]
    lengths = np.linspace(data.longest_seconds, data.shortest_seconds, count)
    requests = [
        Request(
            *(c[i % len(c)] for c in codes),
            prop.shape(i),
            np.int32(data.keyframes(seconds)),
            np.float32(prop.surface(i).yaw),
        )
        for i, seconds in enumerate(lengths)
    ]
    stacked = jax.tree.map(lambda *leaves: np.array(leaves), *requests)
    return np.zeros(count, np.uint32), np.arange(count, dtype=np.uint32), stacked
