"""The generator, the relation model and the evaluator. Each takes one clip, padded in time."""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int

from jaxgen.diffusion import Level
from jaxgen.nn.dense import Dense, Mlp, zero_dense
from jaxgen.nn.embeddings import LevelEmbedding, fourier
from jaxgen.nn.transformer import Block, Layer, Transformer, stacked
from jaxgen.rog.config import Config
from jaxgen.rog.model.shape import CORNERS
from jaxgen.rog.model.splines import blur

GRID, CELL = 4, 6
"""The relation model sees the 24 x 24 field as GRID x GRID patches of CELL x CELL."""

EMBEDDING = 16
"""The width of the evaluator's joint space."""

BAND_EDGES = (0.9, 2.5)  # Widths of blurs, in keyframes.
HALF_OPEN = np.array([0.3, 0.08, 0.02], np.float32)  # Each band's noise level, before training.


class Prompt(NamedTuple):
    """What a clip is conditioned on. All-zero `text` stands for no sentence.

    `keypoints` are in the object's frame. The first `keyframes` of the padded clip are in use.
    """

    text: Float[Array, " features"]
    keypoints: Float[Array, "3 24"]
    keyframes: Int[Array, ""]

    def mask(self, length: int) -> Bool[Array, " length"]:
        return self.keyframes > np.arange(length)


class EncodedPrompt(NamedTuple):
    """All that a network computes from a prompt alone. Only `facts` depends on the sentence."""

    facts: Float[Array, " width"]
    places: Float[Array, "tokens ... width"]
    used: Bool[Array, " tokens"]
    mask: Bool[Array, " time"]
    layers: list[Layer] | None = None


def _patched(values: Array, patch: int) -> Array:
    """(..., channels, time) as (tokens, ..., channels x patch), padding time to whole patches."""
    values = jnp.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % patch)])
    values = jnp.moveaxis(values.reshape(*values.shape[:-1], -1, patch), -2, 0)
    return values.reshape(*values.shape[:-2], -1)


def _unpatched(tokens: Array, patch: int, length: int) -> Array:
    values = jnp.moveaxis(tokens.reshape(*tokens.shape[:-1], -1, patch), 0, -2)
    return values.reshape(*values.shape[:-2], -1)[..., :length]


def _clock(length: int, keyframes: Array, config: Config) -> tuple[Array, Array]:
    """Each token's time since the start, until the end and as a share; and whether it is in use."""
    first = np.arange(0, length, config.model.patch, dtype=np.float32)
    times = jnp.stack([first, keyframes - first, 6 * config.data.rate * first / keyframes], axis=-1)
    return fourier(times / config.data.rate, np.geomspace(0.25, 8, 10)), keyframes > first


class Condition(nn.Module):
    """The noise level, the sentence, the clip's length and the object, as one vector."""

    config: Config
    dtype: DTypeLike

    def setup(self) -> None:
        width = self.config.model.width
        self.points, self.facts = Mlp(32, 32, self.dtype), Mlp(2 * width, width, self.dtype)
        self.level = LevelEmbedding(width, self.dtype)

    def encode(self, prompt: Prompt) -> Float[Array, " width"]:
        seconds, points = prompt.keyframes / self.config.data.rate, prompt.keypoints.T
        facts = [prompt.text, (prompt.text != 0).any(), (seconds - 7) / 2]
        if self.config.model.keypoints:
            each = self.points(jnp.hstack([3 * points, jnp.tanh(8 * points)]))
            extent = jnp.log(jnp.ptp(points, axis=0) + 0.05) + 1
            facts += [2 * points[:CORNERS].ravel(), extent, each.max(axis=0), each.mean(axis=0)]
        return self.facts(jnp.hstack(facts))

    def __call__(self, level: Level, facts: Float[Array, " width"]) -> Float[Array, " width"]:
        return nn.silu(facts + self.level(level))


