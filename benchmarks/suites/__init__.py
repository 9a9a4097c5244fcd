"""What `make bench` measures. Each module has a `measure()` that yields its results."""

import dataclasses
import importlib
from typing import Any


def run(name: str) -> dict[str, Any]:
    from benchmarks.machine import describe_machine

    results = []
    for result in importlib.import_module(f"benchmarks.suites.{name}").measure():
        print(f"{'  ' if result.met else '! '}{result}", flush=True)
        results.append(dataclasses.asdict(result) | {"met": result.met})
    return {"machine": describe_machine(), "results": results}
