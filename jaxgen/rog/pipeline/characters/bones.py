"""Find the 24 joints among a humanoid's bones: by their names, or else by the tree's shape."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from jaxgen.errors import InputError, require
from jaxgen.geometry.kinematics import ancestry
from jaxgen.rog.body.skeleton import JOINTS, NAMES

Index = Int[np.ndarray, "24"]
"""The bone that stands for each joint, or -1."""

# Mixamo, Unreal, Rigify, Biped, VRM, Character Creator, CMU and SMPL.
_WORDS = {
    "hip": "up(per)?leg|thigh(bend)?|femur|hip",
    "knee": "(low(er)?)?leg|calf|shin|tibia|knee",
    "ankle": "ankle|foot",
    "foot": "toe(s|base|0)?|ball|foot(end)?",
    "collar": "clavicle|collar|shoulder",
    "shoulder": "(up(per)?)?arm|shldr(bend)?|humerus|shoulder",
    "elbow": "(fore|low(er)?)arm(bend)?|radius|elbow",
    "wrist": "wrist|hand",
    "hand": "(hand|f)?mid(dle)?(finger|proximal)?0?[12]?|finger2|hand",
}
_PREFIX = re.compile(
    r"^.*[:|]|^(mixamorig\d*|def|bip ?\d*|cc_base|j_bip(_c)?|character\d*)[-_ .]?", re.I
)
_SIDE = re.compile(
    r"^(?i:left|right)|(?i:left|right)$|^[lrLR](?=[_ .]|[A-Z][a-z])|(?<=[_ .-])[lrLR]$"
    "|^[lr](?=femur|tibia|foot|toes|clav|hum|rad|wrist|hand)"
)
_OPTIONAL = ("foot", "collar", "hand")


def parted(name: str) -> tuple[str, str]:
    """A bone's side, and its plain name.

    >>> [parted(x) for x in ("mixamorig:LeftUpLeg", "DEF-upper_arm.R", "Bip01 L Calf", "neck_01")]
    [('left', 'upleg'), ('right', 'upperarm'), ('left', 'calf'), ('', 'neck01')]
    """
    bare = _PREFIX.sub("", name[:200])
    side = {"l": "left", "r": "right"}[found[0][0].lower()] if (found := _SIDE.search(bare)) else ""
    return side, re.sub(r"[\W_]", "", _SIDE.sub("", bare, 1).lower())


def _by_names(names: Sequence[str], depths: np.ndarray) -> dict[str, int] | None:
    """Each bone is used once, so SMPL's `shoulder` is an upper arm, and Mixamo's a collar."""
    plain, order = list(map(parted, names)), np.argsort(depths, kind="stable").tolist()
    found = dict[str, int]()
    for side, part in itertools.product(("left", "right"), _WORDS):
        # Where a name could be two parts, its own word is looked for first.
        patterns = (
            f"({x})"
            for x in (_WORDS[part].split("|")[0], _WORDS[part])
            if x.count("(") == x.count(")")
        )
        free = [i for i in order if plain[i][0] == side and i not in found.values()]
        if part == "collar" and not any(
            re.fullmatch(r"clav.*|collar|.*(?<!fore)(?<!lower)arm", plain[i][1]) for i in free
        ):
            continue
        matches = (i for x in patterns for i in free if re.fullmatch(x, plain[i][1]))
        if (bone := next(matches, None)) is not None:
            found[f"{side}_{part}"] = bone
        elif part not in _OPTIONAL:
            return None
    head = next((i for i in order if plain[i] in (("", "head"), ("", "spine006"))), None)
    return None if head is None else found | {"head": head}


def _by_shape(above: np.ndarray, places: Float[np.ndarray, "bones 3"]) -> dict[str, int]:
    """For a figure that stands with y up. Its limbs are the paths to its outermost bones."""
    heights, depths = (places[:, 1] - places[:, 1].min()) / np.ptp(places[:, 1]), above.sum(axis=1)
    level = places[:, ::2] - np.median(places[:, ::2], axis=0)
    across = level @ np.linalg.eigh(level.T @ level)[1][:, 1] / np.ptp(places[:, 1])

    def path(end: int, *others: int) -> np.ndarray:
        own = np.flatnonzero(above[end] & ~above[list(others)].any(axis=0))
        return own[np.argsort(depths[own])]

    def nearest(bones: np.ndarray, point: np.ndarray) -> int:
        return int(bones[np.linalg.norm(places[bones] - point, axis=1).argmin()])

    top = int((heights - 3 * np.abs(across)).argmax())
    feet = [int((heights + 9 * (way * across < 0.01) - 1e-3 * depths).argmin()) for way in (1, -1)]
    hands = [int((way * across - 9 * (heights < 0.3)).argmax()) for way in (1, -1)]
    legs, arms = ([path(x, top, y) for x, y in (ends, ends[::-1])] for ends in (feet, hands))
    neck = path(top, *hands)
    whole = len(neck) > 0 and min(map(len, legs + arms)) >= 3
    require(whole, "its bones are not a head, two arms and two legs of three bones or more")
    toes = (places[feet] - places[[leg[heights[leg] > 0.025][-1] for leg in legs]]).mean(axis=0)
    ahead = toes if np.abs(toes[::2]).max() > 0.01 * np.ptp(places[:, 1]) else np.array([0, 0, 1])
    swapped = np.cross(places[feet[0]] - places[feet[1]], (0, 1, 0)) @ ahead < 0
    found = {"head": int(neck[min(1, len(neck) - 1)])}
    for side, leg, arm in zip(("left", "right")[:: -1 if swapped else 1], legs, arms, strict=True):
        hip = int(leg[np.abs(across[leg]) > 0.015][0])
        ankle = nearest(leg[2:], places[leg[-1]] + (0, 0.045 * np.ptp(places[:, 1]), 0) - toes)
        forks = arm[2:][
            (above[:, arm[2:]] & (depths[:, None] == depths[arm[2:]] + 1)).sum(axis=0) > 2
        ]
        wrist = int(forks[0] if len(forks) else arm[min(3, len(arm) - 1)])
        collared = depths[wrist] - depths[arm[0]] > 2
        shoulder = int(arm[int(collared)])
        own = {"hip": hip, "ankle": ankle, "shoulder": shoulder, "wrist": wrist}
        own["knee"] = nearest(leg[1:-1], (places[hip] + places[ankle]) / 2)
        own["elbow"] = nearest(arm[1:-1], (places[shoulder] + places[wrist]) / 2)
        own |= {"collar": int(arm[0])} if collared else {}
        own |= {"foot": int(leg[leg.tolist().index(ankle) + 1])} if ankle != leg[-1] else {}
        found |= {f"{side}_{part}": bone for part, bone in own.items()}
    return found


def find_joints(names: Sequence[str], parents: Sequence[int], places: np.ndarray) -> Index:
    """`places` are the bones' starts, in a standing pose with y up."""
    above = ancestry(parents) > 0
    depths = above.sum(axis=1)
    try:
        found = _by_names(names, depths) or _by_shape(above, places)
    except IndexError:
        raise InputError("its bones are not a head, two arms and two legs") from None

    def line(*joints: str) -> np.ndarray:
        """The bones above all of these, from the root down."""
        common = np.flatnonzero(above[[found[joint] for joint in joints]].all(axis=0))
        return common[np.argsort(depths[common])]

    trunk = line("left_hip", "right_hip", "head")
    require(len(trunk) > 0, "its legs and its head don't hang from one bone")
    spine = line("left_shoulder", "right_shoulder", "head")[len(trunk) :]
    neck = line("head")[len(trunk) + len(spine) : -1]
    found |= {"pelvis": trunk[-1]} | ({"neck": neck[0]} if len(neck) else {})
    # A bone that starts at the pelvis itself is no joint of the spine.
    spine = spine[len(spine) > 3 :]
    shares = {"spine2": len(spine) // 2 if len(spine) > 2 else None, "spine1": 0, "spine3": -1}
    chosen = {spine[at]: name for name, at in shares.items() if at is not None and len(spine)}
    found |= {name: bone for bone, name in chosen.items()}
    index = np.array([found.get(name, -1) for name in NAMES])
    require(
        len({*index[index >= 0]}) == (index >= 0).sum() <= JOINTS, "its limbs have too few bones"
    )
    return index
