"""What the built-in designs are put together with."""

import contextlib
import functools
import math
from collections.abc import Iterator
from typing import Any

from jaxgen.physcene.furniture.piece import (
    Finish,
    Joint,
    Link,
    Piece,
    Shape,
    Span,
    Surface,
    Vector,
)

_wood, _cloth = (functools.partial(Finish, pattern=name) for name in ("wood", "cloth"))

OAK, WALNUT, BIRCH = _wood("#c49a66", 550), _wood("#7a5238", 600), _wood("#e0c9a2", 500)
PAINT, SAGE, NAVY = Finish("#efece4", 550), Finish("#93a892", 550), Finish("#44587a", 550)
STEEL, IRON, BRASS = Finish("#b9bec4", 1200), Finish("#3b3d42", 1200), Finish("#c7a24d", 1500)
ENAMEL, CHINA, STONE = (
    Finish("#f3f4f5", 1000),
    Finish("#f8f8f6", 500),
    Finish("#d9d6cf", 1500, pattern="stone"),
)
GLASS, CLAY, CARD = Finish("#5d7885", 900), Finish("#b9694a", 700), Finish("#c39c6b", 250)
LINEN, SLATE, TEAL = _cloth("#f1ebdd", 45), _cloth("#7f8896", 60), _cloth("#4f8a8b", 60)
RUST, MUSTARD, LEAF = _cloth("#b8603f", 60), _cloth("#d6a743", 60), Finish("#5a8f4e", 15)
RED, BLUE, BLACK = Finish("#bf4038", 600), Finish("#4e7bb5", 600), Finish("#26272b", 500)
WICKER, SHADE = Finish("#cdb182", 200), Finish("#f6e9c4", 10)
PANE, SILVERED = Finish("#c4e2ea", 2500, 0.35), Finish("#d3e4ec", 1200)

QUARTER = (0.0, math.pi / 2)
"""The limits of a hinge that opens to a right angle."""

_AXES = {"x": (0.0, math.pi / 2, 0.0), "y": (math.pi / 2, 0.0, 0.0), "z": (0.0, 0.0, 0.0)}


def about(middle: float, length: float) -> Span:
    return middle - length / 2, middle + length / 2


def inset(span: Span, margin: float) -> Span:
    return span[0] + margin, span[1] - margin


def ends(span: Span, length: float) -> tuple[Span, Span]:
    """The first and the last `length` of a span."""
    return (span[0], span[0] + length), (span[1] - length, span[1])


def divided(span: Span, count: int, gap: float = 0.0) -> list[Span]:
    step = (span[1] - span[0] + gap) / count
    return [(span[0] + i * step, span[0] + (i + 1) * step - gap) for i in range(count)]


def middle(span: Span) -> float:
    return (span[0] + span[1]) / 2


def extent(span: Span) -> float:
    return span[1] - span[0]


