"""Load and save CANOR models."""

from pathlib import Path

import numpy as np
from jaxtyping import PRNGKeyArray

from jaxgen.canor.config import Config
from jaxgen.canor.model.trained import Model, Statistics, init_model
from jaxgen.canor.task import make_task
from jaxgen.errors import require
from jaxgen.io import model_folder
from jaxgen.io.documents import suggestion
from jaxgen.io.storage import path_of
from jaxgen.training import Task

SHIPPED = Path(__file__).parent / "weights"
NAMES = ("quadruped", "fish", "humanoid", "creature")


def locate_model(name: str | Path | None = None) -> Path:
    """The folder of a shipped model's name, a model folder or a workdir. A path wins a tie."""
    name = NAMES[0] if name is None else name
    path = path_of(name)
    homes = path, path / model_folder.IN_WORKDIR
    trained = any((home / model_folder.MANIFEST).exists() for home in homes)
    if isinstance(name, str) and name.lower() in NAMES and not trained:
        return SHIPPED / name.lower()
    hint = suggestion(str(name), NAMES)
    require(path.exists(), f"{name}: no such folder, and not one of {', '.join(NAMES)}{hint}")
    return model_folder.locate(path)


def _abstract(key: PRNGKeyArray, config: Config, statistics: Statistics) -> Model:
    """`init_model`, for its shapes. Tracing is slow, so a shipped model of this size serves."""
    for known in (load_model(SHIPPED / name) for name in NAMES):
        alike = (known.config.encoder, known.config.decoder) == (config.encoder, config.decoder)
        if alike and len(statistics.anchors) == config.encoder.blobs:
            return known
    return init_model(key, config, statistics)


def load_model(name: str | Path | None = None) -> Model:
    """Read a shipped model by its name, `"quadruped"` by default; a model folder; or a workdir."""
    return Model(*model_folder.load(locate_model(name), "canor", (Config, Statistics), _abstract))


def card(config: Config, statistics: Statistics) -> str:
    generated = f", and {config.data.generated} generated bodies" if config.data.generated else ""
    return (
        f"# CANOR model with {config.encoder.blobs} blobs\n\n"
        f"- Data: {statistics.source}{generated}. The weights carry that data's terms.\n"
        "- Scores: run `jaxgen canor eval`.\n"
        "- Limits: one category, and poses like those that it was trained on.\n"
    )


def save_model(folder: Path, model: Model) -> None:
    statistics = Statistics(np.asarray(model.statistics.anchors).tolist(), model.statistics.source)
    stored = model_folder.Stored(model.params, model.config, statistics, model.step)
    model_folder.save(folder, stored, card(model.config, statistics))


def task_without_data(config: Config) -> Task:
    """The blobs' anchors are random."""
    anchors = np.random.default_rng(0).uniform(-0.5, 0.5, (config.encoder.blobs, 3))
    return make_task(config, Statistics(anchors.tolist(), ""))
