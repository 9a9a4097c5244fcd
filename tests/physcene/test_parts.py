"""PhyScene's exported parts, as a researcher puts them together."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen import InputError, diffusion, physcene, training
from tests.support import scene_of, thing

KEY = jax.random.key(0)


@pytest.fixture(scope="module")
def floor(model):
    return physcene.encode_plan(model, physcene.example_plan(), room="bedroom")


@pytest.fixture(scope="module")
def crowded(model):
    """Two overlapping objects, one of them through a wall, as a sample and its floor."""
    scene = scene_of(thing("bed_0", 0.8, 2, 2, 1.5), thing("dresser_0", 1.7, 2.2, 0.5, 1, yaw=0.3))
    floor, layout = jax.device_put(physcene.make_example(scene, model.config, model.catalogue))
    return physcene.encode_sample(model, layout, floor), floor


def step_at(ratio):
    steps = diffusion.geometric_steps(3, highest=ratio, lowest=ratio / 2)
    return jax.tree.map(lambda leaf: leaf[0], steps)


def eastward(layout, floor):
    return jnp.sum(layout.boxes.xy[:, 0], where=layout.present)


@pytest.mark.slow
def test_the_parts_make_the_sampler(model, floor):
    steps, solver = model.config.diffusion.sampling_steps(3), diffusion.ddim()
    start = jax.random.normal(KEY, model.codec.shape)

    def from_start(denoiser):  # The sampler orders its noise otherwise, so replace it.
        return lambda key, x_t, step: denoiser(key, start, step)

    denoiser = physcene.energy_guide(model, floor, eastward, 2.0)(physcene.denoiser(model, floor))
    sample = jax.jit(
        lambda: diffusion.sample(KEY, from_start(denoiser), solver, steps, start.shape)
    )()
    options = {"steps": 3, "energy": eastward, "strength": 2.0, "guide": from_start}
    whole = jax.jit(lambda: physcene.sample_layout(KEY, model, floor, guidance="none", **options))()
    parts = physcene.decode_sample(model, sample, floor)
    np.testing.assert_allclose(whole.boxes.position, parts.boxes.position, atol=1e-4)


@pytest.mark.slow
def test_furnish_applies_a_guide_last_and_runs_the_solver(model, crowded):
    sample, _ = crowded
    doubling = diffusion.Solver(lambda x: None, lambda key, state, x_t, x0, step: (state, 2 * x0))
    (scene,) = physcene.furnish(
        scene_of().plan, model=model, guidance="paper", steps=2, chunk=1,
        guide=diffusion.edit_guide(lambda x0, step: sample / 2), solver=doubling,
    )  # fmt: skip
    assert [item.category for item in scene.objects] == ["bed", "dresser"]
    np.testing.assert_allclose(scene.objects[1].position[:2], (1.7, 2.2), atol=1e-3)


def test_the_papers_weights_can_be_mapped_over(model, crowded):
    sample, floor = crowded

    def shift(walls):
        guide = physcene.paper_guide(model, floor, collision=0.0, walls=walls, reach=0.0)
        return (guide(lambda key, x_t, step: x_t)(KEY, sample, step_at(0.05)) - sample)[0, 0]

    none, once, twice = jax.jit(jax.vmap(shift))(jnp.array([0.0, 1e3, 2e3])).tolist()
    assert none == 0 and once > 1e-3  # The bed moves east, out of the wall.
    assert twice == pytest.approx(2 * once, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("part", ["denoiser", "decode", "energy", "push", "paper"])
def test_both_modes_agree_with_finite_differences(model, crowded, part):
    sample, floor = crowded

    def guided(guide, ratio):
        return lambda x: guide(lambda key, x_t, step: x_t)(KEY, x, step_at(ratio))

    f = {
        "denoiser": lambda x: physcene.denoiser(model, floor)(KEY, x, step_at(0.5)),
        "decode": lambda x: physcene.decode_sample(model, x, floor).boxes.position,
        "energy": guided(
            physcene.energy_guide(model, floor, lambda *a: eastward(*a) ** 2, 1.0), 0.5
        ),
        "push": guided(physcene.push_guide(model, floor), 0.5),
        "paper": guided(physcene.paper_guide(model, floor, reach=0.0), 0.05),
    }[part]
    direction = jnp.zeros_like(sample).at[:2, :2].set(jnp.array([[0.6, -0.3], [-0.5, 0.4]]))

    def along(t):
        return (f(sample + t * direction)[:2, :2] * jnp.array([[1.0, 2.0], [-1.0, 0.5]])).sum()

    @jax.jit
    def slopes():
        low, high = jax.vmap(along)(jnp.array([-1e-3, 1e-3]))
        return (high - low) / 2e-3, jax.jacfwd(along)(0.0), jax.grad(along)(0.0)

    numerical, forward, reverse = slopes()
    assert abs(numerical) > 0.01
    np.testing.assert_allclose([forward, reverse], numerical, rtol=0.02)


def test_no_number_of_the_catalogue_is_static(model):
    doubled = jax.tree.map(lambda leaf: 2 * leaf, model.catalogue)
    assert jax.tree.structure(doubled) == jax.tree.structure(model.catalogue)
    np.testing.assert_allclose(doubled.column("mean"), 2 * model.catalogue.column("mean"))


def test_an_example_names_what_it_leaves_out(model):
    scene = scene_of(thing("bed_0", 1, 2), thing("harp_0", 3, 2))
    with pytest.warns(UserWarning, match="harp"):
        example = physcene.make_example(scene, model.config, model.catalogue)
    assert example.layout.present.sum() == 1


class Wrong(nn.Module):
    @nn.compact
    def __call__(self, x_t, level, floor):
        return nn.Dense(3)(x_t)


def test_a_setting_of_the_built_in_network_warns_when_it_is_not_used(model):
    config = training.with_settings(physcene.Config(), ["model.layers=9"])
    with pytest.warns(UserWarning, match=r"model\.layers"):
        physcene.make_task(config, model.catalogue, network=Wrong())


def sampling(**options):
    return lambda model, floor: physcene.sample_layout(KEY, model, floor, steps=2, **options)


def with_wrong_network(model, floor):
    params = physcene.make_task(physcene.Config(), model.catalogue, network=Wrong()).init(KEY)
    own = physcene.Model(params, physcene.Config(), model.catalogue, own_network=Wrong())
    return physcene.sample_layout(KEY, own, floor)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (sampling(energy=lambda layout, floor: layout.boxes.xy), "energy must return a scalar"),
        (sampling(energy=lambda layout, floor: None), "energy must return a scalar, not None"),
        (sampling(energy=eastward, strength=np.ones(2)), r"strength must have shape \(\)"),
        (sampling(solver="ddim"), "solver must be a Solver"),
        (sampling(guide=diffusion.edit_guide(lambda x0, step: x0[:3])), r"shape \(12, "),
        (lambda model, floor: physcene.sample_layout(0, model, floor), "key must be one jax"),
        (lambda model, floor: physcene.furnish(None, model=model, seed=KEY), "seed .* not a JAX"),
        (lambda m, f: physcene.decode_sample(m, jnp.ones((3, 4)), f), r"sample must .* \(12, "),
        (
            lambda m, f: physcene.denoiser(m, f._replace(half_size=jnp.ones(3))),
            r"floor\.half_size must have shape \(2,\)",
        ),
        (with_wrong_network, "the network's output must have shape"),
    ],
)
def test_bad_input_names_the_argument(model, floor, call, message):
    with pytest.raises(InputError, match=message):
        jax.eval_shape(lambda: call(model, floor))
