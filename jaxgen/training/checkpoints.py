"""A run's Orbax checkpoints. They are written in the background, and open on any mesh."""

import contextlib
import logging
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orbax.checkpoint as ocp

from jaxgen.errors import InputError
from jaxgen.io.storage import is_remote
from jaxgen.training.log import say
from jaxgen.training.step import TrainState

FOLDER = "checkpoints"


def _cause(error: BaseException) -> str:
    """TensorStore wraps the system's words in several lines of its own."""
    while error.__cause__:
        error = error.__cause__
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if found := re.search(r"os_error_code='(\d+)'", str(error)):
        return os.strerror(int(found[1]))
    return str(error).partition("\n")[0][:200] or type(error).__name__


def report_failures_once() -> None:
    """Silence, for the whole process, the tracebacks that a failed write prints from its threads.

    The failure itself is still raised.
    """

    def unraisable(failure: Any) -> None:
        if str(failure.exc_value) != "Event loop is closed":  # For a write that outlived the first.
            sys.__unraisablehook__(failure)

    logging.getLogger("absl").addFilter(lambda record: not record.exc_info)
    sys.unraisablehook = unraisable


class Checkpoints:
    """Use it as a context manager, whose end waits for the last write. Every host takes part."""

    def __init__(self, workdir: Path, keep: int) -> None:
        self._workdir = workdir
        folder = (workdir if is_remote(workdir) else workdir.resolve()) / FOLDER
        options = ocp.CheckpointManagerOptions(max_to_keep=keep, cleanup_tmp_directories=True)
        with self._writing():
            self._manager = ocp.CheckpointManager(folder, options=options)

    def __enter__(self) -> "Checkpoints":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        # A failure that is on its way out is the one to report.
        with contextlib.suppress(Exception) if error else self._writing():
            self._manager.close()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Orbax passes on TensorStore's, the system's and its own.
            raise InputError(
                f"{self._workdir}: a checkpoint could not be written ({_cause(error)}). Earlier "
                "ones are intact: make room, and repeat the command to resume"
            ) from error

    def save(self, state: TrainState) -> None:
        """Copy the state from the devices, and start to write it."""
        with self._writing():
            self._manager.save(int(state.step), args=ocp.args.StandardSave(state), force=True)

    def wait(self) -> None:
        with self._writing():
            self._manager.wait_until_finished()

    def check(self) -> None:
        """Raise the failure of a write in the background, if there was one."""
        # Not `check_for_errors`: that takes the failure from the thread that deletes old
        # checkpoints, which then deletes them as if the new one were whole.
        if not self._manager.is_saving_in_progress():
            self.wait()

    def restore(self, layout: TrainState) -> TrainState | None:
        """The newest checkpoint that reads whole, with the shardings of `layout`; None if new."""
        damaged = {}
        for step in sorted(self._manager.all_steps(), reverse=True):
            try:
                state = self._manager.restore(step, args=ocp.args.StandardRestore(layout))
            except Exception as error:
                damaged[step] = _cause(error)
                continue
            for later, cause in damaged.items():
                say(f"passing over the damaged checkpoint of step {later} ({cause})")
                self._manager.delete(later)
            return state
        if damaged:
            raise InputError(
                f"{self._workdir}: no checkpoint can be read (step {max(damaged)}: "
                f"{damaged[max(damaged)]}); choose another --workdir to start again"
            )
        return None
