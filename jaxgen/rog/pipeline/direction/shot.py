"""A shot: what a person does in each frame, before it is made into a motion.

Places on the floor are in the world. A hand's and a load's are in the track's frame, so that they
are carried along unchanged.
"""

import copy
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import ndimage

from jaxgen.errors import InputError, require
from jaxgen.rog.body.skeleton import FPS, OFFSETS
from jaxgen.rog.body.tracks import CHANNELS, outward
from jaxgen.rog.pipeline.characters.figure import leg_length
from jaxgen.rog.pipeline.direction.ground import Ground
from jaxgen.rog.pipeline.direction.timing import Curve, facing_along, rows_of, timed

LONGEST = 600
"""Seconds of a clip."""

_BRUSHING, _TUCKED = 0.12, 0.07  # Metres from a hand to an obstacle, and by which it draws back.

Cues = dict[str, Any]
Boxes = Float[np.ndarray, "*frames boxes 8"]
"""Each is its centre, its half sides, its yaw, and 1 for a wall that runs along its own x.

An arm that reaches for something passes through any other box.
"""

# `posture`, `hands` and `palms` are already multiplied by `share` and `grip`, so all can be eased.
_SHAPES: dict[str, tuple[int, ...]] = {
    "curve": (3,), "stepping": (), "seated": (), "seat": (), "leaning": (), "share": (CHANNELS,),
    "posture": (CHANNELS,), "grip": (2,), "curl": (2,), "hands": (2, 3), "palms": (2, 3),
    "loads": (2, 4),
}  # fmt: skip


class Mark(NamedTuple):
    """From the frame `start` on, a row of `values` a frame. The last row then stays."""

    start: int
    values: np.ndarray


def eased(count: int) -> Float[np.ndarray, " count"]:
    """From just over 0 to 1, with no jolt at either end."""
    share = np.arange(1, count + 1) / count
    return share**3 * (10 - 15 * share + 6 * share**2)


