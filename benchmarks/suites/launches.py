"""The kernels that an H100 starts for one draw of a chunk. It needs only `make gpu-compiler`."""

import importlib.metadata
import json
import os
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.commands import REPOSITORY
from benchmarks.race import Figure


def measure() -> Iterator[Figure]:
    plugin = REPOSITORY / ".tools" / f"gpu-{importlib.metadata.version('jaxlib')}"
    for config, aim in (
        ("physcene/homes-distil", 1500),
        ("physcene/distil", 1500),
        ("rog/distil", 5000),
    ):
        command = f"-m jaxgen compile {config} --gpu h100-1 --sampler --json".split()
        environment = os.environ | {"PYTHONPATH": str(plugin)}
        report = json.loads(subprocess.check_output([sys.executable, *command], env=environment))
        name = f"{config}: one draw of {report['batch']} on an H100"
        yield Figure(name, report["launches"], "kernel launches", at_most=aim)
