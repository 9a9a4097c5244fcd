"""The walker: a diffusion model of postures along a track. It is a convolution in time, and so
takes a clip of any length at once."""

import dataclasses
from typing import Any

import flax.linen as nn
import flax.struct
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from jaxgen.diffusion import Denoiser, Level
from jaxgen.nn.dense import Dense, zero_dense
from jaxgen.nn.embeddings import LevelEmbedding
from jaxgen.nn.transformer import stacked
from jaxgen.rog.body.anatomy import Anatomy, Numbers, as_array, with_leaves
from jaxgen.rog.body.tracks import CHANNELS, STYLES, Postures, Track, outward
from jaxgen.rog.config import Config
from jaxgen.rog.model.classifier import Lexicon

_WIDEST = 4  # Keyframes from the middle of a kernel to its ends.
_SEAT = 0.62  # The usual height of a seated pelvis.

REACHES = np.array([0.1, 0.3, 0.5, 0.7, 0.9, 1.1, 1.3, 1.5])
"""The heights of the hand in the stored reaching postures, in metres."""


def conditions(track: Track, rate: float) -> Float[Array, "time features"]:
    velocity = outward(-track.facing, jnp.asarray(jnp.gradient(track.place, axis=-1)) * rate)
    phase, aloft = jnp.pi * track.swing, track.swing > 0
    steps = aloft, jnp.sin(phase), aloft * jnp.cos(phase)
    sitting = 2 * track.seated, 10 * track.seated * (track.seat - _SEAT)
    moving = 2 * velocity, jnp.asarray(jnp.gradient(track.facing)) * rate
    return jnp.vstack([*moving, *steps, *sitting, track.busy, track.style / 2]).T


def _around(rows: Array, gap: Array | int) -> Array:
    """Each row between those that are `gap` before and after it."""
    padded = jnp.pad(rows, ((_WIDEST, _WIDEST), (0, 0)))
    before, after = (
        jax.lax.dynamic_slice_in_dim(padded, _WIDEST + x, len(rows)) for x in (-gap, gap)
    )
    return jnp.hstack([before, rows, after])


class _Layer(nn.Module):
    expansion: int
    dtype: DTypeLike

    @nn.compact
    def __call__(self, state: tuple[Array, Array], noise: Array, used: Array) -> tuple[tuple, None]:
        (rows, depth), width = state, len(noise)
        scale, shift = jnp.split(zero_dense(2 * width, self.dtype, "film")(noise), 2)
        hidden = (nn.RMSNorm(use_scale=False)(rows) * (1 + scale) + shift) * used
        hidden = Dense(self.expansion * width, self.dtype, name="mix")(
            _around(hidden, depth % 3 + 1)
        )
        return (rows + zero_dense(width, self.dtype, "back")(nn.silu(hidden)), depth + 1), None


class WalkerNetwork(nn.Module):
    """It predicts x0. Keyframes outside `mask` are to it as if the clip ended there."""

    config: Config
    dtype: DTypeLike = jnp.float32
    remat: bool = False

    @nn.compact
    def __call__(
        self, noisy: Postures, level: Level, track: Track, mask: Bool[Array, " time"]
    ) -> Postures:
        size, dtype, used = self.config.model, self.dtype, mask[:, None]
        told = conditions(track, self.config.data.rate) * used
        noise = nn.silu(LevelEmbedding(size.width, dtype, name="level")(level))
        inputs = jnp.hstack([noisy.T, _around(told, 1), _around(told, _WIDEST)])
        rows = Dense(size.width, dtype, name="in")(inputs)
        layers = stacked(_Layer, size.layers, remat=self.remat)(
            size.expansion, dtype, name="layers"
        )
        rows = layers((rows, jnp.int32(0)), noise, used)[0][0]
        estimate = zero_dense(CHANNELS, dtype, "out")(rows).T / self.config.diffusion.noise
        # What is left of x_t is kept where the noise is faint, as a Wiener filter would.
        gates = zero_dense(CHANNELS, dtype, "kept")(noise) - 2 * jnp.log(level.ratio / 0.1)
        return estimate + nn.sigmoid(gates)[:, None] * (noisy - level.alpha * estimate)


@with_leaves
@dataclasses.dataclass(frozen=True)
class WalkerStatistics:
    """`reaches` (72, 8) are mean postures with the right hand at `REACHES`, then its place.

    `lexicon` tells the action of a clause.
    """

    source: str
    anatomy: Anatomy
    mean: Numbers
    deviation: Numbers
    reaches: Numbers
    lexicon: Lexicon


@flax.struct.dataclass
class Walker:
    """Pass it to jitted functions as an argument. `load_walker` reads one."""

    params: Any
    config: Config = flax.struct.field(pytree_node=False)
    statistics: WalkerStatistics

    @property
    def _scale(self) -> tuple[Array, Array]:
        mean, deviation = as_array(self.statistics.mean), as_array(self.statistics.deviation)
        return mean[:, None], deviation[:, None] * self.config.diffusion.noise

    def to_sample(self, postures: Postures) -> Array:
        return (postures - self._scale[0]) / self._scale[1]

    def to_postures(self, sample: Array) -> Postures:
        return sample * self._scale[1] + self._scale[0]

    def denoiser(self, track: Track, mask: Array, **fields: Any) -> Denoiser:
        """For samples of the shape (69, keyframes). `fields` are `dtype` and `remat`."""
        network, variables = WalkerNetwork(self.config, **fields), {"params": self.params}
        return lambda key, noisy, step: jnp.asarray(
            network.apply(variables, noisy, step.now, track, mask)
        )


def blank_track(length: int) -> Track:
    rows = (2,), (), (2,), (), (), (), (STYLES,)
    return Track(*(np.zeros((*each, length), np.float32) for each in rows))


def init_walker(key: PRNGKeyArray, config: Config, statistics: WalkerStatistics) -> Walker:
    inputs = jnp.zeros((CHANNELS, 8)), Level(jnp.float32(0.6), jnp.float32(0.8)), blank_track(8)
    params = jax.jit(WalkerNetwork(config).init)(key, *inputs, np.ones(8, bool))["params"]
    return Walker(params, config, statistics)
