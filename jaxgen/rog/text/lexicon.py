"""Reduce sentence embeddings to the few numbers that tell a training set's motions apart.

A raw embedding mostly says which object is named. A small generator can't learn to look past that
from a few thousand clips, so a linear map fitted to the training sentences does it beforehand.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float

from jaxgen.errors import require

# Added to the variance within groups, as a share of the mean variance over all directions.
RIDGE = 0.05
# The same for the detector of familiar sentences; without `others` it needs far more.
RIDGE_WITH_OTHERS, RIDGE_ALONE = 0.05, 1.0
# The standard deviation of the features that fill up behind discriminants, which have 1.
FILL_SCALE = 0.25
# Familiarity is 1 at the mean training sentence, and 0 at the mean of `others` or, without those,
# at the origin. These are the least that passes in each case.
FAMILIAR_WITH_OTHERS, FAMILIAR_ALONE = 0.3, 0.7
DECIMALS = 4


@dataclasses.dataclass(frozen=True)
class Lexicon:
    """Plain tuples, so that it is hashable and goes into JSON as it is."""

    mean: tuple[float, ...]
    directions: tuple[tuple[float, ...], ...]
    detector: tuple[float, ...]
    threshold: float

    def __post_init__(self) -> None:
        rows = (self.mean, self.detector, *self.directions)
        require(
            bool(self.directions) and len(set(map(len, rows))) == 1,
            "the lexicon's mean, detector and directions must all have one length",
        )

    def _centre(self, embeddings: np.ndarray) -> np.ndarray:
        require(
            embeddings.shape[-1] == len(self.mean),
            f"the text encoder gives {embeddings.shape[-1]} numbers a sentence, and the model "
            f"takes {len(self.mean)}; use the encoder that the model was trained with",
        )
        return embeddings - np.array(self.mean)

    def features(self, embeddings: Float[np.ndarray, "n width"]) -> Float[np.ndarray, "n features"]:
        """What the generator is conditioned on, in float32. The training set's mean is zero."""
        return (self._centre(embeddings) @ np.array(self.directions).T).astype(np.float32)

    def is_familiar(self, embeddings: Float[np.ndarray, "n width"]) -> Bool[np.ndarray, "n"]:
        """Whether each sentence is like the training sentences."""
        return 1 + self._centre(embeddings) @ np.array(self.detector) >= self.threshold


def _covariance(centred: np.ndarray) -> np.ndarray:
    return centred.T @ centred / len(centred)


def _principal(centred: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` leading axes as columns, without those along which nothing varies."""
    variances, axes = np.linalg.eigh(_covariance(centred))
    return axes[:, variances > 1e-9][:, ::-1][:, :count]


def _directions(centred: np.ndarray, groups: Sequence[int], count: int) -> np.ndarray:
    """Fisher's discriminants, then principal axes of what they leave, then zeros; as columns."""
    size, width = centred.shape
    _, index, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), width))
    np.add.at(sums, index, centred)
    means = (sums / sizes[:, None])[index]
    variances, axes = np.linalg.eigh(_covariance(centred - means))
    # Few sentences estimate a covariance badly, so they get more of the ridge.
    ridge = (RIDGE + width / size) * max(np.mean(centred**2), 1e-9)
    whiten = axes / np.sqrt(variances + ridge)
    leading = whiten @ _principal(means @ whiten, count)
    leading /= (centred @ leading).std(0)

    explained, _ = np.linalg.qr(centred @ leading)
    loadings, _ = np.linalg.qr(centred.T @ explained)
    # Axes at right angles to the loadings give features uncorrelated with the discriminants.
    fill = _principal(centred - centred @ loadings @ loadings.T, count - leading.shape[1])
    fill = fill * (FILL_SCALE if leading.size else 1) / (centred @ fill).std(0)
    found = np.hstack([leading, fill])
    return np.pad(found, ((0, 0), (0, count - found.shape[1])))


def _detector(embeddings: np.ndarray, others: np.ndarray | None) -> np.ndarray:
    """The discriminant between the training sentences and `others`, or else the origin."""
    size, width = embeddings.shape
    gap = embeddings.mean(0)
    spread = _covariance(embeddings - gap)
    if others is not None:
        require(
            len(others) > 0 and not np.allclose(others.mean(0), gap),
            "others must hold sentences unlike the training ones, or be left out",
        )
        gap = gap - others.mean(0)
        spread = (spread + _covariance(others - others.mean(0))) / 2
    # Embeddings have unit length, so 1 / width is the scale of a variance.
    ridge = (RIDGE_ALONE if others is None else RIDGE_WITH_OTHERS) / width + 1 / size
    direction = np.linalg.solve(spread + ridge * np.eye(width), gap)
    return direction / (direction @ gap)


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.round(DECIMALS).tolist())


def fit_lexicon(
    embeddings: Float[np.ndarray, "n width"],
    groups: Sequence[int],
    *,
    features: int,
    others: Float[np.ndarray, "m width"] | None = None,
) -> Lexicon:
    """Fit to unit-length training embeddings; those of one group describe the same motion.

    With g groups, the first g - 1 features tell them apart. `others` are embeddings of sentences
    that the model can't follow. They affect only `is_familiar`, which without them notices a
    change of subject but seldom a change of verb.
    """
    require(len(embeddings) > 0, "there are no sentences to fit a lexicon to")
    require(len(groups) == len(embeddings), "each sentence needs exactly one group")
    require(features > 0, f"features must be 1 or more, but is {features}")
    embeddings = np.asarray(embeddings, np.float64)
    mean = embeddings.mean(0)
    detector = _detector(embeddings, others)
    threshold = FAMILIAR_ALONE if others is None else FAMILIAR_WITH_OTHERS
    # However mixed the training set is, 98% of it passes.
    lowest = np.quantile(1 + (embeddings - mean) @ detector, 0.02, method="lower")
    return Lexicon(
        mean=_rounded(mean),
        directions=tuple(map(_rounded, _directions(embeddings - mean, groups, features).T)),
        detector=_rounded(detector),
        threshold=min(threshold, round(float(lowest) - 0.01, DECIMALS)),
    )
