"""When a person is where along a way, and when each foot is in the air."""

import numpy as np
from jaxtyping import Float
from scipy import ndimage

from jaxgen.rog.body.skeleton import FPS
from jaxgen.rog.body.tracks import outward
from jaxgen.rog.pipeline.direction.ground import evenly

Curve = Float[np.ndarray, "points 3"]
"""Rows of x, y and the facing, which has no jumps."""

_SPACING, _ARC = 0.02, 0.45  # Metres between points, and metres that a radian of turning counts.
_FORWARD, _SIDEWAYS = 1.1, 1.0  # Accelerations, in m/s².
_CORNER, _GAZE = 0.07, 0.25  # Metres over which a corner, and the facing round it, are blurred.
_SHUFFLE, _EASY_TURN = 0.55, 0.7  # Metres with no need to face the way; radians turned in stride.
_STEP_SECONDS = (0.2, 0.4, 0.8, 1.2, 1.6), (0.7, 0.68, 0.62, 0.56, 0.48)  # By speed, as captured.
_AT_EASE = 0.05  # Metres left to go, with which a foot needs no further step.


def nearest_turn(angle: float, to: float) -> float:
    """The same direction as `angle`, within half a turn of `to`."""
    return to + (angle - to + np.pi) % (2 * np.pi) - np.pi


def _blurred(rows: np.ndarray, width: float) -> np.ndarray:
    """The ends stay where they are."""
    margin = int(4 * width) + 2
    padded = np.pad(
        rows, [(margin, margin)] + [(0, 0)] * (rows.ndim - 1), "reflect", reflect_type="odd"
    )
    return ndimage.gaussian_filter1d(padded, width, axis=0)[margin:-margin]


def facing_along(
    points: Float[np.ndarray, "points 2"],
    first: float,
    last: float | None,
    *,
    backward: bool = False,
) -> Curve:
    """Face along a line, from the facing `first` to `last`. A large turn is made on the spot."""
    line = _blurred(evenly(points, _SPACING), _CORNER / _SPACING)
    length = np.linalg.norm(np.diff(line, axis=0), axis=1).sum()
    if length < (_SHUFFLE if last is not None else _SHUFFLE / 2):
        last = nearest_turn(first if last is None else last, first)
        return np.column_stack([line, np.linspace(first, last, len(line))])
    ways = np.unwrap(np.angle(np.gradient(line, axis=0) @ (1, 1j))) + np.pi * backward
    ways = ndimage.gaussian_filter1d(ways, _GAZE / _SPACING, mode="nearest")
    ways += nearest_turn(ways[0], first) - ways[0]
    last = ways[-1] if last is None else nearest_turn(last, ways[-1])
    fade = np.clip(1 - np.linspace(0, length, len(line)) / min(length / 2, 0.5), 0, 1) ** 2
    early, late = (np.clip(x, -_EASY_TURN, _EASY_TURN) for x in (first - ways[0], last - ways[-1]))
    curve = np.column_stack([line, ways + early * fade + late * fade[::-1]])
    return np.vstack([[*line[0], first], curve, [*line[-1], last]])


def timed(curve: Curve, pace: float) -> Float[np.ndarray, " frames"]:
    """Which row of `curve` each frame is at, from rest to rest; slower backward and in bends."""
    scaled = curve * (1, 1, _ARC)
    along = np.r_[0, (np.linalg.norm(np.diff(scaled, axis=0), axis=1) + 1e-9).cumsum()]
    count = int(along[-1] / _SPACING) + 3
    rows, step = (
        np.interp(np.linspace(0, along[-1], count), along, np.arange(len(curve))),
        along[-1] / (count - 1),
    )
    points = _blurred(rows_of(scaled, rows), 2)
    ahead, aside, turning = outward(-points[:, 2] / _ARC, np.gradient(points, step, axis=0).T)
    effort = np.linalg.norm(
        [ahead / np.where(ahead < 0, min(pace, 0.6), pace), aside / min(pace, 0.5), turning / 0.9],
        axis=0,
    )
    bends = np.linalg.norm(
        np.gradient(np.gradient(points[:, :2], step, axis=0), step, axis=0), axis=1
    )
    squares = np.minimum((effort + 1e-6) ** -2, _SIDEWAYS / (bends + 1e-6))
    squares[[0, -1]], gain = 0, 2 * _FORWARD * step * np.arange(count)
    for way in (1, -1):  # No faster than can be reached from a slower place, before or after.
        squares = np.minimum(squares, (np.minimum.accumulate(squares[::way] - gain) + gain)[::way])
    speeds = np.sqrt(np.maximum(squares, 0))
    times = np.r_[0, (2 * step / (speeds[1:] + speeds[:-1] + 1e-9)).cumsum()]
    frames = np.interp(np.arange(-4, np.ceil(times[-1] * FPS) + 5) / FPS, times, np.arange(count))
    frames = ndimage.gaussian_filter1d(frames, 2.5, mode="nearest", radius=4)
    return np.interp(frames * step, along, np.arange(len(curve)))


def rows_of(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A table's rows at fractional places."""
    low = np.minimum(rows.astype(int), len(table) - 2)
    return table[low] + (rows - low).reshape(-1, *[1] * (table.ndim - 1)) * (
        table[low + 1] - table[low]
    )


def footsteps(
    curve: Curve, stepping: np.ndarray, rng: np.random.Generator
) -> Float[np.ndarray, "2 frames"]:
    """Each foot's `Track.swing`, for a row of `curve` a frame. They alternate until both arrive."""
    ahead, aside, turning = outward(-curve[:, 2], np.gradient(curve, axis=0).T * FPS) * stepping
    speeds = np.linalg.norm([ahead, aside, 0.3 * turning], axis=0)
    bouts, _ = ndimage.label(ndimage.maximum_filter1d(speeds > 0.06, 9))
    swing, cadence, free, last = (
        np.zeros((2, len(curve))),
        rng.uniform(0.94, 1.06),
        0,
        len(curve) - 1,
    )
    for (span,) in ndimage.find_objects(bouts):
        left = speeds[span][::-1].cumsum()[::-1] / FPS
        frame, owed, soon = max(span.start + 4, free), [left[0]] * 2, min(span.start + 12, last)
        foot = int(aside[soon] + 0.3 * turning[soon] + rng.normal(0, 0.03) < 0)
        while max(owed) > _AT_EASE and frame < last - 12:
            near = np.s_[frame : frame + 15]
            period = np.interp(np.hypot(ahead[near], aside[near]).max(), *_STEP_SECONDS) * cadence
            period = round(
                FPS * min(period, max(0.75 / (np.abs(turning[near]).max() + 1e-6), 0.44))
            )
            aloft = min(
                period - 1,
                round(FPS * np.interp(speeds[near].max(), (0.2, 0.7), (0.42, 0.58))),
                last - frame,
            )
            swing[foot, frame : frame + aloft] = np.arange(aloft) / aloft
            owed[foot] = left[min(frame + aloft - span.start, len(left) - 1)]
            frame, foot = frame + period, 1 - foot
        free = frame
    return swing
