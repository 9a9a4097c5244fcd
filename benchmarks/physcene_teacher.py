"""The teacher's habits on real outlines, and its rooms beside those that people furnished."""

import argparse
import collections
import dataclasses
import itertools
import math
import time
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely

from benchmarks import designed_rooms
from jaxgen import physcene
from jaxgen.cli.tables import print_table
from jaxgen.physcene import Scene, SceneObject
from jaxgen.physcene.datasets.rooms import open_rooms
from jaxgen.physcene.evaluation import habits
from jaxgen.physcene.pipeline.retrieval import Retriever
from jaxgen.physcene.pipeline.scenes.footprints import Footprints

RETYPED = {"dining_room": "kitchen", "office": "bedroom"}
"""The sources have no rooms of these types, so they borrow the outlines of another."""

SCORES = habits.LABELS | {
    "valid": "valid as closed boxes",
    "built": "valid with their pieces",
    "ms": "CPU ms a room",
    "plans": "plans",
}
ROOMS = ("bedroom", "living_room", "kitchen", "bathroom")
LENGTHS = ("sofa", "coffee_table", "tv_stand", "wardrobe", "dresser", "desk", "bathtub", "sink")
GAPS = (("sofa", "coffee_table"), ("sofa", "tv_stand"), ("arm_chair", "coffee_table"))
MEASURES = {
    **{f"{room} pieces": f"{room}: pieces" for room in ROOMS},
    **{f"{room} covered": f"{room}: floor covered" for room in ROOMS},
    "bed": "bed: width",
    **{name: f"{name}: length" for name in LENGTHS},
    "fridge": "fridge: width",
    "bedside": "bed to the table beside it",
    **{f"{a} {b}": f"{a} to {b}" for a, b in GAPS},
    "units": "kitchen: length of base units",
    "wall_cabinets": "kitchen: length of wall cabinets",
    "sink_stove": "kitchen: sink to stove",
    "triangle": "kitchen: work triangle",
}


def real_plans(scenes: Sequence[Scene]) -> dict[str, list[physcene.Plan]]:
    """The outlines of some rooms, as plans of the first six types."""
    plans = {room: [s.plan for s in scenes if s.plan and s.room == room] for room in ROOMS}
    for room, other in RETYPED.items():
        plans[room] = [dataclasses.replace(plan, room=room) for plan in plans[other]]
    return plans


def habit_scores(plans: Sequence[physcene.Plan]) -> dict[str, float | None]:
    start = time.process_time()
    scenes = [physcene.teach(plan, 0, index).scene for index, plan in enumerate(plans)]
    ms = 1000 * (time.process_time() - start) / len(plans)
    built = map(Retriever().furnished, scenes)
    valid = (np.mean([physcene.check_scene(s).valid for s in each]) for each in (scenes, built))
    more = dict(zip(("valid", "built"), map(float, valid), strict=True))
    return habits.score_habits(scenes) | more | {"ms": ms, "plans": len(plans)}


def _kitchen(scene: Scene) -> Iterator[tuple[str, float]]:
    def every(*categories: str) -> list[SceneObject]:
        return [item for item in scene.objects if item.category in categories]

    units = every("counter_top", "stove", "kitchen_sink", "dishwasher")
    yield "units", sum(item.size[1] for item in units if item.on_floor)
    yield "wall_cabinets", sum(item.size[1] for item in every("wall_cabinet"))
    centres = [every(name)[:1] for name in ("kitchen_sink", "stove", "fridge")]
    if all(centres):
        fronts = [item.in_plan(np.array([item.size[0] / 2, 0])) for (item,) in centres]
        yield "sink_stove", math.dist(*fronts[:2])
        yield "triangle", sum(math.dist(*pair) for pair in itertools.combinations(fronts, 2))


def measures(scene: Scene) -> Iterator[tuple[str, float]]:
    """Sizes and gaps in metres. They don't depend on which way a box faces."""
    standing = [item for item in scene.objects if item.on_floor and not item.underfoot]
    shapes, found = collections.defaultdict(list), dict(habits.observations(scene))
    for item, shape in zip(standing, Footprints(standing).polygons(), strict=True):
        shapes[item.category].append(shape)
        short, long = sorted(item.size[:2])
        yield item.category, {"bed": short, "fridge": item.size[1]}.get(item.category, long)
    yield from ((f"{scene.room} {name}", found[name]) for name in ("pieces", "covered"))
    shapes["table"] = shapes["nightstand"] + shapes["side_table"]
    for a, b in (*GAPS, ("bed", "table")):
        if shapes[a] and shapes[b]:
            gap = shapely.distance(np.array(shapes[a])[:, None], shapes[b]).min()
            yield "bedside" if a == "bed" else f"{a} {b}", float(gap)
    if scene.room == "kitchen":
        yield from _kitchen(scene)


def medians(scenes: Sequence[Scene]) -> dict[str, float | None]:
    """Of each measure that was taken three times or more."""
    pooled = collections.defaultdict(list)
    for name, value in itertools.chain.from_iterable(map(measures, scenes)):
        pooled[name].append(value)
    return {n: float(np.median(pooled[n])) if len(pooled[n]) >= 3 else None for n in MEASURES}


def beside_the_teacher(name: str, scenes: Sequence[Scene], count: int) -> dict[str, dict]:
    plans = [scene.plan for scene in scenes if scene.plan] * count
    theirs = medians(scenes)
    ours = medians([physcene.teach(plan, 0, index).scene for index, plan in enumerate(plans)])
    shared = {key: None if theirs[key] is None else value for key, value in ours.items()}
    return {f"{name} ({len(scenes)})": theirs, f"teacher, as {name}": shared}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweet-home", type=Path, required=True, help="a folder of Home.xml files")
    parser.add_argument("--data", type=Path, help="ProcTHOR's rooms, from `prepare`")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--ithor", type=Path, help="ai2thor-object-metadata.json.gz")
    parser.add_argument("--robocasa", type=Path, help="kitchens.jsonl.gz")
    parser.add_argument("-n", type=int, default=4, help="the teacher's rooms for each of people's")
    options = parser.parse_args()

    warnings.filterwarnings("ignore", "found no place")  # The table counts those rooms.
    drawn = list(designed_rooms.sweet_home(options.sweet_home))
    if options.data:
        plans = real_plans(open_rooms(options.data).scenes(options.split) + drawn)
        columns = {room: habit_scores(own) for room, own in plans.items()}
        print_table(f"The teacher on {options.split} and drawn outlines", SCORES, columns)

    columns = beside_the_teacher("Sweet Home", drawn, options.n)
    if options.ithor:
        columns |= beside_the_teacher("iTHOR", list(designed_rooms.ithor(options.ithor)), options.n)
    if options.robocasa:
        kitchens = list(designed_rooms.robocasa(options.robocasa))
        columns |= beside_the_teacher("RoboCasa", kitchens, options.n)
    print_table("Medians of people's rooms, and the teacher's on their outlines", MEASURES, columns)


if __name__ == "__main__":
    main()
