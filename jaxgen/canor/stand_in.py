"""CANOR's task with no data set: the blobs' anchors are random."""

import numpy as np

from jaxgen.canor.config import Config
from jaxgen.canor.model.trained import Statistics
from jaxgen.canor.task import make_task
from jaxgen.training import Task


def task(config: Config) -> Task:
    anchors = np.random.default_rng(0).uniform(-0.5, 0.5, (config.encoder.blobs, 3))
    return make_task(config, Statistics(tuple(map(tuple, anchors.tolist())), ""))
