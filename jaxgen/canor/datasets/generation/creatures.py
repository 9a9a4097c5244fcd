"""Random body plans, facing +z with y up. The ranges are meant to span real and cartoon bodies."""

import numpy as np

from jaxgen.canor.datasets.generation.sculpt import Limb, chain, pair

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


def humanoid(rng: np.random.Generator) -> list[Limb]:
    """About two units tall, its arms anywhere from level to hanging."""
    u = rng.uniform
    leg, trunk, skull = u(0.6, 1.15), u(0.5, 0.7), np.exp(u(np.log(0.11), np.log(0.28)))
    girth, width, thin = u(0.11, 0.21), u(1.15, 1.5), u(0.04, 0.07)
    spine = [(0, leg + trunk * t, u(-0.02, 0.02)) for t in (0.08, 0.45, 0.85)]
    girths = girth * np.array([u(0.9, 1.1), u(0.8, 1.15), u(0.9, 1.15)])
    limbs = chain("back", None, spine, girths, width)
    nape = leg + trunk + 0.5 * girth
    limbs += chain("neck", "back_1", [spine[2], (0, nape + 0.04, 0)], [1.3 * thin] * 2)
    crown = nape + skull * np.array([0.9, u(1.1, 1.5)])
    head = [(0, crown[0], 0.02), (0, crown[1], 0.01)]
    limbs += chain("head", "neck_0", head, [0.9 * skull, skull], u(0.85, 1))
    droop, reach = u(0, 1.15), u(0.6, 0.95)
    along = np.array([np.cos(droop), -np.sin(droop), 0]) * reach
    shoulder = np.array([girth * width + 0.5 * thin, leg + 0.92 * trunk, 0])
    stops = (0, 0), (0.42, -0.03), (0.8, 0.02), (1, 0.04)
    arm = [shoulder + t * along + (0, 0, z) for t, z in stops]
    limbs += pair("arm", "back_1", arm, thin * np.array([1.5, 1.15, 0.9, u(0.9, 1.3)]))
    thigh, stance = thin * u(1.5, 2), u(0, 0.1)
    x = max(0.55 * girth * width, thigh + 0.02)
    foot = [(x + stance, 1.3 * thin, -0.03), (x + 1.2 * stance, thin, u(0.1, 0.2))]
    joints = [(x, leg, 0), (x + stance / 2, 0.53 * leg, 0.02), *foot]
    return limbs + pair("leg", "back_0", joints, [thigh, 1.35 * thin, 1.05 * thin, thin])


FAMILIES = {"quadruped": quadruped, "humanoid": humanoid}
