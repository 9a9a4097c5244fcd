"""Kitchens: straight, galley, corner and U-shaped runs of units, and islands.

A shape is a chain of legs, each a free stretch of wall. The fridge, sink and stove are dealt out
along the chain with worktop between them, and counters take up the rest, so a run has no gaps.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jaxgen.physcene.datasets.teacher import search
from jaxgen.physcene.datasets.teacher.groups import (
    ACCESS,
    AREA,
    BACK,
    FITTED,
    Claim,
    Frame,
    Group,
    Item,
)
from jaxgen.physcene.datasets.teacher.guidelines import (
    APPLIANCE_DOOR,
    CABINET_DOOR,
    LEAST,
    PLACE_SETTING,
    WORK_TRIANGLE,
    Size,
)
from jaxgen.physcene.datasets.teacher.room import WALL_GAP, Room, Wall
from jaxgen.physcene.datasets.teacher.rooms import storage
from jaxgen.physcene.model.standards import LEAST_WORKTOP

DEPTH, WORKTOP = 0.6, 0.9
"""Metres: a unit's depth and height."""

UNITS = ("counter_top", "kitchen_sink", "stove", "dishwasher")

_BLIND = 1.15  # Metres along its wall of a corner unit, whose neighbours' doors must not meet.
_COUNTER = (0.3, 1.8)  # Metres: the narrowest, and the widest before it is made two.
_DISHWASHER = 0.6  # Metres wide.
_SHORTEST_LEG = 1.2  # Metres.
_SHORT_WING, _LONG_WING = 1.8, 2.3  # Metres of a leg that holds a counter, or an appliance too.
_LONGEST_STRAIGHT = 5.0  # Metres.
_U_WIDTH, _U_SURPLUS = (2.35, 4.6), 3.8  # Metres, and those that a U may add to what is asked.
_FILL = 0.75  # Metres. A run that would end nearer a corner than this goes on to it.
_GALLEY = (1.1, 1.8)  # Metres between facing runs.
_ISLAND_AISLE = (1.23, 1.35)  # Metres: two doors can stand open in it.
_BESIDE_KITCHEN, _COOKS_FLOOR = 0.45, 0.85  # Metres, past the units, that are the kitchen's.
_PAST_RUN = 0.55  # Metres that an island may reach past the middle of its run's last unit.
_WALKWAY = 0.9  # Metres round an island.
_FROM_BIN = 0.9  # Metres.
_SQUARE = math.radians(1.5)
_JOINT = 0.004  # Metres between units.
_FRIDGE_PROUD = 0.13  # Metres that a fridge may stand out from the units.
_SHAPES, _DEALS = 5, 14  # Tried for each kitchen, and for each shape.
_ADRIFT = 0.15  # Of its odds, that a shape keeps for each leg that starts in no corner.
_CHOICE = 4  # Deals that work, of which the best is built.
_ODDS = {"straight": 2.5, "corner": 3.0, "u": 5.0, "galley": 1.5, "apart": 0.02}


class _Leg(NamedTuple):
    """Units stand from `low` to `high`. `cornered` says which of the two is at a wall's end."""

    wall: Wall
    low: float
    high: float
    cornered: tuple[bool, bool]

    @property
    def length(self) -> float:
        return self.high - self.low


class _Unit(NamedTuple):
    role: str
    low: float
    width: float


def _legs(room: Room) -> list[_Leg]:
    reach = DEPTH + room.clear.work_aisle
    probe = [
        Claim(FITTED, -0.005, 0.005, 0, DEPTH, 0, WORKTOP),
        Claim(ACCESS, -0.005, 0.005, DEPTH, reach),
        Claim(AREA, -0.005, 0.005, 0, reach),
    ]
    return [
        _Leg(
            wall,
            low,
            high,
            (low < 0.05 and wall.turns[0] > 0, high > wall.length - 0.05 and wall.turns[1] > 0),
        )
        for wall in room.walls
        for low, high in room.spans(probe, wall.frame, WALL_GAP, wall.length - WALL_GAP)
        if high - low >= _SHORTEST_LEG
    ]


