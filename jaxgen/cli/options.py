"""Options that the methods' commands share."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path, typer.Option(help="The folder to write to.")]
Data = Annotated[Path, typer.Option(help="A folder from `prepare`.")]
Model = Annotated[
    Path | None, typer.Option(help="A model folder or a workdir. [default: the shipped model]")
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same samples.")]
Steps = Annotated[int | None, typer.Option(help="Denoising steps. [default: the model's]")]
Sampling = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a sampling key: diffusion.eta=0."),
]
Workers = Annotated[
    int | None,
    typer.Option(
        min=0,
        max=1024,
        help="Processes that finish and write samples; 0 for none. [default: by the work]",
    ),
]
Character = Annotated[
    Path | None,
    typer.Option(help="A humanoid's mesh, skinned or bare. [default: a mannequin]"),
]
Encoder = Annotated[
    Path | None,
    typer.Option(help="A folder with the text encoder, for use offline. [default: from the hub]"),
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Replace existing output.")]
Resume = Annotated[bool, typer.Option("--resume", help="Finish an interrupted batch.")]
Source = Annotated[Path, typer.Argument(help="A folder with the data set's files under it.")]
Tables = Annotated[str, typer.Option(help="The tables to compute.")]


def comma_list(text: str) -> list[str]:
    """`"json, PNG"` gives `["json", "png"]`."""
    return list(dict.fromkeys(text.lower().replace(",", " ").split()))


def require_out(out: Path) -> None:
    """Refuse a folder that can't be written, before the slow imports."""
    from jaxgen.io.documents import naming
    from jaxgen.outputs.lock import require_writable

    with naming(out):
        require_writable(out, folder=True)
