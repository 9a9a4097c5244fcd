"""Furnish any mix of rooms and whole houses in one sampler."""

import dataclasses
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from jaxgen.diffusion.modes import require_count
from jaxgen.errors import require
from jaxgen.physcene.furniture.library import BUILT_IN
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.pipeline.control import Counts, Wishes, require_none_forbidden
from jaxgen.physcene.pipeline.finishing import ROOM_LABEL, Finisher, Rows, Site
from jaxgen.physcene.pipeline.furnishing import Furnisher, understood
from jaxgen.physcene.pipeline.relations import Relation, with_related
from jaxgen.physcene.pipeline.scenes.house import (
    House,
    HouseScene,
    check_house,
    rooms_of,
    with_own_ids,
)
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject
from jaxgen.physcene.pipeline.shortfalls import Shortfall, note_shortfalls
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.room_types import PASSAGES, nearest_type, note_unknown_types, stays_empty
from jaxgen.physcene.plans.untyped import with_types
from jaxgen.physcene.store import load_model

_SELDOM = 0.1
_HUNG_OVER = {"range_hood": "stove", "wall_cabinet": "counter_top"}


def _wishes_by_room(
    model: Model, house: House, room: str | None, wishes: Wishes
) -> dict[int, Wishes]:
    """A count holds in each room of a type that has such things, and a ban in every room.

    What hardly any room has goes into the largest, if no type of the house's has it.
    """
    require_none_forbidden(wishes)
    catalogue, kept = model.catalogue, house.sorted_into_rooms(wishes.keep)
    types = {
        index: catalogue.room_index(room or nearest_type(plan.room, catalogue.rooms))
        for index, plan in enumerate(house.rooms)
        if not stays_empty(plan.room, catalogue.rooms)
    }
    require(bool(types), "the house has only halls, closets and such rooms, which are left empty")
    counts: dict[int, dict[str, int | None]] = {index: {} for index in types}
    for name, count in wishes.counts.items():
        homes = list(types)
        host = name if name in catalogue.names else _HUNG_OVER.get(name)
        if count != 0 and host in catalogue.names:
            category = catalogue.categories[catalogue.names.index(str(host))]
            homes = [index for index in homes if category.most[types[index]]]
            if not homes and max(category.share) < _SELDOM:
                homes = [max(types, key=lambda index: house.rooms[index].polygon.area)]
        require(bool(homes), f"no room of the house is of a type that has a {name}")
        for index in homes:
            counts[index][name] = count
    return {index: Wishes(counts[index], kept[index]) for index in types}


@dataclasses.dataclass(frozen=True)
class Builder:
    """Finishes drawn rooms as the scenes of their plans, which may be houses. Workers run it.

    `rows` has, for each plan, the index among `sites` of each room that is furnished.
    """

    finisher: Finisher
    sites: Sequence[Site]
    plans: Sequence[Plan | House | None]
    rows: Sequence[dict[int, int]]
    kept: tuple[SceneObject, ...]
    relations: tuple[Relation, ...] = ()

    def lacks(self, plan: int, scene: Scene | HouseScene) -> Iterator[Shortfall]:
        """What the rooms of a plan's sample fall short of."""
        unused = set(self.relations if isinstance(scene, HouseScene) else ())
        for index, row in self.rows[plan].items():
            room, counts = rooms_of(scene)[index], self.sites[row].wishes.counts
            have = {"window", "door", *(item.category for item in room.objects)}
            held = [one for one in self.relations if room is scene or {*one[::2]} <= have]
            unused -= {*held}
            yield from self.finisher.lacks(room, counts, held)
        for relation in sorted(unused):
            yield Shortfall("house", f"had no room with the things of '{relation}'")

    def empty(self, plan: int) -> Scene | HouseScene:
        """What a plan's samples are before they are furnished."""
        rooms = {room: self.sites[row].empty for room, row in self.rows[plan].items()}
        house = self.plans[plan]
        return self._house(house, rooms) if isinstance(house, House) else rooms[0]

    def _house(self, house: House, rooms: dict[int, Scene]) -> HouseScene:
        width, kept = self.sites[0].empty.robot_width, house.sorted_into_rooms(self.kept)
        scenes = [
            rooms.get(index) or Scene(plan, kept[index], plan.room, robot_width=width)
            for index, plan in enumerate(house.rooms)
        ]
        typed = (dataclasses.replace(p, room=scenes[i].room) for i, p in enumerate(house.plans))
        same = all(p.room == s.room for p, s in zip(house.plans, scenes, strict=True))
        house = house if same else House(tuple(typed))
        return HouseScene(house, tuple(scenes), self.finisher.seed)

    def _joined(self, house: House, rooms: dict[int, Scene]) -> HouseScene:
        scene = self._house(house, rooms)
        records = [room.sampling for room in rooms.values() if room.sampling]
        draws = max(record.draws for record in records)
        dropped = tuple(name for record in records for name in record.dropped)
        sampling = dataclasses.replace(records[0], draws=draws, dropped=dropped, moved=())
        named, kept = with_own_ids(scene.rooms, self.kept), {item.id for item in self.kept}
        # What was laid on the furniture is in nothing's way, and would only slow the check.
        bare = (r.holding(o for o in r.objects if o.on is None or o.id in kept) for r in named)
        valid = check_house(dataclasses.replace(scene, rooms=tuple(bare))).valid
        return dataclasses.replace(scene, rooms=named, sampling=sampling, valid=valid)

    def scenes(self, plans: Iterable[int], drawn: Rows) -> Iterator[Scene | HouseScene]:
        """A scene for each of `plans`, whose rooms are the next rows of `drawn`."""
        rows = map(drawn.take, range(len(drawn.plan)))
        made = (self.finisher.scene(self.sites[int(row.plan)], row) for row in rows)
        for plan in plans:
            rooms, house = {room: next(made) for room in self.rows[plan]}, self.plans[plan]
            yield self._joined(house, rooms) if isinstance(house, House) else rooms[0]


