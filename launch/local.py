"""Run jaxgen as several processes of this machine: one a GPU, or CPU processes as a rehearsal."""

import argparse
import os
import shlex
import signal
import socket
import subprocess
import sys
import time

from common import FINAL, count, keep_trying, parse

_GRACE_SECONDS = 5  # For the others to end by themselves once one has. Then they are stuck.


def settings(size: int) -> list[dict[str, str]]:
    """Each process's environment. The coordinator listens on a free port of the loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return [
        {"JAXGEN_HOSTS": f"{index}/{size}@127.0.0.1:{port}", "JAX_LOCAL_DEVICE_IDS": str(index)}
        for index in range(size)
    ]


def attempt(command: list[str], size: int) -> int:
    processes = [subprocess.Popen(command, env=os.environ | own) for own in settings(size)]
    told: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        told.append(number)
        for process in processes:
            process.terminate()

    before = signal.signal(signal.SIGTERM, pass_on)
    try:
        deadline = float("inf")
        while None in (codes := [p.poll() for p in processes]) and time.monotonic() < deadline:
            if any(codes):
                deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
            time.sleep(0.1)
    finally:
        signal.signal(signal.SIGTERM, before)
        for process in processes:
            process.kill()
            process.wait()
    failures = [code if code > 0 else 128 - code for code in codes if code]
    code = min(failures, key=lambda code: code not in FINAL, default=0)
    if told:  # The whole job is to stop, so whatever started it decides about a restart.
        sys.exit(code)
    return code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=count, default=2, help="(default 2)")
    options = parse(parser)
    command = [sys.executable, "-m", "jaxgen", *options.command]
    if options.dry_run:
        for own in settings(options.processes):
            print(*(f"{name}={value}" for name, value in own.items()), shlex.join(command))
        return 0
    return keep_trying(lambda: attempt(command, options.processes), options.restarts, pause=1)


if __name__ == "__main__":
    sys.exit(main())
