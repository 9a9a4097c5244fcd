"""The table of docs/scaling.md: `jaxgen compile` for each paper config on 8, 64 and 256 chips.

python -m benchmarks.scaling [CONFIG ...] [--simulate]
"""

import argparse
import json
import subprocess
import sys

CONFIGS = (
    "physcene/paper", "physcene/shapes-paper", "rog/paper", "rog/relation-paper", "canor/paper",
)  # fmt: skip


def row(config: str, chips: int, options: list[str]) -> str:
    command = [sys.executable, "-m", "jaxgen", "compile", config, f"--tpu=v5e-{chips}", "--json"]
    done = subprocess.run([*command, *options], stdout=subprocess.PIPE)
    if not done.stdout:
        sys.exit(done.returncode)
    report = json.loads(done.stdout)
    if "estimate" not in report:
        return f"| `{config}` | {chips} | does not fit | | | | |"
    traffic = ", ".join(
        f"{each['count']} {kind}, {each['bytes'] / 2**20:.0f} MiB"
        for kind, each in report["collectives"].items()
    )
    cells = (
        f"`{config}`",
        chips,
        f"{report['memory_bytes'] / 2**30:.1f}" + " (too much)" * (not report["fits"]),
        f"{report['state_bytes'] / 2**20:,.1f}",
        traffic,
        f"{1e3 * report['estimate']['least_seconds']:.1f}",
        f"{report['estimate']['communication_share']:.0%}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*", default=CONFIGS)
    parser.add_argument("--chips", type=int, nargs="+", default=[8, 64, 256])
    options, for_compile = parser.parse_known_args()
    print("| config | chips | memory, GiB | state, MiB | collectives | step, ms | communicating |")
    print("|---" * 7 + "|")
    for config in options.configs:
        for chips in options.chips:
            print(row(config, chips, for_compile), flush=True)


if __name__ == "__main__":
    main()
