"""Valid rooms a second from the shipped model, with projection, exact checks and redraws.

Run it on an idle machine: `make bench`. Each batch size is timed on the four example plans in turn.
"""

import argparse
import statistics
import time
from pathlib import Path

from benchmarks.machine import describe_machine, peak_megabytes
from jaxgen import physcene

PLANS = Path(__file__).parent.parent / "examples" / "plans"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 256])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    model = physcene.load_model()
    plans = {
        room: physcene.read_plan(PLANS / f"{room}.json") for room in sorted(model.catalogue.rooms)
    }
    print(describe_machine())
    started = time.perf_counter()
    physcene.furnish(physcene.example_plan(), model=model)
    print(f"first call, with compilation: {time.perf_counter() - started:.1f} s")

    for batch in options.batches:
        rates = {}
        for name, plan in plans.items():
            valid, started = 0, time.perf_counter()
            for seed in range(options.repeats * (5 if batch == 1 else 1)):
                scenes = physcene.furnish(plan, batch, model=model, seed=seed)
                valid += sum(bool(scene.valid) for scene in scenes)
            rates[name] = valid / (time.perf_counter() - started)
        each = ", ".join(f"{name} {rate:.1f}" for name, rate in rates.items())
        overall = statistics.harmonic_mean(rates.values())
        print(f"batch {batch}: {overall:.1f} valid rooms a second ({each})")
    print(f"peak memory: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
