"""Rugs, and what hangs from the walls and the ceiling, each by the piece that it belongs to."""

import math

from jaxgen.physcene.datasets.teacher import search
from jaxgen.physcene.datasets.teacher.groups import (
    HUNG,
    MARGIN,
    RUG,
    Claim,
    Group,
    Item,
)
from jaxgen.physcene.datasets.teacher.guidelines import (
    ABOVE_FURNITURE,
    ABOVE_TABLE,
    CABINET_DOOR,
    EYE_LEVEL,
    PICTURE_SHARE,
    Size,
)
from jaxgen.physcene.datasets.teacher.room import Room
from jaxgen.physcene.datasets.teacher.search import Liking

# Metres.
_PILE, _BARE_EDGE = 0.01, 0.08  # A rug's height, and the floor that shows round it.
_CABINET_DEPTH, _CABINET_BOTTOM, _CABINET_HEIGHTS = 0.34, 1.45, (0.65, 0.9)
_CABINET_WIDTHS = (0.35, 2.0)
_HOOD_DEPTH, _HOOD_BOTTOM = 0.48, 1.58
_MIRROR_HEIGHTS, _LONG_MIRROR_BOTTOM = (0.6, 0.85), 0.35
_LAMP_BOTTOM, _SHELF_BOTTOM = 1.25, 1.5
_LAMPS_APART = 1.5
_RUNNER = (0.7, 3.5)  # Its width, and its greatest length.

_ODDS = (0.45, 0.8)  # Of a rug or a picture, in the sparest and the fullest rooms.
_ANYWHERE = {
    "picture": ("picture", _LAMP_BOTTOM), "mirror": ("long_mirror", _LONG_MIRROR_BOTTOM),
    "wall_shelf": ("wall_shelf", _SHELF_BOTTOM), "wall_lamp": ("wall_lamp", _SHELF_BOTTOM),
}  # fmt: skip
_UNDER_PICTURES = ("bed", "sofa", "dresser", "sideboard", "console", "bench", "shoe_cabinet")


def _rug(
    room: Room, role: str, parent: Item, y: float, depth: float, width: float, x: float = 0
) -> bool:
    """A rug centred on (x, y) of its parent's frame, or a smaller one if that doesn't fit."""
    for share in (1.0, 0.85, 0.72):
        size = Size(round(depth * share, 2), round(width * share, 2), _PILE)
        group = Group().add(role, "rug", size, x, y - size.depth / 2, parent=parent.role)
        _, x0, x1, y0, y1, *_ = group.claims[0]
        edge = _BARE_EDGE if depth > 1 else 0
        if room.put(group.claim(RUG, x0 - edge, x1 + edge, y0 - edge, y1 + edge), parent.frame):
            return True
    return False


def _mat(room: Room, role: str, item: Item) -> bool:
    return _rug(room, role, item, item.size.depth + 0.31, 0.5, min(max(item.size.width, 0.7), 0.9))


def _runner(room: Room) -> None:
    """Down the middle of a hall, along its longest wall."""
    wall = room.longest
    across = room.facing(wall.frame.moved(wall.length / 2))[0]
    frame = wall.frame.moved(0, min(across, 3.0) / 2)
    width = min(max(across - 1.2, _RUNNER[0]), 1.6)
    spans = room.spans([Claim(RUG, 0, 0.01, -width / 2, width / 2)], frame, 0, wall.length)
    low, high = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    if (length := min(high - low - 0.5, _RUNNER[1])) > 1.0:
        group = Group().add("runner", "rug", Size(width, length, _PILE), 0, -width / 2)
        room.put(group, frame.moved((low + high) / 2))


