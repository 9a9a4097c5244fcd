"""Names for a tree's limbs and bones, from where they lie in a model's frame."""

import collections
import string
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from jaxgen.canor.pipeline.armature.bones import TRUNK
from jaxgen.canor.pipeline.armature.growing import Regions
from jaxgen.geometry.kinematics import ancestry

_LOW = 0.1  # Of the body's height, or most of its width: a leg ends within this of the ground.
_FLAT = 0.75  # The flatness of a wing or a fin.
_WING, _ARM = 0.08, 0.015  # The least share of the surface in one of each.
_ASIDE = 0.08  # From the middle to a limb of a body that is not symmetric.
_SIDES = {1: ".L", -1: ".R", 0: ""}


class _Branch(NamedTuple):
    """The bones of a limb, the bone that it grows from, and what it is."""

    bones: np.ndarray
    base: int
    side: int
    kind: str


def _sides(regions: Regions, above: np.ndarray) -> Int[np.ndarray, " bones"]:
    """The side of all that each bone carries. No bone in the middle hangs from one at a side."""
    x, carried = regions.centres[:, 0], above * regions.masses[:, None] / (regions.masses @ above)
    lean = (np.sign(x) * (np.abs(x) > _ASIDE / 2)) @ carried
    aside = (np.abs(x @ carried) > _ASIDE) & (np.abs(lean) > 0.85)
    sides = regions.sides if regions.twins is not None else np.sign(lean) * aside
    sides = sides * (above.sum(axis=1) > 1)
    return sides[np.where(above & (sides != 0), above.sum(axis=1), np.inf).argmin(axis=1)].astype(
        int
    )


def _kind(regions: Regions, bones: np.ndarray, base: int, side: int) -> str:
    weights, heights = regions.weights[:, bones].sum(axis=1), regions.points[:, 1]
    own, share = regions.points[weights >= min(0.5, weights.max() / 2)], weights.mean()
    flatness = np.average(regions.flatness[bones], weights=regions.masses[bones])
    start, lowest = regions.centres[base], own[:, 1].min()
    # A spider's body hangs low, but its knees are high.
    down = (
        max(start[1], own[:, 1].max()) - lowest > 0.12 * np.linalg.norm(own - start, axis=1).max()
    )
    down &= start[1] > lowest
    if side and share > _WING and flatness > _FLAT - 2 * (share - _WING):
        return "wing"
    if flatness > _FLAT:
        return "fin"
    if (
        side
        and down
        and lowest < heights.min() + _LOW * max(np.ptp(heights), 0.7 * np.ptp(regions.points[:, 0]))
    ):
        return "leg"
    return "crest" if not side else "arm" if share > _ARM else "spur"


def _branches(
    regions: Regions, parents: np.ndarray, axis: np.ndarray | None = None
) -> list[_Branch]:
    """What grows from the `axis`, or else from the middle, from the front to the back."""
    sides, found = _sides(regions, above := ancestry(parents) > 0), []
    axis = sides == 0 if axis is None else axis
    for first in np.flatnonzero(~axis & axis[parents]).tolist():
        bones, base, side = np.flatnonzero(above[:, first]), parents[first], sides[first]
        kind, prongs = _kind(regions, bones, base, side), np.flatnonzero(parents == first)
        legs = [x for x in prongs if above[:, x].sum() > 1 and kind == "leg"]
        for prong in legs[1:]:  # Legs that start close together may have one first bone.
            own = np.flatnonzero(above[:, prong])
            if _kind(regions, own, base, side) == "leg":
                found.append(_Branch(own, base, side, "leg"))
                bones = np.setdiff1d(bones, own)
        found.append(_Branch(bones, base, side, kind))
    return sorted(found, key=lambda x: -regions.centres[x.bones, 2].mean().round(6))


def hips_of(regions: Regions, parents: np.ndarray) -> int:
    """The bone from which the hindmost legs grow, or else the root."""
    legs = [branch.base for branch in _branches(regions, parents) if branch.kind == "leg"]
    return int(legs[-1] if legs else parents.argmin())


def _pair_names(kind: str, count: int) -> list[str]:
    if (kind, count) == ("leg", 2):
        return ["front_leg", "hind_leg"]
    letters = [a + b for a in ("", *string.ascii_lowercase) for b in string.ascii_lowercase]
    return [kind] if count == 1 else [f"{kind}_{letter}" for letter in letters[:count]]


def limbs_of(regions: Regions, parents: Int[np.ndarray, " bones"]) -> list[str]:
    """The limb of each bone. The neck is a part of the limb `head`."""
    above, (_, y, z), root = ancestry(parents) > 0, regions.centres.T, parents.argmin()
    central, depth = _sides(regions, above) == 0, above.sum(axis=1)
    forward = above[np.where(central, z + 0.8 * y + regions.radii, -np.inf).argmax()]
    large = [x for x in _branches(regions, parents) if x.kind in ("leg", "wing", "arm")]
    last = np.where(central & ~(above & forward & (depth > 2)).any(axis=1), z, np.inf).argmin()
    back = above[last] & ~forward & (z[last] < z[root])
    end = depth[forward].max()
    bases = [x.base for x in large if x.kind != "arm" or not (back[x.base] or depth[x.base] >= end)]
    trunk = (
        above[np.array([root, *bases])].any(axis=0) & ~back
        if bases
        else forward & (depth < max(end, 2))
    )
    thin = above @ (regions.radii < 0.75 * regions.radii[root]) > 0
    trunk |= forward & ~thin & (depth < end - 1) & (len(set(bases)) < 2)
    limbs = np.where(trunk, TRUNK, np.where(back, "tail", "head")).astype(object)
    branches = _branches(regions, parents, forward | back | trunk)
    groups = collections.defaultdict(list)
    for branch in branches:
        kind = branch.kind
        if limbs[branch.base] == "head" and kind not in ("leg", "wing"):
            under = y[branch.bones].mean() < y[forward][depth[forward].argmax()]
            kind = "ear" if branch.side else "jaw" if under else kind
        groups[kind, _SIDES[branch.side]].append(branch)
    for (kind, side), members in groups.items():
        for name, branch in zip(_pair_names(kind, len(members)), members, strict=True):
            limbs[branch.bones] = name + side
    return list(limbs)


def names_of(regions: Regions, parents: np.ndarray, limbs: list[str]) -> list[str]:
    """Each limb's bones are numbered branch by branch. Those before the skull are the neck."""
    stems = list(limbs)
    if head := [bone for bone, limb in enumerate(limbs) if limb == "head"]:
        bulk = regions.radii[head] * (1 + 0.25 * np.arange(len(head)))
        for bone in head[: max(int(bulk.argmax()), len(head) > 2)]:
            stems[bone] = "neck"
    totals, counts, names = collections.Counter(stems), collections.Counter[str](), list(stems)
    lineages = [tuple(np.flatnonzero(row)) for row in ancestry(parents)]
    for bone in sorted(range(len(stems)), key=lineages.__getitem__):
        counts[stem := stems[bone]] += 1
        base, dot, side = stem.partition(".")
        alone = totals[stem] == 1 and stem in ("head", "neck")
        names[bone] = stem if alone else f"{base}_{counts[stem]}{dot}{side}"
    return names
