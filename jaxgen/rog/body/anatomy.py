"""The one body that a model moves, and how its joints move together."""

import dataclasses

import numpy as np

Numbers = tuple[float, ...]


def numbers(values: np.ndarray, decimals: int = 4) -> Numbers:
    """An array as a flat tuple, which is hashable and fits in `model.json`."""
    return tuple(np.asarray(values, float).round(decimals).ravel().tolist())


@dataclasses.dataclass(frozen=True)
class Anatomy:
    """Measured from the captures, and stored flat.

    `offsets` (3, 24) is the rest pose. `low` and `high` (3, 21) bound the bends. `synergies`
    (66, 66) is a square root of the covariance of the pelvis's tilt and the bends: it turns unit
    noise into a change of posture that people make, such as hips and knees folding together.
    """

    offsets: Numbers
    low: Numbers
    high: Numbers
    synergies: Numbers

    @property
    def rest(self) -> np.ndarray:
        return np.array(self.offsets, np.float32).reshape(3, 24)

    @property
    def limits(self) -> np.ndarray:
        return np.array([self.low, self.high], np.float32).reshape(2, 3, 21, 1)

    @property
    def postures(self) -> np.ndarray:
        return np.array(self.synergies, np.float32).reshape(66, 66)
