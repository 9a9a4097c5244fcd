"""Postures to lay over the walker's: captured reaches, and holds that the generator samples."""

import functools
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from jaxgen.rog.body.anatomy import as_array
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import HOLDS, TURNING
from jaxgen.rog.body.skeleton import HANDS, WRISTS
from jaxgen.rog.body.tracks import CHANNELS, UPRIGHT, mirrored
from jaxgen.rog.datasets.readers.poses import world_rotations
from jaxgen.rog.model.shape import GRIP_GAP
from jaxgen.rog.model.trained import Model
from jaxgen.rog.model.walker import REACHES, Walker
from jaxgen.rog.pipeline.animation import Animator, Order
from jaxgen.rog.pipeline.direction.timing import rows_of
from jaxgen.rog.pipeline.prop import Prop
from jaxgen.rog.text.sentences import COMMANDS

Posture = Float[np.ndarray, "69"]

_DRAWS, _SOUND = 4, 0.02  # The most draws of a hold, and the `fault` of one that will do.

BEHIND = 0.08
"""Metres from the track back to the ankles of a person who stands."""


def _of_joints(*joints: int, root: bool = False) -> Posture:
    return np.r_[[root] * 3, np.tile(np.isin(range(TURNING), joints), 3)].astype(float)


LEGS, TRUNK = _of_joints(1, 2, 4, 5, 7, 8, 10, 11), _of_joints(0, 3, 6, 9, 12, 15, root=True)
ARMS = np.array([_of_joints(13, 16, 18, 20), _of_joints(14, 17, 19, 21)])


def reach(walker: Walker, height: float, hand: int) -> tuple[Posture, Float[np.ndarray, "3"]]:
    """The mean captured posture with one hand out at this height, and where that hand then is."""
    table = as_array(walker.statistics.reaches).reshape(-1, len(REACHES)).T
    row = rows_of(table, np.interp([height], REACHES, range(len(REACHES))))[0]
    posture, place = row[:CHANNELS] - BEHIND * np.eye(CHANNELS)[0], row[CHANNELS:] - (BEHIND, 0, 0)
    return (posture, place) if hand else (mirrored(posture[:, None])[:, 0], place * (1, -1, 1))


class Hold(NamedTuple):
    """How a thing is held with two hands, in the frame of the side that the person comes to.

    `taking` is the posture that first grips it, from `distance` away. `bearing` is that in which it
    is moved, with its origin at `carried` from the track.
    """

    grips: Float[np.ndarray, "2 3"]
    palms: Float[np.ndarray, "2 3"]
    taking: Posture
    distance: float
    bearing: Posture
    carried: Float[np.ndarray, "3"]
    fault: float
    """Metres by which it is no sound hold: a hand is off the thing, or they are not level."""


def _posture(motion: Motion, frame: int) -> tuple[Posture, float]:
    """Made level and symmetric below the arms, and the object's distance from its track."""
    joints, turns = motion.joints[frame], Rotation.from_quat(motion.rotations[frame, :TURNING])
    left = turns[0].apply([1, 0, 0])
    level = Rotation.from_euler("z", np.arctan2(-left[0], left[1]))
    rows = turns.as_mrp()
    rows[0] = ((level * Rotation.from_quat(UPRIGHT)).inv() * turns[0]).as_mrp()
    middle = joints[7:9].mean(axis=0) * (1, 1, 0) + level.apply([BEHIND, 0, 0])
    posture = np.r_[level.inv().apply(joints[0] - middle), 4 * rows.T.ravel()]
    even = (posture + mirrored(posture[:, None])[:, 0]) / 2
    distance = np.hypot(*(motion.object_position[frame] - middle)[:2])
    return np.where(ARMS.any(axis=0), posture, even), float(distance)


def hold_in(motion: Motion, prop: Prop, side: int, *, lifts: bool) -> Hold:
    """From a clip that the generator made for this side."""
    surface = prop.surface(side)
    turns = motion.object_rotation @ Rotation.from_euler("z", -surface.yaw).as_matrix()
    hands = (motion.joints[:, HANDS] - motion.object_position[:, None]) @ turns
    gaps, nearest = KDTree(surface.points).query(hands)
    held = np.flatnonzero(gaps.max(axis=1) <= max(HOLDS * 0.6, gaps.max(axis=1).min() + 0.005))
    heights, middle = motion.object_position[held, 2], held[len(held) // 2]
    middle = held[np.abs(heights - 0.9 * heights.max()).argmin()] if lifts else middle
    on = surface.points[nearest[middle]]
    grips = on + (hands[middle] - on) * (GRIP_GAP / np.maximum(gaps[middle], 1e-6))[:, None]
    palms = -world_rotations(motion.rotations[[middle]])[0, WRISTS, :, 1] @ turns[middle]
    (taking, distance), (bearing, ahead) = (_posture(motion, frame) for frame in (held[0], middle))
    carried = np.array([ahead, 0, motion.object_position[middle, 2]])
    uneven = np.abs(grips[0] - grips[1])[[0, 2]].sum() + max(0.1 - grips[0, 1] + grips[1, 1], 0)
    fault = (
        3 * max(gaps[middle].max() - 0.04, 0)
        + max(uneven - 0.1, 0)
        + lifts * max(0.2 - carried[2], 0)
    )
    return Hold(grips, palms, taking, distance, bearing, carried, float(fault))


class Holds:
    """How two hands hold each thing, which is read from clips that the generator draws of it."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @functools.cached_property
    def _animator(self) -> Animator:
        return Animator(self._model, n=1)

    def __call__(self, prop: Prop, side: int, action: str, seed: int) -> Hold:
        """`action` is "lift", "overhead", "push" or "pull"."""
        order, found = Order(COMMANDS[action].format("box"), prop, seed=seed, approach=side), []
        for draw in range(_DRAWS):
            (motion,) = self._animator.motions([order._replace(draw=draw)])
            found.append(hold_in(motion, prop, side, lifts=action in ("lift", "overhead")))
            if found[-1].fault < _SOUND:
                break
        return min(found, key=lambda hold: hold.fault)
