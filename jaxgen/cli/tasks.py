"""A config's `task` names the package that reads the rest of it."""

from importlib import import_module
from types import ModuleType
from typing import Annotated, Any, NamedTuple

import typer

from jaxgen.errors import require

ConfigName = Annotated[str, typer.Argument(help="A TOML file, or a name such as physcene/smoke.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, as in train.steps=100."),
]


class Method(NamedTuple):
    """`flag` is how a command is given the trained workdir."""

    package: str
    flag: str

    def module(self, name: str) -> ModuleType:
        return import_module(f"jaxgen.{self.package}.{name}")


_TASKS = {
    "physcene": Method("physcene", "--model "),
    "physcene-shapes": Method("physcene.furniture.shapes", "--set data.shape_model="),
    "rog": Method("rog", "--model "),
    "rog-relation": Method("rog", "--relation "),
    "rog-evaluator": Method("rog", "--evaluator "),
    "rog-walker": Method("rog", "--walker "),
    "canor": Method("canor", "--model "),
}


def open_config(name: str, settings: list[str] | None) -> tuple[Method, Any]:
    from jaxgen.io.configs import read_config
    from jaxgen.io.documents import naming, parse

    table = read_config(name, settings or [])
    task = table.get("task")
    with naming(name):
        known = isinstance(task, str) and task in _TASKS
        require(known, f"task must be one of {', '.join(_TASKS)}, not {task!r}")
        method = _TASKS[str(task)]
        return method, parse(method.module("config").Config, table)
