"""Random people, from real proportions to cartoons and robots, with clothes, and their poses."""

import dataclasses
from typing import Any

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from jaxgen.canor.datasets.generation.limbs import Form, Limb, mirrored
from jaxgen.canor.datasets.generation.sculpt import sculpt
from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.model.people import BONES, PARENTS
from jaxgen.mesh.parts import unit

CELL = 0.03

_X, _Y, _Z = np.eye(3)


def _worn(on: Limb, form: Form, ends: Any, radii: Any) -> Limb:
    return Limb("worn", on.name, ends[0], ends[1], tuple(radii), form=form, worn=True)


def _bones(rng: np.random.Generator, cartoon: float) -> list[Limb]:
    u = rng.uniform
    leg, trunk = u(0.85, 1.05) * (1 - cartoon * u(0.1, 0.68)), u(0.46, 0.58) * u(1 - cartoon / 4, 1)
    skull = u(0.085, 0.115) + cartoon * u(0, 0.36)
    girth, width = u(0.09, 0.14) + cartoon * u(0, 0.15), u(1.15, 1.5) - 0.1 * cartoon
    thin = u(0.033, 0.045) + cartoon * u(-0.005, 0.05)
    hips, waist, chest = girth * np.array([u(0.95, 1.12), u(0.8, 1.15), u(0.95, 1.2)])
    stoop = u(-0.03, 0.05) + cartoon * u(0, 0.08)
    spine = [np.array([0, leg + trunk * t, stoop * t * t]) for t in (0.06, 0.24, 0.46, 0.68, 1)]
    neck = spine[4] + (0, u(0.06, 0.11) * (1 - 0.7 * cartoon), u(0, 0.03))
    bones: list[tuple] = [
        (spine[0], spine[1], hips, (hips + waist) / 2, width),
        (spine[1], spine[2], (hips + waist) / 2, waist, width),
        (spine[2], spine[3], waist, chest, width),
        (spine[3], spine[4] - 0.7 * min(chest, 0.35 * trunk) * _Y, chest, 0.9 * chest, width),
        (spine[4], neck, 1.4 * thin, 1.25 * thin, 1),
        (neck + 0.45 * skull * _Y + 0.02 * _Z, neck + skull * u(0.7, 1.1) * _Y + 0.01 * _Z,
         skull * u(0.7, 1), skull, u(0.8, 0.95) + cartoon * u(0, 0.3)),
    ]  # fmt: skip
    droop, reach = (
        rng.choice([u(-0.05, 0.1), u(0.5, 1.05)]),
        u(0.68, 0.8) * (1 - cartoon * u(0, 0.35)),
    )
    along = reach * np.array([np.cos(droop), -np.sin(droop), u(-0.05, 0.12)])
    socket = np.array([chest * width * u(0.9, 1.1), leg + u(0.84, 0.92) * trunk, 0.7 * stoop])
    forward = u(0, 0.25) * (droop > 0.3) * reach * _Z
    elbow, wrist = socket + u(0.37, 0.42) * along - 0.015 * _Z, socket + 0.75 * along + forward / 2
    fist = thin * (u(0.8, 1.1) + cartoon * u(0, 0.9))
    arm = [socket * (0.2, 1, 1), socket, elbow, wrist, socket + 0.95 * along + 0.75 * forward]
    arm_radii = thin * np.array([1.4, u(1.2, 1.7), 1.05, 0.8, 0.6 * fist / thin])
    thigh = min(thin * u(1.8, 2.4), 0.85 * hips * width)
    x, stance, ankle = max(0.5 * hips * width, thigh + 0.008), u(0, 0.09), u(0.07, 0.11)
    knee = (x + stance / 2, ankle + (leg - ankle) * u(0.48, 0.54), u(0, 0.03))
    foot, boot = u(0.12, 0.17), max(thin * u(0.9, 1.2), 0.038)
    ball, toe = (np.array([x + stance + s / 6, boot, s - 0.03]) for s in (foot, 1.35 * foot))
    limb = [(x, leg, 0), knee, (x + stance, ankle, -0.03), ball, toe]
    leg_radii = [thigh, thin * u(1.25, 1.6), thin * u(0.95, 1.4), boot, 0.9 * boot]
    for joints, radii in ((arm, arm_radii), (limb, leg_radii)):
        for side in (1, -1):
            places = np.array(joints) * (side, 1, 1)
            bones += [(places[i], places[i + 1], radii[i], radii[i + 1], 1) for i in range(4)]
    limbs = []
    for name, parent, (start, end, *radii, wide) in zip(BONES, PARENTS, bones, strict=True):
        radii = [fist, 0.7 * fist] if name.endswith("Hand") else radii
        above = None if parent < 0 else BONES[parent]
        limbs.append(Limb(name, above, start, end, (radii[0], radii[1]), wide))
    limbs[5] = limbs[5]._replace(pivot=neck)
    return limbs


