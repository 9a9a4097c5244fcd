"""Where a new model's blobs start: spread over the category's shapes, thickest where they move."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial.distance import cdist

from jaxgen.canor.model.people import BONE_OF_BLOB, BONES, TWINS
from jaxgen.canor.task import Example

_MIRROR = np.array([-1, 1, 1])


def _lloyd(
    rng: np.random.Generator, points: np.ndarray, weights: np.ndarray, count: int, on_plane: int
) -> tuple[float, np.ndarray]:
    """Weighted k-means, its first `on_plane` centres held to x = 0. Returns its cost too."""
    centres = points[rng.choice(len(points), count, replace=False, p=weights / weights.sum())]
    for _ in range(25):
        centres[:on_plane, 0] = 0
        distances = cdist(points, centres, "sqeuclidean")
        owners = distances.argmin(axis=1)
        mass = np.bincount(owners, weights, count) + 1e-9
        sums = np.stack([np.bincount(owners, weights * axis, count) for axis in points.T], axis=1)
        centres = (sums + 1e-9 * centres) / mass[:, None]
    centres[:on_plane, 0] = 0
    return float(weights @ distances.min(axis=1)), centres


def find_anchors(examples: Iterable[Example], count: int, *, mirror: bool) -> np.ndarray:
    """`count` places, from front to back. With `mirror`, they are in pairs or on the midplane."""
    places, turning = [], []
    for example in examples:
        points, normals = map(np.asarray, example.frames)
        change = np.linalg.norm(normals[1:] - normals[0], axis=-1).mean(axis=0)
        places.append(points[0, ::3])
        turning.append(change[::3] if example.matched else np.ones(len(places[-1])))
    # Stretched to one box, a long-legged body's knees lie where a short-legged one's do.
    lows, highs = np.percentile(places, [3, 97], axis=1, keepdims=True)
    spans = highs - lows
    boxed = (places - lows) / (spans + 1e-9) * spans.mean(axis=0) + lows.mean(axis=0)
    points, moving = boxed.reshape(-1, 3), np.concatenate(turning) + 1e-6
    weights, rng = 0.05 + (moving / moving.mean()) ** 2, np.random.default_rng(0)
    if mirror:
        points[:, 0] = np.abs(points[:, 0])
        tries = [pairs for pairs in range(0, count // 2 + 1, max(count // 24, 1)) for _ in range(4)]
        runs = [(*_lloyd(rng, points, weights, count - n, count - 2 * n), n) for n in tries]
        _, centres, pairs = min(runs, key=lambda run: run[0])
        centres = np.vstack([centres, centres[count - 2 * pairs :] * _MIRROR])
    else:
        plain = (_lloyd(rng, points, weights, count, 0) for _ in range(8))
        centres = min(plain, key=lambda run: run[0])[1]
    return centres[np.lexsort((-centres[:, 0], -centres[:, 2]))]


def person_anchors(examples: Iterable[Example]) -> np.ndarray:
    """The middle of each bone's skin. A bone's second blob starts behind its first."""
    people = [(e.frames.points[0], e.bones.owners) for e in examples if e.bones and e.bones.person]
    points, owners = map(np.concatenate, zip(*people, strict=True))
    middles = np.array([points[owners == bone].mean(axis=0) for bone in range(len(BONES))])
    anchors = ((middles + middles[list(TWINS)] * _MIRROR) / 2)[BONE_OF_BLOB]
    anchors[len(BONES) :, 2] -= 0.08
    return anchors
