"""Sculpts dog.glb and dog_sitting.glb: plain textured meshes, y up, facing +z, in metres.

python examples/shapes/make_dog.py [FOLDER]
"""

import dataclasses
import sys
from pathlib import Path

import numpy as np
import trimesh

from jaxgen.canor.datasets.generation.coats import coated
from jaxgen.canor.datasets.generation.limbs import chain
from jaxgen.canor.datasets.generation.sculpt import pair, sculpt
from jaxgen.mesh.builder import Builder
from jaxgen.mesh.parts import Part, plain_material
from jaxgen.mesh.triangles import vertex_normals

METRES = 0.42  # In one unit of the plan below.
CELL = 0.033

FRONT = [
    (0.13, 0.8, 0.42),
    (0.15, 0.48, 0.38),
    (0.15, 0.18, 0.41),
    (0.15, 0.075, 0.42),
    (0.15, 0.07, 0.5),
]
HIND = [
    (0.11, 0.8, -0.44),
    (0.16, 0.5, -0.36),
    (0.16, 0.27, -0.56),
    (0.16, 0.075, -0.54),
    (0.16, 0.07, -0.46),
]
TAIL = [(0, 0.92, -0.56), (0, 1.02, -0.72), (0, 1.17, -0.82), (0, 1.35, -0.84)]
LIMBS = [
    *chain(
        "back", None, [(0, 0.84, -0.42), (0, 0.82, 0), (0, 0.8, 0.36)], [0.2, 0.215, 0.265], 0.88
    ),
    *chain(
        "neck", "back_1", [(0, 0.87, 0.42), (0, 1.04, 0.55), (0, 1.2, 0.64)], [0.2, 0.165, 0.15]
    ),
    *chain("head", "neck_1", [(0, 1.23, 0.65), (0, 1.25, 0.72)], [0.185, 0.18]),
    *chain("snout", "head_0", [(0, 1.19, 0.78), (0, 1.17, 1.0)], [0.115, 0.072]),
    *pair("ear", "head_0", [(0.105, 1.35, 0.65), (0.155, 1.54, 0.65)], [0.08, 0.026]),
    *chain("tail", "back_0", TAIL, [0.055, 0.07, 0.075, 0.035]),
    *pair("front", "back_1", FRONT, [0.125, 0.085, 0.06, 0.062, 0.07]),
    *pair("hind", "back_0", HIND, [0.16, 0.1, 0.06, 0.06, 0.07]),
]

FUR, CREAM, BROWN = (0.85, 0.53, 0.24), (0.98, 0.94, 0.85), (0.42, 0.25, 0.14)
CREAM_MARKS = [
    *chain("bib", None, [(0, 1.11, 1.02), (0, 1.08, 0.76), (0, 0.75, 0.66)], [0.1, 0.12, 0.11]),
    *chain("belly", None, [(0, 0.55, 0.2), (0, 0.58, -0.14)], [0.07, 0.08]),
    *chain("socks", None, [(0, 0.03, 0.6), (0, 0.03, -0.6)], [0.19, 0.19]),
    *chain("tip", None, [TAIL[-1], (0, 1.5, -0.84)], [0.13, 0.13]),
]
BROWN_MARKS = [
    *chain("saddle", None, [(0, 1.05, 0.15), (0, 1.03, -0.28)], [0.2, 0.15]),
    *chain("ears", None, [(0, 1.57, 0.5), (0, 1.57, 0.8)], [0.11, 0.11]),
]
BEADS = [((0.088, 1.305, 0.852), 0.03), ((-0.088, 1.305, 0.852), 0.03), ((0, 1.2, 1.052), 0.04)]

# Degrees about x, on both sides. A positive turn lowers the nose, or swings a leg back.
SITTING = {
    "back_0": -40, "back_1": 4, "neck_0": 14, "neck_1": 10, "head_0": 8, "tail_0": -8,
    "front_0": 30, "hind_0": -25, "hind_1": 86, "hind_2": -101, "hind_3": 80,
}  # fmt: skip


def main(folder):
    body = sculpt("dog", LIMBS, CELL)
    shape, skeleton = body.frames[0], body.skeleton
    smooth = trimesh.Trimesh(shape.vertices, shape.faces, process=False)
    shape = shape.moved(np.array(trimesh.smoothing.filter_taubin(smooth).vertices))
    colours = {m.name: CREAM for m in CREAM_MARKS} | {m.name: BROWN for m in BROWN_MARKS}
    coat = coated(shape, FUR, CREAM_MARKS + BROWN_MARKS, colours, pixels=256)

    # The eyes and the nose are parts of their own, which move as the skin under them does.
    beads = trimesh.util.concatenate(
        [trimesh.creation.icosphere(1, radius).apply_translation(at) for at, radius in BEADS]
    )
    rest = np.vstack([shape.vertices, beads.vertices])
    under = np.linalg.norm(beads.vertices[:, None] - shape.vertices, axis=-1).argmin(axis=1)
    weights = np.vstack([skeleton.weights, skeleton.weights[under]])
    skeleton = dataclasses.replace(skeleton, weights=weights)
    dark = plain_material("eyes and nose", (0.015, 0.01, 0.01), roughnessFactor=0.25)
    features = Part(np.arange(len(shape.vertices), len(rest)), np.array(beads.faces), {}, dark)

    for name, pose in (("dog", {}), ("dog_sitting", SITTING)):
        joints = [limb.name.removeprefix("left_").removeprefix("right_") for limb in LIMBS]
        angles = np.radians([(pose.get(joint, 0), 0, 0) for joint in joints])
        vertices = METRES * skeleton.posed(rest, skeleton.pivots, 0, angles)
        vertices[:, 1] -= vertices[:, 1].min()
        parts = []
        for part in (coat, features):
            normals = {"NORMAL": vertex_normals(vertices[part.sources], part.faces)}
            parts.append(dataclasses.replace(part, attributes=part.attributes | normals))
        builder = Builder()
        builder.show(builder.node("dog", mesh=builder.mesh("dog", vertices, parts)))
        builder.write(folder / f"{name}.glb")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
