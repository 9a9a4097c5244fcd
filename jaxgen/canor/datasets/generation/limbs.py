"""The parts from which generated bodies are built."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

Form = Literal["flesh", "ball", "block", "tube", "sheet"]
_MIRROR = np.array([-1, 1, 1])


class Limb(NamedTuple):
    """A cone from `start` to `end`, with round ends of `radii`, `width` times as wide in x.

    Only `flesh` blends with its neighbours. Another form is thinner along `flat`, by that vector's
    length. What is `worn` has no bone of its own. A bone turns about `pivot`, or else its start.
    """

    name: str
    parent: str | None
    start: np.ndarray
    end: np.ndarray
    radii: tuple[float, float]
    width: float = 1.0
    form: Form = "flesh"
    flat: np.ndarray | None = None
    worn: bool = False
    pivot: np.ndarray | None = None

    def distance(self, points: np.ndarray) -> np.ndarray:
        offset, axis = points - self.start, self.end - self.start
        along = np.clip(offset @ axis / (axis @ axis), 0, 1)
        across = (offset - along[..., None] * axis) / (self.width, 1, 1)
        radius = self.radii[0] + along * (self.radii[1] - self.radii[0])
        return np.sqrt(np.einsum("...i,...i->...", across, across)) - radius


def chain(
    name: str,
    parent: str | None,
    joints: Sequence | np.ndarray,
    radii: Sequence[float] | np.ndarray,
    width: float = 1.0,
) -> list[Limb]:
    """Limbs from joint to joint, named `name_0`, `name_1` and so on."""
    points, names = np.array(joints, float), [parent, *(f"{name}_{i}" for i in range(len(joints)))]
    return [
        Limb(f"{name}_{i}", names[i], points[i], points[i + 1], (radii[i], radii[i + 1]), width)
        for i in range(len(points) - 1)
    ]


def mirrored(limb: Limb) -> Limb:
    """A limb of the left side, which is +x, on the right."""
    name, parent = (str(x).replace("left", "right").replace("Left", "Right") for x in limb[:2])
    flat = None if limb.flat is None else limb.flat * _MIRROR
    start, end = limb.start * _MIRROR, limb.end * _MIRROR
    return limb._replace(name=name, parent=parent, start=start, end=end, flat=flat)
