"""`jaxgen physcene`."""

import contextlib
import json
import math
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from jaxgen.cli import options, plan_inputs
from jaxgen.cli.options import comma_list
from jaxgen.cli.runtime import join_hosts, use_compilation_cache
from jaxgen.cli.terminal import progress, say, warn, with_flags
from jaxgen.errors import require
from jaxgen.io.storage import path_of

if TYPE_CHECKING:
    from jaxgen.physcene.export.folder import Tally
    from jaxgen.physcene.furniture.library import Library

app = typer.Typer(help="Furnish floor plans.", no_args_is_help=True, rich_markup_mode=None)

CountOption = Annotated[int, Option("-n", help="Samples for each plan.")]
LibraryOption = Annotated[
    list[Path] | None,
    Option("--library", help="A folder of your own meshes or URDF. Repeatable."),
]
ModelOption = Annotated[
    Path | None,
    Option(help="A model folder, a workdir, or one that ships: homes, procthor. [default: homes]"),
]
UnitsOption = Annotated[str | None, Option(help="m, cm, mm, in or ft, in place of the plans' own.")]
ScaleOption = Annotated[float | None, Option(help="Metres a pixel of a mask image.")]
LayersOption = Annotated[
    str | None, Option(help="A DXF's layers of walls. [default: told from their names]")
]
RetypeOption = Annotated[
    list[str] | None,
    Option("--retype", help="A room's number and its new type, as in 3=office. Repeatable."),
]
_TAUGHT_ROOMS = 60_000


def _library(folders: list[Path] | None, only_own: bool = False) -> "Library":
    """Mesh readers are slow to import, so they wait until there is a mesh to read."""
    from jaxgen import physcene

    require(bool(folders) or not only_own, "--library-only needs a --library")
    if not folders:
        return physcene.Library()
    return physcene.read_library(folders, only_own=only_own, notify=warn)


def _counts(wanted: list[str], banned: list[str]) -> dict[str, int | None]:
    """`["bed=1, chair"], ["sofa"]` gives `{"bed": 1, "chair": None, "sofa": 0}`."""
    counts: dict[str, int | None] = {}
    for flag, texts in (("--with", wanted), ("--without", banned)):
        for entry in filter(str.strip, ",".join(texts).split(",")):
            name, equals, number = (part.strip() for part in entry.partition("="))
            fine = not equals or (flag == "--with" and number.isdecimal() and len(number) < 6)
            advice = "write --with bed=1,chair=2 --without sofa"
            require(fine, f"{flag}: can't read {entry!r}; {advice}")
            count = int(number) if equals else None if flag == "--with" else 0
            require(counts.setdefault(name, count) == count, f"{name} is asked for in two ways")
    return counts


def _report(tally: "Tally", out: Path, seconds: float, guidance: str, host: str) -> None:
    if tally.kept:
        say(f"{host}kept {tally.kept} finished samples")
    if tally.rooms:
        among = f" of {tally.scenes} scenes" * (tally.scenes != tally.rooms)
        joints, small = (count / max(tally.built, 1) for count in (tally.joints, tally.small))
        more = f", {joints:.1f} joints and {small:.1f} small objects" * bool(tally.built)
        say(
            f"{host}wrote {tally.rooms} room{'s' * (tally.rooms > 1)} to {out} in {seconds:.1f} s: "
            f"{tally.scenes - tally.invalid} valid{among}; "
            f"{tally.objects / tally.rooms:.1f} pieces{more} a room; "
            f"{tally.redrawn} redrawn, {tally.dropped} objects dropped"
        )
    if tally.overview:
        say(f"picture: {tally.overview}")
    if tally.invalid:
        repairs = guidance == "full"
        cause = "no valid room was found" if repairs else "only --guidance full repairs rooms"
        advice = "`jaxgen physcene check` says what is wrong with each"
        advice = advice if tally.built else 'choose rows by the array "valid"'
        warn(f'{tally.invalid} of {tally.scenes} are marked "valid": false, as {cause}; {advice}')


