"""Mend a person's arm on which the encoder has not laid its blobs in order, as on a stubby one."""

import itertools

import numpy as np
from jaxtyping import Float

from jaxgen.canor.model.blobs import Blobs
from jaxgen.canor.model.people import BONES

_ARMS = [[BONES.index(side + x) for x in ("Arm", "ForeArm", "Hand")] for side in ("Left", "Right")]
_MARKS = np.array([0, 0.42, 0.76, 1.1])  # Shares of an arm at which its bones start, and past it.
_ELBOW, _WRIST, _RING = (0.25, 0.62), (0.55, 0.93), 0.06  # Shares too.


def mended(
    blobs: Blobs, joints: Float[np.ndarray, "blobs 3"], points: np.ndarray, weights: np.ndarray
) -> tuple[Blobs, np.ndarray] | None:
    """With such arms' blobs and joints at the usual shares of them, or None if both are sound."""
    new, joints, sound = Blobs(*map(np.array, blobs)), joints.copy(), True
    for arm in _ARMS:
        own = points[weights[:, arm].sum(axis=1) > 0.5]
        if len(own) < 30:
            continue
        along = np.linalg.norm(own - joints[arm[0]], axis=1)
        along /= (length := np.percentile(along, 99))
        elbow, wrist = np.linalg.norm(joints[arm[1:]] - joints[arm[0]], axis=1) / length
        spans = [own[(a <= along) & (along < b)] for a, b in itertools.pairwise(_MARKS)]
        rings = [own[np.abs(along - mark) < _RING] for mark in _MARKS[1:3]]
        in_order = _ELBOW[0] < elbow < _ELBOW[1] and max(_WRIST[0], elbow + 0.1) < wrist < _WRIST[1]
        if in_order or min(map(len, spans + rings)) < 4:
            continue
        sound, joints[arm[1:]] = False, [ring.mean(axis=0) for ring in rings]
        new.opacity[arm] = blobs.opacity[arm].max()
        for blob, span in zip(arm, spans, strict=True):
            variances, axes = np.linalg.eigh(np.cov(span.T))
            new.position[blob], new.scale[blob] = span.mean(axis=0), np.sqrt(variances + 1e-5)
            new.rotation[blob] = axes * np.sign(np.linalg.det(axes))
    return None if sound else (new, joints)
