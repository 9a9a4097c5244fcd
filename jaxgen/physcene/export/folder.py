"""Stream a batch of samples into a folder."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxgen.errors import require
from jaxgen.io.documents import naming
from jaxgen.io.model_folder import content_of
from jaxgen.io.storage import path_of
from jaxgen.outputs.ledger import Ledger, Numbered
from jaxgen.outputs.record import START_OVER, Job, digest
from jaxgen.outputs.shards import Shards
from jaxgen.outputs.verdict import Batch
from jaxgen.parallel.runner import chunk_size, run_batch, usual_workers
from jaxgen.physcene.export.glb import write_glb
from jaxgen.physcene.export.mjcf import write_mjcf
from jaxgen.physcene.export.picture import write_png
from jaxgen.physcene.export.preview import write_preview
from jaxgen.physcene.export.rooms_file import ROOMS_A_SHARD, Packer
from jaxgen.physcene.export.urdf import write_urdf, write_urdf_objects
from jaxgen.physcene.pipeline.finishing import Rows
from jaxgen.physcene.pipeline.homes import Builder, Homes
from jaxgen.physcene.pipeline.scenes.house import HouseScene, rooms_of
from jaxgen.physcene.pipeline.scenes.scene import Scene
from jaxgen.physcene.pipeline.scenes.scene_file import read_scene, write_scene
from jaxgen.physcene.pipeline.shortfalls import Shortfall
from jaxgen.physcene.plans.plan_file import plan_document

OBJECTS_ENDING = "_objects.json"
WRITERS: dict[str, tuple[str, Callable[..., None], tuple[str, ...]]] = {
    "png": (".png", write_png, ()),
    "preview": ("_preview.png", write_preview, ("door_leaves",)),
    "glb": (".glb", write_glb, ("ceilings", "door_leaves")),
    "mjcf": (".xml", write_mjcf, ("ceilings", "door_leaves", "mjx")),
    "urdf": (".urdf", write_urdf, ("door_leaves",)),
    "urdf-objects": (OBJECTS_ENDING, write_urdf_objects, ("door_leaves",)),
    "json": (".json", write_scene, ()),
}
"""Each format's ending, its writer, and the options that it takes."""

OVERVIEW_SCENES = 12

_USUAL: Mapping[str, bool] = {}
_ROOMS_A_TASK = 16
_SECONDS = {"json": 0.008, "preview": 0.3}  # Roughly, for a room in a format; 0.02 in any other.
_OTHERS = "another plan, seed or set of options"


@dataclasses.dataclass
class Tally:
    """What one call wrote. `kept` counts the samples that an earlier call had finished."""

    scenes: int = 0
    rooms: int = 0
    built: int = 0  # The rooms that were made into scenes, which alone have the next two.
    small: int = 0
    joints: int = 0
    invalid: int = 0
    objects: int = 0
    redrawn: int = 0
    dropped: int = 0
    kept: int = 0
    overview: Path | None = None
    lacking: list[tuple[Shortfall, str]] = dataclasses.field(default_factory=list)

    def add(self, scene: Scene | HouseScene) -> None:
        assert scene.sampling is not None
        self.scenes += 1
        self.rooms += len(rooms_of(scene))
        self.built += len(rooms_of(scene))
        self.small += sum(item.on is not None for item in scene.objects)
        self.joints += sum(len(item.built.moving) for item in scene.objects)
        self.invalid += not scene.valid
        self.objects += sum(item.on is None for item in scene.objects)
        self.redrawn += scene.sampling.draws > 1
        self.dropped += len(scene.sampling.dropped)

    def add_rows(self, rows: Rows, counts: np.ndarray) -> None:
        """Samples that stay arrays, each of so many rows."""
        starts = np.cumsum(counts) - counts
        self.scenes += len(counts)
        self.rooms += len(rows.valid)
        self.invalid += int(np.logical_or.reduceat(~rows.valid, starts).sum())
        self.objects += int((rows.category >= 0).sum())
        self.redrawn += int(np.logical_or.reduceat(rows.draws > 1, starts).sum())

    def merge(self, other: "Tally") -> None:
        for name, count in vars(other).items():
            if isinstance(count, int):
                setattr(self, name, getattr(self, name) + count)
        self.lacking += other.lacking


def _is_of_run(path: Path, homes: Homes, plan: int) -> bool:
    """Only a scene file tells."""
    if path.suffix != ".json" or path.name.endswith(OBJECTS_ENDING):
        return False
    finisher = homes.builder.finisher
    old, new = read_scene(path, library=finisher.library), homes.builder.empty(plan)
    before, now = ([(r.plan, r.room, r.robot_width) for r in rooms_of(s)] for s in (old, new))
    made = old.sampling and (old.sampling.guidance, old.sampling.steps, old.sampling.options)
    same = made == (finisher.guidance, finisher.steps, finisher.options)
    same &= (old.seed, before) == (finisher.seed, now)
    require(same, f"{path}: {_OTHERS} made it; {START_OVER}")
    return True


def _job(homes: Homes, plan: int) -> Job:
    finisher, rooms = homes.builder.finisher, rooms_of(homes.builder.empty(plan))
    return {
        "command": "physcene sample",
        "plan": digest([room.plan and plan_document(room.plan) | {"room": None} for room in rooms]),
        "its place in the command's list of plans": plan,
        "room": [room.room for room in rooms],
        "seed": finisher.seed,
        "guidance": finisher.guidance,
        "steps": finisher.steps,
        "robot width": rooms[0].robot_width,
        "digest of the other options": finisher.options,
    }


