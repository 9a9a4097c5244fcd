"""A mesh bound to its blobs. Everything here is in the mesh's own frame and units, in float64."""

import dataclasses
import functools

import jax
import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from jaxgen.canor.model.blobs import Blobs, Cloud, fields_of
from jaxgen.canor.model.trained import Model
from jaxgen.canor.pipeline.armature import building, growing
from jaxgen.canor.pipeline.armature.bones import Armature
from jaxgen.canor.pipeline.asset import MeshObject
from jaxgen.canor.pipeline.frame import Frame
from jaxgen.canor.refine.fit import Skinned
from jaxgen.canor.sample import RigArrays, added_maps
from jaxgen.checks import check_shapes
from jaxgen.geometry import skinning
from jaxgen.geometry.transforms import apply
from jaxgen.mesh.parts import Mesh, carried
from jaxgen.mesh.surface import Shape, make_shape

FIT_POINTS = 1536
"""The points of a rig's surface, and of a target, that the fit matches."""


def _firsts(welded: np.ndarray) -> np.ndarray:
    return np.unique(welded, return_index=True)[1]


def skinned_samples(
    shape: Shape, joints: np.ndarray, weights: np.ndarray, blobs: int, count: int
) -> Skinned:
    """Evenly spread points of a surface, with their normals and its vertices' weights."""
    spots = shape.spots(count, np.random.default_rng(0))
    cells = blobs * np.arange(count)[:, None, None] + joints[spots.corners]
    shares = spots.shares[..., None] * weights[spots.corners]
    table = np.bincount(cells.ravel(), shares.ravel(), count * blobs).reshape(count, blobs)
    return Skinned(Cloud(*spots.on(shape.vertices)), table)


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
    skeleton: Armature | None = dataclasses.field(default=None, repr=False)
    """The armature that was made with the rig, if one was. Read `armature`."""
    objects: tuple[MeshObject, ...] = dataclasses.field(default=(), repr=False)
    """The separate meshes of the glTF that `mesh` came from, if any."""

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

    def samples(self, count: int) -> Skinned:
        """Evenly spread points of the surface, with their normals and weights."""
        shape, rows = self.surface
        return skinned_samples(shape, self.joints[rows], self.weights[rows], len(self.names), count)

    @functools.cached_property
    def armature(self) -> Armature:
        """One tree of bones, each of which carries some of the blobs."""
        if self.skeleton is not None:
            return self.skeleton
        shape, (cloud, weights) = self.surface[0], self.samples(growing.SAMPLES)
        regions = growing.regions_of(self.frame.cloud_inward(*cloud), weights, None)
        inward = shape.moved(self.frame.inward(shape.vertices))
        return building.grown(inward, regions).moved(self.frame.outward)

    def bones(self, blobs: Blobs) -> tuple[np.ndarray, np.ndarray]:
        """Each bone's rotation from its rest, and the place of its joint, in a pose."""
        leads, rest = self.armature.leads, self.rest
        turns = blobs.rotation[leads] @ rest.rotation[leads].mT
        return turns, blobs.position[leads] + apply(
            turns, self.armature.joints - rest.position[leads]
        )

    def arrays(self) -> RigArrays:
        """The rig on the device, for `posed_vertices` and `fit_blobs`."""
        mesh, surface = (self.mesh.vertices, self.skin.toarray()), self.samples(FIT_POINTS)
        return jax.device_put(RigArrays(self.rest, *mesh, surface, self.frame.scale))

    def _added(self, blobs: Blobs) -> np.ndarray:
        check_shapes(fields_of("blobs", blobs, Blobs), blobs=len(self.names))
        return added_maps(self.rest, Blobs(*map(np.asarray, blobs)))

    def maps(self, blobs: Blobs) -> Float[np.ndarray, "vertices 3 4"]:
        """What each vertex's affine map adds to the identity."""
        return skinning.blend(self.skin, self._added(blobs))

    def vertices(self, blobs: Blobs) -> Float[np.ndarray, "vertices 3"]:
        """The mesh's vertices in a pose, by linear blend skinning."""
        return self.mesh.vertices + skinning.skin(self.mesh.vertices, self.skin, self._added(blobs))

    def posed(self, blobs: Blobs) -> Mesh:
        """The mesh in a pose, with its materials, UVs and turned normals."""
        linear = self.maps(blobs)[..., :3] + np.eye(3)
        parts = tuple(
            dataclasses.replace(part, attributes=carried(part.attributes, linear[part.sources]))
            for part in self.mesh.parts
        )
        return Mesh(self.vertices(blobs), self.mesh.faces, parts)
