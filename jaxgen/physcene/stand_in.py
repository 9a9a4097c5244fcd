"""PhyScene's programs with no data set: the shipped model lends its categories."""

import functools

import jax

from jaxgen.diffusion.modes import Guidance
from jaxgen.parallel.ahead.samplers import Sampler
from jaxgen.physcene.config import Config
from jaxgen.physcene.model.trained import Model, floor_spec
from jaxgen.physcene.pipeline.retrieval import retriever_for, stock_of
from jaxgen.physcene.sample import sample_layout
from jaxgen.physcene.store import load_model
from jaxgen.physcene.task import make_task
from jaxgen.training import Task

_CHUNK = 256


def task(config: Config) -> Task:
    return make_task(config, load_model().catalogue)


def sampler(config: Config, guidance: Guidance) -> Sampler:
    catalogue = load_model().catalogue
    params = jax.eval_shape(make_task(config, catalogue).init, jax.random.key(0))
    model = Model(params, config, catalogue, stock_of(retriever_for(config), catalogue))
    draw = functools.partial(sample_layout, guidance=guidance)
    return Sampler(draw, model, floor_spec(config.data.segments), _CHUNK)