def _band_skip(missed: Array, gates: Array, level: Level, mask: Array) -> Array:
    """The signal in what an estimate has `missed` of x_t, since a token is narrower than its patch.

    It is a learned Wiener filter with three bands in time. One gate for all would pass white noise.
    """
    kernels = (blur(len(mask), width) for width in BAND_EDGES)
    slow, slower = ((missed * mask) @ kernel / (mask @ kernel + 1e-6) for kernel in kernels)
    shares = nn.sigmoid(gates.reshape(3, -1) - 2 * jnp.log(level.ratio / HALF_OPEN)[:, None])
    shares = shares.reshape(3, -1, *[1] * (missed.ndim - 1))
    return shares[0] * slower + shares[1] * (slow - slower) + shares[2] * (missed - slow)


class Generator(nn.Module):
    """MDM's transformer encoder, predicting x0. The condition enters by adaptive layer norm.

    One that is `unrolled` is for a sampler's loop.
    """

    config: Config
    dtype: DTypeLike = jnp.float32
    remat: bool = False
    unrolled: bool = False

    def setup(self) -> None:
        size, dtype = self.config.model, self.dtype
        self.condition, self.clock = Condition(self.config, dtype), Dense(size.width, dtype)
        self.transformer = Transformer(size.layers, size.heads, size.expansion, dtype, self.remat)

    def encode(self, prompt: Prompt, length: int | None = None) -> EncodedPrompt:
        length, nothing = length or self.config.data.length, jnp.zeros((0, self.config.model.width))
        clock, used = _clock(length, prompt.keyframes, self.config)
        layers = self.transformer.encode(nothing) if self.unrolled else None
        facts = self.condition.encode(prompt)
        return EncodedPrompt(facts, self.clock(clock), used, prompt.mask(length), layers)

    @nn.compact
    def __call__(
        self, noisy: Float[Array, "channels time"], level: Level, prompt: Prompt | EncodedPrompt
    ) -> Float[Array, "channels time"]:
        size, length = self.config.model, noisy.shape[-1]
        known = self.encode(prompt, length) if isinstance(prompt, Prompt) else prompt
        patches = _patched(noisy * known.mask, size.patch)
        condition = self.condition(level, known.facts)
        tokens = Dense(size.width, self.dtype, name="in")(patches) + known.places + condition
        context = known.layers or jnp.zeros((0, size.width))
        tokens = self.transformer(tokens, condition, context, known.used)
        output = zero_dense(patches.shape[-1], self.dtype, "out")(tokens)
        estimate = _unpatched(output, size.patch, length) / self.config.diffusion.noise
        if not size.band_skip:
            return estimate
        gates = zero_dense(3 * len(noisy), self.dtype, "kept")(condition)
        return estimate + _band_skip(noisy - level.alpha * estimate, gates, level, known.mask)


class SpaceTimeBlock(nn.Module):
    """Attention over time at each patch, then over the patches of each moment, as in VDT."""

    heads: int
    expansion: int
    dtype: DTypeLike

    @nn.compact
    def __call__(self, tokens: Array, condition: Array, used: Array) -> tuple[Array, None]:
        nothing = jnp.zeros((0, tokens.shape[-1]))
        for name, axis, mask in (("time", 1, used), ("space", 0, jnp.ones(GRID**2, bool))):
            block = nn.vmap(
                Block,
                variable_axes={"params": None},
                split_rngs={"params": False},
                in_axes=(axis, None, None, None, None),
                out_axes=axis,
            )(self.heads, self.expansion, self.dtype, name=name)
            tokens = block(tokens, condition, nothing, mask, None)[0]
        return tokens, None


