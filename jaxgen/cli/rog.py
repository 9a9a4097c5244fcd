"""`jaxgen rog`."""

import json
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from jaxgen.cli import options
from jaxgen.cli.options import comma_list
from jaxgen.cli.runtime import join_hosts, use_compilation_cache
from jaxgen.cli.terminal import flagged, progress, say, warn, with_flags
from jaxgen.errors import InputError

if TYPE_CHECKING:
    from jaxgen.rog.pipeline.directing import Studio

app = typer.Typer(
    help="Animate a person who walks, sits and handles an object.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Relation = Annotated[
    Path | None,
    Option(help="The relation model's folder or workdir. [default: the shipped one]"),
]
_FLAGS = {
    name: f"--{name.replace('_', '-')}"
    for name in ("text_encoder", "to", "path", "pace", "start_height", "seconds", "scale", "fps")
} | {"prop": "--object"}
_FEWEST_TO_MATCH = 32  # Clips in one pool of R-precision.
_OVERHEAD_SECONDS = 6


def _numbers(flag: str, text: str) -> list[list[float]]:
    """Points such as "0,0 2,1.5", or "(0, 0); (2, 1.5)"."""
    words = re.sub(r"[][();]|(?<=[])]) *,", " ", re.sub(r"\s*,\s*", ",", text)).split()
    try:
        return [[float(x.replace("\u2212", "-")) for x in word.split(",")] for word in words]
    except ValueError:
        example = '"0,0 2,1.5"' if flag == "--path" else "2,1.5"
        raise InputError(f"{flag} takes metres, such as {example}, not {text!r:.60}") from None


def _goal(to: str | None, path: str | None) -> dict[str, Any]:
    end = None if to is None else [x for point in _numbers("--to", to) for x in point]
    return {"to": end, "path": None if path is None else _numbers("--path", path)}


def _describe(studio: "Studio", mesh: Path | None, *, shipped: bool) -> None:
    from jaxgen.rog.pipeline import animation

    brief = studio.brief
    if brief.subject:
        depth, width, height = brief.subject.size
        say(f"{mesh}: {depth:.2f} x {width:.2f} m, and {height:.2f} m tall")
    for note in studio.notes:
        warn(flagged(note, _FLAGS))
    if not studio.generates:
        say(f"read as: {', '.join(step.action for step in brief.steps)}")
    elif shipped:  # Another model may know other actions.
        action = animation.nearest_action(studio.animator.model, brief.text)
        say(f"read as: {action}")
        if action == "overhead" and (brief.seconds or _OVERHEAD_SECONDS) < _OVERHEAD_SECONDS:
            warn(f"in under {_OVERHEAD_SECONDS} s an overhead lift seldom gets all the way up")


@app.command()
@with_flags(_FLAGS)
def sample(
    text: Annotated[str, Argument(help="What the person does, in English.")],
    out: options.Out,
    mesh: Annotated[
        Path | None, Option("--object", help="An OBJ, GLB, glTF, PLY, STL or URDF file.")
    ] = None,
    n: int = Option(1, "-n", help="Clips to make."),
    seed: options.Seed = 0,
    seconds: float | None = Option(
        None, help="Each clip's length, up to 600. [default: 6, or what the steps need]"
    ),
    to: str | None = Option(
        None, metavar="X,Y[,Z]", help="Where the object ends; or with none to move, the person."
    ),
    path: str | None = Option(None, metavar='"X,Y X,Y ..."', help="The way that it goes."),
    start_height: float = Option(0.0, help="The object starts on a table this high."),
    pace: float | None = Option(None, help="Metres a second of walking. [default: about 1]"),
    character: options.Character = None,
    scale: float = Option(1.0, help="A factor on the object's size."),
    fps: int = Option(30, help="Frames a second."),
    walker: Path | None = Option(
        None, help="The walker's folder or workdir. [default: the shipped one]"
    ),
    model: options.Model = None,
    relation: Relation = None,
    steps: options.Steps = None,
    guidance: Literal["full", "paper", "none"] = Option(
        "full", help="The paper's and our clean-up, the paper's alone, or the raw output."
    ),
    formats: str = Option("npz,png,glb", "--format", help="Some of npz, png, glb, bvh."),
    up: str | None = Option(None, help="y or z. [default: y for OBJ and glTF, z for PLY and STL]"),
    units: str | None = Option(None, help="m, cm, mm, in or ft. [default: m]"),
    force: options.Force = False,
    resume: options.Resume = False,
    settings: options.Sampling = None,
    text_encoder: options.Encoder = None,
    workers: options.Workers = None,
) -> None:
    """Make clips of a person doing TEXT: walking, sitting, or handling an object."""
    started, goal = time.monotonic(), _goal(to, path)
    options.require_out(out)

    from jaxgen import act, rog
    from jaxgen.diffusion.modes import require_count
    from jaxgen.io.documents import naming
    from jaxgen.outputs.claim import claimed
    from jaxgen.parallel.hosts import own_share
    from jaxgen.rog.export.folder import batch_of, write_batch
    from jaxgen.rog.pipeline.directing import Studio, brief_of, walker_for
    from jaxgen.rog.pipeline.prop import require_size
    from jaxgen.rog.store import folder_of
    from jaxgen.rog.text.steps import HANDLING

    require_count(n, "-n")
    join_hosts(lockstep=False)
    prop: rog.Prop | rog.Jointed | None = None
    if mesh is not None and mesh.suffix.lower() == ".urdf":
        prop = rog.read_jointed(mesh, up=up, units=units, scale=scale)
    elif mesh is not None:
        prop = rog.read_object(mesh, up=up, units=units, notify=warn, scale=scale, movable=False)
    loaded = rog.load_model(model, relation=relation, text_encoder=text_encoder)
    walks = walker_for(loaded, walker)
    person = None if character is None else act.read_character(character, notify=warn)
    brief = brief_of(
        text, prop, loaded, walks, **goal, character=person, pace=pace, start_height=start_height,
        seconds=seconds,
    )  # fmt: skip
    if brief.prop and any(step.action in HANDLING for step in brief.steps):
        with naming(mesh):
            require_size(brief.prop.size, movable=True)
    studio = Studio(
        brief, loaded, walks, seed=seed, fps=fps, guidance=guidance, steps=steps,
        settings=settings or (), n=n,
    )  # fmt: skip
    kinds, share = comma_list(formats), own_share()
    models = list(map(folder_of, (model, relation, walker), ("rog", "rog-relation", "rog-walker")))
    sources = [source for source in (mesh, character) if source]
    batch = batch_of(out, studio, n, kinds, models=models, sources=sources, character=person)
    with claimed(batch, force=force, resume=resume, notify=warn) as begin:
        ledger = begin()
        kept, missing = ledger.finished, ledger.unfinished
        _describe(studio, mesh, shipped=model is None)
        with progress("animating", missing) as advance:
            write_batch(
                ledger, studio, character=person, notify=warn, workers=workers, advance=advance
            )
    if kept:
        say(f"{share.label}kept {kept} finished clip{'s' * (kept > 1)}")
    if missing:
        say(
            f"{share.label}wrote {missing} clip{'s' * (missing > 1)} to {batch.folder} as "
            f"{', '.join(kinds)} in {time.monotonic() - started:.1f} s"
        )


