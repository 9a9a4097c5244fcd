"""Blobs without learning: a mixture of Gaussians fitted to one surface."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from jaxgen.canor.pipeline.frame import nearest_rotation
from jaxgen.canor.pipeline.rig import Blobs

_HARD_STEPS, _SOFT_STEPS = 15, 10
_THINNEST = 0.015  # In a model's frame. It keeps a blob on a flat wall from having no depth.


def fit_mixture(points: np.ndarray, count: int) -> Blobs:
    """k-means from the farthest points, which finds the limbs' ends, and then EM."""
    centres, gaps = np.empty((count, 3)), np.square(points).sum(axis=1)
    for index in range(count):
        centres[index] = points[gaps.argmax()]
        apart = np.square(points - centres[index]).sum(axis=1)
        gaps = np.minimum(gaps, apart) if index else apart
    spread = np.tile(np.eye(3) * 1e-4, (count, 1, 1))
    products = (points[:, :, None] * points[:, None]).reshape(-1, 9)
    for step in range(_HARD_STEPS + _SOFT_STEPS):
        offsets = points - centres[:, None]
        radius = np.einsum("kni,kni->kn", offsets @ np.linalg.inv(spread), offsets)
        shares = softmax(-(radius + np.linalg.slogdet(spread)[1][:, None]) / 2, axis=0) + 1e-12
        shares /= shares.sum(axis=1, keepdims=True)
        centres = shares @ points
        if step >= _HARD_STEPS - 1:
            spread = (shares @ products).reshape(-1, 3, 3) - centres[:, :, None] * centres[:, None]
            spread += _THINNEST**2 * np.eye(3)
    order = np.argsort(-centres[:, 2])
    variance, axes = np.linalg.eigh(spread[order])
    # Of the 48 ways to order and sign the axes, take one near the frame's own, for the editor.
    ranks = np.array([linear_sum_assignment(-np.abs(matrix))[1] for matrix in axes])
    axes = np.take_along_axis(axes, ranks[:, None], axis=2)
    axes *= np.where(np.diagonal(axes, axis1=1, axis2=2) < 0, -1, 1)[:, None]
    scale = np.sqrt(np.take_along_axis(variance, ranks, axis=1))
    return Blobs(centres[order], nearest_rotation(axes), scale, np.ones(count))
