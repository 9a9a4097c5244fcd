"""`jaxgen train`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from jaxgen.cli.runtime import use_compilation_cache
from jaxgen.errors import require

_TASKS = {
    "physcene": ("physcene", "--model"),
    "physcene-shapes": ("physcene.shapes", "--set data.shape_model="),
    "rog": ("rog", "--model"),
    "rog-relation": ("rog", "--relation"),
    "rog-evaluator": ("rog", "--evaluator"),
    "canor": ("canor", "--model"),
}


def train(
    config: Annotated[str, typer.Argument(help="A TOML file, or a name such as physcene/smoke.")],
    data: Annotated[Path, typer.Option(help="A folder from `prepare`.")],
    workdir: Annotated[Path, typer.Option(help="Where the run lives. An existing run resumes.")],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a key, as in train.steps=100."),
    ] = None,
) -> None:
    """Train a model, or resume its training."""
    from jaxgen.io.configs import read_config
    from jaxgen.io.documents import naming, parse

    table = read_config(config, settings or [])
    task = table.get("task")
    with naming(config):
        known = isinstance(task, str) and task in _TASKS
        require(known, f"task must be one of {', '.join(_TASKS)}, not {task!r}")
        package, flag = _TASKS[str(task)]
        parsed = parse(import_module(f"jaxgen.{package}.config").Config, table)

    use_compilation_cache()
    import_module(f"jaxgen.{package}.train").train(parsed, data, workdir)
    print(f"done: use it with {flag}{'' if flag.endswith('=') else ' '}{workdir}")
