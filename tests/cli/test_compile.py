import importlib.util
import json

import pytest

from jaxgen.cli.tasks import open_config
from jaxgen.parallel import training_mesh
from jaxgen.training.program import Program
from tests.support import run_python

HAS_LIBTPU = importlib.util.find_spec("libtpu") is not None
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


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("physcene/smoke --tpu v7-8", "as in v5e-256"),
        ("physcene/smoke --tpu v5e-256", "train.batch_size=256, or train.batch_per=device"),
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
