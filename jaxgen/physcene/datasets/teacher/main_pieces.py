"""The pieces that make a room what it is.

Each function makes one attempt in an empty room, and names the categories that it couldn't place.
"""

from collections.abc import Callable
from functools import partial

from jaxgen.physcene.datasets.teacher.guidelines import LEAST, RECOMMENDED
from jaxgen.physcene.datasets.teacher.room import Room
from jaxgen.physcene.datasets.teacher.rooms import (
    cooking,
    sitting,
    sleeping,
    storage,
    tables,
    washing,
)
from jaxgen.physcene.model.standards import LEAST_WORKTOP

# Square metres.
_NEEDS_BATH, _MAY_HAVE_SHOWER = 3.6, 2.7
_DOUBLE_IN_STUDIO, _TABLE_IN_OPEN_PLAN = 20, 24
_BED_BENCH, _DOUBLE_BASIN = (13, 40), (7, 19)  # From no room to every room that has one.

_UNITS = (3.4, 8.0)  # Metres of wall that a kitchen asks for.
_UNITS_BY_AREA = (0.1, 0.22)  # More metres, for each square metre of kitchen.


def _lacking(**placed: object) -> list[str]:
    return [name for name, found in placed.items() if not found]


def _luxury(room: Room, areas: tuple[float, float]) -> bool:
    odds = (room.area - areas[0]) / (areas[1] - areas[0])
    return room.clear is RECOMMENDED and room.chance(odds)


def bedroom(room: Room, *, double: bool = False, twin: bool = False, desk: float = 0) -> list[str]:
    """`desk` is the odds that a desk has its choice of wall before the wardrobe."""
    if double and (room.clear is not LEAST or room.chance(0.75)):
        bench = room.plan.room == "bedroom" and _luxury(room, _BED_BENCH)
        bed = sleeping.double_bed(room, bench=bench)
    else:
        bed = sleeping.single_bed(room)
    if twin and room.clear is not LEAST:
        sleeping.single_bed(room, "second_bed")
    if room.clear is not LEAST and room.chance(desk):
        tables.desk(room)
    clothes = storage.place(room, "wardrobe", near="bed" if room.plan.room == "studio" else None)
    if not clothes and room.clear is not RECOMMENDED:
        clothes = storage.place(room, "dresser")
    return _lacking(bed=bed, wardrobe=clothes)


def living_room(room: Room) -> list[str]:
    if sitting.sofa_and_tv(room):
        return []
    sofa = room.clear is LEAST and (sitting.sofa_alone(room) or sitting.bare_sofa(room))
    return _lacking(sofa=sofa, coffee_table=room.find("coffee_table"), tv_stand=False)


def kitchen(room: Room, share: float = 1.0) -> list[str]:
    """`share` of the room is the kitchen's."""
    total = _UNITS[0] + share * room.area * room.rng.uniform(*_UNITS_BY_AREA)
    if not cooking.units(room, min(total, _UNITS[1])) and room.clear is LEAST:
        cooking.appliances_alone(room)
    worktop = sum(item.size.width for item in room.every("counter_top"))
    appliances = {name: room.find(name) for name in ("fridge", "stove", "kitchen_sink")}
    return _lacking(**appliances, counter_top=worktop >= LEAST_WORKTOP)


def dining_room(room: Room) -> list[str]:
    return _lacking(dining_table=tables.dining_table(room, least=2 if room.clear is LEAST else 4))


def living_kitchen(room: Room, *, island: bool = False) -> list[str]:
    """Somewhere to eat is worth another attempt, but not the least clearances."""
    lacking = kitchen(room, 0.4)
    if lacking and room.clear is not LEAST:
        return lacking
    stools = island and not lacking and room.clear is RECOMMENDED and cooking.island(room)[1:]
    lacking += living_room(room)
    if lacking or stools:
        return lacking
    eager = room.area >= _TABLE_IN_OPEN_PLAN and (room.clear is RECOMMENDED or room.chance(0.6))
    table = tables.dining_table(room, 0.28)
    return _lacking(dining_table=table or room.clear is LEAST or not eager)


def studio(room: Room) -> list[str]:
    double = room.area >= _DOUBLE_IN_STUDIO and room.chance(0.85)
    return kitchen(room, 0.1) + bedroom(room, double=double)


def bathroom(room: Room, kinds: tuple[Callable[[Room], object], ...]) -> list[str]:
    """`kinds` places a bath, a shower or both. Where space is short, either will do."""
    if room.clear is not RECOMMENDED and room.chance(0.5):
        kinds = (washing.bathtub if kinds == (washing.shower,) else washing.shower,)
    basin = partial(washing.basin, double=_luxury(room, _DOUBLE_BASIN))
    steps: list[Callable[[Room], object]] = [washing.toilet, basin]
    room.rng.shuffle(steps)
    steps[:0] = kinds if room.area >= _MAY_HAVE_SHOWER else ()
    shower_last = room.clear is LEAST and room.chance(0.4)
    for step in steps[::-1] if shower_last else steps:
        step(room)
    is_wc = room.area < (_NEEDS_BATH if shower_last else _MAY_HAVE_SHOWER)
    wet = is_wc or room.every("bathtub", "shower")
    return _lacking(toilet=room.find("toilet"), sink=room.find("sink"), shower=wet)


def office(room: Room) -> list[str]:
    return _lacking(desk=tables.desk(room))


def hall(room: Room) -> list[str]:
    return []
