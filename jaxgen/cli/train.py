"""`jaxgen train`."""

from pathlib import Path
from typing import Annotated

import typer

from jaxgen.cli.runtime import use_compilation_cache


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
    from jaxgen.physcene.config import Config

    table = read_config(config, settings or [])
    with naming(config):
        parsed = parse(Config, table)

    from jaxgen.physcene.train import train as train_physcene

    use_compilation_cache()
    train_physcene(parsed, data, workdir)
    print(f"done: sample with --model {workdir}")
