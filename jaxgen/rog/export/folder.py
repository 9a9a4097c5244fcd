"""Stream a batch of clips into a folder."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgen.errors import Notify, require
from jaxgen.io.model_folder import content_of
from jaxgen.io.storage import path_of
from jaxgen.outputs.ledger import Ledger
from jaxgen.outputs.record import START_OVER, digest
from jaxgen.outputs.verdict import Batch
from jaxgen.parallel.runner import run_batch, usual_workers
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import FPS
from jaxgen.rog.export.bvh import write_bvh
from jaxgen.rog.export.glb import write_glb
from jaxgen.rog.export.picture import write_png
from jaxgen.rog.pipeline.animation import seconds_of
from jaxgen.rog.pipeline.characters.character import Character
from jaxgen.rog.pipeline.directing import Studio
from jaxgen.rog.pipeline.direction.brief import Brief
from jaxgen.rog.pipeline.direction.jointed import Jointed
from jaxgen.rog.pipeline.motion_file import read_arrays, read_motion, write_motion

FORMATS = {"npz": 0.01, "png": 0.12, "glb": 0.02, "bvh": 0.02}
"""Each format, and roughly the seconds that it takes to write a clip in it."""

_OTHERS = "another sentence, object or length, or another --set, seed or model,"


def _write(path: Path, motion: Motion, options: str, looks: dict[str, Any]) -> None:
    writers: dict[str, Callable[[Path, Motion], None]] = {
        ".npz": functools.partial(write_motion, options=options),
        ".png": write_png,
        ".glb": functools.partial(write_glb, **looks),
        ".bvh": write_bvh,
    }
    writers[path.suffix](path, motion)


def _is_of(path: Path, studio: Studio) -> bool:
    """A motion file tells the sentence and the object. None tells the seed."""
    if path.suffix == ".npz":
        old, brief = read_motion(path), studio.brief
        same = old.text == brief.text
        if studio.generates and brief.prop:
            same &= brief.seconds is None or len(old.joints) == round(brief.seconds * old.fps)
            same &= old.object_vertices.shape == brief.prop.centred.shape
            same = same and np.allclose(old.object_vertices, brief.prop.centred, atol=1e-4)
        require(same, f"{path}: another sentence, object or length made this; {START_OVER}")
        options = str(read_arrays(path, ["options"]).get("options", ""))
        changed = f"{path}: another --set made this; {START_OVER}"
        require(options == studio.animator.options, changed)
    return False


def _shape(brief: Brief) -> str:
    if isinstance(brief.subject, Jointed):
        vertices, faces = brief.subject.mesh.vertices, brief.subject.mesh.faces
    elif brief.subject:
        vertices, faces = brief.subject.centred, brief.subject.faces
    else:
        return ""
    return digest(vertices.astype("<f4").tobytes(), faces.astype("<i4").tobytes())


def batch_of(
    folder: Path,
    studio: Studio,
    n: int,
    formats: Sequence[str],
    *,
    models: Sequence[Path],
    sources: Sequence[Path],
    character: Character | None,
) -> Batch:
    """`n` clips, as `motion_0000.<format>`. `models` are the generator's folder, the relation
    model's and the walker's, and `sources` are the other inputs."""
    brief, animator = studio.brief, studio.animator
    job = {
        "command": "rog sample",
        "sentence": brief.text,
        "object": _shape(brief),
        "seconds": seconds_of(animator.model, brief.seconds) if studio.generates else brief.seconds,
        "seed": studio.seed,
        "guidance": animator.guidance,
        "steps": animator.steps,
        "digest of --set": animator.options,
        "model": digest(*map(content_of, models[: 2 if studio.generates else 3])),
    }
    more = {
        "goal": brief.goal is not None and digest(brief.goal.tobytes(), bytes([brief.from_path])),
        "pace": brief.pace,
        "start height": brief.start_height,
        "character": character and digest(character.content),
        "fps": studio.fps != FPS and studio.fps,
    }
    return Batch(
        path_of(folder), {"motion": job | {name: value for name, value in more.items() if value}},
        n, {kind: f".{kind}" for kind in FORMATS}, formats,
        lambda _, path: _is_of(path, studio), _OTHERS, sources=sources,
    )  # fmt: skip


_Task = tuple[Callable[[], Motion], list[Path]]
"""What makes a clip, and its files to write."""


def _write_clip(options: str, looks: dict[str, Any], task: _Task) -> None:
    motion = task[0]()
    for path in task[1]:
        _write(path, motion, options, looks)


def write_batch(
    ledger: Ledger,
    studio: Studio,
    *,
    character: Character | None,
    notify: Notify,
    workers: int | None = None,
    advance: Callable[[], None] = lambda: None,
) -> None:
    """Make each unfinished clip, and write its missing files."""

    def draw(numbers: np.ndarray) -> list[_Task]:
        clips = studio.clips(numbers.tolist())
        for note in (note for _, notes in clips for note in notes):
            notify(note)
        paths = (list(ledger.missing((0, number)).values()) for number in numbers)
        return list(zip((make for make, _ in clips), paths, strict=True))

    if workers is None:
        workers = usual_workers(ledger.unfinished * sum(map(FORMATS.__getitem__, ledger.formats)))
    animator, prop = studio.animator, studio.brief.prop
    looks = {"appearance": prop and prop.appearance, "character": character}
    work, chunks = (
        functools.partial(_write_clip, animator.options, looks),
        ledger.work(animator.size),
    )
    for _ in run_batch(chunks, draw, list, work, threads=animator.threads, workers=workers):
        advance()
