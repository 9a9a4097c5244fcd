"""The network's last layers: places at walls, contacts between neighbours, and shape codes."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from jaxgen.diffusion.schedules import Level
from jaxgen.geometry import Boxes
from jaxgen.geometry.planar import Planar, Rectangles, joined
from jaxgen.nn.dense import Dense, zero_dense
from jaxgen.nn.embeddings import LevelEmbedding
from jaxgen.physcene.model.codec import FRONT, POSITION, WIDTH, Codec, Rows
from jaxgen.physcene.model.layout import DOOR_CLEARANCE, Floor
from jaxgen.physcene.model.relations import squash

_PAST_END = 10.0  # A metre past a wall's end is as bad as this many metres of sliding.
_NEAR = 0.2  # Metres from its proper gap within which a pair is in contact, with no noise.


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


class ContactHead(nn.Module):
    """Closes or opens the gap to each near object and wall, by moving a box and by widening it.

    It learns the gap that a pair should have, and what share of the difference each box makes up.
    A run of units must close to a centimetre, which a transformer alone is slow to learn.
    """

    codec: Codec
    dtype: DTypeLike

    @nn.compact
    def __call__(
        self,
        tokens: Array,
        pairs: Array,
        geometry: Array,
        logits: Array,
        level: Level,
        floor: Floor,
    ) -> Float[Array, "slots geometry"]:
        """What to add to `geometry`."""
        codec, slots, hidden = self.codec, len(tokens), self.codec.config.pair_width
        kinds, chances = jax.lax.stop_gradient((nn.softmax(logits[:, :-1]), nn.softmax(logits)))
        boxes = codec.boxes(geometry, kinds, floor).footprints
        own, others = boxes[:, None], joined(boxes, sketched_walls(floor))
        seen, turn = own.front.local(others.centre - own.centre), own.front.local(others.front)
        cos, sin = jnp.abs(turn.x), jnp.abs(turn.y)
        ahead = jnp.abs(seen.x) - own.half.x - others.half.x * cos - others.half.y * sin
        aside = jnp.abs(seen.y) - own.half.y - others.half.x * sin - others.half.y * cos
        beside = aside > ahead
        gap, shared = jnp.where(beside, aside, ahead), jnp.where(beside, ahead, aside)
        way = jnp.sign(jnp.where(beside, seen.y, seen.x))

        near = _NEAR + level.sigma
        clues = [squash(3 * gap, near), squash(shared, 0.2), beside, ~beside * way, turn.x, sin]
        pairs = jnp.concatenate([pairs, jnp.stack(clues)])
        ours, theirs = jnp.split(Dense(2 * hidden, self.dtype, name="slot")(tokens).T, 2)
        theirs = jnp.pad(theirs, ((0, 0), (0, len(floor.traits))))
        mixed = Dense(hidden, self.dtype, leading=True, name="pair")(pairs)
        mixed = nn.silu(mixed + ours[..., None] + theirs[:, None])
        moves, widens, rest = zero_dense(3, self.dtype, "shares", leading=True)(mixed)

        real = jnp.concatenate([1 - chances[:, -1], floor.sketch.mask])
        miss = gap - _NEAR * rest
        pull = real * (1 - np.eye(slots, len(real), dtype=np.float32)) * miss
        pull /= (1 + (miss / near) ** 2) ** 2
        step = Planar(*((pull * moves * way * side).sum(axis=1) for side in (~beside, beside)))
        shift = (boxes.front * step.x + boxes.front.left * step.y).stacked() / codec.metres(floor)
        # Metres in a unit of the width's channel. What always has one width is hardly changed.
        deviation = (kinds * codec.catalogue.column("deviation")[:, 1]).sum(axis=1)
        spread = 2 * jax.lax.stop_gradient(boxes.half.y) * deviation
        growth = (pull * widens * beside).sum(axis=1) * spread / (spread**2 + 0.01)
        return jnp.zeros_like(geometry).at[:, POSITION].set(shift).at[:, WIDTH].set(growth)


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
