"""Local copies of what lies in a bucket, for readers that need real files."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from jaxgen.io.atomic import write_bytes
from jaxgen.io.storage import cache_folder, is_remote, names_in, path_of


def _files_under(folder: Path) -> Iterator[Path]:
    for name in sorted(set(names_in(folder)) - {""}):
        yield from _files_under(folder / name) if (folder / name).is_dir() else [folder / name]


def on_disk(location: str | Path) -> Path:
    """A local file or folder as it is; a remote one as a copy in the cache, made once a version."""
    source = path_of(location)
    if not is_remote(source):
        return source
    if not source.exists():
        raise FileNotFoundError(None, "no such file or folder", str(source))
    files = list(_files_under(source)) if source.is_dir() else [source]
    version = [(str(file), file.stat().length, file.stat().mtime) for file in files]  # type: ignore[attr-defined]
    home = cache_folder() / "copies" / hashlib.sha256(repr(version).encode()).hexdigest()[:16]
    for file in files:
        if not (copy := home / file.relative_to(source.parent)).exists():
            write_bytes(copy, file.read_bytes())
    return home / source.name
