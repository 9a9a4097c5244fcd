"""The ways of life in each type of room: its main pieces, and the others that it may get."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from jaxgen.physcene.datasets.teacher import main_pieces as main
from jaxgen.physcene.datasets.teacher.room import Room
from jaxgen.physcene.datasets.teacher.rooms import (
    cooking,
    sitting,
    sleeping,
    storage,
    tables,
    washing,
)


class Extra(NamedTuple):
    """A `step` that a share `odds` of rooms try, if they have `area` square metres."""

    step: Callable[[Room], object]
    odds: float
    area: float = 0.0


class Program(NamedTuple):
    """One way of life in one type of room.

    `extras` are tried in order. It has the weight `odds` among rooms that have from `least` to
    `most` square metres.
    """

    style: str
    main: Callable[[Room], list[str]]
    extras: Sequence[Extra]
    odds: float = 1.0
    least: float = 0.0
    most: float = math.inf


def _one(kind: str, odds: float, area: float = 0.0, near: str | None = None) -> Extra:
    return Extra(partial(storage.place, kind=kind, near=near), odds, area)


def _more(kind: str, odds: float, area: float) -> Extra:
    return Extra(partial(storage.another, kind=kind), odds, area)


def _by(kind: str, odds: float, *roles: str) -> Extra:
    return Extra(lambda room: storage.by(room, kind, *roles), odds)


def _table(share: float, odds: float, area: float = 0.0) -> Extra:
    return Extra(partial(tables.dining_table, share=share), odds, area)


def _second_desk(odds: float, area: float) -> Extra:
    return Extra(partial(tables.desk, role="second_desk"), odds, area)


def _seldom(*kinds: str) -> tuple[Extra, ...]:
    """Things that few rooms have, so that a model knows where they go when it is asked for one."""
    return tuple(_one(kind, 0.02) for kind in kinds)


_PLANTS = (_one("house_plant", 0.6, 7), _one("house_plant", 0.4, 18))
_HAMPER = _by("laundry_hamper", 0.4, "wardrobe_0", "dresser")
_BIN = Extra(cooking.waste_bin, 0.85)
_ROUND_THE_SOFA = (
    Extra(partial(sitting.side_seat, kind="loveseat"), 0.4, 20),
    Extra(sitting.side_seat, 0.85),
    Extra(sitting.end_table, 0.7),
    Extra(sitting.sofa_lamp, 0.65),
    Extra(sitting.side_seat, 0.55, 16),
    Extra(sitting.end_table, 0.3, 14),
)
_LARGE_BEDROOM = (
    Extra(sitting.second_use_sofa, 0.65, 25),
    _more("wardrobe", 0.65, 17),
    Extra(sitting.side_seat, 0.6, 32),
    Extra(sitting.end_table, 0.5, 28),
)
_COUPLE = (
    *_LARGE_BEDROOM,
    _one("dresser", 0.8),
    Extra(sleeping.tv_facing_bed, 0.3, 13),
    Extra(tables.desk, 0.4, 11),
    Extra(sitting.reading_corner, 0.6, 13),
    _one("bookcase", 0.35, 11),
    _HAMPER,
    _one("low_shelves", 0.3, 22),
    *_PLANTS,
    *_seldom("safe", "room_decor"),
)
_STUDENT = (
    Extra(tables.desk, 1),
    *_LARGE_BEDROOM,
    _one("bookcase", 0.8, near="desk"),
    _one("dresser", 0.55),
    Extra(sitting.reading_corner, 0.5, 13),
    _by("waste_basket", 0.5, "desk"),
    _more("bookcase", 0.4, 14),
    _HAMPER,
    *_PLANTS,
    *_seldom("boots", "basket_ball", "baseball_bat"),
)
_CHILD = (
    Extra(tables.desk, 0.75),
    _more("wardrobe", 0.6, 17),
    _second_desk(0.7, 18),
    _one("low_shelves", 0.85),
    _one("dresser", 0.6),
    _one("toy_box", 0.8),
    _one("bookcase", 0.4, 11),
    Extra(sitting.reading_corner, 0.4, 14),
    _HAMPER,
    *_seldom("basket_ball", "baseball_bat"),
)
_LIVING = (
    *_ROUND_THE_SOFA,
    _one("sideboard", 0.7, 12, "dining_table"),
    _one("bookcase", 0.75),
    Extra(sitting.reading_corner, 0.6, 22),
    _more("bookcase", 0.55, 18),
    _by("house_plant", 0.35, "tv_stand"),
    _one("low_shelves", 0.3, 16),
    _one("console", 0.4, 30),
    *_PLANTS,
    _one("dog_bed", 0.08, 14),
    *_seldom("room_decor", "cart"),
)
_KITCHEN = (
    _BIN,
    _one("sideboard", 0.65, 14, "dining_table"),
    _one("pantry_shelves", 0.5, 9, "fridge"),
    _one("low_shelves", 0.3, 22),
    Extra(sitting.reading_corner, 0.3, 36),
    *_PLANTS,
    *_seldom("cart", "garbage_bag", "vacuum_cleaner"),
)
_BATH = (
    Extra(washing.laundry, 0.6, 4),
    _one("linen_cupboard", 0.75, 4),
    _by("waste_basket", 0.75, "sink", "second_sink"),
    _one("dresser", 0.6, 11),
    _one("bench", 0.55, 11, "bathtub"),
    _one("laundry_hamper", 0.65, 4, "washing_machine"),
    _one("low_shelves", 0.4, 15),
    _one("house_plant", 0.35, 7),
    *_seldom("plunger"),
)
_STUDY = (
    _one("bookcase", 0.9),
    _by("filing_cabinet", 0.65, "desk"),
    Extra(sitting.second_use_sofa, 0.6, 12),
    _table(0.25, 0.6, 26),
    _more("bookcase", 0.7, 7),
    Extra(sitting.reading_corner, 0.65, 7),
    _by("waste_basket", 0.7, "desk"),
    _one("sideboard", 0.5, 10),
    _one("low_shelves", 0.45, 8),
    Extra(sitting.side_seat, 0.6, 18),
    Extra(sitting.sofa_lamp, 0.5),
    *_PLANTS,
    *_seldom("safe"),
)
_DINING = (
    _one("sideboard", 0.95),
    Extra(sitting.second_use_sofa, 0.6, 26),
    _one("bookcase", 0.55),
    _one("console", 0.4, 13),
    Extra(sitting.reading_corner, 0.55, 19),
    _more("bookcase", 0.4, 17),
    _one("low_shelves", 0.4, 20),
    _one("floor_lamp", 0.35),
    *_PLANTS,
)
_HALL = (
    _one("shoe_cabinet", 0.9, near="door"),
    _one("coat_rack", 0.8, near="door"),
    _one("wardrobe", 0.5, 5),
    _one("bench", 0.55, 4, "shoe_cabinet"),
    _one("console", 0.6, 5),
    _one("bookcase", 0.3, 9),
    _one("house_plant", 0.35, 5),
    *_seldom("boots", "vacuum_cleaner"),
)
_STUDIO = (
    Extra(sitting.second_use_sofa, 0.9, 20),
    _table(0.14, 1),
    Extra(tables.desk, 0.5),
    _BIN,
    _one("dresser", 0.5, near="bed"),
    *_ROUND_THE_SOFA[1:4],
    _one("bookcase", 0.6),
    *_PLANTS,
)
_DOUBLE, _TUB, _SHOWER = partial(main.bedroom, double=True), (washing.bathtub,), (washing.shower,)
_OPEN_PLAN = (_table(0.22, 0.9), _BIN, *_LIVING)

PROGRAMS = {
    "bedroom": (
        Program("couple", _DOUBLE, _COUPLE, 6, least=8.5),
        Program("student", partial(_DOUBLE, desk=0.8), _STUDENT, 1.5, least=11),
        Program("single", partial(main.bedroom, desk=0.8), _STUDENT, 1.5, most=20),
        Program("child", partial(main.bedroom, desk=0.5), _CHILD, 1.5, most=17),
        Program("twin", partial(main.bedroom, twin=True), _CHILD, 1, least=11, most=28),
    ),
    "living_room": (
        Program("lounge", main.living_room, _LIVING, 2, most=28),
        Program("dining", main.living_room, (_table(0.35, 1), *_LIVING), 2, least=17),
        Program(
            "working",
            main.living_room,
            (_table(0.3, 0.9, 30), Extra(tables.desk, 1), *_LIVING),
            1,
            13,
        ),
    ),
    "kitchen": (
        Program("table", main.kitchen, (_table(0.5, 1, 6.5), *_KITCHEN)),
        Program(
            "island", main.kitchen, (Extra(cooking.island, 1), _table(0.4, 1), *_KITCHEN), 1.5, 15
        ),
    ),
    "bathroom": (
        Program("bath", partial(main.bathroom, kinds=_TUB), _BATH, 1, least=3.6, most=12),
        Program("shower", partial(main.bathroom, kinds=_SHOWER), _BATH, 0.8, most=10),
        Program("both", partial(main.bathroom, kinds=_TUB + _SHOWER), _BATH, 2, least=7.5),
    ),
    "dining_room": (Program("dining", main.dining_room, _DINING),),
    "office": (
        Program("study", main.office, _STUDY, 3),
        Program("shared", main.office, (_second_desk(1, 0), *_STUDY), 1, least=9),
    ),
    "hall": (Program("hall", main.hall, _HALL),),
    "living_kitchen": (
        Program("table", main.living_kitchen, _OPEN_PLAN),
        Program("island", partial(main.living_kitchen, island=True), _OPEN_PLAN, least=30),
    ),
    "studio": (Program("studio", main.studio, _STUDIO),),
}
