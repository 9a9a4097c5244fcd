"""All that a person can be told to do in a shot."""

from collections.abc import Sequence

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.rog.model.walker import Walker
from jaxgen.rog.pipeline.direction import one_hand, sitting, two_hands
from jaxgen.rog.pipeline.direction.postures import Holds
from jaxgen.rog.pipeline.direction.shot import Shot
from jaxgen.rog.pipeline.direction.things import Seat, Thing, Travel

_HANDS = {"left": 0, "right": 1}


class Actor:
    """Adds actions to a `shot`, and stands up first if need be.

    `hands` is "left", "right", "one", "both", or "" for what suits the thing. An action that can't
    be done raises `InputError`.
    """

    def __init__(self, shot: Shot, walker: Walker, holds: Holds) -> None:
        self.shot, self._walker, self._holds = shot, walker, holds

    def holds(self, thing: Thing) -> bool:
        return any(load and load.thing is thing for load in self.shot.held)

    def rise(self) -> None:
        """Stand up, if seated."""
        if self.shot.is_seated:
            sitting.stand(self.shot)

    def approach(self, seats: Sequence[Seat]) -> Seat:
        """Go to stand before the best of them."""
        self.rise()
        return sitting.approach(self.shot, seats)

    def sit_down(self, seat: Seat) -> None:
        """On the one that `approach` gave."""
        sitting.sit(self.shot, seat)

    def reach_cost(self, point: np.ndarray) -> float:
        """How awkward it is to get one hand to a point. It is infinite if that can't be done."""
        return one_hand.stance_for(self.shot, self._walker, point, 1)[0]

    def work_cost(self, travel: Travel) -> float:
        """The same, for taking a part along its way."""
        return one_hand.stances_along(self.shot, travel)[0]

    def pick_up(
        self, thing: Thing, hands: str = "", *, toward: float | None = None, overhead: bool = False
    ) -> None:
        """`toward` is the facing from which two hands would rather take it."""
        require(not self.holds(thing), "it is held already")
        self.rise()
        if hands == "both" or not (hands or thing.is_small):
            two_hands.lift(self.shot, self._holds, thing, toward, overhead=overhead)
        else:
            one_hand.pick_up(self.shot, self._walker, thing, _HANDS.get(hands))
            if overhead:
                self.raise_overhead(thing)

    def raise_overhead(self, thing: Thing) -> None:
        """What is held."""
        if self.shot.both_hold:
            two_hands.set_down(self.shot)
            two_hands.lift(self.shot, self._holds, thing, self.shot.facing, overhead=True)
        else:
            one_hand.raise_up(self.shot, self._walker, self._hand_of(thing))

    def _hand_of(self, thing: Thing) -> int:
        return next(i for i, load in enumerate(self.shot.held) if load and load.thing is thing)

    def _face_free_floor(self, radius: float) -> None:
        """With the least turn and walk, so that there is room to stoop and to put a thing."""
        shot, turns = self.shot, np.arange(-5, 7) * np.pi / 6
        ways = np.column_stack([np.cos(shot.facing + turns), np.sin(shot.facing + turns)])
        for metres in (0, 0.3, 0.6, 1.0):
            ahead = shot.place + np.multiply.outer(np.linspace(0.1, metres + radius + 0.4, 8), ways)
            gaps = shot.ground.clearance(ahead)
            free = (gaps > 0.17).all(axis=0) & (gaps[-1] > max(radius + 0.05, 0.25))
            if free.any():
                best = np.where(free, np.abs(turns), np.inf).argmin()
                shot.walk(shot.place + metres * ways[best], shot.facing + turns[best])
                return
        raise InputError("there is no free floor for it here")

    def put_down(
        self, thing: Thing, place: np.ndarray | None = None, by: np.ndarray | None = None
    ) -> None:
        """With its origin at `place`, after walking `by` some points; or else on the floor."""
        require(self.holds(thing), "it is not held; pick it up first")
        self.rise()
        if place is None:
            self._face_free_floor(np.hypot(*thing.prop.size[:2]) / 2)
        if self.shot.both_hold:
            two_hands.set_down(self.shot, place, by)
        else:
            one_hand.put_down(self.shot, self._walker, self._hand_of(thing), place, by)

    def slide(
        self, thing: Thing, points: np.ndarray, hands: str = "", *, pulls: bool, turn: float = 0.0
    ) -> None:
        """Push or pull its origin through `points`, and then turn it by `turn` radians."""
        self.rise()
        hand = _HANDS.get(hands, 1 if hands == "one" else None)
        two_hands.slide(self.shot, self._holds, thing, points, pulls=pulls, turn=turn, hand=hand)

    def work(self, travel: Travel, hands: str = "") -> None:
        """Open or close a door, a drawer or a lid."""
        self.rise()
        one_hand.work(self.shot, self._walker, travel, _HANDS.get(hands))