def _headwear(rng: np.random.Generator, head: Limb, cartoon: float) -> list[tuple[float, Limb]]:
    """Things for the head, each with its chance."""
    u, crown, skull = rng.uniform, head.end, head.radii[1]

    def worn(form: Form, start: ArrayLike, end: ArrayLike, *radii: float) -> Limb:
        ends = crown + skull * np.array([start, end])
        flat = -_Z if form == "sheet" else None
        return _worn(head, form, ends, skull * np.array(radii))._replace(flat=flat)

    tip, bun = u((0.8, 0.6, -0.4), (1.7, 1.6, 0.4)), u((0, -0.9, -0.4), (0, -0.2, -0.1))
    return [
        (0.4, worn("ball", (0.38, -0.15, 0.8), (0.38, -0.15, 0.9), 0.15, 0.15)),  # Eyes.
        (0.05 + 0.3 * cartoon, worn("ball", (0.7, 0.5, 0), tip, 0.25, 0.08)),  # Horns or ears.
        (0.4, worn("ball", (0, 0, -0.15), bun, 1.05, u(0.5, 1))._replace(width=head.width)),
        (0.15, worn("sheet", (0, 0, -1), (0, -u(0.15, 0.45) / skull, -1.2), 0.8, u(0.4, 1))),
        (0.15, worn("ball", (0, 0.6, 0), (0, u(0.7, 1.9), 0), 0.9, u(0.2, 0.9))),  # A hat.
        (0.12, worn("tube", (0, 0.65, 0), (0, 0.55, 0), 0.8, u(1.1, 1.9))),  # A brim.
    ]


def _clothes(rng: np.random.Generator, bones: dict[str, Limb], cartoon: float) -> list[Limb]:
    u, (hips, chest, arm) = rng.uniform, (bones[name] for name in ("Hips", "Spine2", "LeftArm"))
    back, hem = chest.end - 1.05 * chest.radii[0] * _Z, hips.start * u(0.2, 0.8)
    rump = hips.start - hips.radii[0] * _Z
    skirt = _worn(hips, "tube", (hips.end, hem), hips.radii[0] * u((1, 1.3), (1.05, 2)))
    fall = back + 0.05 * _Y, (hem + hips.start) / 2 + (back[2] - 0.1) * _Z
    cape = _worn(chest, "sheet", fall, chest.radii[0] * u((1.1, 1.4), (1.3, 2.2)))
    pad = arm.start, arm.start + 0.04 * _X
    choices = [
        *_headwear(rng, bones["Head"], cartoon),
        (0.25, skirt._replace(width=hips.width)),
        (0.12, cape._replace(flat=-_Z)),
        (0.12, _worn(chest, "block", (back, back - u(0.1, 0.25) * _Y), [u(0.06, 0.13)] * 2)),
        (0.15, _worn(arm, "ball", pad, [u(1.1, 1.6) * arm.radii[0]] * 2)),
        (0.1 * cartoon, _worn(hips, "ball", (rump, rump - u(0.2, 0.5) * _Z), (0.05, 0.03))),
    ]
    for chance, bone in ((0.15, bones["LeftForeArm"]), (0.25, bones["LeftLeg"])):
        choices.append((chance, _worn(bone, "tube", bone[2:4], u(1.2, (1.2, 2.2)) * bone.radii)))
    worn = [limb for chance, limb in choices if rng.random() < chance]
    return worn + [mirrored(limb) for limb in worn if limb.start[0] > 0]