def rugs(room: Room, odds: float) -> None:
    for item in room.state.items:
        depth, width, _ = item.size
        if item.role == "sofa" and room.chance(odds + 0.2):
            deep = room.rng.uniform(1.5, 2.1)
            _rug(
                room,
                "sofa_rug",
                item,
                depth - 0.2 + deep / 2,
                deep,
                width + room.rng.uniform(0.1, 0.6),
            )
        elif item.role == "bed" and room.chance(odds):
            if width >= 1.4:
                _rug(room, "bed_rug", item, 0.7 * depth + 0.1, depth - 0.1, width + 1.0)
            else:
                side = 1 if room.find("nightstand_right") else -1
                _rug(room, "bed_rug", item, 0.62 * depth, 1.3, 0.75, side * (width / 2 + 0.4))
        elif (
            item.role == "dining_table" and room.plan.room != "kitchen" and room.chance(odds - 0.2)
        ):
            _rug(room, "dining_rug", item, depth / 2, depth + 1.4, width + 1.3)
        elif item.role in ("bathtub", "shower", "sink", "kitchen_sink") and room.chance(odds - 0.1):
            _mat(room, f"{item.role}_mat", item)
        elif item.role == "reading_chair" and room.chance(odds - 0.2):
            _rug(room, "reading_rug", item, depth + 0.25, 1.2, 1.5)
    if room.plan.room == "hall" and room.chance(odds + 0.2):
        _runner(room)


def _above(room: Room, item: Item, role: str, category: str, size: Size, bottom: float) -> bool:
    group = Group().add(role, category, size, bottom=bottom, parent=item.role)
    return search.backed(room, item.frame, size.width) and bool(room.put(group, item.frame))


def wall_cabinets(room: Room, odds: float) -> None:
    """A hood over the stove, and cabinets over the other units as far as the windows let them."""
    height = round(room.rng.uniform(*_CABINET_HEIGHTS), 2)
    height = min(height, round(room.height - _CABINET_BOTTOM - 0.02, 2))
    for stove in room.every("stove"):
        size = Size(_HOOD_DEPTH, stove.size.width, _CABINET_BOTTOM + height - _HOOD_BOTTOM)
        _above(room, stove, "range_hood", "range_hood", size, _HOOD_BOTTOM)
    rows: list[list[Item]] = []
    for item in room.every("counter_top", "dishwasher", "kitchen_sink"):
        last = rows[-1] if rows else []
        joins = last and item.parent == last[-1].role and item.frame[2:] == last[-1].frame[2:]
        if joins and sum(i.size.width for i in (*last, item)) <= _CABINET_WIDTHS[1]:
            last.append(item)
        elif search.wall_behind(room, item.frame):
            rows.append([item])
    body = Group().add(
        "", "", Size(_CABINET_DEPTH, 0.004, height), bottom=_CABINET_BOTTOM, sweep=CABINET_DOOR
    )
    for row in (row for row in rows if room.chance(odds + 0.35)):
        frame = row[0].frame
        ends = -row[0].size.width / 2, frame.local(row[-1].centre)[0] + row[-1].size.width / 2
        spans = room.spans(body.claims, frame, *ends)
        low, high = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
        if high - low >= _CABINET_WIDTHS[0]:
            size, x = Size(_CABINET_DEPTH, high - low - 0.004, height), (low + high) / 2
            below = min(row, key=lambda item: abs(frame.local(item.centre)[0] - x)).role
            cabinet = Group().add(
                "wall_cabinet_#",
                "wall_cabinet",
                size,
                x,
                parent=below,
                bottom=_CABINET_BOTTOM,
                sweep=CABINET_DOOR,
            )
            room.put(cabinet, frame)


def _picture_above(room: Room, item: Item) -> bool:
    width = round(min(item.size.width * room.rng.uniform(*PICTURE_SHARE), 1.5), 2)
    size = room.size("picture")._replace(width=width)
    bottom = max(item.size.height + room.rng.uniform(*ABOVE_FURNITURE), EYE_LEVEL - size.height / 2)
    return _above(room, item, f"{item.role}_picture", "picture", size, bottom)


def _mirror_above(room: Room, item: Item) -> bool:
    size = Size(
        0.03,
        round(min(item.size.width - 0.05, 0.95), 2),
        round(room.rng.uniform(*_MIRROR_HEIGHTS), 2),
    )
    return _above(
        room, item, f"{item.role}_mirror", "mirror", size, max(item.size.height + 0.1, 1.1)
    )