class Kit:
    """A piece in the making, of depth `d`, width `w` and height `h`, over `xs` and `ys`."""

    def __init__(self, size: Vector) -> None:
        self.d, self.w, self.h = size
        self.xs, self.ys = about(0, self.d), about(0, self.w)
        self.across = min(self.d, self.w)
        self.surfaces: list[Surface] = []
        self.blocks: list[tuple[Span, Span]] = []
        self._shapes: list[Shape] = []
        self._moving: list[Link] = []

    def box(self, xs: Span, ys: Span, zs: Span, finish: Finish, **looks: Any) -> None:
        centre, size = (middle(xs), middle(ys), middle(zs)), (extent(xs), extent(ys), extent(zs))
        self._shapes.append(Shape("box", centre, size, finish, **looks))

    def rod(
        self, at: Span, diameter: float, span: Span, finish: Finish, axis: str = "z", **looks: Any
    ) -> None:
        """A cylinder over `span` of one axis, `at` a place on the other two."""
        (a, b), along = at, middle(span)
        centre = {"x": (along, a, b), "y": (a, along, b), "z": (a, b, along)}[axis]
        size = (diameter, diameter, extent(span))
        self._shapes.append(Shape("cylinder", centre, size, finish, _AXES[axis], **looks))

    def ball(self, centre: Vector, diameter: float, finish: Finish) -> None:
        self._shapes.append(Shape("sphere", centre, (diameter, diameter, diameter), finish))

    def ring(
        self, at: Span, diameter: float, wall: float, zs: Span, finish: Finish, sides: int = 10
    ) -> None:
        """An upright tube of boxes, since a hollow is not convex."""
        half = math.pi / sides
        radius = diameter / 2 * math.cos(half) - wall / 2
        size = (wall, diameter * math.sin(half), extent(zs))
        for angle in (2 * half * side for side in range(sides)):
            centre = at[0] + radius * math.cos(angle), at[1] + radius * math.sin(angle), middle(zs)
            self._shapes.append(Shape("box", centre, size, finish, (0.0, 0.0, angle)))

    def tray(self, xs: Span, ys: Span, zs: Span, wall: float, finish: Finish, **looks: Any) -> None:
        """A box with no top."""
        self.box(inset(xs, wall), inset(ys, wall), (zs[0], zs[0] + wall), finish)
        for end in ends(xs, wall):
            self.box(end, inset(ys, wall), zs, finish, **looks)
        for end in ends(ys, wall):
            self.box(xs, end, zs, finish, **looks)

    def legs(
        self, xs: Span, ys: Span, zs: Span, side: float, finish: Finish, *, turned: bool = False
    ) -> None:
        for x in ends(xs, side):
            for y in ends(ys, side):
                if turned:
                    self.rod((middle(x), middle(y)), side, zs, finish, taper=1.5)
                else:
                    self.box(x, y, zs, finish)

    def frame(self, xs: Span, ys: Span, zs: Span, border: float, finish: Finish) -> None:
        """Four bars round an upright opening that faces the front."""
        for side in ends(ys, border):
            self.box(xs, side, zs, finish)
        for rail in ends(zs, border):
            self.box(xs, inset(ys, border), rail, finish)

    def surface(
        self, xs: Span, ys: Span, z: float, headroom: float = math.inf, *, shut: bool = False
    ) -> None:
        self.surfaces.append(Surface(xs, ys, z, headroom, shut))

    @contextlib.contextmanager
    def moving(self, noun: str, joint: Joint) -> Iterator[None]:
        """Shapes added in the block move on `joint`."""
        still, self._shapes = self._shapes, []
        yield
        self._moving.append(Link(noun, tuple(self._shapes), joint))
        self._shapes = still

    def join(self, other: "Kit", at: Span, quarter: int) -> None:
        """Add another kit's work, turned a quarter left (1), right (-1) or not at all (0)."""

        def turned(x: float, y: float) -> Span:
            return (-quarter * y, quarter * x) if quarter else (x, y)

        def point(p: Vector) -> Vector:
            x, y = turned(p[0], p[1])
            return x + at[0], y + at[1], p[2]

        def shape(old: Shape) -> Shape:
            turn = (*old.turn[:2], old.turn[2] + quarter * math.pi / 2)
            return old._replace(centre=point(old.centre), turn=turn)

        def rectangle(xs: Span, ys: Span) -> tuple[Span, Span]:
            (x0, y0, _), (x1, y1, _) = (point((x, y, 0)) for x, y in zip(xs, ys, strict=True))
            return (min(x0, x1), max(x0, x1)), (min(y0, y1), max(y0, y1))

        self._shapes += map(shape, other._shapes)
        self.surfaces += [
            Surface(*rectangle(s.xs, s.ys), s.z, s.headroom, s.shut) for s in other.surfaces
        ]
        self.blocks.append(rectangle(other.xs, other.ys))
        for link in other._moving:
            old = link.joint
            assert old is not None
            axis = (*turned(*old.axis[:2]), old.axis[2])
            anchor, handle = point(old.anchor), point(old.handle)
            joint = Joint(old.kind, anchor, axis, old.limits, handle, turned(1, 0))
            self._moving.append(Link(link.name, tuple(map(shape, link.shapes)), joint))

    def piece(self) -> Piece:
        nouns = [link.name for link in self._moving]
        names = [f"{noun}_{nouns[:i].count(noun)}" for i, noun in enumerate(nouns)]
        moving = (Link(names[i], link.shapes, link.joint) for i, link in enumerate(self._moving))
        links = (Link("body", tuple(self._shapes)), *moving)
        return Piece(links, tuple(self.surfaces), tuple(self.blocks))
