"""Whole trajectories against diffusers' schedulers, with the same network and noise."""

import importlib.util

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen import diffusion as d
from tests.support import missing

SCHEDULES = {"linear": d.linear_schedule(), "squaredcos_cap_v2": d.cosine_schedule()}
PREDICTIONS = {"eps": "epsilon", "x0": "sample", "v": "v_prediction"}


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("predicts", PREDICTIONS)
@pytest.mark.parametrize(("eta", "count"), [(None, 7), (None, 50), (0.0, 20), (0.6, 10)])
def test_steps_agree(schedule, predicts, eta, count, monkeypatch):
    if importlib.util.find_spec("diffusers") is None:
        missing("needs PyTorch and diffusers: run `make oracles`")
    import torch
    from diffusers.schedulers import scheduling_ddim, scheduling_ddpm

    kind = scheduling_ddpm.DDPMScheduler if eta is None else scheduling_ddim.DDIMScheduler
    theirs = kind(
        beta_schedule=schedule,
        prediction_type=PREDICTIONS[predicts],
        clip_sample=False,
        timestep_spacing="trailing",
    )
    theirs.set_timesteps(count)
    steps = d.uniform_steps(SCHEDULES[schedule], count)
    np.testing.assert_allclose(
        steps.now.alpha**2, theirs.alphas_cumprod[theirs.timesteps], rtol=1e-3
    )

    solver = d.ddpm() if eta is None else d.ddim(eta)
    denoiser = d.as_denoiser(lambda x, level: jnp.tanh(x), predicts=predicts)
    ours = jnp.linspace(-1.5, 1.5, 6)[None]
    reference = torch.tensor(np.array(ours))
    for index, timestep in enumerate(theirs.timesteps):
        key, step = jax.random.key(index), jax.tree.map(lambda x, i=index: x[i], steps)
        noise = torch.tensor(np.array(jax.random.normal(key, (1, 6))))
        for module in (scheduling_ddim, scheduling_ddpm):
            monkeypatch.setattr(module, "randn_tensor", lambda *_, noise=noise, **__: noise)
        options = {} if eta is None else {"eta": eta}
        reference = theirs.step(torch.tanh(reference), timestep, reference, **options).prev_sample
        ours = solver.step(key, None, ours, denoiser(key, ours, step), step)[1]
        np.testing.assert_allclose(ours, reference, rtol=2e-3, atol=2e-4)


@pytest.mark.parametrize(("eta", "algorithm"), [(0.0, "dpmsolver++"), (1.0, "sde-dpmsolver++")])
@pytest.mark.parametrize("count", [1, 2, 8, 20])
def test_second_order_steps_agree(eta, algorithm, count):
    if importlib.util.find_spec("diffusers") is None:
        missing("needs PyTorch and diffusers: run `make oracles`")
    import torch
    from diffusers import DPMSolverMultistepScheduler

    theirs = DPMSolverMultistepScheduler(
        prediction_type="sample", algorithm_type=algorithm, timestep_spacing="trailing"
    )
    theirs.set_timesteps(count)
    steps, solver = d.uniform_steps(d.linear_schedule(), count), d.dpm_solver(eta)
    ours = jnp.linspace(-1.5, 1.5, 6)[None]
    reference, state = torch.tensor(np.array(ours)), solver.init(ours)
    for index, timestep in enumerate(theirs.timesteps):
        key, step = jax.random.key(index), jax.tree.map(lambda x, i=index: x[i], steps)
        noise = torch.tensor(np.array(jax.random.normal(key, (1, 6))))
        reference = theirs.step(
            torch.tanh(reference), timestep, reference, variance_noise=noise
        ).prev_sample
        state, ours = solver.step(key, state, ours, jnp.tanh(ours), step)
        np.testing.assert_allclose(ours, reference, rtol=2e-3, atol=2e-4)
