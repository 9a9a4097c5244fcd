"""Seconds that each export adds to a room, and that a ten-room house takes once compiled."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.machine import describe_machine
from jaxgen import physcene

PLANS = Path(__file__).parent.parent / "examples" / "plans"
TYPES = ("living_room", "bedroom", "kitchen", "bathroom", "bedroom")
WRITERS: dict[str, Callable] = {
    "xml": physcene.write_mjcf,
    "urdf": physcene.write_urdf,
    "glb": physcene.write_glb,
}


def ten_rooms() -> list[physcene.Plan]:
    """Two rows of five, each with a door to the next along and the next across."""
    plans = []
    for index in range(10):
        x, y = 5 * (index % 5), 4 * (index // 5)
        doors = [{"from": [x, y + 0.3], "to": [x, y + 1.2]}]
        doors += [{"from": [x + 1.5, y], "to": [x + 2.4, y]}] * (index >= 5)
        outline = [[x, y], [x + 5, y], [x + 5, y + 4], [x, y + 4]]
        plans.append(
            physcene.parse_plan({"room": TYPES[index % 5], "outline": outline, "doors": doors})
        )
    return plans


def timed(name: str, count: int, work: Callable[[int], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    for index in range(count):
        work(index)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name}: {wall / count:.3f} s, of {cpu / count:.3f} s of CPU time")


def main() -> None:
    model, house = physcene.load_model("procthor"), ten_rooms()
    plans = [physcene.read_plan(PLANS / f"{room}.json") for room in model.catalogue.rooms]
    scenes = physcene.furnish(plans, 8, model=model)
    print(describe_machine())
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write in (WRITERS | {"preview.png": physcene.write_preview}).items():
            timed(
                f"a room as .{suffix}",
                len(scenes),
                lambda i, w=write: w(f"{folder}/room", scenes[i]),
            )

        def whole_house(seed: int) -> None:
            (scene,) = physcene.furnish_house(house, model=model, seed=seed)
            assert scene.valid
            for write in (*WRITERS.values(), physcene.write_scene):
                write(f"{folder}/house", scene)

        whole_house(99)
        timed("a ten-room house, furnished and in all three", 4, whole_house)


if __name__ == "__main__":
    main()
