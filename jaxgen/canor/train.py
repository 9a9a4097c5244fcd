"""Train CANOR with the common trainer."""

import dataclasses
from pathlib import Path

from jaxgen.canor.config import Config
from jaxgen.canor.datasets.anchors import find_anchors
from jaxgen.canor.datasets.examples import Examples, generate
from jaxgen.canor.datasets.shapes import open_shapes
from jaxgen.canor.model import Model, Statistics
from jaxgen.canor.store import save_model
from jaxgen.canor.task import make_task
from jaxgen.io.copies import on_disk
from jaxgen.io.model_folder import IN_WORKDIR
from jaxgen.training import TrainState, fit

_ANCHOR_EXAMPLES = 96


def train(config: Config, data: Path, workdir: Path) -> Model:
    """Train on a data folder, or resume. Each checkpoint updates the workdir's model folder."""
    shapes = open_shapes(on_disk(data))
    real = shapes.individuals("train")
    examples = Examples(real, generate(config), config)
    held_out = None
    if "validation" in shapes.names:
        held_out = Examples(shapes.individuals("validation"), [], config).stream()
    first = (examples.draw(index, labelled=False) for index in range(_ANCHOR_EXAMPLES))
    anchors = find_anchors(first, config.encoder.blobs, mirror=config.data.mirror).round(4)
    statistics = Statistics(tuple(map(tuple, anchors.tolist())), shapes.source)

    def export(state: TrainState) -> None:
        save_model(workdir / IN_WORKDIR, Model(state.ema, config, statistics, int(state.step)))

    settings = dataclasses.asdict(config)
    del settings["rigid_parts"]  # Only rigging reads it.
    settings["data"]["individuals"] = [f"{one.name} ({len(one.frames)})" for one in real]
    state = fit(
        make_task(config, statistics),
        examples.stream(label_every=config.loss.decode_every),
        config.train,
        workdir,
        validation_at=held_out,
        settings=settings,
        on_checkpoint=export,
    )
    return Model(state.ema, config, statistics, int(state.step))
