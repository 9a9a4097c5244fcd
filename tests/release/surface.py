"""What a program can rely on: public names, arguments, config keys, flags and categories.

`python -m tests.release.surface` prints them, one fact a line. Each release's list is kept beside
this file, and is never regenerated.
"""

import dataclasses
import inspect
from importlib import import_module
from typing import get_args, get_type_hints

import typer

from jaxgen.cli import tasks
from jaxgen.cli.main import app
from tests.support import ROOT

PACKAGES = ["", "diffusion", "geometry", "parallel", "training", "physcene", "rog", "canor"]
SHOWN_IN_DOCS = ["rog.text.encoder.load_text_encoder"]
CONFIGS = ["physcene/smoke", "physcene/shapes", "rog/smoke", "canor/smoke"]
_PLAIN = (bool, int, float, str, type(None))


def _default(value):
    return f" = {value!r}" if isinstance(value, _PLAIN) else ""


def _arguments(name, function):
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        label = f"{name}({argument.name})"
        yield label
        if argument.kind == argument.POSITIONAL_OR_KEYWORD:
            yield f"{label} is argument {place}"
        if argument.default is not argument.empty:
            yield f"{label} is optional{_default(argument.default)}"
        elif argument.kind not in (argument.VAR_KEYWORD, argument.VAR_POSITIONAL):
            yield f"{label} is required"


def _members(name, kind):
    if hasattr(kind, "_fields"):  # A longer tuple would no longer unpack.
        yield f"{name} unpacks as {', '.join(kind._fields)}"
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(kind))
    if inspect.isfunction(kind.__init__) or hasattr(kind, "_fields"):
        yield from _arguments(name, kind)
    for base in (base for base in kind.__mro__ if base.__module__.startswith("jaxgen")):
        for member in (member for member in vars(base) if not member.startswith("_")):
            yield f"{name}.{member}"
            if inspect.isroutine(value := getattr(kind, member)) and hasattr(value, "__code__"):
                yield from _arguments(f"{name}.{member}", value)


def names():
    homes = [f"jaxgen.{package}".rstrip(".") for package in PACKAGES]
    paths = [f"{home}.{name}" for home in homes for name in import_module(home).__all__]
    for path in paths + [f"jaxgen.{path}" for path in SHOWN_IN_DOCS]:
        home, name = path.rsplit(".", 1)
        value = getattr(import_module(home), name)
        yield path
        if inspect.isclass(value):
            yield from _members(path, value)
        elif inspect.isfunction(inspect.unwrap(value)):
            yield from _arguments(path, value)


def _keys(prefix, config):
    for field in dataclasses.fields(config):
        value = getattr(config, field.name)
        if dataclasses.is_dataclass(value):
            yield from _keys(f"{prefix}{field.name}.", value)
        else:
            yield f"{prefix}{field.name}{_default(value)}"


def config_keys():
    """With their defaults, which a stored config that lacks a key relies on."""
    yield from (f"config {p.parent.name}/{p.stem}" for p in ROOT.glob("configs/*/*.toml"))
    for name in CONFIGS:
        config = tasks.open_config(name, None)[1]
        yield from _keys(f"key {config.task}: ", type(config)())


def flags(command=None, name="jaxgen"):
    command = command or typer.main.get_command(app)
    yield f"command {name}"
    hints = get_type_hints(command.callback) if command.callback else {}
    places = [p for p in command.params if p.param_type_name == "argument"]
    for parameter in command.params:
        labels = [f"argument {places.index(parameter)}"] if parameter in places else parameter.opts
        for label in (f"command {name} {label}" for label in [*labels, *parameter.secondary_opts]):
            yield label
            needed = "required" if parameter.required else "optional"
            yield f"{label} is {needed}{_default(parameter.default)}"
            choices = get_args(hints.get(parameter.name))
            yield from (f"{label} takes {choice}" for choice in choices if isinstance(choice, str))
    for word, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{name} {word}")


def categories():
    catalogue = import_module("jaxgen.physcene").load_model().catalogue
    yield from (f"category {name}" for name in catalogue.names)
    yield from (f"room {name}" for name in catalogue.rooms)


def facts():
    return {*names(), *config_keys(), *flags(), *categories()}


if __name__ == "__main__":
    print("\n".join(sorted(facts())))
