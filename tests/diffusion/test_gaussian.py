"""For Gaussian data the best denoiser, and every guided distribution, is known in closed form."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen import diffusion as d
from jaxgen.diffusion.schedules import posterior

MEAN, COVARIANCE = jnp.array([1.0, -0.5]), jnp.array([[0.5, 0.3], [0.3, 0.4]])
STEPS = d.geometric_steps(300, highest=100.0, lowest=0.01)


def best(mean=MEAN):
    def denoiser(key, noisy, step):
        alpha, sigma = step.now
        total = alpha**2 * COVARIANCE + sigma**2 * jnp.eye(2)
        return mean + alpha * COVARIANCE @ jnp.linalg.inv(total) @ (noisy - alpha * mean)

    return denoiser


def draws(denoiser, solver=None, steps=STEPS, count=4000):
    keys = jax.random.split(jax.random.key(0), count)
    one = lambda key: d.sample(key, denoiser, solver or d.ddpm(), steps, (2,))  # noqa: E731
    return np.array(jax.jit(jax.vmap(one))(keys))


@pytest.mark.parametrize("eta", [0.0, 0.5, 1.0])
@pytest.mark.parametrize(
    "steps",
    [STEPS, d.uniform_steps(d.linear_schedule(), 1000), d.uniform_steps(d.cosine_schedule(), 333)],
    ids=["geometric", "linear", "cosine"],
)
def test_every_solver_recovers_the_data(eta, steps):
    samples = draws(best(), d.ddim(eta), steps)
    np.testing.assert_allclose(samples.mean(axis=0), MEAN, atol=0.04)
    np.testing.assert_allclose(np.cov(samples.T), COVARIANCE, atol=0.04)


@pytest.mark.parametrize(("solver", "order"), [(d.ddim(), 1), (d.dpm_solver(), 2)])
def test_halving_the_steps_shrinks_the_error_by_the_solvers_order(solver, order):
    def ends(solver, count):
        return draws(best(), solver, d.geometric_steps(count, highest=30.0, lowest=0.02), 50)

    exact = ends(d.dpm_solver(), 1000)
    coarse, fine = (np.abs(ends(solver, count) - exact).mean() for count in (33, 65))
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.25)


def test_a_linear_energy_tilts_the_mean():
    slope = jnp.array([2.0, 0.0])
    samples = draws(d.energy_guide(lambda x: slope @ x, d.tilt_weight(0.7))(best()))
    np.testing.assert_allclose(samples.mean(axis=0), MEAN - 0.7 * COVARIANCE @ slope, atol=0.04)
    np.testing.assert_allclose(np.cov(samples.T), COVARIANCE, atol=0.04)


def test_mean_shift_weight_moves_the_ddpm_mean_by_scale_variance_gradient():
    step, noisy, key = (
        jax.tree.map(lambda x: x[170], STEPS),
        jnp.array([0.3, 0.9]),
        jax.random.key(1),
    )

    def energy(x):
        return jnp.sum(x**4)

    guided = d.energy_guide(energy, d.mean_shift_weight(3.0))(best())
    plain, shifted = (
        d.ddpm().step(key, None, noisy, denoiser(key, noisy, step), step)[1]
        for denoiser in (best(), guided)
    )
    gradient = jax.grad(lambda x: -energy(best()(key, x, step)))(noisy)
    np.testing.assert_allclose(
        shifted - plain, 3.0 * posterior(step).variance * gradient, rtol=1e-3
    )


def test_classifier_free_guidance_extrapolates_the_mean():
    samples = draws(d.classifier_free(best(jnp.zeros(2)), 2.0)(best()))
    np.testing.assert_allclose(samples.mean(axis=0), 2 * MEAN, atol=0.05)


def test_known_parts_are_kept_and_the_rest_leans_toward_them():
    samples = draws(d.keep_known(jnp.array([2.5, 0.0]), jnp.array([True, False]))(best()))
    np.testing.assert_allclose(samples[:, 0], 2.5, atol=1e-6)
    conditional_mean = -0.5 + 0.3 / 0.5 * 1.5
    assert -0.1 < samples[:, 1].mean() < conditional_mean + 0.05


@pytest.mark.parametrize("line_search", [True, False])
def test_refining_in_the_last_steps_reaches_the_minimum(line_search):
    def objective(key, clean, step):
        return lambda x: (x[0] - 3) ** 2 + 10 * (x[1] - clean[1]) ** 2

    refine = d.refine_guide(objective, 5, line_search=line_search)
    guide = d.during(refine, lambda step: step.remaining <= 2)
    samples = draws(guide(best()), count=200)
    np.testing.assert_allclose(samples[:, 0], 3, atol=1e-3)
    assert samples[:, 1].std() > 0.4


def test_during_stays_a_real_branch_under_vmap():
    calls = []

    def edit(clean, step):
        jax.debug.callback(lambda remaining: calls.append(int(remaining)), step.remaining)
        return clean

    guide = d.during(d.edit_guide(edit), lambda step: step.remaining <= 3)
    draws(guide(best()), count=5)
    assert sorted(calls) == [1, 2, 3]


def test_the_network_is_traced_once_whatever_the_step_count():
    traces = []
    draws(lambda key, noisy, step: traces.append(1) or noisy, count=2)
    assert len(traces) == 1


@pytest.mark.parametrize("predicts", ["eps", "x0", "v"])
def test_squared_error_is_the_error_in_what_the_network_predicts(predicts):
    level = d.Level(jnp.float32(0.6), jnp.float32(0.8))
    clean, noise = jnp.array([1.0, -2.0]), jnp.array([0.5, 0.25])
    target = {"eps": noise, "x0": clean, "v": 0.6 * noise - 0.8 * clean}[predicts]
    denoiser = d.as_denoiser(lambda noisy, level: target + 0.3, predicts=predicts)
    estimate = denoiser(None, 0.6 * clean + 0.8 * noise, d.Step(level, level, 1))
    error = d.squared_error(estimate, clean, level, predicts=predicts)
    np.testing.assert_allclose(error, 0.09, rtol=1e-4)


def test_training_levels_follow_the_chosen_distribution():
    schedule, keys = d.cosine_schedule(), jax.random.split(jax.random.key(0), 5000)
    normal = jax.vmap(lambda key: d.draw_step(key, schedule, log_ratio=(-0.5, 1.0)))(keys)
    logs = np.log(normal.now.ratio)
    np.testing.assert_allclose([logs.mean(), logs.std()], [-0.5, 1.0], atol=0.05)
    uniform = jax.vmap(lambda key: d.draw_step(key, schedule))(keys)
    assert abs(uniform.remaining.mean() - 500) < 15
    assert (uniform.next.sigma < uniform.now.sigma).all()
