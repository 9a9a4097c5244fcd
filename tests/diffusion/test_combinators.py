"""What the combinators compile, and what they say of bad arguments."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from jax.tree_util import Partial

from jaxgen import InputError, diffusion
from jaxgen.parallel.ahead.costs import equations

KEY, STEPS = jax.random.key(0), diffusion.uniform_steps(diffusion.cosine_schedule(), 4)
LEVEL = diffusion.Level(jnp.float32(0.6), jnp.float32(0.8))


def network(weights, shift, key, noisy, step):
    return jnp.tanh(weights * noisy + shift) + 0.1 * jax.random.normal(key, noisy.shape)


WEIGHTS = jnp.array([0.5, -1.0, 2.0])
DENOISER = Partial(network, WEIGHTS, jnp.ones(3))
GUIDES = {
    "edit": lambda w: diffusion.edit_guide(lambda clean, step: w * clean),
    "keep": lambda w: diffusion.keep_known(w * jnp.ones(3), jnp.array([True, False, False])),
    "energy": lambda w: diffusion.energy_guide(lambda x: x @ x, diffusion.tilt_weight(w)),
    "shift": lambda w: diffusion.energy_guide(jnp.sum, diffusion.mean_shift_weight(w)),
    "free": lambda w: diffusion.classifier_free(Partial(network, WEIGHTS, jnp.zeros(3)), w),
    "refine": lambda w: diffusion.refine_guide(
        lambda key, clean, step: lambda x: ((x - w * jnp.array([1, 2, 3]) - clean) ** 2).sum(),
        2, line_search=False,
    ),
}  # fmt: skip


def draw(denoiser, key=KEY, solver=None):
    return diffusion.sample(key, denoiser, solver or diffusion.ddpm(), STEPS, (3,))


def copies(denoiser):
    program = jax.make_jaxpr(lambda: draw(denoiser))()
    return sum(equation.primitive.name == "tanh" for equation in equations(program))


def late(step):
    return step.remaining <= 2


@pytest.mark.parametrize("name", GUIDES)
def test_during_traces_the_network_once_and_gives_what_a_branch_gives(name):
    guide, calls = GUIDES[name](0.5), []

    def counted(*arguments):
        calls.append(1)
        return DENOISER(*arguments)

    found = draw(diffusion.during(guide, late)(counted))
    branch = draw(lambda *given: jax.lax.cond(late(given[2]), guide(DENOISER), DENOISER, *given))
    np.testing.assert_allclose(found, branch, atol=1e-5)
    assert len(calls) == 1 and np.abs(found - draw(DENOISER)).max() > 1e-3


@pytest.mark.parametrize("name", ["edit", "keep", "refine"])
def test_during_compiles_the_network_once_round_an_edit(name):
    nested = diffusion.during(diffusion.during(GUIDES[name](0.5), late), late)
    assert copies(nested(DENOISER)) == 1


def test_classifier_free_runs_two_partials_as_one_batch_and_skips_a_scale_of_one():
    batched, apart = GUIDES["free"](2.0)(DENOISER), GUIDES["free"](2.0)(lambda *a: DENOISER(*a))
    assert (copies(batched), copies(apart)) == (1, 2)
    np.testing.assert_allclose(draw(batched), draw(apart), atol=1e-5)
    assert GUIDES["free"](1.0)(DENOISER) is DENOISER


@pytest.mark.slow
@pytest.mark.parametrize("name", GUIDES)
def test_a_weight_can_be_mapped_over_and_differentiated_both_ways(name):
    run = jax.jit(lambda weight: draw(diffusion.during(GUIDES[name](weight), late)(DENOISER)))
    weights = jnp.array([0.3, 0.7])
    np.testing.assert_allclose(jax.vmap(run)(weights)[1], run(weights[1]), atol=1e-5)
    check_grads(run, (weights[1],), 1, eps=1e-2, atol=2e-2, rtol=2e-2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: draw(DENOISER, key=0), r"key must be one jax.random.key\(seed\), not int"),
        (lambda: draw(DENOISER, key=jax.random.split(KEY)), r"key must be one.*shape \(2,\)"),
        (lambda: draw(DENOISER, solver=diffusion.ddim), "solver must be a Solver"),
        (lambda: draw(lambda *_: jnp.ones(4)), r"denoiser's estimate must broadcast to.*\(3,\)"),
        (
            lambda: draw(DENOISER, solver=diffusion.Solver(jnp.sum, lambda *a: (a[1], a[2][:2]))),
            r"solver's x_next must have shape \(3,\), not \(2,\)",
        ),
        (
            lambda: draw(diffusion.energy_guide(jnp.square, diffusion.tilt_weight(1))(DENOISER)),
            r"energy must return a scalar, not shape \(3,\)",
        ),
        (
            lambda: draw(diffusion.energy_guide(print, diffusion.tilt_weight(1))(DENOISER)),
            "energy must return a scalar, not NoneType",
        ),
        (lambda: draw(diffusion.keep_known(jnp.ones(3), jnp.ones(2))(DENOISER)), "mask must"),
        (lambda: draw(GUIDES["edit"](jnp.ones((2, 1)))(DENOISER)), "result of edit must"),
        (lambda: draw(GUIDES["free"](jnp.ones(2))(DENOISER)), "scale must broadcast"),
        (lambda: diffusion.add_noise(KEY, jnp.ones(3), STEPS.now), "level must broadcast"),
        (
            lambda: diffusion.squared_error(jnp.ones(3), jnp.ones((3, 1)), LEVEL, predicts="v"),
            r"clean must broadcast to shape \(3,\), but has shape \(3, 1\)",
        ),
    ],
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
