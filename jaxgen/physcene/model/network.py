"""The denoising network: a set transformer over object slots that attends to walls and openings.

The paper leaves the network open. With `output = "plain"` this one predicts every channel directly,
as the paper's does. With `"structured"` it classifies each slot, and places it as a mixture of
standing free and standing with its back to each wall.
"""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxgen.diffusion.denoiser import Predicts, to_clean
from jaxgen.diffusion.schedules import Level
from jaxgen.geometry import Boxes
from jaxgen.geometry.planar import Planar, Rectangles
from jaxgen.geometry.vectors import dot
from jaxgen.nn.embeddings import LeadingDense, LevelEmbedding, Mlp
from jaxgen.nn.transformer import Transformer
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
        mixed = LeadingDense(hidden, name="pair")(jnp.concatenate([pairs, jnp.stack(clues)]))
        mixed += nn.Dense(hidden, name="slot")(tokens).T[..., None]
        scores = LeadingDense(3, kernel_init=nn.initializers.zeros, name="score")(nn.silu(mixed))
        free_logit = nn.Dense(1, kernel_init=nn.initializers.zeros, name="free")(tokens) - 3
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

    @nn.compact
    def __call__(self, noisy: Array, slots: Array, chances: Array, level: Level) -> Array:
        usual = nn.Dense(noisy.shape[1], kernel_init=nn.initializers.zeros, name="usual")(chances)
        residue = noisy - level.alpha * usual
        inputs = jnp.hstack([slots, 4 * chances])
        hidden = nn.Dense(self.hidden, name="slot")(inputs) + nn.Dense(self.hidden, name="code")(
            residue
        )
        for layer in range(2):
            scale = LevelEmbedding(32, name=f"level_{layer}")(level)
            scale = nn.Dense(self.hidden, kernel_init=nn.initializers.zeros, name=f"scale_{layer}")(
                scale
            )
            hidden += nn.Dense(self.hidden, name=f"mix_{layer}")(nn.silu(hidden * (1 + scale)))
        return usual + nn.Dense(noisy.shape[1], kernel_init=nn.initializers.zeros, name="out")(
            nn.silu(hidden)
        )


class Network(nn.Module):
    """Estimates one room's x0 from its x_t."""

    codec: Codec
    predicts: Predicts
    unrolled: bool = False

    @nn.compact
    def __call__(self, noisy: Rows, level: Level, floor: Floor) -> Estimate:
        codec, config, split = self.codec, self.codec.config, self.codec.geometry_width
        codes = noisy[:, EXTENTS.stop : split]
        if config.output == "structured":  # The code has a head of its own.
            noisy, split = jnp.hstack([noisy[:, : EXTENTS.stop], noisy[:, split:]]), EXTENTS.stop
        evidence = noisy[:, split:] * (level.alpha * config.class_scale / level.sigma**2)
        evidence -= evidence.max(-1, keepdims=True)
        guess = codec.boxes(level.alpha * noisy, nn.softmax(evidence[:, :-1]), floor)

        condition = self._condition(level, floor)
        pairs = LeadingDense(2 * config.pair_width, name="pair_in")(relations(guess, floor))
        pairs += nn.Dense(2 * config.pair_width, name="pair_condition")(condition)[:, None, None]
        pairs = LeadingDense(config.pair_width, name="pair_out")(nn.silu(pairs))

        slots = jnp.hstack([noisy[:, :split], 3 * nn.softmax(evidence), guess.size, guess.xy / 3])
        tokens = nn.Dense(config.width, name="slot_in")(slots)
        tokens += self.param("slot_order", nn.initializers.normal(0.5), tokens.shape) + condition
        mask = jnp.concatenate([jnp.ones(config.slots, bool), floor.sketch.mask])
        size = config.layers, config.heads, config.expansion
        transformer = Transformer(*size, self.unrolled, name="transformer")
        tokens = transformer(
            tokens, condition, self._context(floor), mask, pairs.transpose(1, 2, 0)
        )
        output = nn.Dense(noisy.shape[1], kernel_init=nn.initializers.zeros, name="out")(tokens)

        clean = to_clean(output, noisy, level, predicts=self.predicts)
        if config.output == "plain":
            return Estimate(clean, clean[:, :split], clean[:, split:])

        logits = 2 * output[:, split:] + evidence
        free = codec.boxes(clean, jax.lax.stop_gradient(nn.softmax(logits[:, :-1])), floor)
        head = WallHead(codec, name="walls")
        freedom, at_walls = head(tokens, pairs[..., config.slots :], free, noisy, level, floor)
        pose = freedom * clean[:, : FRONT.stop] + at_walls
        geometry = jnp.hstack([pose, clean[:, FRONT.stop : split]])
        chances = nn.softmax(logits)
        if config.code_width:
            facts = jnp.hstack([tokens, geometry[:, EXTENTS], jnp.log(free.size)])
            facts, kinds = jax.lax.stop_gradient((facts, nn.softmax(logits[:, :-1])))
            code = CodeHead(config.code_hidden, name="codes")(codes, facts, kinds, level)
            geometry = jnp.hstack([geometry, code])
        clean = jnp.hstack([(1 - chances[:, -1:]) * geometry, config.class_scale * chances])
        return Estimate(clean, geometry, logits)

    def _condition(self, level: Level, floor: Floor) -> Float[Array, " width"]:
        width, walls = self.codec.config.width, floor.sketched_walls
        area = -(walls.mask * walls.length * dot(walls.middle, walls.normal)).sum() / 2
        filled = jnp.clip(area / (4 * floor.half_size.prod()), 0, 1)
        sides = jnp.log(floor.half_size / self.codec.catalogue.half_size)
        room = jax.nn.one_hot(floor.room, len(self.codec.catalogue.rooms))
        facts = jnp.hstack([2 * room, 2 * jnp.tanh(sides), 2 * filled - 1])
        embedded = Mlp(width, width, name="room")(facts) + LevelEmbedding(width, name="level")(
            level
        )
        return nn.silu(embedded)

    def _context(self, floor: Floor) -> Float[Array, "sketch width"]:
        sketch, width = floor.sketch, self.codec.config.width
        ends = [point / floor.half_size for point in (sketch.start, sketch.end)]
        features = [*ends, sketch.normal, 2 * squash(sketch.length[:, None], 3.0), floor.traits]
        return Mlp(width, width, name="context")(jnp.hstack(features))
