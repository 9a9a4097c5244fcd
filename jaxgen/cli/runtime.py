"""Process-wide settings, which only the command line may change, and its progress bar."""

import atexit
import contextlib
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from jaxgen.io.storage import cache_folder

if TYPE_CHECKING:
    from jaxgen.parallel.hosts import Share


def use_compilation_cache() -> None:
    """Keep compiled programs between runs, unless JAX has been given a folder for that already."""
    import jax

    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder()))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def collect_less() -> None:
    """Imports and tracing make many lasting objects, which the collector would keep searching."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # Spares the last search, as the process ends.


def keep_freed_memory() -> None:
    """Or glibc returns a train step's scratch memory, and each step faults it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max, arena_max = -1, -4, -8  # From malloc.h.
        for option, value in ((trim_threshold, 2**31 - 1), (mmap_max, 0), (arena_max, 1)):
            ctypes.CDLL(None).mallopt(option, value)


def join_hosts(*, lockstep: bool) -> "Share":
    """Join the other hosts of a job, if a launcher has set JAXGEN_HOSTS. Do it before any array."""
    from jaxgen.parallel import hosts

    if setting := os.environ.get(hosts.VARIABLE, "").strip():
        hosts.join(setting, lockstep=lockstep)
    return hosts.own_share()


@contextlib.contextmanager
def progress(task: str = "", total: int | None = None) -> Iterator[Callable[..., None]]:
    """Gives `advance(stage=None)`, for a bar on standard error that is silent off a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        row = bar.add_task(task, total=total)
        yield lambda stage=None: bar.update(row, advance=1, description=stage)


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def comma_list(text: str) -> list[str]:
    """`"json, PNG"` gives `["json", "png"]`."""
    return list(dict.fromkeys(text.lower().replace(",", " ").split()))
