"""Everyday errands, for takes that have no script."""

import contextlib

import numpy as np

from jaxgen import physcene
from jaxgen.act.blocking import Blocking
from jaxgen.act.home import State
from jaxgen.act.scripts.commands import Command
from jaxgen.act.steps.carrying_out import carry_out
from jaxgen.errors import InputError, require

_SEATS = ("sofa", "chair", "stool", "bench", "bed")
_BELONGS = {
    "book cell_phone remote_control laptop": "desk coffee_table nightstand dining_table sofa",
    "cup mug bowl plate bottle apple bread tomato": "dining_table counter_top coffee_table desk",
    "jar food_tin milk_carton cereal_packet kettle": "counter_top dining_table",
    "towel folded_clothes pillow": "bed dresser sofa",
    "vase candle photo_frame succulent tissue_box": "side_table dresser coffee_table dining_table",
}
"""Where people take things. Model-labelled."""


def errand(state: State, random: np.random.Generator) -> list[Command]:
    """One to three commands that make sense together. They may turn out to be impossible."""
    items = list(state.items.values())

    def any_of(options: list["physcene.SceneObject"]) -> "physcene.SceneObject":
        """Each category is as likely, however many there are of it."""
        require(bool(options), "the scene has nothing for it")
        category = random.choice(sorted({item.category for item in options}))
        alike = [item for item in options if item.category == category]
        return alike[random.integers(len(alike))]

    kind = random.choice(["fetch", "look", "rest", "visit"], p=[0.35, 0.3, 0.25, 0.1])
    if kind == "fetch":
        homes = {x: where.split() for names, where in _BELONGS.items() for x in names.split()}
        thing = any_of([item for item in items if item.category in homes])
        place = any_of(
            [x for x in items if x.category in homes[thing.category] and x.id != state.on[thing.id]]
        )
        return [Command("pick_up", thing.id), Command("put", thing.id, on=place.id)]
    if kind == "look":
        piece = any_of([item for item in items if item.built.moving]).id
        pause = Command("wait", seconds=round(random.uniform(0.5, 2), 1))
        return [Command("open", piece), pause, Command("close", piece)]
    if kind == "rest":
        seat = any_of([item for item in items if item.category.split("_")[-1] in _SEATS])
        return [Command("sit", seat.id, seconds=round(random.uniform(1, 4), 1))]
    return [Command("go", any_of([item for item in items if not (item.on or item.underfoot)]).id)]


def run_errands(blocking: Blocking, random: np.random.Generator) -> None:
    """Add two or three errands that can be done."""
    wanted = random.integers(2, 4)
    for _ in range(40):
        with contextlib.suppress(InputError):
            carry_out(blocking, *errand(blocking.state, random))
            if not (wanted := wanted - 1):
                break
    require(bool(blocking.done), "the scene has nothing that a person can reach and use")
