"""A two-handed capture without its object, and edits that change its length at a human pace."""

import numpy as np
from scipy import interpolate, ndimage, spatial
from scipy.spatial.transform import Rotation

from jaxgen.rog.body.poses import TURNING
from jaxgen.rog.body.skeleton import FPS, HANDS
from jaxgen.rog.datasets.generation.measured import Measured, facing, turns_of

# A track's columns. The grip is midway between the hands, and its frame is level and turns with
# the object. All but STEP are in that frame, so any two rows can be joined.
STEP = slice(0, 3)  # The frame's own motion to the next row: forward, left and yaw.
HEIGHT, PITCH, HELD = 3, 4, 5
PLANTED, FEET, HEADING, BENDS = slice(6, 8), slice(8, 20), slice(20, 24), slice(24, 87)

_SEAM_FRAMES, _SHORTEST_LOOP, _MOST_LOOPS = 9, 24, 4
_PACE_COST = 8.0  # Of the squared log of a change of pace, against a seam's squared mismatch.
_CIRCLING_COST = 0.3  # Of each squared radian that repeats add, so that few clips walk in circles.
_WEIGHTS = np.concatenate([[25, 25, 8, 4, 1, 0], [0.3] * 2, [2.5] * 12, [3] * 4, [0.5] * 63])

Track = np.ndarray


