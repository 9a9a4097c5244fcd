"""How often the rooms of `procthor` are valid, on plans that the model was not trained on.

JAXGEN_ROOMS names a folder from `physcene prepare`, whose test plans are used. Without it, they
are the four example plans.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np

from benchmarks.physcene_rooms import PLANS
from benchmarks.race import Figure
from jaxgen import physcene
from jaxgen.physcene.datasets.rooms import open_rooms
from jaxgen.physcene.pipeline.furnishing import Furnisher

_ROOMS = 2000


def shares(model: physcene.Model, plans: list[physcene.Plan], rooms: int) -> dict[str, float]:
    """Of rooms accepted at once, of those called valid, and of those that `check` then passes."""
    indices, rows = np.divmod(np.arange(rooms), len(plans))
    drawn = Furnisher(model, plans, n=rooms // len(plans)).drawer(rows, indices)

    def passes(row: int) -> bool | None:
        layout = jax.tree.map(lambda leaf: leaf[row], drawn.layout)
        return physcene.decode_layout(model, layout, plans[rows[row]], pieces=True).valid

    agreed = np.mean([passes(row) for row in np.flatnonzero(drawn.valid)])
    return {"first": np.mean(drawn.draws == 1), "valid": np.mean(drawn.valid), "agreed": agreed}


def measure() -> Iterator[Figure]:
    plans, name = list(map(physcene.read_plan, PLANS)), "physcene, example plans"
    if data := os.environ.get("JAXGEN_ROOMS"):
        plans, name = (
            [s.plan for s in open_rooms(Path(data)).scenes("test")],
            "physcene, test plans",
        )
    model = physcene.load_model("procthor")
    found = {key: float(share) for key, share in shares(model, plans, _ROOMS).items()}
    yield Figure(f"{name}: accepted on the first draw", found["first"], "", at_least=0.75)
    yield Figure(f"{name}: valid by `sample_valid`", found["valid"], "", at_least=0.99)
    yield Figure(f"{name}: of those, valid by `check`", found["agreed"], "", at_least=0.995)
