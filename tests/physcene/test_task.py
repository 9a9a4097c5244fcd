import dataclasses

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen.diffusion.schedules import posterior, step_at
from jaxgen.geometry import signed_distance
from jaxgen.geometry.vectors import dot
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from jaxgen.physcene import decode_layout, furnish, parse_plan
from jaxgen.physcene.config import Config
from jaxgen.physcene.datasets.examples import Examples
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.paper.energies import paper_energy
from jaxgen.physcene.paper.guide import guided_target
from jaxgen.physcene.task import Example, make_task, reflected
from tests.support import L_SHAPE, ROOM, arrays_of, moved_plan, scene_of, thing

BED = thing("bed_0", 1.1, 3, 2, 1.4)
SCENE = scene_of(
    BED, thing("chair_0", 2, 2.5, 0.5, 0.5, yaw=1, height=0.9), outline=L_SHAPE, windows=[]
)


def test_a_scene_survives_the_models_arrays_far_from_the_origin(model):
    plan = parse_plan(moved_plan(ROOM, 0.5, (4e5, 5e6)))
    bed = dataclasses.replace(BED, position=(4e5 + 1, 5e6 + 3, 0.4), yaw=2.0)
    layout, floor = arrays_of(dataclasses.replace(SCENE, plan=plan, objects=(bed,)), model)
    again = model.codec.decode(model.codec.encode(layout, floor), floor)
    (item,) = decode_layout(model, again, plan).objects
    np.testing.assert_allclose(
        (*item.position, *item.size, item.yaw), (*bed.position, *bed.size, 2), atol=2e-4, rtol=0
    )


def test_all_eight_symmetries_keep_the_room_and_its_furniture_together(model):
    def invariants(example):
        walls, boxes = example.floor.walls, example.layout.boxes
        inward = dot(boxes.xy[0] - walls.start, walls.normal) * walls.mask
        corner = abs(walls.start).max(axis=0) - example.floor.half_size
        return signed_distance(walls, boxes.xy + 0.3 * boxes.front), inward, corner

    example = Example(*arrays_of(SCENE, model)[::-1])
    images = [reflected(example, jnp.array(flips, bool)) for flips in np.ndindex(2, 2, 2)]
    assert len({tuple(image.layout.boxes.xy[0].tolist()) for image in images}) == 8
    for image in images:
        chex.assert_trees_all_close(invariants(image), invariants(example), atol=1e-5)


@pytest.mark.slow
def test_the_guided_target_is_the_papers_noise_minus_lambda_sigma_g(model):
    loss = dataclasses.replace(model.config.loss, guided=0.5)
    terms = dataclasses.replace(model.config.paper_guidance, walls=0, reach=0, below_ratio=1.0)
    config = dataclasses.replace(model.config, loss=loss, paper_guidance=terms)
    model = dataclasses.replace(model, config=config)
    layout, floor = arrays_of(scene_of(BED, thing("dining_table_0", 1.8, 2.6)), model)
    clean, step = model.codec.encode(layout, floor), step_at(model.config.diffusion.levels(), 60)
    noise = jax.random.normal(jax.random.key(0), clean.shape)
    noisy = step.now.alpha * clean + step.now.sigma * noise

    def phi(x):
        estimate = model.codec.decode(model.denoiser(floor)(None, x, step), floor)
        return -paper_energy(estimate, floor, model.config.paper_guidance)

    shift = 0.5 * posterior(step).variance * jax.jit(jax.grad(phi))(noisy)
    target = jax.jit(guided_target)(model, clean, noisy, step, floor)
    assert abs(shift).max() > 1e-3
    np.testing.assert_allclose(
        (noisy - step.now.alpha * target) / step.now.sigma, noise - shift, atol=1e-4
    )


def test_the_paper_config_has_the_authors_size(model):
    task = make_task(parse(Config, read_config("physcene/paper")), model.catalogue)
    shapes = jax.eval_shape(task.init, jax.random.key(0))
    assert sum(leaf.size for leaf in jax.tree.leaves(shapes)) == pytest.approx(94e6, rel=0.1)


@pytest.mark.slow
def test_a_narrow_paper_config_has_gradients_and_samples_shape_codes(model):
    narrow = ["model.width=12", "model.layers=1", "model.pair_width=4", "paper_guidance.grid=16"]
    config = parse(Config, read_config("physcene/paper", narrow))
    task, key = make_task(config, model.catalogue), jax.random.key(0)
    example = Examples([SCENE], model.catalogue, config, variants=0)[0]
    batch, params = jax.tree.map(lambda x: np.stack([x] * 4), example), jax.jit(task.init)(key)
    gradient, _ = jax.jit(jax.grad(task.loss, has_aux=True))(params, key, batch, 0)
    chex.assert_tree_all_finite(gradient)
    assert abs(gradient["out"]["kernel"]).max() > 0
    (scene,) = furnish(
        SCENE.plan, model=Model(params, config, model.catalogue), guidance="none", steps=3
    )
    assert {len(item.shape_code) for item in scene.objects} == {32}
