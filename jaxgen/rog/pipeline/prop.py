"""An object to be handled."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from jaxgen.errors import Notify, require
from jaxgen.io.documents import naming
from jaxgen.mesh.read import Mesh, read_mesh
from jaxgen.rog.model.shape import Shape
from jaxgen.rog.pipeline.surface import Surface, shape_of, surface_of

SMALLEST, LONGEST, WIDEST = 0.04, 2.5, 1.5
"""Metres: the least and most for an object's longest side, and the most for its middle one."""


FURNITURE = 8.0
"""Metres: the most for a side of something that stays where it is."""


def require_size(size: np.ndarray, *, movable: bool) -> None:
    _, middle, longest = np.sort(size)
    read = f"the object is {' x '.join(f'{side:.3g}' for side in size)} m"
    require(longest >= SMALLEST, f"{read}, under the least of {SMALLEST} m; check --units")
    most = (LONGEST, WIDEST) if movable else (FURNITURE, FURNITURE)
    require(
        longest <= most[0] and middle <= most[1],
        f"{read}, too large for one person (the limit is {most[0]} m on the longest side and "
        f"{most[1]} m on the next); if the file is not in metres give --units (cm, mm, in or ft), "
        "or else scale it down with --scale",
    )


class Prop:
    """A triangle mesh in metres, standing upright with z up, at any place and heading.

    `size` is its extent along the sides of its footprint, and up. `appearance` holds the materials
    of a mesh that came from a file. One that is not `movable`, such as a bed, may be larger.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        appearance: Mesh | None = None,
        movable: bool = True,
    ) -> None:
        self.vertices, self.faces = np.asarray(vertices, float), np.asarray(faces)
        self.appearance = appearance
        shaped = self.vertices.shape[1:] == self.faces.shape[1:] == (3,) and len(self.faces) > 0
        require(shaped, "a mesh is vertices (V, 3) and one triangle or more, as faces (F, 3)")
        require(bool(np.isfinite(self.vertices).all()), "some vertices are NaN or infinite")
        whole = self.faces.dtype.kind in "iu"
        valid = whole and 0 <= self.faces.min() <= self.faces.max() < len(self.vertices)
        require(valid, "faces must be whole numbers that index the vertices")
        self._surface = surface_of(self.vertices, self.faces)
        self.size = self._surface.size
        require_size(self.size, movable=movable)
        self.origin = self._surface.origin
        self.centred = self.vertices - self.origin
        self._shapes: dict[int, Shape] = {}

    @property
    def sides(self) -> int:
        """How many sides a person may take it by."""
        return len(self._surface.sides)

    def surface(self, side: int) -> Surface:
        """The surface with one of its graspable sides toward the person. `side` wraps round."""
        sides = self._surface.sides
        return self._surface.turned(sides[side % len(sides)])

    def shape(self, side: int) -> Shape:
        side %= len(self._surface.sides)
        if side not in self._shapes:
            self._shapes[side] = shape_of(self.surface(side))
        return self._shapes[side]


def read_object(
    path: str | Path,
    *,
    up: str | None = None,
    units: str | None = None,
    notify: Notify = warnings.warn,
    scale: float = 1.0,
    movable: bool = True,
) -> Prop:
    """Read an OBJ, GLB, glTF, PLY or STL file as something to handle, at `scale` times its size.

    `notify` is told of each material or texture that could not be read.
    """
    require(0 < scale < np.inf, f"`scale` must be above 0, not {scale}")
    mesh = read_mesh(path, up=up, units=units, notify=notify)
    mesh = mesh if scale == 1 else mesh.transformed(scale * np.eye(3))
    with naming(path):
        return Prop(mesh.vertices, mesh.faces, appearance=mesh, movable=movable)
