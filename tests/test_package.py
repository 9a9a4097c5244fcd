"""jaxgen as others install and import it."""

import graphlib
import importlib
import json
import shutil
import subprocess
import sysconfig
import tomllib
import venv

import grimp
import pytest

from tests.support import ROOT, missing, run_python


def test_array_code_loads_without_file_libraries_and_changes_no_settings():
    """import-linter follows the imports that are written. This runs those of the packages too."""
    linter = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    (contract,) = (c for c in linter["contracts"] if c["name"].startswith("Array code"))
    graph = grimp.build_graph("jaxgen", cache_dir=None)
    patterns = [name + below for name in contract["source_modules"] for below in ("", ".**")]
    pure = sorted({name for pattern in patterns for name in graph.find_matching_modules(pattern)})
    libraries = [name for name in contract["forbidden_modules"] if "jaxgen" not in name]
    assert {"jaxgen.rog.paper.guide", "jaxgen.canor.task"} < set(pure) and "trimesh" in libraries
    script = f"""
import importlib, os, sys, jax, flax.linen, optax, chex
sys.modules.update(dict.fromkeys({libraries}))
before = dict(jax.config.values), dict(os.environ)
for name in {pure}:
    importlib.import_module(name)
print(before == (dict(jax.config.values), dict(os.environ)))
"""
    assert run_python("-c", script).strip() == "True"


def test_no_modules_import_each_other_in_a_cycle():
    graph = grimp.build_graph("jaxgen", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 300


@pytest.mark.parametrize("method", ["physcene", "rog", "canor", "act"])
def test_no_folder_of_a_method_shows_much_over_a_dozen_entries(method):
    for package in (ROOT / "jaxgen" / method).rglob("__init__.py"):
        shown = [path.name for path in package.parent.iterdir() if path.name[0] not in "_."]
        assert len(shown) <= 15, shown


def test_help_loads_no_array_library():
    script = "import sys, jaxgen.cli.main; print({'jax', 'numpy'} & set(sys.modules))"
    assert run_python("-c", script).strip() == "set()"


@pytest.mark.parametrize(
    "name",
    ["diffusion", "geometry", "mesh", "parallel", "training", "physcene", "rog", "canor", "act"],
)
def test_every_public_name_loads_and_is_documented(name):
    package, own = importlib.import_module(f"jaxgen.{name}"), ROOT / "docs" / name / "api.md"
    own = ROOT / "docs" / "act.md" if name == "act" else own
    manual = (own if own.exists() else ROOT / "docs" / "api.md").read_text()
    for export in package.__all__:
        assert getattr(package, export) is not None and f"`{export}" in manual, export


@pytest.mark.slow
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
