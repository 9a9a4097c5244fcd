"""Count what lies on the furniture of ProcTHOR's training houses.

python -m jaxgen.physcene.datasets.tabletops SOURCE > jaxgen/physcene/weights/tabletops.json
"""

import collections
import dataclasses
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jaxgen.physcene.datasets import procthor
from jaxgen.physcene.datasets.rooms import split_of
from jaxgen.physcene.furniture.designs.built_in import tabletop_designs
from jaxgen.physcene.pipeline.dressing.small_objects import Support, Tabletops

_THINNEST = 0.008  # Metres. A simulator lets thinner things sink out of sight.


def _loads(house: dict[str, Any], assets: procthor.Assets) -> Iterator[tuple[str, list[Any]]]:
    for item in house["objects"]:
        children = (child["assetId"] for child in item.get("children") or [])
        yield assets[item["assetId"]][0], [assets[name] for name in children if name in assets]


def measure_tabletops(source: Path) -> Tabletops:
    """Of the kinds of small object that the built-in library shares with the houses."""
    known = {design.category for design in tabletop_designs()}
    loads: dict[str, list[list[str]]] = collections.defaultdict(list)
    sizes: dict[str, set] = collections.defaultdict(set)
    for name, house in procthor.each_house(source, _loads).items():
        for category, children in house if split_of(name) == "train" else ():
            found = [child for child in children if child[0] in known]
            loads[category].append([kind for kind, _ in found])
            for kind, size in found:
                sizes[kind].add(tuple(round(max(side, _THINNEST), 3) for side in size))
    supports = {}
    for category, held in sorted(loads.items()):
        if tally := dict(sorted(collections.Counter(k for load in held for k in load).items())):
            supports[category] = Support(tuple(np.bincount(list(map(len, held))).tolist()), tally)
    return Tabletops(supports, {kind: tuple(sorted(sizes[kind])) for kind in sorted(sizes)})


if __name__ == "__main__":
    tabletops = dataclasses.asdict(measure_tabletops(Path(sys.argv[1])))
    print(json.dumps(tabletops, separators=(",", ":")))
