"""A random quadruped as an artist would export it: a textured, skinned GLB with clips."""

import dataclasses

import numpy as np
from jaxtyping import Float

from jaxgen.canor.datasets.generation import creatures
from jaxgen.canor.datasets.generation.coats import coated
from jaxgen.canor.datasets.generation.sculpt import sculpt
from jaxgen.canor.datasets.postures import Anatomy, draw_posture, find_anatomy
from jaxgen.canor.datasets.skeleton import Skeleton, turns_of
from jaxgen.geometry.transforms import affine
from jaxgen.mesh.builder import Builder, skin_attributes
from jaxgen.mesh.surface import Vertices

Angles = Float[np.ndarray, "keys bones 3"]

_TIMES = np.linspace(0, 1, 13)  # Seconds.
_FOOTFALLS = (0.25, 0.75, 0, 0.5)  # Each leg's lag in a walk, as a share of the stride.


def _walk(rng: np.random.Generator, bones: int, anatomy: Anatomy) -> Angles:
    angles, swing = np.zeros((len(_TIMES), bones, 3)), rng.uniform(0.3, 0.5)
    for leg, lag in zip(anatomy.legs, _FOOTFALLS, strict=True):
        phase = 2 * np.pi * (_TIMES - lag)
        angles[:, leg[0], 0] = swing * np.cos(phase)
        # The knee bends while the leg swings forward, which lifts the foot.
        angles[:, leg[1], 0] = 1.5 * swing * np.maximum(np.sin(phase), 0)
    angles[:, anatomy.tail, 1] = 0.15 * np.sin(2 * np.pi * _TIMES)[:, None]
    angles[:, anatomy.neck, 0] = 0.04 * np.sin(4 * np.pi * _TIMES)[:, None]
    return angles


def _tracks(skeleton: Skeleton, rest: Vertices, angles: Angles) -> dict[int, dict[str, np.ndarray]]:
    """Each joint's turns, and the root's rise and fall, which keep the body on the ground."""
    tracks = {b: {"rotation": turns_of(angles[:, b]).as_quat()} for b in range(angles.shape[1])}
    lowest = [skeleton.posed(rest, skeleton.pivots, 0, key)[:, 1].min() for key in angles]
    tracks[0]["translation"] = skeleton.pivots[0] + np.outer(rest[:, 1].min() - lowest, (0, 1, 0))
    return tracks


def quadruped(rng: np.random.Generator) -> bytes:
    """It faces +z with y up, and its clips are `walk`, `sit`, `crouch` and `lie`."""
    skeleton, anatomy = None, None
    while skeleton is None or anatomy is None:  # A few plans hide a leg behind a low tail or head.
        limbs = creatures.quadruped(rng)
        body = sculpt("quadruped", limbs, creatures.CELL)
        shape, skeleton = body.frames[0], body.skeleton
        anatomy = find_anatomy(skeleton, shape.vertices) if skeleton else None

    fur = rng.uniform(0.4, 0.9) * np.array([1, rng.uniform(0.65, 0.9), rng.uniform(0.4, 0.65)])
    marked = [limb for limb in limbs if limb.name.endswith(("_3", "ear_0", "snout_0"))]
    colours = dict.fromkeys((limb.name for limb in marked), tuple(fur ** rng.choice([0.25, 3])))
    coat = coated(shape, tuple(fur), marked, colours, pixels=64)
    coat = dataclasses.replace(coat, attributes=coat.attributes | skin_attributes(skeleton.weights))

    builder, pivots = Builder(), skeleton.pivots
    offsets = np.vstack([pivots[0], pivots[1:] - pivots[skeleton.parents[1:]]])
    bones = builder.joints([limb.name for limb in limbs], skeleton.parents, translation=offsets)
    skin = builder.skin("skeleton", bones, affine(np.eye(3), pivots))
    mesh = builder.mesh("body", shape.vertices, [coat])
    builder.show(bones[0], builder.node("body", mesh=mesh, skin=skin))

    eased = (_TIMES**2 * (3 - 2 * _TIMES))[:, None, None]
    clips = {"walk": _walk(rng, len(limbs), anatomy)}
    clips |= {n: eased * draw_posture(rng, skeleton, anatomy, n) for n in ("sit", "crouch", "lie")}
    for name, angles in clips.items():
        builder.animation(name, _TIMES, _tracks(skeleton, shape.vertices, angles))
    return builder.glb()