@app.command()
def prepare(
    source: options.Source,
    out: options.Out,
    kind: str | None = Option(
        None,
        "--from",
        help="intermimic, omomo, chois, npz, or people for BVH and AMASS. "
        "[default: told from the files]",
    ),
    force: options.Force = False,
) -> None:
    """Build a data set of captures for training and evaluation."""
    from jaxgen.rog.datasets.clips import prepare as prepare_clips

    clips = prepare_clips(source, out, kind=kind, force=force, notify=warn)
    sizes = ", ".join(f"{count} {split}" for split, count in clips.sizes.items())
    say(f"wrote clips from {clips.source} to {out}: {sizes}")


@app.command("eval")
@with_flags(_FLAGS)
def evaluate(
    data: options.Data,
    model: options.Model = None,
    relation: Relation = None,
    evaluator: Path | None = Option(
        None, help="The evaluator's folder or workdir. [default: the shipped one]"
    ),
    ablation: Path | None = Option(
        None, help="A folder of generators: baseline, keypoints, idf. [default: the shipped ones]"
    ),
    clips: int | None = Option(None, min=1, help="Use only this many captures. [default: all]"),
    n: int = Option(2, "-n", help="Clips of each action on each unseen object."),
    seed: options.Seed = 0,
    steps: options.Steps = None,
    tables: options.Tables = "plain,unseen,captures,ablation",
    as_json: options.Json = False,
    text_encoder: options.Encoder = None,
) -> None:
    """Score a model beside real clips, with each kind of guidance."""
    from jaxgen.cli.tables import print_table
    from jaxgen.io.copies import on_disk
    from jaxgen.rog.datasets.clips import open_clips
    from jaxgen.rog.evaluation.evaluate import LABELS, TABLES
    from jaxgen.rog.evaluation.evaluate import evaluate as run
    from jaxgen.rog.store import load_model, load_network, reading_with

    use_compilation_cache()
    folder = open_clips(on_disk(data))
    splits = ["test"] if folder.sizes.get("test", 0) >= _FEWEST_TO_MATCH else list(folder.sizes)
    captures = [capture for split in splits for capture in folder.captures(split)]
    captures = captures[:: max(len(captures) // (clips or len(captures)), 1)][:clips]
    loaded = load_model(model, relation=relation, text_encoder=text_encoder)
    judge = reading_with(load_network(evaluator, "rog-evaluator"), text_encoder)
    with progress() as advance:
        results = run(
            loaded, captures, evaluator=judge, ablation=ablation, tables=comma_list(tables),
            n=n, seed=seed, steps=steps, progress=advance, text_encoder=text_encoder,
        )  # fmt: skip
    if as_json:
        asked = {"splits": splits, "captures": len(captures), "n": n, "seed": seed}
        print(json.dumps(asked | results, indent=1))
        return
    say(f"{len(captures)} captures from {' and '.join(splits)}, seed {seed}")
    print("`paper` is also `full` before its clean-up. R-precision and FID come from jaxgen's own")
    print("evaluator, and Collision% from a capsule body: they don't compare with the paper's.")
    for name, columns in results.items():
        print_table(TABLES[name], LABELS, columns)
