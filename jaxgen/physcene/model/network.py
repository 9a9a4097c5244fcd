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
from jaxgen.geometry import Boxes
from jaxgen.geometry.planar import Planar, Rectangles
from jaxgen.geometry.vectors import dot
from jaxgen.nn.dense import Dense, Mlp, zero_dense
from jaxgen.nn.embeddings import LevelEmbedding
from jaxgen.nn.transformer import Layer, Transformer
from jaxgen.physcene.model.codec import EXTENTS, FRONT, POSITION, Codec, Rows
from jaxgen.physcene.model.layout import DOOR_CLEARANCE, Floor
from jaxgen.physcene.model.relations import relations, squash

_PAST_END = 10.0  # A metre past a wall's end is as bad as this many metres of sliding.


class Estimate(NamedTuple):
    """`clean` estimates x0. `geometry` estimates its geometry channels, given a used slot."""

    clean: Rows
    geometry: Float[Array, "slots geometry"]
    logits: Float[Array, "slots classes"]


def sketched_walls(floor: Floor) -> Rectangles:
    """The segments that the network sees, as flat rectangles that face the room."""
    return floor.sketch.extruded(0.0, 0.0).footprints


def spots_at_walls(
    boxes: Rectangles, walls: Rectangles, gap: float, slide: Array | float = 0.0
) -> Planar:
    """The nearest centre that puts a box's back `gap` from a wall, between its ends.

    A positive `slide` goes the way that the wall runs, which is to the right of its front.
    """
    play = jnp.maximum(walls.half.y - boxes.half.y - gap, 0)
    aside = jnp.clip(walls.front.cross(boxes.centre - walls.centre) - slide, -play, play)
    return walls.centre + walls.front.left * aside + walls.front * (boxes.half.x + gap)


def ways_past_doors(
    half: Planar, spots: Planar, floor: Floor
) -> tuple[Float[Array, "slots walls"], Float[Array, "slots walls"]]:
    """The slide along each wall that takes a box out of the doors' zones, and how far that would
    carry it past the wall's end. Both are in metres, and zero for a spot that is clear."""
    walls = sketched_walls(floor)
    zones = floor.doors.extruded(DOOR_CLEARANCE, 0.0).footprints[:, None, None]
    offset = spots - zones.centre
    along, reach = offset.cross(walls.front), half.y + zones.reach(walls.front.left)
    level = jnp.abs(offset.dot(walls.front)) < half.x + zones.reach(walls.front)
    inside = floor.doors.mask[:, None, None] & level & (jnp.abs(along) < reach)
    forward = jnp.where(inside, reach - along, 0).max(axis=0)
    backward = jnp.where(inside, reach + along, 0).max(axis=0)
    place, play = (spots - walls.centre).cross(walls.front), walls.half.y - half.y
    past_end = jnp.clip(place + forward - play, 0, forward)
    past_start = jnp.clip(backward - place - play, 0, backward)
    onward = forward + _PAST_END * past_end < backward + _PAST_END * past_start
    return jnp.where(onward, forward, -backward), jnp.where(onward, past_end, past_start)


class WallHead(nn.Module):
    """Mixes a free placement with one at every wall, so it meets any wall's direction exactly."""

    codec: Codec
    dtype: DTypeLike

    @nn.compact
    def __call__(
        self, tokens: Array, pairs: Array, free: Boxes, noisy: Rows, level: Level, floor: Floor
    ) -> tuple[Float[Array, "slots 1"], Float[Array, "slots 4"]]:
        """The weight of standing free, and the weighted sum of the poses at the walls."""
        boxes, walls = free.footprints[:, None], sketched_walls(floor)
        gap, hidden = self.codec.catalogue.wall_gap, 2 * self.codec.config.pair_width
        units = Planar.of(1 / self.codec.metres(floor))
        spots = spots_at_walls(boxes, walls, gap)
        # How badly each spot explains x_t: Gaussian when near, and heavy-tailed when far.
        variance = level.sigma**2 + 1e-3
        miss = Planar.of(noisy[:, None, POSITION]) - spots.scaled(units) * level.alpha
        turn = Planar.of(noisy[:, None, FRONT]) - walls.front * level.alpha
        misfits = [4 * jnp.log1p(error.dot(error) / variance / 8) for error in (miss, turn)]
        shift = walls.front.local(spots - boxes.centre)
        aside, stuck = ways_past_doors(*jax.lax.stop_gradient((boxes.half, spots, floor)))
        clues = [
            *(misfit / 4 for misfit in misfits),
            squash(jnp.abs(shift.y), 0.3),
            squash(shift.x, 0.3),
            squash(2 * (walls.half.y - boxes.half.y), 0.5),
            squash(jnp.abs(aside), 0.3),
            squash(stuck, 0.1),
        ]
        pairs = jnp.concatenate([pairs, jnp.stack(clues)])
        mixed = Dense(hidden, self.dtype, leading=True, name="pair")(pairs)
        mixed += Dense(hidden, self.dtype, name="slot")(tokens).T[..., None]
        scores = zero_dense(3, self.dtype, "score", leading=True)(nn.silu(mixed))
        free_logit = zero_dense(1, self.dtype, "free")(tokens) - 3
        logits = 3 * scores[0] - sum(misfits) - 4 * clues[-1]
        logits = jnp.where(floor.sketched_walls.mask, logits, -1e9)
        weights = nn.softmax(jnp.hstack([free_logit, logits]))

        slide = level.sigma * scores[1] + nn.sigmoid(scores[2] + 2) * aside
        spots = spots_at_walls(boxes, walls, gap, slide).scaled(units)
        options = spots.x, spots.y, walls.front.x, walls.front.y
        return weights[:, :1], jnp.column_stack([(weights[:, 1:] * o).sum(axis=1) for o in options])


class CodeHead(nn.Module):
    """Denoises each slot's shape code, given its kind and size. The layout doesn't depend on it."""

    hidden: int
    dtype: DTypeLike

    @nn.compact
    def __call__(self, noisy: Array, slots: Array, chances: Array, level: Level) -> Array:
        usual = zero_dense(noisy.shape[1], self.dtype, "usual")(chances)
        residue = noisy - level.alpha * usual
        inputs = jnp.hstack([slots, 4 * chances])
        hidden = Dense(self.hidden, self.dtype, name="slot")(inputs)
        hidden += Dense(self.hidden, self.dtype, name="code")(residue)
        for layer in range(2):
            embedded = LevelEmbedding(32, self.dtype, name=f"level_{layer}")(level)
            scale = zero_dense(self.hidden, self.dtype, f"scale_{layer}")(embedded)
            mix = Dense(self.hidden, self.dtype, name=f"mix_{layer}")
            hidden += mix(nn.silu(hidden * (1 + scale)))
        return usual + zero_dense(noisy.shape[1], self.dtype, "out")(nn.silu(hidden))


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
        chances = nn.softmax(logits)
        if config.code_width:
            facts = jnp.hstack([tokens, geometry[:, EXTENTS], jnp.log(free.size)])
            facts, kinds = jax.lax.stop_gradient((facts, nn.softmax(logits[:, :-1])))
            code = CodeHead(config.code_hidden, self.dtype, name="codes")
            geometry = jnp.hstack([geometry, code(codes, facts, kinds, level)])
        clean = jnp.hstack([(1 - chances[:, -1:]) * geometry, config.class_scale * chances])
        return Estimate(clean, geometry, logits)
