"""An object to be handled."""

import numpy as np
from numpy.typing import ArrayLike

from jaxgen.errors import require
from jaxgen.mesh.read import Mesh
from jaxgen.rog.model.shape import Shape
from jaxgen.rog.pipeline.surface import Surface, shape_of, surface_of

SMALLEST, LONGEST, WIDEST = 0.04, 2.5, 1.5
"""Metres: the least and most for an object's longest side, and the most for its middle one."""


def _require_handleable(size: np.ndarray) -> None:
    _, middle, longest = np.sort(size)
    read = f"the object is {' x '.join(f'{side:.3g}' for side in size)} m"
    require(longest >= SMALLEST, f"{read}, under the least of {SMALLEST} m; check --units")
    require(
        longest <= LONGEST and middle <= WIDEST,
        f"{read}, too large for one person (the limit is {LONGEST} m on the longest side and "
        f"{WIDEST} m on the next); if the file is not in metres give --units (cm, mm, in or ft), "
        "or else scale it down",
    )


class Prop:
    """A triangle mesh in metres, standing upright with z up, at any place and heading.

    `size` is its extent along the sides of its footprint, and up. `appearance` holds the materials
    of a mesh that came from a file.
    """

    def __init__(
        self, vertices: ArrayLike, faces: ArrayLike, *, appearance: Mesh | None = None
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
        _require_handleable(self.size)
        self.centred = self.vertices - self._surface.origin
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
