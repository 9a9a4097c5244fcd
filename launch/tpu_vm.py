"""Install jaxgen on every worker of a TPU VM pod and run it there. Keep this running meanwhile."""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from common import keep_trying, parse, run, warn_of_local_output

_UV = "python3 -m uv"  # The images' own Python may be too old for jaxgen.


def attempt(options: argparse.Namespace) -> int:
    place = [f"--zone={options.zone}", *[f"--project={options.project}"] * bool(options.project)]

    def gcloud(*words: str) -> list[str]:
        return ["gcloud", "compute", "tpus", "tpu-vm", *words, *place]

    def everywhere(script: str) -> list[str]:
        return gcloud("ssh", options.name, "--worker=all", f"--command={script}")

    steps = []
    if options.spot:
        ask, state = gcloud("describe", options.name, "--format=value(state)"), "PREEMPTED"
        if options.dry_run or not shutil.which("gcloud"):
            run(ask, dry=options.dry_run)
        else:
            state = subprocess.run(ask, capture_output=True, text=True).stdout.strip()
        kind, version = options.spot[0].replace("v5e", "v5litepod"), options.spot[1]
        if state == "PREEMPTED":  # Such a pod can't be started again.
            steps.append(gcloud("delete", options.name, "--quiet"))
        if state in ("PREEMPTED", ""):
            hardware = (f"--accelerator-type={kind}", f"--version={version}", "--spot")
            steps.append(gcloud("create", options.name, *hardware))

    files = [str(path.absolute()) for path in (options.wheel, *options.copy)]
    package = shlex.quote(f"./{options.wheel.name}[tpu]")
    steps += [
        gcloud("scp", *files, f"{options.name}:", "--worker=all"),
        everywhere(
            # A worker that lost its peers may still hold its chips.
            "pkill -KILL -x jaxgen; python3 -m pip install --quiet --user uv && "
            f"{_UV} venv --quiet --allow-existing --python 3.12 jaxgen-env && "
            f"{_UV} pip install --quiet --python jaxgen-env --reinstall-package jaxgen {package}"
        ),
        everywhere(f"JAXGEN_HOSTS=auto {shlex.join(['jaxgen-env/bin/jaxgen', *options.command])}"),
    ]
    return next(filter(None, (run(step, dry=options.dry_run) for step in steps)), 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--name", required=True, help="of the TPU VM")
    parser.add_argument("--zone", required=True)
    parser.add_argument("--project")
    parser.add_argument("--wheel", type=Path, required=True, help="from `pip wheel --no-deps .`")
    parser.add_argument(
        "--copy", type=Path, action="append", default=[],
        help="a config, plan or mesh for the workers; the command names it without its folder",
    )  # fmt: skip
    parser.add_argument(
        "--spot", nargs=2, metavar=("TYPE", "VERSION"),
        help="create a spot pod if there is none, and delete and create it again once preempted",
    )  # fmt: skip
    parser.add_argument("--pause", type=float, default=60, help="seconds before a restart")
    options = parse(parser)
    warn_of_local_output(options.command)
    for path in () if options.dry_run else (options.wheel, *options.copy):
        if not path.is_file():
            parser.error(f"{path}: no such file")
    return keep_trying(lambda: attempt(options), options.restarts, pause=options.pause)


if __name__ == "__main__":
    sys.exit(main())
