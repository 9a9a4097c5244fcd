"""Outputs that appear whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from jaxgen.errors import require
from jaxgen.io.storage import is_remote, path_of


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file, and the folders above it."""
    if is_remote(path):
        path_of(path).write_bytes(content)  # An object appears only once it is all uploaded.
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.urandom(8).hex()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Give a scratch path, which takes the place of `path` if the block succeeds."""
    require(not is_remote(path), f"{path_of(path)}: write this to a local folder, then upload it")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=path.parent))
    try:
        yield scratch / "new"
        if path.exists():
            path.rename(scratch / "old")
        (scratch / "new").rename(path)
    finally:
        shutil.rmtree(scratch)
