"""Blobs without learning: a mixture of Gaussians fitted to one surface."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import logsumexp, softmax

from jaxgen.canor.model.blobs import Blobs
from jaxgen.canor.pipeline.frame import nearest_rotation

_HARD_STEPS, _SOFT_STEPS = 15, 10
_THINNEST = 0.015  # In a model's frame. It keeps a blob on a flat wall from having no depth.


def _logits(points: np.ndarray, centres: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The log of each Gaussian's density at each point, but for a constant."""
    offsets = points - centres[:, None]
    radius = np.einsum("kni,kni->kn", offsets @ np.linalg.inv(spread), offsets)
    return -(radius + np.linalg.slogdet(spread)[1][:, None]) / 2


def _moments(points: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means and covariances of the points that each Gaussian wins."""
    shares = softmax(logits, axis=0) + 1e-12
    shares /= shares.sum(axis=1, keepdims=True)
    centres, products = shares @ points, (points[:, :, None] * points[:, None]).reshape(-1, 9)
    spread = (shares @ products).reshape(-1, 3, 3) - centres[:, :, None] * centres[:, None]
    return centres, spread + _THINNEST**2 * np.eye(3)


def shortfall(blobs: Blobs, points: np.ndarray) -> float:
    """How much of the points' log-likelihood, in nats each, two steps of EM add to the blobs'."""
    axes = blobs.rotation * blobs.scale[:, None]
    first = logits = _logits(points, blobs.position, axes @ axes.mT + _THINNEST**2 * np.eye(3))
    for _ in range(2):
        centres, spread = _moments(points, logits)
        logits = _logits(points, centres, spread)
    return float((logsumexp(logits, axis=0) - logsumexp(first, axis=0)).mean())


def fit_mixture(points: np.ndarray, count: int) -> Blobs:
    """k-means from the farthest points, which finds the limbs' ends, and then EM."""
    centres, gaps = np.empty((count, 3)), np.square(points).sum(axis=1)
    for index in range(count):
        centres[index] = points[gaps.argmax()]
        apart = np.square(points - centres[index]).sum(axis=1)
        gaps = np.minimum(gaps, apart) if index else apart
    spread = np.tile(np.eye(3) * 1e-4, (count, 1, 1))
    for step in range(_HARD_STEPS + _SOFT_STEPS):
        centres, found = _moments(points, _logits(points, centres, spread))
        spread = found if step >= _HARD_STEPS - 1 else spread
    order = np.argsort(-centres[:, 2])
    variance, axes = np.linalg.eigh(spread[order])
    # Of the 48 ways to order and sign the axes, take one near the frame's own, for the editor.
    ranks = np.array([linear_sum_assignment(-np.abs(matrix))[1] for matrix in axes])
    axes = np.take_along_axis(axes, ranks[:, None], axis=2)
    axes *= np.where(np.diagonal(axes, axis1=1, axis2=2) < 0, -1, 1)[:, None]
    scale = np.sqrt(np.take_along_axis(variance, ranks, axis=1))
    return Blobs(centres[order], nearest_rotation(axes), scale, np.ones(count))
