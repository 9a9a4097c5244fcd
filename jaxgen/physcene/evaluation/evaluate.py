"""The paper's experiments and ours, on the rooms of one split."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import jax

from jaxgen.diffusion.modes import Guidance, require_count
from jaxgen.errors import require
from jaxgen.physcene.evaluation.articulated import articulated_score
from jaxgen.physcene.evaluation.habits import score_habits
from jaxgen.physcene.evaluation.image_scores import DEFAULT_NETWORK, image_scorer
from jaxgen.physcene.evaluation.metrics import Scores, score
from jaxgen.physcene.model.trained import Model, init_model
from jaxgen.physcene.pipeline.furnishing import Furnisher
from jaxgen.physcene.pipeline.retrieval import Retriever
from jaxgen.physcene.pipeline.scenes.scene import Scene

TABLES = {
    "conditioned": "On the floor plans, by guidance",
    "articulated": "On meshes, closed and with every joint open, by guidance",
    "habits": "The habits of rooms that people live in, by guidance",
    "unconditional": "With no plan, by guidance",
    "ablation": "The paper's terms, one at a time",
    "untrained": "With untrained weights, by guidance",
    "images": "Top-down renders against the real rooms', by guidance",
}
_TERMS = ("collision", "walls", "reach")


class _Run(NamedTuple):
    model: Model
    guidance: Guidance
    with_plans: bool = True


def _only(model: Model, term: str) -> Model:
    off: dict = dict.fromkeys(set(_TERMS) - {term}, 0.0)
    guidance = dataclasses.replace(model.config.paper_guidance, **off)
    config = dataclasses.replace(model.config, paper_guidance=guidance)
    return dataclasses.replace(model, config=config)


def _columns(table: str, model: Model, seed: int) -> Iterator[tuple[str, _Run]]:
    modes: tuple[Guidance, ...] = ("none", "paper", "full")
    if table == "ablation":
        yield "none", _Run(model, "none")
        yield from ((term, _Run(_only(model, term), "paper")) for term in _TERMS)
        yield "all", _Run(model, "paper")
    elif table == "untrained":
        init = jax.jit(lambda key: init_model(key, model.config, model.catalogue).params)
        untrained = Model(init(jax.random.key(seed)), model.config, model.catalogue)
        yield from ((mode, _Run(untrained, mode)) for mode in modes if mode != "paper")
    elif table == "unconditional":  # With no walls, collision is the only term that applies.
        for mode in modes:
            yield mode, _Run(_only(model, "collision"), mode, with_plans=False)
    else:
        yield from ((mode, _Run(model, mode)) for mode in modes)


def _sample(run: _Run, real: Sequence[Scene], n: int, seed: int, steps: int | None) -> list[Scene]:
    def scenes(plans: list, room: str | None) -> list[Scene]:
        choices: dict = {"seed": seed, "room": room, "guidance": run.guidance, "steps": steps}
        furnisher = Furnisher(run.model, plans, **choices)
        return list(furnisher.scenes((p, i) for p in range(len(plans)) for i in range(n)))

    if run.with_plans:
        return scenes([scene.plan for scene in real], None)
    rooms = [scene.room for scene in real]
    return [s for room in dict.fromkeys(rooms) for s in scenes([None] * rooms.count(room), room)]


def evaluate(
    model: Model,
    real: Sequence[Scene],
    *,
    tables: Sequence[str] = (
        "conditioned",
        "articulated",
        "unconditional",
        "ablation",
        "untrained",
    ),
    n: int = 1,
    seed: int = 0,
    steps: int | None = None,
    image_network: str = DEFAULT_NETWORK,
    progress: Callable[[str], None] = lambda stage: None,
) -> dict[str, dict[str, Scores]]:
    """Scores by table and column, from `n` samples on the plan of each room in `real`."""
    require_count(n, "-n")
    for table in tables:
        require(table in TABLES, f"unknown table {table!r}; use some of {', '.join(TABLES)}")
    results: dict[str, dict[str, Scores]] = {}
    done: dict[tuple[int, Guidance, bool], tuple[_Run, list[Scene]]] = {}
    images = image_scorer(real, image_network) if "images" in tables else None
    judges = {"images": images, "articulated": articulated_score, "habits": score_habits}
    for table in tables:
        judge = judges.get(table) or (lambda scenes: score(scenes, real))
        results[table] = {}
        if table in ("conditioned", "articulated", "habits"):
            own = judges.get(table) or score
            results[table]["real"] = own([Retriever().furnished(scene) for scene in real])
        for column, run in _columns(table, model, seed):
            progress(f"{table}: {column}")
            key = (id(run.model), run.guidance, run.with_plans)
            if key not in done:  # The run is kept too, so that no other model takes its id.
                done[key] = run, _sample(run, real, n, seed, steps)
            results[table][column] = judge(done[key][1])
    return results
