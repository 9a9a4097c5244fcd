"""Run the suites, each in a process of its own, and write bench.json and bench.png.

Run it on an idle machine: `make bench`.
"""

import argparse
import json
import multiprocessing
import os
import pkgutil
import sys
import tempfile
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks import suites


def plot(report: dict[str, Any], path: Path) -> None:
    """Each race's speed-ups as bars, and its aims as marks."""
    from matplotlib.figure import Figure

    races = [row for suite in report.values() for row in suite["results"] if "seconds" in row]
    if not races:
        return
    figure = Figure(figsize=(9, 1.4 + 0.42 * len(races)), layout="constrained")
    axes = figure.subplots()
    for shift, mode, label in ((-0.2, "eager", "eager"), (0.2, "compiled", "torch.compile")):
        rows = [index + shift for index in range(len(races))]
        ratios = [race["seconds"][mode] / race["seconds"]["jaxgen"] for race in races]
        bars = axes.barh(rows, [ratio - 1 for ratio in ratios], 0.4, left=1, label=label)
        axes.bar_label(bars, [f"{ratio:.1f}" for ratio in ratios], padding=4, fontsize=8)
        aims = [race["aims"][mode] for race in races]
        axes.plot(aims, rows, "k|", label="aim" if shift > 0 else None)
    axes.set_yticks(range(len(races)), [race["name"] for race in races])
    axes.set(xscale="log", xlabel="PyTorch's time over jaxgen's", ylim=(len(races), -1))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_title("; ".join(sorted({suite["machine"] for suite in report.values()})))
    axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"some of {', '.join(names)}; all by default")
    parser.add_argument("--out", type=Path, default=Path("out/bench"))
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"no suite {min(unknown)!r}; there are {', '.join(names)}")

    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "bench.json"
    report = json.loads(path.read_text()) if options.suites and path.exists() else {}
    failed = []
    for name in options.suites or names:
        with (
            tempfile.TemporaryDirectory() as cache,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        ):
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache  # So that first calls really compile.
            try:
                report[name] = pool.submit(suites.run, name).result()
            except Exception:  # The other suites are still worth their time.
                traceback.print_exc()
                report.pop(name, None)
                failed.append(name)
        path.write_text(json.dumps(report, indent=1))
    plot(report, path.with_suffix(".png"))
    print(f"wrote {path} and its plot; a ! marks a missed aim")
    if failed:
        sys.exit(f"these suites failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
