"""What `make bench` measures. Each module has a `measure()` that yields its results."""

import dataclasses
import importlib
from typing import Any

from jaxgen.cli.runtime import keep_freed_memory


def run(name: str) -> dict[str, Any]:
    if name.endswith("_training"):  # As `jaxgen train` does. PyTorch shares the gain.
        keep_freed_memory()
    from benchmarks.machine import describe_machine

    results = []
    for result in importlib.import_module(f"benchmarks.suites.{name}").measure():
        print(f"{'  ' if result.met else '! '}{result}", flush=True)
        results.append(dataclasses.asdict(result) | {"met": result.met})
    return {"machine": describe_machine(), "results": results}
