"""`jaxgen act`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jaxgen.cli import options
from jaxgen.cli.runtime import join_hosts
from jaxgen.cli.terminal import progress, say, warn, with_flags


@with_flags({"text_encoder": "--text-encoder", "pace": "--pace", "fps": "--fps"})
def act(
    scene: Annotated[Path, Argument(help="A room's or a home's JSON, from `physcene sample`.")],
    out: options.Out,
    script: Annotated[
        str | None,
        Argument(help="Sentences, a JSON list of steps, or a file of either. [default: errands]"),
    ] = None,
    n: int = Option(1, "-n", help="Takes to make."),
    seed: options.Seed = 0,
    character: options.Character = None,
    formats: str = Option("npz,glb,png", "--format", help="Some of npz, glb, png, bvh, gif."),
    pace: float | None = Option(None, help="Metres a second of walking. [default: about 1]"),
    fps: int = Option(30, help="Frames a second."),
    library: list[Path] | None = Option(
        None, help="A folder of your own furniture, if the scene uses one."
    ),
    force: options.Force = False,
    resume: options.Resume = False,
    text_encoder: options.Encoder = None,
) -> None:
    """Make takes of a person who follows SCRIPT in a furnished SCENE."""
    started = time.monotonic()
    options.require_out(out)

    from jaxgen import physcene, rog
    from jaxgen.act.acting import Company
    from jaxgen.act.character import read_character
    from jaxgen.act.export.folder import batch_of, write_batch
    from jaxgen.diffusion.modes import require_count
    from jaxgen.outputs.claim import claimed

    require_count(n, "-n")
    join_hosts(lockstep=False)
    pieces = {"library": physcene.read_library(library, notify=warn)} if library else {}
    furnished = physcene.read_scene(scene, **pieces)
    person = None if character is None else read_character(character, notify=warn)
    company = Company(
        furnished, script, character=person, seed=seed, pace=pace, fps=fps, notify=warn,
        model=rog.load_model(text_encoder=text_encoder),
        walker=rog.load_walker(text_encoder=text_encoder),
    )  # fmt: skip
    kinds = options.comma_list(formats)
    sources = [scene, *([character] if character else [])]
    batch = batch_of(out, company, n, kinds, sources=sources)
    with claimed(batch, force=force, resume=resume, notify=warn) as begin:
        ledger = begin()
        kept, missing = ledger.finished, ledger.unfinished
        for line in company.reading() if script is not None or n == 1 else ():
            say(line)
        with progress("acting", missing) as advance:
            write_batch(ledger, company, advance)
    if kept:
        say(f"kept {kept} finished take{'s' * (kept > 1)}")
    if missing:
        say(
            f"wrote {missing} take{'s' * (missing > 1)} to {batch.folder} as {', '.join(kinds)} "
            f"in {time.monotonic() - started:.1f} s"
        )
