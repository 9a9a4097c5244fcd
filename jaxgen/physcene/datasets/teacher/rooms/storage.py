"""Single pieces that stand at a wall: cupboards, shelves, plants and bins."""

from typing import NamedTuple

from jaxgen.physcene.datasets.teacher import search
from jaxgen.physcene.datasets.teacher.groups import AREA, Group, Item
from jaxgen.physcene.datasets.teacher.guidelines import CABINET_DOOR, DRAWER, WARDROBE_DOOR
from jaxgen.physcene.datasets.teacher.room import Room
from jaxgen.physcene.datasets.teacher.search import Liking

_JOINT = 0.005  # Metres between two pieces of a matching row.
_LOOSE_GAP = 0.06  # Metres from a bin or a plant to the piece that it stands by.
_SMALL_ACCESS = 0.45  # Metres before something that has no doors.
_ROOMY = 18  # Square metres.
_HALL_PASSAGE = 0.85  # Metres that furniture leaves of a hall's width.


class _Kind(NamedTuple):
    category: str
    liking: Liking
    sweep: float = 0.0
    aside: float = 0.15  # Metres to other furniture.


_CORNER, _MIDDLE = Liking(corner=3.0), Liking(corner=0.5, middle=2.0)
_TUCKED = Liking(only_corners=True)
_ODDMENTS = (
    "room_decor", "vacuum_cleaner", "garbage_bag", "boots", "basket_ball", "baseball_bat",
    "plunger",
)  # fmt: skip
_KINDS = {
    "wardrobe": _Kind("wardrobe", Liking(corner=4.0, daylight=-0.2), WARDROBE_DOOR, 0.05),
    "dresser": _Kind("dresser", _MIDDLE, CABINET_DOOR),
    "sideboard": _Kind("dresser", Liking(middle=2.5), CABINET_DOOR, 0.25),
    "console": _Kind("dresser", Liking(middle=2.5), DRAWER),
    "filing_cabinet": _Kind("dresser", _CORNER, CABINET_DOOR, 0.0),
    "linen_cupboard": _Kind("shelving_unit", _CORNER, CABINET_DOOR, 0.05),
    "bookcase": _Kind("shelving_unit", Liking(corner=2.5, middle=1.5), DRAWER),
    "pantry_shelves": _Kind("shelving_unit", _CORNER, DRAWER, 0.05),
    "low_shelves": _Kind("shelving_unit", Liking(corner=1.0, middle=1.5, window=1.0)),
    "shoe_cabinet": _Kind("shoe_cabinet", Liking(corner=1.0, middle=1.0), DRAWER, 0.05),
    "coat_rack": _Kind("coat_rack", _CORNER, aside=0.05),
    "bench": _Kind("bench", _MIDDLE, aside=0.08),
    "washing_machine": _Kind("washing_machine", _CORNER, CABINET_DOOR, 0.03),
    "house_plant": _Kind("house_plant", _TUCKED._replace(daylight=0.6), aside=0.08),
    "floor_lamp": _Kind("floor_lamp", _TUCKED, aside=0.08),
    "laundry_hamper": _Kind("laundry_hamper", _TUCKED, aside=0.05),
    "garbage_can": _Kind("garbage_can", _TUCKED, aside=0.03),
    "waste_basket": _Kind("garbage_can", _TUCKED, aside=0.03),
    "toy_box": _Kind("box", _TUCKED, aside=0.05),
    "dog_bed": _Kind("dog_bed", _TUCKED, aside=0.1),
    "safe": _Kind("safe", _TUCKED, CABINET_DOOR, 0.05),
    "cart": _Kind("cart", _MIDDLE),
    **{name: _Kind(name, _TUCKED, aside=0.05) for name in _ODDMENTS},
}
_SEVERAL = ("wardrobe", "bookcase", "house_plant")


def _piece(room: Room, kind: str, shrink: float = 1.0, like: Item | None = None) -> Group:
    category, _, sweep, aside = _KINDS[kind]
    role = f"{kind}_#" if kind in _SEVERAL else kind
    access = room.clear.storage if sweep else _SMALL_ACCESS
    access = max(access, _HALL_PASSAGE) if room.plan.room == "hall" else access
    if like:
        return Group().add(role, category, like.size, parent=like.role, access=access, sweep=sweep)
    size = room.size(kind, shrink)
    group = Group().add(role, category, size, access=access, sweep=sweep, aside=aside)
    open_plan = room.find("stove") and room.plan.room != "kitchen"
    if open_plan or (kind == "wardrobe" and room.area > _ROOMY):  # It keeps off other activities.
        group.claim(AREA, -size.width / 2, size.width / 2, 0, 0.1)
    return group


def place(room: Room, kind: str, *, near: str | None = None) -> list[Item]:
    """One piece of a kind. `near` is the role of a piece that it is drawn to, or "door"."""
    if room.find(kind):
        return []
    liking, anchor = _KINDS[kind].liking, room.find(near) if near else None
    toward = anchor.centre if anchor else room.doors[0] if near == "door" and room.doors else None
    steps = (1, 0.5, 0) if kind == "wardrobe" else (1, 0.2)
    liking = liking._replace(pull=1.2, toward=toward)
    placed = search.shrinking(room, lambda shrink: _piece(room, kind, shrink), liking, steps)
    if placed or not liking.only_corners:
        return placed
    hosts = [item.role for item in room.every("dresser", "shelving_unit", "shoe_cabinet")]
    return by(room, kind, *room.rng.sample(hosts, min(len(hosts), 2)))


def another(room: Room, kind: str) -> list[Item]:
    """A wardrobe or bookcase that matches the last one and touches it, or else one of its own."""
    own = [item for item in room.state.items if item.role.startswith(kind)]
    if own and not room.find(f"{kind}_1"):
        return search.beside(room, own[-1], _piece(room, kind, like=own[-1]), _JOINT) or place(
            room, kind
        )
    return place(room, kind)


def by(room: Room, kind: str, *roles: str) -> list[Item]:
    """A small piece at the side of the first of `roles` that has room for it."""
    category, _, sweep, _ = _KINDS[kind]
    size, role = room.size(kind), f"{kind}_#" if kind in _SEVERAL else kind
    for item in filter(None, map(room.find, () if room.find(kind) else roles)):
        access = max(item.size.depth - size.depth, 0) + max(sweep, _SMALL_ACCESS)
        group = Group().add(role, category, size, parent=item.role, access=access, sweep=sweep)
        if kind == "laundry_hamper":
            group.claim(AREA, -size.width / 2, size.width / 2, 0, size.depth)
        if placed := search.beside(room, item, group, _LOOSE_GAP):
            return placed
    return []
