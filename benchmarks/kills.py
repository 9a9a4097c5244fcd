"""Kill `jaxgen train` at random moments, and check that it ends as an unbroken run does.

    python -m benchmarks.kills --data DATA

A moment is anywhere in start-up, anywhere among the steps, or just after a save has begun.
"""

import argparse
import contextlib
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import numpy as np
import orbax.checkpoint as ocp

from benchmarks.machine import describe_machine

_STEPS = 200
_MOMENTS = ("start-up", "steps", "save", "steps", "save")
_SETTINGS = (f"train.steps={_STEPS}", "train.checkpoint_every=10", "model.layers=1")


def _start(options: argparse.Namespace, workdir: Path) -> subprocess.Popen[bytes]:
    command = ["train", options.config, "--data", options.data, "--workdir", workdir]
    command += [f"--set={setting}" for setting in _SETTINGS]
    return subprocess.Popen([sys.executable, "-m", "jaxgen", *command], stdout=subprocess.DEVNULL)


def _final_state(options: argparse.Namespace, workdir: Path) -> list[bytes]:
    """Run to the end. Every array of the last checkpoint, and the exported weights."""
    if _start(options, workdir).wait():
        sys.exit(f"the run in {workdir} failed")
    state = ocp.StandardCheckpointer().restore(workdir / "checkpoints" / str(_STEPS) / "default")
    weights = (workdir / "model" / "weights.safetensors").read_bytes()
    return [*(np.asarray(leaf).tobytes() for leaf in jax.tree.leaves(state)), weights]


def _saving(workdir: Path) -> set[tuple[str, int]]:
    found = set()
    for path in workdir.glob("checkpoints/*tmp*"):
        with contextlib.suppress(FileNotFoundError):
            found.add((path.name, path.stat().st_ctime_ns))
    return found


def _kill(options: argparse.Namespace, workdir: Path, moment: str, rng: random.Random) -> bool:
    """Start the run and kill it. Whether that left a checkpoint half written."""
    stale, process = _saving(workdir), _start(options, workdir)
    while moment != "start-up" and not _saving(workdir) - stale and process.poll() is None:
        time.sleep(0.002)
    time.sleep(rng.uniform(0, {"start-up": 6, "steps": 1, "save": 0.1}[moment]))
    if process.poll() is not None:
        sys.exit(f"the run ended by itself, with code {process.returncode}")
    process.kill()
    process.wait()
    return bool(_saving(workdir) - stale)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--config", default="physcene/smoke")
    parser.add_argument("--runs", type=int, default=4, help=f"each is killed {len(_MOMENTS)} times")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, halves, same = random.Random(options.seed), 0, 0
    print(describe_machine())
    with tempfile.TemporaryDirectory() as scratch:
        unbroken = _final_state(options, Path(scratch) / "unbroken")
        for index in range(options.runs):
            workdir = Path(scratch) / str(index)
            halves += sum(
                _kill(options, workdir, m, rng) for m in rng.sample(_MOMENTS, len(_MOMENTS))
            )
            same += _final_state(options, workdir) == unbroken
            print(
                f"{(index + 1) * len(_MOMENTS)} kills, {halves} in the middle of a save: "
                f"{same} of {index + 1} runs ended bit-identical",
                flush=True,
            )
    sys.exit(same != options.runs)


if __name__ == "__main__":
    main()
