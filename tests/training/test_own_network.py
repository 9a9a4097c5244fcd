"""What the trainer's settings do to a network that jaxgen did not write."""

import json
import warnings

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen import InputError, canor, physcene, rog
from jaxgen.training import Task, TrainConfig, fit, workdir
from jaxgen.training.optimizer import stacked_matrices
from tests.training import toy


class Own(nn.Module):
    dtype: str = "float32"
    remat: bool = False

    @nn.compact
    def __call__(self, x):
        conv = nn.remat(nn.Conv) if self.remat else nn.Conv
        x = jnp.tanh(conv(4, (4,), dtype=self.dtype, name="conv")(x))
        return nn.MultiHeadAttention(2, name="attention")(x)


def task_of(network):
    return Task(
        lambda key: network.init(key, jnp.zeros((5, 4))),
        lambda params, key, batch, step: ((network.apply(params, batch) ** 2).mean(), {}),
        jax.ShapeDtypeStruct((5, 4), "float32"),
    )


def run(network, folder, steps=1, shape=(2, 5, 4), **settings):
    config = TrainConfig(steps=steps, batch_size=2, **settings)
    return fit(task_of(network), lambda step: np.ones(shape, np.float32), config, folder)


def test_a_setting_that_cannot_reach_the_network_says_so(tmp_path):
    with pytest.warns(UserWarning, match="has no effect") as caught:
        run(Own(), tmp_path, matmuls="bfloat16", remat=True, optimizer="muon")
    named = [str(w.message).split()[0] for w in caught if "has no effect" in str(w.message)]
    assert named == ["train.matmuls", "train.remat", "train.optimizer"]


def test_a_setting_that_the_network_follows_passes_in_silence(tmp_path):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "train")
        run(Own("bfloat16", remat=True), tmp_path / "own", matmuls="bfloat16", remat=True)
        state = toy.train(tmp_path / "toy", steps=1, optimizer="muon")
    assert int(state.step) == 1


def test_muon_takes_stacked_matrices_and_no_other_3d_kernel():
    own = jax.eval_shape(task_of(Own()).init, jax.random.key(0))
    assert sum(leaf.ndim == 3 for leaf in jax.tree.leaves(own)) == 5
    assert not any(jax.tree.leaves(stacked_matrices(own)))
    for model in (physcene.load_model(), *rog.load_model(), canor.load_model()):
        every = jax.tree.map(lambda leaf: leaf.ndim == 3, model.params)
        assert stacked_matrices(model.params) == every and any(jax.tree.leaves(every))


@pytest.mark.filterwarnings("ignore:train.optimizer")
def test_a_run_that_began_with_muon_on_every_3d_kernel_resumes(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        kind = workdir.Run
        patch.setattr(workdir, "Run", lambda batch, muon: kind(batch, "3-D"))
        run(Own(), tmp_path, optimizer="muon")
    record = json.loads((tmp_path / "run.json").read_text())
    assert record.pop("muon") == "3-D"
    (tmp_path / "run.json").write_text(json.dumps(record))
    assert int(run(Own(), tmp_path, steps=2, optimizer="muon").step) == 2


def test_a_batch_of_the_wrong_shape_and_a_key_for_the_seed_are_named(tmp_path):
    with pytest.raises(InputError, match=r"batch_at must have shape \(5, 4\), not \(4, 5\)"):
        run(Own(), tmp_path, shape=(2, 4, 5))
    with pytest.raises(InputError, match=r"seed must be a whole number.*not a JAX key"):
        TrainConfig(seed=jax.random.key(0))
