"""The shipped quadruped model and the example dog, loaded once for all tests."""

import functools

import numpy as np

from jaxgen import canor
from jaxgen.canor.datasets.generation import sculpt
from jaxgen.canor.datasets.generation.limbs import chain, mirrored
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.read import read_geometry
from tests.support import ROOT

DOG, SITTING = (ROOT / "examples" / "shapes" / name for name in ("dog.glb", "dog_sitting.glb"))

quadruped = functools.cache(canor.load_model)


@functools.cache
def dog(path=DOG):
    mesh = read_geometry(path)
    return Mesh.plain(mesh.vertices, mesh.faces)


@functools.cache
def dog_rig():
    return canor.make_rig(dog(), quadruped())


def sculpted(limbs, cell=0.03):
    shape = sculpt.surface(limbs, cell)
    return Mesh.plain(shape.vertices, shape.faces)


def sides(name, parent, joints, radii):
    left = chain(f"left_{name}", parent, joints, radii)
    return [*left, *map(mirrored, left)]


@functools.cache
def person_rig():
    """A plain figure in a T-pose, 1.75 high."""
    middle = [(0, y, 0) for y in (0.95, 1.38, 1.52, 1.64)]
    arm = [(x, 1.42, 0) for x in (0.1, 0.46, 0.72, 0.86)]
    leg = [(0.09, 0.92, 0), (0.1, 0.5, 0.01), (0.11, 0.06, 0), (0.11, 0.04, 0.16)]
    limbs = chain("trunk", None, middle, [0.13, 0.14, 0.05, 0.11])
    limbs += sides("arm", "trunk_0", arm, [0.06, 0.045, 0.035, 0.035])
    limbs += sides("leg", "trunk_0", leg, [0.085, 0.06, 0.045, 0.04])
    return canor.make_rig(sculpted(limbs, 0.02))


def diagonal(vertices):
    return np.linalg.norm(np.ptp(vertices, axis=0))


def error(vertices, truth):
    """The mean distance, as a share of the diagonal."""
    return np.linalg.norm(vertices - truth, axis=1).mean() / diagonal(truth)


def paws(rig):
    """The blob that carries the sole of each paw, and that sole's vertices."""
    points = rig.frame.inward(rig.mesh.vertices)
    low = points[:, 1] < points[:, 1].min() + 0.04 * np.ptp(points[:, 1])
    middle = (points[low, 2].min() + points[low, 2].max()) / 2
    soles = [
        np.flatnonzero(low & (side * points[:, 0] > 0) & (end * (points[:, 2] - middle) > 0))
        for end in (1, -1)
        for side in (1, -1)
    ]
    return [(int(rig.skin[sole].sum(axis=0).argmax()), sole) for sole in soles]