@app.command()
def sample(
    out: options.Out,
    plans: list[Path] | None = Argument(
        None, help="JSON, DXF, GeoJSON, ROS maps or masks. [default: an example]"
    ),
    n: CountOption = 1,
    seed: options.Seed = 0,
    room: str | None = Option(None, help="The room type, in place of the plans' own."),
    model: ModelOption = None,
    steps: options.Steps = None,
    guidance: Literal["full", "paper", "none"] = Option(
        "full", help="Ours, the paper's three terms, or the network's raw output."
    ),
    formats: str = Option(
        "json,overview",
        "--format",
        help="Some of json, npz (arrays), mjcf, urdf, urdf-objects (a file each), glb, "
        "png (a plan), preview (3D), overview.",
    ),
    units: UnitsOption = None,
    scale: ScaleOption = None,
    layers: LayersOption = None,
    no_plan: bool = Option(False, "--no-plan", help="Sample unconditionally."),
    keep: Path | None = Option(None, help="A scene to complete. Its objects stay put."),
    wanted: list[str] | None = Option(
        None, "--with", help="Categories to have, as in bed=1,chair=2,desk."
    ),
    banned: list[str] | None = Option(None, "--without", help="Categories to leave out."),
    relations: list[str] | None = Option(
        None, "--relation", help='Such as "desk near window"; or with "away from" or "facing".'
    ),
    robot_width: float | None = Option(None, help="In metres. [default: 0.3, or the kept scene's]"),
    small_objects: bool = Option(True, help="Lay cups, books and such on the furniture."),
    clutter: int | None = Option(
        None, help="Small things a room, from 0 to 50. [default: the model's]"
    ),
    libraries: LibraryOption = None,
    library_only: bool = Option(
        False, "--library-only", help="Use no built-in piece where a --library has one."
    ),
    separate: bool = Option(False, "--separate", help="Furnish each room of a house on its own."),
    force: options.Force = False,
    resume: options.Resume = False,
    settings: options.Sampling = None,
    workers: options.Workers = None,
    retype: RetypeOption = None,
    ceilings: bool = Option(False, "--ceilings", help="Add ceilings and lights to MJCF and GLB."),
    door_leaves: bool = Option(False, "--door-leaves", help="Hang hinged doors in the doorways."),
    mjx: bool = Option(True, help="Make round parts collide as boxes, so that MJX steps the MJCF."),
) -> None:
    """Furnish floor plans."""
    started = time.monotonic()
    options.require_out(out)
    require("=" not in (room or ""), f"--room gives all rooms one type; write --retype {room}")
    require(not (room and retype), "--room gives all rooms one type, so leave out it or --retype")
    reading = plan_inputs.Reading(units, scale, layers, retype or (), not room, bool(wanted))
    inputs = plan_inputs.inputs_of(plans or [], reading, no_plan, separate)
    counts = _counts(wanted or [], banned or [])

    from jaxgen.diffusion.modes import require_count
    from jaxgen.io.documents import naming
    from jaxgen.outputs.claim import claimed
    from jaxgen.parallel.hosts import own_share
    from jaxgen.physcene.export.folder import WRITERS, batch_of, write_batch
    from jaxgen.physcene.pipeline.control import Wishes
    from jaxgen.physcene.pipeline.homes import Homes
    from jaxgen.physcene.pipeline.scenes.scene import Scene
    from jaxgen.physcene.pipeline.scenes.scene_file import read_scene
    from jaxgen.physcene.pipeline.shortfalls import note_shortfalls
    from jaxgen.physcene.plans.room_types import nearest_type, stays_empty
    from jaxgen.physcene.store import folder_of, load_model

    require_count(n, "-n")
    join_hosts(lockstep=False)
    library = _library(libraries, library_only)
    kept = read_scene(keep, library=library) if keep else Scene(None, ())
    if keep:
        inputs = [plan_inputs.kept_input(keep, kept, inputs if plans or no_plan else None)]
        if isinstance(kept, Scene) and inputs[0].plan is None:
            room = room or kept.room
    loaded = load_model(model)
    inputs = inputs if room else plan_inputs.without_passages(inputs, loaded.catalogue.rooms)
    rooms = [each for item in inputs for each in item.rooms]
    for item, (source, plan) in ((one, each) for one in inputs for each in one.rooms):
        own, types = plan.room if plan else None, loaded.catalogue.rooms
        with naming("--room" if room else source):
            if room or not stays_empty(own, types, alone=plan is item.plan):
                loaded.catalogue.room_index(room or nearest_type(own, types))
    with naming(keep) if keep else contextlib.nullcontext():
        homes = Homes(
            loaded, [item.plan for item in inputs], Wishes(counts, kept.objects), seed=seed,
            room=room, guidance=guidance, steps=steps, library=library, small_objects=small_objects,
            robot_width=kept.robot_width if robot_width is None else robot_width,
            settings=settings or (), n=n, clutter=clutter, relations=relations or (),
        )  # fmt: skip
    stems, sources = [item.stem for item in inputs], list(filter(None, [keep, *(plans or ())]))
    kinds = comma_list(formats)
    given = ("ceilings", ceilings, False), ("door_leaves", door_leaves, False), ("mjx", mjx, True)
    looks = {name: value for name, value, usual in given if value != usual}
    batch = batch_of(
        out, stems, homes, n, kinds, model=folder_of(model), sources=sources, options=looks
    )
    for name in looks:
        if not {*kinds} & {*(takers := [k for k, (*_, takes) in WRITERS.items() if name in takes])}:
            flag = "--" + "no-" * (not looks[name]) + name.replace("_", "-")
            warn(f"{flag} was ignored: it is only for --format {', '.join(takers)}")
    with claimed(batch, force=force, resume=resume, notify=warn) as begin:
        ledger = begin()
        with progress("furnishing", ledger.unfinished) as advance:
            tally = write_batch(
                batch, ledger, homes, workers=workers, options=looks, advance=advance
            )
    if not room and not all(plan and plan.room for _, plan in rooms):
        types = loaded.catalogue.rooms
        say(f"with no room type given, used {types[0]}; --room takes {', '.join(types)}")
    for source, plan in rooms:
        widest = max((math.dist(*door[:2]) for door in plan.doors), default=None) if plan else None
        if widest and robot_width and widest < robot_width:
            warn(f"{source or 'the example'}: the robot is wider than its doors ({widest:.2f} m)")
    if not room:
        plan_inputs.warn_of_types(inputs, loaded.catalogue.rooms)
    plan_inputs.warn_of_halls(inputs)
    plan_inputs.warn_of_unused(plans or [], units=units, scale=scale, layers=layers)
    plan_inputs.warn_of_strays(kept)
    note_shortfalls(tally.lacking, warn)
    _report(tally, path_of(out), time.monotonic() - started, guidance, own_share().label)


