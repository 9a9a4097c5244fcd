"""The editor's named poses: a file for each in a rig's `poses` folder, and one for their order."""

import dataclasses
import itertools
import json
import re
from pathlib import Path

from jaxgen.canor.pipeline.pose_file import read_pose, write_pose
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.errors import require
from jaxgen.io import atomic
from jaxgen.io.documents import naming, parse, read_json, require_format
from jaxgen.outputs.marks import is_ours

FORMAT, FOLDER, INDEX = "jaxgen.poses/1", "poses", "editor.json"

_NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)$)\w([\w ()+,.-]{0,58}[\w)])?")


@dataclasses.dataclass
class _Index:
    poses: list[str]
    current: str
    pins: list[str]
    format: str = FORMAT


class Shelf:
    """`names` are in the order in which they play. `pins` are the names of bones."""

    def __init__(self, rig: Rig, folder: Path) -> None:
        self._rig, self._folder = rig, folder
        index = _Index([], "", [])
        if (folder / INDEX).exists():
            with naming(folder / INDEX):
                require_format(document := read_json(folder / INDEX), FORMAT)
                index = parse(_Index, document)
        self.names = [x for x in index.poses if _NAME.fullmatch(x) and self._path(x).is_file()]
        self.current, self.pins = index.current, index.pins
        if not (folder / INDEX).exists():
            for path in sorted(folder.glob("pose_[0-9]*.json")):  # As `Session.save` names them.
                self.add(path.stem, read_pose(path, rig).blobs)
        if not self.names:
            self.add("pose", rig.rest)
        if self.current not in self.names:
            self.current = self.names[0]

    def _path(self, name: str) -> Path:
        return self._folder / FOLDER / f"{name}.json"

    def _is_free(self, name: str) -> bool:
        return not self._path(name).exists() and name.casefold() not in map(
            str.casefold, self.names
        )

    def read(self, name: str) -> Blobs:
        require(name in self.names, f"there is no pose {name!r:.60}")
        return read_pose(self._path(name), self._rig).blobs

    def save(self, blobs: Blobs | None = None) -> None:
        """The index, and `blobs` as the current pose."""
        if blobs is not None:
            write_pose(self._path(self.current), self._rig, blobs)
        index = dataclasses.asdict(_Index(self.names, self.current, self.pins))
        atomic.write_bytes(self._folder / INDEX, json.dumps(index, indent=1).encode())

    def add(self, stem: str, blobs: Blobs) -> None:
        """After the current pose, under the first free name, and make it current."""
        stem = re.sub(r" \d+$", "", stem[:50]) if _NAME.fullmatch(stem[:50]) else "pose"
        numbered = (f"{stem} {number}" for number in itertools.count(2))
        name = next(filter(self._is_free, itertools.chain([stem], numbered)))
        after = (
            self.names.index(self.current) + 1 if self.current in self.names else len(self.names)
        )
        self.names.insert(after, name)
        self.current = name
        self.save(blobs)

    def rename(self, name: str) -> None:
        name = " ".join(name.split())
        advice = "use up to 60 letters, digits, spaces and ()+,.-_"
        require(bool(_NAME.fullmatch(name)), f"{name!r:.70} can't be a file's name; {advice}")
        respelt = name.casefold() == self.current.casefold()
        require(respelt or self._is_free(name), f"there is a pose {name!r} already")
        self._path(self.current).rename(self._path(name))
        self.names[self.names.index(self.current)] = name
        self.current = name
        self.save()

    def move(self, step: int) -> None:
        del self.names[at := self.names.index(self.current)]
        self.names.insert(max(at + step, 0), self.current)
        self.save()

    def delete(self) -> None:
        require(len(self.names) > 1, "the last pose stays; reset it instead")
        if is_ours(path := self._path(self.names.pop(at := self.names.index(self.current)))):
            path.unlink()
        self.current = self.names[max(at - 1, 0)]
        self.save()
