"""The real commands as two processes, through launch/local.py."""

import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.numpy

from tests.support import ROOT, contents, run_python

pytestmark = pytest.mark.slow

LAUNCH = [ROOT / "launch" / "local.py", "--restarts", "1", "--"]


def test_two_processes_train_as_one_though_one_is_killed(tiny_data, tmp_path):
    settings = ["model.layers=1", "train.steps=60", "train.checkpoint_every=20"]
    command = ["train", "physcene/smoke", "--data", tiny_data]
    command += [word for setting in settings for word in ("--set", setting)]
    alone = run_python("-m", "jaxgen", *command, "--workdir", tmp_path / "one")

    command += ["--workdir", tmp_path / "two", "--set", "train.fsdp=2"]
    with (tmp_path / "log").open("w") as log:
        launcher = subprocess.Popen(
            [sys.executable, *LAUNCH, *command],
            stdout=log, stderr=log, start_new_session=True,
        )  # fmt: skip
    try:
        while not (tmp_path / "two/checkpoints/20").exists():
            assert launcher.poll() is None, (tmp_path / "log").read_text()
            time.sleep(0.01)
        children = subprocess.check_output(["pgrep", "-P", str(launcher.pid)], text=True).split()
        os.kill(int(children[-1]), signal.SIGKILL)
        code = launcher.wait(timeout=600)
    except BaseException:
        os.killpg(launcher.pid, signal.SIGKILL)
        raise
    together = (tmp_path / "log").read_text()
    assert code == 0 and len(children) == 2, together
    assert "restart 1 of 1" in together and together.count("resuming from step") == 1

    one, two = (
        re.findall(r"60/60: loss (\S+), validation loss (\S+),", t) for t in (alone, together)
    )
    assert len(two) == 1 and np.array(two, float) == pytest.approx(np.array(one, float), abs=2e-3)
    one, two = (
        safetensors.numpy.load_file(tmp_path / name / "model/weights.safetensors")
        for name in ("one", "two")
    )
    assert np.concatenate([np.abs(one[k] - two[k]).ravel() for k in one]).mean() < 1e-3


def test_two_processes_share_the_samples_and_finish_what_is_missing(tmp_path):
    command = ["physcene", "sample", "-n", "5", "--guidance", "none", "--steps", "2"]
    run_python("-m", "jaxgen", *command, "--out", tmp_path / "one")
    (tmp_path / "two").mkdir()
    (tmp_path / "two/example_0002.json").write_bytes(
        contents(tmp_path / "one")["example_0002.json"]
    )
    output = run_python(*LAUNCH, *command, "--out", tmp_path / "two")
    assert contents(tmp_path / "two") == contents(tmp_path / "one")
    for line in ("0 of 2: kept 1", "0 of 2: wrote 2 rooms", "1 of 2: wrote 2 rooms"):
        assert f"host {line}" in output


def test_a_sigterm_as_the_processes_start_is_kept_until_they_can_save(tiny_data):
    options = ["--data", tiny_data, "--runs", 1]
    output = run_python("-m", "benchmarks.preemptions", *options, cwd=ROOT)
    assert "at 0.0 s: exit code 143, from step 10 saved" in output
