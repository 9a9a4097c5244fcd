"""Between a `Layout` and the array that is denoised.

Each slot is a row: position (2), front (2), log extents and underside height standardised for the
category (4), shape code, and a one-hot category whose last entry means "empty". This is the paper's
object tuple, scaled so that one noise level suits every channel.
"""

import dataclasses

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxgen.checks import check_shapes
from jaxgen.geometry import Boxes
from jaxgen.geometry.vectors import unit
from jaxgen.physcene.config import ModelConfig
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.layout import Floor, Layout

POSITION, FRONT, EXTENTS = slice(0, 2), slice(2, 4), slice(4, 8)
WIDTH = EXTENTS.start + 1

Rows = Float[Array, "slots channels"]


@dataclasses.dataclass(frozen=True)
class Codec:
    config: ModelConfig
    catalogue: Catalogue

    @property
    def geometry_width(self) -> int:
        """The channels before the category's."""
        return EXTENTS.stop + self.config.code_width

    @property
    def classes(self) -> int:
        return len(self.catalogue.categories) + 1

    @property
    def shape(self) -> tuple[int, int]:
        return self.config.slots, self.geometry_width + self.classes

    def pack(self, rows: Rows) -> Float[Array, " numbers"]:
        """Flat, with the codes last, so that a seed gives the rest the same noise without them."""
        codes = slice(EXTENTS.stop, self.geometry_width)
        rest = jnp.hstack([rows[:, : codes.start], rows[:, codes.stop :]])
        return jnp.concatenate([rest.ravel(), rows[:, codes].ravel()])

    def unpack(self, numbers: Float[Array, " numbers"]) -> Rows:
        slots, width = self.config.slots, EXTENTS.stop + self.classes
        rest = numbers[: slots * width].reshape(slots, width)
        codes = numbers[slots * width :].reshape(slots, self.config.code_width)
        return jnp.hstack([rest[:, : EXTENTS.stop], codes, rest[:, EXTENTS.stop :]])

    def metres(self, floor: Floor) -> Float[Array, " 2"]:
        """Metres in one unit of each position channel."""
        return floor.half_size / self.config.position_scale

    def encode(self, layout: Layout, floor: Floor) -> Rows:
        boxes, column = layout.boxes, self.catalogue.column
        bottom = boxes.position[:, 2:] - boxes.size[:, 2:] / 2
        extents = jnp.concatenate([jnp.log(jnp.maximum(boxes.size, 1e-3)), bottom], axis=-1)
        extents = (extents - column("mean")[layout.category]) / column("deviation")[layout.category]
        geometry = jnp.hstack([boxes.xy / self.metres(floor), boxes.front, extents, layout.code])
        label = jnp.where(layout.present, layout.category, self.classes - 1)
        classes = self.config.class_scale * jax.nn.one_hot(label, self.classes)
        return jnp.hstack([jnp.where(layout.present[:, None], geometry, 0), classes])

    def boxes(self, rows: Rows, mix: Float[Array, "slots categories"], floor: Floor) -> Boxes:
        """Each slot's box if it is of the categories weighted by `mix`, held to their sizes."""
        columns = map(self.catalogue.column, ("mean", "deviation", "low", "high"))
        mean, deviation, low, high = (jnp.matmul(mix, x, precision="highest") for x in columns)
        extents = jnp.clip(mean + deviation * rows[:, EXTENTS], low, high)
        size = jnp.exp(extents[:, :3])
        height = extents[:, 3:] + size[:, 2:] / 2
        position = jnp.hstack([rows[:, POSITION] * self.metres(floor), height])
        return Boxes(position, size, unit(rows[:, FRONT]))

    def decode(self, rows: Rows, floor: Floor) -> Layout:
        """The likeliest layout. A room is never empty: one slot is always in use."""
        check_shapes({"sample": (rows, self.shape)})
        classes = rows[:, self.geometry_width :]
        category = classes[:, :-1].argmax(-1)
        likelier = classes[:, :-1].sum(-1) > classes[:, -1]
        present = likelier if self._soft else classes.argmax(-1) < self.classes - 1
        boxes = self.boxes(rows, jax.nn.one_hot(category, self.classes - 1), floor)
        code = rows[:, EXTENTS.stop : self.geometry_width]
        surest = classes[:, -1].argmin() if self.config.own_slots else 0
        return Layout(boxes, category, code, present.at[surest].set(True))

    @property
    def _soft(self) -> bool:
        """Whether the class channels of an estimate are probabilities, and so may be summed."""
        return self.config.output == "structured"
