"""With two hands: lift, carry and set down a thing, and push or pull it along the floor."""

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.rog.model.shape import GRIP_GAP
from jaxgen.rog.pipeline.direction.one_hand import Load
from jaxgen.rog.pipeline.direction.postures import ARMS, LEGS, TRUNK, Hold, Holds, Posture
from jaxgen.rog.pipeline.direction.shot import Cues, Mark, Shot, in_track, in_world, level_distances
from jaxgen.rog.pipeline.direction.things import Thing
from jaxgen.rog.pipeline.direction.timing import Curve, facing_along, nearest_turn

HIGHEST = 1.55
"""Metres up to which a person of the usual size sets a thing down by its grips."""

# Metres from the track to the near face of a thing: lifted from the floor, carried, and slid.
_TOES, _BELLY, _STRIDE = 0.17, 0.15, 0.42
_STANDING, _CLEAR, _SLIDING = 0.19, 0.06, 0.55
_CHEST, _OVERHEAD = 1.25, 1.88  # The most metres up to the hands: while they carry, and at all.
_UPRIGHT = np.where(np.arange(len(TRUNK)) == 2, 1, 1 - 0.7 * TRUNK)
_LOW_GRIP = 0.15  # Metres up a tall thing at which it is held overhead.
_RAISED = np.array([0, 0, _CLEAR, 0])
_UPPER = TRUNK + ARMS.sum(axis=0)


def _half_depth(thing: Thing, side: int) -> float:
    return float(thing.prop.surface(side).size[0] / 2)


def _stances(thing: Thing, pose: np.ndarray, side: int, distances: np.ndarray) -> np.ndarray:
    facing = pose[3] - thing.prop.surface(side).yaw
    places = pose[:2] - np.outer(distances, (np.cos(facing), np.sin(facing)))
    return np.column_stack([places, np.full(len(places), facing)])


def _best(shot: Shot, stances: np.ndarray, costs: np.ndarray) -> int:
    costs = costs + 0.1 * shot.ground.distances(shot.place, stances[:, :2])
    costs[shot.ground.clearance(stances[:, :2]) < _STANDING - 0.03] = np.inf
    require(np.isfinite(costs.min()), "there is no room to stand by it, or no free way there")
    return int(costs.argmin())


def _holding(hold: Hold, pose: np.ndarray, posture: Posture, share: np.ndarray) -> Cues:
    """With the thing at `pose` in the track's frame."""
    return {
        "share": share, "posture": share * posture, "grip": np.ones(2), "palms": hold.palms,
        "hands": pose[:3] + hold.grips, "loads": np.array([pose, pose]),
    }  # fmt: skip


def _stooping(shot: Shot, hold: Hold, pose: np.ndarray) -> Cues:
    """The lower the thing, the nearer the posture that took it from the floor."""
    low = np.clip(1 - pose[2] / shot.size / max(hold.carried[2], 0.3), 0, 1)
    return _holding(
        hold, pose, hold.bearing + low * (hold.taking - hold.bearing), _UPPER + low * LEGS
    )


def _take(shot: Shot, thing: Thing, hold: Hold, cues: Cues) -> None:
    shot.now["loads"] = cues["loads"]
    shot.ease(1.3 * shot.rng.uniform(0.9, 1.1), **cues)
    shot.ease(0.2, curl=0.35 * cues["grip"])
    shot.held[:] = [Load(thing, hold.grips)] * 2
    shot.hold = hold


def _let_go(shot: Shot) -> None:
    shot.held[0].thing.pose = in_world(shot.now["curve"], shot.now["loads"][0])
    shot.held[:] = None, None
    shot.ease(0.25, curl=np.zeros(2))
    shot.ease(1.3, **dict.fromkeys(("share", "posture", "grip", "hands", "palms", "leaning"), 0))


def require_free_hands(shot: Shot) -> None:
    require(not any(shot.held), "it takes both hands; put down what is held first")


