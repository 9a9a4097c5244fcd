"""Would a person live in these rooms? Exact tests of what each has, and of how it is arranged.

They read only categories and boxes, so they judge rooms from any source.
docs/physcene/teacher.md defines each.
"""

import collections
import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from jaxgen.physcene.furniture.names import is_bed, is_chair
from jaxgen.physcene.model import standards
from jaxgen.physcene.pipeline.scenes import arrangement
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

HABITS = {
    "bed": "a bed",
    "sofa": "a sofa",
    "toilet_and_sink": "one toilet and a sink",
    "appliances": "one fridge, stove and kitchen sink",
    "nightstand": "a nightstand within 0.2 m of the bed's head",
    "bed_sides": "0.45 m free beside the bed",
    "clothes": "a wardrobe or dresser",
    "coffee_table": "a coffee table within 0.7 m before the sofa",
    "tv": "a TV stand that faces it, 1.5 to 5 m away",
    "worktop": "1.2 m or more of worktop",
    "stove_in_run": "the stove touches a unit",
    "runs": "at most two unbroken runs",
    "bath": "a bath or shower, from 4 m²",
    "fixture_fronts": "0.5 m clear before toilet and sink",
    "desk_chair": "a desk has a chair",
    "dining_chairs": "a dining table has two",
    "behind_chairs": "0.3 m free behind each chair",
}
LABELS = HABITS | {
    "mean": "the mean of those",
    "pieces": "pieces on the floor, a room",
    "covered": "share of the floor covered",
    "others": "other things, a room",
}

_UNITS = ("counter_top", "stove", "kitchen_sink", "dishwasher")

Observations = Iterator[tuple[str, float]]
Span = tuple[float, float]


def _box(item: SceneObject, ahead: Span | None = None, left: Span | None = None) -> BaseGeometry:
    """A rectangle in the object's own frame. By default it is its footprint."""
    depth, width = item.size[0] / 2, item.size[1] / 2
    (x0, x1), (y0, y1) = ahead or (-depth, depth), left or (-width, width)
    return shapely.Polygon(item.in_plan(np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])))


def _before(item: SceneObject, depth: float) -> BaseGeometry:
    return _box(item, (item.size[0] / 2, item.size[0] / 2 + depth))


class _Floor:
    """What stands on a scene's floor. Rugs don't."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene.holding(o for o in scene.objects if o.on_floor and not o.underfoot)
        self.items = self.scene.objects
        self.shapes = {item.id: _box(item) for item in self.items}

    def every(self, *categories: str) -> list[SceneObject]:
        return [item for item in self.items if item.category in categories]

    def gap(self, a: SceneObject, b: SceneObject) -> float:
        return self.shapes[a.id].distance(self.shapes[b.id])

    def is_free(self, zone: BaseGeometry, *but: SceneObject) -> bool:
        core, plan = zone.buffer(-standards.TOLERANCE / 10, join_style="mitre"), self.scene.plan
        others = [self.shapes[item.id] for item in self.items if item not in but]
        return (plan is None or plan.polygon.covers(core)) and not any(map(core.intersects, others))


def _sleeping(floor: _Floor) -> Observations:
    beds = [item for item in floor.items if is_bed(item.category)]
    yield "bed", bool(beds)
    yield "clothes", bool(floor.every("wardrobe", "dresser"))
    for bed in beds:
        back, half = -bed.size[0] / 2, bed.size[1] / 2
        head = _box(bed, (back, back + standards.BED_HEAD))
        stands = [
            o for o in floor.every("nightstand") if head.distance(_box(o)) <= standards.NIGHTSTAND
        ]
        yield "nightstand", bool(stands)
        sides = (_box(bed, left=(s * half, s * (half + standards.BED_SIDE))) for s in (-1, 1))
        free = sum(floor.is_free(side, bed, *stands) for side in sides)
        yield "bed_sides", free >= 1 + (bed.size[1] >= standards.DOUBLE_BED)


def _looks_at(a: SceneObject, b: SceneObject) -> bool:
    way = np.subtract(b.position, a.position)[:2]
    return bool(a.axes[0] @ way >= math.cos(standards.VIEWING_ANGLE) * np.hypot(*way))


def _sitting(floor: _Floor) -> Observations:
    """A room with no sofa has none of a sofa's habits."""
    sofas, tables, stands = (floor.every(name) for name in ("sofa", "coffee_table", "tv_stand"))
    yield "sofa", bool(sofas)
    yield (
        "coffee_table",
        any(
            _before(sofa, standards.COFFEE_TABLE).intersects(_box(table))
            for sofa in sofas
            for table in tables
        ),
    )
    facing = ((a, b) for a in sofas for b in stands if _looks_at(a, b) and _looks_at(b, a))
    far = ((floor.gap(a, b), math.dist(a.position[:2], b.position[:2])) for a, b in facing)
    yield (
        "tv",
        any(
            gap >= standards.VIEWING[0] and centres <= standards.VIEWING[1] for gap, centres in far
        ),
    )