class Relation(nn.Module):
    """A video diffusion transformer that predicts the clean IDF."""

    config: Config
    dtype: DTypeLike = jnp.float32
    remat: bool = False

    def setup(self) -> None:
        width, dtype = self.config.model.width, self.dtype
        self.condition = Condition(self.config, dtype)
        self.clock, self.column = Dense(width, dtype), Dense(width, dtype)
        self.place = self.param("place", nn.initializers.normal(0.5), (GRID**2, width))

    def encode(self, prompt: Prompt, length: int | None = None) -> EncodedPrompt:
        length = length or self.config.data.length
        clock, used = _clock(length, prompt.keyframes, self.config)
        columns = jnp.tile(3 * prompt.keypoints.T.reshape(GRID, -1), (GRID, 1))
        places = self.clock(clock)[:, None] + self.column(columns) + self.place
        return EncodedPrompt(self.condition.encode(prompt), places, used, prompt.mask(length))

    @nn.compact
    def __call__(
        self, noisy: Float[Array, "24 24 time"], level: Level, prompt: Prompt | EncodedPrompt
    ) -> Float[Array, "24 24 time"]:
        size, length = self.config.model, noisy.shape[-1]
        known = self.encode(prompt, length) if isinstance(prompt, Prompt) else prompt
        cells = (noisy * known.mask).reshape(GRID, CELL, GRID, CELL, length).swapaxes(1, 2)
        patches = _patched(cells.reshape(GRID**2, CELL**2, length), size.patch)
        condition = self.condition(level, known.facts)
        tokens = Dense(size.width, self.dtype, name="in")(patches) + known.places + condition
        stack = stacked(SpaceTimeBlock, size.layers, remat=self.remat)
        blocks = stack(size.heads, size.expansion, self.dtype, name="blocks")
        tokens = blocks(tokens, condition, known.used)[0]
        output = zero_dense(patches.shape[-1], self.dtype, "out")(tokens)
        cells = _unpatched(output, size.patch, length).reshape(GRID, GRID, CELL, CELL, length)
        estimate = cells.swapaxes(1, 2).reshape(noisy.shape) / self.config.diffusion.noise
        if not size.band_skip:
            return estimate
        gates = zero_dense(3 * len(noisy), self.dtype, "kept")(condition)
        return estimate + _band_skip(noisy - level.alpha * estimate, gates, level, known.mask)


def _egocentric(joints: Float[Array, "3 24 time"], rate: float) -> Float[Array, "75 time"]:
    """Joints and the pelvis's velocity in the hips' level frame, and its rate of turning."""
    flat = joints[0] + 1j * joints[1]
    left = flat[1] - flat[2]
    back = jnp.conj(left) / (jnp.abs(left) + 1e-6)
    step = jnp.diff(flat[0], append=flat[0, -1])
    local = jnp.vstack([(flat - flat[0]) * back, step * back * rate])
    turning = jnp.angle(jnp.append(left[1:], left[-1]) * back) * rate
    return jnp.vstack([3 * local.real, 3 * local.imag, 3 * joints[2] - 2, turning])


class Evaluator(nn.Module):
    """Unit vectors for a motion and a sentence, near if they match. It never sees the object."""

    config: Config
    dtype: DTypeLike = jnp.float32
    remat: bool = False

    @nn.compact
    def __call__(self, joints: Float[Array, "3 24 time"], prompt: Prompt) -> tuple[Array, Array]:
        size, dtype, length = self.config.model, self.dtype, joints.shape[-1]
        inputs = _egocentric(joints, self.config.data.rate) * prompt.mask(length)
        clock, used = _clock(length, prompt.keyframes, self.config)
        tokens = Dense(size.width, dtype, name="in")(_patched(inputs, size.patch))
        tokens += Dense(size.width, dtype, name="clock")(clock)
        sizes = size.layers, size.heads, size.expansion
        transformer = Transformer(*sizes, dtype, self.remat, name="transformer")
        tokens = transformer(tokens, jnp.ones(1), jnp.zeros((0, size.width)), used)
        pooled = tokens.mean(axis=0, where=used[:, None])
        motion = Mlp(size.width, EMBEDDING, dtype, name="motion")(pooled)
        text = Mlp(size.width, EMBEDDING, dtype, name="text")(prompt.text)
        return motion / jnp.sqrt(motion @ motion + 1e-6), text / jnp.sqrt(text @ text + 1e-6)
