"""With one hand: pick up and put down small things, and work doors, drawers and lids."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from jaxgen.errors import require
from jaxgen.mesh.parts import unit
from jaxgen.rog.body.tracks import outward
from jaxgen.rog.model.walker import Walker
from jaxgen.rog.pipeline.direction.postures import ARMS, LEGS, TRUNK, reach
from jaxgen.rog.pipeline.direction.shot import (
    Cues,
    Mark,
    Shot,
    eased,
    in_track,
    in_world,
    level_distances,
)
from jaxgen.rog.pipeline.direction.things import Thing, Travel
from jaxgen.rog.pipeline.direction.timing import nearest_turn, rows_of

HIGHEST = 1.85
"""Metres up to which a person of the usual size reaches."""

_STANDING, _OFF_PART = 0.19, 0.24  # The least metres from the pelvis to furniture, and to a door.
_CARRIED = np.array([0.23, -0.17, 1.0])  # The right hand, while it carries.
_HIPS, _HANGING = 0.27, 0.83  # From the track to what hangs beside the legs, and up to its hand.
_BELLY = 0.14  # From the track to the near side of what is carried.
_GAP, _LIFT = 0.025, 0.06  # From a hand's joint to what it holds; and how far that is first raised.


class Load(NamedTuple):
    """`grip` is from the thing to the hand, in the track's frame."""

    thing: Thing
    grip: np.ndarray


def _farthest(height: float, size: float) -> float:
    """Metres from the track to a hand that is stretched out at a height, with the trunk leaning."""
    heights, reaches = (0, 0.5, 0.8, 1.4, HIGHEST), (0.62, 0.75, 0.85, 0.7, 0.3)
    return size * float(np.interp(height / size, heights, reaches))


def _half_extents(thing: Thing, yaw: float) -> np.ndarray:
    box = thing.box(np.array([0, 0, 0, yaw]))
    return np.abs(outward(box[6], np.diag(box[3:5]))).sum(axis=1)


def _with(rows: np.ndarray, hand: int, row: object) -> np.ndarray:
    rows = np.array(rows)
    rows[hand] = row
    return rows


def _reaching(shot: Shot, walker: Walker, hand: int, place: np.ndarray, palm: np.ndarray) -> Cues:
    """The cues that put a hand at a place of the track's frame. The farther, the more the body."""
    height, ahead = place[2] / shot.size, np.hypot(*place[:2]) / shot.size
    posture, usual = reach(walker, height, hand)
    body = np.clip(np.interp(height, (0.65, 1.0), (1, 0.3)) + 2 * max(ahead - usual[0], 0), 0, 1)
    idle = shot.held[1 - hand] is None
    own = body * (TRUNK + LEGS + idle * ARMS[1 - hand] * (height < 0.7)) + ARMS[hand]
    kept = ARMS[1 - hand] * (not idle)
    now = shot.now
    return {
        "share": own + kept * now["share"], "posture": own * posture + kept * now["posture"],
        "grip": _with(now["grip"], hand, 1), "hands": _with(now["hands"], hand, place),
        "palms": _with(now["palms"], hand, palm),
    }  # fmt: skip


def _upright(shot: Shot, walker: Walker, hand: int) -> Cues:
    """Standing, with this hand hanging, or before the body if it holds something."""
    now, kept, load = shot.now, ARMS[1 - hand] * (shot.held[1 - hand] is not None), shot.held[hand]
    cues = {"share": kept * now["share"], "posture": kept * now["posture"]}
    if load is None:
        return cues | {
            name: _with(now[name], hand, 0) for name in ("grip", "hands", "palms", "curl")
        }
    place = shot.size * _CARRIED * (1, 2 * hand - 1, 1)
    yaw = now["loads"][hand, 3]
    if load.thing.is_handy:
        place[0] = max(place[0], _BELLY + _half_extents(load.thing, yaw)[0] + load.grip[0])
        cues["posture"] += ARMS[hand] * reach(walker, 0.95, hand)[0]
    else:  # It hangs beside the legs.
        depth, width = load.thing.prop.size[:2]
        square = load.thing.prop.surface(0).yaw + np.pi / 2 * (width > depth)
        yaw += (turn := (square - yaw + np.pi / 2) % np.pi - np.pi / 2)
        shot.held[hand] = load = load._replace(grip=outward(turn, load.grip))
        aside = _HIPS * shot.size + min(depth, width) / 2
        height = max(_HANGING * shot.size, load.grip[2] + _LIFT)
        place = np.array([0.08, load.grip[1] + aside * (1 - 2 * hand), height])
        cues["posture"] += ARMS[hand] * reach(walker, 0.3, hand)[0] / 2
    cues["share"] += ARMS[hand]
    pose = np.r_[place - load.grip, yaw]
    return cues | {
        "hands": _with(now["hands"], hand, place),
        "loads": _with(now["loads"], hand, pose),
    }


