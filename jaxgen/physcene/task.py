"""What the trainer minimises."""

import dataclasses
import functools
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, ArrayLike, Bool, PRNGKeyArray

from jaxgen.diffusion import Step, add_noise, draw_step, squared_error
from jaxgen.geometry import Boxes, Segments
from jaxgen.nn.conditioned import conditioned
from jaxgen.parallel.shards import map_where, per_device
from jaxgen.physcene.config import Config
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.codec import EXTENTS, FRONT, Rows
from jaxgen.physcene.model.jolts import jolted
from jaxgen.physcene.model.layout import Floor, Layout, without_plan
from jaxgen.physcene.model.network import Estimate
from jaxgen.physcene.model.trained import Model, clean_of, floor_spec, init_model
from jaxgen.physcene.paper.guide import guided_target, is_guided
from jaxgen.physcene.refine.intrusion import crowding, gaps, intrusions
from jaxgen.training.distil import Lesson, distillation_task
from jaxgen.training.step import Metrics, Task
from jaxgen.training.unused import warn_of_built_in

_BUILT_IN_ONLY = (
    "model.width", "model.layers", "model.heads", "model.expansion", "model.pair_width",
    "model.code_hidden", "model.contacts", "loss.shape_weight", "loss.class_weight",
    "loss.intrusion_weight", "loss.clearance_weight", "loss.contact_weight",
)  # fmt: skip
_CONTACT = 0.07  # Metres between two pieces that belong together.
_JOLTED = 0.4  # The noise ratio above which a jolt would be lost in the noise.


class Example(NamedTuple):
    """One furnished room. `make_example` makes it of a scene."""

    floor: Floor
    layout: Layout


def reflected(example: Example, flips: Bool[Array, " 3"]) -> Example:
    """One of a square's eight symmetries. `flips`: negate x, negate y, then exchange them."""

    def exchange(xy: Array) -> Array:
        return jnp.where(flips[2], xy[..., ::-1], xy)

    def move(xy: Array) -> Array:
        return exchange(jnp.where(flips[:2], -xy, xy))

    def edges(part: Segments) -> Segments:
        mirrored = flips.sum() % 2 == 1  # The inside would then be on the right.
        start, end = move(part.start), move(part.end)
        return Segments(jnp.where(mirrored, end, start), jnp.where(mirrored, start, end), part.mask)

    floor, boxes = example.floor, example.layout.boxes
    parts = floor.walls, floor.doors, floor.windows, floor.sketch
    walls, doors, windows, sketch = map(edges, parts)
    half_size = exchange(floor.half_size)
    floor = Floor(floor.room, half_size, walls, doors, windows, sketch, floor.traits)
    boxes = Boxes(boxes.position.at[:, :2].set(move(boxes.xy)), boxes.size, move(boxes.front))
    return Example(floor, example.layout._replace(boxes=boxes))


def _charges(model: Model, geometry: Array, truth: Layout, floor: Floor) -> Metrics:
    """The mean metres of each fault that has a weight, with the true pieces at the estimate.

    Only the gaps of pieces in contact may change a size, or every box would shrink.
    """
    classes, weights = jax.nn.one_hot(truth.category, model.codec.classes - 1), model.config.loss
    boxes, found = model.codec.boxes(geometry, classes, floor), {}
    rigid = truth._replace(boxes=boxes._replace(size=jax.lax.stop_gradient(boxes.size)))
    close: ArrayLike = False
    if weights.contact_weight:  # As intrusions, their errors would all be pushed to the wide side.
        true_gaps = gaps(truth)
        close = true_gaps < _CONTACT
        errors = jnp.abs(gaps(truth._replace(boxes=boxes)) - true_gaps)
        found["contact"] = (close * errors).sum(axis=1).mean() / 2
    if weights.intrusion_weight:
        found["intrusion"] = intrusions(rigid, floor, model.catalogue, close).mean()
    if weights.clearance_weight:
        found["clearance"] = crowding(rigid, floor, model.catalogue).mean()
    return found


class Chances(NamedTuple):
    """All that is random in one example's loss."""

    flips: Bool[Array, " 3"]
    drops_plan: Bool[Array, ""]
    step: Step
    noise_key: PRNGKeyArray


def draw_chances(key: PRNGKeyArray, model: Model) -> Chances:
    config, noise = model.config, model.config.diffusion
    flip_key, drop_key, step_key, noise_key = jax.random.split(key, 4)
    log_ratio = (noise.log_ratio_mean, noise.log_ratio_deviation)
    flips = jax.random.bernoulli(flip_key, shape=(3,))
    if config.data.ordered:  # A mirror would reverse the order along a wall.
        flips = flips.at[2].set(flips[0] ^ flips[1])
    drop = jax.random.bernoulli(drop_key, config.loss.plan_dropout)
    ratio = log_ratio if noise.spacing == "log" else None
    return Chances(flips, drop, draw_step(step_key, noise.levels(), log_ratio=ratio), noise_key)


class _Noised(NamedTuple):
    clean: Rows
    noisy: Rows
    step: Step
    floor: Floor
    layout: Layout
    weight: ArrayLike = 1.0  # Of its error in geometry, which a jolt enlarges.


