"""The shipped quadruped model and the example dog, loaded once for all tests."""

import functools

import numpy as np

from jaxgen import canor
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
