"""What a method hands to the trainer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from jaxgen.io.model_folder import IN_WORKDIR
from jaxgen.io.storage import path_of
from jaxgen.parallel import Stream
from jaxgen.training.loop import fit
from jaxgen.training.step import Task, TrainState

M = TypeVar("M")


class Job(NamedTuple):
    """A config, as resolved against a data folder, and what was made of the two.

    `statistics` are what the model keeps of the data. `settings` may not change on resuming.
    """

    config: Any
    statistics: Any
    task: Task
    examples: Stream
    validation: Stream | None
    settings: dict[str, Any]

    def run(
        self, workdir: Path, model: Callable[[Any, int], M], save: Callable[[Path, M, int], None]
    ) -> M:
        """Train, or resume. Each checkpoint saves `model(params, step)` into the workdir."""

        def export(state: TrainState) -> None:
            step = int(state.step)
            save(path_of(workdir) / IN_WORKDIR, model(state.ema, step), step)

        state = fit(
            self.task, self.examples, self.config.train, workdir,
            validation_at=self.validation, settings=self.settings, on_checkpoint=export,
        )  # fmt: skip
        return model(state.ema, int(state.step))
