"""Everything that is worth doing on a GPU: numerical tests, benchmarks and longer training.

    python -m benchmarks.gpu --train physcene/default=DATA --train rog/default=DATA

For a machine with JAX and PyTorch but no network or data libraries, first run the same command with
`--pack FOLDER` elsewhere, and carry FOLDER along. There, give `--packed FOLDER`.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).parent.parent
STAGES = ("tests", "bench", "train")
NUMERICAL_TESTS = (
    "tests/diffusion", "tests/geometry", "tests/nn", "tests/training/test_program.py",
    "tests/physcene/test_energies.py", "tests/canor/test_voxels.py", "tests/rog/test_idf.py",
)  # fmt: skip
WHEELS = (
    "annotated-types", "diffusers", "pydantic", "pydantic-core", "shapely", "tensorboardx",
    "trimesh", "typing-inspection",
)  # fmt: skip
"""What the stages need beyond a usual image with JAX, Flax, Orbax, PyTorch, SciPy and pytest."""


def _python(*arguments: object) -> int:
    return subprocess.run([sys.executable, "-m", *map(str, arguments)], cwd=ROOT).returncode


def _pack_file(folder: Path, name: str) -> Path:
    return folder / f"{Path(name).parent.name}-{Path(name).stem}.npz"


def pack(options: argparse.Namespace) -> None:
    from benchmarks.packs import write_pack

    options.pack.mkdir(parents=True, exist_ok=True)
    for name, _, data in (entry.partition("=") for entry in options.train):
        write_pack(name, options.set, Path(data), options.examples, _pack_file(options.pack, name))
    platforms = (f"--platform=manylinux{tag}_x86_64" for tag in ("2014", "_2_24", "_2_28"))
    subprocess.run(
        [ROOT / ".tools/bin/pip", "download", "--quiet", "--no-deps", "--only-binary=:all:",
         f"--python-version={options.python}", *platforms, f"--dest={options.pack}",
         *(f"{name}=={metadata.version(name)}" for name in WHEELS)],
        check=True,
    )  # fmt: skip
    size = sum(file.stat().st_size for file in options.pack.iterdir())
    print(f"wrote {size / 2**20:.1f} MiB to {options.pack}")


def _train_on_pack(*arguments: object) -> None:
    from benchmarks.packs import train_on_pack

    train_on_pack(*arguments)


def train(entry: str, options: argparse.Namespace) -> int:
    from jaxgen.io.configs import read_config

    name, _, data = entry.partition("=")
    steps = read_config(name)["train"]["steps"] * options.longer
    settings = [f"train.steps={steps}", *options.set]
    workdir = _pack_file(options.out, name).with_suffix("")
    if not options.packed:
        overrides = (f"--set={setting}" for setting in settings)
        folders = f"--data={Path(data).resolve()}", f"--workdir={workdir}"
        return _python("jaxgen", "train", name, *folders, *overrides)
    arguments = (name, settings, _pack_file(options.packed, name), workdir)
    process = multiprocessing.get_context("spawn").Process(target=_train_on_pack, args=arguments)
    process.start()
    process.join()
    return process.exitcode or 0


def run(options: argparse.Namespace) -> int:
    """Each stage is a process of its own, which has the GPU to itself. A failure stops no other."""
    os.environ["JAX_PLATFORMS"] = os.environ["JAXGEN_TEST_PLATFORM"] = options.platform
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # PyTorch needs memory too.
    probe = "import jax; print(jax.devices()[0].device_kind)"
    found = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True)
    if found.returncode:
        sys.exit(f"JAX finds no {options.platform} device; add jaxgen's cuda extra")
    stages: dict[str, Callable[[], int]] = {
        "tests": lambda: _python("pytest", "-q", *options.tests),
        "bench": lambda: _python("benchmarks", "--out", options.out, *options.suites),
        **{f"train {entry}": lambda e=entry: train(e, options) for entry in options.train},
    }
    options.out.mkdir(parents=True, exist_ok=True)
    results = {}
    for name, stage in stages.items():
        if name.split()[0] in options.only:
            started = time.monotonic()
            results[name] = {"exit_code": stage(), "seconds": round(time.monotonic() - started)}
            summary = {"device": found.stdout.strip(), "stages": results}
            (options.out / "gpu.json").write_text(json.dumps(summary, indent=1))
            print(f"{name}: {results[name]}", flush=True)
    return any(result["exit_code"] for result in results.values())


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=STAGES, default=STAGES)
    add("--tests", nargs="+", default=NUMERICAL_TESTS)
    add("--suites", nargs="+", default=[], help="of `make bench`; all by default")
    add("--train", action="append", default=[], metavar="CONFIG=DATA")
    add("--longer", type=int, default=5, help="times each config's steps (default 5)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="for every config")
    add("--out", type=lambda text: Path(text).resolve(), default="out/gpu")
    add("--platform", default="cuda", help="cpu rehearses the script")
    add("--pack", type=Path, metavar="FOLDER", help="write arrays and wheels there, and stop")
    add("--examples", type=int, default=20_000, help="in each pack (default 20000)")
    add("--python", default="3.12", help="the version that the wheels are for (default 3.12)")
    add("--packed", type=Path, metavar="FOLDER", help="use what --pack wrote")
    options = parser.parse_args()
    if options.pack:
        pack(options)
        return 0
    with tempfile.TemporaryDirectory() as site:
        for wheel in options.packed.glob("*.whl") if options.packed else ():
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(site)
        sys.path.insert(0, site)
        os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT), site])
        return run(options)


if __name__ == "__main__":
    sys.exit(main())
