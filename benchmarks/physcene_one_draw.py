"""The share of valid rooms on the test plans, when each kind of guidance gets a single draw.

python -m benchmarks.physcene_one_draw --data DATA
"""

import argparse
import dataclasses
from pathlib import Path

import numpy as np

from jaxgen import physcene, training
from jaxgen.physcene.datasets.rooms import open_rooms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    model = physcene.load_model(options.model)
    config = training.with_settings(model.config, ["full_guidance.draws=1"])
    model = dataclasses.replace(model, config=config)
    plans = [scene.plan for scene in open_rooms(options.data).scenes("test")]
    print(f"{len(plans)} plans")
    for guidance in ("none", "paper", "full"):
        scenes = physcene.furnish(
            plans, model=model, guidance=guidance, seed=options.seed, small_objects=False
        )
        whole = np.mean([scene.valid and not scene.sampling.dropped for scene in scenes])
        valid = np.mean([scene.valid for scene in scenes])
        print(f"{guidance}: {whole:.3f} valid with no object dropped, {valid:.3f} after dropping")


if __name__ == "__main__":
    main()
