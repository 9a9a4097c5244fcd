"""The walker's postures with a shot's own laid over them, and the aims that they are fitted to."""

from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from jaxgen.geometry.kinematics import kinematics
from jaxgen.geometry.rotations import from_turn
from jaxgen.geometry.transforms import matrix_from_quaternion
from jaxgen.mesh.parts import unit
from jaxgen.rog.body.footing import locked
from jaxgen.rog.body.poses import FEET, TOE_HEIGHT, TURNING, Poses
from jaxgen.rog.body.skeleton import HANDS, JOINTS, OFFSETS, PARENTS
from jaxgen.rog.body.tracks import outward, poses_on
from jaxgen.rog.pipeline.direction.shot import Cues, Shot, in_track, in_world, level_distances
from jaxgen.rog.refine.directed import BOXES, Aims
from jaxgen.rog.sample import Stage

_NOWHERE = np.array([0, 0, -50, 0, 0, 0, 0, 0], np.float32)
_THICK = 0.15  # Metres that are added to half of a wall.


def local_rotations(poses: Poses) -> np.ndarray:
    local = np.tile([0.0, 0, 0, 1], (poses.root.shape[1], JOINTS, 1))
    local[:, 0], local[:, 1:TURNING] = unit(np.asarray(poses.heading).T), from_turn(poses.bends).T
    return local


def joints_of(poses: Poses, offsets: np.ndarray) -> np.ndarray:
    return (
        poses.root.T[:, None]
        + kinematics(PARENTS, matrix_from_quaternion(local_rotations(poses)), offsets)[0]
    )


def _standing_height(offsets: np.ndarray) -> float:
    return float(-offsets[[1, 4, 7, 10], 1].sum())


def nearest_boxes(shot: Shot, places: np.ndarray) -> np.ndarray:
    """(8, boxes, frames): those nearest the person in each frame."""
    boxes = np.tile(_NOWHERE, (shot.frames, BOXES, 1))
    stops = [mark.start for mark in shot.obstacles[1:]] + [shot.frames]
    for (start, still), stop in zip(shot.obstacles, stops, strict=True):
        still = still[still[:, 2] - still[:, 5] < 2]
        order = np.argsort(level_distances(still, places[start:stop, None]), axis=1)[:, : BOXES - 1]
        boxes[start:stop, : order.shape[1]] = still[order]
    for start, moving in shot.moving:
        boxes[start : start + len(moving), -1:] = moving
    # A wall is made thick behind the side that the person is on, so that nothing is pushed through.
    along, across = outward(-boxes[..., 6], np.moveaxis(places[:, None] - boxes[..., :2], -1, 0))
    more = (
        _THICK
        * boxes[..., 7]
        * (np.abs(along) < boxes[..., 3] + 0.1)
        * (np.abs(across) > boxes[..., 4] + 0.08)
    )
    boxes[..., :2] -= np.moveaxis(
        outward(boxes[..., 6], np.array([0 * more, more * np.sign(across)])), 0, -1
    )
    boxes[..., 4] += more
    return boxes.T


def _overlaid(postures: np.ndarray, cues: Cues, size: float) -> np.ndarray:
    """Legs that keep the walker's steps make up for what the overlay does to the pelvis."""
    share, over = (
        cues["share"].T,
        cues["posture"].T * np.r_[[size] * 3, np.ones(3 * TURNING)][:, None],
    )
    mixed = postures * (1 - share) + over
    own, pitch = 1 - share[4], mixed[3:25]
    knees = np.sqrt(0.3**2 + 10 * np.maximum(postures[2] - mixed[2], 0) / size) - 0.3
    pitch[1:3] -= own * (mixed[3] - postures[3] + knees / 2)
    pitch[4:6] += own * knees
    pitch[7:9] -= own * knees / 2
    return mixed


class Draft(NamedTuple):
    """What is fitted, about the place where the shot starts. Time is last."""

    start: Poses
    aims: Aims


def draft_of(
    shot: Shot, cues: Cues, swing: np.ndarray, postures: np.ndarray, stage: Stage
) -> Draft:
    curve, size, offsets = cues["curve"], shot.size, shot.offsets
    postures[:3] *= size
    postures[2] += (_standing_height(offsets) - size * _standing_height(np.array(OFFSETS))) * (
        1 - cues["seated"]
    )
    feet = joints_of(poses_on(curve.T[:2], curve[:, 2], postures), offsets)[:, FEET].T
    feet = locked(feet, swing == 0, TOE_HEIGHT)
    feet[2] += np.tile(
        np.maximum(TOE_HEIGHT + 0.025 * np.sin(np.pi * swing) - feet[2, 2:], 0), (2, 1)
    )
    settled = np.clip(cues["seated"] * 2 - 1, 0, 1) ** 2
    postures[:3] += settled * (np.array([0 * settled, 0 * settled, cues["seat"]]) - postures[:3])
    start = poses_on(curve.T[:2], curve[:, 2], _overlaid(postures, cues, size))
    start = start._replace(
        object_position=stage.object_position, object_rotation=stage.object_rotation
    )

    grip, frames = cues["grip"][..., None], curve[:, None]
    hands = in_track(frames, joints_of(start, offsets)[:, HANDS]) * (1 - grip) + cues["hands"]
    hands += np.sin(np.pi * grip) * (0.06 * np.array([-0.5, 0, 1]) - 0.04 * unit(cues["palms"]))
    palms = outward(curve[:, 2], unit(cues["palms"]).T)
    bent = np.maximum(cues["share"][:, 0], cues["grip"].max(axis=1) / 2)
    firm = np.where(settled > 0, 0.04 - 0.034 * settled, 0.04 + 0.08 * bent)
    moving = ndimage.gaussian_filter1d(1.0 * ndimage.maximum_filter1d(swing.any(axis=0), 15), 5)
    balanced = (1 - np.minimum(8 * cues["seated"], 1)) * (1 - cues["leaning"]) * (1 - moving)
    aims = feet, swing == 0, in_world(frames, hands).T, palms, cues["grip"].T, firm, balanced
    return Draft(start, Aims(*aims, stage.boxes))


def shifted(draft: Draft, by: Any) -> Draft:
    """Moved along the floor. The solver's torques are about the origin, so it must be near."""
    start, aims, shift = *draft, np.array([*by, 0], "f4")[:, None]
    start = start._replace(root=start.root + shift, object_position=start.object_position + shift)
    boxes = aims.boxes + np.pad(shift, ((0, 5), (0, 0)))[..., None]
    return Draft(
        start,
        aims._replace(
            feet=aims.feet + shift[..., None], hands=aims.hands + shift[..., None], boxes=boxes
        ),
    )