def batch_of(
    folder: Path,
    stems: Sequence[str],
    homes: Homes,
    n: int,
    formats: Sequence[str],
    *,
    model: Path,
    sources: Sequence[Path],
    options: Mapping[str, bool] = _USUAL,
) -> Batch:
    """`n` samples of each plan, as `<stem>_0000.<format>`. `model` is the model's folder.

    `options` are those of the writers that are not as usual.
    """
    pieces = [(design.name, design.size) for design in homes.builder.finisher.library.own]
    shared = {"model": digest(content_of(model)), "library": pieces and digest(pieces), **options}
    places = {stem: place for place, stem in enumerate(stems)}
    jobs = {stem: _job(homes, place) | shared for stem, place in places.items()}
    size = max(ROOMS_A_SHARD * len(stems) // len(homes.places), 1)
    return Batch(
        path_of(folder), jobs, n,
        {kind: ending for kind, (ending, *_) in WRITERS.items()}, formats,
        lambda stem, path: _is_of_run(path, homes, places[stem]), _OTHERS,
        f"{stems[0]}_overview.png" if len(stems) == 1 else "overview.png", sources,
        Shards(path_of(folder), "rooms", size, n * len(stems), digest(jobs, size)),
    )  # fmt: skip


class _Task(NamedTuple):
    """Some samples' plans, the rooms that were drawn for them, and each one's files to write."""

    plans: list[int]
    rows: Rows
    paths: list[dict[str, Path]]


def _write_scenes(builder: Builder, options: Mapping[str, bool], task: _Task) -> Tally:
    tally = Tally()
    scenes = builder.scenes(task.plans, task.rows)
    for plan, scene, paths in zip(task.plans, scenes, task.paths, strict=True):
        for kind, path in paths.items():
            _, write, takes = WRITERS[kind]
            with naming(path):
                write(path, scene, **{name: options[name] for name in takes if name in options})
        tally.add(scene)
        tally.lacking += ((one, path.name) for one in builder.lacks(plan, scene))
    return tally


class _Sorter:
    """Takes what was drawn, in order: it fills the shards, and makes tasks of the other files."""

    def __init__(
        self, batch: Batch, ledger: Ledger, homes: Homes, count: Callable[[Tally], None]
    ) -> None:
        self._ledger, self._homes, self._count, self._plans = ledger, homes, count, len(batch.jobs)
        self._packer = Packer(homes, list(batch.jobs)) if ledger.shards else None
        self._held = list[Rows]()

    def _fill_shards(self, numbers: np.ndarray, rows: Rows, counts: np.ndarray) -> None:
        shards, lacking = self._ledger.shards, numbers[self._ledger.lacks_shard(numbers)]
        if shards and self._packer:
            for shard in np.unique(lacking // shards.size).tolist():
                self._held.append(rows.take(np.repeat(numbers // shards.size == shard, counts)))
                if shard * shards.size + shards.samples(shard) - 1 <= lacking[-1]:
                    shards.write(shard, self._packer.arrays(self._held))
                    self._held.clear()

    def tasks(self, drawn: tuple[np.ndarray, Rows]) -> Iterator[_Task]:
        (numbers, rows), tally = drawn, Tally()
        indices, plans = np.divmod(numbers, self._plans)
        counts, built = self._homes.room_counts[plans], self._ledger.lacks_files(numbers)
        self._fill_shards(numbers, rows, counts)
        if not built.all():
            tally.add_rows(rows.take(np.repeat(~built, counts)), counts[~built])
            self._count(tally)
        samples, size = np.flatnonzero(built), max(_ROOMS_A_TASK // counts.max(), 1)
        for part in (samples[start : start + size] for start in range(0, len(samples), size)):
            own = np.isin(np.repeat(np.arange(len(numbers)), counts), part)
            paths = [self._ledger.missing((plans[i], indices[i])) for i in part]
            yield _Task(plans[part].tolist(), rows.take(own), paths)


def _draw_overview(batch: Batch, homes: Homes) -> Path:
    stems, path = list(batch.jobs), batch.folder / batch.overview
    numbers = range(min(OVERVIEW_SCENES, batch.n * len(stems)))
    plans, indices = np.array(sorted(divmod(number, len(stems))[::-1] for number in numbers)).T
    titles = [str(Numbered(stems[p], index, "")) for p, index in zip(plans, indices, strict=True)]
    scenes = homes.scenes(plans, indices)
    with naming(path):
        write_png(Path(str(path)), scenes, size=480, titles=titles)
    return path


def write_batch(
    batch: Batch,
    ledger: Ledger,
    homes: Homes,
    *,
    workers: int | None = None,
    options: Mapping[str, bool] = _USUAL,
    advance: Callable[..., None] = lambda count: None,
) -> Tally:
    """Sample and write this host's share. The first host draws the overview."""
    total, threads, rooms = (
        Tally(kept=ledger.finished),
        homes.furnisher.threads,
        homes.room_counts.mean(),
    )

    def count(tally: Tally) -> None:
        total.merge(tally)
        advance(count=tally.scenes)

    def draw(numbers: np.ndarray) -> tuple[np.ndarray, Rows]:
        return numbers, homes.rows(*np.divmod(numbers, len(batch.jobs))[::-1])

    if workers is None:
        each = sum(_SECONDS.get(kind, 0.02) for kind in batch.wanted)
        workers = usual_workers(each * rooms * ledger.unfinished)
    size = chunk_size(ledger.unfinished, int(homes.furnisher.drawer.size // rooms), threads)
    tasks, work = (
        _Sorter(batch, ledger, homes, count).tasks,
        functools.partial(_write_scenes, homes.builder, options),
    )
    for tally in run_batch(ledger.work(size), draw, tasks, work, threads=threads, workers=workers):
        count(tally)
    if "overview" in batch.formats and (0, 0) in ledger:
        total.overview = _draw_overview(batch, homes)
    return total
