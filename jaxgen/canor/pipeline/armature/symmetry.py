"""Mirror symmetry. In a model's frame, the mirror is the plane x = 0."""

import numpy as np
from jaxtyping import Float, Int
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

MIRROR = np.array([-1.0, 1, 1])

_NEAR, _MOST_APART = 0.012, 0.15  # A gap to the mirror image, and the share that may be farther.
_PROBES = 600


def mirror_plane(points: np.ndarray, normals: np.ndarray) -> float | None:
    """The x of the plane that mirrors some thousands of samples, give or take a prop or hair."""
    tree, probes, plane = KDTree(points), points[:: len(points) // _PROBES], 0.0
    for _ in range(4):
        images = probes * MIRROR + (2 * plane, 0, 0)
        gaps, nearest = tree.query(images)
        heights = np.einsum("ni,ni->n", images - points[nearest], normals[nearest])
        across = normals[nearest, 0] / (1 + (heights / _NEAR) ** 2)
        plane -= heights @ across / (2 * across @ normals[nearest, 0] + 1e-9)
    apart = (np.abs(heights) > _NEAR) | (gaps > 3 * _NEAR)
    return float(plane) if apart.mean() < _MOST_APART else None


def twins_of(places: Float[np.ndarray, "blobs 3"]) -> Int[np.ndarray, " blobs"]:
    """Each blob's mirror image: another blob, or itself."""
    costs = np.square(places[:, None] - places * MIRROR).sum(axis=2)
    twins = linear_sum_assignment(costs)[1]
    odd = np.flatnonzero(twins[twins] != np.arange(len(twins))).tolist()
    while odd:  # The assignment may have longer cycles, which are paired off from the best.
        a, b = min(((a, b) for a in odd for b in odd), key=costs.__getitem__)
        twins[a], twins[b], odd = b, a, [blob for blob in odd if blob not in (a, b)]
    return twins
