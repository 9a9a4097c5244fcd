"""`jaxgen canor`."""

import json
import time
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jaxgen import canor
from jaxgen.cli import options
from jaxgen.cli.options import comma_list
from jaxgen.cli.runtime import use_compilation_cache
from jaxgen.cli.terminal import flagged, progress, say, warn, with_flags
from jaxgen.errors import require
from jaxgen.io.documents import naming

app = typer.Typer(
    help="Rig a mesh with blobs, and pose it.", no_args_is_help=True, rich_markup_mode=None
)

RigFolder = Annotated[Path, Argument(metavar="RIG_DIR", help="A folder from `rig`.")]
Names = Annotated[str, Option(help="Individuals for this split, by name or pattern, with commas.")]
Without = Annotated[str, Option(help="glTF nodes to leave out, such as '*sword*,*shield*'.")]


_ALIKE = "cells clip facing fps frames methods model out test up validation without"
_FLAGS = {name: f"--{name}" for name in _ALIKE.split()} | {
    "force=True": "--force", "fit=False": "--no-fit", "count": "-n", "kind": "--from",
    "carry_pose": "--from", "decode_mesh": "--decode", "animate": "`jaxgen canor animate`",
}  # fmt: skip


def _warn(message: str) -> None:
    warn(flagged(message, _FLAGS))


def _require_no_input(out: Path, inputs: list[Path]) -> None:
    for path in inputs:
        same = out.exists() and path.exists() and out.samefile(path)
        require(not same, f"{path} is an input too, and would be lost; choose another --out")


def _patterns(text: str) -> list[str]:
    """Names may hold spaces, so only commas part them."""
    return [name.strip() for name in text.split(",") if name.strip()]


@app.command("rig")
@with_flags(_FLAGS)
def rig_mesh(
    mesh: Annotated[Path, Argument(help="An OBJ, GLB, glTF, PLY or STL file.")],
    out: options.Out,
    model: str | None = Option(
        None,
        help="humanoid, quadruped, fish, creature, a model folder, a workdir, or none for blobs "
        "fitted to the mesh alone. [default: the shipped model that explains the mesh]",
    ),
    up: str = Option("y", help="The mesh's upward axis, such as z."),
    facing: str | None = Option(None, help="The axis that it faces, such as -x. [default: found]"),
    settings: list[str] | None = Option(
        None, "--set", metavar="KEY=VALUE", help="Change the binding: rigid_parts=true."
    ),
    without: Without = "",
    force: options.Force = False,
) -> None:
    """Find a mesh's blobs and armature, and bind it to them."""
    started = time.monotonic()

    from jaxgen.canor.pipeline.choosing.orientation import axis_name
    from jaxgen.canor.pipeline.rig_file import ARMATURE, GLB, claimed

    with claimed(out, force=force):
        for name in (GLB, ARMATURE):
            _require_no_input(out / name, [mesh])
        use_compilation_cache()
        given: dict = {"up": up, "facing": facing, "settings": settings or ()}
        rig = canor.make_rig(mesh, model, **given, without=_patterns(without), notify=_warn)
        canor.write_rig(out, rig, force=force)
    if rig.model is not None:
        ahead = axis_name(rig.frame.turn[2])
        say(f"{mesh}: {rig.model_name}, fit score {rig.score:.2f}, facing {ahead}")
    say(f"wrote a rig of {len(rig.names)} blobs to {out} in {time.monotonic() - started:.1f} s")
    limbs = dict.fromkeys(limb.partition(".")[0] for limb in rig.armature.limbs)
    say(f"{out / ARMATURE} has {len(rig.armature.names)} bones: {', '.join(limbs)}")
    say(f"picture: {out / 'rig.png'}")


def _edited(
    rig: "canor.Rig", paths: list[Path], *, follows: bool, origin: Path | None
) -> list["canor.Blobs"]:
    owner = rig if origin is None else canor.read_rig(origin)
    edits = [canor.read_pose(path, owner) for path in paths]
    for path, (blobs, _, _) in zip(paths, edits, strict=True):
        if (blobs.scale != owner.rest.scale).all():
            warn(f"{path} rescales every blob; if it was made for another rig, name that in --from")
    # Only the blobs' turns carry over, so a lone drag must first become a pose.
    poses = [canor.follow(owner, *edit) if follows or origin else edit.blobs for edit in edits]
    for path, (asked, placed, _), blobs in zip(paths, edits, poses, strict=True):
        short = placed & (asked.position != blobs.position).any(axis=1)
        if follows and short.any():
            names = ", ".join(name for name, far in zip(owner.names, short, strict=True) if far)
            warn(f"{path}: limbs keep their length, so these blobs stop short: {names}")
    if origin is None:
        return poses
    with naming(origin):
        return [canor.carry_pose(owner, blobs, rig) for blobs in poses]


