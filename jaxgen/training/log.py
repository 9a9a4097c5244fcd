"""What a run shows: a progress bar, step lines and TensorBoard. Only the first host has them."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import jax
from rich import progress

from jaxgen.training.board import Board, profiling
from jaxgen.training.config import TrainConfig


def say(line: str) -> None:
    if jax.process_index() == 0:
        print(line, flush=True)


class Log:
    """Reports one run with batches of `batch`, from the step `first` on."""

    def __init__(self, workdir: Path, config: TrainConfig, batch: int, first: int) -> None:
        self._folder, self._config, self._batch = workdir / "tensorboard", config, batch
        self._shown = jax.process_index() == 0
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            refresh_per_second=2,
            disable=not self._shown,
        )
        self._row = self._bar.add_task("compiling", total=config.steps, completed=first)
        self._board, self._profile = Board(self._folder, first), contextlib.ExitStack()
        self._loss, self._rate = float("nan"), 0.0
        self._since: tuple[int, float] | None = None

    @contextlib.contextmanager
    def open(self) -> Iterator["Log"]:
        with self._bar, self._profile:
            yield self

    def advance(self, step: int) -> None:
        """Note that `step` has been sent to the devices."""
        self._bar.update(self._row, completed=step)
        self._since = self._since or (step, time.monotonic())  # The first includes compilation.
        start, count = self._config.profile_from, self._config.profile_steps
        if self._shown and count and step == max(start, 1):
            self._profile.enter_context(profiling(self._folder))
        elif step > start + count:
            self._profile.close()

    def train(self, step: int, metrics: Mapping[str, float]) -> None:
        self._loss = metrics["loss"]
        if self._since and step > self._since[0]:
            self._rate = (step - self._since[0]) / (time.monotonic() - self._since[1])
            metrics = {**metrics, "examples_a_second": self._rate * self._batch}
        self._since = step, time.monotonic()
        self._bar.update(self._row, description=f"loss {self._loss:.4f}")
        if self._shown:
            self._board.add("train", step, metrics)

    def line(self, step: int, validation: Mapping[str, float]) -> None:
        """A log file shows no bar, so this line carries the pace and the time left too."""
        parts = [f"loss {self._loss:.4f}"]
        if validation and self._shown:
            parts.append(f"validation loss {validation['loss']:.4f}")
            self._board.add("validation", step, validation)
        if self._rate:
            parts.append(f"{self._rate * self._batch:,.0f} examples a second")
        if self._rate and step < self._config.steps:
            parts.append(f"{(self._config.steps - step) / self._rate / 60:.1f} min left")
        say(f"step {step}/{self._config.steps}: {', '.join(parts)}")

    def flush(self) -> None:
        if self._shown:
            self._board.flush()
