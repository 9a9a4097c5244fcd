"""Stream a batch of takes into a folder."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from jaxgen import rog
from jaxgen.act.acting import BATCH, Company
from jaxgen.act.export.glb import write_glb
from jaxgen.act.export.picture import write_gif, write_png
from jaxgen.act.take import write_take
from jaxgen.io.storage import path_of
from jaxgen.outputs.ledger import Ledger
from jaxgen.outputs.record import digest
from jaxgen.outputs.verdict import Batch

FORMATS = ("npz", "glb", "png", "bvh", "gif")

_IN_SCENE = {"glb": write_glb, "png": write_png, "gif": write_gif}


def batch_of(
    folder: Path, company: Company, n: int, formats: Sequence[str], *, sources: Sequence[Path]
) -> Batch:
    """`n` takes, as `take_0000.<format>`. `sources` are the scene's file and any character's."""
    job = {
        "command": "act",
        "scene and character": digest(*(source.read_bytes() for source in sources)),
        "script": json.dumps([command.fields for command in company.commands or ()]),
        "seed": company.seed,
        "pace": company.pace,
        "fps": company.fps,
    }
    return Batch(
        path_of(folder), {"take": job}, n, {kind: f".{kind}" for kind in FORMATS}, formats,
        lambda *_: False, "another scene, script, character or seed", sources=sources,
    )  # fmt: skip


def write_batch(ledger: Ledger, company: Company, advance: Callable[[], None]) -> None:
    """Make each unfinished take, and write its missing files."""
    for numbers in ledger.work(BATCH):
        for number, take in zip(numbers, company.takes(numbers.tolist()), strict=True):
            for kind, path in ledger.missing((0, number)).items():
                if kind == "npz":
                    write_take(path, take)
                elif kind == "bvh":
                    rog.write_bvh(path, take.motion)
                else:
                    _IN_SCENE[kind](path, company.home.scene, take, character=company.character)
            advance()
