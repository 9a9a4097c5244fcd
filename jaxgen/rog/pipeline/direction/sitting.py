"""Sit down, and stand up."""

from collections.abc import Sequence

import numpy as np

from jaxgen.errors import require
from jaxgen.rog.pipeline.direction.ground import TIGHT
from jaxgen.rog.pipeline.direction.shot import Cues, Shot
from jaxgen.rog.pipeline.direction.things import Seat

_PELVIS = 0.19  # Metres from a seat up to the pelvis's joint.
_BEFORE = (0.27, 0.22, 0.17)  # From a seat's edge to where one stands, the best first.
_SECONDS, _LAP = 1.5, 0.14  # And metres from the pelvis up to a hand that holds something.


def _ahead(seat: Seat, metres: float) -> np.ndarray:
    return seat.edge + metres * np.array([np.cos(seat.facing), np.sin(seat.facing)])


def open_seat(shot: Shot, seats: Sequence[Seat]) -> tuple[Seat, np.ndarray] | None:
    """The nearest of the seats with room before it, and where to stand there."""
    options = [(seat, _ahead(seat, metres)) for seat in seats for metres in _BEFORE]
    places = np.array([place for _, place in options])
    gaps, ranks = shot.ground.clearance(places), np.arange(len(options))
    costs = 0.2 * shot.ground.distances(shot.place, places) + 0.1 * (ranks // 3 + ranks % 3)
    costs = np.where(gaps >= TIGHT - 0.02, costs - 8 * np.minimum(gaps, 0.25), np.inf)
    return options[costs.argmin()] if np.isfinite(costs.min()) else None


def approach(shot: Shot, seats: Sequence[Seat]) -> Seat:
    """Walk to the best of the seats, and turn to stand with the back to it."""
    require(not shot.both_hold, "both hands are full; put that down first")
    found = open_seat(shot, seats)
    require(found is not None, "there is no free way to the front of its seat")
    assert found is not None
    shot.go(found[1], found[0].facing)
    return found[0]


def _with_hands(shot: Shot, way: int) -> Cues:
    """What is held goes down to the lap, or up from it."""
    rise = way * shot.now["grip"] * (0.97 * shot.size - shot.now["seat"] - _LAP)
    return {
        name: shot.now[name] + np.outer(rise, np.eye(width)[2])
        for name, width in (("hands", 3), ("loads", 4))
    }


def sit(shot: Shot, seat: Seat) -> None:
    """From standing before it. On a high seat one perches, so that the thighs clear its edge."""
    depth = np.interp(seat.height / shot.size, (0.44, 0.6), (0.22, 0.07)) * shot.size
    place = _ahead(seat, -max(min(depth, seat.depth - 0.17), 0.05))
    shot.wait(0.25)
    shot.add(1, stepping=np.zeros(()), seat=np.array(seat.height + _PELVIS * shot.size))
    shot.rising = shot.now["curve"]
    seconds = _SECONDS * shot.rng.uniform(1.1, 1.3)
    shot.ease(seconds, seated=1, curve=np.r_[place, shot.facing], **_with_hands(shot, -1))
    shot.wait(1.0)


def stand(shot: Shot) -> None:
    require(shot.is_seated, "the person is not seated")
    seconds = _SECONDS * shot.rng.uniform(1.1, 1.3)
    shot.ease(seconds, seated=0, curve=shot.rising, **_with_hands(shot, 1))
    shot.add(8, stepping=np.ones(()), seated=np.zeros(()))
