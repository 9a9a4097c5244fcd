"""What the trainer minimises for the walker."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from jaxgen.diffusion import add_noise, draw_step
from jaxgen.parallel.shards import per_device
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import feet_of
from jaxgen.rog.body.tracks import CHANNELS, Postures, Track, poses_on
from jaxgen.rog.config import Config
from jaxgen.rog.model.walker import Walker, WalkerStatistics, blank_track, init_walker
from jaxgen.training.step import Metrics, Task

WINDOW = 36
"""Keyframes in an example."""


class Stroll(NamedTuple):
    """Part of a capture. `feet` are its ankles and toes in the world, without their sliding."""

    postures: Postures
    track: Track
    feet: Float[Any, "3 4 time"]
    mask: Bool[Any, " time"]


def make_walker_task(config: Config, statistics: WalkerStatistics) -> Task:
    """The error on x0 and on its velocity, and on the feet through forward kinematics."""

    def errors(walker: Walker, key: PRNGKeyArray, example: Stroll) -> Metrics:
        (postures, track, feet, mask), (step_key, noise_key) = example, jax.random.split(key)
        clean, step = walker.to_sample(postures), draw_step(step_key, config.diffusion.levels())
        denoise = walker.denoiser(track, mask, **config.train.module_fields())
        estimate = denoise(key, add_noise(noise_key, clean, step.now), step)
        poses = poses_on(track.place, track.facing, walker.to_postures(estimate))
        miss = feet_of(kinematics(poses, statistics.anatomy.rest)[0]) - feet
        error, planted = (estimate - clean) * config.diffusion.noise, track.swing == 0
        sliding = jnp.sqrt(jnp.square(jnp.diff(miss[:, 2:])).sum(axis=0) + 1e-6)
        terms = {
            "channels": error**2, "velocity": jnp.diff(error) ** 2, "feet": miss**2,
            "sliding": sliding * planted[:, 1:] * planted[:, :-1],
        }  # fmt: skip
        return {k: (x * mask[-x.shape[-1] :]).mean() / mask.mean() for k, x in terms.items()}

    def loss(params: Any, key: PRNGKeyArray, batch: Stroll, step: Array) -> tuple[Array, Metrics]:
        walker, keys, weights = (
            Walker(params, config, statistics),
            jax.random.split(key, len(batch.mask)),
            config.loss,
        )
        each = per_device(jax.vmap(lambda key, example: errors(walker, key, example)))(keys, batch)
        parts = {name: values.mean() for name, values in each.items()}
        total = parts["channels"] + weights.velocity_weight * parts["velocity"]
        return total + weights.joint_weight * (parts["feet"] + parts["sliding"] / 2), parts

    arrays = np.zeros((CHANNELS, WINDOW), "f4"), blank_track(WINDOW), np.zeros((3, 4, WINDOW), "f4")
    example = Stroll(*arrays, np.zeros(WINDOW, bool))
    spec = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), example)
    return Task(lambda key: init_walker(key, config, statistics).params, loss, spec)
