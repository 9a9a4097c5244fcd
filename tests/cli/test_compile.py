import importlib.metadata
import importlib.util
import json
import os
import re
import subprocess
import sys

import pytest

from jaxgen.cli.compile import _lines
from jaxgen.cli.tasks import open_config
from jaxgen.parallel import training_mesh
from jaxgen.parallel.ahead import gpus
from jaxgen.training.program import Program
from tests.support import ROOT, missing, run_python

HAS_LIBTPU = importlib.util.find_spec("libtpu") is not None
pytestmark = pytest.mark.optimised
needs_libtpu = pytest.mark.skipif(not HAS_LIBTPU, reason="needs libtpu: add the tpu extra")


def compiled(arguments):
    quick = {"JAX_DISABLE_MOST_OPTIMIZATIONS": "true"} if "--simulate" in arguments else {}
    return run_python("-m", "jaxgen", "compile", *arguments.split(), **quick)


@pytest.mark.slow
def test_a_train_step_sums_each_gradient_once():
    options = "--tpu v5e-4 --slices 2 --simulate --set train.batch_per=device --json"
    found = json.loads(compiled(f"rog/relation-smoke {options}"))
    assert (found["chips"], found["batch"], found["fits"]) == (8, 64, True)
    assert found["mesh"] == {"slice": 2, "data": 4, "fsdp": 1}
    assert list(found["collectives"]) == ["all-reduce"]
    # The state is the parameters, their average, and Adam's two moments.
    parameters = found["state_bytes"] / 4
    assert found["collectives"]["all-reduce"]["bytes"] == pytest.approx(parameters, rel=0.35)
    assert found["state_bytes"] < found["memory_bytes"] < found["capacity_bytes"]
    a_step = found["feed"]["examples_a_second"] * found["estimate"]["least_seconds"]
    assert (found["feed"]["hosts"], a_step) == (2, pytest.approx(32))
    assert "each of the 2 hosts must feed" in "\n".join(_lines(found))


@pytest.mark.slow
@pytest.mark.parametrize("config", ["physcene/smoke", "rog/smoke --guidance paper"])
def test_a_sampler_has_no_collectives(config):
    output = compiled(f"{config} --tpu v4-8 --simulate --sampler")
    assert "4 chips" in output and "collectives: none" in output and "estimate" in output


@pytest.mark.slow
@needs_libtpu
@pytest.mark.parametrize("tpu", ["v4-32", "v5e-256", "v5p-128", "v6e-16"])
def test_libtpu_compiles_for_each_generation(tpu):
    found = json.loads(compiled(f"physcene/smoke --tpu {tpu} --set train.batch_per=device --json"))
    assert found["compiler"] == "libtpu" and found["fits"]
    assert found["collectives"]["all-reduce"]["bytes"] > found["state_bytes"] / 10


@pytest.fixture
def plugin():
    """The environment of a process that has the CUDA plugin, which the other tests do without."""
    folder = ROOT / ".tools" / f"gpu-{importlib.metadata.version('jaxlib')}"
    if not folder.is_dir():
        missing("needs the CUDA plugin: run `make gpu-compiler`")
    return {"PYTHONPATH": str(folder)}


@pytest.mark.slow
def test_canors_paper_step_gathers_nothing_and_takes_no_more_memory_on_more_gpus(plugin):
    command = ["-m", "jaxgen", "compile", "canor/paper", "--json", "--gpu"]
    few, many = (json.loads(run_python(*command, f"h100-{n}", **plugin)) for n in (8, 64))
    assert (many["compiler"], many["mesh"]) == ("cuda", {"slice": 8, "data": 8, "fsdp": 1})
    assert list(few["collectives"]) == list(many["collectives"]) == ["all-reduce"]
    assert few["state_bytes"] < many["memory_bytes"] <= 1.01 * few["memory_bytes"] < 8 * 2**30
    assert many["flops"] == pytest.approx(few["flops"], rel=0.01) and few["launches"] > 100


