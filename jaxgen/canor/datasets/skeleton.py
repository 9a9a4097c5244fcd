"""A training individual's own skeleton, used only to make new bodies and poses from it."""

import dataclasses
import functools

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse
from scipy.spatial.transform import Rotation

from jaxgen.geometry.kinematics import ancestry, kinematics
from jaxgen.geometry.skinning import bone_maps, skin
from jaxgen.geometry.transforms import apply, transform
from jaxgen.mesh.parts import unit
from jaxgen.mesh.surface import Shape, Vertices, half_edges


def turns_of(angles: Float[np.ndarray, "count 3"]) -> Rotation:
    """Rotations by angles about x, y and z, which are applied about x, then z, then y."""
    return Rotation.from_euler("xzy", angles[:, [0, 2, 1]])


@dataclasses.dataclass(frozen=True, eq=False)
class Skeleton:
    """One tree, its root first and every parent before its children, in the rest pose."""

    parents: Int[np.ndarray, " bones"]
    pivots: Float[np.ndarray, "bones 3"]
    weights: Float[np.ndarray, "vertices bones"]
    motions: Float[np.ndarray, "frames bones 3 4"]
    """Each bone's affine map from the rest pose to each frame. The first frame is the rest."""

    @functools.cached_property
    def below(self) -> Float[np.ndarray, "bones bones"]:
        """Row j is 1 at j and at its ancestors: times per-bone values, it sums down the tree."""
        return ancestry(self.parents)

    @functools.cached_property
    def chains(self) -> Int[np.ndarray, " bones"]:
        """The first bone of the unbranched run, such as a leg or a tail, that each bone is in."""
        first, children = np.arange(len(self.parents)), np.bincount(self.parents[1:])
        for bone, parent in enumerate(self.parents[1:], 1):
            if children[parent] == 1:
                first[bone] = first[parent]
        return first

    @functools.cached_property
    def masses(self) -> Float[np.ndarray, " bones"]:
        return self.weights.sum(axis=0, dtype=float) + 1e-9

    def centres(self, rest: Vertices) -> Float[np.ndarray, "bones 3"]:
        """The middle of the vertices that each bone carries."""
        return self.weights.T @ rest / self.masses[:, None]

    def directions(self, rest: Vertices) -> Float[np.ndarray, "bones 3"]:
        """From each pivot to the next of its chain, or else to the bone's middle."""
        ends, linked = self.centres(rest), self.chains != np.arange(len(self.parents))
        ends[self.parents[linked]] = self.pivots[linked]
        return unit(ends - self.pivots)

    def _spans(self, linear: np.ndarray, pivots: np.ndarray) -> np.ndarray:
        """From each parent's pivot to its child's, after the parent's `linear` map."""
        above = np.maximum(self.parents, 0)
        return apply(linear[above], pivots - pivots[above])

    def reshaped(
        self, rest: Vertices, lengths: np.ndarray, girths: np.ndarray
    ) -> tuple[Vertices, Float[np.ndarray, "bones 3"]]:
        """The rest pose and the pivots, with each bone scaled along and across itself."""
        along = self.directions(rest)
        linear = np.eye(3) * girths[:, None, None]
        linear += (lengths - girths)[:, None, None] * along[:, :, None] * along[:, None]
        pivots = self.pivots[0] + self.below @ self._spans(linear, self.pivots)
        return skin(rest, self.weights, bone_maps(linear, self.pivots, pivots)), pivots

    def posed(
        self, rest: Vertices, pivots: np.ndarray, frame: int, angles: Float[np.ndarray, "bones 3"]
    ) -> Vertices:
        """A body with these `pivots` in the pose of `frame`, its joints then turned further.

        `angles` are those of `turns_of`, along the axes that the frame has.
        """
        linear, above = self.motions[frame, :, :, :3], np.maximum(self.parents, 0)
        recorded = transform(self.motions[frame], self.pivots)
        spans = recorded - recorded[above] + self._spans(linear, pivots - self.pivots)
        places, turns = kinematics(self.parents, turns_of(angles).as_matrix(), spans)
        return skin(rest, self.weights, bone_maps(turns @ linear, pivots, recorded[0] + places))


def make_skeleton(
    rest: Shape, parents: list[int], pivots: np.ndarray, weights: np.ndarray, motions: np.ndarray
) -> Skeleton:
    """One tree of the bones that carry vertices. `parents` may be a forest, in any order.

    Riggers hang feet from the root, for inverse kinematics. Turning a leg would leave such a foot
    behind, so each lesser tree is hung from the bone that it shares most skin with.
    """
    used = weights.max(axis=0) > 0.05

    def carrier(bone: int) -> int:
        while bone >= 0 and not used[bone]:
            bone = parents[bone]
        return bone

    above = {int(bone): carrier(parents[bone]) for bone in np.flatnonzero(used)}

    def tree(root: int) -> list[int]:
        found = [root]
        for bone in found:
            found += [child for child, parent in above.items() if parent == bone]
        return found

    table, edges = sparse.csr_array(weights), half_edges(rest.faces)
    touching = (table[edges[:, 0]].T @ table[edges[:, 1]]).toarray()
    centres = weights.T @ rest.vertices / (weights.sum(axis=0)[:, None] + 1e-9)
    gaps = np.linalg.norm(pivots[:, None] - centres, axis=-1)
    affinity = touching + touching.T - 1e-6 * gaps / gaps.max(initial=1e-30)
    loose = [tree(bone) for bone, parent in above.items() if parent < 0]
    loose.sort(key=lambda bones: -weights[:, bones].sum())
    order = loose.pop(0)
    while loose:
        scores = np.array([affinity[bones[0], order] for bones in loose])
        which, parent = np.unravel_index(scores.argmax(), scores.shape)
        above[loose[which][0]] = order[parent]
        order += loose.pop(which)
    kept = weights[:, order] + 1e-9
    uppers = np.array([-1, *(order.index(above[bone]) for bone in order[1:])])
    normalised = (kept / kept.sum(axis=1, keepdims=True)).astype(np.float32)
    return Skeleton(uppers, pivots[order], normalised, motions[:, order])
