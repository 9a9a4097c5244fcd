"""Fill a room with a given number of small things, on its furniture and behind its doors."""

import functools
import math
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from jaxgen.errors import require
from jaxgen.physcene.furniture import belongings
from jaxgen.physcene.furniture.kitchens import is_fitted
from jaxgen.physcene.furniture.library import BUILT_IN, Library, kin_of
from jaxgen.physcene.furniture.piece import Surface, Vector
from jaxgen.physcene.pipeline.dressing.placement import Placer
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

MOST_CLUTTER, USUAL_CLUTTER = 50, 16
"""Things a room."""

_TRIES = 6
_HIGHEST = 2.0  # Metres above the floor. Nothing is kept on a higher surface.
_TOP_HEADROOM = 1.0  # Metres. A surface with less is a shelf.
_SHELF_SHARE = 0.1  # Metres of shelf for each thing that may be tried on it.
_SMALLER = 0.85
# How many things a piece's open shelves, and its shut ones, get for each one on a top.
_SHELF_RATE, _SHUT_RATE = 2.0, 0.8

Random = Callable[[], float]


class _Wish(NamedTuple):
    """A thing to lay. Those of a lower `rank` go first, and `surfaces` are tried at random."""

    rank: float
    kind: str
    support: SceneObject
    surfaces: list[Surface]
    on_top: bool


def usual_clutter(categories: Iterable[str]) -> int | None:
    """For a model with these categories. None stands for as many as ProcTHOR's houses have."""
    return USUAL_CLUTTER if is_fitted(categories) else None


def require_clutter(clutter: int, guidance: str, small_objects: bool) -> None:
    whole = hasattr(clutter, "__index__") and not isinstance(clutter, bool)
    message = f"clutter must be a whole number from 0 to {MOST_CLUTTER}, not {clutter!r:.60}"
    require(whole and 0 <= clutter <= MOST_CLUTTER, message)
    require(small_objects, "clutter counts small objects, but those are turned off")
    require(
        guidance == "full", f"clutter needs full guidance, since {guidance} lays no small objects"
    )


@functools.cache
def _sizes(kind: str) -> tuple[Vector, ...]:
    x, y, z = usual = BUILT_IN.designs(kind)[0].size
    smaller = round(_SMALLER * x, 3), round(_SMALLER * y, 3), round(_SMALLER * z, 3)
    return belongings.SIZES.get(kind, (usual, smaller))


def _wishes(random: Random, item: SceneObject, room: str, most: int) -> Iterator[_Wish]:
    kin = kin_of(item.category) or ""
    holdings = belongings.IN_ROOM.get((room, kin)) or belongings.HOLDINGS.get(kin)
    if holdings is None:
        return
    usable = [s for s in item.built.surfaces if item.bottom + s.z <= _HIGHEST]
    if tops := [s for s in usable if s.headroom >= _TOP_HEADROOM and not s.shut]:
        for kind in holdings.first.split():
            yield _Wish(-1.0, kind, item, tops, True)
        for place, kind in enumerate(holdings.top.split()):
            yield _Wish((place + 1) * (0.3 + 1.2 * random()), kind, item, tops, True)
    shelves = [s for s in usable if s.headroom < _TOP_HEADROOM and not s.shut]
    stores = (
        (holdings.shelves, shelves, _SHELF_RATE),
        (holdings.shut, [s for s in usable if s.shut], _SHUT_RATE),
    )
    for words, surfaces, rate in stores:
        if words and surfaces:
            length = sum(max(s.xs[1] - s.xs[0], s.ys[1] - s.ys[0]) for s in surfaces)
            kinds = words.split()
            for place in range(min(math.ceil(length / _SHELF_SHARE), most)):
                kind = kinds[int(random() * len(kinds))]
                yield _Wish((place + random()) / rate, kind, item, surfaces, False)


def _lay(random: Random, placer: Placer, wish: _Wish, library: Library) -> bool:
    """What comes first is as large as fits. A television stands in the middle, and a lamp aside."""
    rank, kind, support, surfaces, on_top = wish
    sizes, first = _sizes(kind), rank < 0
    ahead = 0.0 if on_top and kind in belongings.AT_THE_BACK else None
    for attempt in range(2 * _TRIES if first else _TRIES):
        size, aside, turn = sizes[int(random() * len(sizes))], None, 0.0
        if first:
            size = sizes[attempt * len(sizes) // (2 * _TRIES)]
            aside = 0.5 if kind == "television" else float(random() < 0.5)
            ahead = 0.0 if attempt % 2 == 0 else random()
        elif on_top and kind in belongings.SCATTERED:
            turn = math.tau * random()
        surface = surfaces[int(random() * len(surfaces))]
        if spot := placer.spot(support, surface, size, turn, ahead, aside):
            designs = library.designs(kind)
            placer.lay(support, spot, kind, size, turn, designs[int(random() * len(designs))])
            return True
    return False


def with_clutter(
    random: Random, scene: Scene, library: Library, count: int, forbidden: Container[str] = ()
) -> Scene:
    """Lay things until the room has `count`, or its furniture holds no more.

    Televisions and lamps come first. A piece that already holds something gets nothing more.
    """
    lying = [item for item in scene.objects if item.on is not None]
    loaded, count = {item.on for item in lying}, count - len(lying)
    if count <= 0:
        return scene
    supports = (item for item in scene.objects if item.on is None and item.id not in loaded)
    wishes = [wish for item in supports for wish in _wishes(random, item, scene.room or "", count)]
    wishes.sort(key=lambda wish: wish.rank)
    placer, done = Placer(scene, random), belongings.ONE_A_ROOM & {o.category for o in lying}
    for wish in wishes:
        kind = wish.kind
        if kind in done or kind in forbidden or belongings.PILES.get(kind, kind) in forbidden:
            continue
        if _lay(random, placer, wish, library) and kind in belongings.ONE_A_ROOM:
            done.add(kind)
        if len(placer) == count:
            break
    return placer.scene()