def in_world(curve: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Points (..., 3), or poses (..., 4) that end in a yaw, from the frames of `curve`."""
    x, y, *rest = outward(curve[..., 2], np.moveaxis(rows + 0 * curve[..., 2:], -1, 0))
    turned = [rest[1] + curve[..., 2]] if len(rest) > 1 else []
    return np.stack([x + curve[..., 0], y + curve[..., 1], rest[0], *turned], axis=-1)


def in_track(curve: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Undoes `in_world`."""
    x, y = outward(-curve[..., 2], -np.moveaxis(curve[..., :2], -1, 0))
    return in_world(np.stack([x, y, -curve[..., 2]], axis=-1), rows)


def level_distances(boxes: Boxes, points: np.ndarray) -> np.ndarray:
    """From points (..., 2) to boxes, seen from above. Their leading axes broadcast."""
    x, y = np.abs(outward(-boxes[..., 6], np.moveaxis(points - boxes[..., :2], -1, 0)))
    return np.hypot(np.maximum(x - boxes[..., 3], 0), np.maximum(y - boxes[..., 4], 0))


class Shot:
    """It starts with the person standing at `place`. Each action adds frames to its end.

    `offsets` are the person's proportions, and `pace` is in metres a second. Set `ground` and call
    `surround` again whenever something has moved.
    """

    def __init__(
        self,
        place: Any = (0, 0),
        facing: float = 0.0,
        *,
        ground: Ground | None = None,
        offsets: np.ndarray | None = None,
        pace: float | None = None,
        seed: Any = 0,
    ) -> None:
        self.rng, self.ground = np.random.default_rng(seed), ground or Ground.around()
        self.offsets = np.array(OFFSETS) if offsets is None else offsets
        self.size = leg_length(self.offsets) / leg_length(np.array(OFFSETS))
        self.pace = pace or self.size**0.5 * self.rng.uniform(0.97, 1.17)
        self.now: Cues = {name: np.zeros(shape) for name, shape in _SHAPES.items()}
        self.now |= {"curve": np.r_[place, facing].astype(float), "stepping": np.ones(())}
        self.held: list[Any] = [None, None]
        """What the left and the right hand hold."""

        self.hold: Any = None
        self.rising = self.now["curve"]  # Where a seated person stands up to.
        self.marks: dict[str, list[Mark]] = {}
        self.obstacles, self.moving = [Mark(0, np.zeros((0, 8)))], list[Mark]()
        self._spans, self.frames = list[Cues](), 0
        self.wait(0.5)

    @property
    def place(self) -> Float[np.ndarray, "2"]:
        return self.now["curve"][:2]

    @property
    def facing(self) -> float:
        return float(self.now["curve"][2])

    @property
    def is_seated(self) -> bool:
        return bool(self.now["seated"] > 0)

    def seed(self) -> int:
        return int(self.rng.integers(2**31))

    def copy(self) -> "Shot":
        """One that can go on differently. The things that it holds are shared."""
        other = copy.copy(self)
        for name in ("now", "held", "obstacles", "moving", "_spans"):
            setattr(other, name, getattr(self, name).copy())
        other.marks = {name: marks.copy() for name, marks in self.marks.items()}
        other.rng = copy.deepcopy(self.rng)
        return other

    def cues(self) -> Cues:
        """Of every frame."""
        return {name: np.concatenate([span[name] for span in self._spans]) for name in _SHAPES}

    def mark(self, name: str, start: int, values: np.ndarray) -> None:
        """Record a thing's poses, as x, y, z and yaw, or a joint's values."""
        self.marks.setdefault(name, []).append(Mark(start, values))

    def values(self, name: str) -> np.ndarray:
        """What was marked, in every frame."""
        marks = self.marks[name]
        rows = np.repeat(marks[0].values[:1], self.frames, axis=0)
        stops = [mark.start for mark in marks[1:]] + [self.frames]
        for (start, values), stop in zip(marks, stops, strict=True):
            rows[start:stop] = values[np.minimum(np.arange(stop - start), len(values) - 1)]
        return rows

    def surround(self, boxes: Boxes) -> None:
        """What the body must keep out of, from now on."""
        self.obstacles.append(Mark(self.frames, boxes))

    def surround_without(self, box: np.ndarray) -> None:
        """From now on, all but the obstacle that is about to move."""
        boxes = self.obstacles[-1].values
        self.surround(boxes[np.abs(boxes[:, :3] - box[:3]).max(axis=1) > 0.03])

    def can_see(self, places: np.ndarray, point: np.ndarray) -> np.ndarray:
        """Whether no wall, or the like, lies between each place and a point."""
        boxes = self.obstacles[-1].values
        boxes = boxes[(boxes[:, 7] > 0) & (np.abs(boxes[:, 2] - point[2]) < boxes[:, 5])]
        boxes = boxes[(gaps := level_distances(boxes, point[:2])) < 1][gaps[gaps < 1] > 0.08]
        between = point[:2] + np.multiply.outer(np.linspace(0.1, 1, 12), places - point[:2])
        return level_distances(boxes, between[..., None, :]).min(axis=(0, -1), initial=1) > 0.02

    def add(self, count: int, **rows: Any) -> None:
        """Frames with these cues, and the others as they are."""
        limit = f"the clip would last over the limit of {LONGEST} s"
        require(self.frames + count <= (LONGEST + 5) * FPS, limit)
        span = {k: np.broadcast_to(x, (count, *_SHAPES[k])) for k, x in (self.now | rows).items()}
        for slot, load in enumerate(self.held):
            if load is not None:
                self.mark(
                    load.thing.name, self.frames, in_world(span["curve"], span["loads"][:, slot])
                )
        self._spans.append(span)
        self.now, self.frames = {name: x[-1] for name, x in span.items()}, self.frames + count

    def easing(self, shares: np.ndarray, targets: Cues) -> Cues:
        now = self.now
        return {k: now[k] + np.multiply.outer(shares, x - now[k]) for k, x in targets.items()}

    def ease(self, seconds: float, **targets: Any) -> None:
        count = max(round(seconds * FPS), 1)
        self.add(count, **self.easing(eased(count), targets))

    def wait(self, seconds: float) -> None:
        self.ease(seconds)

    def _tucked(self, track: Curve) -> Cues:
        """A hand that carries something small draws it in while it would brush past things."""
        hands, shift = self.now["hands"], np.zeros((len(track), 2, 4))
        for hand, load in enumerate(self.held):
            if load and not self.both_hold and load.thing.is_handy:
                gaps = self.ground.clearance(in_world(track, hands[hand])[:, :2])
                need = ndimage.maximum_filter1d(np.clip((_BRUSHING - gaps) / _BRUSHING, 0, 1), 19)
                need[:8], need[-8:] = 0, 0
                need = ndimage.gaussian_filter1d(need, 4, radius=7)
                shift[:, hand, :2] = np.outer(need, (-_TUCKED, -hands[hand, 1]))
        return {"hands": hands + shift[..., :3], "loads": self.now["loads"] + shift}

    def follow(self, curve: Curve, pace: float | None = None, **arriving: Any) -> None:
        """Walk along `curve`, easing into some cues toward its end."""
        require(not self.is_seated, "the person is seated; stand up first")
        pace = pace or self.pace
        length = np.linalg.norm(np.diff(curve[:, :2], axis=0), axis=1).sum()
        require(
            length <= (LONGEST + 5) * pace, f"the clip would last over the limit of {LONGEST} s"
        )
        rows = timed(curve, pace)
        late = min(len(rows), 2 * FPS)
        shares = np.r_[np.zeros(len(rows) - late), eased(late)]
        track = rows_of(curve, rows)
        self.add(len(rows), curve=track, **self._tucked(track) | self.easing(shares, arriving))

    def walk(
        self, points: Any, facing: float | None = None, *, backward: bool = False, **arriving: Any
    ) -> None:
        """Along a line from here through `points`. It ends with `facing`, or along the line."""
        line = np.vstack([self.place, np.reshape(points, (-1, 2))])
        curve = facing_along(line, self.facing, facing, backward=backward)
        if np.ptp(curve, axis=0).max() > 0.02:
            self.follow(curve, min(self.pace, 0.85) if self.both_hold else None, **arriving)
            self.wait(0.3)
        elif arriving:
            self.ease(0.8, **arriving)

    def turn(self, angle: float) -> None:
        """On the spot, anticlockwise."""
        if abs(angle) > 0.05:
            self.follow(self.now["curve"] + np.outer(np.linspace(0, angle, 20), (0, 0, 1)))
            self.wait(0.3)

    def go(self, place: Any, facing: float | None = None, **arriving: Any) -> None:
        """To a place, round what is in the way."""
        if not np.isfinite(self.ground.distances(self.place, np.asarray(place))):
            raise InputError("there is no free way to it")
        self.walk(self.ground.route(self.place, np.asarray(place))[1:], facing, **arriving)

    @property
    def both_hold(self) -> bool:
        return self.held[0] is not None and self.held[0] is self.held[1]
