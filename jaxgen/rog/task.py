"""What the trainer minimises, for each of the three networks."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, PRNGKeyArray

from jaxgen.diffusion import Level, draw_step
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import Joints
from jaxgen.rog.config import Config
from jaxgen.rog.model.channels import CHANNELS, Frames, decode
from jaxgen.rog.model.networks import Prompt
from jaxgen.rog.model.trained import Network, Statistics, idf_of, init_network
from jaxgen.rog.paper.idf import idf_loss
from jaxgen.training.step import Metrics, Task

_TEMPERATURE = 0.15
_JOINT_NOISE = 0.015  # Metres, so that the evaluator doesn't lean on one body's proportions.


class Example(NamedTuple):
    """`frames` are padded by repeating the last."""

    frames: Frames
    prompt: Prompt


def _mean_square(error: Array, mask: Array) -> Array:
    return (error**2).reshape(-1, len(mask)).mean(axis=0) @ mask / mask.sum()


def _joints(network: Network, frames: Frames) -> tuple[Joints, Joints]:
    """In the world's frame, and in the object's."""
    poses = decode(frames)
    joints = kinematics(poses, network.statistics.anatomy.rest)[0]
    return joints, poses.to_object(joints)


class Draws(NamedTuple):
    """What is random in one example's loss."""

    level: Level
    noise: Array
    text_noise: Array
    keeps_text: Array


def draw(key: PRNGKeyArray, config: Config, shape: tuple[int, ...], text_width: int) -> Draws:
    step_key, noise_key, drop_key, text_key = jax.random.split(key, 4)
    return Draws(
        draw_step(step_key, config.diffusion.levels()).now,
        jax.random.normal(noise_key, shape),
        config.loss.text_noise * jax.random.normal(text_key, (text_width,)),
        ~jax.random.bernoulli(drop_key, config.loss.text_dropout),
    )


def _denoised(network: Network, key: PRNGKeyArray, clean: Array, prompt: Prompt) -> Array:
    level, noise, text_noise, keeps_text = draw(key, network.config, clean.shape, len(prompt.text))
    prompt = prompt._replace(text=(prompt.text + text_noise) * keeps_text)
    return network.apply(level.alpha * clean + level.sigma * noise, level, prompt)


def generator_loss(network: Network, key: PRNGKeyArray, example: Example) -> Metrics:
    """The paper's error on x0 plus its IDF loss, and MDM's losses on velocity and joints."""
    config, (frames, prompt) = network.config, example
    weights, mask = config.loss, prompt.mask(network.length)
    clean = network.to_sample(frames)
    estimate = _denoised(network, key, clean, prompt)
    error = (estimate - clean) * config.diffusion.noise
    # The geometric terms look at one keyframe of each token.
    seen = np.s_[..., config.model.patch // 2 :: config.model.patch]
    (joints, local), (true_joints, true_local) = (
        _joints(network, part[seen]) for part in (network.to_frames(estimate), frames)
    )
    miss, shares = joints - true_joints, mask[seen] / mask[seen].sum()
    parts = {
        "channels": _mean_square(error, mask),
        "velocity": _mean_square(jnp.diff(error), mask[1:]),
        "joints": _mean_square(miss - miss[:, :1], mask[seen]),
        "idf": idf_loss(local, true_local, prompt.keypoints, shares, squared=weights.squared_idf),
    }
    loss = parts["channels"] + weights.velocity_weight * parts["velocity"]
    loss += weights.joint_weight * parts["joints"] + weights.idf_weight * parts["idf"]
    return {"loss": loss, **parts}


def relation_loss(network: Network, key: PRNGKeyArray, example: Example) -> Metrics:
    """The error on the clean IDF."""
    config, (frames, prompt) = network.config, example
    anatomy, squared = network.statistics.anatomy, config.loss.squared_idf
    clean = network.to_field(idf_of(frames, prompt.keypoints, anatomy, squared=squared))
    error = (_denoised(network, key, clean, prompt) - clean) * config.diffusion.noise
    return {"loss": _mean_square(error, prompt.mask(network.length))}


def evaluator_loss(network: Network, key: PRNGKeyArray, batch: Example) -> Metrics:
    """Pick each motion's sentence out of the batch, and each sentence's motion."""

    def embed(key: PRNGKeyArray, example: Example) -> Any:
        frames, prompt = example
        joints = _joints(network, frames)[0]
        return network.apply(joints + _JOINT_NOISE * jax.random.normal(key, (3, 24, 1)), prompt)

    labels = np.arange(len(batch.frames))
    motions, texts = jax.vmap(embed)(jax.random.split(key, len(labels)), batch)
    logits = motions @ texts.T / _TEMPERATURE
    both = jnp.stack([logits, logits.T])
    return {
        "loss": optax.softmax_cross_entropy_with_integer_labels(
            both, np.tile(labels, (2, 1))
        ).mean()
    }


def make_task(config: Config, statistics: Statistics) -> Task:
    """The training task that `config.task` names, over batches of `Example`."""

    def loss(params: Any, key: PRNGKeyArray, batch: Example, step: Array) -> tuple[Array, Metrics]:
        network = Network(params, config, statistics)
        if config.task == "rog-evaluator":
            each = evaluator_loss(network, key, batch)
        else:
            one = generator_loss if config.task == "rog" else relation_loss
            each = jax.vmap(one, (None, 0, 0))(
                network, jax.random.split(key, len(batch.frames)), batch
            )
        metrics = {name: values.mean() for name, values in each.items()}
        return metrics.pop("loss"), metrics

    def spec(*shape: int, dtype: type = np.float32) -> Any:
        return jax.ShapeDtypeStruct(shape, dtype)

    blank = Network(None, config, statistics)
    prompt = Prompt(spec(blank.text_width), spec(3, 24), spec(dtype=np.int32))
    example = Example(spec(CHANNELS, blank.length), prompt)
    return Task(lambda key: init_network(key, config, statistics).params, loss, example)
