"""Scores of a set of scenes, by exact geometry. docs/physcene/procthor.md defines each."""

import collections
import dataclasses
from collections.abc import Sequence

import numpy as np

from jaxgen.physcene.furniture import names
from jaxgen.physcene.furniture.kitchens import is_fitted
from jaxgen.physcene.pipeline.scenes import arrangement
from jaxgen.physcene.pipeline.scenes.check import Report, check_scene, touching_pairs
from jaxgen.physcene.pipeline.scenes.footprints import Footprints
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

Scores = dict[str, float | None]

_TOUCH = 0.001  # Metres. The paper's metrics have no tolerance; this one only absorbs rounding.
_SMOOTHING = 1e-6


def _stands(item: SceneObject) -> bool:
    return item.on_floor and not item.underfoot


def category_kl(real: Sequence[Scene], generated: Sequence[Scene]) -> float:
    """KL(real || generated) of the pooled category frequencies, smoothed as the authors do."""
    standing = ((o for s in each for o in s.objects if _stands(o)) for each in (real, generated))
    counts = [collections.Counter(item.category for item in items) for items in standing]
    p, q = (np.array([c[name] for name in counts[0]]) / max(c.total(), 1) for c in counts)
    return float((p * np.log((p + _SMOOTHING) / (q + _SMOOTHING))).sum())


def _observations(scene: Scene) -> dict[str, Sequence[float]]:
    """For each score, this scene's part of the values that it is the mean of."""
    valid = check_scene(scene).valid
    # The rest judge the furniture's boxes, as they can in rooms that have no pieces.
    furniture = (dataclasses.replace(o, piece=None) for o in scene.objects if o.on is None)
    scene = scene.holding(furniture)
    standing = np.array(list(map(_stands, scene.objects)), bool)
    categories = [item.category for item in scene.objects]
    report, exact = check_scene(scene), check_scene(scene, tolerance=_TOUCH)

    def among(indices: Sequence[int]) -> list[bool]:
        return np.isin(np.flatnonzero(standing), indices).tolist()

    def blamed(report: Report, *kinds: str) -> list[bool]:
        return among([i for p in report.problems if p.kind in kinds for i in p.objects])

    def of_kind(values: np.ndarray, test: names.Rule) -> list[bool]:
        return values[standing & np.array(list(map(test, categories)), bool)].tolist()

    colliding = blamed(exact, "overlap", "buried")
    pairs = touching_pairs(Footprints(scene.objects), _TOUCH)
    boxes = among(
        [i for pair in pairs if not any(scene.objects[j].underfoot for j in pair) for i in pair]
    )
    singles = collections.Counter(filter(names.is_one_a_room, categories))
    if is_fitted(categories):  # A run has several.
        del singles["counter_top"]
    found: dict[str, Sequence[float]] = {
        "col_obj": colliding,
        "col_scene": [any(colliding)],
        "col_obj_boxes": boxes,
        "overlapping": blamed(report, "overlap"),
        "valid": [valid],
        "valid_boxes": [report.valid],
        "objects": [standing.sum()],
        "bedrooms_with_bed": [any(map(names.is_bed, categories))]
        if scene.room == "bedroom"
        else [],
        "chairs_at_table": of_kind(arrangement.at_table(scene), names.is_chair),
        "front_clear": of_kind(arrangement.front_is_clear(scene), names.belongs_at_wall),
        "duplicates": [max(singles.values(), default=0) > 1],
    }
    if scene.plan is not None:
        assert report.reach is not None and report.walkable is not None
        blocked = {problem.door for problem in report.problems if problem.kind == "door"}
        found |= {
            "r_out": blamed(exact, "outside"),
            "r_reach": [report.reach],
            "r_walkable": [report.walkable],
            "outside": blamed(report, "outside"),
            "doors_blocked": [door in blocked for door in range(len(scene.plan.doors))],
            "window_covered": [bool(arrangement.covers_window(scene).any())]
            if scene.plan.windows
            else [],
            "back_to_wall": of_kind(arrangement.backs_to_wall(scene), names.belongs_at_wall),
        }
    if scene.sampling is not None and scene.sampling.guidance == "full":
        found |= {
            "draws": [scene.sampling.draws],
            "dropped": [0] * len(categories) + [1] * len(scene.sampling.dropped),
            "moved_mean": scene.sampling.moved,
            "moved_far": [distance > 0.25 for distance in scene.sampling.moved],
        }
    return found


LABELS = {
    "col_obj": "Col_obj",
    "col_scene": "Col_scene",
    "r_out": "R_out",
    "r_reach": "R_reach",
    "r_walkable": "R_walkable",
    "category_kl": "category KL",
    "col_obj_boxes": "Col_obj, tucked seats counted",
    "overlapping": "overlapping by over 1 cm",
    "outside": "outside by over 1 cm",
    "doors_blocked": "doors blocked",
    "valid": "valid rooms",
    "valid_boxes": "valid as closed boxes",
    "objects": "objects a room",
    "bedrooms_with_bed": "bedrooms with a bed",
    "back_to_wall": "back to a wall",
    "chairs_at_table": "chairs at a table",
    "duplicates": "two fridges, toilets or counters",
    "front_clear": "space in front",
    "window_covered": "rooms with a window covered",
    "draws": "draws a room",
    "dropped": "objects dropped",
    "moved_mean": "projection: mean move, m",
    "moved_far": "projection: moved over 25 cm",
}


def score(scenes: Sequence[Scene], real: Sequence[Scene] | None = None) -> Scores:
    """Every score in `LABELS`; None where there is nothing to measure. KL is against `real`."""
    pooled: dict[str, list[float]] = collections.defaultdict(list)
    for scene in scenes:
        for name, values in _observations(scene).items():
            pooled[name].extend(values)
    if real is not None:
        pooled["category_kl"] = [category_kl(real, scenes)]
    return {name: float(np.mean(pooled[name])) if pooled[name] else None for name in LABELS}
