"""The bones of a person, under Mixamo's names, and the blobs that stand for them."""

import numpy as np

_LIMBS = (("Shoulder", "Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot", "ToeBase"))

BONES = (
    *("Hips", "Spine", "Spine1", "Spine2", "Neck", "Head"),
    *(side + name for limb in _LIMBS for side in ("Left", "Right") for name in limb),
)
PARENTS = (-1, 0, 1, 2, 3, 4, 3, 6, 7, 8, 3, 10, 11, 12, 0, 14, 15, 16, 0, 18, 19, 20)
TWINS = (*range(6), *range(10, 14), *range(6, 10), *range(18, 22), *range(14, 18))
"""Each bone's mirror image."""

BONE_OF_BLOB = np.array([*range(len(BONES)), BONES.index("Head"), BONES.index("Hips")])
"""The head and the hips have a second blob, for hair, hats, skirts and tails."""

TWIN_OF_BLOB = np.array([*TWINS, len(BONES), len(BONES) + 1])
