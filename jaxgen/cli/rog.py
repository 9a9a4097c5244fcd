"""`jaxgen rog`."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from jaxgen.cli import options
from jaxgen.cli.options import comma_list
from jaxgen.cli.runtime import join_hosts, use_compilation_cache
from jaxgen.cli.terminal import progress, say, warn, with_flags

if TYPE_CHECKING:
    from jaxgen.rog.model.trained import Model
    from jaxgen.rog.pipeline.animation import Order

app = typer.Typer(
    help="Animate a person handling an object.", no_args_is_help=True, rich_markup_mode=None
)

Relation = Annotated[
    Path | None,
    Option(help="The relation model's folder or workdir. [default: the shipped one]"),
]
Encoder = Annotated[
    Path | None,
    Option(help="A folder with the model's text encoder, for use offline. [default: from the hub]"),
]
_FLAGS = {"text_encoder": "--text-encoder"}
_FEWEST_TO_MATCH = 32  # Clips in one pool of R-precision.
_OVERHEAD_SECONDS = 6


def _describe(model: "Model", order: "Order", mesh: Path, *, shipped: bool) -> None:
    from jaxgen.rog.pipeline import animation

    depth, width, height = order.prop.size
    say(f"{mesh}: {depth:.2f} x {width:.2f} m, and {height:.2f} m tall")
    if not animation.is_familiar(model, order.text):
        known = "; it knows how to lift, lift overhead, push, pull and turn" * shipped
        warn(animation.UNFAMILIAR + known)
    if shipped:  # Another model may know other actions.
        action = animation.nearest_action(model, order.text)
        say(f"read as: {action}")
        if action == "overhead" and order.seconds is not None and order.seconds < _OVERHEAD_SECONDS:
            warn(f"in under {_OVERHEAD_SECONDS} s an overhead lift seldom gets all the way up")


@app.command()
@with_flags(_FLAGS)
def sample(
    text: Annotated[str, Argument(help="What the person does, in English.")],
    mesh: Annotated[Path, Option("--object", help="An OBJ, GLB, glTF, PLY or STL file.")],
    out: options.Out,
    n: int = Option(1, "-n", help="Clips to make."),
    seed: options.Seed = 0,
    seconds: float | None = Option(
        None, help="Each clip's length; 4 to 10 with the shipped model. [default: 6]"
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
    text_encoder: Encoder = None,
    workers: options.Workers = None,
) -> None:
    """Make clips of a person doing TEXT to an object."""
    started = time.monotonic()
    options.require_out(out)

    from jaxgen.diffusion.modes import require_count
    from jaxgen.outputs.claim import claimed
    from jaxgen.parallel.hosts import own_share
    from jaxgen.rog.export.folder import batch_of, write_batch
    from jaxgen.rog.pipeline import animation
    from jaxgen.rog.store import folder_of, load_model

    require_count(n, "-n")
    join_hosts(lockstep=False)
    prop = animation.read_object(mesh, up=up, units=units, notify=warn)
    loaded = load_model(model, relation=relation, text_encoder=text_encoder)
    animator = animation.Animator(
        loaded, guidance=guidance, steps=steps, settings=settings or (), n=n
    )
    order = animation.Order(text, prop, seconds, seed, options=animator.options)
    kinds, share = comma_list(formats), own_share()
    models = folder_of(model, "rog"), folder_of(relation, "rog-relation")
    batch = batch_of(out, animator, order, n, kinds, models=models, mesh=mesh)
    with claimed(batch, force=force, resume=resume, notify=warn) as begin:
        animator.request(order)  # Every mistake is refused before anything is printed or deleted.
        ledger = begin()
        kept, missing = ledger.finished, ledger.unfinished
        _describe(animator.model, order, mesh, shipped=model is None)
        with progress("animating", missing) as advance:
            write_batch(ledger, animator, order, workers=workers, advance=advance)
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
    text_encoder: Encoder = None,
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
