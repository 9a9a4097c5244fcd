"""Score directed clips, before and after the clean-up, on furniture that ROG never trained on.

    python -m benchmarks.rog_direction [--split test] [--only walks sits ...] [--mesh CHAIR.glb]

The seats, tables, things and cabinets are PhyScene's built-in ones, and the paths are random.
"""

import argparse
import collections
import json
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from jaxgen import physcene, rog
from jaxgen.errors import InputError
from jaxgen.physcene.furniture.library import BUILT_IN
from jaxgen.rog.evaluation import directed, metrics
from jaxgen.rog.text import steps

Row = dict[str, float]
Job = tuple[str, object, dict, Callable[[rog.Motion], Row]]
Random = np.random.Generator


def pieces(*categories: str) -> list[physcene.SceneObject]:
    return [
        physcene.SceneObject("piece", name, (0, 0, d.size[2] / 2), d.size, 0.0, piece=d)
        for name in categories
        for d in BUILT_IN.designs(name)
    ]


def prop_of(piece: physcene.SceneObject) -> rog.Prop:
    return rog.Prop(piece.mesh.vertices, piece.mesh.faces, movable=False)


def random_path(random: Random, low: float, high: float) -> np.ndarray:
    """Up to four straight legs, with corners of up to 120 degrees."""
    length = random.uniform(low, high)
    legs = random.integers(1, min(int(length / 1.2), 4) + 1)
    angles = random.uniform(-np.pi, np.pi) + random.uniform(-2.1, 2.1, legs).cumsum()
    moves = length / legs * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.vstack([(0, 0), moves.cumsum(axis=0)])


def walks(random: Random, _: list[rog.Prop], pace: float | None = None) -> Iterator[Job]:
    for _count in range(8 if pace else 24):
        path = random_path(random, 2, 6 if pace else 15)

        def score(motion: rog.Motion, path: np.ndarray = path) -> Row:
            pelvis = motion.joints[:, 0, :2]
            corners = directed.off_path(path, pelvis).max()
            return {
                "pelvis from the path, cm": 100 * directed.off_path(pelvis, path).mean(),
                "at its farthest, cm": 100 * max(directed.off_path(pelvis, path).max(), corners),
                "from the goal, cm": 100 * float(np.hypot(*(pelvis[-1] - path[-1]))),
                "step length, m": directed.step_length(motion),
                "jitter, mm": directed.jitter(motion),
            }

        yield "Walk.", None, {"path": path, "pace": pace}, score


def slow_walks(random: Random, own: list[rog.Prop]) -> Iterator[Job]:
    return walks(random, own, 0.35)


def sits(random: Random, own: list[rog.Prop]) -> Iterator[Job]:
    def score(motion: rog.Motion) -> Row:
        legs = directed.leg_inside(motion).mean()
        return {"ends on the seat": directed.is_seated(motion), "a leg inside": legs}

    for seat in [
        *map(prop_of, pieces("chair", "office_chair", "arm_chair", "sofa", "bench")),
        *own,
    ]:
        height = rog.find_seats(rog.Thing("seat", seat))[0].height
        for wanted in (0.35, random.uniform(0.4, 0.5), 0.6):
            vertices = seat.vertices * (1, 1, wanted / height)
            yield "Sit down.", rog.Prop(vertices, seat.faces, movable=False), {}, score


def _handling(goal: np.ndarray | None) -> Callable[[rog.Motion], Row]:
    def score(motion: rog.Motion) -> Row:
        found = metrics.score([motion], [None])
        row = {metrics.LABELS[k]: found[k] or 0 for k in ("contact", "unheld", "slip", "collision")}
        if goal is not None:
            row["from the goal, cm"] = 100 * float(
                np.linalg.norm(motion.object_position[-1] - goal)
            )
        return row | {"a leg inside": directed.leg_inside(motion).mean()}

    return score


def _furniture(own: list[rog.Prop]) -> list[rog.Prop]:
    return [*map(prop_of, pieces("chair", "office_chair", "side_table", "coffee_table")), *own]


def slides(random: Random, own: list[rog.Prop]) -> Iterator[Job]:
    for prop in _furniture(own):
        for text in ("Push it.", "Pull it."):
            path = random_path(random, 1.3, 6)
            yield text, prop, {"path": path}, _handling(np.r_[path[-1], 0])


def plain_slides(_: Random, own: list[rog.Prop]) -> Iterator[Job]:
    for prop in _furniture(own):
        yield from ((text, prop, {}, _handling(None)) for text in ("Push it.", "Pull it."))


def _carries(random: Random, props: list[rog.Prop], highest: float) -> Iterator[Job]:
    for prop in props:
        for start, end in ((0, 0), (0, 1), (1, 0)):
            path = random_path(random, 2.5, 6)
            while np.hypot(*path[-1]) < 1.5:
                path = random_path(random, 2.5, 6)
            start, end = random.uniform(0.4, highest, 2) * (start, end)
            options = {"path": path, "to": (goal := np.r_[path[-1], end]), "start_height": start}
            yield "Carry it.", prop, options, _handling(goal)


def carries(random: Random, _: list[rog.Prop]) -> Iterator[Job]:
    things = pieces("box", "laundry_hamper", "storage_basket", "stool", "side_table")
    return _carries(random, list(map(prop_of, things)), 0.9)


def one_hand(random: Random, _: list[rog.Prop]) -> Iterator[Job]:
    things = pieces("mug", "book", "bottle", "apple", "cell_phone", "bowl")
    return _carries(random, list(map(prop_of, things)), 1.45)


