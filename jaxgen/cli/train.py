"""`jaxgen train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from jaxgen.cli import options, tasks
from jaxgen.cli.runtime import join_hosts, keep_freed_memory, use_compilation_cache
from jaxgen.io.storage import path_of


def train(
    config: tasks.ConfigName,
    data: options.Data,
    workdir: Annotated[Path, Option(help="Where the run lives. An existing run resumes.")],
    settings: tasks.Settings = None,
) -> None:
    """Train a model, or resume its training. DATA and WORKDIR may be gs:// URLs."""
    keep_freed_memory()
    method, parsed = tasks.open_config(config, settings)
    join_hosts(lockstep=True)
    use_compilation_cache()

    from jaxgen.training.checkpoints import report_failures_once
    from jaxgen.training.log import say

    report_failures_once()
    method.module("train").make_job(parsed, path_of(data)).run(path_of(workdir))
    say(f"done: use it with {method.flag}{path_of(workdir)}")