def _held_low(hold: Hold, points: np.ndarray) -> Hold:
    """By its sides near the floor, so that all of it can go over the head."""
    palms = np.array([[0, -1.0, 0], [0, 1, 0]])
    ideals = (0, 0, _LOW_GRIP) - palms * np.ptp(points[:, 1]) / 2
    costs = np.abs(points[:, None] - ideals) @ (1, 2, 3) + 0.2 * points[:, :1]
    grips = points[costs.argmin(axis=0)] - GRIP_GAP * palms
    return hold._replace(grips=grips, palms=palms, carried=np.r_[hold.carried[:2], _OVERHEAD])


def lift(
    shot: Shot, holds: Holds, thing: Thing, toward: float | None = None, *, overhead: bool = False
) -> None:
    """From the side that has room, and that faces most nearly `toward` where it is to go."""
    require_free_hands(shot)
    sides, more = range(thing.prop.sides), np.linspace(0, 0.3, 7)
    stances = np.vstack(
        [_stances(thing, thing.pose, x, _half_depth(thing, x) + _TOES + 0.05 + more) for x in sides]
    )
    turning = 0 if toward is None else 1 - np.cos(stances[:, 2] - toward)
    best = _best(
        shot,
        stances,
        np.tile(5 * more, len(sides))
        + turning
        + 0.2 * shot.rng.random(len(sides)).repeat(len(more)),
    )
    hold = holds(
        thing.prop, side := best // len(more), "overhead" if overhead else "lift", shot.seed()
    )
    if overhead and hold.grips[:, 2].mean() > 2 * _LOW_GRIP:
        hold = _held_low(hold, thing.prop.surface(side).points)
    shot.go(stances[best, :2], stances[best, 2])
    pose = in_track(shot.now["curve"], thing.pose)
    _take(shot, thing, hold, _stooping(shot, hold, pose))
    grips = hold.grips.mean(axis=0)
    height = min((hold.carried[2] + grips[2]) * shot.size, _OVERHEAD * shot.size) - grips[2]
    ahead = max(hold.carried[0], _half_depth(thing, side) + _BELLY + 0.2 * (height < 0.5))
    carried = np.array([0.2 - grips[0] if overhead else ahead, 0, max(height, 0.15), pose[3]])
    if overhead:  # It passes before the face.
        chest = np.array([ahead + 0.05, 0, (pose[2] + height) / 2 + 0.25, pose[3]])
        shot.ease(1.4, **_holding(hold, chest, hold.bearing, _UPPER / 2))
    elif pose[2] > 0.2 and pose[2] + grips[2] < _CHEST * shot.size:
        carried[2] = max(carried[2], pose[2] + _CLEAR)  # It stays above its surface.
    elif pose[2] > 0.2:
        shot.ease(0.5, **_stooping(shot, hold, pose + _RAISED))
        shot.walk(
            in_world(shot.now["curve"], np.array([-0.6, 0, 0]))[:2], shot.facing, backward=True
        )
    posture = hold.bearing * (_UPRIGHT if overhead else 1)
    shot.ease(1.3, **_holding(hold, carried, posture, _UPPER))
    shot.wait(0.6 * overhead)


def set_down(shot: Shot, place: np.ndarray | None = None, by: np.ndarray | None = None) -> None:
    """With the thing's origin at `place`, after walking `by` some points; or else on the floor."""
    hold, thing, carried = shot.hold, shot.held[0].thing, shot.now["loads"][0]
    box = thing.box(carried)
    near = box[3:5] @ np.abs([np.cos(box[6]), np.sin(box[6])]) + _TOES + 0.05
    if place is not None:
        reach = f"{place[2]:.2f} m is too high to set it down; its grips would be out of reach"
        require(place[2] + hold.grips[:, 2].min() <= HIGHEST * shot.size, reach)
        last = shot.place if by is None or not len(by) else by[-1]
        coming = (
            np.angle((place[:2] - last) @ (1, 1j))
            if np.hypot(*(place[:2] - last)) > 0.05
            else shot.facing
        )
        more, angles = (
            x.ravel() for x in np.meshgrid(np.linspace(0, 0.3, 7), np.arange(-12, 12) * np.pi / 12)
        )
        stances = np.column_stack(
            [
                place[:2]
                - (near + more)[:, None]
                * np.column_stack([np.cos(coming + angles), np.sin(coming + angles)]),
                coming + angles,
            ]
        )
        stance = stances[_best(shot, stances, 5 * more + 0.5 * np.abs(angles))]
        raised = np.r_[carried[:2], max(carried[2], place[2] + _CLEAR), carried[3]]
        arriving = _holding(hold, raised, hold.bearing, _UPPER)
        if by is None:
            shot.go(stance[:2], stance[2], **arriving)
        else:
            shot.walk(np.vstack([by, stance[:2]]), stance[2], **arriving)
    pose = np.r_[[near, 0, 0] if place is None else in_track(shot.now["curve"], place), carried[3]]
    if carried[2] + hold.grips[:, 2].mean() > 1.6 * shot.size:
        chest = np.r_[max(near, pose[0]), 0, max(0.7 * carried[2], pose[2] + _CLEAR), pose[3]]
        shot.ease(1.2, **_holding(hold, chest, hold.bearing, _UPPER / 2))
    if pose[2] > 0.2:
        shot.ease(0.6, **_stooping(shot, hold, pose + _RAISED))
    shot.ease(0.6 if pose[2] > 0.2 else 1.4, **_stooping(shot, hold, pose))
    _let_go(shot)