def free_hand(shot: Shot, wanted: int | None) -> int:
    """0 for the left hand, and 1 for the right."""
    free = [hand for hand in ((1, 0) if wanted is None else (wanted,)) if shot.held[hand] is None]
    full = "no hand is free" if wanted is None else "that hand is full"
    require(bool(free), f"{full}; put down what is held first")
    return free[0]


def stance_for(
    shot: Shot, walker: Walker, point: np.ndarray, hand: int, least: float = 0.25
) -> tuple[float, np.ndarray]:
    """The cost of the best place from which to reach a point, and that place with its facing."""
    usual = shot.size * reach(walker, point[2] / shot.size, hand)[1]
    radii, angles = np.meshgrid(
        np.linspace(least, max(_farthest(point[2], shot.size), least), 12),
        np.arange(48) * np.pi / 24,
    )
    places = point[:2] - radii[..., None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    gaps = shot.ground.clearance(places)
    costs = 0.15 * shot.ground.distances(shot.place, places) + 4 * np.abs(
        radii - max(np.hypot(*usual[:2]), 0.5 * shot.size * (point[2] > 1.15))
    )
    costs += 10 * np.maximum(np.interp(point[2], (0.5, 0.8), (0.42, 0.27)) - gaps, 0)
    costs[(gaps < _STANDING) | (point[2] > HIGHEST * shot.size) | ~shot.can_see(places, point)] = (
        np.inf
    )
    best = np.unravel_index(costs.argmin(), costs.shape)
    return float(costs[best]), np.r_[places[best], angles[best] - np.arctan2(usual[1], radii[best])]


def _go_to_reach(
    shot: Shot,
    walker: Walker,
    point: np.ndarray,
    hand: int,
    least: float = 0.25,
    by: np.ndarray | None = None,
) -> None:
    """Along the points `by`, if there are any."""
    here = shot.now
    shot.now = here if by is None else here | {"curve": np.r_[by[-1], 0]}
    cost, stance = stance_for(shot, walker, point, hand, least)
    shot.now = here
    require(
        np.isfinite(cost), f"it is out of reach, {point[2]:.2f} m high, from wherever one can stand"
    )
    if by is None:
        shot.go(stance[:2], stance[2])
    else:
        shot.walk(np.vstack([by, stance[:2]]), stance[2])


def _seconds(shot: Shot, place: np.ndarray) -> float:
    return float(
        np.interp(place[2] / shot.size, (0.1, 0.9), (1.35, 0.85)) * shot.rng.uniform(0.9, 1.1)
    )


def _grip_on(thing: Thing, pose: np.ndarray, hand: int) -> tuple[np.ndarray, np.ndarray]:
    """From the thing to the hand, and the palm's normal: at its side, or on top if it is flat."""
    surface = thing.prop.surface(0)
    points = outward(pose[3] - surface.yaw, surface.points[::20].T).T
    (low, high), side = (points.min(axis=0), points.max(axis=0)), 1 - 2 * hand
    flat = high[2] < 0.06
    if not thing.is_small:
        top = min(high[2], 1.0)
        palm = np.array([0, -0.5 * side, -1] if top == high[2] else [0, -side, 0])
        costs = np.abs(points - (0, side * 0.02, top)) @ (1, 1, 4)
        return points[costs.argmin()] - _GAP * unit(palm), unit(palm)
    palm = np.array([0.1, 0, -1] if flat else [0.4, -side, 0])
    ideal = (low[0] + 0.03, 0, 0.2) if flat else (low[0] / 2, side * 0.3, max(high[2] / 2, 0.045))
    return points[np.linalg.norm(points - ideal, axis=1).argmin()] - _GAP * unit(palm), unit(palm)


def pick_up(shot: Shot, walker: Walker, thing: Thing, hand: int | None = None) -> None:
    hand = free_hand(shot, hand)
    held_at = _grip_on(thing, thing.pose, hand)[0] * (1 if not thing.is_small else (0, 0, 1))
    _go_to_reach(shot, walker, thing.pose[:3] + held_at, hand)
    pose = in_track(shot.now["curve"], thing.pose)
    grip, palm = _grip_on(thing, pose, hand)
    shot.ease(_seconds(shot, pose), **_reaching(shot, walker, hand, pose[:3] + grip, palm))
    shot.ease(0.25, curl=_with(shot.now["curl"], hand, 0.6 if palm[2] < -0.5 else 0.85))
    shot.now["loads"], shot.held[hand] = _with(shot.now["loads"], hand, pose), Load(thing, grip)
    _carry(shot, _seconds(shot, pose) * 1.15, hand, _upright(shot, walker, hand))


def _carry(shot: Shot, seconds: float, hand: int, targets: Cues) -> None:
    """Between a surface and the body, along an arc that clears the surface's edge."""
    shares = eased(count := round(30 * seconds))
    cues, (start, end) = (
        shot.easing(shares, targets),
        (x["loads"][hand, 2] for x in (shot.now, targets)),
    )
    over = np.sin(np.pi * shares) * (
        _LIFT + 0.3 * abs(end - start) * (max(start, end) > shot.size * 0.9)
    )
    for name in ("hands", "loads"):
        cues[name][:, hand, 2] += over
    shot.add(count, **cues)


def raise_up(shot: Shot, walker: Walker, hand: int) -> None:
    """Hold the thing over the head for a moment."""
    now, place = shot.now, shot.size * np.array([0.22, 0.3 * (1 - 2 * hand), HIGHEST])
    loads = _with(now["loads"], hand, np.r_[place - shot.held[hand].grip, now["loads"][hand, 3]])
    shot.ease(1.3, **_reaching(shot, walker, hand, place, now["palms"][hand]), loads=loads)
    shot.wait(0.8)


def put_down(
    shot: Shot, walker: Walker, hand: int, place: np.ndarray | None, by: np.ndarray | None = None
) -> None:
    """With the thing's origin at `place`, or else on the floor by the person."""
    load, now = shot.held[hand], shot.now
    if place is None:
        beside = (
            shot.size * reach(walker, 0, hand)[1] if load.thing.is_handy else now["loads"][hand, :3]
        )
        place = in_world(now["curve"], beside * (1, 1, 0))
    else:
        least = max(0.25, _STANDING + _half_extents(load.thing, now["loads"][hand, 3])[0])
        _go_to_reach(shot, walker, np.add(place, (0, 0, load.grip[2])), hand, least, by)
    pose = np.r_[in_track(shot.now["curve"], place), now["loads"][hand, 3]]
    cues = _reaching(shot, walker, hand, pose[:3] + load.grip, now["palms"][hand])
    _carry(
        shot, _seconds(shot, pose) * 1.15, hand, cues | {"loads": _with(now["loads"], hand, pose)}
    )
    load.thing.pose, shot.held[hand] = in_world(shot.now["curve"], pose), None
    shot.ease(0.25, curl=_with(now["curl"], hand, 0))
    shot.ease(_seconds(shot, pose), **_upright(shot, walker, hand))


def stances_along(shot: Shot, travel: Travel) -> tuple[float, np.ndarray]:
    """The cost of the best straight way to step while a part moves, and that way's two ends.

    The handle stays within reach and ahead, and the body stays clear of the part.
    """
    stages = np.linspace(0, len(travel.values) - 1, 6)
    handle, away, boxes = (rows_of(rows, stages) for rows in travel[2:])
    grid = np.moveaxis(np.mgrid[-13:14, -13:14], 0, -1).reshape(-1, 2) * 0.07

    def costs(places: np.ndarray, stage: int) -> np.ndarray:
        offsets, height = places - handle[stage, :2], handle[stage, 2]
        radii, most = np.linalg.norm(offsets, axis=-1), _farthest(height, shot.size)
        low = np.interp(height, (0.5, 0.85), (0.17, 0))  # Knees and head come forward.
        gaps = np.minimum(
            level_distances(boxes[stage], places) - _OFF_PART,
            shot.ground.clearance(places) - _STANDING,
        )
        behind = np.maximum(-offsets @ away[stage, :2] / (radii + 1e-6) - 0.2, 0)
        cost = 3 * np.abs(radii - 0.7 * most) + 8 * np.maximum(low + 0.06 - gaps, 0) + 3 * behind
        return np.where(
            (gaps >= 0) & (radii <= most) & (height <= HIGHEST * shot.size), cost, np.inf
        )

    ends = []
    for stage in (0, 5):
        places = handle[stage, :2] + grid
        own = costs(places, stage) + 0.05 * shot.ground.distances(shot.place, places)
        own[~shot.can_see(places, handle[stage])] = np.inf
        ends.append((places[np.isfinite(own)], own[np.isfinite(own)]))
    (starts, first), (stops, last) = ends
    if not (len(first) and len(last)):
        return np.inf, np.zeros((2, 2))
    ways = stops - starts[:, None]
    total = (
        first[:, None]
        + last
        + np.interp(handle[:, 2].min(), (0.5, 0.9), (12, 2)) * np.linalg.norm(ways, axis=-1)
    )
    rows, columns = np.unravel_index(np.argsort(total, axis=None)[:3000], total.shape)
    total = (
        total[rows, columns]
        + sum(costs(starts[rows] + i / 5 * ways[rows, columns], i) for i in range(1, 5)) / 2
    )
    return float(total.min()), np.array(
        [starts[rows[total.argmin()]], stops[columns[total.argmin()]]]
    )


def work(shot: Shot, walker: Walker, travel: Travel, hand: int | None = None) -> None:
    """Take a part by its handle from the first stage of its `travel` to the last."""
    cost, (start, stop) = stances_along(shot, travel)
    require(
        np.isfinite(cost), "its handle is out of reach, or there is no room to stand clear of it"
    )
    count = len(travel.values)
    places = start + np.linspace(0, 1, count)[:, None] * (stop - start)
    toward = np.unwrap(np.angle((travel.handle[:, :2] - places) @ (1, 1j)))
    swings_right = toward[-1] < toward[0] - 0.2
    hand = (
        free_hand(shot, hand)
        if hand is not None or any(shot.held)
        else int(swings_right or toward[-1] < toward[0] + 0.2)
    )
    # The body turns only as far as the arm can't.
    spare = min(np.ptp(toward), 0.9) / max(np.ptp(toward), 1e-6)
    facings = toward - spare * (toward - toward.mean()) + (0.2 if hand else -0.2)
    shot.go(start, facings[0])
    facings = facings + nearest_turn(facings[0], shot.facing) - facings[0]
    curve = np.column_stack([places, facings]) + shot.now["curve"] - np.r_[start, facings[0]]
    hands = in_track(curve, travel.handle + _GAP * travel.outward)
    palms = unit(-outward(-curve[:, 2], travel.outward.T).T + (0, 0.7 * (2 * hand - 1), -0.3))
    rows = [_reaching(shot, walker, hand, *pair) for pair in zip(hands, palms, strict=True)]
    shot.ease(_seconds(shot, hands[0]), **rows[0])
    shot.ease(0.25, curl=_with(shot.now["curl"], hand, 1))
    length = np.linalg.norm(np.diff(travel.handle, axis=0), axis=1).sum()
    seconds = max(0.9 + 1.3 * length, 0.8 + 3.2 * np.linalg.norm(stop - start))
    stages = (count - 1) * eased(round(30 * seconds))
    cues = {
        name: ndimage.gaussian_filter1d(
            rows_of(np.array([row[name] for row in rows]), stages), 1.5, 0, mode="nearest"
        )
        for name in ("share", "posture")
    }
    cues |= {
        name: rows_of(np.array([row[name] for row in rows]), stages) for name in ("hands", "palms")
    }
    shot.mark(
        travel.name, shot.frames, np.r_[travel.values[:1], rows_of(travel.values, stages[1:])]
    )
    shot.surround_without(travel.boxes[0])
    shot.moving.append(Mark(shot.frames, rows_of(travel.boxes, stages)[:, None]))
    shot.add(len(stages), curve=rows_of(curve, stages), **cues)
    shot.surround(np.vstack([shot.obstacles[-1].values, travel.boxes[-1]]))
    shot.ease(0.25, curl=_with(shot.now["curl"], hand, 0))
    shot.ease(_seconds(shot, hands[-1]), **_upright(shot, walker, hand))
