"""One piece of furniture: x is its front, y its left and z up, from the middle of its underside."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Float

from jaxgen.geometry.transforms import about
from jaxgen.mesh.parts import Mesh

Vector = tuple[float, float, float]
Span = tuple[float, float]
Bounds = Float[np.ndarray, "... 2 3"]
"""The least and the greatest corner of a box along the piece's axes."""

UNTURNED: Vector = (0.0, 0.0, 0.0)
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_SWEEP_STEP = math.radians(5)  # An arc of 1 m radius strays 1 mm from its chord.
_STRETCH = (0.5, 3.0)  # A design is built within these multiples of its own size, then stretched.


@functools.lru_cache(maxsize=1024)
def rotation(turn: Vector) -> Float[np.ndarray, "3 3"]:
    """The matrix of roll, pitch and yaw about the fixed axes, as URDF has them."""
    roll, pitch, yaw = about(np.eye(3), np.array(turn))
    return yaw @ pitch @ roll


def vector(values: np.ndarray) -> Vector:
    x, y, z = values.tolist()
    return x, y, z


class Finish(NamedTuple):
    """A colour as `#rrggbb`, and kg/m³. A tube's or a cushion's is that of the solid it fills.

    `pattern` names the grain that shows on it, in `patterns.PATTERNS`.
    """

    colour: str
    density: float
    opacity: float = 1.0
    pattern: str | None = None

    @property
    def rgba(self) -> tuple[float, ...]:
        """Red, green, blue and opacity from 0 to 1, in sRGB."""
        return *(int(self.colour[i : i + 2], 16) / 255 for i in (1, 3, 5)), self.opacity


class Shape(NamedTuple):
    """A convex solid, or a `mesh` in the unit cube that only shows. A cylinder's axis is its own z.

    `soft` edges, and a cylinder's `taper` (its top's radius over its foot's), are for looks only.
    """

    kind: Literal["box", "cylinder", "sphere", "mesh"]
    centre: Vector
    size: Vector
    finish: Finish
    turn: Vector = UNTURNED
    soft: bool = False
    taper: float = 1.0
    solid: bool = True
    visible: bool = True
    mesh: Mesh | None = None


class Joint(NamedTuple):
    """A hinge in radians or a slide in metres, closed at 0. `handle` is gripped from `facing`."""

    kind: Literal["hinge", "slide"]
    anchor: Vector
    axis: Vector
    limits: Span
    handle: Vector
    facing: Span = (1.0, 0.0)

    def moved(self, points: np.ndarray, values: np.ndarray) -> Float[np.ndarray, "values n 3"]:
        """Where points of the closed part lie at each of the joint's values."""
        if self.kind == "slide":
            return points + values[:, None, None] * self.axis
        return (points - self.anchor) @ about(self.axis, values).mT + self.anchor

    def travel(self) -> np.ndarray:
        """Values from limit to limit, near enough together to stand for all."""
        low, high = self.limits
        steps = math.ceil((high - low) / _SWEEP_STEP) if self.kind == "hinge" else 1
        return np.linspace(low, high, steps + 1)


def corners_of(bounds: Bounds) -> Float[np.ndarray, "... 8 3"]:
    return bounds[..., _CORNERS, np.arange(3)]


@dataclasses.dataclass(frozen=True, eq=False)
class Link:
    """A rigid body. One with a `joint` moves on the piece's first link."""

    name: str
    shapes: tuple[Shape, ...]
    joint: Joint | None = None

    @functools.cached_property
    def bounds(self) -> Bounds:
        """Of each solid shape."""
        solids = [shape for shape in self.shapes if shape.solid]
        centres = np.array([shape.centre for shape in solids])
        sizes = [s.size if s.turn == UNTURNED else abs(rotation(s.turn)) @ s.size for s in solids]
        halves = np.array(sizes)
        return np.stack([centres - halves / 2, centres + halves / 2], axis=1)

    @functools.cached_property
    def sweep(self) -> Bounds:
        """The box that holds it at every value of its joint."""
        assert self.joint is not None
        if self.joint.kind == "slide":  # Its ends suffice, and so do two corners of each shape.
            points = self.joint.moved(self.bounds.reshape(-1, 3), np.array(self.joint.limits))
        else:
            points = self.joint.moved(corners_of(self.bounds).reshape(-1, 3), self.joint.travel())
        return np.array([points.min(axis=(0, 1)), points.max(axis=(0, 1))])


class Surface(NamedTuple):
    """A level rectangle that things may stand on, with the free height above it.

    One that is `shut` lies behind a door.
    """

    xs: Span
    ys: Span
    z: float
    headroom: float = math.inf
    shut: bool = False


