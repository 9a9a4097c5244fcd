"""Finding a data set's files."""

import os
from pathlib import Path

from jaxgen.errors import require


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
