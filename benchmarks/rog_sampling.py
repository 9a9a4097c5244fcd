"""Seconds a clip from the shipped model, from the sentence to a `Motion`, by guidance.

Run it on an idle machine: `make bench`.
"""

import argparse
import time

from benchmarks.machine import describe_machine, peak_megabytes
from jaxgen import rog
from jaxgen.rog.datasets.objects import table

TEXT = "Pick up the table and carry it over."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 16])
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()

    model, prop = rog.load_model(), rog.Prop(*table(0.5, 0.8, 0.6))
    print(describe_machine())
    started = time.perf_counter()
    rog.animate(TEXT, prop, model=model)
    print(f"first call, with compilation: {time.perf_counter() - started:.1f} s")
    for guidance in ("full", "paper", "none"):
        rog.animate(TEXT, prop, model=model, guidance=guidance)
        for batch in options.batches:
            started = time.perf_counter()
            for seed in range(options.repeats):
                rog.animate(TEXT, prop, batch, model=model, seed=seed, guidance=guidance)
            each = (time.perf_counter() - started) / (batch * options.repeats)
            print(f"{guidance}, batch {batch}: {each:.2f} s a clip")
    print(f"peak memory: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