@dataclasses.dataclass(frozen=True, eq=False)
class Piece:
    """`blocks` are the floor's rectangles that it covers, if those are less than its box."""

    links: tuple[Link, ...]
    surfaces: tuple[Surface, ...] = ()
    blocks: tuple[tuple[Span, Span], ...] = ()

    @property
    def moving(self) -> tuple[Link, ...]:
        return self.links[1:]

    @functools.cached_property
    def bounds(self) -> Bounds:
        """Of each solid shape, closed."""
        return np.concatenate([link.bounds for link in self.links])

    @functools.cached_property
    def sweeps(self) -> Bounds:
        """Of each moving link: together, the kinematic envelope."""
        return np.array([link.sweep for link in self.moving]).reshape(-1, 2, 3)


def _stretched_shape(shape: Shape, factors: np.ndarray) -> Shape:
    size = shape.size * np.linalg.norm(factors[:, None] * rotation(shape.turn), axis=0)
    if abs(math.sin(2 * shape.turn[2])) > 1e-6:  # An oblique box can't shear, so it must shrink.
        size[:2] = np.array(shape.size[:2]) * np.abs(factors[:2]).min()
    if shape.kind in ("cylinder", "sphere"):
        round_axes = 2 if shape.kind == "cylinder" else 3
        size[:round_axes] = size[:round_axes].min()
    roll, pitch, yaw = shape.turn
    if shape.kind == "mesh":
        size = factors * shape.size
    elif factors[1] < 0:
        roll, yaw = -roll, -yaw
    centre = vector(factors * shape.centre)
    return shape._replace(centre=centre, size=vector(size), turn=(roll, pitch, yaw))


def _stretched_joint(joint: Joint, factors: np.ndarray) -> Joint:
    axis = factors * joint.axis
    length = float(np.linalg.norm(axis))
    scale, sign = (length, 1) if joint.kind == "slide" else (1, np.sign(factors[1]))
    anchor, handle = vector(factors * joint.anchor), vector(factors * joint.handle)
    limits = joint.limits[0] * scale, joint.limits[1] * scale
    facing = joint.facing[0], joint.facing[1] * float(np.sign(factors[1]))
    return Joint(joint.kind, anchor, vector(sign * axis / length), limits, handle, facing)


def stretched(piece: Piece, factors: np.ndarray) -> Piece:
    """Scaled along each axis, and mirrored if y's factor is negative. Round shapes stay round."""
    if (factors == 1).all():
        return piece
    fx, fy, fz = factors.tolist()

    def scaled(span: Span, factor: float) -> Span:
        low, high = sorted(end * factor for end in span)
        return low, high

    links = []
    for link in piece.links:
        shapes = tuple(_stretched_shape(shape, factors) for shape in link.shapes)
        links.append(Link(link.name, shapes, link.joint and _stretched_joint(link.joint, factors)))
    surfaces = (
        Surface(scaled(s.xs, fx), scaled(s.ys, fy), s.z * fz, s.headroom * fz, s.shut)
        for s in piece.surfaces
    )
    blocks = ((scaled(xs, fx), scaled(ys, fy)) for xs, ys in piece.blocks)
    return Piece(tuple(links), tuple(surfaces), tuple(blocks))


@dataclasses.dataclass(frozen=True)
class Design:
    """One style of one category, which makes a piece of any size. Its `name` identifies it.

    `size` is its usual size, and it suits those from `low` to `high`. A `free` piece can be pushed
    about, a `handed` one has a left side that belongs by a wall, and seats tuck under one with
    `knee_room`. A `blind` one has no doors, for a corner where a neighbour covers its front. A
    `fitted` counter is for kitchens whose stove and sink are pieces of their own. `scale` times
    `size` is the size in the file that it came from.
    """

    name: str
    category: str = dataclasses.field(repr=False)
    size: Vector = dataclasses.field(repr=False)
    make: Callable[[Vector], Piece] = dataclasses.field(repr=False)
    low: Vector = dataclasses.field(default=(0.0, 0.0, 0.0), repr=False)
    high: Vector = dataclasses.field(default=(math.inf, math.inf, math.inf), repr=False)
    free: bool = dataclasses.field(default=False, repr=False)
    handed: bool = dataclasses.field(default=False, repr=False)
    knee_room: bool = dataclasses.field(default=False, repr=False)
    blind: bool = dataclasses.field(default=False, repr=False)
    fitted: bool = dataclasses.field(default=False, repr=False)
    scale: float = dataclasses.field(default=1.0, repr=False)

    def __hash__(self) -> int:
        return hash(self.name)  # Every use of a built piece looks it up.

    @property
    def plain(self) -> "Design":
        """The design in its own colours, and not a palette's."""
        return self

    def suits(self, size: Vector) -> bool:
        return all(a <= side <= b for a, side, b in zip(self.low, size, self.high, strict=True))

    @functools.lru_cache(maxsize=2048)  # noqa: B019 (designs live as long as their library)
    def build(self, size: Vector, mirrored: bool = False) -> Piece:
        """The piece that, closed and with its handles, lies in a box of this size."""
        least, most = (np.multiply(self.size, factor) for factor in _STRETCH)
        sound = np.clip(size, np.maximum(least, self.low), most)
        return stretched(self.make(vector(sound)), size / sound * (1, 1 - 2 * mirrored, 1))
