"""What the editor edits: a pose and its history. All of it is in the mesh's frame and units."""

import itertools
import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxgen.canor.export.mtl import files_beside
from jaxgen.canor.export.preview import rig_preview
from jaxgen.canor.export.write import write_posed
from jaxgen.canor.pipeline import posing
from jaxgen.canor.pipeline.pose_file import Edit, parse_pose, write_pose
from jaxgen.canor.pipeline.rig import Blobs, Rig

MAX_FACES = 40_000
"""A larger mesh is shown simplified, so that an edit costs the same however large it is."""


class _State(NamedTuple):
    edit: Edit
    following: bool


def _with_row(rows: np.ndarray, index: int, row: object) -> np.ndarray:
    rows = rows.copy()
    rows[index] = row
    return rows


class Session:
    """`blobs` is the pose on show, and `vertices()` those of `preview.mesh` in it.

    The pose depends only on the edit and on `following`, as it does on a pose file and `--follow`.
    """

    def __init__(self, rig: Rig, start: Edit | None = None) -> None:
        self.rig = rig
        self.preview, self.colours = rig_preview(rig, MAX_FACES)
        self._history: list[_State] = []
        self._dragging = False
        self._saving = threading.Lock()
        self._show(_State(parse_pose({}, rig) if start is None else start, following=False))

    @property
    def following(self) -> bool:
        return self._state.following

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def vertices(self) -> Float[np.ndarray, "points 3"]:
        return self.preview.vertices(self.blobs)

    def warm(self) -> None:
        """Compile `follow`, which would otherwise stall the first drag."""
        rest, held = self.rig.rest, np.ones(len(self.rig.names), bool)
        posing.follow(self.rig, rest._replace(position=rest.position + rest.scale), held, held)

    def _show(self, state: _State) -> None:
        edit, self._state = state.edit, state
        self.blobs: Blobs = posing.follow(self.rig, *edit) if state.following else edit.blobs

    def _change(self, state: _State, *, dragging: bool = False) -> None:
        if not (dragging and self._dragging):
            self._history.append(self._state)
        self._dragging = dragging
        self._show(state)

    def drag(
        self, blob: int, *, position: np.ndarray | None = None, rotation: np.ndarray | None = None
    ) -> None:
        """Place or turn a blob, and hold it so. All calls until `drop` are one step to undo."""
        blobs, placed, turned = self._state.edit
        if position is not None:
            blobs = blobs._replace(position=_with_row(blobs.position, blob, position))
            placed = _with_row(placed, blob, True)
        if rotation is not None:
            blobs = blobs._replace(rotation=_with_row(blobs.rotation, blob, rotation))
            turned = _with_row(turned, blob, True)
        self._change(_State(Edit(blobs, placed, turned), self.following), dragging=True)

    def drop(self) -> None:
        self._dragging = False

    def follow(self, following: bool) -> None:
        """Whether the blobs that are not held move along."""
        if following != self.following:
            self._change(_State(self._state.edit, following))

    def release(self, blob: int) -> None:
        """Take back what was done to one blob."""
        blobs, placed, turned = self._state.edit
        pairs = zip(blobs, self.rig.rest, strict=True)
        blobs = Blobs(*(_with_row(rows, blob, rest[blob]) for rows, rest in pairs))
        edit = Edit(blobs, _with_row(placed, blob, False), _with_row(turned, blob, False))
        self._change(_State(edit, self.following))

    def reset(self) -> None:
        self._change(_State(parse_pose({}, self.rig), self.following))

    def undo(self) -> None:
        self._dragging = False
        if self._history:
            self._show(self._history.pop())

    def save(self, folder: Path, suffix: str = ".json") -> Path:
        """Write the pose, or with a mesh's suffix the whole posed mesh, under a new name."""
        blobs = self.blobs
        with self._saving:
            paths = (folder / f"pose_{number:02d}{suffix}" for number in itertools.count(1))
            path = next(p for p in paths if not p.exists() and not files_beside(p))
            if suffix == ".json":
                write_pose(path, self.rig, blobs)
            else:
                write_posed(path, self.rig, [blobs])
        return path