@app.command()
@with_flags(_FLAGS)
def pose(
    folder: RigFolder,
    out: Annotated[
        Path,
        Option(help="A .glb, .obj, .ply, .stl or .png file, or .json for the pose itself."),
    ],
    more: list[Path] | None = Argument(
        None, metavar="[MORE]...", help="Further poses or targets, in order."
    ),
    poses: list[Path] | None = Option(
        None, "--pose", help="A pose file. Several give an animated GLB."
    ),
    follow: bool = Option(
        False, "--follow", help="Move the blobs that a pose leaves out, as a body would."
    ),
    origin: Path | None = Option(
        None, "--from", help="The rig that the poses were made for, if another."
    ),
    likes: list[Path] | None = Option(
        None, "--like", help="A mesh or point cloud whose pose to take."
    ),
    no_fit: bool = Option(False, "--no-fit", help="Take the encoder's estimate alone."),
    decode: bool = Option(
        False, "--decode", help="Give the paper's decoded surface, in place of your mesh."
    ),
    cells: int = Option(160, help="The decoded grid's longest side."),
    seconds: float = Option(1.0, help="From one pose of an animation to the next."),
    force: options.Force = False,
) -> None:
    """Give a rigged mesh a new pose."""
    require(bool(poses) != bool(likes), "give either --pose POSE.json or --like MESH")
    require(not (likes and (follow or origin)), "--follow and --from go with --pose, not --like")
    require(not (poses and no_fit), "--no-fit goes with --like, not --pose")
    paths = [*(poses or likes or ()), *(more or ())]
    flag = "--pose" if poses else "--like"
    misplaced = f"put {flag} before the first file, or before each"
    require(not more or len(paths) == len(more) + 1, misplaced)
    as_pose = out.suffix.lower() == ".json"
    require(len(paths) == 1 or not (decode or as_pose), "--decode and a .json output take one pose")
    require(not (decode and as_pose), "--decode gives a surface; name a mesh file in --out")

    from jaxgen.canor.export.write import check_output, write_mesh
    from jaxgen.canor.pipeline.rig_file import files_of, locate_rig
    from jaxgen.io.documents import naming
    from jaxgen.outputs.lock import require_writable

    if as_pose:
        with naming(out):
            require_writable(out)
        require(force or not out.exists(), f"{out}: it exists already; pass --force to replace it")
    else:
        check_output(out, poses=len(paths), force=force)
    rigs = map(locate_rig, filter(None, (folder, origin)))
    _require_no_input(out, [*paths, *(path for each in rigs for path in files_of(each))])
    rig = canor.read_rig(folder)
    use_compilation_cache()
    if likes:
        results = [canor.pose_like(rig, path, fit=not no_fit, notify=_warn) for path in paths]
    else:
        results = _edited(rig, paths, follows=follow, origin=origin)
    if as_pose:
        canor.write_pose(out, rig, results[0])
    elif decode:
        write_mesh(out, canor.decode_mesh(rig, results[0], cells=cells), rig)
    else:
        canor.write_posed(out, rig, results, seconds=seconds, notify=_warn)
    say(f"wrote {out}")


@app.command()
@with_flags(_FLAGS)
def animate(
    folder: RigFolder,
    source: Annotated[
        Path,
        Option("--from", help="An animated GLB or glTF, or a folder with a mesh for each frame."),
    ],
    out: Annotated[Path, Option(help="The .glb file to write.")],
    clip: str | None = Option(None, help="The clip's name, if the file has several."),
    fps: float = Option(30, help="Frames a second."),
    up: str | None = Option(None, help="The source's upward axis. [default: y for a glTF]"),
    without: Without = "",
    force: options.Force = False,
) -> None:
    """Move a clip onto a rig's armature."""
    from jaxgen.canor.export.write import check_output
    from jaxgen.canor.pipeline.rig_file import files_of, locate_rig

    require(out.suffix.lower() == ".glb", f"{out}: end the output's name in .glb")
    check_output(out, poses=1, force=force)
    _require_no_input(out, [source, *files_of(locate_rig(folder))])
    rig = canor.read_rig(folder)
    use_compilation_cache()
    moved = canor.animate(
        rig, source, clip=clip, fps=fps, up=up, without=_patterns(without), notify=_warn
    )
    canor.write_armature(out, rig, moved)
    say(f"wrote {len(moved.times)} frames of {moved.name} to {out}")


