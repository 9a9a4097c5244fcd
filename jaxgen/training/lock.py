"""One run at a time in a workdir. A run that was killed holds nothing."""

import contextlib
import os
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

from jaxgen.errors import InputError, require
from jaxgen.io.storage import is_remote

LOCK = ".lock"
RENEWAL_SECONDS = 10.0

_TAKEN = "another run is using this workdir; stop it, or choose another --workdir"


@contextlib.contextmanager
def _file_lock(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(_TAKEN) from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def _lease(path: Path) -> Iterator[None]:
    """A bucket has no locks, so the holder keeps changing an object. One that is still is free."""
    holder, done = f"{socket.gethostname()} {os.getpid()} {os.urandom(4).hex()}", threading.Event()

    def read() -> str:
        return path.read_text() if path.exists() else ""

    def renew() -> None:
        while not done.wait(RENEWAL_SECONDS):
            with contextlib.suppress(OSError):  # The next renewal may get through.
                path.write_text(f"{holder} {time.time()}")

    if before := read():
        for _ in range(3):
            time.sleep(RENEWAL_SECONDS)
            require(read() in (before, ""), _TAKEN)
    path.write_text(holder)
    time.sleep(RENEWAL_SECONDS / 5)  # Of two runs that start together, the later write stands.
    require(read() == holder, _TAKEN)
    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()
        path.unlink(missing_ok=True)


def locked(workdir: Path) -> contextlib.AbstractContextManager[None]:
    # The lease has a folder to itself, since gcsfs answers from memory for folders it has listed.
    return _lease(workdir / LOCK / "lease") if is_remote(workdir) else _file_lock(workdir / LOCK)
