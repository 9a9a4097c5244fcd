"""Chubby clay figures, facing +z with y up. Each pose is meshed on its own, as a scan would be."""

from collections.abc import Mapping, Sequence

import numpy as np

from jaxgen.canor.datasets.generation.limbs import Limb, chain
from jaxgen.canor.datasets.generation.sculpt import pair, surface
from jaxgen.canor.datasets.skeleton import turns_of
from jaxgen.geometry.kinematics import kinematics
from jaxgen.mesh.surface import Shape

_CELL = 0.04
_WOBBLE = 6  # Degrees, by which a figure strays from a pose at each joint.

_POSES: dict[str, dict[str, tuple[float, float, float]]] = {
    "cheer": {"left_arm_0": (0, 0, 75), "left_arm_1": (0, 0, 25),
              "right_arm_0": (0, 0, -75), "right_arm_1": (0, 0, -25)},
    "wave": {"left_arm_0": (0, 0, 50), "left_arm_1": (0, 0, 60),
             "right_arm_0": (0, 0, 25), "head_0": (0, 0, 15)},
    "sit": {"left_leg_0": (-85, 15, 0), "right_leg_0": (-85, -15, 0),
            "left_arm_0": (0, -50, 0), "right_arm_0": (0, 50, 0)},
    "stride": {"left_leg_0": (-45, 0, 0), "left_leg_1": (30, 0, 0),
               "right_leg_0": (30, 0, 0), "right_leg_1": (35, 0, 0),
               "left_arm_0": (0, 45, -10), "right_arm_0": (0, 55, 10)},
    "bow": {"back_1": (45, 0, 0), "head_0": (20, 0, 0),
            "left_arm_0": (0, 35, 0), "right_arm_0": (0, -35, 0)},
    "kick": {"right_leg_0": (0, 0, -60), "back_1": (0, 0, -20),
             "left_arm_0": (0, 0, 45), "right_arm_0": (0, 0, -35)},
}  # fmt: skip
"""Degrees about x, y and z, at the start of each limb that turns."""
POSE_NAMES = ("rest", *_POSES)


def _figure(rng: np.random.Generator) -> list[Limb]:
    u = rng.uniform
    leg, trunk, skull = u(0.5, 0.75), u(0.4, 0.6), u(0.2, 0.3)
    belly, thin = u(0.24, 0.33), u(0.085, 0.12)
    chest, top = belly * u(0.75, 0.95), leg + 0.1 + trunk
    spine = [(0, leg + 0.1, 0), (0, leg + 0.1 + trunk / 2, 0.02), (0, top - 0.05, 0)]
    limbs = chain("back", None, spine, [belly * u(0.85, 1), belly, chest])
    crown = np.array([0, top + 0.6 * chest + 0.7 * skull, 0.03])
    limbs += chain("head", "back_1", [(0, top + 0.1, 0), crown], [0.5 * skull, skull])
    nose = crown + skull * np.array([0, -0.15, u(0.9, 1.15)])
    limbs += chain("nose", "head_0", [crown, nose], [0.4 * skull, 0.25 * skull])
    if rng.random() < 0.6:
        ear = crown + skull * np.array([u(0.6, 0.9), u(0.7, 1.3), 0])
        limbs += pair("ear", "head_0", [crown, ear], [0.3 * skull, u(0.2, 0.35) * skull])
    reach = u(0.55, 0.72) * np.array([0.82, -0.57, 0])
    arm = [np.array([0.85 * chest, top, 0]) + t * reach for t in (0, 0.55, 1)]
    limbs += pair("arm", "back_1", arm, thin * np.array([1.15, 1, u(1, 1.25)]))
    x = 1.3 * thin + 0.04
    joints = [(x, leg, 0), (x + 0.02, 0.55 * leg, 0), (x + 0.03, thin, 0), (x + 0.05, thin, 0.13)]
    return limbs + pair("leg", "back_0", joints, thin * np.array([1.4, 1.2, 1.1, 1]))


def _posed(limbs: Sequence[Limb], degrees: Mapping[str, np.ndarray]) -> list[Limb]:
    names, starts = [limb.name for limb in limbs], np.array([limb.start for limb in limbs])
    parents = np.array([names.index(limb.parent) if limb.parent else -1 for limb in limbs])
    local = turns_of(np.radians([degrees[name] for name in names])).as_matrix()
    offsets = starts - starts[parents] * (parents[:, None] >= 0)
    moved = zip(limbs, *kinematics(parents, local, offsets), strict=True)
    return [x._replace(start=at, end=at + turn @ (x.end - x.start)) for x, at, turn in moved]


def scans(rng: np.random.Generator) -> dict[str, Shape]:
    """One figure at rest and in two to four other poses, each standing on y = 0."""
    limbs, shapes = _figure(rng), {}
    for name in ["rest", *rng.choice(list(_POSES), rng.integers(2, 5), replace=False)]:
        posture, loose = _POSES.get(name, {}), ("arm_0", "arm_1", "leg_1", "head_0")
        wobbles = {x.name: rng.normal(0, _WOBBLE, 3) * x.name.endswith(loose) for x in limbs}
        degrees = {bone: posture.get(bone, 0) + wobble for bone, wobble in wobbles.items()}
        shape = surface(_posed(limbs, degrees), _CELL)
        shapes[str(name)] = shape.moved(shape.vertices - (0, shape.vertices[:, 1].min(), 0))
    return shapes
