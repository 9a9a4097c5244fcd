"""Seconds for a rig, a `--like` pose and an edit, once compiled, by the size of the mesh.

Run it on an idle machine: `make bench`. Reading and writing files is timed apart.
"""

import argparse
import functools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.machine import describe_machine, peak_megabytes
from jaxgen import canor
from jaxgen.canor.datasets import creatures, postures, sculpt
from jaxgen.io.surfaces import Mesh


def _animal(triangles: int) -> tuple[Mesh, Mesh]:
    """A generated animal of about that many triangles, standing and sitting."""
    rng = np.random.default_rng(1)
    limbs = creatures.quadruped(rng)
    coarse = len(sculpt.surface(limbs, creatures.CELL).faces)
    animal = sculpt.sculpt("animal", limbs, creatures.CELL * (coarse / triangles) ** 0.5)
    rest, skeleton = animal.frames[0], animal.skeleton
    angles = postures.draw_posture(
        rng, skeleton, postures.find_anatomy(skeleton, rest.vertices), "sit"
    )
    sitting = skeleton.posed(rest.vertices, skeleton.pivots, 0, angles)
    return Mesh.plain(rest.vertices, rest.faces), Mesh.plain(sitting, rest.faces)


def _timed(call: Callable[..., Any], *arguments: Any, repeats: int = 1) -> tuple[Any, float]:
    started = time.perf_counter()
    results = [call(*arguments) for _ in range(repeats)]
    return results[-1], (time.perf_counter() - started) / repeats


def _drag(rig: canor.Rig, *, follows: bool) -> np.ndarray:
    """What the editor computes for one move of the mouse."""
    foot = np.arange(len(rig.names)) == rig.rest.position[:, 1].argmin()
    blobs = rig.rest._replace(position=rig.rest.position + 0.2 * foot[:, None])
    return rig.vertices(canor.follow(rig, blobs, foot, ~foot & foot) if follows else blobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triangles", type=int, nargs="+", default=[20_000, 100_000, 1_000_000])
    parser.add_argument("--model")
    options = parser.parse_args()

    model = canor.load_model(options.model)
    print(describe_machine())
    standing, sitting = _animal(5_000)
    rig, first = _timed(canor.make_rig, standing, model)
    pose, second = _timed(canor.pose_like, rig, sitting)
    canor.decode_mesh(rig, pose), _drag(rig, follows=True)
    print(f"first calls, with compilation: rig {first:.1f} s, like {second:.1f} s")
    for triangles in options.triangles:
        standing, sitting = _animal(triangles)
        seconds = {}
        rig, seconds["rig"] = _timed(canor.make_rig, standing, model)
        pose, seconds["like"] = _timed(canor.pose_like, rig, sitting)
        for name, follows in (("edit", False), ("edit with follow", True)):
            seconds[name] = _timed(functools.partial(_drag, follows=follows), rig, repeats=5)[1]
        seconds["decode"] = _timed(canor.decode_mesh, rig, pose)[1]
        with tempfile.TemporaryDirectory() as folder:
            seconds["write the rig"] = _timed(canor.write_rig, Path(folder, "rig"), rig)[1]
        times = ", ".join(f"{name} {value:.3f} s" for name, value in seconds.items())
        print(f"{len(standing.vertices):,} vertices, {len(standing.faces):,} triangles: {times}")
        print(f"peak memory: {peak_megabytes():.0f} MB", flush=True)


if __name__ == "__main__":
    main()
