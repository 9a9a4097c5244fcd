"""One step of `physcene/default`: the loss with its intrusion term, clipping, Muon and the EMA.

The rooms are scattered furniture. PyTorch is handed the random draws of our first step.
"""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import torch

from benchmarks.baselines.optimizer import Trainer
from benchmarks.baselines.physcene_loss import Loss, draw_chances
from benchmarks.baselines.transformer import tensors
from benchmarks.physcene_rooms import scattered
from benchmarks.race import Race, Side, race
from benchmarks.training import stepper
from jaxgen import physcene
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from jaxgen.physcene.config import Config
from jaxgen.physcene.task import make_task


def sides(model: physcene.Model) -> tuple[Side, Callable[[Callable[[Any], Any]], Side]]:
    """Ours, and PyTorch's for a way to prepare its loss. Each call takes one more step."""
    config, train = model.config, model.config.train
    assert train.accumulate == 1, "parts would draw from other keys"
    batch = scattered(model.catalogue, train.batch_size, config.model.slots, (3, 9))
    step = stepper(make_task(config, model.catalogue), model.params, train, batch)

    def ours() -> list[Any]:
        state, metrics = step()
        return [metrics["loss"], metrics["gradient_norm"], state.params]

    key = jax.random.fold_in(jax.random.split(jax.random.key(train.seed))[1], 0)
    draw = jax.jit(jax.vmap(lambda key: draw_chances(key, model)))
    part = tensors((batch, draw(jax.random.split(key, train.batch_size))))

    def theirs(prepare: Callable[[Any], Any]) -> Side:
        trainer, loss = Trainer(model.params, train), prepare(Loss(model))
        return lambda: [*trainer.step(loss, [part]).values(), trainer.params]

    return ours, theirs


def measure() -> Iterator[Race]:
    config, shipped = (
        parse(Config, read_config("physcene/default")),
        physcene.load_model("procthor"),
    )
    # Trained weights, since at the start most of the gradient is zero.
    params = {
        name: part for name, part in jax.device_get(shipped.params).items() if name != "codes"
    }
    ours, theirs = sides(physcene.Model(params, config, shipped.catalogue))
    yield race(
        "physcene: train step",
        ours,
        eager=theirs(lambda loss: loss),
        compiled=theirs(lambda loss: torch.compile(loss, dynamic=False, fullgraph=True)),
        aims=(1.0, 0.9),
    )