def doors(_: Random, __: list[rog.Prop]) -> Iterator[Job]:
    for piece in pieces("wardrobe", "fridge", "dresser", "nightstand", "dishwasher"):
        with tempfile.TemporaryDirectory() as folder:
            physcene.write_urdf_objects(
                index := Path(folder, "a.json"), physcene.Scene(None, (piece,))
            )
            entry = next(x for x in json.loads(index.read_text())["objects"] if x["id"] == "piece")
            jointed = rog.read_jointed(Path(folder, entry["urdf"]))
        for kind in sorted({link.name.partition("_")[0] for link in piece.built.moving}):
            name = jointed.leaf([kind]).joint.child
            joint = next(x.joint for x in piece.built.moving if name.endswith(x.name))

            def score(motion: rog.Motion, handle: tuple = joint.handle) -> Row:
                grip = motion.object_rotation @ np.array(handle) + motion.object_position
                moves = np.r_[False, np.linalg.norm(np.diff(grip, axis=0), axis=1) > 1e-4]
                gaps = np.linalg.norm(motion.joints[:, 22:] - grip[:, None], axis=2).min(axis=1)
                legs = directed.leg_inside(motion).mean()
                return {"hand from the handle, cm": 100 * gaps[moves].max(), "a leg inside": legs}

            yield f"Open the {kind}, then close it.", jointed, {}, score


def sentences(split: str) -> Row:
    """Texts of one to three held-out clauses. One is done if every clause gets its own action."""
    random, walker, counts = np.random.default_rng(0), rog.load_walker(), collections.Counter()
    known = [x for x in steps.ACTIONS if x not in ("grasp", "hurry")]
    for _ in range(600):
        actions = random.choice(known, random.integers(1, 4)).tolist()
        forms = [str(random.choice(steps.wordings_of(action, split))) for action in actions]
        clauses = [steps.clause_for(random, form, split).rstrip(".") for form in forms]
        read = rog.read_steps(str(random.choice([", then ", ". ", " and "])).join(clauses), walker)
        found = [step.action for step in read]
        wrong = [step for step, x in zip(read, actions, strict=False) if step.action != x]
        silent = len(found) != len(actions) or any(not rog.doubts_of(step) for step in wrong)
        warned = any(map(rog.doubts_of, read))
        counts["a wrong step with no warning of its own"] += silent
        counts["neither done in full nor warned of"] += bool(wrong) and not warned
        if "other" not in actions:
            counts["possible"] += 1
            counts["done in full"] += found == actions
            counts["done in full, with a needless warning"] += found == actions and warned
    possible = counts.pop("possible")
    return {k: x / (possible if k.startswith("done") else 600) for k, x in counts.items()}


KINDS = {
    f.__name__: f for f in (walks, slow_walks, sits, slides, plain_slides, carries, one_hand, doors)
}


def measure(jobs: list[Job], seed: int, guidance: str) -> tuple[list[Row], list[rog.Motion]]:
    rows, motions = [], []
    for number, (text, prop, options, score) in enumerate(jobs):
        with warnings.catch_warnings(record=True) as told:
            warnings.simplefilter("always")
            try:
                (motion,) = rog.animate(
                    text, prop, seed=seed + number, guidance=guidance, **options
                )
            except InputError as error:
                print(f"refused: job {number}: {error}")
                continue
        rows.append(score(motion) | {
            "skate, mm a frame": directed.skate(motion), "warned of": bool(told),
            "largest second difference, mm": directed.jolts(motion).max(),
        })  # fmt: skip
        motions.append(motion)
    return rows, motions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    parser.add_argument("--only", nargs="+", default=[*KINDS, "sentences"])
    parser.add_argument("--mesh", type=Path, nargs="*", default=[], help="More chairs.")
    parser.add_argument("--cleaned", action="store_true", help="Leave out the raw clips.")
    parser.add_argument("--pictures", type=Path, help="A folder for strips of the worst clips.")
    args = parser.parse_args()
    own, seed = list(map(rog.read_object, args.mesh)), 1000 * (args.split == "test")
    for name in (name for name in args.only if name in KINDS):
        jobs, started = list(KINDS[name](np.random.default_rng(seed), own)), time.monotonic()
        stages = [measure(jobs, seed, x) for x in ("full", "none")[: 2 - args.cleaned]]
        print(
            f"\n{name}: {len(jobs)} clips in {time.monotonic() - started:.0f} s; "
            "mean (least to most), cleaned and raw"
        )
        for label in stages[0][0][0]:
            columns = (np.array([row[label] for row in rows], float) for rows, _ in stages)
            cells = (f"{x.mean():.3g} ({x.min():.3g} to {x.max():.3g})" for x in columns)
            print(f"  {label:42}", *(f"{cell:32}" for cell in cells), flush=True)
        if args.pictures:
            rows, motions = stages[0]
            faults = [
                row["warned of"]
                + row["largest second difference, mm"] / 100
                + 5 * row.get("a leg inside", 0)
                for row in rows
            ]
            worst = [motions[i] for i in np.argsort(faults)[::-1][:4]]
            rog.write_png(args.pictures / f"{name}.png", worst, frames=12, size=220)
    if "sentences" in args.only:
        for label, share in sentences(args.split).items():
            print(f"sentences, {label}: {share:.3f}")


if __name__ == "__main__":
    main()