def _on_bare_wall(room: Room, role: str, category: str, size: Size, bottom: float) -> bool:
    """Hang something where nothing stands before it, or hangs near it."""
    group, half = Group().add(role, category, size, bottom=bottom), size.width / 2
    group.claim(HUNG, -half - 0.25, half + 0.25, 0, 0.3, bottom, bottom + size.height)
    group.claim(MARGIN, -half, half, 0, 0.45)
    return bool(search.at_wall(room, group, Liking(corner=-3.0, middle=4.0)))


def hangings(room: Room, odds: float) -> None:
    """Mirrors, pictures, shelves and wall lamps."""
    lamp = room.size("wall_lamp") if room.chance(odds - 0.3) else None
    for item in room.state.items:
        role = item.role
        if item.category == "sink" or (role in ("console", "dresser") and room.chance(0.45)):
            _mirror_above(room, item)
        elif item.category == "nightstand" and lamp:
            _above(room, item, f"{role}_lamp", "wall_lamp", lamp, _LAMP_BOTTOM)
        elif role in ("desk", "washing_machine") and room.chance(odds):
            size = room.size("wall_shelf")
            size = size._replace(width=min(size.width, item.size.width))
            _above(room, item, f"{role}_shelf", "wall_shelf", size, _SHELF_BOTTOM)
        elif role in _UNDER_PICTURES and room.chance(odds + 0.1):
            _picture_above(room, item)
    if room.plan.room in ("hall", "bedroom") and not room.every("mirror") and room.chance(odds):
        _on_bare_wall(room, "long_mirror", "mirror", room.size("long_mirror"), _LONG_MIRROR_BOTTOM)
    for _ in range(1 if room.plan.room in ("bathroom", "kitchen") else 2):
        size = room.size("picture")
        if room.chance(odds * (0.5 + room.scale)):
            _on_bare_wall(room, "picture_#", "picture", size, EYE_LEVEL - size.height / 2)


def ceiling_lamps(room: Room) -> None:
    """A pendant over a dining table or an island, and a lamp in the middle of the room."""
    for item in filter(None, map(room.find, ("dining_table", "island"))):
        bottom = item.size.height + ABOVE_TABLE
        size = room.size("ceiling_lamp", 0.7)._replace(height=room.height - bottom)
        y, role = (item.size.depth - size.depth) / 2, f"{item.role}_lamp"
        room.put(
            Group().add(role, "ceiling_lamp", size, 0, y, bottom=bottom, parent=item.role),
            item.frame,
        )
    size, (x, y) = room.size("ceiling_lamp"), room.middle
    if all(math.dist(lamp.centre, (x, y)) > _LAMPS_APART for lamp in room.every("ceiling_lamp")):
        group, bottom = Group(), room.height - size.height
        group.add("ceiling_lamp", "ceiling_lamp", size, 0, -size.depth / 2, bottom=bottom)
        room.put(group, room.longest.frame._replace(x=x, y=y))


def decorate(room: Room, fullness: float) -> None:
    """Add all of those. `fullness` runs from 0 to 1."""
    odds = _ODDS[0] + fullness * (_ODDS[1] - _ODDS[0])
    wall_cabinets(room, odds)
    ceiling_lamps(room)
    rugs(room, odds)
    hangings(room, odds)


def one_more(room: Room, category: str) -> bool:
    """Add one or more of a category, wherever there is a place for it."""
    if category == "rug":
        before = room.state
        rugs(room, 2.0)
        if room.state is before:
            _runner(room)
        return room.state is not before
    kind, bottom = _ANYWHERE.get(category, ("", 0.0))
    if not kind:
        return False
    size, role = room.size(kind), f"{kind}_#"
    over_furniture = Group().add(role, category, size, bottom=bottom)
    hung = _on_bare_wall(room, role, category, size, bottom)
    return hung or bool(search.at_wall(room, over_furniture, Liking(corner=-3.0, middle=4.0)))
