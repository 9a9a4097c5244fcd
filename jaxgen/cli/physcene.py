"""`jaxgen physcene`."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from jaxgen.cli import options
from jaxgen.cli.runtime import comma_list, progress_bar, use_compilation_cache, warn
from jaxgen.errors import require

if TYPE_CHECKING:
    from jaxgen.physcene.export.folder import Tally
    from jaxgen.physcene.plan import Plan

app = typer.Typer(help="Furnish floor plans.", no_args_is_help=True, rich_markup_mode=None)

CountOption = Annotated[int, typer.Option("-n", help="Samples for each plan.")]
_LARGE_ROOM = 100  # Square metres.


class _Input(NamedTuple):
    stem: str
    source: str
    plan: "Plan | None"


def _inputs(
    paths: list[Path], units: str | None, no_plan: bool, scale: float | None, layers: str | None
) -> list[_Input]:
    from jaxgen.io.documents import naming
    from jaxgen.io.units import metres_in
    from jaxgen.physcene.plan_file import example_plan, read_plans

    require(
        not (no_plan and paths), "--no-plan samples without a plan: give it or a PLAN, not both"
    )
    if units is not None:
        with naming("--units"):
            metres_in(units)
    if not paths:
        return [_Input("room", "", None) if no_plan else _Input("example", "", example_plan())]
    inputs: dict[str, _Input] = {}
    for path in paths:
        chosen = layers.split(",") if layers else ()
        plans = read_plans(path, units=units, scale=scale, layers=chosen, notify=warn)
        for index, plan in enumerate(plans):
            new = _Input(path.stem, str(path), plan)
            if len(plans) > 1:
                new = _Input(f"{path.stem}_room{index}", f"{path}: rooms[{index}]", plan)
            old = inputs.setdefault(new.stem.casefold(), new)
            require(
                old is new, f"{old.source} and {new.source} would share output names; rename one"
            )
    return list(inputs.values())


def _warn_of_halls(inputs: list[_Input]) -> None:
    """Feet read as metres give a floor that is large, but within the limits."""
    for item in inputs:
        if item.plan is not None and (area := item.plan.polygon.area) > _LARGE_ROOM:
            warn(f"{item.source}: {area:.0f} square metres is large; if in feet, pass --units ft")


def _report(tally: "Tally", out: Path, seconds: float, guidance: str) -> None:
    if tally.kept:
        print(f"kept {tally.kept} finished samples")
    if tally.rooms:
        print(
            f"wrote {tally.rooms} room{'s' * (tally.rooms > 1)} to {out} in {seconds:.1f} s: "
            f"{tally.rooms - tally.invalid} valid, "
            f"{tally.objects / tally.rooms:.1f} objects a room, "
            f"{tally.redrawn} redrawn, {tally.dropped} objects dropped"
        )
    if tally.overview:
        print(f"picture: {tally.overview}")
    if tally.invalid:
        cause = (
            "no valid room was found"
            if guidance == "full"
            else "only --guidance full repairs rooms"
        )
        warn(
            f'{tally.invalid} of {tally.rooms} are marked "valid": false, as {cause}; '
            "`jaxgen physcene check` says what is wrong with each"
        )


@app.command()
def sample(
    out: options.Out,
    plans: Annotated[
        list[Path] | None,
        typer.Argument(help="JSON, DXF, GeoJSON, ROS maps or masks. [default: an example]"),
    ] = None,
    n: CountOption = 1,
    seed: options.Seed = 0,
    room: Annotated[
        str | None, typer.Option(help="The room type, in place of the plans' own.")
    ] = None,
    model: options.Model = None,
    steps: options.Steps = None,
    guidance: Annotated[
        Literal["full", "paper", "none"],
        typer.Option(help="Ours, the paper's three terms, or the network's raw output."),
    ] = "full",
    formats: Annotated[
        str,
        typer.Option("--format", help="Some of json, png (one a room), overview (one picture)."),
    ] = "json,overview",
    units: Annotated[
        str | None, typer.Option(help="m, cm, mm, in or ft, in place of the plans' own.")
    ] = None,
    scale: Annotated[float | None, typer.Option(help="Metres a pixel of a mask image.")] = None,
    layers: Annotated[
        str | None, typer.Option(help="A DXF's layers of walls. [default: told from their names]")
    ] = None,
    no_plan: Annotated[bool, typer.Option("--no-plan", help="Sample unconditionally.")] = False,
    force: options.Force = False,
    resume: options.Resume = False,
) -> None:
    """Furnish floor plans."""
    started = time.monotonic()
    inputs = _inputs(plans or [], units, no_plan, scale, layers)

    from jaxgen.diffusion.modes import require_count
    from jaxgen.io.documents import naming
    from jaxgen.physcene.export.folder import Batch, write_batch
    from jaxgen.physcene.furnishing import Furnisher
    from jaxgen.physcene.store import load_model

    require_count(n)
    batch = Batch(out, [item.stem for item in inputs], n, comma_list(formats))
    use_compilation_cache()
    loaded = load_model(model)
    for item in inputs:
        with naming("--room" if room else item.source):
            loaded.catalogue.room_index(room or (item.plan.room if item.plan else None))
    furnisher = Furnisher(
        loaded, [item.plan for item in inputs], seed=seed, room=room, guidance=guidance, steps=steps
    )
    with progress_bar() as bar:
        row = bar.add_task("furnishing", total=n * len(inputs))
        tally = write_batch(
            batch, furnisher, force=force, resume=resume, advance=lambda: bar.advance(row)
        )
    if not room and not all(item.plan and item.plan.room for item in inputs):
        rooms = loaded.catalogue.rooms
        print(f"with no room type given, used {rooms[0]}; --room takes {', '.join(rooms)}")
    _warn_of_halls(inputs)
    _report(tally, out, time.monotonic() - started, guidance)


@app.command()
def check(
    scenes: Annotated[list[Path], typer.Argument(help="Scene files, or folders of them.")],
    as_json: options.Json = False,
) -> None:
    """Judge scene files by exact geometry. Exits with 1 if one is invalid."""
    from jaxgen.physcene.check import check_scene
    from jaxgen.physcene.scene_file import read_scene

    results: list[dict] = []
    for given in scenes:
        paths = sorted(given.glob("[!.]*.json")) if given.is_dir() else [given]
        require(bool(paths), f"{given}: this folder holds no .json file")
        for path in paths:
            scene = read_scene(path)
            report = check_scene(scene)
            problems = [
                {
                    "kind": p.kind,
                    "objects": [scene.objects[i].id for i in p.objects],
                    "message": p.message,
                }
                for p in report.problems
            ]
            results.append(
                {"file": str(path), "valid": report.valid, **vars(report), "problems": problems}
            )
    valid = sum(result["valid"] for result in results)
    if as_json:
        print(json.dumps({"valid": valid == len(results), "scenes": results}, indent=1))
    else:
        for result in results:
            for problem in result["problems"]:
                print(f"{result['file']}: {problem['message']}")
        print(f"{valid} of {len(results)} valid")
    raise typer.Exit(0 if valid == len(results) else 1)


@app.command()
def prepare(
    source: options.Source,
    out: options.Out,
    kind: Annotated[
        str | None,
        typer.Option("--from", help="procthor, 3d-front or atiss. [default: told from the files]"),
    ] = None,
    force: options.Force = False,
) -> None:
    """Build a data set for training and evaluation, split by house."""
    from jaxgen.physcene.datasets.rooms import prepare as prepare_rooms

    rooms = prepare_rooms(source, out, kind=kind, force=force, notify=warn)
    sizes = ", ".join(f"{count} {split}" for split, count in rooms.sizes.items())
    print(f"wrote {rooms.source} rooms to {out}: {sizes}")


@app.command("eval")
def evaluate(
    data: options.Data,
    model: options.Model = None,
    split: Annotated[str, typer.Option(help="train, validation or test.")] = "test",
    plans: Annotated[
        int | None, typer.Option(min=1, help="Use only this many. [default: all]")
    ] = None,
    n: CountOption = 1,
    seed: options.Seed = 0,
    steps: options.Steps = None,
    tables: options.Tables = "conditioned,unconditional,ablation,untrained",
    image_network: Annotated[
        str, typer.Option(help="The ResNet of --tables images: a hub name or a folder.")
    ] = "microsoft/resnet-18",
    as_json: options.Json = False,
) -> None:
    """Score a model beside real rooms, with each kind of guidance."""
    from jaxgen.cli.tables import print_table
    from jaxgen.physcene.datasets.rooms import open_rooms
    from jaxgen.physcene.evaluate import TABLES
    from jaxgen.physcene.evaluate import evaluate as run
    from jaxgen.physcene.image_scores import IMAGE_LABELS
    from jaxgen.physcene.metrics import LABELS
    from jaxgen.physcene.store import load_model

    use_compilation_cache()
    real, loaded = open_rooms(data).scenes(split)[:plans], load_model(model)
    with progress_bar() as bar:
        row = bar.add_task("", total=None)
        results = run(
            loaded, real, tables=comma_list(tables), n=n, seed=seed, steps=steps,
            image_network=image_network,
            progress=lambda stage: bar.update(row, description=stage),
        )  # fmt: skip
    if as_json:
        about = {"split": split, "plans": len(real), "n": n, "seed": seed}
        about |= {"image_network": image_network} if "images" in results else {}
        print(json.dumps({**about, **results}, indent=1))
        return
    print(f"{len(real)} {split} plans, {n} sample{'s' * (n > 1)} of each, seed {seed}")
    for name, columns in results.items():
        print_table(TABLES[name], IMAGE_LABELS if name == "images" else LABELS, columns)
        if name == "images":
            print(f"\nFrom {image_network} on jaxgen's renders: not comparable with the paper's.")
