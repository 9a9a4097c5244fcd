"""Stream a batch of samples into a folder."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from jaxgen.errors import require
from jaxgen.io.documents import naming
from jaxgen.io.ledger import EXISTS, START_OVER, Ledger
from jaxgen.parallel.hosts import ALL, Share
from jaxgen.physcene.export.glb import write_glb
from jaxgen.physcene.export.mjcf import write_mjcf
from jaxgen.physcene.export.picture import write_png
from jaxgen.physcene.export.preview import write_preview
from jaxgen.physcene.export.urdf import write_urdf
from jaxgen.physcene.pipeline.homes import Homes
from jaxgen.physcene.pipeline.scenes.house import HouseScene, rooms_of
from jaxgen.physcene.pipeline.scenes.scene import Scene
from jaxgen.physcene.pipeline.scenes.scene_file import read_scene, write_scene

WRITERS: dict[str, tuple[str, Callable[[Path, Scene | HouseScene], None]]] = {
    "png": (".png", write_png),
    "preview": ("_preview.png", write_preview),
    "glb": (".glb", write_glb),
    "mjcf": (".xml", write_mjcf),
    "urdf": (".urdf", write_urdf),
    "json": (".json", write_scene),
}
OVERVIEW = "overview"
FORMATS = (*WRITERS, OVERVIEW)
OVERVIEW_SCENES = 12


@dataclasses.dataclass
class Tally:
    """What one call wrote. `kept` counts the samples that an earlier call had finished."""

    scenes: int = 0
    rooms: int = 0
    small: int = 0
    joints: int = 0
    invalid: int = 0
    objects: int = 0
    redrawn: int = 0
    dropped: int = 0
    kept: int = 0
    overview: Path | None = None

    def add(self, scene: Scene | HouseScene) -> None:
        assert scene.sampling is not None
        self.scenes += 1
        self.rooms += len(rooms_of(scene))
        self.small += sum(item.on is not None for item in scene.objects)
        self.joints += sum(len(item.built.moving) for item in scene.objects)
        self.invalid += not scene.valid
        self.objects += sum(item.on is None for item in scene.objects)
        self.redrawn += scene.sampling.draws > 1
        self.dropped += len(scene.sampling.dropped)


@dataclasses.dataclass(frozen=True)
class Batch:
    """`n` samples of each plan, as `<stem>_0000.<format>` in `folder`."""

    folder: Path
    stems: Sequence[str]
    n: int
    formats: Sequence[str]

    def __post_init__(self) -> None:
        require(bool(self.formats), f"--format takes some of {', '.join(FORMATS)}")
        for name in self.formats:
            require(name in FORMATS, f"unknown format {name!r}; use some of {', '.join(FORMATS)}")

    def pairs(self) -> Iterator[tuple[int, int]]:
        """Every (plan, index): each plan's first sample, then each plan's second."""
        return ((plan, index) for index in range(self.n) for plan in range(len(self.stems)))

    def stem(self, plan: int, index: int) -> str:
        return f"{self.stems[plan]}_{index:04d}"

    @property
    def overview(self) -> str:
        return f"{self.stems[0]}_{OVERVIEW}.png" if len(self.stems) == 1 else f"{OVERVIEW}.png"


def _require_same_run(path: Path, homes: Homes, plan: int) -> None:
    furnisher = homes.furnisher
    old, new = read_scene(path, library=furnisher.library), homes.empty(plan)
    before, now = ([(r.plan, r.room, r.robot_width) for r in rooms_of(s)] for s in (old, new))
    made = old.sampling and (old.sampling.guidance, old.sampling.steps, old.sampling.options)
    same = made == (furnisher.guidance, furnisher.steps, furnisher.options)
    same &= (old.seed, before) == (furnisher.seed, now)
    require(same, f"{path}: another plan, seed or set of options made it; {START_OVER}")


def write_batch(
    batch: Batch,
    homes: Homes,
    *,
    force: bool = False,
    resume: bool = False,
    share: Share = ALL,
    advance: Callable[[int], None] = lambda count: None,
) -> Tally:
    """Sample and write this host's share. `force` replaces files, and `resume` keeps them.

    The first host draws the overview.
    """
    endings = {kind: ending for kind, (ending, _) in WRITERS.items() if kind in batch.formats}
    samples = batch.folder, batch.stems, batch.n
    ledger = Ledger(*samples, endings, force=force, resume=resume, share=share)
    for plan, path in ledger.witnesses("json"):
        _require_same_run(path, homes, plan)
    overview, draws_overview = ledger.folder / batch.overview, OVERVIEW in batch.formats
    most = OVERVIEW_SCENES * draws_overview * (not share.host)
    shown = list(itertools.islice(batch.pairs(), most))
    require(not shown or force or resume or not overview.exists(), f"{overview} {EXISTS}")

    rest = (p for p in ledger.pairs() if p not in shown and ledger.missing(p))
    pairs, requests = itertools.tee(itertools.chain(shown, rest))
    tally, sheet = Tally(kept=ledger.finished), {}
    advance(tally.kept)
    for pair, scene in zip(pairs, homes.scenes(requests), strict=True):
        missing = ledger.missing(pair)
        if pair in ledger and (missing or not endings):
            for kind, path in missing.items():
                with naming(path):
                    WRITERS[kind][1](path, scene)
            tally.add(scene)
            advance(1)
        if pair in shown:
            sheet[pair] = scene
    if sheet:
        tally.overview = overview
        with naming(overview):
            titles = [batch.stem(*pair) for pair in sorted(sheet)]
            write_png(overview, [sheet[pair] for pair in sorted(sheet)], size=480, titles=titles)
    return tally
