"""A user's skinned humanoid: its proportions as the 24 joints, and a motion on its own bones."""

import functools
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen.errors import InputError, Notify, require
from jaxgen.geometry.kinematics import accumulate, ancestry
from jaxgen.geometry.transforms import Z, about, affine, apply, matrix_from_quaternion
from jaxgen.mesh.builder import Builder, Tracks
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.formats.gltf_copy import copy_nodes
from jaxgen.mesh.formats.gltf_document import Document
from jaxgen.mesh.formats.gltf_scene import placed, read_gltf, refusing_damage
from jaxgen.mesh.parts import unit
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import TOE_HEIGHT, TURNING
from jaxgen.rog.body.skeleton import PARENTS, TOES
from jaxgen.rog.pipeline.characters.bones import find_joints
from jaxgen.rog.pipeline.characters.figure import figure_of

MAX_NODES = 3000
_HEIGHTS, _USUAL_HEIGHT = (1.1, 2.3), 1.75  # Metres.
_FIST, _THUMB = 0.95, 0.35  # Radians by which each bone of a closed hand is bent.
_LIMBS = (0.3, 2.0)  # An arm's length, from shoulder to wrist, over a leg's from hip to ankle.


class NoSkinError(InputError):
    """The file has no skin, so it must be rigged first."""


def _unheard(note: str) -> None:
    """A copy has nothing new to tell."""


def _parts(matrices: np.ndarray) -> dict[str, np.ndarray]:
    """Matrices with no shear, as glTF's three fields."""
    linear = matrices[..., :3, :3]
    scale = np.linalg.norm(linear, axis=-2) * np.sign(np.linalg.det(linear))[..., None]
    turns = Rotation.from_matrix(linear / scale[..., None, :]).as_quat()
    return {"translation": matrices[..., :3, 3], "rotation": turns, "scale": scale}


