"""`jaxgen train` on a CPU's cores."""

import shutil

import pytest

from jaxgen.parallel.batch import usable_cores
from tests.support import run_python


@pytest.mark.slow
@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_a_run_on_two_cores_resumes_exactly_with_a_cached_program(tiny_data, tmp_path):
    def train(workdir):
        settings = (f"--set=train.{s}" for s in ("batch_size=2", "steps=4", "checkpoint_every=2"))
        arguments = "physcene/shapes-smoke", f"--data={tiny_data}", f"--workdir={workdir}"
        environment = {"JAX_NUM_CPU_DEVICES": "-1"}
        output = run_python("-m", "jaxgen", "train", *arguments, *settings, **environment)
        return output, (workdir / "model" / "weights.safetensors").read_bytes()

    output, whole = train(tmp_path / "whole")
    assert "batches of 2 on 1 hosts, 2 devices" in output
    broken = shutil.copytree(tmp_path / "whole", tmp_path / "broken")
    for folder in ("checkpoints/4", "model"):
        shutil.rmtree(broken / folder)
    output, resumed = train(broken)
    assert "resuming from step 2" in output and resumed == whole
