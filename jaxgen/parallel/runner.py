"""Draw a batch on the devices while the host finishes and writes what was drawn before."""

import collections
import contextlib
import functools
import itertools
import multiprocessing
import os
import pickle
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from jaxgen.errors import TransientError
from jaxgen.parallel.batch import usable_cores

A = TypeVar("A")
B = TypeVar("B")

_WORTH_A_WORKER, _MOST_WORKERS = 5.0, 64  # Seconds of work. One takes two to start.
# BLAS's idle threads would spin on the other workers' cores, and glibc would return each large
# array's memory and then fault it in again. Together those are 40% of a picture's CPU time.
_WORKERS_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}
_DIED = (
    "a worker process died, perhaps for lack of memory; "
    "finish the batch with --resume, and perhaps with fewer --workers"
)
_work: Callable[[Any], Any]  # In a worker.


def chunk_size(count: int, most: int, threads: int) -> int:
    """How many of `count` samples to draw at a time: up to `most`, with work for every thread."""
    return max(min(most, -(-count // (2 * threads))), 1)


def usual_workers(seconds: float) -> int:
    """How many processes to start for about so many seconds of the host's work, if any."""
    workers = min(usable_cores(), int(seconds // _WORTH_A_WORKER), _MOST_WORKERS)
    return workers if workers > 1 else 0


def _in_order(pool: Executor, f: Callable[[A], B], items: Iterable[A], ahead: int) -> Iterator[B]:
    """`map`, with at most `ahead` results waiting, so that memory stays flat."""
    waiting = collections.deque[Future[B]]()
    try:
        for item in items:
            waiting.append(pool.submit(f, item))
            while waiting and (len(waiting) > ahead or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def drawn_ahead(
    draw: Callable[[A], B], requests: Iterable[A], threads: int
) -> Generator[B, None, None]:
    """`map(draw, requests)`, in threads that keep the devices busy while the caller works.

    The first runs in this thread, where Ctrl-C can stop its compilation.
    """
    remaining = iter(requests)
    first = [draw(request) for request in itertools.islice(remaining, 1)]
    turns: Iterable[Any] = itertools.chain(
        [first.pop] * len(first), (functools.partial(draw, r) for r in remaining)
    )
    yield from _in_order(ThreadPoolExecutor(threads), lambda turn: turn(), turns, 2 * threads)


def _start_worker(work: bytes) -> None:
    """A worker leaves Ctrl-C and the accelerator to its parent, and doesn't outlive it."""
    global _work

    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    import jax

    jax.config.update("jax_platforms", "cpu")
    _work = pickle.loads(work)  # It comes from the parent, and never from a file.


def _in_worker(task: Any) -> tuple[Any, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        return _work(task), [str(warning.message) for warning in caught]


def _start_all(pool: Executor, workers: int) -> None:
    """Start them now, while the first task is still being drawn. They inherit the environment."""
    added = {name: value for name, value in _WORKERS_ENVIRONMENT.items() if name not in os.environ}
    os.environ.update(added)
    try:
        for _ in range(workers):
            pool.submit(int)
    finally:
        for name in added:
            del os.environ[name]


def finished(work: Callable[[A], B], tasks: Iterable[A], workers: int) -> Generator[B, None, None]:
    """`map(work, tasks)`, in so many processes, or with none in this one. `work` is sent once."""
    if not workers:
        yield from map(work, tasks)
        return
    context = multiprocessing.get_context("spawn")  # A fork would copy JAX without its threads.
    pool = ProcessPoolExecutor(workers, context, _start_worker, (pickle.dumps(work),))
    try:
        _start_all(pool, workers)
        for result, notes in _in_order(pool, _in_worker, tasks, 4 * workers):
            for note in notes:
                warnings.warn(note, stacklevel=1)
            yield result
    except BrokenProcessPool:
        raise TransientError(_DIED) from None


def run_batch(
    requests: Iterable[Any],
    draw: Callable[[Any], Any],
    tasks_of: Callable[[Any], Iterable[Any]],
    work: Callable[[Any], B],
    *,
    threads: int,
    workers: int = 0,
) -> Iterator[B]:
    """Draw each request, split the result into tasks, and yield `work` of each task, in order.

    All three stages run at once: `draw` in `threads`, `tasks_of` in the caller's thread, and `work`
    in `workers` processes, so it and the tasks must pickle. No result depends on either count.

    >>> list(run_batch([2, 3], range, list, abs, threads=2))
    [0, 1, 0, 1, 2]
    """
    with contextlib.closing(drawn_ahead(draw, requests, threads)) as drawn:
        yield from finished(work, itertools.chain.from_iterable(map(tasks_of, drawn)), workers)
