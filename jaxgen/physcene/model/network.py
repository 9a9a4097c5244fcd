"""The denoising network: a set transformer over object slots that attends to walls and openings.

The paper leaves the network open. With `output = "plain"` this one predicts every channel directly,
as the paper's does. With `"structured"` it classifies each slot, and places it as a mixture of
standing free and standing with its back to each wall.
"""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from jaxgen.diffusion.denoiser import Predicts, to_clean
from jaxgen.diffusion.schedules import Level
from jaxgen.geometry.vectors import dot
from jaxgen.nn.dense import Dense, Mlp, zero_dense
from jaxgen.nn.embeddings import LevelEmbedding
from jaxgen.nn.transformer import Layer, Transformer
from jaxgen.physcene.model.codec import EXTENTS, FRONT, Codec, Rows
from jaxgen.physcene.model.heads import CodeHead, ContactHead, WallHead
from jaxgen.physcene.model.layout import Floor
from jaxgen.physcene.model.relations import relations, squash
from jaxgen.physcene.model.slots import own_slots

_RANKS = 8  # Of a category's own slots that are told apart.
_OWNED = 6.0  # The logit by which a slot favours its owner, or emptiness, before any evidence.


class Estimate(NamedTuple):
    """`clean` estimates x0. `geometry` estimates its geometry channels, given a used slot."""

    clean: Rows
    geometry: Float[Array, "slots geometry"]
    logits: Float[Array, "slots classes"]


class EncodedFloor(NamedTuple):
    """A floor, with the embedding of its type and size, and its segments as attention's context."""

    floor: Floor
    room: Float[Array, " width"]
    context: Float[Array, "sketch width"] | list[Layer]


class Network(nn.Module):
    """Estimates one room's x0 from its x_t. One that is `unrolled` is for a sampler's loop."""

    codec: Codec
    predicts: Predicts
    unrolled: bool = False
    dtype: DTypeLike = jnp.float32
    remat: bool = False

    def setup(self) -> None:
        config, width = self.codec.config, self.codec.config.width
        self.room, self.context = Mlp(width, width, self.dtype), Mlp(width, width, self.dtype)
        sizes = config.layers, config.heads, config.expansion
        self.transformer = Transformer(*sizes, self.dtype, self.remat)

    def encode(self, floor: Floor) -> EncodedFloor:
        catalogue, sketch, walls = self.codec.catalogue, floor.sketch, floor.sketched_walls
        area = -(walls.mask * walls.length * dot(walls.middle, walls.normal)).sum() / 2
        filled = jnp.clip(area / (4 * floor.half_size.prod()), 0, 1)
        sides = jnp.log(floor.half_size / catalogue.half_size)
        kind = jax.nn.one_hot(floor.room, len(catalogue.rooms))
        room = self.room(jnp.hstack([2 * kind, 2 * jnp.tanh(sides), 2 * filled - 1]))

        ends = [point / floor.half_size for point in (sketch.start, sketch.end)]
        features = [*ends, sketch.normal, 2 * squash(sketch.length[:, None], 3.0), floor.traits]
        rows = self.context(jnp.hstack(features))
        return EncodedFloor(floor, room, self.transformer.encode(rows) if self.unrolled else rows)

    @nn.compact
    def __call__(self, noisy: Rows, level: Level, floor: Floor | EncodedFloor) -> Estimate:
        floor, room, context = self.encode(floor) if isinstance(floor, Floor) else floor
        codec, config, split = self.codec, self.codec.config, self.codec.geometry_width
        codes = noisy[:, EXTENTS.stop : split]
        if config.output == "structured":  # The code has a head of its own.
            noisy, split = jnp.hstack([noisy[:, : EXTENTS.stop], noisy[:, split:]]), EXTENTS.stop
        evidence = noisy[:, split:] * (level.alpha * config.class_scale / level.sigma**2)
        if config.own_slots:
            owner, rank, owned = own_slots(codec.catalogue.own(floor.room), config.slots)
            owners = owned[:, None] * jax.nn.one_hot(owner, codec.classes)
            evidence += _OWNED * owners.at[:, -1].set(owned)
        evidence -= evidence.max(-1, keepdims=True)
        guess = codec.boxes(level.alpha * noisy, nn.softmax(evidence[:, :-1]), floor)

        condition = nn.silu(room + LevelEmbedding(config.width, self.dtype, name="level")(level))
        hidden, dtype, related = 2 * config.pair_width, self.dtype, relations(guess, floor)
        pairs = Dense(hidden, dtype, leading=True, name="pair_in")(related)
        pairs += Dense(hidden, dtype, name="pair_condition")(condition)[:, None, None]
        pairs = Dense(config.pair_width, dtype, leading=True, name="pair_out")(nn.silu(pairs))

        slots = jnp.hstack([noisy[:, :split], 3 * nn.softmax(evidence), guess.size, guess.xy / 3])
        tokens = Dense(config.width, self.dtype, name="slot_in")(slots)
        tokens += self.param("slot_order", nn.initializers.normal(0.5), tokens.shape) + condition
        if config.own_slots:
            roles = jnp.hstack([owned[:, None] * jax.nn.one_hot(rank, _RANKS), owners])
            tokens += Dense(config.width, self.dtype, name="owner")(4 * roles)
        mask = jnp.concatenate([jnp.ones(config.slots, bool), floor.sketch.mask])
        tokens = self.transformer(tokens, condition, context, mask, pairs.transpose(1, 2, 0))
        output = zero_dense(noisy.shape[1], self.dtype, "out")(tokens)

        clean = to_clean(output, noisy, level, predicts=self.predicts)
        if config.output == "plain":
            return Estimate(clean, clean[:, :split], clean[:, split:])

        logits = 2 * output[:, split:] + evidence
        free = codec.boxes(clean, jax.lax.stop_gradient(nn.softmax(logits[:, :-1])), floor)
        head = WallHead(codec, self.dtype, name="walls")
        freedom, at_walls = head(tokens, pairs[..., config.slots :], free, noisy, level, floor)
        pose = freedom * clean[:, : FRONT.stop] + at_walls
        geometry = jnp.hstack([pose, clean[:, FRONT.stop : split]])
        if config.contacts:
            contacts = ContactHead(codec, self.dtype, name="contacts")
            geometry += contacts(tokens, pairs, geometry, logits, level, floor)
        chances = nn.softmax(logits)
        if config.code_width:
            facts = jnp.hstack([tokens, geometry[:, EXTENTS], jnp.log(free.size)])
            facts, kinds = jax.lax.stop_gradient((facts, nn.softmax(logits[:, :-1])))
            code = CodeHead(config.code_hidden, self.dtype, name="codes")
            geometry = jnp.hstack([geometry, code(codes, facts, kinds, level)])
        clean = jnp.hstack([(1 - chances[:, -1:]) * geometry, config.class_scale * chances])
        return Estimate(clean, geometry, logits)
