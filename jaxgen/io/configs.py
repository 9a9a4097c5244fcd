"""TOML configs, by path or by the name of one that ships, with `key=value` overrides."""

import dataclasses
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming, parse, read_bytes

C = TypeVar("C")


def _shipped() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    # A wheel holds the folder inside the package, and a checkout beside it.
    root = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {f"{path.parent.name}/{path.stem}": path for path in sorted(root.glob("*/*.toml"))}


def _override(table: dict[str, Any], setting: str) -> None:
    key, equals, text = (part.strip() for part in setting.partition("="))
    advice = "--set takes key=value, such as train.steps=100"
    require(bool(equals and key), f"{advice}, not {setting!r}")
    *sections, name = key.split(".")
    for section in sections:
        table = table.setdefault(section, {})
        require(isinstance(table, dict), f"unknown key {key!r}: {section} is not a section")
    try:
        table[name] = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        table[name] = text  # A shell strips the quotes from a string.


def read_config(name: str | Path, settings: Sequence[str] = ()) -> dict[str, Any]:
    """The tables of a config, such as `"physcene/smoke"` or `"my.toml"`, after `settings`."""
    shipped = _shipped()
    path = Path(name) if Path(name).is_file() else shipped.get(str(name).removesuffix(".toml"))
    with naming(name):
        if path is None:
            raise InputError(f"no such file, and no such named config ({', '.join(shipped)})")
        try:
            table = tomllib.loads(read_bytes(path).decode("utf-8-sig"))
            for setting in settings:
                _override(table, setting)
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"not valid TOML in UTF-8: {error}") from None
        except RecursionError:
            raise InputError("the TOML is nested too deeply") from None
    return table


def with_settings(config: C, settings: Sequence[str], sampling: Sequence[str] | None = None) -> C:
    """A copy of a config after `settings`, such as `["train.steps=100"]`.

    For a trained model, `sampling` names the only keys, or sections, that may change.
    """
    if not settings:
        return config
    table = dataclasses.asdict(config)  # type: ignore[call-overload]
    for setting in (settings := [settings] if isinstance(settings, str) else settings):
        _override(table, setting)
    with naming("--set"):
        changed = parse(type(config), table)
        for key in (setting.partition("=")[0].strip() for setting in settings):
            if sampling is not None and not {key, key.partition(".")[0]} & set(sampling):
                raise InputError(f"{key} is fixed by training; use {', '.join(sampling)}")
    return changed