class Homes:
    """A `Furnisher` whose plans may be houses. The same `wishes` hold for every plan.

    A relation asks a room for its pieces, but in a house it only holds where they are.
    `places` has the plan of each of the furnisher's sites, and its room in that plan.
    """

    def __init__(
        self,
        model: Model,
        plans: Sequence[Plan | House | None],
        wishes: Wishes,
        relations: str | Sequence[str] = (),
        **options: Any,
    ) -> None:
        library = options.get("library", BUILT_IN)
        model, counts, related = understood(model, library, wishes.counts, relations)
        wishes, alone = (Wishes(c, wishes.keep) for c in (counts, with_related(counts, related)))
        rows, rooms, labels, asked = (
            list[dict[int, int]](),
            list[Plan | None](),
            list[int](),
            list[Wishes](),
        )
        for index, plan in enumerate(plans):
            whole = isinstance(plan, House)
            each = {0: alone}
            if isinstance(plan, House):
                each = _wishes_by_room(model, plan, options.get("room"), wishes)
            rows.append({room: len(rooms) + row for row, room in enumerate(each)})
            rooms += [plan.rooms[room] for room in each] if isinstance(plan, House) else [plan]
            labels += [index + ROOM_LABEL * (room + whole) for room in each]
            asked += each.values()
        self.furnisher = Furnisher(
            model, rooms, wishes=asked, labels=labels, relations=related, **options
        )
        self.builder = Builder(
            self.furnisher.finisher, self.furnisher.sites, plans, rows, wishes.keep, related
        )
        self.places = np.array(
            [(p, room) for p, each in enumerate(rows) for room in each], np.int32
        )
        self.room_counts = np.array(list(map(len, rows)))

    def rows(self, plans: np.ndarray, indices: np.ndarray) -> Rows:
        """Draw every room of sample `indices` of `plans`."""
        counts, ends = self.room_counts[plans], np.cumsum(self.room_counts)
        sites = np.repeat(ends[plans] - np.cumsum(counts), counts) + np.arange(counts.sum())
        return self.furnisher.rows(sites, np.repeat(indices, counts))

    def scenes(self, plans: np.ndarray, indices: np.ndarray) -> list[Scene | HouseScene]:
        return list(self.builder.scenes(plans.tolist(), self.rows(plans, indices)))


def furnish_house(
    plans: Sequence[Plan],
    n: int = 1,
    *,
    model: Model | None = None,
    counts: Counts | None = None,
    keep: Sequence[SceneObject] = (),
    **options: Any,
) -> list[HouseScene]:
    """Furnish the rooms of one house `n` times. It takes the options of `furnish`."""
    require_count(n)
    wishes = Wishes(counts or {}, tuple(keep))
    model = model or load_model()
    plans = plans if options.get("room") else with_types(plans, warnings.warn)
    homes = Homes(model, [House(tuple(plans))], wishes, n=n, **options)
    if not options.get("room"):
        types = (plan.room for plan in plans if plan.room not in PASSAGES)
        note_unknown_types(types, model.catalogue.rooms, warnings.warn)
    scenes = [s for s in homes.scenes(np.zeros(n, int), np.arange(n)) if isinstance(s, HouseScene)]
    lacking = (
        (one, f"scene {i}") for i, s in enumerate(scenes) for one in homes.builder.lacks(0, s)
    )
    note_shortfalls(lacking, warnings.warn)
    return scenes