def _meet(a: _Leg, b: _Leg) -> bool:
    """Whether `b` goes on from `a` round a square corner."""
    gap = math.dist(a.wall.frame.point(a.high, 0), b.wall.frame.point(b.low, 0))
    return a is not b and gap < 0.05 and abs(a.wall.turns[1] - math.pi / 2) < _SQUARE


def _cut(room: Room, leg: _Leg, length: float, keep: int | None = None) -> _Leg:
    """At most about `length` of a leg, from its low end (0), its high end (1) or a corner."""
    if keep is None:
        keep = leg.cornered.index(True) if sum(leg.cornered) == 1 else room.rng.randrange(2)
    if leg.length - length < (_FILL if leg.cornered[1 - keep] else 0):
        return leg
    if keep:
        return leg._replace(low=leg.high - length, cornered=(False, leg.cornered[1]))
    return leg._replace(high=leg.low + length, cornered=(leg.cornered[0], False))


def _opposite(own: _Leg, leg: _Leg) -> _Leg | None:
    """The part of `leg` that faces `own` across a galley's aisle."""
    (x0, y0), (x1, y1) = (leg.wall.frame.local(own.wall.frame.point(x, 0)) for x in own[1:3])
    low = leg.low if x1 < leg.low + _FILL else x1
    high = leg.high if x0 > leg.high - _FILL else x0
    facing = x1 < x0 and all(_GALLEY[0] <= y - 2 * DEPTH <= _GALLEY[1] for y in (y0, y1))
    shared = min(high, x0) - max(low, x1) > _SHORTEST_LEG
    cornered = leg.cornered[0] and low == leg.low, leg.cornered[1] and high == leg.high
    return _Leg(leg.wall, low, high, cornered) if facing and shared else None


def _shapes(room: Room, total: float) -> Iterator[tuple[str, list[_Leg]]]:
    """Every chain of legs, cut down to about `total` metres of wall."""
    legs, round_corner = _legs(room), total + DEPTH
    for a in legs:
        yield "straight", [_cut(room, a, min(total, _LONGEST_STRAIGHT))]
    for a, b in itertools.permutations(legs, 2):
        if _meet(a, b):
            first = min(a.length, max(room.rng.uniform(0.35, 0.65) * round_corner, _SHORT_WING))
            second = min(b.length, max(round_corner - first, _SHORT_WING))
            first = max(first, round_corner - second)
            yield "corner", [_cut(room, a, first, 1), _cut(room, b, second, 0)]
            for c in (c for c in legs if _meet(b, c) and _U_WIDTH[0] < b.length < _U_WIDTH[1]):
                wing = max((total + 2 * DEPTH - b.length) / 2, _LONG_WING)
                if b.length + 2 * wing < total + _U_SURPLUS:
                    yield "u", [_cut(room, a, wing, 1), b, _cut(room, c, wing, 0)]
        elif a.wall is not b.wall and a.length >= b.length:
            for own in (_cut(room, a, max(total / 2, _LONG_WING), keep) for keep in (0, 1)):
                if other := _opposite(own, b):
                    yield "galley", [own, other]
                elif room.clear is LEAST:
                    yield "apart", [own, _cut(room, b, max(total / 2, _SHORT_WING))]


def _corners(room: Room, legs: Sequence[_Leg]) -> tuple[list[_Leg], list[list[_Unit]]]:
    """Give each corner to one of its legs as a blind unit, and return what is left of them."""
    left, blind = list(legs), [list[_Unit]() for _ in legs]
    for i, (a, b) in enumerate(itertools.pairwise(legs)):
        if _meet(a, b):
            if room.chance(0.5):
                blind[i].append(_Unit("corner_#", a.high - _BLIND, _BLIND))
                ends = a.high - _BLIND, WALL_GAP + DEPTH + _JOINT
            else:
                blind[i + 1].append(_Unit("corner_#", b.low, _BLIND))
                ends = a.wall.length - WALL_GAP - DEPTH - _JOINT, b.low + _BLIND
            left[i], left[i + 1] = left[i]._replace(high=ends[0]), left[i + 1]._replace(low=ends[1])
    return left, blind