def _noised(model: Model, key: PRNGKeyArray, example: Example) -> _Noised:
    flips, drops_plan, step, noise_key = draw_chances(key, model)
    floor, layout = reflected(example, flips)
    floor = without_plan(floor, drops_plan, model.catalogue.half_size)
    clean = model.codec.encode(layout, floor)
    if not model.config.loss.jolt:
        return _Noised(clean, add_noise(noise_key, clean, step.now), step, floor, layout)
    noise_key, choice_key, jolt_key = jax.random.split(noise_key, 3)
    rows, deviation = jolted(jolt_key, model.codec, clean, layout, floor)
    chosen = jax.random.bernoulli(choice_key, model.config.loss.jolt) & (step.now.ratio < _JOLTED)
    noisy = add_noise(noise_key, jnp.where(chosen, rows, clean), step.now)
    weight = 1 / (1 + chosen * (deviation / step.now.ratio) ** 2 / 2)
    return _Noised(clean, noisy, step, floor, layout, weight)


def _example_loss(model: Model, example: _Noised, target: Rows) -> Metrics:
    """The denoising loss of one room, and its parts."""
    config, noise = model.config, model.config.diffusion
    clean, noisy, step, floor, layout, weight = example
    estimate = conditioned(model.network, model.params, floor)(noisy, step.now)

    split = model.codec.geometry_width
    if config.model.output == "plain" or not isinstance(estimate, Estimate):
        estimate = clean_of(model, estimate, noisy, step.now)
        error = weight * squared_error(estimate, target, step.now, predicts=noise.predicts)
        return {"loss": error.mean(), "pose": error[:, : FRONT.stop].mean()}
    error = squared_error(estimate.geometry, target[:, :split], step.now, predicts=noise.predicts)
    error *= weight * layout.present[:, None]
    labels = clean[:, split:].argmax(-1)
    classes = optax.softmax_cross_entropy_with_integer_labels(estimate.logits, labels).mean()
    pose, shape = error[:, : FRONT.stop].mean(), error[:, EXTENTS].mean()
    loss = pose + config.loss.shape_weight * shape + config.loss.class_weight * classes
    parts = {"loss": loss, "pose": pose, "shape": shape, "classes": classes}
    if config.model.code_width:
        # As an error in x0, or the faintest noise would swamp the choice between styles.
        miss = (estimate.geometry - target[:, :split])[:, EXTENTS.stop :]
        parts["code"] = (layout.present[:, None] * miss**2).mean()
        parts["loss"] += config.loss.shape_weight * parts["code"]
    for name, metres in _charges(model, estimate.geometry, layout, floor).items():
        parts[name] = step.now.alpha**2 * metres
        parts["loss"] += getattr(config.loss, f"{name}_weight") * parts[name]
    return parts


def _losses(model: Model, keys: PRNGKeyArray, batch: Example) -> Metrics:
    noised = jax.vmap(functools.partial(_noised, model))(keys, batch)
    targets = noised.clean
    if model.config.loss.guided:  # The paper's config guides 27 levels in 1000.
        fixed = dataclasses.replace(model, params=jax.lax.stop_gradient(model.params))
        target = functools.partial(guided_target, fixed)
        targets = map_where(is_guided(model, noised.step), target, noised[:4], targets)
    return jax.vmap(functools.partial(_example_loss, model))(noised, targets)


def distilled(task: Task, config: Config, catalogue: Catalogue) -> Task:
    """Distil the network of a `make_task`. Rooms are reflected, or lose their plan, as there."""
    model = Model(None, config, catalogue)
    model = dataclasses.replace(
        model, own_network=model.network.clone(**config.train.module_fields())
    )

    def lesson(key: PRNGKeyArray, example: Example) -> Lesson:
        clean, _, _, floor, *_ = _noised(model, key, example)
        return Lesson(
            clean, lambda params: dataclasses.replace(model, params=params).denoiser(floor)
        )

    return distillation_task(task, lesson, config.distil)


def make_task(config: Config, catalogue: Catalogue, *, network: nn.Module | None = None) -> Task:
    """PhyScene's training task, over batches of `Example`.

    `network(x_t, level, floor)` replaces ours. It returns an array like x_t, of what
    `config.diffusion.predicts` names, and is trained by the paper's squared error.
    """
    if network is not None:
        warn_of_built_in(config, _BUILT_IN_ONLY)
    built_in = Model(None, config, catalogue).network.clone(**config.train.module_fields())

    def loss(params: Any, key: PRNGKeyArray, batch: Example, step: Array) -> tuple[Array, Metrics]:
        model = Model(params, config, catalogue, own_network=network or built_in)
        keys = jax.random.split(key, len(batch.floor.room))
        each = per_device(functools.partial(_losses, model))(keys, batch)
        metrics = {name: values.mean() for name, values in each.items()}
        return metrics.pop("loss"), metrics

    def spec(*shape: int, dtype: type = np.float32) -> Any:
        return jax.ShapeDtypeStruct((config.model.slots, *shape), dtype)

    boxes = Boxes(spec(3), spec(3), spec(2))
    layout = Layout(boxes, spec(dtype=np.int32), spec(config.model.code_width), spec(dtype=bool))
    example = Example(floor_spec(config.data.segments), layout)
    return Task(lambda key: init_model(key, config, catalogue, network).params, loss, example)
