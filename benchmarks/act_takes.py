"""Score takes of random scripts in generated homes and rooms.

    python -m benchmarks.act_takes [--scenes 40] [--seed 200] [--character ME.glb]

A script has two to five steps in sentences. It names what the scene holds, by category alone, and
nothing checks beforehand that it can be done. Every other scene is one room of its home.
"""

import argparse
import functools
import resource
import time
from pathlib import Path

import numpy as np

from jaxgen import act, physcene, rog
from jaxgen.act.evaluation import Judge
from jaxgen.errors import InputError
from jaxgen.rog.evaluation import directed

SEATS = ("sofa", "chair", "office_chair", "arm_chair", "bench", "bed")
TOPS = ("desk", "dining_table", "coffee_table", "counter_top", "dresser", "nightstand", "bed")
THINGS = ("book", "cup", "mug", "bowl", "bottle", "vase", "remote_control", "towel", "pillow")
CLOSETS = ("wardrobe", "fridge", "dresser", "nightstand", "tv_stand", "shoe_cabinet", "desk")


def random_script(scene: physcene.Scene | physcene.HouseScene, random: np.random.Generator) -> str:
    def one(names: tuple[str, ...], *, opens: bool = False) -> str:
        own = {x.category for x in scene.objects if x.built.moving or not opens}
        return str(random.choice(sorted(own & set(names)) or [""])).replace("_", " ")

    rooms = sorted({str(room.plan.room) for room in getattr(scene, "rooms", ())} - {"closet"})
    wanted, clauses = random.integers(2, 6), list[str]()
    while len(clauses) < wanted:
        seat, top, thing, closet = one(SEATS), one(TOPS), one(THINGS), one(CLOSETS, opens=True)
        chair, room = one(("chair", "office_chair")), random.choice(rooms or [""]).replace("_", " ")
        chores = [
            ([f"Walk to the {room}"], room), ([f"Go to the {top}"], top),
            ([f"Sit on the {seat}", "Stand up"], seat),
            ([f"Open the {closet}", "Close it"], closet),
            ([f"Pick up the {thing}", f"Put it on the {top}"], thing and top),
            ([f"Pick up the {thing}", f"Put it in the {closet}"], thing and closet),
            ([f"Pull out the {chair}", "Sit down"], chair),
        ]  # fmt: skip
        chore, possible = chores[random.choice(7, p=[0.12, 0.08, 0.2, 0.22, 0.22, 0.08, 0.08])]
        clauses += chore * bool(possible)
    return ". ".join(clauses[:wanted]) + "."


def scenes(count: int, seed: int, folder: Path | None) -> list:
    """They are kept in `folder`, if there is one."""
    found, random = [], np.random.default_rng(seed)
    for number in range(count):
        path = folder and folder / f"home_{seed + number}.json"
        if path and path.exists():
            home = physcene.read_scene(path)
        else:
            (home,) = physcene.furnish_house(physcene.generate_plan(seed, number), seed=seed)
            if path:
                physcene.write_scene(path, home)
        lived_in = [x for x in home.rooms if {item.category for item in x.objects} & {*SEATS}]
        found.append(lived_in[random.integers(len(lived_in))] if number % 2 else home)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=40)
    parser.add_argument("--scripts", type=int, default=2, help="In each scene.")
    parser.add_argument("--seed", type=int, default=200)
    parser.add_argument("--character", type=Path)
    parser.add_argument("--keep", type=Path, help="A folder for the scenes, and failures' strips.")
    args = parser.parse_args()
    random, character = (
        np.random.default_rng(args.seed),
        args.character and act.read_character(args.character),
    )
    perform = functools.partial(
        act.perform, model=rog.load_model(), walker=rog.load_walker(), character=character
    )
    rows, done, costs = [], [], []
    for number, scene in enumerate(
        np.repeat(np.array(scenes(args.scenes, args.seed, args.keep)), args.scripts)
    ):
        script, notes, started = random_script(scene, random), list[str](), time.monotonic()
        try:
            (take,) = perform(scene, script, seed=number, notify=notes.append)
        except InputError as error:
            print(f"{number}: refused: {error} [{script}]", flush=True)
            done.append(False)
            continue
        costs.append((time.monotonic() - started) * take.motion.fps / len(take.motion.joints))
        judge, jolt = Judge(scene, take), directed.jolts(take.motion).max()
        done.append(not (failed := judge.failed()))
        furniture, wall = judge.in_furniture(), judge.in_wall()
        rows.append((len(wall), furniture.sum(), wall.sum(), directed.skate(take.motion), jolt))
        if failed or furniture.mean() > 0.02 or wall.mean() > 0.005 or jolt > 80:
            told = sum("of its frames" in note for note in notes)
            print(
                f"{number}: failed steps {failed}, {told} warned of; in furniture "
                f"{furniture.mean():.3f}, in walls {wall.mean():.3f}, jolt {jolt:.0f} [{script}]",
                flush=True,
            )
            if args.keep:
                act.write_png(args.keep / f"{number}.png", scene, take, character=character)
    frames, furniture, wall, skates, jolts = np.array(rows).T
    print(f"carried out: {sum(done)} of {len(done)}; refused: {len(done) - len(rows)}")
    print(
        f"frames in furniture: {furniture.sum() / frames.sum():.4f}; "
        f"in a wall: {wall.sum() / frames.sum():.4f}"
    )
    print(
        f"skate: {skates.mean():.2f} mm a frame, {skates.max():.2f} at worst; "
        f"largest second difference: {jolts.max():.0f} mm"
    )
    print(
        f"seconds for a second of a take: {np.median(costs):.3f}, "
        f"and {np.percentile(costs, 90):.3f} at the 90th percentile"
    )
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


if __name__ == "__main__":
    main()
