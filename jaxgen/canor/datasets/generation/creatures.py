"""Random body plans, facing +z with y up. The ranges are meant to span real and cartoon bodies."""

import numpy as np

from jaxgen.canor.datasets.generation.beasts import beast
from jaxgen.canor.datasets.generation.limbs import Limb, chain
from jaxgen.canor.datasets.generation.people import sculpted_person
from jaxgen.canor.datasets.generation.sculpt import pair, sculpt
from jaxgen.canor.datasets.individual import Individual

CELL = 0.036
"""The coarsest grid that keeps the thinnest of these limbs."""


def _heading(angle: float) -> np.ndarray:
    """Forward, raised by `angle` radians."""
    return np.array([0, np.sin(angle), np.cos(angle)])


def _head(rng: np.random.Generator, base: np.ndarray, chest: float) -> list[Limb]:
    u = rng.uniform
    neck, rise = np.exp(u(np.log(0.22), np.log(0.75))), u(-0.1, 1.2)
    skull, girth = u(0.1, 0.19), chest * u(0.5, 0.85)
    top = base + neck * _heading(rise)
    middle = (base + top) / 2 + u(-0.04, 0.04, 3) * (0, 1, 1)
    thinnest = min(girth, skull) * u(0.7, 1)
    radii = [girth, (girth + thinnest) / 2, thinnest]
    limbs = chain("neck", "back_1", [base, middle, top], radii, u(0.75, 1))
    gaze = _heading(u(-0.8, 0.05))
    brow, nose = top + 0.08 * gaze, top + u(0.2, 0.45) * gaze - (0, u(0, 0.05), 0)
    limbs += chain("head", "neck_1", [top, brow], [skull * 0.9, skull], u(0.8, 1.15))
    limbs += chain("snout", "head_0", [brow, nose], skull * np.array([u(0.55, 0.9), u(0.3, 0.6)]))
    root = top + skull * np.array([0.6, 0.6, 0.1])
    ear = u(0.05, 0.24) * np.array([u(0.1, 0.9), u(-0.2, 1), u(-0.4, 0.2)])
    limbs += pair("ear", "head_0", [root, root + ear], [u(0.04, 0.075), 0.03])
    if rng.random() < 0.15:
        bend = root + u(0.08, 0.25, 3) * (1, 1, -0.4)
        limbs += pair("horn", "head_0", [root, bend, bend + u(-0.05, 0.2, 3)], [0.04, 0.033, 0.028])
    return limbs


def _tail(rng: np.random.Generator, base: np.ndarray) -> list[Limb]:
    u = rng.uniform
    size, angle, curl = u(0.12, 1.1), np.pi + u(-0.9, 0.9), u(-0.3, 0.3)
    angles = np.minimum(angle + curl * np.arange(4), np.pi + 1.3)
    steps = np.array([_heading(a) for a in angles]) * size / 4
    thin, bush = u(0.032, 0.055), u(0, 0.1) * min(size * 1.5, 1) * (rng.random() < 0.6)
    radii = thin * np.linspace(1.2, 0.9, 5) + bush * np.array([0.1, 0.7, 1, 0.75, 0])
    return chain("tail", "back_0", base + np.cumsum([np.zeros(3), *steps], axis=0), radii)


def quadruped(rng: np.random.Generator) -> list[Limb]:
    """Its hips are one unit behind its shoulders."""
    u = rng.uniform
    chest, width = u(0.17, 0.36), u(0.7, 1.1)
    hips = chest * u(0.7, 1.08)
    high = chest + u(0.25, 0.9)
    low = high + u(-0.1, 0.1)
    waist = (0, (high + low) / 2 + u(-0.06, 0.04), 0)
    girths = [hips, (hips + chest) / 2 * u(0.8, 1.15), chest]
    limbs = chain("back", None, [(0, low, -0.47), waist, (0, high, 0.45)], girths, width)
    limbs += _head(rng, np.array([0, high + 0.25 * chest, 0.52]), chest)
    limbs += _tail(rng, np.array([0, low + 0.5 * hips, -0.47 - 0.75 * hips]))
    thin, toes, crook = u(0.036, 0.06) + u(0, 0.18) * (chest - 0.17), u(0.03, 0.15), u(0.1, 1)
    paw, splay = thin * u(1, 1.35), u(0, 0.05)
    sockets = ("front", "back_1", high, 0.5, chest), ("hind", "back_0", low, -0.5, hips)
    for name, parent, top, z, girth in sockets:
        upper = max(girth * (u(0.4, 0.6) if name == "front" else u(0.55, 0.85)), 1.2 * thin)
        joint = max(upper * u(0.5, 0.7), 1.1 * thin)
        x = max(0.58 * girth * width, max(joint, paw) + 0.04)
        knee = min(top * u(0.52, 0.66), top - 0.75 * girth)
        if name == "front":
            ankle = knee * u(0.25, 0.55)
            bends = np.array([-crook * u(0, 0.1), u(-0.06, 0.02), u(-0.04, 0.05)])
        else:
            ankle = knee * u(0.3, 0.65)
            bends = crook * top * np.array([u(0.02, 0.16), u(-0.25, -0.08), u(-0.2, 0)])
        joints = [
            (x - 0.3 * upper * (x > upper), top - 0.1 * girth, z),
            (x, knee, z + bends[0]),
            (x + splay / 2, max(ankle, paw + 0.05), z + bends[1]),
            (x + splay, paw, z + bends[2]),
            (x + splay, 0.9 * paw, z + bends[2] + toes),
        ]
        limbs += pair(name, parent, joints, [upper, joint, thin * 1.1, thin, paw], u(0.8, 1))
    return limbs


def generated(family: str, name: str, rng: np.random.Generator) -> Individual:
    """A body of the family `quadruped`, `humanoid` or `creature`, which is of any plan."""
    chance = rng.random()
    if family == "humanoid" or (family == "creature" and chance < 0.15):
        return sculpted_person(name, rng)
    plain = family == "quadruped" and chance < 0.5
    limbs = quadruped(rng) if plain else beast(rng, four_legged=family == "quadruped")
    return sculpt(name, limbs, CELL)
