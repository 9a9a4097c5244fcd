"""jaxgen as others install and import it."""

import importlib
import json
import shutil
import subprocess
import sysconfig
import venv

import pytest

from tests.support import ROOT, missing, run_python

PURE = [
    "diffusion", "geometry.grids", "nn.transformer", "parallel", "parallel.ahead.report",
    "training.program",
    "physcene.model.trained", "physcene.task", "physcene.refine.guides", "physcene.sample",
    "physcene.furniture.shapes.model",
    "rog.model.trained", "rog.task", "rog.paper.guide", "rog.sample",
    "canor.model.trained", "canor.task", "canor.refine.fit", "canor.paper.voxels",
]  # fmt: skip
FILE_LIBRARIES = [
    "shapely",
    "igl",
    "skimage",
    "viser",
    "trimesh",
    "tokenizers",
    "huggingface_hub",
    "pydantic",
    "PIL",
    "safetensors",
    "grain",
    "tensorflow_datasets",
    "typer",
    "orbax",
    "tensorboardX",
]


def test_array_code_loads_without_file_libraries_and_changes_no_settings():
    script = f"""
import importlib, os, sys, jax, flax.linen, optax, chex
sys.modules.update(dict.fromkeys({FILE_LIBRARIES}))
before = dict(jax.config.values), dict(os.environ)
for name in {PURE}:
    importlib.import_module("jaxgen." + name)
print(before == (dict(jax.config.values), dict(os.environ)))
"""
    assert run_python("-c", script).strip() == "True"


def test_help_loads_no_array_library():
    script = "import sys, jaxgen.cli.main; print({'jax', 'numpy'} & set(sys.modules))"
    assert run_python("-c", script).strip() == "set()"


@pytest.mark.parametrize(
    "name", ["diffusion", "geometry", "parallel", "training", "physcene", "rog", "canor"]
)
def test_every_public_name_loads_and_is_documented(name):
    package, own = importlib.import_module(f"jaxgen.{name}"), ROOT / "docs" / name / "api.md"
    manual = (own if own.exists() else ROOT / "docs" / "api.md").read_text()
    for export in package.__all__:
        assert getattr(package, export) is not None and f"`{export}" in manual, export


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_samples_and_has_its_configs(tmp_path, source):
    uv = shutil.which("uv", path=ROOT / ".tools" / "bin") or shutil.which("uv")
    if uv is None or shutil.which("git") is None:
        missing("needs uv and git")

    def run(*command):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    copy = tmp_path / "copy"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".git", ".venv", ".tools", ".*_cache")
    )
    if source == "wheel":
        run(uv, "build", "--out-dir", "dist", copy)
        (target,) = (tmp_path / "dist").glob("*.whl")
    else:
        git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.com")
        for arguments in (["init"], ["add", "."], ["commit", "-m", "test"]):
            run(*git, *arguments)
        target = f"git+{copy.as_uri()}"
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    run(uv, "pip", "install", "--python", python, "--no-deps", target)
    shutil.rmtree(copy)
    # Borrow the dependencies. A plain path entry doesn't bring the checkout's own install along.
    (site,) = (tmp_path / "env").glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    run(python.with_name("jaxgen"), "physcene", "sample", "--out", "rooms")
    assert json.loads((tmp_path / "rooms" / "example_0000.json").read_text())["valid"]
    script = "import jaxgen.io.configs as c; print(c.__file__, c.read_config('physcene/paper'))"
    output = run_python("-c", script, python=python, cwd=tmp_path)
    assert output.startswith(str(site)) and "'task': 'physcene'" in output
