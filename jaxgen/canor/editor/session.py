"""What the editor edits: a pose and its history. All of it is in the mesh's frame and units."""

import functools
import itertools
import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from jaxgen.canor.export.preview import rig_preview
from jaxgen.canor.export.write import write_posed
from jaxgen.canor.pipeline.armature.symmetry import MIRROR
from jaxgen.canor.pipeline.pose_file import Edit, parse_pose, write_pose
from jaxgen.canor.pipeline.poses import following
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

    `pull` and `turn` work on bones, and heed the `pins` and `mirrored`. `drag` places one blob, as
    a pose file does, and the others move along only while `following`.
    """

    def __init__(self, rig: Rig, start: Edit | None = None) -> None:
        self.rig = rig
        self.pins, self.mirrored = set[int](), False
        self._history, self._undone = list[_State](), list[_State]()
        self._dragging = False
        self._before = rig.rest  # The pose at the start of a drag.
        self._saving = threading.Lock()
        self._saved: tuple[Blobs | None, Path] = None, Path()
        self._show(_State(parse_pose({}, rig) if start is None else start, following=False))

    @functools.cached_property
    def _preview(self) -> tuple[Rig, np.ndarray]:
        return rig_preview(self.rig, MAX_FACES)

    @property
    def preview(self) -> Rig:
        return self._preview[0]

    @property
    def colours(self) -> Float[np.ndarray, "faces 3"]:
        return self._preview[1]

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @property
    def following(self) -> bool:
        return self._state.following

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def vertices(self) -> Float[np.ndarray, "points 3"]:
        return self.preview.vertices(self.blobs)

    def warm(self) -> None:
        """Compile the solver, which would otherwise stall the first drag."""
        following.pulled(self.rig, self.rig.rest, {}, set())

    def _show(self, state: _State) -> None:
        edit, self._state = state.edit, state
        self.blobs: Blobs = following.follow(self.rig, *edit) if state.following else edit.blobs

    def _change(self, state: _State, *, dragging: bool = False) -> None:
        if not (dragging and self._dragging):
            self._history.append(self._state)
            self._undone.clear()
            self._before = self.blobs
        self._dragging = dragging
        self._show(state)

    def _whole(self, blobs: Blobs) -> _State:
        return _State(parse_pose({}, self.rig)._replace(blobs=blobs), self.following)

    def open(self, blobs: Blobs) -> None:
        """Start on another pose, with nothing to undo."""
        self._history, self._undone, self._dragging = [], [], False
        self._show(self._whole(blobs))

    def _sides(self, bone: int) -> list[tuple[int, np.ndarray]]:
        """The bones that an edit of this one reaches, each with the map from this one's side."""
        twin, turn = int(self.rig.armature.twins[bone]), self.rig.frame.turn
        both = [(bone, np.eye(3)), (twin, turn.T @ (MIRROR[:, None] * turn))]
        return both[: 1 + (self.mirrored and twin != bone)]

    def pull(self, bone: int, start: np.ndarray, end: np.ndarray) -> None:
        """Take the point of a bone that was at `start` when the drag began to `end`."""
        rig, before = self.rig, self._before if self._dragging else self.blobs
        (turns, joints), rest, grips = rig.bones(before), rig.armature.joints, {}
        arm = (start - joints[bone]) @ turns[bone]
        for own, side in self._sides(bone):
            way = turns[0] @ side @ turns[0].T @ (end - start)
            grips[own] = rest[own] + side @ arm, joints[own] + turns[own] @ side @ arm + way
        self._change(self._whole(following.pulled(rig, before, grips, self.pins)), dragging=True)

    def _turned(self, blobs: Blobs, bone: int, turn: np.ndarray) -> Blobs:
        armature, joint = self.rig.armature, self.rig.bones(blobs)[1][bone]
        below = armature.above[armature.bone_of_blob, bone, None]
        return blobs._replace(
            position=np.where(below, joint + (blobs.position - joint) @ turn.T, blobs.position),
            rotation=np.where(below[..., None], turn @ blobs.rotation, blobs.rotation),
        )

    def turn(self, bone: int, angles: np.ndarray) -> None:
        """Turn a bone and all below it by a rotation vector, from where the drag began."""
        blobs, turn = self._before if self._dragging else self.blobs, Rotation.from_rotvec(angles)
        body = self.rig.bones(blobs)[0][0]
        for own, side in self._sides(bone):
            side = body @ side @ body.T
            blobs = self._turned(blobs, own, side @ turn.as_matrix() @ side)
        self._change(self._whole(blobs), dragging=True)

    def straighten(self, bone: int) -> None:
        """Give every joint of a bone's limb its bend at rest."""
        blobs, armature = self.blobs, self.rig.armature
        for own, _ in self._sides(bone):
            for each in armature.bones_of(armature.limbs[own]):
                turns, above = self.rig.bones(blobs)[0], armature.parents[each]
                blobs = self._turned(
                    blobs, each, (turns[above] if each else np.eye(3)) @ turns[each].T
                )
        self._change(self._whole(blobs))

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
            self._undone.append(self._state)
            self._show(self._history.pop())

    def redo(self) -> None:
        self._dragging = False
        if self._undone:
            self._history.append(self._state)
            self._show(self._undone.pop())

    def save(self, folder: Path, suffix: str = ".json") -> Path:
        """Write the pose, or with a mesh's suffix the whole posed mesh, under a new name.

        Files of one pose share a name, and no two poses do.
        """
        blobs = self.blobs
        with self._saving:
            stems = (folder / f"pose_{number:02d}" for number in itertools.count(1))
            if self._saved[0] is not blobs or self._saved[1].with_suffix(suffix).exists():
                self._saved = (
                    blobs,
                    next(x for x in stems if not any(folder.glob(f"{x.name}[._]*"))),
                )
            path = folder / self._saved[1].with_suffix(suffix).name
            if suffix == ".json":
                write_pose(path, self.rig, blobs)
            else:
                write_posed(path, self.rig, [blobs])
        return path
