import dataclasses

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen import InputError, canor
from jaxgen.canor.config import Config, LossConfig
from jaxgen.canor.model.trained import Statistics, init_model
from jaxgen.canor.pipeline.estimate import clouds_of
from jaxgen.canor.store import NAMES, save_model
from jaxgen.canor.task import make_task, near_share
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from tests.canor.shipped import dog_rig, quadruped
from tests.support import ROOT

CONFIGS = sorted(path.stem for path in (ROOT / "configs" / "canor").glob("*.toml"))


def config_of(name, *settings):
    return parse(Config, read_config(f"canor/{name}", settings))


@pytest.mark.parametrize("name", CONFIGS)
def test_every_config_parses(name):
    assert config_of(name).task == "canor"


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments", [["paper"], ["ablation", "encoder.isotropic=true", "decoder.conditioned=false"]]
)
def test_a_loss_traces_to_one_number(arguments):
    config = config_of(*arguments)
    task = make_task(config, Statistics(((0.0, 0.0, 0.0),) * config.encoder.blobs, "none"))
    batch = jax.tree.map(lambda x: jax.ShapeDtypeStruct((2, *x.shape), x.dtype), task.batch_spec)
    key = jax.random.key(0)
    loss, terms = jax.eval_shape(
        task.loss, jax.eval_shape(task.init, key), key, batch, jnp.int32(0)
    )
    assert loss.shape == () and {"occupancy", "voxel"} <= terms.keys()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("encoder.blobs=2", "blobs must be between"),
        ("decoder.patch=3", "multiple of patch"),
        ("loss.ramp=[0.5, 0.1]", "ramp must rise"),
        ("data.frames=1", "frames must be between"),
        ("encoder.blob=8", "did you mean 'blobs'"),
    ],
)
def test_a_bad_setting_is_named(setting, cause):
    with pytest.raises(InputError, match=cause):
        config_of("smoke", setting)


def test_near_queries_ramp_from_none_to_their_share():
    config = LossConfig(near_share=0.8, ramp=(0.4, 0.6))
    shares = near_share(config, jnp.array([0, 0.4, 0.5, 0.6, 1]))
    np.testing.assert_allclose(shares, [0, 0, 0.4, 0.8, 0.8], atol=1e-6)


@pytest.fixture(scope="module")
def encoded():
    """A cloud of the dog and the same shuffled, and their encodings."""
    rig = dog_rig()
    cloud = jax.tree.map(lambda x: x[0], clouds_of(rig.surface[0], rig.frame, 1, 384))
    order = np.random.default_rng(0).permutation(384)
    clouds = jax.tree.map(lambda x: np.stack([x, x[order]]), cloud)
    return cloud, jax.jit(jax.vmap(canor.encode, (None, 0)))(quadruped(), clouds)


def test_blobs_are_proper_and_ignore_the_points_order(encoded):
    _, found = encoded
    rotation, (scale, opacity, _) = np.asarray(found.pose.rotation), found.identity
    np.testing.assert_allclose(rotation @ rotation.mT, np.tile(np.eye(3), (2, 24, 1, 1)), atol=1e-4)
    assert (np.linalg.det(rotation) > 0).all() and (scale > 0).all()
    assert ((opacity > 0) & (opacity <= 1)).all()
    first, second = (jax.tree.map(lambda x, i=i: x[i], found[:2]) for i in range(2))
    chex.assert_trees_all_close(first, second, atol=2e-3)


def test_occupancy_vmaps_over_poses_and_moves_with_a_blob(encoded):
    cloud, found = encoded
    source = jax.tree.map(lambda x: x[0], found)
    head, shift = int(source.pose.position[:, 2].argmax()), np.array([0.3, 0, 0], np.float32)
    moved = source.pose._replace(position=source.pose.position.at[head].add(shift))
    poses = jax.tree.map(lambda *x: jnp.stack(x), source.pose, moved)
    queries = source.pose.position[head] + np.array([0 * shift, shift, -shift])
    decode = jax.jit(jax.vmap(canor.decode, (None, None, None, 0, None)))
    solid = np.asarray(decode(quadruped(), source, cloud, poses, queries)) > 0
    assert solid[0].tolist() == [True, False, False] and solid[1, 1:].tolist() == [True, False]


@pytest.mark.parametrize("name", NAMES)
def test_shipped_weights_have_the_shapes_of_their_config(name):
    """`load_model` takes that on trust, and checks other models against them."""
    model = canor.load_model(name)
    new = jax.eval_shape(lambda: init_model(jax.random.key(0), model.config, model.statistics))
    chex.assert_trees_all_equal_shapes(model.params, new.params)


def test_weights_that_do_not_fit_a_shipped_config_are_refused(tmp_path):
    params = quadruped().params | {"compass": {"score": {"bias": np.zeros(2)}}}
    save_model(tmp_path, dataclasses.replace(quadruped(), params=params))
    with pytest.raises(InputError, match="does not fit the config"):
        canor.load_model(tmp_path)


def test_an_unknown_model_names_the_shipped_ones():
    with pytest.raises(InputError, match="did you mean 'quadruped'"):
        canor.load_model("quadrupeds")
