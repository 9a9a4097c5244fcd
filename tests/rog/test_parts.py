"""ROG's exported parts, as a researcher puts them together."""

import dataclasses

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen import InputError, diffusion, rog, training
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.datasets.generation.objects import table
from tests.support import ROOT, run_python

KEY, LIFT = jax.random.key(0), "Pick up the crate and carry it over."


@pytest.fixture(scope="module")
def asked(shipped, crate):
    return rog.encode_request(shipped, LIFT, crate)


@pytest.fixture(scope="module")
def sample(shipped):
    return 0.3 * jax.random.normal(KEY, shipped.generator.shape)


def config_of(name, *settings):
    return parse(rog.Config, read_config(name, settings))


def leftward(frames):
    return -jnp.mean(frames.object_position[:, 1], where=frames.mask)


def test_an_energy_sees_the_motion_files_frame(shipped, sample):
    vertices, faces = table(0.5, 0.9, 0.6)
    prop = rog.Prop(vertices @ np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]]), faces)
    request = rog.encode_request(shipped, LIFT, prop, seconds=5, side=1)

    @jax.jit
    def decoded():
        poses = rog.decode_sample(shipped, sample, request)
        return poses, rog.keyframes_of(shipped, poses, request)

    poses, frames = decoded()
    motion = rog.decode_poses(shipped, poses, LIFT, prop, seconds=5, side=1)
    assert frames.mask.tolist() == [True] * 51 + [False] * 50
    for name in ("joints", "object_position", "object_rotation"):
        ours, in_the_file = getattr(frames, name), getattr(motion, name)[::3]
        np.testing.assert_allclose(ours[:50], in_the_file, atol=1e-4)
        np.testing.assert_array_equal(ours[-1], ours[50])


def test_a_guide_comes_last_and_the_solver_is_the_users(shipped, asked, sample):
    doubling = diffusion.Solver(lambda x: None, lambda key, state, x_t, x0, step: (state, 2 * x0))
    own = {"guide": diffusion.edit_guide(lambda x0, step: sample / 2), "solver": doubling}
    poses = jax.jit(lambda: rog.sample_poses(KEY, shipped, asked, guidance="none", **own))()
    wanted = jax.jit(rog.decode_sample)(shipped, sample, asked)
    np.testing.assert_allclose(poses.root, wanted.root, atol=1e-5)


@pytest.mark.slow
def test_the_students_last_step_is_guided_alike_inside_the_loop_and_after_it(shipped, asked):
    def root(guidance, guide=None):
        options = {"guidance": guidance, "steps": 4, "guide": guide}
        return jax.jit(lambda model: rog.sample_poses(KEY, model, asked, **options).root)(shipped)

    after = root("paper")
    assert (
        abs(after - root("paper", lambda same: same)).max() < 1e-3 < abs(after - root("none")).max()
    )


@pytest.mark.slow
def test_strength_and_text_scale_can_be_mapped_over(shipped, asked):
    def end(strength, text_scale):
        options = {"energy": leftward, "strength": strength, "text_scale": text_scale}
        return rog.sample_poses(KEY, shipped, asked, guidance="none", **options).object_position

    scale = shipped.generator.config.diffusion.text_scale
    inputs = jnp.array([[-50, 0, 50, 0], [scale, scale, scale, 0]], jnp.float32)
    right, plain, left, untold = jax.jit(jax.vmap(end))(*inputs)
    assert right[1, -1] + 0.2 < plain[1, -1] < left[1, -1] - 0.2
    alone = jax.jit(lambda: rog.sample_poses(KEY, shipped, asked, guidance="none"))()
    np.testing.assert_allclose(plain, alone.object_position, atol=1e-3)
    assert np.abs(untold - plain).max() > 0.1


@pytest.mark.slow
def test_the_clean_up_obeys_an_energy_too(shipped, crate):
    """The guide hands both runs the same sample, so that only the clean-up can differ."""
    request = rog.encode_request(shipped, LIFT, crate)
    drawn = jax.jit(lambda: rog.sample_poses(KEY, shipped, request, guidance="none"))()
    fixed = rog.encode_sample(shipped, drawn, request)

    def tall(frames):
        return jnp.mean(jnp.maximum(frames.joints[:, 15, 2] - 1.2, 0) ** 2, where=frames.mask)

    @jax.jit
    def highest_head(strength):
        guide = diffusion.edit_guide(lambda x0, step: fixed)
        own = {"energy": tall, "strength": strength, "guide": guide}
        poses = rog.sample_poses(KEY, shipped, request, steps=2, **own)
        return rog.keyframes_of(shipped, poses, request).joints[:, 15, 2].max()

    assert highest_head(1e4) < 1.25 < 1.35 < highest_head(0.0)


def slopes(f, point, direction):
    """Along a direction: by finite differences, forward mode and reverse mode."""

    def along(t):
        return f(jax.tree.map(lambda x, d: x + t * d, point, direction))

    @jax.jit
    def three():
        low, high = jax.vmap(along)(jnp.array([-1e-2, 1e-2]))
        return (high - low) / 2e-2, jax.jacfwd(along)(0.0), jax.grad(along)(0.0)

    return three()


