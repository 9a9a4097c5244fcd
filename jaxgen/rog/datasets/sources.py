"""Finding a data set's files, and telling the user what was left out."""

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from jaxgen.errors import require

Notify = Callable[[str], None]
"""Takes a notice: something that the user should know, and that stops nothing."""

CLIP_NAME = re.compile(r"(?P<subject>sub\d+)_(?P<object>[A-Za-z]+)_\d+")
"""OMOMO's name for a clip, which InterMimic and CHOIS keep."""


def files_under(source: Path) -> list[Path]:
    """Every file under a folder, in order, without hidden ones; or the one file given."""
    require(source.exists(), f"{source}: no such folder")
    if not source.is_dir():
        return [source]
    found, seen = [], set()
    # Data sets are often linked into place; `seen` stops a link that leads back up.
    for folder, folders, names in os.walk(source, followlinks=True):
        fresh = os.path.realpath(folder) not in seen
        seen.add(os.path.realpath(folder))
        folders[:] = sorted(name for name in folders if fresh and not name.startswith("."))
        found += [Path(folder, name) for name in names if fresh and not name.startswith(".")]
    return sorted(found)


def notify_skipped(notify: Notify, names: Collection[str], reason: str) -> None:
    """One notice for all the clips left out for one reason; none if there are none."""
    if names:
        count = "1 clip" if len(names) == 1 else f"{len(names)} clips"
        notify(f"skipped {count} {reason}, such as {min(names)}")