@app.command("plans")
@with_flags({name: f"--{name}" for name in ("seed", "bedrooms", "area")})
def write_plans(
    out: options.Out,
    files: list[Path] | None = Argument(
        None, help="Plans in any format, to write as they are read. [default: generate flats]"
    ),
    n: int = Option(1, "-n", help="The number of flats to generate."),
    seed: options.Seed = 0,
    bedrooms: int | None = Option(None, help="From 0, a studio, to 4. [default: any]"),
    area: float | None = Option(None, help="Square metres of floor in a flat. [default: any]"),
    units: UnitsOption = None,
    scale: ScaleOption = None,
    layers: LayersOption = None,
    force: options.Force = False,
    resume: options.Resume = False,
    retype: RetypeOption = None,
) -> None:
    """Generate floor plans of flats, or show how your own are read."""
    options.require_out(out)
    notes = list[str]()
    read = plan_inputs.Reading(units, scale, layers, retype or ()).of(files or [], notes.append)

    from jaxgen.diffusion.modes import require_count
    from jaxgen.physcene.export.plan_folder import write_generated, write_read
    from jaxgen.physcene.plans.generation.flat import require_request

    if files:
        write_read(out, read, force=force)
        for note in notes:
            warn(note)
        count = len(read)
        given = {"-n": n != 1, "--seed": seed != 0, "--resume": resume}
        given |= {"--bedrooms": bedrooms is not None, "--area": area is not None}
        for flag in filter(given.get, given):
            warn(f"{flag} was ignored: it is only for generated plans")
    else:
        require_count(n, "-n")
        require_request(seed, 0, bedrooms, area)
        with progress("drawing plans", n) as advance:
            count = write_generated(
                out, n, seed=seed, bedrooms=bedrooms, area=area, force=force, resume=resume,
                notify=warn, advance=advance,
            )  # fmt: skip
        if count < n:
            say(f"kept {n - count} finished plans")
    plan_inputs.warn_of_unused(files or [], units=units, scale=scale, layers=layers)
    say(f"wrote {count} plan{'s' * (count != 1)} to {path_of(out)}, as JSON and as pictures")


