"""The default model's habits on real outlines, its variety, and whole flats from a seed."""

import argparse
import collections
import itertools
import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import designed_rooms
from benchmarks.physcene_rooms import PLANS
from benchmarks.physcene_teacher import real_plans
from jaxgen import physcene
from jaxgen.cli.tables import print_table
from jaxgen.physcene import Model, Plan, Scene
from jaxgen.physcene.datasets.rooms import open_rooms
from jaxgen.physcene.evaluation import habits, metrics
from jaxgen.physcene.pipeline.control import Wishes
from jaxgen.physcene.pipeline.homes import Homes
from jaxgen.physcene.pipeline.scenes.house import House

_SHARED = (
    "valid", "overlapping", "outside", "doors_blocked", "r_reach", "draws", "dropped", "moved_mean",
)  # fmt: skip
LABELS = habits.LABELS | {name: metrics.LABELS[name] for name in _SHARED}
_A_FLAT_NEEDS = {"bed", "toilet", "stove", "fridge"}


def scores(scenes: Sequence[Scene]) -> dict[str, float | None]:
    return metrics.score(scenes) | physcene.score_habits(scenes)


def variety(model: Model, plan: Plan, count: int = 64) -> tuple[int, int]:
    """The number of lists of floor pieces in samples of a bedroom, and of walls that have a bed."""
    lists, walls = set(), set()
    for scene in physcene.furnish(plan, count, model=model):
        pieces = [item for item in scene.objects if item.on_floor and not item.underfoot]
        lists.add(tuple(sorted(item.category for item in pieces)))
        bed = next(item for item in pieces if item.category == "bed")
        walls.add(round(bed.yaw / (math.pi / 2)) % 4)
    return len(lists), len(walls)


def flats(model: Model, count: int, seed: int) -> float:
    """The share of generated flats that are valid, and so all in reach, with what a flat needs."""
    houses = [House(tuple(physcene.generate_plan(seed, index))) for index in range(count)]
    homes = Homes(model, houses, Wishes()).scenes(np.arange(count), np.zeros(count, int))
    whole = (h.valid and {o.category for o in h.objects} >= _A_FLAT_NEEDS for h in homes)
    return float(np.mean(list(whole)))


def columns_for(model: Model, plans: Mapping[str, Sequence[Plan]], steps: int) -> dict[str, Any]:
    every = list(itertools.chain(*plans.values()))
    ways: dict[str, Any] = {
        "none": {"guidance": "none"},
        "none, student": {"guidance": "none", "steps": steps},
        "full": {},
    }
    drawn = {name: physcene.furnish(every, model=model, **way) for name, way in ways.items()}
    by_type = collections.defaultdict(list)
    for scene in drawn["full"]:
        by_type[f"full: {scene.room}"].append(scene)
    return {name: scores(scenes) for name, scenes in (drawn | by_type).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="ProcTHOR's rooms, from `prepare`")
    parser.add_argument("--sweet-home", type=Path, required=True, help="a folder of Home.xml files")
    parser.add_argument("--split", default="test")
    parser.add_argument("--model")
    parser.add_argument("--flats", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1, help="of the flats; training had 0")
    options = parser.parse_args()

    warnings.filterwarnings("ignore", ".*had no place for")  # The table counts those rooms.
    model, drawn = physcene.load_model(options.model), designed_rooms.sweet_home(options.sweet_home)
    plans = real_plans([*open_rooms(options.data).scenes(options.split), *drawn])
    columns = columns_for(model, plans, len(model.config.distil.ratios))
    print_table(", ".join(f"{len(own)} {room}" for room, own in plans.items()), LABELS, columns)
    lists, walls = variety(model, physcene.read_plan(PLANS[0]))
    print(f"\n64 samples of one bedroom: {lists} lists, and the bed on {walls} walls")
    print(f"{options.flats} flats: {flats(model, options.flats, options.seed):.3f} valid and whole")


if __name__ == "__main__":
    main()
