"""A mesh bound to its blobs. Everything here is in the mesh's own frame and units, in float64."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from jaxgen.canor.model.trained import Model
from jaxgen.canor.pipeline.frame import Frame
from jaxgen.mesh.parts import Mesh, carried
from jaxgen.mesh.surface import Shape, make_shape


class Blobs(NamedTuple):
    """A rig's blobs in one pose. A rotation's columns are the axes along which it scales."""

    position: Float[np.ndarray, "blobs 3"]
    rotation: Float[np.ndarray, "blobs 3 3"]
    scale: Float[np.ndarray, "blobs 3"]
    opacity: Float[np.ndarray, " blobs"]


def _firsts(welded: np.ndarray) -> np.ndarray:
    return np.unique(welded, return_index=True)[1]


@dataclasses.dataclass(frozen=True, eq=False)
class Rig:
    """Each vertex of `mesh` follows the four blobs in `joints`, by its `weights`."""

    mesh: Mesh
    rest: Blobs
    joints: Int[np.ndarray, "vertices 4"]
    weights: Float[np.ndarray, "vertices 4"]
    frame: Frame
    """To where the mesh stands upright, faces +z and has the model's size."""
    model: Model | None
    """None if the blobs were fitted to this mesh alone."""
    model_name: str
    score: float
    """From 0 to 1: how well the mesh fits the model, or the best of those that were tried."""
    obj: bytes | None = dataclasses.field(default=None, repr=False)
    """The OBJ file that `mesh` came from, if any. Its vertices are all there, in their order."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"blob_{index:02d}" for index in range(len(self.rest.position)))

    @functools.cached_property
    def skin(self) -> sparse.csr_array:
        """The weights as a matrix of vertices by blobs."""
        starts = np.arange(0, self.joints.size + 1, self.joints.shape[1])
        size = len(self.joints), len(self.names)
        return sparse.csr_array((self.weights.ravel(), self.joints.ravel(), starts), size)

    @functools.cached_property
    def surface(self) -> tuple[Shape, Int[np.ndarray, " welded"]]:
        """The welded surface without stray parts, and a mesh vertex for each of its own."""
        shape, welded = make_shape(self.mesh.vertices, self.mesh.faces)
        return shape.without_strays(), _firsts(welded)

    def keep_surface(self, shape: Shape, welded: Int[np.ndarray, " vertices"]) -> None:
        """Spare `surface` its work, given the mesh's `make_shape` without its strays."""
        vars(self)["surface"] = shape, _firsts(welded)

    def maps(self, blobs: Blobs) -> Float[np.ndarray, "vertices 3 4"]:
        """What each vertex's affine map adds to the identity, so that no edit adds exactly zero."""
        rest = self.rest
        grown = blobs.rotation * (blobs.scale / rest.scale)[:, None] - rest.rotation
        linear = grown @ rest.rotation.mT
        shift = blobs.position - rest.position - np.einsum("kij,kj->ki", linear, rest.position)
        return (self.skin @ np.dstack([linear, shift]).reshape(-1, 12)).reshape(-1, 3, 4)

    def vertices(self, blobs: Blobs) -> Float[np.ndarray, "vertices 3"]:
        """The mesh's vertices in a pose, by linear blend skinning."""
        maps, points = self.maps(blobs), self.mesh.vertices
        return points + np.einsum("vij,vj->vi", maps[..., :3], points) + maps[..., 3]

    def posed(self, blobs: Blobs) -> Mesh:
        """The mesh in a pose, with its materials, UVs and turned normals."""
        linear = self.maps(blobs)[..., :3] + np.eye(3)
        parts = tuple(
            dataclasses.replace(part, attributes=carried(part.attributes, linear[part.sources]))
            for part in self.mesh.parts
        )
        return Mesh(self.vertices(blobs), self.mesh.faces, parts)
