"""The entry point."""

import sys
import warnings

import typer
from typer import Option

from jaxgen.cli import canor, physcene, rog, train
from jaxgen.cli.compile import compile_ahead
from jaxgen.cli.runtime import collect_less
from jaxgen.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(physcene.app, name="physcene")
app.add_typer(rog.app, name="rog")
app.add_typer(canor.app, name="canor")
app.command()(train.train)
app.command("compile")(compile_ahead)


def _print_version(asked: bool) -> None:
    if asked:
        import importlib.metadata

        print(f"jaxgen {importlib.metadata.version('jaxgen')}")
        raise typer.Exit


@app.callback()
def root(
    version: bool = Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    """3D generative models in JAX."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends it with one message and exit code 2."""
    collect_less()
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app(arguments, prog_name="jaxgen")
    except (InputError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        print(f"error: {message}", file=sys.stderr)
        sys.exit(2)