def spun(vectors: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Rows of xy, or of xyz, each turned about z by its angle."""
    turned, angles = vectors.copy(), angles.reshape(-1, *[1] * (vectors.ndim - 2))
    flat = (vectors[..., 0] + 1j * vectors[..., 1]) * np.exp(1j * angles)
    turned[..., 0], turned[..., 1] = flat.real, flat.imag
    return turned


def steps_along(path: np.ndarray) -> np.ndarray:
    """The STEP columns of a path of x, y and yaw."""
    return spun(np.diff(path, axis=0, append=path[-1:]), -path[:, 2])


def path_of(track: Track) -> np.ndarray:
    """The grip's x, y and yaw, from zero."""
    yaw = np.cumsum(track[:, 2]) - track[:, 2]
    moves = spun(track[:, STEP], yaw)
    return np.cumsum(moves, axis=0) - moves


def hold_of(track: Track) -> tuple[int, int]:
    frames = np.flatnonzero(track[:, HELD] > 0.5)
    return int(frames[0]), int(frames[-1])


def track_of(clip: Measured) -> Track | None:
    """None unless both hands hold throughout, and the clip begins and ends at rest on the floor."""
    first, last = clip.hold
    frames = len(clip.position)
    both = clip.holding[first : last + 1].all(axis=1).mean()
    if both < 0.85 or first < 4 or last > frames - 8 or last - first < FPS:
        return None
    held = np.clip(np.arange(frames), first, last)
    rotation = clip.rotation[held]
    grip = rotation.apply(np.median(clip.hands[first:last].mean(axis=1), axis=0))
    grip += clip.position[held]
    hips = Rotation.from_euler("z", facing(clip.motion)[:, None]).apply([0, 1, 0])
    left = rotation.inv().apply(hips)[first:last].mean(axis=0) * [1, 1, 0]
    left /= np.linalg.norm(left)
    x, y, _ = rotation.apply(left).T
    yaw = np.unwrap(np.arctan2(-x, y))
    up = spun(rotation.apply([0, 0, 1]), -yaw)
    pitch = np.unwrap(np.arctan2(up[:, 0], up[:, 2]))

    pelvis = Rotation.from_quat(clip.motion.rotations[:, 0])
    heading = Rotation.from_euler("z", -yaw[:, None]) * pelvis
    quaternions = heading.as_quat()
    quaternions *= np.where(quaternions.sum(axis=1, keepdims=True) < 0, -1, 1)
    steps = steps_along(np.column_stack([grip[:, :2], yaw]))
    hands = clip.motion.joints[held, HANDS, 2].mean(axis=1), pitch, held == np.arange(frames)
    feet = spun(clip.feet - (grip * [1, 1, 0])[:, None], -yaw).reshape(frames, -1)
    bends = turns_of(clip.motion.rotations[:, 1:TURNING]).reshape(-1, frames).T
    return np.column_stack([steps, *hands, clip.planted, feet, quaternions, bends])


def reversed_track(track: Track) -> Track:
    """The track played backward, which makes a push a pull."""
    backward = track[::-1].copy()
    backward[:, STEP] = steps_along(path_of(track)[::-1])
    return backward


def _joined(track: Track, leave: int, enter: int, times: int) -> Track:
    """Jump from frame `leave` to frame `enter`, `times` times, and fade each seam's jump away."""
    loop = np.arange(enter, leave)
    rows = np.concatenate([np.arange(leave), *[loop] * (times - 1), np.arange(enter, len(track))])
    joined, jump = track[rows], track[enter] - track[leave]
    jump[PLANTED] = 0
    for seam in leave + len(loop) * np.arange(times):
        offset = (np.arange(len(rows)) - seam + 0.5) / _SEAM_FRAMES
        joined -= (np.sign(offset) * np.maximum(1 - np.abs(offset), 0) ** 2 / 2)[:, None] * jump
    return joined


def respliced(track: Track, frames: float) -> tuple[Track, float]:
    """Cut out or repeat a stretch of the hold, so that it lasts about `frames`; and the cost."""
    first, last = hold_of(track)
    span, inner = last - first, np.arange(first + _SEAM_FRAMES + 3, last - _SEAM_FRAMES - 2)
    best = (_PACE_COST * np.log(span / frames) ** 2, 0, 0, 0)
    if len(inner):
        states = np.hstack([track[inner + shift] * _WEIGHTS for shift in (-3, 3)])
        mismatch = spatial.distance.cdist(states, states, "sqeuclidean") / 8
        gain, yaw = inner[:, None] - inner, path_of(track)[inner, 2]
        circling = np.where(gain > 0, yaw[:, None] - yaw, 0) ** 2
        for times in range(1, _MOST_LOOPS + 1):
            allowed = (gain >= _SHORTEST_LOOP) | ((gain < 0) & (times == 1))
            length = np.where(allowed, span + times * gain, 1e-3)
            costs = np.sqrt(times) * mismatch + _PACE_COST * np.log(length / frames) ** 2
            costs += _CIRCLING_COST * times**2 * circling
            leave, enter = np.unravel_index(costs.argmin(), costs.shape)
            best = min(best, (costs.min(), int(inner[leave]), int(inner[enter]), times))
    cost, leave, enter, times = best
    return (_joined(track, leave, enter, times) if times else track), float(cost)


def retimed(track: Track, lead: float, hold: float, frames: int, stride: int) -> Track:
    """Every `stride`-th of `frames` frames, with the hold from frame `lead` on for `hold` frames.

    Before and after, the track runs at its own pace, and stands still where it has run out.
    """
    first, last = hold_of(track)
    clock = np.arange(frames)
    times = np.interp(clock, [lead, lead + hold], [first, last])
    times += np.minimum(clock - lead, 0) + np.maximum(clock - lead - hold, 0)
    times = np.clip(times, 0, len(track) - 1)
    eased = ndimage.gaussian_filter1d(np.pad(times, 12, "reflect", reflect_type="odd"), 3)[12:-12]
    columns = np.hstack([path_of(track), track[:, STEP.stop :]])
    rows = interpolate.make_interp_spline(np.arange(len(track)), columns, k=1)(eased[::stride])
    rows[:, STEP] = steps_along(rows[:, STEP])
    return rows


def orbit(track: Track, centre: float, angle: float, frames: int) -> Track:
    """The track's approach, side steps round the object while turning it, and the approach undone.

    The object's axis is `centre` metres ahead of the grip, and it turns by `angle` in `frames`.
    """
    start = hold_of(track)[0] + 4
    approach = track[: start + 1].copy()
    approach[:, STEP] = 0
    feet, axis = approach[-1, FEET].reshape(4, 3), np.array([centre, 0, 0])
    radius = np.linalg.norm((feet - axis)[:, :2], axis=1).mean()
    pairs = max(round(frames / 30), int(np.ceil(abs(angle) * radius / 0.42)), 1)
    phase = (np.arange(frames) + 1) / (frames + 1)

    # Each foot swings in its own half of each pair of steps, the leading one first.
    lead = np.array([0.5, 0.0] if angle > 0 else [0.0, 0.5])
    swing = np.clip(((phase * pairs % 1)[:, None] - lead - 0.06) / 0.38, 0, 1)
    done = (np.floor(phase * pairs)[:, None] + swing**2 * (3 - 2 * swing)) / pairs
    yaw = angle * ndimage.gaussian_filter1d(np.pad(done.mean(axis=1), 20, "edge"), 5)[20:-20]
    yaw = (yaw - yaw[0]) * angle / (yaw[-1] - yaw[0])

    middle = np.tile(approach[-1], (frames, 1))
    path = np.column_stack([-centre * np.cos(yaw), -centre * np.sin(yaw), yaw])
    middle[:, STEP], middle[:, PLANTED] = steps_along(path), (swing == 0) | (swing == 1)
    arms = (np.tile(foot - axis, (frames, 1)) for foot in feet)
    swung = [spun(arm, angle * done[:, i % 2] - yaw) + axis for i, arm in enumerate(arms)]
    places = np.stack(swung, axis=1)
    places[..., 2] += np.tile(0.05 * np.sin(np.pi * swing), 2)
    middle[:, FEET] = places.reshape(frames, -1)
    return np.vstack([approach, middle, approach[::-1]])