def _worktop_between(room: Room, a: str, b: str) -> float:
    """The least counter between two neighbours, where "end" and "turn" stand for a leg's ends."""
    pair, tight = {a, b}, room.clear is LEAST
    if "turn" in pair:  # The side of the corner unit: a door here would hit its neighbour's.
        return 0.0 if pair & {"end", "blind"} or len(pair) == 1 else 0.55
    if "blind" in pair or pair in ({"kitchen_sink", "dishwasher"}, {"fridge", "end"}, {"end"}):
        return 0.0
    if "stove" in pair:
        return room.clear.preparation if "kitchen_sink" in pair else room.clear.landing
    return 0.0 if tight or pair == {"fridge", "dishwasher"} else room.clear.landing


def _fill(
    room: Room, leg: _Leg, ends: tuple[str, str], names: list[str], widths: dict[str, float]
) -> list[_Unit] | None:
    """The appliances in order, with counters from one end of the leg to the other."""
    pairs = list(itertools.pairwise([ends[0], *names, ends[1]]))
    gaps = [_worktop_between(room, a, b) for a, b in pairs]
    spare = leg.length - sum(gaps) - sum(widths[name] for name in names)
    closed = ({"kitchen_sink", "dishwasher"}, {"fridge", "end"})
    open_ = [i for i, pair in enumerate(pairs) if set(pair) not in closed]
    growing = [i for i in open_ if gaps[i]]
    if spare >= 2 * _COUNTER[0] or (spare >= _COUNTER[0] and not growing):
        for i in room.rng.sample(open_, min(len(open_), 1)):
            if not gaps[i]:
                gaps[i], spare, growing = _COUNTER[0], spare - _COUNTER[0], [*growing, i]
    if spare < 0 or (spare > 0.02 and not growing):
        return None
    shares = [room.rng.random() + 0.2 for _ in growing]
    for i, share in zip(growing, shares, strict=True):
        gaps[i] += spare * share / sum(shares)
    units, x = [], leg.low
    for gap, name in itertools.zip_longest(gaps, names):
        count = math.ceil(gap / _COUNTER[1])
        for role, width in [("counter_#", gap / max(count, 1))] * count + [
            (name, widths.get(name, 0))
        ]:
            if role:
                units.append(_Unit(role, x, width))
                x += width
    return units


def _deal(room: Room, legs: Sequence[_Leg], widths: dict[str, float]) -> list[list[_Unit]] | None:
    """One random arrangement: the units of each leg."""
    rng, (left, blind) = room.rng, _corners(room, legs)
    wet: list[str] = [name for name in ("kitchen_sink", "dishwasher") if name in widths]
    rng.shuffle(wet)
    centres = [wet, ["stove"]] if room.chance(0.7) else [["stove"], wet]
    owners = sorted(rng.choices(range(len(legs)), [max(leg.length, 0.01) for leg in left], k=2))
    blocks = [(0, ["fridge"]), *zip(owners, centres, strict=True)]
    if room.chance(0.5):
        blocks = [*zip(owners, centres[::-1], strict=True), (len(legs) - 1, ["fridge"])]
    rows = []
    for i, (leg, whole) in enumerate(zip(left, legs, strict=True)):
        lost = leg.low - whole.low, whole.high - leg.high
        a, b = ("end" if cut == 0 else "blind" if cut > _BLIND - 0.01 else "turn" for cut in lost)
        names = [name for owner, block in blocks if owner == i for name in block]
        if (units := _fill(room, leg, (a, b), names, widths)) is None:
            return None
        rows.append(sorted(units + blind[i], key=lambda unit: unit.low))
    return rows if all(rows) else None


