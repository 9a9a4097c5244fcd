"""The PyTorch transformer and optimiser, which every method's baseline uses, agree with ours."""

import jax
import numpy as np
import pytest

from jaxgen.nn.transformer import Transformer
from jaxgen.training.config import TrainConfig
from jaxgen.training.optimizer import make_optimizer, stacked_matrices
from jaxgen.training.step import Task, init_state, make_step


@pytest.mark.parametrize("paired", [False, True])
def test_transformer(paired):
    from benchmarks.baselines import transformer as theirs

    rng = np.random.default_rng(0)
    shapes = (2, 4, 8), (2, 3), (2, 3, 8), (2, 4, 7, 5)
    tokens, condition, context, pairs = (rng.normal(size=s).astype(np.float32) for s in shapes)
    mask = np.arange(7) < [[6], [5]]
    inputs = tokens, condition, context, mask, pairs if paired else None
    net = Transformer(layers=2, heads=2)
    specs = jax.eval_shape(net.init, jax.random.key(0), *jax.tree.map(lambda x: x[0], inputs))
    params = jax.tree.map(lambda spec: rng.normal(0, 0.3, spec.shape), specs)
    ours = jax.jit(jax.vmap(lambda *one: net.apply(params, *one)))(*inputs)

    layers = theirs.unstacked(theirs.tensors(params["params"]["blocks"]))
    tokens, condition, context, mask, pairs = theirs.tensors(inputs)
    memories = theirs.remember(layers, context)
    result = theirs.transformer(layers, tokens, condition, 2, mask, memories, pairs)
    np.testing.assert_allclose(result.cpu(), ours, atol=2e-5)


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_trainer(optimizer):
    from benchmarks.baselines.optimizer import Trainer
    from benchmarks.baselines.transformer import tensors

    rng = np.random.default_rng(0)
    shapes = {"tall": (2, 5, 3), "wide": (2, 3, 5), "kernel": (5, 5), "bias": (5,)}
    params = {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    # With a bias for each layer, the 3-D arrays are a stack of matrices, which Muon takes.
    stack = {"tall": params.pop("tall"), "wide": params.pop("wide"), "bias": np.ones((2, 5), "f4")}
    params["stack"] = stack
    assert sum(jax.tree.leaves(stacked_matrices(params))) == 2
    batch = rng.normal(size=(8, 5)).astype(np.float32)
    config = TrainConfig(
        steps=4, batch_size=8, optimizer=optimizer, learning_rate=0.1, muon_learning_rate=0.2,
        weight_decay=0.1, warmup_steps=2, decay_share=0.5,
    )  # fmt: skip

    def loss(p, x):
        hidden = x @ p["kernel"] + p["bias"] + p["stack"]["bias"][:, None]
        return ((hidden @ p["stack"]["tall"] @ p["stack"]["wide"] - x) ** 2).mean()

    task = Task(lambda key: params, lambda p, key, x, step: (loss(p, x), {}), None)
    step = jax.jit(make_step(task, make_optimizer(config), accumulate=2))
    state, trainer = init_state(task, make_optimizer(config), 0), Trainer(params, config)
    for _ in range(config.steps):
        state, metrics = step(state, batch)
        for name, value in trainer.step(loss, tensors([batch[::2], batch[1::2]])).items():
            np.testing.assert_allclose(value.cpu(), metrics[name], rtol=1e-4)
    for ours, theirs in ((state.params, trainer.params), (state.ema, trainer.ema)):
        for a, b in zip(jax.tree.leaves(theirs), jax.tree.leaves(ours), strict=True):
            np.testing.assert_allclose(a.detach().cpu(), b, atol=1e-4)
