import dataclasses

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from jaxgen import InputError
from jaxgen.training import Task, TrainConfig, fit, init_state, make_step
from tests.support import ROOT, run_python

TRUTH = np.arange(6, dtype=np.float32).reshape(1, 3, 2) / 6
CONFIG = TrainConfig(
    steps=120, batch_size=8, learning_rate=0.05, muon_learning_rate=0.05, decay_share=0.7,
    log_every=10, validate_every=40, checkpoint_every=40,
)  # fmt: skip


def loss(params, key, batch, step):
    noisy = batch + 0.01 * jax.random.normal(key, batch.shape)
    error = jnp.mean((noisy @ params["kernel"][0] + params["bias"] - batch @ TRUTH[0]) ** 2)
    return error, {"root": jnp.sqrt(error)}


TASK = Task(
    lambda key: {"kernel": jax.random.normal(key, (1, 3, 2)) / 4, "bias": jnp.ones(2)},
    loss,
    jax.ShapeDtypeStruct((3,), jnp.float32),
)


def batch_at(step):
    return np.random.default_rng(step).normal(size=(8, 3)).astype(np.float32)


@pytest.mark.filterwarnings("error:train.optimizer")
@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_a_broken_run_learns_and_ends_bit_identical(tmp_path, capsys, optimizer):
    config = dataclasses.replace(CONFIG, optimizer=optimizer)
    # With a bias for each layer, the kernel is a stack of matrices, which Muon takes.
    task = TASK._replace(init=lambda key: TASK.init(key) | {"bias": jnp.ones((1, 2))})
    whole = fit(task, batch_at, config, tmp_path / "whole", validation_at=batch_at)
    np.testing.assert_allclose(whole.ema["kernel"], TRUTH, atol=0.05)
    assert "validation loss" in capsys.readouterr().out
    (events,) = (tmp_path / "whole" / "tensorboard").iterdir()
    assert b"validation/root" in events.read_bytes()

    def breaks(step):
        if step == 95:
            raise KeyboardInterrupt
        return batch_at(step)

    with pytest.raises(KeyboardInterrupt):
        fit(task, breaks, config, tmp_path / "broken")
    resumed = fit(task, batch_at, config, tmp_path / "broken")
    assert "resuming from step 80" in capsys.readouterr().out
    chex.assert_trees_all_equal(resumed, whole)


@pytest.mark.slow
def test_four_devices_train_as_one_and_their_checkpoint_opens_on_one(tmp_path, capsys):
    script = "import os; from tests.training.test_loop import *\n"
    script += "fit(TASK, batch_at, CONFIG, os.environ['RUN'])"
    run_python("-c", script, cwd=ROOT, JAX_NUM_CPU_DEVICES="4", RUN=str(tmp_path / "four"))
    four = fit(TASK, batch_at, CONFIG, tmp_path / "four")
    assert "resuming from step 120" in capsys.readouterr().out
    chex.assert_trees_all_close(
        four.ema, fit(TASK, batch_at, CONFIG, tmp_path / "one").ema, atol=1e-4
    )


def test_a_run_can_be_lengthened_but_not_otherwise_changed(tmp_path):
    fit(TASK, batch_at, dataclasses.replace(CONFIG, steps=5), tmp_path, settings={"width": 3})
    with pytest.raises(InputError, match="width was 3, is 4"):
        fit(TASK, batch_at, CONFIG, tmp_path, settings={"width": 4})
    assert fit(TASK, batch_at, CONFIG, tmp_path, settings={"width": 3}).step == 120
    with pytest.raises(InputError, match=r"at step 120, past train.steps \(5\)"):
        fit(TASK, batch_at, dataclasses.replace(CONFIG, steps=5), tmp_path, settings={"width": 3})


def test_a_nan_loss_stops_the_run_and_spares_its_checkpoints(tmp_path):
    with pytest.raises(InputError, match="finite by step 60"):
        fit(TASK, lambda step: batch_at(step) * (np.nan if step == 55 else 1), CONFIG, tmp_path)
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["40"]


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="other files"):
        fit(TASK, batch_at, CONFIG, tmp_path)


def test_a_batch_in_parts_may_hold_an_empty_array():
    task = TASK._replace(loss=lambda p, key, batch, step: loss(p, key, batch[0], step))
    optimizer = optax.sgd(0.1)
    step = make_step(task, optimizer, accumulate=2)
    assert step(init_state(task, optimizer, 0), (batch_at(0), np.zeros((8, 0))))[0].step == 1


def test_a_batch_in_parts_gives_the_same_step():
    task = TASK._replace(
        loss=lambda p, key, batch, step: loss(p, jax.random.key(0), batch * 100, step)
    )
    optimizer = optax.sgd(1e-5)
    state = init_state(task, optimizer, 0)
    whole, parts = (make_step(task, optimizer, accumulate=n)(state, batch_at(0)) for n in (1, 4))
    assert np.abs(whole[0].params["kernel"] - state.params["kernel"]).max() > 0.01
    chex.assert_trees_all_close(whole[0].params, parts[0].params, atol=1e-4)
    assert float(parts[1]["loss"]) == pytest.approx(float(whole[1]["loss"]), rel=1e-3)
    with pytest.raises(InputError, match="multiple of accumulate"):
        TrainConfig(batch_size=6, accumulate=4)
