"""FaMoS's registered heads: `subject/sequence/sequence.000013.ply`, all of one topology."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.datasets.readers.frames import read_frames
from jaxgen.errors import require


def is_frame(path: Path) -> bool:
    return bool(re.fullmatch(rf"{re.escape(path.parent.name)}\.\d+\.ply", path.name, re.IGNORECASE))


def subjects(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """Each subject's folder, and the frames of its sequences."""
    found: dict[Path, list[Path]] = {}
    for path in paths:
        found.setdefault(path.parent.parent, []).append(path)
    return found


def read_famos(paths: Sequence[Path], name: str, *, frames: int) -> Individual:
    subject = read_frames(paths, name, frames=frames)
    advice = "FaMoS's registrations do; read raw scans with `kind` frames"
    require(subject.matched, f"{paths[0].parent.parent}: its frames share no topology, as {advice}")
    return subject
