"""A small rig with known weights: a textured tube along z with four blobs, made without fitting."""

import dataclasses
import io

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from jaxgen.canor.pipeline.frame import Frame
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.mesh.parts import Mesh, Part, Texture, plain_material

RED, BLUE = (220, 30, 30), (30, 30, 220)


def _texture():
    """Red above and blue below."""
    content = io.BytesIO()
    Image.fromarray(np.uint8([[RED] * 2, [BLUE] * 2])).save(content, "PNG")
    return Texture(content.getvalue(), "image/png", (("magFilter", 9728),))


TEXTURE = _texture()


def tube(rings=17, around=8):
    """From z = 0 to 4. The first half is textured red, then blue; the second has a plain colour."""
    z, angle = np.meshgrid(np.linspace(0, 4, rings), np.arange(around) / around, indexing="ij")
    normals = np.c_[
        np.cos(2 * np.pi * angle.ravel()), np.sin(2 * np.pi * angle.ravel()), 0 * z.ravel()
    ]
    vertices = 0.3 * normals + z.reshape(-1, 1) * (0, 0, 1)
    a = np.arange(rings * around).reshape(rings, around)
    b = np.roll(a, -1, axis=1)
    faces = np.stack([a[:-1], b[:-1], b[1:], a[:-1], b[1:], a[1:]], axis=-1).reshape(2, -1, 3)
    columns = {"NORMAL": normals, "TEXCOORD_0": np.c_[angle.ravel(), z.ravel() / 2]}
    materials = (
        plain_material("../../skin\nmap_Kd stolen.png", baseColorTexture={"index": TEXTURE}),
        plain_material("tail", (0.0, 0.5, 0.0)),
    )
    parts = []
    for half, material, names in zip(faces, materials, (columns, ["NORMAL"]), strict=True):
        rows, local = np.unique(half, return_inverse=True)
        parts.append(
            Part(rows, local.reshape(-1, 3), {n: columns[n][rows] for n in names}, material)
        )
    return Mesh.of(vertices, parts)


def rig_of(mesh=None, **fields):
    """A vertex follows the two blobs that it lies between, along z."""
    mesh = tube() if mesh is None else mesh
    centres = np.arange(4) + 0.5
    weights = np.maximum(1 - np.abs(mesh.vertices[:, 2:].clip(0.5, 3.5) - centres), 0)
    rest = Blobs(
        centres[:, None] * (0, 0, 1) + np.pi / 1000,
        Rotation.random(4, random_state=0).as_matrix(),
        np.full((4, 3), (0.3, 0.2, 0.4)) + np.e / 1000,
        np.full(4, 2 / 3),
    )
    joints, frame = (
        np.tile(np.arange(4), (len(weights), 1)),
        Frame(np.eye(3), np.r_[0, 0, 2.0], 0.5),
    )
    return dataclasses.replace(
        Rig(mesh, rest, joints, weights, frame, None, "none", 0.25), **fields
    )


def moved_rig(rig, turn, scale, offset):
    """The same rig, had its mesh come in other axes and units."""

    def move(points):
        return scale * points @ turn.T + offset

    rest, frame = rig.rest, rig.frame
    return dataclasses.replace(
        rig,
        mesh=dataclasses.replace(rig.mesh.transformed(turn), vertices=move(rig.mesh.vertices)),
        rest=Blobs(move(rest.position), turn @ rest.rotation, scale * rest.scale, rest.opacity),
        frame=Frame(frame.turn @ turn.T, move(frame.centre), frame.scale / scale),
        skeleton=rig.armature.moved(move),
    )


def bent(rig, degrees=70, grown=1.0):
    """The last two blobs swung round the tube's middle, and scaled."""
    turn, pivot = Rotation.from_euler("x", degrees, degrees=True).as_matrix(), np.array([0, 0, 2])
    position, rotation, scale, opacity = (field.copy() for field in rig.rest)
    position[2:], rotation[2:] = (position[2:] - pivot) @ turn.T + pivot, turn @ rotation[2:]
    scale[2:] *= grown
    return Blobs(position, rotation, scale, opacity)


def same(blobs, others):
    return all(np.array_equal(a, b) for a, b in zip(blobs, others, strict=True))
