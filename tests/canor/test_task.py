"""What a config's switches do to the training loss."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.extend.core.primitives import remat_p

from jaxgen import InputError, canor
from jaxgen.parallel.ahead.costs import equations
from tests.canor.test_model import config_of
from tests.support import ROOT, run_python


def task_of(*settings):
    config = config_of("smoke", *settings)
    anchors = np.random.default_rng(0).uniform(-0.4, 0.4, (config.encoder.blobs, 3))
    return canor.make_task(config, canor.Statistics(anchors, "random"))


def random_like(shapes, *lead, spread=0.3):
    """Unlike a new model's weights, none is zero, so every input has an effect."""
    rng = np.random.default_rng(1)

    def draw(leaf):
        values = rng.normal(0, spread, (*lead, *leaf.shape))
        return values > 0 if leaf.dtype == bool else values.astype(np.float32)

    return jax.tree.map(draw, shapes)


def arguments_of(task, size=2):
    params = random_like(jax.eval_shape(task.init, jax.random.key(0)))
    return params, jax.random.key(0), random_like(task.batch_spec, size), jnp.int32(0)


def traced(*settings):
    task = task_of(*settings)
    arguments = arguments_of(task)
    return arguments[0], list(equations(jax.make_jaxpr(task.loss)(*arguments).jaxpr))


@pytest.mark.slow
def test_bfloat16_reaches_every_dense_layer_and_remat_every_stack():
    def counts(every):
        products = [e for e in every if e.primitive.name == "dot_general"]
        halved = sum(e.invars[0].aval.dtype == jnp.bfloat16 for e in products)
        return halved, sum(e.primitive is remat_p for e in every)

    (params, plain), (same, changed) = (
        traced(),
        traced("train.matmuls=bfloat16", "train.remat=true"),
    )
    assert jax.tree.map(np.shape, params) == jax.tree.map(np.shape, same)
    kernels = sum(path[-1].key == "kernel" for path, _ in jax.tree.leaves_with_path(params))
    # Three layers run twice: on the context (key and value), and on the queries' blobs (place).
    assert counts(plain)[0] == 0 and counts(changed)[0] == kernels + 3
    assert counts(changed)[1] == counts(plain)[1] + 3  # Point layers, rounds and blocks.


@pytest.mark.slow
def test_the_papers_loss_is_its_two_terms_and_reads_no_normal():
    paper = config_of("paper")
    assert not (paper.data.mirror or paper.data.stretch or any(paper.data.turn))
    keys = "skinning", "agreement", "mixture", "usage", "facing", "voxel"
    task = task_of(
        *(f"loss.{key}={getattr(paper.loss, key)}" for key in keys),
        f"encoder.rounds={paper.encoder.rounds}",
        f"encoder.normals={str(paper.encoder.normals).lower()}",
        f"decoder.carried={paper.decoder.carried}",
    )
    params, key, batch, step = arguments_of(task)
    loss = jax.jit(task.loss)
    total, terms = loss(params, key, batch, step)
    assert total == pytest.approx(terms["occupancy"] + 0.1 * terms["voxel"])
    assert "facing" not in terms

    def changed(field):
        clouds = {name: getattr(batch, name) for name in ("frames", "surface")}
        clouds = {name: c._replace(**{field: -getattr(c, field)}) for name, c in clouds.items()}
        return loss(params, key, batch._replace(**clouds), step)[0]

    assert changed("normals") == total != changed("points")


@pytest.mark.slow
def test_sharded_voxels_give_the_same_loss_and_gradient_on_a_mesh():
    script = """
import jax, numpy as np, pytest
from jaxgen import InputError
from jaxgen.parallel import training_mesh
from jaxgen.parallel.mesh import by_batch
from jaxgen.training import TrainConfig
from jaxgen.training.program import _as_configured
from tests.canor.test_task import arguments_of, task_of
one, four = training_mesh(1, jax.devices()[:1]), training_mesh(2)

def traced(mesh, *settings):
    task = _as_configured(task_of("encoder.rounds=0", *settings), TrainConfig(), mesh)
    params, key, batch, step = arguments_of(task, 4)
    batch = jax.device_put(batch, by_batch(mesh))
    gradient = jax.jit(jax.value_and_grad(lambda *x: task.loss(*x)[0]))
    return gradient.trace(params, key, batch, step), (params, key, batch, step)

results = []
for mesh, sharded in ((one, "false"), (four, "false"), (four, "true")):
    program, arguments = traced(mesh, f"loss.sharded_voxels={sharded}")
    print("shard_map" in (text := str(program.jaxpr)), "('slice', 'data'), 'fsdp'" in text)
    results.append(jax.device_get(program.lower().compile()(*arguments)))
    close = lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-4)
    jax.tree.map(close, results[-1], results[0])
assert np.abs(results[1][1]["decoder"]["slopes"]).max() > 1e-3
with pytest.raises(InputError, match="train.fsdp to divide"):
    traced(four, "loss.sharded_voxels=true", "decoder.grid=3", "decoder.patch=1")
"""
    found = run_python("-c", script, cwd=ROOT, JAX_NUM_CPU_DEVICES="4").splitlines()
    assert found == ["False False", "True False", "True True"]


@pytest.mark.slow
def test_the_rounds_have_a_gradient_on_several_devices():
    task = task_of("encoder.rounds=1")
    params, *others = arguments_of(task)
    mesh = jax.sharding.AbstractMesh((2,), ("data",), (jax.sharding.AxisType.Auto,))

    def loss(params):
        params = jax.lax.with_sharding_constraint(params, jax.NamedSharding(mesh, jax.P()))
        with jax.sharding.use_abstract_mesh(mesh):
            return task.loss(params, *others)[0]

    assert "shard_map" in str(jax.make_jaxpr(jax.grad(loss))(params))


def test_anchors_of_the_wrong_shape_and_a_seed_for_the_key_are_named():
    task = canor.make_task(config_of("smoke"), canor.Statistics(np.zeros((5, 3)), "few"))
    with pytest.raises(InputError, match=r"anchors must have shape \(blobs=6, 3\), not \(5, 3\)"):
        task.init(jax.random.key(0))
    with pytest.raises(InputError, match=r"key must be one jax\.random\.key"):
        task_of().init(0)


def test_a_models_anchors_are_a_leaf_and_not_part_of_its_structure():
    model = canor.load_model()
    zeroed = jax.tree.map(np.zeros_like, model)
    assert jax.tree.structure(zeroed) == jax.tree.structure(model)
    assert zeroed.statistics.anchors.shape == (24, 3) and not zeroed.encoder.anchors.any()
