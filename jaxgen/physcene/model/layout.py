"""Rooms as arrays of fixed size.

Everything here is in metres in the floor's own frame: centred on the room, and turned so that most
walls run along the axes. `floors.Frame` leads back to the plan's coordinates.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxgen.checks import check_shapes
from jaxgen.errors import require
from jaxgen.geometry import Boxes, Segments
from jaxgen.geometry.vectors import cross

DOOR_CLEARANCE = 0.5
"""Metres inside each door that the network learns to leave clear."""

OVERHEAD = 1.5
"""Metres. A hanging box whose centre is higher blocks no floor, as in the authors' code."""


class Floor(NamedTuple):
    """An empty room. With no plan, every segment is masked out.

    `walls`, `doors` and `windows` are exact. `sketch` is what the network sees: the longest walls
    of a simplified outline, doors and windows. Each row of `traits` holds a one-hot of those three
    kinds, then the sill's height.
    """

    room: Int[Array, ""]
    half_size: Float[Array, " 2"]
    walls: Segments
    doors: Segments
    windows: Segments
    sketch: Segments
    traits: Float[Array, "sketch 4"]

    @property
    def area(self) -> Float[Array, ""]:
        """In square metres, and 0 with no plan."""
        start, end, mask = self.walls
        return (mask * cross(start, end)).sum() / 2

    @property
    def sketched_walls(self) -> Segments:
        return self.sketch._replace(mask=self.sketch.mask & (self.traits[:, 0] > 0))


class Layout(NamedTuple):
    """Objects in slots. `category` indexes the model's catalogue; `present` marks used slots."""

    boxes: Boxes
    category: Int[Array, " slots"]
    code: Float[Array, "slots code"]
    present: Bool[Array, " slots"]

    @property
    def overhead(self) -> Bool[Array, " slots"]:
        """Which slots hang, as ceiling lamps do, in the way of no agent and no door."""
        height = self.boxes.position[:, 2]
        return (height > OVERHEAD) & (height - self.boxes.size[:, 2] / 2 > OVERHEAD / 3)

    def posed(self, where: Bool[Array, " slots"], xy: Array, front: Array) -> "Layout":
        """With the boxes of some slots at new places and headings."""
        boxes, where = self.boxes, where[:, None]
        moved = boxes.moved(jnp.where(where, xy - boxes.xy, 0))
        return self._replace(boxes=moved._replace(front=jnp.where(where, front, boxes.front)))


def check_floor(floor: Floor) -> None:
    """Assert that it is one floor, and not a plan or a batch."""
    found = type(floor).__name__
    require(isinstance(floor, Floor), f"floor must be a Floor, from encode_plan, not a {found}")
    shapes = {"floor.room": (floor.room, ""), "floor.half_size": (floor.half_size, "2")}
    for name in ("walls", "doors", "windows", "sketch"):
        for field, axes in (("start", " 2"), ("end", " 2"), ("mask", "")):
            shapes[f"floor.{name}.{field}"] = getattr(getattr(floor, name), field), name + axes
    check_shapes(shapes | {"floor.traits": (floor.traits, "sketch 4")})


def check_layout(layout: Layout, **sizes: int) -> None:
    """Assert that it is one layout. `sizes` may fix `slots` and `code`."""
    arrays = *layout.boxes, *layout[1:]
    names = *(f"boxes.{name}" for name in Boxes._fields), *Layout._fields[1:]
    axes = "slots 3", "slots 3", "slots 2", "slots", "slots code", "slots"
    pairs = zip(names, zip(arrays, axes, strict=True), strict=True)
    check_shapes({f"layout.{name}": pair for name, pair in pairs}, **sizes)


def without_plan(floor: Floor, drop: Bool[Array, ""], half_size: float) -> Floor:
    """If `drop`, keep only the room's type, and give it the typical `half_size`."""
    parts = floor.walls, floor.doors, floor.windows, floor.sketch
    walls, doors, windows, sketch = (part._replace(mask=part.mask & ~drop) for part in parts)
    half = jnp.where(drop, half_size, floor.half_size)
    return Floor(floor.room, half, walls, doors, windows, sketch, floor.traits)
