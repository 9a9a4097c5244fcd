"""The pieces of a denoising loss: draw a level, add noise, weigh the error."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from jaxgen.checks import check_broadcasts, check_key, check_shapes
from jaxgen.diffusion.denoiser import Predicts, to_clean
from jaxgen.diffusion.schedules import Level, Step, step_at


def draw_step(
    key: PRNGKeyArray, schedule: Level, *, log_ratio: tuple[float, float] | None = None
) -> Step:
    """Draw a training step from the schedule.

    Uniformly by default. Given `log_ratio`, a mean and a standard deviation, the logarithm of
    `Level.ratio` is normal (Karras et al. 2022), rounded up to a level of the schedule.
    """
    check_key(key)
    check_shapes({"schedule.alpha": (schedule.alpha, "levels")})
    length = len(schedule.alpha)
    if log_ratio is None:
        return step_at(schedule, jax.random.randint(key, (), 0, length))
    mean, deviation = log_ratio
    ratio = jnp.exp(mean + deviation * jax.random.normal(key))
    return step_at(schedule, jnp.minimum(jnp.searchsorted(schedule.ratio, ratio), length - 1))


def add_noise(key: PRNGKeyArray, clean: Array, level: Level) -> Array:
    """Draw x_t from q(x_t | x0)."""
    check_key(key)
    check_broadcasts(clean.shape, level=level.alpha)
    return level.alpha * clean + level.sigma * jax.random.normal(key, clean.shape, clean.dtype)


def squared_error(estimate: Array, clean: Array, level: Level, *, predicts: Predicts) -> Array:
    """Elementwise squared error of an estimate of x0, measured as an error in noise, x0 or v."""
    check_broadcasts(jnp.shape(estimate), clean=clean, level=level.alpha)
    slope = to_clean(jnp.ones(()), jnp.zeros(()), level, predicts=predicts)
    return ((estimate - clean) / slope) ** 2