@pytest.mark.slow
def test_a_samplers_launches_grow_with_its_steps(plugin):
    command = "-m jaxgen compile physcene/smoke --gpu a100-1 --sampler --guidance none --set"
    outputs = (run_python(*command.split(), f"diffusion.steps={n}", **plugin) for n in (10, 40))
    few, many = (int(re.search(r"launches: (\S+)", text)[1].replace(",", "")) for text in outputs)
    assert 3 * few < many <= 4 * few


@pytest.mark.slow
def test_a_missing_ptxas_gets_one_message(plugin, tmp_path):
    for name in ("jax_plugins", "jax_cuda13_plugin", "jax_cuda13_p*.dist-info"):
        for path in (ROOT / plugin["PYTHONPATH"]).glob(name):
            (tmp_path / path.name).symlink_to(path)
    bare = {"PYTHONPATH": str(tmp_path), "PATH": "", "CUDA_ROOT": "", "CUDA_HOME": ""}
    script = "import sys, jaxgen.cli.main as m; sys.modules['nvidia'] = None; m.main()"
    command = [sys.executable, "-c", script, "compile", "rog/paper", "--gpu", "h200-8"]
    done = subprocess.run(command, env=os.environ | bare, capture_output=True, text=True)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 2 and "needs ptxas" in message and "'.[cuda]'" in message


def test_a_plugin_that_is_missing_or_of_another_version_gets_its_fix(jaxgen, monkeypatch):
    for version in (None, "0.1"):
        installed = {"jaxlib": "0.2"}
        monkeypatch.setattr(gpus, "_installed", lambda name, v=version, i=installed: i.get(name, v))
        message = jaxgen("compile rog/paper --gpu h100-8", code=2)
        assert "pip install jax-cuda13-plugin==0.2 " in message


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("physcene/smoke --tpu v7-8", "as in v5e-256"),
        ("physcene/smoke --tpu v5e-256", "train.batch_size=256, or train.batch_per=device"),
        ("rog/paper", "either --tpu"),
        ("rog/paper --gpu b200-8", "use a100, h100, h200 with a count"),
        ("rog/paper --gpu h100", "as in h100-8"),
        ("rog/paper --gpu h100-12", "whole nodes of 8 up to 256"),
        ("rog/paper --gpu h100-8 --slices 2", "--slices is for --tpu"),
        ("canor/smoke --tpu v5e-8 --sampler", "only physcene and rog"),
        ("rog/paper --tpu v5p-8192 --simulate", "up to 1024 chips"),
        pytest.param(
            "rog/paper --tpu v5e-8",
            "pip install '.[tpu]'",
            marks=pytest.mark.skipif(HAS_LIBTPU, reason="needs libtpu to be absent"),
        ),
    ],
)
def test_a_mistake_gets_its_fix(jaxgen, arguments, fix):
    assert fix in jaxgen(f"compile {arguments}", code=2)


def lowers_for_accelerators(traced):
    for platform in ("cuda", "tpu"):
        text = traced.lower(lowering_platforms=(platform,)).as_text()
        assert "dot_general" in text and "callback" not in text and "lapack" not in text


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["physcene/paper", "physcene/default", "physcene/shapes-paper", "rog/paper",
     "rog/relation-paper", "rog/evaluator", "canor/paper", "canor/smoke"],
)  # fmt: skip
def test_every_train_step_lowers_for_cuda_and_tpu(name):
    method, config = open_config(name, [])
    program = Program(
        method.module("store").task_without_data(config), config.train, training_mesh()
    )
    lowers_for_accelerators(program.trace(config.train.batch_size))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "guidance"),
    [("physcene/codes", "full"), ("physcene/paper", "paper"), ("rog/paper", "full")],
)
def test_every_sampler_lowers_for_cuda_and_tpu(name, guidance):
    method, config = open_config(name, [])
    sampler = method.module("store").abstract_sampler(config, guidance)
    lowers_for_accelerators(sampler.trace(training_mesh()))
