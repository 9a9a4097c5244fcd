"""An armature. Each bone carries some of a rig's blobs, and through them their vertices."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxgen.canor.refine.tree import Tree
from jaxgen.geometry.kinematics import ancestry

TRUNK = "spine"


def kind_of(limb: str) -> str:
    """
    >>> [kind_of(limb) for limb in ("front_leg.L", "leg_c.R", "wing_b.L", "tail")]
    ['leg', 'leg', 'wing', 'tail']
    """
    return "leg" if "leg" in limb else limb.partition(".")[0].partition("_")[0]


@dataclasses.dataclass(frozen=True, eq=False)
class Armature:
    """The root is first, and every parent comes before its children.

    `limbs` names the limb that each bone is in, such as `"spine"`, `"head"` or `"front_leg.L"`.
    """

    names: tuple[str, ...]
    limbs: tuple[str, ...]
    parents: Int[np.ndarray, " bones"]
    twins: Int[np.ndarray, " bones"]
    """Each bone's mirror image, which is itself if it has none."""
    joints: Float[np.ndarray, "bones 3"]
    tips: Float[np.ndarray, "bones 3"]
    bone_of_blob: Int[np.ndarray, " blobs"]

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> "Armature":
        return dataclasses.replace(self, joints=move(self.joints), tips=move(self.tips))

    @property
    def is_person(self) -> bool:
        return self.names[0].endswith("Hips")

    @property
    def is_like_a_person(self) -> bool:
        """Whether it has a head, arms, and just two legs."""
        kinds = [kind_of(limb) for limb in set(self.limbs)]
        return kinds.count("leg") == 2 <= kinds.count("arm") and "head" in kinds

    @functools.cached_property
    def leads(self) -> Int[np.ndarray, " bones"]:
        """Each bone's first blob."""
        return np.unique(self.bone_of_blob, return_index=True)[1]

    @functools.cached_property
    def above(self) -> Bool[np.ndarray, "bones bones"]:
        """Row j is true at j and at its ancestors."""
        return ancestry(self.parents) > 0

    @property
    def wholes(self) -> Int[np.ndarray, " bones"]:
        """The bone that carries a separate part on each: the skull for all the head, or itself."""
        heads = [bone for bone, name in enumerate(self.names) if name.startswith("head")]
        on_head = [
            bool(heads) and bool(row[heads[0]]) and "jaw" not in limb
            for row, limb in zip(self.above, self.limbs, strict=True)
        ]
        return np.where(on_head, heads[0] if heads else 0, np.arange(len(self.names)))

    def bones_of(self, limb: str) -> Int[np.ndarray, " some"]:
        return np.flatnonzero(np.array(self.limbs) == limb)

    def limbs_of(self, kind: str) -> list[str]:
        return [limb for limb in dict.fromkeys(self.limbs) if kind_of(limb) == kind]

    def chain(self, bone: int) -> Bool[np.ndarray, " bones"]:
        """The bones that bend to move this one: those above it in its limb."""
        return self.above[bone] & (np.array(self.limbs) == self.limbs[bone])

    def tree(self) -> Tree:
        """For the fit, in which a bone's other blobs are locked to its first."""
        bones = self.bone_of_blob
        lead = self.leads[bones]
        hinged = lead == np.arange(len(bones))
        parents = np.where(hinged, np.r_[self.leads, -1][self.parents[bones]], lead)
        joints, above = np.float32(self.joints[bones]), np.float32(ancestry(parents))
        return Tree(np.where(parents < 0, lead, parents), above, joints, hinged)
