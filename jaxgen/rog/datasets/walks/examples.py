"""Windows of captures for the walker, and the statistics that it keeps of them."""

import collections
from collections.abc import Sequence

import jax
import numpy as np

from jaxgen.errors import require
from jaxgen.geometry.kinematics import kinematics
from jaxgen.geometry.rotations import from_turn, multiply
from jaxgen.geometry.transforms import matrix_from_quaternion
from jaxgen.rog.body.anatomy import Anatomy, numbers
from jaxgen.rog.body.motion import Capture
from jaxgen.rog.body.poses import TURNING
from jaxgen.rog.body.skeleton import FPS, PARENTS
from jaxgen.rog.body.tracks import STYLES, UPRIGHT, Track, mirrored
from jaxgen.rog.datasets.walks.strolls import corrections, stroll_of
from jaxgen.rog.model.classifier import Lexicon
from jaxgen.rog.model.walker import REACHES, WalkerStatistics
from jaxgen.rog.model.walker_task import WINDOW, Stroll

_PACES = (0.75, 1, 1, 1, 1.15)  # Times the captured speed.
_SITTING, _BUSY, _IDLE = 8, 0.15, 0.4  # A window's weight, beside 1 for walking.
_LEFT = np.array([1, -1, 1], np.float32)[:, None]


def _mirror(stroll: Stroll) -> Stroll:
    place, facing, swing, *rest = stroll.track
    track = Track(place * _LEFT[:2], -facing, swing[::-1], *rest)
    feet = stroll.feet[:, [1, 0, 3, 2]] * _LEFT[..., None]
    return Stroll(mirrored(stroll.postures), track, feet, stroll.mask)