def _merit(room: Room, legs: Sequence[_Leg], rows: list[list[_Unit]]) -> float:
    """A sink under a window and a short work triangle are good. -inf is out of the question."""
    merit, fronts, worktop = 0.0, [], 0.0
    for leg, units in zip(legs, rows, strict=True):
        for role, low, width in units:
            middle = low + width / 2
            if role.endswith("#"):
                worktop += width
            elif role != "dishwasher":
                fronts.append(leg.wall.frame.point(middle, DEPTH))
                margin = 0 if role == "kitchen_sink" else width / 2 + 0.06
                if any(a - margin < middle < b + margin for a, b in leg.wall.windows):
                    if role != "kitchen_sink":
                        return -math.inf
                    merit += 1.5
    if worktop < LEAST_WORKTOP + 10 * _JOINT:
        if room.clear is not LEAST:
            return -math.inf
        merit += worktop - 5
    triangle = sum(math.dist(a, b) for a, b in itertools.combinations(fronts, 2))
    return merit - max(triangle - WORK_TRIANGLE, 0)


def _group(room: Room, units: Sequence[_Unit], fridge: Size, hidden: Sequence[float]) -> Group:
    """A leg's units. `hidden` is where the next legs' units stand before it."""
    group, aisle = Group(), room.clear.work_aisle
    for role, low, width in units:
        category = "counter_top" if role.endswith("#") else role
        size = fridge if role == "fridge" else Size(DEPTH, width, WORKTOP)
        sweep = {"corner_#": 0, "counter_#": min(width, CABINET_DOOR), "kitchen_sink": CABINET_DOOR}
        reach = sweep.get(role, APPLIANCE_DOOR)
        group.add(role, category, size._replace(width=width - _JOINT), low + width / 2, sweep=reach)
    low, high = units[0].low, units[-1].low + units[-1].width
    group.claim(
        ACCESS, max(low, hidden[0]), min(high, hidden[1]), DEPTH + _FRIDGE_PROUD, DEPTH + aisle
    )
    return group


def _build(room: Room, legs: Sequence[_Leg], rows: list[list[_Unit]], fridge: Size) -> bool:
    start, inset = room.state, WALL_GAP + DEPTH + _FRIDGE_PROUD
    for i, (leg, units) in enumerate(zip(legs, rows, strict=True)):
        before = i > 0 and _meet(legs[i - 1], leg)
        after = i + 1 < len(legs) and _meet(leg, legs[i + 1])
        group = _group(room, units, fridge, (inset * before, leg.wall.length - inset * after))
        if not (placed := room.put(group, leg.wall.frame)):
            room.restore(start)
            return False
        # A unit's parent is the one before it in its run.
        run = room.state.items[len(room.state.items) - len(placed) - before :]
        room.adopt({b.role: a.role for a, b in itertools.pairwise(run)})
    for leg in legs:
        low, high = leg.low - _BESIDE_KITCHEN, leg.high + _BESIDE_KITCHEN
        room.reserve(Claim(AREA, max(low, 0), min(high, leg.wall.length), 0, DEPTH), leg.wall.frame)
        room.reserve(Claim(AREA, leg.low, leg.high, 0, DEPTH + _COOKS_FLOOR), leg.wall.frame)
    return True


def _worktop_length(legs: Sequence[_Leg]) -> float:
    return sum(leg.length for leg in legs) - DEPTH * (len(legs) - 1)


def units(room: Room, total: float) -> bool:
    """A kitchen along about `total` metres of wall."""
    shapes = list(_shapes(room, total))
    counts = {name: sum(name == other for other, _ in shapes) for name in _ODDS}

    def rank(shape: tuple[str, list[_Leg]]) -> float:
        name, legs = shape
        short = max(total - _worktop_length(legs), 0)
        lit = any(a < leg.high and b > leg.low for leg in legs for a, b in leg.wall.windows)
        odds = _ODDS[name] / counts[name] * math.exp(0.7 * lit - 0.5 * short)
        return room.rng.expovariate(odds * _ADRIFT ** sum(not any(leg.cornered) for leg in legs))

    for _, legs in sorted(shapes, key=rank)[:_SHAPES]:
        deals: list[tuple[float, list[list[_Unit]]]] = []
        length = _worktop_length(legs)
        shrink = min(max((length - 3.0) / 2.5, 0), 1)
        fridge = room.size("fridge", shrink)
        widths = {name: room.size(name, shrink).width for name in ("stove", "kitchen_sink")}
        widths["fridge"] = fridge.width
        washer = {"dishwasher": _DISHWASHER} if length > 3.8 and room.chance(0.85) else {}
        for deal in range(_DEALS):
            rows = _deal(room, legs, widths | (washer if deals or deal < _DEALS / 2 else {}))
            if rows and (merit := _merit(room, legs, rows)) > -math.inf:
                deals.append((merit, rows))
            if len(deals) == _CHOICE:
                break
        if any(_build(room, legs, rows, fridge) for _, rows in sorted(deals, reverse=True)[:2]):
            return True
    return False