class Character:
    """From the content of a skinned GLB or glTF file, whose other files lie in `folder`.

    It stands with y up, in a T-pose, an A-pose or the like. `offsets` are its proportions in
    metres. One that is no person's height is made 1.75 m tall, unless `scale` is given.
    """

    def __init__(
        self,
        content: bytes,
        folder: str | Path = ".",
        *,
        scale: float | None = None,
        notify: Notify = warnings.warn,
    ) -> None:
        self.content, self._folder, files = content, folder, Files(Path(folder))
        with refusing_damage():
            self._document = Document(content, files)
            world = placed(self._document)
            require(len(world) <= MAX_NODES, f"it is over the limit of {MAX_NODES:,} nodes")
            self._nodes = list(world)
            rows = {node: row for row, node in enumerate(world)}
            entries = [self._document.entry("nodes", node) for node in world]
            skins = [self._document.entry("skins", x["skin"]) for x in entries if "skin" in x]
            if not skins:
                raise NoSkinError("it has no skin")
            bones = sorted({rows[joint] for skin in skins for joint in skin["joints"]})
            self._parents = np.full(len(rows), -1)
            for row, entry in enumerate(entries):
                self._parents[[rows[child] for child in entry.get("children", ())]] = row
            self._names = [str(entry.get("name", "")) for entry in entries]
            copy_nodes(Builder(), self._document, self._nodes)  # Damage is found now, not later.
        heights = read_gltf(content, Files(Path(folder))).vertices[:, 1]
        for note in dict.fromkeys(files.notes):
            notify(note)
        height = float(np.ptp(heights))
        if scale is None and not _HEIGHTS[0] <= height <= _HEIGHTS[1]:
            notify(f"the character is {height:.3g} m tall, so it is scaled to {_USUAL_HEIGHT} m")
            scale = _USUAL_HEIGHT / max(height, 1e-9)
        self._scale = scale or 1.0
        self._rest = np.diag([*[self._scale] * 3, 1]) @ np.array(list(world.values()))
        self._above = ancestry(self._parents.tolist()) > 0
        try:
            self._find(np.flatnonzero(self._above[bones].any(axis=0)), self._scale * heights.min())
        except InputError as error:
            raise InputError(f"it is no standing humanoid: {error}") from None

    def __reduce__(self) -> tuple:
        """For worker processes, since the document holds views of memory."""
        quiet = functools.partial(Character, scale=self._scale, notify=_unheard)
        return quiet, (self.content, self._folder)

    def _find(self, bones: np.ndarray, soles: float) -> None:
        """The toe joints are put as high over the soles as the 24 joints have them."""
        rows, places = (
            dict(zip(bones.tolist(), range(len(bones)), strict=True)),
            self._rest[:, :3, 3],
        )
        parents = [rows.get(parent, -1) for parent in self._parents[bones].tolist()]
        index = find_joints([self._names[bone] for bone in bones], parents, places[bones])
        self._figure = figure_of(np.where(index < 0, -1, bones[index]), places)
        require(self._figure.turns[0, 1, 1] > 0.9, "its head is not above its feet, along y")
        self._figure.places[TOES, 1] = soles + TOE_HEIGHT
        self.offsets = self._figure.offsets
        arm, leg = np.linalg.norm(self.offsets[[[18, 20], [4, 7]]], axis=-1).sum(axis=1)
        require(_LIMBS[0] < arm / leg < _LIMBS[1], "its arms and legs are not of a person's length")

    def _fingers(self, side: int) -> Iterator[tuple[int, float]]:
        """Each bone beyond the palm, and how far it bends in a fist."""
        (index, places, _), wrist = self._figure, 20 + side
        along = places[wrist + 2] - places[wrist]
        for bone in np.flatnonzero(self._above[:, index[wrist]]).tolist():
            names = " ".join(self._names[i] for i in np.flatnonzero(self._above[bone]))
            if re.search("thumb|finger0", names, re.I):
                yield bone, -_THUMB
            elif (self._rest[bone, :3, 3] - places[wrist]) @ unit(along) > 0.7 * np.hypot.reduce(
                along
            ):
                yield bone, _FIST

    def add_to(self, builder: Builder, motion: Motion) -> Tracks:
        """Add the asset, and give the tracks of a motion with y up that was made for it."""
        fits = np.allclose(motion.offsets, self.offsets, atol=1e-3)
        require(fits, "the motion was not made for this character; pass it to `animate` too")
        body = self._above[:, self._figure.bones[self._figure.bones >= 0]].any(axis=1)
        idle = {self._nodes[row] for row in np.flatnonzero(~body)}
        numbers = list(copy_nodes(builder, self._document, self._nodes, idle).values())
        nodes, (index, places, turns) = builder.json["nodes"], self._figure
        roots = [numbers[row] for row in np.flatnonzero(self._parents < 0)]
        skinned = [
            root for root in roots if "skin" in nodes[root] and "children" not in nodes[root]
        ]
        rest = [root for root in roots if root not in skinned]
        builder.show(builder.node("character", rest, scale=[self._scale] * 3), *skinned)

        local = matrix_from_quaternion(motion.rotations.astype(float))
        linear = accumulate(PARENTS, np.matmul, local, axis=1) @ turns
        maps = affine(linear, motion.joints - apply(linear, places))
        joints = {bone: joint for joint, bone in enumerate(index[:TURNING].tolist()) if bone >= 0}
        top, tracks = np.diag([*[self._scale] * 3, 1]), Tracks()
        world: dict[int, np.ndarray] = {-1: top}
        for row in np.flatnonzero(self._above[list(joints)].any(axis=0)).tolist():
            parent = int(self._parents[row])
            if row in joints:
                world[row] = maps[:, joints[row]] @ self._rest[row]
                keys = _parts(np.linalg.inv(world[parent]) @ world[row])
                tracks[row] = {"rotation": keys["rotation"]}
                if np.abs(keys["translation"] - self._local(row)[:3, 3]).max() > 1e-5:
                    tracks[row]["translation"] = keys["translation"]
            else:
                world[row] = world[parent] @ self._local(row)
        for side in (0, 1) if len(motion.curl) else ():
            for row, angle in self._fingers(side):
                if row != index[20 + side]:
                    # Fingers bend toward the palm, and the thumb toward the fingers' tips.
                    axis = (Z if angle > 0 else np.array([0.7, -0.7, 0]) * (2 * side - 1, 1, 1)) * (
                        2 * side - 1
                    )
                    own = unit(
                        np.linalg.solve(self._rest[row, :3, :3], unit(axis) @ turns[20 + side])
                    )
                    bend = affine(
                        about(own, angle * motion.curl[:, side]), np.zeros((len(motion.curl), 3))
                    )
                    tracks[row] = {"rotation": _parts(self._local(row) @ bend)["rotation"]}
        for row in tracks:
            if nodes[numbers[row]].pop("matrix", None):  # glTF animates no matrix.
                nodes[numbers[row]] |= {k: x.tolist() for k, x in _parts(self._local(row)).items()}
        return {numbers[row]: paths for row, paths in tracks.items()}

    def _local(self, row: int) -> np.ndarray:
        parent = self._parents[row]
        above = self._rest[parent] if parent >= 0 else np.diag([*[self._scale] * 3, 1])
        return np.linalg.solve(above, self._rest[row])
