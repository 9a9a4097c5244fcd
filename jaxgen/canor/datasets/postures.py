"""Poses that a quadruped's clips lack: sitting, crouching, lying, rearing, and any stride.

Legs are found from the rest pose's geometry, so any skeleton serves, whatever its bones' names.
A leg is posed by where its segments point: the angle from straight down, positive forward.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxgen.canor.datasets.skeleton import Skeleton
from jaxgen.mesh.surface import Vertices

_LEGS = {
    "straight": (0, 0, 0, 80),
    "tucked hind": (72, -78, 82, 88),
    "tucked front": (-55, 85, 88, 90),
    "kneeling": (55, -80, -115, -130),
    "lifted front": (45, 20, -60, -30),
    "lifted hind": (45, -65, -10, 20),
    "forward": (60, 70, 72, 85),
    "back": (-45, -75, -80, -60),
}
"""Degrees, for the upper segment, the lower, the foot and the toes."""


class Posture(NamedTuple):
    """The ranges of the trunk's rise in degrees, and of how far each leg goes to its shape."""

    chance: float
    rise: tuple[float, float]
    front: tuple[str, ...]
    hind: tuple[str, ...]
    amount: tuple[float, float]


_STRIDE, _RAISED = ("forward", "back", "straight"), ("lifted front", "kneeling")
_PROPPED = ("straight",) * 5 + ("lifted front",)
_FOLDED = ("tucked front",) * 3 + ("kneeling", "forward")
POSTURES = {
    "sit": Posture(0.2, (22, 58), _PROPPED, ("tucked hind",), (0.8, 1.1)),
    "crouch": Posture(0.15, (-10, 10), ("tucked front",), ("tucked hind",), (0.35, 0.8)),
    "lie": Posture(0.2, (-4, 14), _FOLDED, ("tucked hind",) * 5 + ("back",), (0.85, 1.1)),
    "bow": Posture(0.04, (-30, -12), ("tucked front", "forward"), ("straight",), (0.7, 1)),
    "rear": Posture(0.04, (30, 65), _RAISED, ("straight", "lifted hind"), (0.5, 1)),
    "stride": Posture(0.37, (-10, 10), _STRIDE + _RAISED, (*_STRIDE, "lifted hind"), (0, 0.8)),
}


class Anatomy(NamedTuple):
    """Bones by role. Legs are front left, front right, hind left and hind right, from the top."""

    legs: list[np.ndarray]
    neck: np.ndarray
    tail: np.ndarray
    pitches: Float[np.ndarray, " bones"]


def find_anatomy(skeleton: Skeleton, rest: Vertices) -> Anatomy | None:
    """None unless a leg reaches down in each quarter of the body."""
    centres, directions = skeleton.centres(rest), skeleton.directions(rest)
    low, size = rest.min(axis=0), np.ptp(rest, axis=0)
    side = (centres[:, 0] - low[0]) / size[0] - 0.5
    ground = np.flatnonzero((centres[:, 1] < low[1] + 0.25 * size[1]) & (np.abs(side) > 0.04))
    if len(ground) < 4:
        return None
    middle = (centres[ground, 2].min() + centres[ground, 2].max()) / 2
    paths = []
    for front, left in ((True, True), (True, False), (False, True), (False, False)):
        found = ground[((centres[ground, 2] > middle) == front) & ((side[ground] > 0) == left)]
        if not len(found):
            return None
        paths.append(skeleton.below[found].any(axis=0))
    own = [np.flatnonzero(path & (np.sum(paths, axis=0) == 1)) for path in paths]
    # A shoulder bone runs sideways, and is not yet leg.
    legs = [bones[np.cumsum(directions[bones, 1] < -0.6) > 0] for bones in own]
    if min(map(len, legs)) < 2:
        return None
    free = ~np.any(paths, axis=0) & (np.abs(side) < 0.1)

    def towards(sign: int) -> np.ndarray:
        tip = np.where(free, sign * centres[:, 2], -np.inf).argmax()
        return np.flatnonzero(free & (skeleton.below[tip] > 0))

    return Anatomy(legs, towards(1), towards(-1), np.arctan2(directions[:, 2], -directions[:, 1]))


def draw_posture(
    rng: np.random.Generator, skeleton: Skeleton, anatomy: Anatomy, name: str | None = None
) -> Float[np.ndarray, "bones 3"]:
    """Joint angles for `Skeleton.posed` from the rest pose. A turn about x lowers the nose."""
    name = name or rng.choice(list(POSTURES), p=[posture.chance for posture in POSTURES.values()])
    posture, angles = POSTURES[name], np.zeros((len(skeleton.parents), 3))
    rise = np.radians(rng.uniform(*posture.rise))
    angles[0, 0] = -rise
    nod = rng.uniform(0.3, 1.6) if rng.random() < 0.2 else rng.normal(0.7 * rise, 0.3)
    angles[anatomy.neck, :2] += np.array([nod, rng.normal(0, 0.35)]) / max(len(anatomy.neck), 1)
    wag = np.array([rng.normal(0.6 * rise, 0.6), rng.normal(0, 0.7)])
    angles[anatomy.tail, :2] += wag / max(len(anatomy.tail), 1)

    alike = name != "stride" and rng.random() < 0.8
    amount, spread = rng.uniform(*posture.amount), rng.normal(0.05, 0.1)
    for index, bones in enumerate(anatomy.legs):
        if index % 2 == 0 or not alike:
            shape = _LEGS[rng.choice(posture.front if index < 2 else posture.hind)]
            wanted = np.radians(shape + rng.normal(0, 10, 4))[np.minimum(np.arange(16), 3)]
            amount = amount if alike else rng.uniform(*posture.amount)
        change = amount * (wanted[: len(bones)] - anatomy.pitches[bones])
        # Toes that point forward at rest stay as flat as the foot lets them.
        flat = anatomy.pitches[bones] > 0.9
        change = np.where(flat & (wanted[: len(bones)] > -0.6), np.maximum(change, -0.3), change)
        above = skeleton.below[skeleton.parents[bones[0]]] @ angles[:, 0]
        angles[bones, 0] = np.diff(-change + rng.normal(0, 0.07, len(bones)), prepend=above)
        angles[bones[0], 1:] = (-1) ** index * np.array([rng.normal(spread, 0.08), spread / 2])
    return angles
