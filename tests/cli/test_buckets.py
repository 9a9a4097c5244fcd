"""gs:// for data, workdir, model and output, on a stand-in."""

import json
import shutil
import threading

import pytest
from gcsfs.retry import HttpError

from jaxgen import InputError
from jaxgen.io.storage import path_of
from jaxgen.outputs import lock
from tests import bucket
from tests.support import contents


@pytest.fixture
def stored(monkeypatch, tmp_path):
    bucket.install(monkeypatch, tmp_path / "buckets")
    monkeypatch.setattr(lock, "RENEWAL_SECONDS", 0.2)
    return tmp_path / "buckets" / "b"


@pytest.mark.slow
def test_a_run_lives_in_a_bucket(jaxgen, stored, tiny_data, tmp_path):
    shutil.copytree(tiny_data, stored / "data")
    command = "train physcene/smoke --set train.checkpoint_every=2 --set model.layers=1"
    remote = f"{command} --data gs://b/data/ --workdir gs://b/runs/a"
    assert "--model gs://b/runs/a" in jaxgen(remote, "--set", "train.steps=6")
    (stored / "runs/a/checkpoints/6/commit_success.txt").unlink()  # As if killed while saving.
    assert "resuming from step 4" in jaxgen(remote, "--set", "train.steps=6")
    jaxgen(command, "--data", tiny_data, "--workdir", "local", "--set", "train.steps=6")
    assert contents(stored / "runs/a/model") == contents(tmp_path / "local/model")
    assert any(stored.glob("runs/a/tensorboard/events*")) and not (tmp_path / "gs:").exists()
    assert "gs://b/runs/a: the run here differs" in jaxgen(remote, "--set", "train.seed=1", code=2)
    assert "gs://b/none: no such" in jaxgen(
        command, "--data", "gs://b/none", "--workdir", "w", code=2
    )

    sample = "physcene sample --model gs://b/runs/a --guidance none --steps 2 --out gs://b/rooms"
    assert "to gs://b/rooms" in jaxgen(sample, "--format", "json,mjcf")
    assert json.loads((stored / "rooms/example_0000.json").read_text())["seed"] == 0
    assert "gs://b/rooms/example_0000.json exists" in jaxgen(sample, code=2)
    assert "another plan, seed" in jaxgen(sample, "--resume", "--seed", 1, code=2)
    assert "kept 1" in jaxgen(sample, "--resume", "-n", 2, "--format", "json")
    assert not (tmp_path / "gs:").exists()


def test_a_lease_is_renewed_again_after_an_outage(stored, monkeypatch):
    opened, renewed = bucket.Bucket._open, threading.Event()
    errors = [HttpError({"code": 503})] * 2

    def flaky(self, path, **options):
        if errors:
            raise errors.pop()
        renewed.set()
        return opened(self, path, **options)

    with lock.locked(path_of("gs://b/run")):
        monkeypatch.setattr(bucket.Bucket, "_open", flaky)
        assert renewed.wait(60)


def test_a_lease_keeps_out_a_second_run_but_not_after_a_kill(stored):
    workdir = path_of("gs://b/run")
    with lock.locked(workdir):
        left = (stored / "run/.jaxgen-lock/lease").read_text()
        with pytest.raises(InputError, match="another run"), lock.locked(workdir):
            pass
    assert not (stored / "run/.jaxgen-lock/lease").exists()
    (stored / "run/.jaxgen-lock/lease").write_text(left)
    with lock.locked(workdir):
        assert (stored / "run/.jaxgen-lock/lease").read_text() != left