def _judged(path: Path, library: "Library", simulate: bool) -> dict:
    """A scene file's report, with the faults of the MJCF beside it; or an MJCF file's own."""
    from jaxgen.physcene.evaluation.simulation import check_mjcf
    from jaxgen.physcene.pipeline.scenes.check import check_scene
    from jaxgen.physcene.pipeline.scenes.house import HouseScene, check_house
    from jaxgen.physcene.pipeline.scenes.scene_file import read_scene

    result: dict = {"file": str(path), "problems": [], "reach": None, "walkable": None}
    if not (is_mjcf := path.suffix.lower() == ".xml"):
        scene = read_scene(path, library=library)
        report = check_house(scene) if isinstance(scene, HouseScene) else check_scene(scene)
        ids = [item.id for item in scene.objects]
        named = [(p.kind, [ids[i] for i in p.objects], p.message) for p in report.problems]
        problems = [dict(zip(("kind", "objects", "message"), row, strict=True)) for row in named]
        result |= vars(report) | {"problems": problems}
    result["simulated"] = is_mjcf or (simulate and path.with_suffix(".xml").is_file())
    mjcf = path if is_mjcf else path.with_suffix(".xml")
    for fault in check_mjcf(mjcf) if result["simulated"] else ():
        result["problems"].append(fault._asdict() | {"message": f"in MuJoCo, {fault.message}"})
    return result | {"valid": not result["problems"]}


@app.command()
def check(
    scenes: Annotated[list[Path], Argument(help="Scene or MJCF files, or folders of them.")],
    libraries: LibraryOption = None,
    simulate: bool = Option(True, help="Also run the MJCF beside each scene in MuJoCo."),
    as_json: options.Json = False,
) -> None:
    """Judge scenes by exact geometry, and in MuJoCo. Exits with 1 if one is invalid."""
    from jaxgen.physcene.evaluation.simulation import has_mujoco

    library, paths = _library(libraries), list[Path]()
    for given in scenes:
        found = [given]
        if given.is_dir():
            alone = (p for p in given.glob("[!.]*.xml") if not p.with_suffix(".json").exists())
            own = (
                p for p in given.glob("[!.]*.json") if not re.search(r"_\d{4,}_objects$", p.stem)
            )
            found = sorted([*own, *(alone if simulate else ())])
        arrays = given.suffix == ".npz" or (not found and any(given.glob("rooms_*.npz")))
        advice = "sample with --format json, or build scenes with physcene.read_rooms"
        require(not arrays, f"{given}: check takes scenes, and not rooms as arrays; {advice}")
        require(bool(found), f"{given}: this folder holds no .json file")
        paths += found
    results = [_judged(path, library, simulate and has_mujoco()) for path in paths]
    if simulate and not has_mujoco() and any(path.with_suffix(".xml").exists() for path in paths):
        warn("the MJCF files were not run; that needs MuJoCo, from jaxgen's `sim` extra")
    valid = sum(result["valid"] for result in results)
    if as_json:
        print(json.dumps({"valid": valid == len(results), "scenes": results}, indent=1))
    else:
        for result in results:
            for problem in result["problems"]:
                say(f"{result['file']}: {problem['message']}")
        simulated = sum(result["simulated"] for result in results)
        say(f"{valid} of {len(results)} valid" + f"; {simulated} run in MuJoCo" * bool(simulated))
    raise typer.Exit(0 if valid == len(results) else 1)


