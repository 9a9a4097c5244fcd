"""What a run shows: a progress bar with the time left, validation lines, and TensorBoard."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from rich import progress
from tensorboardX import SummaryWriter


class Log:
    """Reports one run, from the step `first` to `last`."""

    def __init__(self, bar: progress.Progress, board: SummaryWriter, first: int, last: int) -> None:
        self._bar, self._board, self._last = bar, board, last
        self._row = bar.add_task("compiling", total=last, completed=first)
        self._loss = float("nan")

    def advance(self, step: int) -> None:
        self._bar.update(self._row, completed=step)

    def train(self, step: int, metrics: Mapping[str, float]) -> None:
        self._loss = metrics["loss"]
        self._bar.update(self._row, description=f"loss {self._loss:.4f}")
        self._write("train", step, metrics)

    def validation(self, step: int, metrics: Mapping[str, float]) -> None:
        self._write("validation", step, metrics)
        # A log file shows no bar, so this line carries the time left too.
        left = self._bar.tasks[0].time_remaining
        print(
            f"step {step}/{self._last}: loss {self._loss:.4f}, "
            f"validation loss {metrics['loss']:.4f}"
            + (f", {left / 60:.1f} min left" if left else ""),
            flush=True,
        )

    def _write(self, group: str, step: int, metrics: Mapping[str, float]) -> None:
        for name, value in metrics.items():
            self._board.add_scalar(f"{group}/{name}", value, step)


@contextlib.contextmanager
def open_log(workdir: Path, first: int, last: int) -> Iterator[Log]:
    """TensorBoard hides the events after step `first` that an interrupted run left."""
    bar = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        refresh_per_second=2,
    )
    with bar, SummaryWriter(str(workdir / "tensorboard"), purge_step=first + 1) as board:
        yield Log(bar, board, first, last)