def _behind(
    shot: Shot, thing: Thing, side: int, line: np.ndarray, pulls: bool, turn: float
) -> Curve:
    """The way of a person who holds one side, while the thing goes along `line` and then turns."""
    leading = facing_along(line, thing.pose[3] - thing.prop.surface(side).yaw, None, backward=pulls)
    # A turn on the spot takes the person round the thing, along an arc.
    first = np.linspace(leading[0], leading[1], 30)
    last = leading[-1] + np.outer(np.linspace(0, turn, 30), (0, 0, 1))
    leading = np.vstack([first, leading[2:], last])
    back = np.array([-_half_depth(thing, side) - _STRIDE * shot.size, 0, 0])
    return np.column_stack([in_world(leading, back)[:, :2], leading[:, 2]])


def slide(
    shot: Shot,
    holds: Holds,
    thing: Thing,
    points: np.ndarray,
    *,
    pulls: bool,
    turn: float,
    hand: int | None,
) -> None:
    """Push or pull a thing's origin through `points`, with one side leading; then `turn` it."""
    require_free_hands(shot)
    line = np.vstack([thing.pose[:2], np.reshape(points, (-1, 2))])
    curves = [_behind(shot, thing, side, line, pulls, turn) for side in range(thing.prop.sides)]
    costs = np.array([np.abs(np.diff(curve[:, 2])).sum() for curve in curves])
    for side, curve in enumerate(curves):
        elsewhere = curve[level_distances(thing.box(), curve[:, :2]) > _STANDING, :2]
        if shot.ground.clearance(elsewhere).min() < _STANDING - 0.05:
            costs[side] = np.inf
    try:
        side = _best(
            shot, np.array([x[0] for x in curves]), costs + 0.1 * shot.rng.random(len(costs))
        )
    except InputError:
        raise InputError(
            f"there is no room for a person to {'pull' if pulls else 'push'} it that way"
        ) from None
    curve, hold = curves[side], holds(thing.prop, side, "pull" if pulls else "push", shot.seed())
    shot.go(curve[0, :2], curve[0, 2])
    curve[:, 2] += nearest_turn(curve[0, 2], shot.facing) - curve[0, 2]
    pose = in_track(shot.now["curve"], thing.pose)
    curve += np.linspace(1, 0, len(curve))[:, None] * (shot.now["curve"] - curve[0])
    posture = hold.bearing * np.r_[0, 0, 1, np.ones(len(hold.bearing) - 3)]
    posture[2] = max(posture[2], 0.82)
    used = np.ones(2) if hand is None else np.eye(2)[hand]
    cues = _holding(hold, pose, posture, TRUNK + used @ ARMS) | {"leaning": 1, "grip": used}
    _take(
        shot, thing, hold, cues | {name: used[:, None] * cues[name] for name in ("hands", "palms")}
    )
    start = shot.frames
    shot.surround_without(thing.box())
    shot.follow(curve, min(shot.pace, _SLIDING))
    shot.wait(0.4)
    shot.moving.append(Mark(start, thing.box(shot.values(thing.name)[start:])[:, None]))
    _let_go(shot)