def random_like(tree, seed, scale=1.0):
    rng = np.random.default_rng(seed)
    return jax.tree.map(lambda x: scale * rng.normal(size=np.shape(x)).astype(np.float32), tree)


BLANK = rog.Poses(*(np.zeros((*rows, 2)) for rows in ((3,), (4,), (3, 21), (3,), (4,))))
JOINTS, WEIGHTS, POINTS = np.zeros((3, 24, 2)), np.zeros(2), np.zeros((3, 24))
FUNCTIONS = {
    "kinematics": (lambda poses, offsets: kinematics(poses, offsets / 5)[0], (BLANK, POINTS)),
    "to_world": (rog.Poses.to_world, (BLANK, JOINTS)),
    "to_object": (rog.Poses.to_object, (BLANK, JOINTS)),
    "field": (rog.interactive_distance_field, (JOINTS, JOINTS)),
    "loss": (lambda a, b, k, w: rog.idf_loss(a, b, k, w**2), (JOINTS, JOINTS, POINTS, WEIGHTS)),
    "squared loss": (
        lambda a, b, k, w: rog.idf_loss(a, b, k, w**2, squared=True),
        (JOINTS, JOINTS, POINTS, WEIGHTS),
    ),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_both_modes_agree_with_finite_differences_in_every_argument(name):
    f, shapes = FUNCTIONS[name]
    probe = random_like(jax.eval_shape(f, *shapes), 2)
    point, direction = random_like(shapes, 0), random_like(shapes, 1, 0.3)
    numerical, *exact = slopes(lambda inputs: (f(*inputs) * probe).sum(), point, direction)
    assert abs(numerical) > 0.01
    np.testing.assert_allclose(exact, numerical, rtol=0.01)


@pytest.mark.slow
def test_the_denoiser_and_the_decoder_differentiate_in_both_modes(shipped, asked, sample):
    step = jax.tree.map(lambda x: x[-5], shipped.generator.config.diffusion.sampling_steps())

    def height(x_t):
        poses = rog.decode_sample(shipped, rog.denoiser(shipped, asked)(KEY, x_t, step), asked)
        return rog.keyframes_of(shipped, poses, asked).joints[..., 2].sum()

    numerical, *exact = slopes(height, sample, jnp.ones_like(sample))
    assert abs(numerical) > 1
    np.testing.assert_allclose(exact, numerical, rtol=0.02)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_numpy_constants_can_be_mapped_over_inside_jit(name):
    f, shapes = FUNCTIONS[name]
    pair = jax.tree.map(lambda x: np.stack([x, x]), random_like(shapes, 0))
    found = jax.make_jaxpr(lambda: jax.vmap(f)(*pair))().out_avals[0]
    assert found.shape == (2, *jax.eval_shape(f, *shapes).shape)


def test_no_number_of_the_statistics_is_static(shipped):
    statistics = shipped.generator.statistics
    doubled = jax.tree.map(lambda leaf: 2 * leaf, statistics)
    assert jax.tree.structure(doubled) == jax.tree.structure(statistics)
    np.testing.assert_allclose(doubled.anatomy.rest, 2 * statistics.anatomy.rest)


class Memory(nn.Module):
    """It can learn one clip by heart."""

    rows: int = 103

    @nn.compact
    def __call__(self, x_t, level, prompt):
        return self.param("clip", nn.initializers.zeros, (self.rows, x_t.shape[-1]))


@pytest.mark.slow
def test_own_network_learns_own_motion_through_fit(shipped, crate, tmp_path):
    (motion,) = rog.animate(LIFT, crate, model=shipped)
    settings = ["train.steps=400", "train.learning_rate=0.03", "train.decay_share=0.8"]
    settings += ["train.batch_size=2"]
    config, statistics = (
        training.with_settings(rog.Config(), settings),
        shipped.generator.statistics,
    )
    batch = jax.tree.map(lambda x: np.stack([x, x]), rog.make_example(motion, config, statistics))
    task = rog.make_task(config, statistics, network=Memory())
    state = training.fit(task, lambda step: batch, config.train, tmp_path)
    mine = shipped._replace(generator=rog.Network(state.params, config, statistics, Memory()))
    (new,) = rog.animate(LIFT, crate, model=mine, guidance="none")
    assert np.linalg.norm(new.joints - motion.joints, axis=-1).mean() < 0.05


def test_a_setting_of_the_built_in_network_warns_when_it_is_not_used(shipped):
    config = training.with_settings(rog.Config(), ["model.layers=9"])
    with pytest.warns(UserWarning, match=r"model\.layers"):
        rog.make_task(config, shipped.generator.statistics, network=Memory())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rog/smoke", "rog/relation-smoke", "rog/evaluator-smoke"])
def test_precision_and_remat_reach_each_network(shipped, name):
    def traced(*settings):
        config = config_of(name, *settings)
        task = rog.make_task(config, shipped.generator.statistics)
        batch = jax.tree.map(lambda x: jnp.zeros((2, *x.shape), x.dtype), task.batch_spec)
        return str(jax.make_jaxpr(task.loss)(jax.eval_shape(task.init, KEY), KEY, batch, 0))

    plain, changed = traced(), traced("train.matmuls=bfloat16", "train.remat=true")
    assert all(word in changed and word not in plain for word in ("bf16", "remat"))


@pytest.mark.parametrize("name", ["rog/paper", "rog/relation-paper"])
def test_the_papers_networks_have_no_skip(shipped, name):
    def layers(*settings):
        task = rog.make_task(config_of(name, *settings), shipped.generator.statistics)
        return set(jax.eval_shape(task.init, KEY))

    assert layers("model.band_skip=true") - layers() == {"kept"}


SHARDED = """
import jax, numpy as np
from jaxgen import rog
from jaxgen.parallel import training_mesh
from jaxgen.training.program import Program
from tests.rog.test_parts import config_of, random_like
statistics, found = rog.load_model().generator.statistics, []
for way, devices in (("none", 1), ("none", 4), ("frames", 4), ("clips", 1)):
    config = config_of("rog/smoke", f"loss.shard_idf={way}")
    task = rog.make_task(config, statistics)
    batch = random_like(jax.tree.map(lambda x: np.zeros((4, *x.shape)), task.batch_spec), 0)
    batch = batch._replace(prompt=batch.prompt._replace(keyframes=np.int32([41, 50, 70, 101])))
    program = Program(task, config.train, training_mesh(1, jax.devices()[:devices]))
    text = str(program.trace(4).jaxpr)
    assert ("shard_map" in text) == (way != "none" or devices > 1)
    assert ("None, None, ('slice'" in text) == (way == "frames")
    metrics = program.step(program.init(), batch)[1]
    found.append([metrics["idf"], metrics["gradient_norm"]])
np.testing.assert_allclose(found[1:], found[:1] * 3, rtol=1e-4)
"""


@pytest.mark.slow
def test_a_config_reaches_the_sharded_idf_loss_which_changes_no_result():
    run_python("-c", SHARDED, cwd=ROOT, JAX_NUM_CPU_DEVICES="4")


def sampling(**options):
    return lambda m, r: rog.sample_poses(KEY, m, r, steps=2, guidance="none", **options)


def with_wrong_network(model, request):
    generator = model.generator
    params = rog.make_task(rog.Config(), generator.statistics, network=Memory(5)).init(KEY)
    wrong = dataclasses.replace(generator, params=params, own_network=Memory(5))
    return sampling()(model._replace(generator=wrong), request)


TIME_FIRST = np.zeros((30, 24, 3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (sampling(energy=lambda frames: frames.joints[0]), "energy must return a scalar"),
        (sampling(energy=leftward, strength=np.ones(2)), r"strength must have shape \(\)"),
        (sampling(text_scale=np.ones(2)), r"text_scale must have shape \(\)"),
        (sampling(solver="ddim"), "solver must be a Solver"),
        (lambda m, r: rog.sample_poses(0, m, r, guidance="none"), "key must be one jax"),
        (lambda m, r: rog.animate(LIFT, None, model=m, seed=KEY), "seed .* not a JAX key"),
        (lambda m, r: rog.denoiser(m, LIFT), "request must be a Request, not str"),
        (lambda m, r: rog.decode_sample(m, jnp.ones((3, 4)), r), r"sample must .* \(103, 101\)"),
        (lambda m, r: rog.keyframes_of(m, BLANK._replace(root=JOINTS), r), r"poses\.root must"),
        (lambda m, r: rog.interactive_distance_field(TIME_FIRST, JOINTS), r"joints must .* \(3, "),
        (lambda m, r: rog.idf_loss(JOINTS, JOINTS[:, :22], POINTS, WEIGHTS), "truth must have"),
        (lambda m, r: BLANK.to_world(TIME_FIRST), "points must have shape"),
        (lambda m, r: rog.encode_request(m, LIFT, "a.stl"), "prop must be a Prop, not str"),
        (lambda m, r: rog.write_glb("a.glb", []), "motion must be a Motion, not list"),
        (with_wrong_network, "the network's output must have shape"),
    ],
)
def test_bad_input_names_the_argument(shipped, asked, call, message):
    with pytest.raises(InputError, match=message):
        jax.eval_shape(lambda: call(shipped, asked))


def test_the_idf_loss_takes_any_count_of_joints():
    joints, truth, points = random_like((JOINTS[:, :22], JOINTS[:, :22], POINTS), 0)
    a, b = (
        np.linalg.norm(x[:, :, None] - points[:, None, :, None], axis=0) for x in (joints, truth)
    )
    found = jax.jit(rog.idf_loss)(joints, truth, points, np.full(2, 0.5))
    assert found == pytest.approx(np.mean((a - b) ** 2), rel=1e-4)
