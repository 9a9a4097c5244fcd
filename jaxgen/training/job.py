"""What a method hands to the trainer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from jaxgen.io import model_folder
from jaxgen.io.model_folder import IN_WORKDIR, Stored
from jaxgen.io.storage import path_of
from jaxgen.parallel import Stream
from jaxgen.training.loop import fit
from jaxgen.training.step import Task, TrainState


class Job(NamedTuple):
    """A config, as resolved against a data folder, and what was made of the two.

    `statistics` are what the model keeps of the data. `settings` may not change on resuming.
    `card(config, statistics)` describes the model.
    """

    config: Any
    statistics: Any
    task: Task
    examples: Stream
    validation: Stream | None
    settings: dict[str, Any]
    card: Callable[[Any, Any], str]

    def run(self, workdir: Path) -> Stored:
        """Train, or resume. Each checkpoint updates the workdir's model folder."""
        card = self.card(self.config, self.statistics)

        def model(state: TrainState) -> Stored:
            return Stored(state.ema, self.config, self.statistics, int(state.step))

        def export(state: TrainState) -> None:
            model_folder.save(path_of(workdir) / IN_WORKDIR, model(state), card)

        state = fit(
            self.task, self.examples, self.config.train, workdir,
            validation_at=self.validation, settings=self.settings, on_checkpoint=export,
        )  # fmt: skip
        return model(state)
