"""The entry point."""

import typer
from typer import Option

from jaxgen.cli import canor, physcene, rog, train
from jaxgen.cli.act import act
from jaxgen.cli.compile import compile_ahead
from jaxgen.cli.runtime import collect_less, reporting
from jaxgen.cli.terminal import use_safe_streams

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
app.command()(act)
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
    """Run a command. A user's mistake ends it with exit code 2, and a passing fault with 75."""
    collect_less()
    use_safe_streams()
    with reporting():
        app(arguments, prog_name="jaxgen")
