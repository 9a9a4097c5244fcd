"""Several processes that work as one, on `jax.distributed`."""

import contextlib
import json
import re
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxgen.errors import InputError

VARIABLE = "JAXGEN_HOSTS"

_MESSAGE_BYTES = 8192
# How long a host that has finished waits for the others, in seconds. In lockstep, one that finishes
# alone has failed, and the others are stuck without it.
_LOCKSTEP_WAIT, _SAMPLING_WAIT = 60, 7 * 24 * 3600


class Share(NamedTuple):
    """Of numbered jobs, this host takes every `hosts`-th, from number `host` on."""

    host: int
    hosts: int

    @property
    def label(self) -> str:
        """What starts this host's lines of output."""
        return f"host {self.host} of {self.hosts}: " if self.hosts > 1 else ""


ALL = Share(0, 1)


def own_share() -> Share:
    return Share(jax.process_index(), jax.process_count())


def join(hosts: str, *, lockstep: bool) -> None:
    """Start `jax.distributed`, for `"auto"` or `"INDEX/COUNT@ADDRESS:PORT"` of the first host.

    Hosts that don't work in `lockstep` have nothing to save, so SIGTERM simply ends them.
    """
    options: dict[str, Any] = {}
    if hosts != "auto":
        found = re.fullmatch(r"(\d{1,6})/(\d{1,6})@(\S+:\d{1,5})", hosts)
        if not found or int(found[1]) >= int(found[2]):
            form = "auto, or as in 0/2@10.0.0.1:1234 and 1/2@10.0.0.1:1234 for two hosts"
            raise InputError(f"{VARIABLE} must be {form}, not {hosts!r:.60}")
        options = {
            "process_id": int(found[1]),
            "num_processes": int(found[2]),
            "coordinator_address": found[3],
            "coordinator_bind_address": found[3],
            "cluster_detection_method": "deactivate",
        }
    jax.config.update("jax_enable_preemption_service", lockstep)
    wait = _LOCKSTEP_WAIT if lockstep else _SAMPLING_WAIT
    try:
        jax.distributed.initialize(**options, shutdown_timeout_seconds=wait)
    except ValueError as error:
        advice = "start it through launch/, or name the hosts as in 0/2@10.0.0.1:1234"
        raise InputError(f"{VARIABLE}={hosts} found no cluster ({error}); {advice}") from None
    if lockstep:
        if jax.default_backend() == "cpu":
            # Only the first host would find its programs cached, and on JAX 0.12 the collectives
            # of a loaded program and of a newly compiled one wait for each other forever.
            jax.config.update("jax_enable_compilation_cache", False)
        meet()  # Now, while they are in step: a first collective waits only briefly for a host.


def meet() -> None:
    """Wait for every host."""
    on_first_host(lambda: None)


def on_first_host(work: Callable[[], Any]) -> Any:
    """Run `work` on host 0. Every host gets its short JSON result, or its `InputError`."""
    if jax.process_count() == 1:
        return work()
    outcome: dict[str, Any] = {}
    if jax.process_index() == 0:
        try:
            outcome["result"] = work()
        except InputError as error:
            outcome["error"] = str(error)[: _MESSAGE_BYTES // 16]
    sent = np.frombuffer(json.dumps(outcome).encode().ljust(_MESSAGE_BYTES), np.uint8)
    outcome = json.loads(multihost_utils.broadcast_one_to_all(sent).astype(np.uint8).tobytes())
    if "error" in outcome:
        raise InputError(outcome["error"])
    return outcome["result"]


@contextlib.contextmanager
def preemption_notice() -> Iterator[Callable[[int], bool]]:
    """Give `told(step)`, to be asked at every step. After a SIGTERM to any host, it is true on all
    of them at one step."""
    if jax.distributed.is_initialized():  # It has taken over the signal.
        watching = jax.config.values["jax_enable_preemption_service"]
        yield lambda step: watching and multihost_utils.reached_preemption_sync_point(step)
    elif threading.current_thread() is not threading.main_thread():
        yield lambda step: False
    else:
        signals: list[int] = []
        before = signal.signal(signal.SIGTERM, lambda number, frame: signals.append(number))
        try:
            yield lambda step: bool(signals)
        finally:
            signal.signal(signal.SIGTERM, before)