@app.command()
def edit(
    folder: RigFolder,
    port: int = Option(8080, min=0, max=65535, help="On 127.0.0.1."),
    start: Path | None = Option(None, "--pose", help="A pose file to start from."),
) -> None:
    """Pose a rig in a browser."""
    from jaxgen.canor.editor import edit as serve

    use_compilation_cache()
    serve(folder, port=port, pose=start)


@app.command()
@with_flags(_FLAGS)
def prepare(
    sources: Annotated[list[Path], Argument(help="Folders with one category's files under them.")],
    out: options.Out,
    kind: str | None = Option(
        None, "--from", help="gltf, anime, famos, frames or urdf. [default: told from the files]"
    ),
    up: str | None = Option(None, help="y or z. [default: z for .anime and URDF, else y]"),
    frames: int = Option(240, help="The most frames to keep of an individual."),
    without: Without = "",
    test: Names = "",
    validation: Names = "",
    force: options.Force = False,
) -> None:
    """Build a data set for training and evaluation, split by individual."""
    from jaxgen.canor.datasets.prepare import prepare as prepare_shapes

    shapes = prepare_shapes(
        sources, out, kind=kind, up=up, frames=frames, without=_patterns(without),
        test=_patterns(test), validation=_patterns(validation), force=force, notify=_warn,
    )  # fmt: skip
    sizes = ", ".join(f"{len(names)} {split}" for split, names in shapes.names.items())
    say(f"wrote individuals from {shapes.source} to {out}: {sizes}")


@app.command()
@with_flags(_FLAGS)
def generate(
    kind: Annotated[str, Argument(help="quadruped, fridge, eyeglasses or clay.")],
    out: options.Out,
    n: int = Option(12, "-n", help="Individuals to make."),
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Make a category's files for `prepare`, to try training without data of your own."""
    from jaxgen.canor.datasets.generation.generate import generate as generate_files

    generate_files(kind, out, count=n, seed=seed, force=force)
    say(f"wrote {n} individual{'s' * (n > 1)} to {out}")


@app.command("eval")
@with_flags(_FLAGS)
def evaluate(
    data: options.Data,
    model: str | None = Option(
        None, help="A shipped model's name, a model folder or a workdir. [default: quadruped]"
    ),
    split: str = Option("test", help="train, validation or test."),
    clips: str = Option("", help="Only these clips, such as walk,gallop. [default: all]"),
    frames: int = Option(8, min=1, help="Target frames of each individual."),
    methods: str = Option(
        "unmoved,unlearned,decoded,decoded_fit,skinned,skinned_fit", help="The columns to compute."
    ),
    as_json: options.Json = False,
) -> None:
    """Score a model on unseen individuals, beside the unmoved source and unlearned blobs."""
    from jaxgen.canor.datasets.shapes import open_shapes
    from jaxgen.canor.evaluation.evaluate import METHODS
    from jaxgen.canor.evaluation.evaluate import evaluate as run
    from jaxgen.canor.evaluation.metrics import LABELS
    from jaxgen.cli.tables import print_table
    from jaxgen.io.copies import on_disk

    use_compilation_cache()
    individuals, loaded = open_shapes(on_disk(data)).individuals(split), canor.load_model(model)
    with progress() as advance:
        results = run(
            loaded, individuals, clips=_patterns(clips), frames=frames, methods=comma_list(methods),
            progress=advance,
        )  # fmt: skip
    if as_json:
        print(json.dumps({"split": split, **results}, indent=1))
        return
    say(f"{results['pairs']} frames of {', '.join(results['individuals'])} ({split} split)")
    print("Lengths are in per cent of the source's diagonal. Data and measures are not the")
    print("paper's, so the figures don't compare with its tables.")
    print_table("From the rest pose to other frames", LABELS, results["mean"])
    print("", *(f"{name}: {METHODS[name]}" for name in results["mean"]), sep="\n")