@app.command()
@with_flags({"count": "-n"})
def prepare(
    out: options.Out,
    source: Annotated[
        Path | None, Argument(help="A folder with the data set's files under it.")
    ] = None,
    kind: str | None = Option(
        None,
        "--from",
        help="procthor, 3d-front, atiss, scenes or teacher. [default: told from the files]",
    ),
    n: int | None = Option(None, "-n", help=f"The teacher's rooms. [default: {_TAUGHT_ROOMS}]"),
    seed: int | None = Option(None, help="The teacher's seed. [default: 0]"),
    force: options.Force = False,
) -> None:
    """Build a data set for training and evaluation, split by house."""
    taught = (kind or "").lower() == "teacher"
    require(taught or source is not None, "give a SOURCE folder, or --from teacher")
    require(not (taught and source), "--from teacher makes its own rooms, so it takes no SOURCE")
    require(taught or (n, seed) == (None, None), "-n and --seed go only with --from teacher")
    from jaxgen.physcene.datasets import rooms as data

    if source is None:
        from jaxgen.parallel.runner import usual_workers
        from jaxgen.physcene.datasets.teacher.homes import SECONDS_A_ROOM

        n = _TAUGHT_ROOMS if n is None else n
        workers = usual_workers(n * SECONDS_A_ROOM)
        with progress("furnishing", n) as advance:
            rooms = data.prepare_taught(
                out, n, seed=seed or 0, force=force, notify=warn, advance=advance, workers=workers
            )
    else:
        rooms = data.prepare(source, out, kind=kind, force=force, notify=warn)
    sizes = ", ".join(f"{count} {split}" for split, count in rooms.sizes.items())
    say(f"wrote {rooms.source} rooms to {out}: {sizes}")


@app.command("eval")
@with_flags({"image_network": "--image-network"})
def evaluate(
    data: options.Data,
    model: ModelOption = None,
    split: str = Option("test", help="train, validation or test."),
    plans: int | None = Option(None, min=1, help="Use only this many. [default: all]"),
    room: str | None = Option(None, help="Use only rooms of this type."),
    n: CountOption = 1,
    seed: options.Seed = 0,
    steps: options.Steps = None,
    tables: options.Tables = "conditioned,articulated,unconditional,ablation,untrained",
    image_network: str = Option(
        "microsoft/resnet-18", help="The ResNet of --tables images: a hub name or a folder."
    ),
    as_json: options.Json = False,
) -> None:
    """Score a model beside real rooms, with each kind of guidance."""
    from jaxgen.cli.tables import print_table
    from jaxgen.io.copies import on_disk
    from jaxgen.physcene.datasets.rooms import open_rooms
    from jaxgen.physcene.evaluation import habits
    from jaxgen.physcene.evaluation.articulated import ARTICULATED_LABELS
    from jaxgen.physcene.evaluation.evaluate import TABLES
    from jaxgen.physcene.evaluation.evaluate import evaluate as run
    from jaxgen.physcene.evaluation.image_scores import IMAGE_LABELS
    from jaxgen.physcene.evaluation.metrics import LABELS
    from jaxgen.physcene.store import load_model

    use_compilation_cache()
    real, loaded = open_rooms(on_disk(data)).scenes(split), load_model(model)
    if room is not None:
        wanted = loaded.catalogue.rooms[loaded.catalogue.room_index(room)]
        real = [scene for scene in real if scene.room == wanted]
        require(bool(real), f"{data}: its {split} split has no {wanted}")
    real = real[:plans]
    with progress() as advance:
        results = run(
            loaded, real, tables=comma_list(tables), n=n, seed=seed, steps=steps,
            image_network=image_network, progress=advance,
        )  # fmt: skip
    if as_json:
        about = {"split": split, "plans": len(real), "n": n, "seed": seed}
        about |= {"image_network": image_network} if "images" in results else {}
        print(json.dumps({**about, **results}, indent=1))
        return
    say(f"{len(real)} {split} plans, {n} sample{'s' * (n > 1)} of each, seed {seed}")
    labels = {"images": IMAGE_LABELS, "articulated": ARTICULATED_LABELS, "habits": habits.LABELS}
    for name, columns in results.items():
        print_table(TABLES[name], labels.get(name, LABELS), columns)
        if name == "images":
            print(f"\nFrom {image_network} on jaxgen's renders: not comparable with the paper's.")