def strolls_of(captures: Sequence[Capture], anatomy: Anatomy) -> list[Stroll]:
    """Each capture, and its mirror image."""
    subjects = collections.defaultdict(list)
    for capture in (capture for capture in captures if len(capture.motion.joints) >= FPS // 2):
        subjects[capture.subject].append(capture.motion)
    strolls = [
        jax.tree.map(
            lambda x: x if x.dtype == bool else x.astype("f4"),
            stroll_of(motion, turns, anatomy.rest.T),
        )
        for motions in subjects.values()
        for turns in [corrections(motions)]
        for motion in motions
    ]
    return [*strolls, *map(_mirror, strolls)]


def _manner(stroll: Stroll) -> np.ndarray:
    """How the upper body is held and how much it swings, alike for a clip and its mirror image."""
    weights = 1e-6 + (1 - stroll.track.busy) * (1 - stroll.track.seated)
    both = np.hstack([stroll.postures, mirrored(stroll.postures)])[3:].reshape(3, TURNING, -1)
    upper, weights = both[:, [3, 9, 12, 13, 15, 16, 18]].reshape(21, -1), np.tile(weights, 2)
    mean = np.average(upper, axis=1, weights=weights)
    return np.r_[mean, np.sqrt(np.average((upper - mean[:, None]) ** 2, axis=1, weights=weights))]


def with_styles(train: list[Stroll], others: list[Stroll]) -> tuple[list[Stroll], list[Stroll]]:
    """A style is a clip's manner, on the principal axes of those in `train`."""
    manners = np.array(list(map(_manner, train)))
    spreads, axes = np.linalg.svd(manners - manners.mean(axis=0))[1:]
    axes = axes[:STYLES] * len(train) ** 0.5 / (np.resize(spreads, STYLES)[:, None] + 1e-3)

    def styled(stroll: Stroll) -> Stroll:
        style = np.float32(axes @ (_manner(stroll) - manners.mean(axis=0))).clip(-4, 4)
        return stroll._replace(
            track=stroll.track._replace(style=stroll.track.style + style[:, None])
        )

    return list(map(styled, train)), list(map(styled, others))


def _reaches(whole: Stroll, anatomy: Anatomy) -> np.ndarray:
    """The mean of the standing postures in which the right hand is out at each height."""
    track = whole.track
    postures = whole.postures[:, ~track.swing.any(axis=0) & (track.seated == 0)][:, ::3]
    local = from_turn(np.pad(postures[3:].reshape(3, TURNING, -1), ((0, 0), (0, 2), (0, 0))))
    local[:, 0] = multiply(UPRIGHT[:, None], local[:, 0])
    joints = (
        kinematics(PARENTS, matrix_from_quaternion(local.T), anatomy.rest.T)[0]
        + postures[:3].T[:, None]
    )
    middle = joints[:, 7:9].mean(axis=1) * (1, 1, 0)
    hands, feet = joints[:, 22:] - middle[:, None], joints[:, 7] - joints[:, 8]
    (ahead, left, up), table = hands[:, 1].T, np.vstack([postures, hands[:, 1].T])
    table[:3] -= middle.T
    reaching = (ahead > 0.3) & (ahead > hands[:, 0, 0] - 0.03) & (np.abs(left + 0.1) < 0.3)
    reaching &= (
        (np.abs(feet[:, 0]) < 0.25) & (feet[:, 1] < 0.5) & (joints[:, 4:6, 2].min(axis=1) > 0.2)
    )
    weights = np.exp(-np.square((up - REACHES[:, None]) / 0.1)) * (reaching + 1e-6) + 1e-30
    return table @ (weights / weights.sum(axis=1, keepdims=True)).T


class Windows:
    """A `Table` of windows at random paces, in which sitting down is common and gesturing rare."""

    def __init__(self, strolls: Sequence[Stroll], stride: int) -> None:
        require(bool(strolls), "the data set has no clip of half a second or more")
        self.whole = jax.tree.map(lambda *rows: np.concatenate(rows, axis=-1), *strolls)
        lengths = np.array([len(stroll.mask) for stroll in strolls])
        self._stops, self._stride = np.cumsum(lengths).repeat(lengths), stride
        self._starts, track = self._stops - lengths.repeat(lengths), self.whole.track
        usual = np.where(track.swing.any(axis=0), 1, _IDLE) * (1 - (1 - _BUSY) * track.busy)
        weights = np.where(
            (track.seated > 0.05) & (track.seated < 0.9), _SITTING * (1.2 - track.busy), usual
        )
        self._middles = np.searchsorted(np.cumsum(weights), np.arange(weights.sum() - 1))

    def __len__(self) -> int:
        return len(self._middles)

    def take(self, indices: np.ndarray) -> Stroll:
        middles, steps = (
            self._middles[indices],
            self._stride * np.take(_PACES, indices, mode="wrap"),
        )
        starts, stops = self._starts[middles], self._stops[middles] - 1
        first = np.maximum(np.minimum(middles - WINDOW / 2 * steps, stops - WINDOW * steps), starts)
        times = first[:, None] + steps[:, None] * np.arange(WINDOW)
        mask, times = times <= stops[:, None], np.minimum(times, stops[:, None])
        low, share = times.astype(int), np.float32(times % 1)

        def between(rows: np.ndarray) -> np.ndarray:
            mixed = rows[..., low] * (1 - share) + rows[..., np.ceil(times).astype(int)] * share
            return np.moveaxis(mixed, -2, 0)

        postures, track, feet = jax.tree.map(between, self.whole[:3])
        swing = np.moveaxis(self.whole.track.swing[:, times.round().astype(int)], 1, 0)
        return Stroll(postures, track._replace(swing=swing), feet, mask)

    def statistics(self, source: str, anatomy: Anatomy, lexicon: Lexicon) -> WalkerStatistics:
        postures = self.whole.postures[:, self._middles[::5]]
        floor = np.repeat(
            [0.02, 0.08], [3, 3 * TURNING]
        )  # A joint that hardly turns matters little.
        spread, reaches = np.maximum(postures.std(axis=1), floor), _reaches(self.whole, anatomy)
        return WalkerStatistics(
            source,
            anatomy,
            numbers(postures.mean(axis=1)),
            numbers(spread),
            numbers(reaches),
            lexicon,
        )
