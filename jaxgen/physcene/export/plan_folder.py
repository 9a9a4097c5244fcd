"""Write plans into a folder, each as a plan file and a picture."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import Notify, require
from jaxgen.io import atomic
from jaxgen.io.documents import naming
from jaxgen.io.faults import retried
from jaxgen.io.storage import is_remote, path_of
from jaxgen.mesh.render import png_of
from jaxgen.outputs.claim import claimed
from jaxgen.outputs.lock import locked
from jaxgen.outputs.marks import is_ours
from jaxgen.outputs.record import START_OVER
from jaxgen.outputs.verdict import FOREIGN, Batch
from jaxgen.physcene.export.plan_picture import plan_picture
from jaxgen.physcene.plans.findings import Findings
from jaxgen.physcene.plans.generation.flat import generate_plan
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.plan_file import plan_text

_ENDINGS = {"png": ".png", "json": ".json"}
_OTHERS = "another command, seed or set of options"
_CHUNK = 1024  # Plans that are listed at a time.


def _content(path: Path, plans: Sequence[Plan], ignored: Sequence[np.ndarray] = ()) -> bytes:
    if path.suffix == ".json":
        return plan_text(plans).encode()
    return png_of(plan_picture(plans, path.stem, ignored))


def write_generated(
    folder: Path,
    n: int,
    *,
    seed: int,
    bedrooms: int | None,
    area: float | None,
    force: bool,
    resume: bool,
    notify: Notify,
    advance: Callable[[], None],
) -> int:
    """Flats 0 to `n` - 1 of `seed`, as plan_0000.json and on. It gives how many it wrote."""

    def flat(index: int) -> list[Plan]:
        return generate_plan(seed, index, bedrooms=bedrooms, area=area)

    def verify(stem: str, path: Path) -> bool:
        if path.suffix == ".json":
            same = path.read_bytes() == _content(path, flat(int(path.stem.split("_")[-1])))
            require(same, f"{path}: {_OTHERS} made it; {START_OVER}")
        return path.suffix == ".json"

    job = {"command": "physcene plans", "seed": seed, "bedrooms": bedrooms, "area": area}
    batch = Batch(path_of(folder), {"plan": job}, n, _ENDINGS, list(_ENDINGS), verify, _OTHERS)
    with claimed(batch, force=force, resume=resume, notify=notify) as begin:
        ledger = begin()
        for index in (index for chunk in ledger.work(_CHUNK) for index in chunk.tolist()):
            plans = flat(index)
            for path in ledger.missing((0, index)).values():
                with naming(path):
                    atomic.write_bytes(path, _content(path, plans))
            advance()
        return ledger.unfinished


def write_read(
    folder: Path, read: Mapping[Path, tuple[Sequence[Plan], Findings]], *, force: bool
) -> None:
    """The rooms that were `read` from each file, under that file's stem."""
    folder, stems = path_of(folder), dict[str, Path]()
    for source in read:
        other = stems.setdefault(source.stem.casefold(), source)
        require(other == source, f"{other} and {source} would share output names; rename one")
    files = {folder / (s.stem + end): read[s] for s in read for end in _ENDINGS.values()}
    with contextlib.ExitStack() as held:
        with naming(folder):
            held.enter_context(locked(folder))
        for path in (path for path in files if retried(path.exists)):
            lost = not is_remote(folder) and any(map(Path(path).samefile, read))
            require(not lost, f"{path} is an input too, and would be lost; choose another --out")
            require(is_ours(path), f"{path} {FOREIGN}")
            require(force, f"{path} exists; pass --force to replace it")
        for path, (plans, findings) in files.items():
            with naming(path):
                atomic.write_bytes(Path(str(path)), _content(path, plans, findings.ignored))