def person(rng: np.random.Generator) -> list[Limb]:
    """About two units tall, facing +z, with the bones of `BONES` first."""
    cartoon = rng.choice([0.0, rng.uniform(), rng.uniform(0.7, 1)], p=(0.4, 0.35, 0.25))
    limbs, assembled = _bones(rng, cartoon), rng.random() < 0.1 + 0.4 * cartoon
    if assembled:
        blocks = rng.random(len(limbs)) < rng.choice([0, 0.5, 1])
        twins = (BONES.index(name.replace("Right", "Left")) for name in BONES)
        forms: list[Form] = ["block" if blocks[twin] else "ball" for twin in twins]
        forms[:4] = ["flesh"] * 4
        limbs = [limb._replace(form=form) for limb, form in zip(limbs, forms, strict=True)]
    return limbs + _clothes(rng, {limb.name: limb for limb in limbs}, cartoon)


def sculpted_person(name: str, rng: np.random.Generator) -> Individual:
    """A person whose last vertices, which no face uses, mark the joints."""
    body = sculpt(name, person(rng), CELL)
    shape, skeleton = body.frames[0], body.skeleton
    assert skeleton is not None
    marked = shape.moved(np.vstack([shape.vertices, skeleton.pivots]))
    weights = np.vstack([skeleton.weights, np.eye(len(BONES), dtype=np.float32)])
    skeleton = dataclasses.replace(skeleton, weights=weights)
    return dataclasses.replace(body, frames=(marked,), skeleton=skeleton, person=True)


def _aimed(start: np.ndarray, end: np.ndarray) -> Rotation:
    axis = np.cross(start, end := unit(end))
    return Rotation.from_rotvec(unit(axis) * np.arctan2(np.linalg.norm(axis), start @ end))


def draw_stance(
    rng: np.random.Generator, pivots: Float[np.ndarray, "bones 3"], *, standing: bool
) -> Float[np.ndarray, "bones 3"]:
    """Joint angles for `Skeleton.posed`: `standing` with arms down, or else any natural pose."""
    u, turns = rng.uniform, np.zeros((len(BONES), 3))
    seated, lively = rng.random() < 0.2, 0.0 if standing else u() ** 0.5
    turns[1:4] = lively * rng.normal((0.08, 0, 0), (0.14, 0.15, 0.08)) + rng.normal(0, 0.03, (3, 3))
    turns[4:6] = lively * rng.normal(0, (0.18, 0.25, 0.1))
    hanging = np.array([u(0.08, 0.4), -1, u(-0.1, 0.15)])
    for side, sign in (("Left", 1), ("Right", -1)):
        arm, leg = BONES.index(f"{side}Arm"), BONES.index(f"{side}UpLeg")
        upper = unit(pivots[arm + 1] - pivots[arm])
        anywhere = np.array([u(-0.3, 1), u(-1, 0.9), u(-0.5, 1)])
        aim = hanging + lively * rng.normal(0, 0.6) * _Z if standing or u() < 0.5 else anywhere
        twist = Rotation.from_rotvec(upper * lively * rng.normal(0, 0.5))
        turns[arm] = (_aimed(upper, aim * (sign, 1, 1)) * twist).as_rotvec()
        turns[arm + 1] = unit(np.cross(upper, _Z)) * (u(0, 0.3) + 2.1 * lively * u() ** 1.5)
        turns[arm + 2] = lively * rng.normal(0, 0.3, 3)
        hip, knee = lively * u(-0.6, 1.4), lively * 2 * u() ** 1.5
        hip, knee = (u(1.2, 1.9), u(1, 2.1)) if seated and not standing else (hip, knee)
        turns[leg] = -hip, sign * lively * rng.normal(0.1, 0.25), sign * lively * u(-0.12, 0.4)
        turns[leg + 1, 0], turns[leg + 2, 0] = knee, lively * rng.normal(0, 0.3)
        turns[leg + 3, 0] = -0.5 * lively * u()
    return Rotation.from_rotvec(turns).as_euler("xzy", suppress_warnings=True)[:, [0, 2, 1]]