def appliances_alone(room: Room) -> None:
    """What fits of a kitchen, where no run does."""
    for name in ("kitchen_sink", "stove", "fridge"):
        size, before = room.size(name, 0), room.every("kitchen_sink", "stove")
        group = Group().add(name, name, size, access=room.clear.work_aisle, sweep=APPLIANCE_DOOR)
        near = before[-1].centre if before else None
        search.at_wall(room, group, search.Liking(corner=2, window=-3, pull=2, toward=near))


def waste_bin(room: Room) -> list[Item]:
    """At the open end of a run, unless the living or sleeping space begins there."""
    ends = [item.role for item in room.every("counter_top", "fridge") if item.role != "island"]
    start, placed = room.state, storage.by(room, "garbage_can", *ends[:1], *ends[-1:])
    for item in room.every(
        "sofa", "arm_chair", "bed", "nightstand", "desk", "tv_stand", "wardrobe"
    ):
        if placed and math.dist(item.centre, placed[0].centre) < item.size.width / 2 + _FROM_BIN:
            room.restore(start)
            return []
    return placed


def _runs(room: Room) -> dict[Frame, list[Item]]:
    """The units along each wall."""
    runs: dict[Frame, list[Item]] = {}
    for item in room.every(*UNITS, "fridge"):
        if wall := search.wall_behind(room, item.frame):
            runs.setdefault(wall.frame, []).append(item)
    return runs


def island(room: Room) -> list[Item]:
    """Across the aisle from the longest run, with stools on its far side if they fit."""
    fitted = room.every(*UNITS, "fridge")
    if sum(item.parent is None for item in fitted) != 1:
        return []
    frame, run = max(_runs(room).items(), key=lambda pair: sum(i.size.width for i in pair[1]))
    low, high = (frame.local(item.centre)[0] for item in (run[0], run[-1]))
    aisle, stool = room.rng.uniform(*_ISLAND_AISLE), room.size("stool")
    for shrink, seated in ((1, True), (0.3, True), (0, False)):
        size = room.size("island", shrink)
        size = size._replace(width=min(size.width, max(high - low, _SHORTEST_LEG)))
        y = DEPTH + aisle + size.depth
        half, group = size.width / 2, Group()
        group.add(
            "island",
            "counter_top",
            size,
            0,
            y,
            BACK,
            parent=run[len(run) // 2].role,
            sweep=CABINET_DOOR,
        )
        count = int(size.width / PLACE_SETTING) * seated
        for x in ((i + 0.5) * size.width / count - half for i in range(count)):
            back, behind = y + 0.02 + stool.depth, room.clear.behind_chair
            group.add("stool_#", "stool", stool, x, back, BACK, parent="island", behind=behind)
        far = y + (stool.depth + 0.3 if seated else 0.3)
        group.claim(ACCESS, -half - _WALKWAY, half + _WALKWAY, y - size.depth, y)
        group.claim(AREA, -half, half, y - size.depth, far).claim(
            ACCESS, -half, half, y, y + _WALKWAY
        )
        spans = room.spans(group.claims, frame, low + half - _PAST_RUN, high - half + _PAST_RUN)
        xs = (min(max((low + high) / 2, a), b) for a, b in spans)
        if placed := search.first_fit(room, group, map(frame.moved, xs)):
            return placed
    return []