def _runs(floor: _Floor, units: Sequence[SceneObject]) -> int:
    """How many sets of touching units there are. A run may turn a corner."""
    grown = [
        floor.shapes[unit.id].buffer(standards.TOUCHING / 2, join_style="mitre") for unit in units
    ]
    return int(shapely.get_num_geometries(shapely.union_all(grown)))


def _cooking(floor: _Floor) -> Observations:
    counts = [len(floor.every(name)) for name in ("fridge", "stove", "kitchen_sink")]
    units, stoves = floor.every(*_UNITS), floor.every("stove")
    yield "appliances", counts == [1, 1, 1]
    yield (
        "worktop",
        sum(item.size[1] for item in floor.every("counter_top")) >= standards.LEAST_WORKTOP,
    )
    yield (
        "stove_in_run",
        bool(stoves)
        and all(
            any(
                unit.category != "stove" and floor.gap(stove, unit) <= standards.TOUCHING
                for unit in units
            )
            for stove in stoves
        ),
    )
    # A fridge neither joins two runs nor stands alone for free.
    most = max(_runs(floor, units), _runs(floor, units + floor.every("fridge")))
    yield "runs", bool(units) and most <= 2


def _washing(floor: _Floor) -> Observations:
    toilets, sinks, plan = floor.every("toilet"), floor.every("sink"), floor.scene.plan
    yield "toilet_and_sink", len(toilets) == 1 and bool(sinks)
    if plan is None or plan.polygon.area >= standards.BATHROOM_AREA:
        yield "bath", bool(floor.every("bathtub", "shower"))
    for item in toilets + sinks:
        yield "fixture_fronts", floor.is_free(_before(item, standards.FIXTURE_FRONT), item)


def _seating(floor: _Floor) -> Observations:
    """A chair belongs to the nearest table that it sits at."""
    tables, seated = floor.every("desk", "dining_table"), collections.Counter[str]()
    for chair in (item for item in floor.items if is_chair(item.category)):
        own = [t for t in tables if arrangement.at_table(floor.scene.holding([chair, t]))[0]]
        if own:
            seated[min((floor.gap(chair, table), table.id) for table in own)[1]] += 1
            back = -chair.size[0] / 2
            yield (
                "behind_chairs",
                floor.is_free(_box(chair, (back - standards.BEHIND_CHAIR, back)), chair),
            )
    for table in tables:
        habit, least = ("desk_chair", 1) if table.category == "desk" else ("dining_chairs", 2)
        yield habit, seated[table.id] >= least


_ACTIVITIES = {
    "bedroom": (_sleeping,),
    "living_room": (_sitting,),
    "kitchen": (_cooking,),
    "bathroom": (_washing,),
    "living_kitchen": (_sitting, _cooking),
    "studio": (_sleeping, _cooking),
}
_NEEDS = {"office": ("desk", "desk_chair"), "dining_room": ("dining_table", "dining_chairs")}


def observations(scene: Scene) -> Observations:
    """Each key of `LABELS` that applies, with its value, once for the room or for each piece."""
    floor = _Floor(scene)
    for activity in (*_ACTIVITIES.get(scene.room or "", ()), _seating):
        yield from activity(floor)
    if scene.room in _NEEDS and not floor.every(_NEEDS[scene.room][0]):
        yield _NEEDS[scene.room][1], False
    yield "pieces", len(floor.items)
    yield "others", len(scene.objects) - len(floor.items)
    if scene.plan is not None:
        covered = shapely.union_all(list(floor.shapes.values())) & scene.plan.polygon
        yield "covered", covered.area / scene.plan.polygon.area


def score_habits(scenes: Sequence[Scene]) -> dict[str, float | None]:
    """Every score in `LABELS`; None where there is nothing to measure."""
    pooled: dict[str, list[float]] = collections.defaultdict(list)
    for scene in scenes:
        for name, value in observations(scene):
            pooled[name].append(value)
    pooled["mean"] = [float(np.mean(pooled[name])) for name in HABITS if pooled[name]]
    return {name: float(np.mean(pooled[name])) if pooled[name] else None for name in LABELS}
