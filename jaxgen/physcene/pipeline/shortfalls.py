"""What a finished room lacks of its main pieces, and of what was asked of it."""

import collections
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from jaxgen.errors import Notify
from jaxgen.physcene.furniture.names import DECORATION
from jaxgen.physcene.model.standards import BATHROOM_AREA
from jaxgen.physcene.pipeline.control import Counts
from jaxgen.physcene.pipeline.relations import Relation
from jaxgen.physcene.pipeline.scenes.scene import Scene
from jaxgen.physcene.refine.counts import PARENTS

_SLEEPING, _SITTING = ("bed", "wardrobe or dresser"), ("sofa", "coffee_table", "tv_stand")
_COOKING, _BATH = ("fridge", "stove", "kitchen_sink", "counter_top"), "bathtub or shower"
MAIN = {
    "bedroom": _SLEEPING, "living_room": _SITTING, "kitchen": _COOKING,
    "bathroom": ("toilet", "sink", _BATH), "dining_room": ("dining_table",), "office": ("desk",),
    "living_kitchen": _COOKING + _SITTING, "studio": _COOKING + _SLEEPING,
}  # fmt: skip
"""The pieces that make each type of room what it is."""

VITAL = ("bed", "sofa", "fridge", "stove", "kitchen_sink", "toilet", "sink", "dining_table", "desk")
"""The main pieces that go only from a room that is too small for them."""


class Shortfall(NamedTuple):
    """A type of room, and the rest of a sentence about it."""

    room: str | None
    what: str


def shortfalls(
    scene: Scene, counts: Counts, relations: Sequence[Relation], mains: Sequence[str]
) -> Iterator[Shortfall]:
    """`mains` are the room's main pieces, of which those that are forbidden don't count."""
    have = collections.Counter(item.category for item in scene.objects)
    small = scene.plan is not None and scene.plan.polygon.area < BATHROOM_AREA
    missing = [
        main
        for main in mains
        if not any(have[name] or counts.get(name) == 0 for name in main.split(" or "))
        and not (small and main == _BATH)
        and counts.get(PARENTS.get(main, (main,))[0]) != 0
    ]
    for name in (name for name in DECORATION if name in counts):
        if have[name] < (wanted := 1 if counts[name] is None else counts[name] or 0):
            missing.append(f"{wanted} of {name}" if wanted > 1 else name)
    if missing:
        yield Shortfall(scene.room, f"had no place for: {', '.join(missing)}")
    for relation in relations:
        edges = scene.plan and {"window": scene.plan.windows, "door": scene.plan.doors}
        if have[relation.subject] and not (
            have[relation.target] or (edges or {}).get(relation.target)
        ):
            yield Shortfall(scene.room, f"had no {relation.target} for '{relation}'")
        elif not relation.holds(scene):
            yield Shortfall(scene.room, f"had no place that meets '{relation}'")


def note_shortfalls(found: Iterable[tuple[Shortfall, str]], notify: Notify) -> None:
    """Say each once, with its count and the first room that has it."""
    places: dict[Shortfall, list[str]] = collections.defaultdict(list)
    for shortfall, place in found:
        places[shortfall].append(place)
    for (room, what), names in places.items():
        more = f", like {len(names) - 1} more," * (len(names) > 1)
        notify(f"{names[0]}: the {room or 'room'}{more} {what}")
