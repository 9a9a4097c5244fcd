"""ROG's programs with no data set: the shipped generator lends its body and text width."""

import dataclasses
import functools

import jax
import numpy as np

from jaxgen.diffusion.modes import Guidance
from jaxgen.errors import require
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from jaxgen.parallel.ahead.samplers import Sampler
from jaxgen.rog.config import Config
from jaxgen.rog.datasets.generation.objects import table
from jaxgen.rog.model.trained import Model, Network
from jaxgen.rog.pipeline.prop import Prop
from jaxgen.rog.sample import Request, sample_poses
from jaxgen.rog.store import load_network
from jaxgen.rog.task import make_task
from jaxgen.training import Task

_CHUNK = 64


def task(config: Config) -> Task:
    return make_task(config, load_network(None, "rog").statistics)


def sampler(config: Config, guidance: Guidance) -> Sampler:
    """The relation model is the shipped one's size if their strides agree, or else the paper's."""
    require(config.task == "rog", "--sampler takes a generator's config, such as rog/paper")
    relation, statistics = (
        load_network(None, "rog-relation").config,
        load_network(None, "rog").statistics,
    )
    if relation.data.stride != config.data.stride:
        relation = parse(Config, read_config("rog/relation-paper"))
    model = Model(
        *(
            Network(jax.eval_shape(make_task(c, statistics).init, jax.random.key(0)), c, statistics)
            for c in (config, dataclasses.replace(relation, data=config.data))
        )
    )
    texts = (np.zeros(network.text_width, np.float32) for network in model)
    fields: tuple = (*texts, Prop(*table(0.5, 0.8, 0.6)).shape(0), np.int32(1))
    return Sampler(
        functools.partial(sample_poses, guidance=guidance), model, Request(*fields), _CHUNK
    )
