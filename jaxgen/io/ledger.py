"""Which files of a batch of samples exist, and which this host has yet to write."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.io.copies import on_disk
from jaxgen.io.documents import naming
from jaxgen.io.storage import names_in, path_of

EXISTS = "exists; pass --force to replace it, or --resume to finish an interrupted batch"
START_OVER = "choose another --out, or replace it with --force"

Pair = tuple[int, int]


class Ledger:
    """`n` samples for each stem, as `<stem>_0000<ending>`, in a byte of memory a file.

    A sample is a pair: its stem's place, and its index. Of `share`, (host, hosts), each host takes
    every `hosts`-th. Existing files are replaced with `force`, kept with `resume`, or else refused.
    """

    def __init__(
        self,
        folder: Path,
        stems: Sequence[str],
        n: int,
        endings: Mapping[str, str],
        *,
        force: bool,
        resume: bool,
        share: tuple[int, int] = (0, 1),
    ) -> None:
        both = "--force replaces files and --resume keeps them: choose one"
        require(not (force and resume), both)
        self.folder, self._stems, self._endings = path_of(folder), stems, dict(endings)
        self.numbers = range(share[0], n * len(stems), share[1])
        self._found = np.zeros((n, len(stems), len(endings)), bool)
        places = {stem: place for place, stem in enumerate(stems)}
        columns = {ending: column for column, ending in enumerate(endings.values())}
        with naming(self.folder):
            for name in () if force else names_in(self.folder):
                parts = re.fullmatch(r"(.*)_([0-9]{4}|[1-9][0-9]{4,6})(\D+)", name, re.DOTALL)
                if parts and parts[1] in places and int(parts[2]) < n and parts[3] in columns:
                    self._found[int(parts[2]), places[parts[1]], columns[parts[3]]] = True
        # Another host's files may be of this very job.
        for pair in self.pairs() if not resume and self._found.any() else ():
            if taken := self._endings.keys() - self.missing(pair).keys():
                raise InputError(f"{self.path(pair, min(taken))} {EXISTS}")

    def __contains__(self, pair: Pair) -> bool:
        return pair[1] * len(self._stems) + pair[0] in self.numbers

    def pairs(self) -> Iterator[Pair]:
        """This host's samples: each stem's first, then each stem's second."""
        return ((number % len(self._stems), number // len(self._stems)) for number in self.numbers)

    @property
    def finished(self) -> int:
        """How many of this host's samples have all their files."""
        whole = self._found.all(axis=2).ravel()[self.numbers.start :: self.numbers.step]
        return int(whole.sum()) if self._endings else 0

    def path(self, pair: Pair, kind: str) -> Path:
        return self.folder / f"{self._stems[pair[0]]}_{pair[1]:04d}{self._endings[kind]}"

    def missing(self, pair: Pair) -> dict[str, Path]:
        found = zip(self._endings, self._found[pair[1], pair[0]], strict=True)
        # By way of text: a writer's own Path(...) would turn a bucket's path into a local /gs/.
        return {kind: Path(str(self.path(pair, kind))) for kind, there in found if not there}

    def witnesses(self, kind: str) -> Iterator[tuple[int, Path]]:
        """Each stem's first and last existing file of a kind, to tell which job made them."""
        for place in range(len(self._stems)) if kind in self._endings else ():
            indices = np.flatnonzero(self._found[:, place, list(self._endings).index(kind)])
            for index in sorted({*indices[:1], *indices[-1:]}):
                yield place, on_disk(self.path((place, index), kind))
