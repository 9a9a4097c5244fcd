"""A humanoid in any standing pose, as a body of the 24 joints in their T-pose."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from jaxgen.errors import require
from jaxgen.mesh.parts import unit
from jaxgen.rog.body.skeleton import JOINTS, OFFSETS, PARENTS
from jaxgen.rog.pipeline.characters.bones import Index

_USUAL = np.array(OFFSETS)
_CHILD = {1: 4, 2: 5, 4: 7, 5: 8, 16: 18, 17: 19, 18: 20, 19: 21}
"""The long bones, which are turned to lie as the T-pose's."""

_STRAIGHT = np.cos(np.radians(40))


def leg_length(offsets: np.ndarray) -> float:
    return float(np.linalg.norm(offsets[[4, 7]], axis=1).sum())


class Figure(NamedTuple):
    """`turns` take each bone from how it lies in the standing pose to how it does in the T-pose.

    `places` are the joints in the standing pose. Those that have no bone are made up.
    """

    bones: Index
    places: Float[np.ndarray, "24 3"]
    turns: Float[np.ndarray, "24 3 3"]

    @property
    def offsets(self) -> Float[np.ndarray, "24 3"]:
        above = np.maximum(PARENTS, 0)
        return np.einsum("jab,jb->ja", self.turns[above], self.places - self.places[above])

    @property
    def carriers(self) -> Index:
        """The bone that turns each joint: its own, or else the nearest above."""
        bones = self.bones.copy()
        for joint in np.flatnonzero(bones < 0):
            bones[joint] = bones[PARENTS[joint]]
        return bones


def uprightness(joints: Float[np.ndarray, "... 24 3"]) -> Float[np.ndarray, "..."]:
    """The least cosine between the trunk and the bones of the legs. It is near 1 when standing."""
    trunk = unit(joints[..., 15, :] - joints[..., 1:3, :].mean(axis=-2))[..., None, :]
    return (
        (unit(joints[..., [1, 2, 4, 5], :] - joints[..., [4, 5, 7, 8], :]) * trunk).sum(-1).min(-1)
    )


def figure_of(index: Index, bones: Float[np.ndarray, "bones 3"]) -> Figure:
    """From where the bones start in a standing pose, in any axes and units."""
    places = bones[index].astype(float)
    require(bool(uprightness(places) > _STRAIGHT), "its trunk doesn't stand upright on its legs")
    lengths = np.linalg.norm(places[list(_CHILD)] - places[list(_CHILD.values())], axis=1)
    require(lengths.min() > 1e-3 * lengths.max(), "a bone of an arm or a leg has no length")
    hips, rise = places[1:3].mean(axis=0), places[15] - places[7:9].mean(axis=0)
    nearest = np.sign(rise) * (np.abs(rise) == np.abs(rise).max())
    up = nearest if unit(rise) @ nearest > 0.97 else unit(rise)
    ahead = unit(np.cross(places[1] - places[2] + places[16] - places[17], up))
    turns = np.tile([np.cross(up, ahead), up, ahead], (JOINTS, 1, 1))
    for joint in range(1, JOINTS):
        turns[joint] = turns[PARENTS[joint]] if joint not in (7, 8) else turns[0]
        if child := _CHILD.get(joint):
            way = unit(turns[joint] @ (places[child] - places[joint]))
            turns[joint] = (
                Rotation.align_vectors(unit(_USUAL[child]), way)[0].as_matrix() @ turns[joint]
            )
    size = leg_length(places - places[np.array(PARENTS)]) / leg_length(_USUAL)
    places[0] = hips - size * _USUAL[1:3].mean(axis=0) @ turns[0]
    for joint in np.flatnonzero(index < 0).tolist():
        above = PARENTS[joint]
        places[joint] = places[above] + size * _USUAL[joint] @ turns[above]
        if joint in (3, 6, 9, 12, 13, 14):  # Half way to the next that has a bone.
            below = next(j for j in (joint + 3, 9, 12, 15) if j > joint and index[j] >= 0)
            places[joint] = (places[above] + places[below]) / 2
    return Figure(index, places, turns)
