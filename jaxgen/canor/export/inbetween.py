"""Poses between poses. A player moves sibling bones in straight lines, which parts their joints."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from jaxgen.canor.pipeline.rig import Blobs, Rig

STEPS = 12
"""Keys from one pose to the next."""

_INERTIA = 1e-5  # How firmly a blob keeps to its straight line, against the pull of its joints.


def _blend(start: Blobs, end: Blobs, share: float, mass: np.ndarray) -> Blobs:
    """Each blob turns the short way relative to the body, so none goes the other way round."""
    turns = Rotation.from_matrix(end.rotation @ start.rotation.mT)
    body = turns.mean(mass)
    rotation = (body**share * (body.inv() * turns) ** share).as_matrix() @ start.rotation
    blobs = Blobs(*(a + share * (b - a) for a, b in zip(start, end, strict=True)))
    return blobs._replace(rotation=rotation)


def with_inbetweens(rig: Rig, poses: Sequence[Blobs]) -> list[Blobs]:
    """`poses` at every `STEPS`-th place. Between them, each joint's gap changes evenly.

    Two blobs have a joint at the mean of the vertices that they share. Given the rotations, the
    positions that keep those gaps are a linear least-squares problem.
    """
    skin, rest = rig.skin, rig.rest
    mass = skin.sum(axis=0) + 1e-9
    shared = (skin.T @ skin).toarray()
    sums = [(skin.T @ (sparse.diags_array(x) @ skin)).toarray() for x in rig.mesh.vertices.T]
    joints = np.stack(sums, axis=-1) / np.maximum(shared, 1e-30)[..., None]
    arms = np.einsum("kab,kja->kjb", rest.rotation, joints - rest.position[:, None])
    stiffness = np.diag(shared.sum(axis=1) + _INERTIA * mass) - shared

    def gaps(blobs: Blobs) -> np.ndarray:
        linear = blobs.rotation * (blobs.scale / rest.scale)[:, None]
        ends = blobs.position[:, None] + np.einsum("kab,kjb->kja", linear, arms)
        return ends - ends.swapaxes(0, 1)

    keys = [poses[0]]
    for start, end in itertools.pairwise(poses):
        for share in np.arange(1, STEPS) / STEPS:
            blobs = _blend(start, end, share, mass)
            excess = gaps(blobs) - (1 - share) * gaps(start) - share * gaps(end)
            shift = np.linalg.solve(stiffness, np.einsum("kj,kja->ka", shared, excess))
            keys.append(blobs._replace(position=blobs.position - shift))
        keys.append(end)
    return keys
