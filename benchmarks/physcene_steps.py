"""Plot the network's raw scores against the count of steps, for both solvers, beside 1000 of DDPM.

    python -m benchmarks.physcene_steps --data DATA

It samples on the validation plans with no guidance, projection or redraws. Scores are kept in
`--out` as they come, so an interrupted run goes on from where it was.
"""

import argparse
import dataclasses
import itertools
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen import physcene
from jaxgen.physcene.datasets.rooms import open_rooms
from jaxgen.physcene.evaluation.metrics import LABELS, Scores, score

STEPS = (4, 8, 12, 16, 24, 48)
REFERENCE = (1, 1000)
SOLVERS = {1: "DDPM", 2: "DPM-Solver++(2M)"}
MEASURES = ("valid", "col_obj", "r_out", "doors_blocked", "chairs_at_table", "objects")
_FOLDS = 6  # Groups of plans, whose spread gives the standard error.

Results = dict[str, list[Scores]]


def fold_scores(
    model: physcene.Model, plans: Sequence[physcene.Plan], order: int, steps: int, seed: int
) -> list[Scores]:
    noise = dataclasses.replace(model.config.diffusion, order=order)
    model = dataclasses.replace(model, config=dataclasses.replace(model.config, diffusion=noise))
    scenes = physcene.furnish(plans, model=model, guidance="none", steps=steps, seed=seed)
    return [score(scenes[fold::_FOLDS]) for fold in range(_FOLDS)]


def summary(results: Results, order: int, steps: int, measure: str) -> tuple[float, float]:
    """The mean over every seed and fold, and its standard error."""
    runs = [folds for name, folds in results.items() if name.startswith(f"{order}/{steps}/")]
    values = np.array([scores[measure] for folds in runs for scores in folds], float)
    return values.mean(), values.std(ddof=1) / np.sqrt(len(values))


def plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 5.6), layout="constrained")
    for axes, measure in zip(figure.subplots(2, 3).flat, MEASURES, strict=True):
        mean, error = summary(results, *REFERENCE, measure)
        axes.axhspan(mean - error, mean + error, color="0.85", label="DDPM, 1000 steps")
        for order, name in SOLVERS.items():
            means, errors = np.transpose([summary(results, order, n, measure) for n in STEPS])
            axes.errorbar(STEPS, means, errors, marker="o", markersize=4, capsize=2, label=name)
        axes.set(title=LABELS[measure], xscale="log")
        axes.set_xticks(STEPS, map(str, STEPS))
        axes.set_xticks([], minor=True)
    figure.axes[0].legend()
    figure.supxlabel("steps; the bars and the band are one standard error each way", size="medium")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("out/steps-physcene.json"))
    options = parser.parse_args()

    model = physcene.load_model(options.model)
    plans = [scene.plan for scene in open_rooms(options.data).scenes("validation")]
    options.out.parent.mkdir(parents=True, exist_ok=True)
    results = json.loads(options.out.read_text()) if options.out.exists() else {}
    print(f"{len(plans)} plans; order, steps, {', '.join(MEASURES)}")
    for order, steps in (*itertools.product(SOLVERS, STEPS), REFERENCE):
        # One seed of the reference takes longer than all of the rest.
        for seed in range(1 if (order, steps) == REFERENCE else options.seeds):
            if (name := f"{order}/{steps}/{seed}") not in results:
                results[name] = fold_scores(model, plans, order, steps, seed)
                options.out.write_text(json.dumps(results))
        means = (summary(results, order, steps, measure) for measure in MEASURES)
        print(order, steps, *(f"{mean:.3f}±{error:.3f}" for mean, error in means), flush=True)
    plot(results, options.out.with_suffix(".png"))


if __name__ == "__main__":
    main()
