"""A mesh as a GLB: as it is, or skinned to its blobs and moved by one animation."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen.canor.export.inbetween import STEPS, with_inbetweens
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.errors import require
from jaxgen.geometry.transforms import affine
from jaxgen.mesh.builder import Builder
from jaxgen.mesh.looks import GREY, parts_of
from jaxgen.mesh.parts import Mesh, Part

_SECONDS = 0.01, 3600


def require_seconds(seconds: float) -> None:
    low, high = _SECONDS
    require(low <= seconds <= high, f"poses are {low} to {high} seconds apart, not {seconds}")


def shown_parts(mesh: Mesh) -> list[Part]:
    """With materials, and with normals of unit length."""
    return [part.shown("plain", GREY) for part in parts_of(mesh.transformed(np.eye(3)))]


def mesh_glb(mesh: Mesh) -> bytes:
    builder = Builder()
    builder.show(builder.node("mesh", mesh=builder.mesh("mesh", mesh.vertices, shown_parts(mesh))))
    return builder.glb()


def _bones(rig: Rig, blobs: Blobs) -> dict[str, np.ndarray]:
    """A bone's scale is 1 at rest, as editors expect."""
    turns, scale = Rotation.from_matrix(blobs.rotation).as_quat(), blobs.scale / rig.rest.scale
    return {"translation": blobs.position, "rotation": turns, "scale": scale}


def _skinned(rig: Rig, part: Part) -> Part:
    weights = rig.weights[part.sources].astype(np.float32)
    joints = np.where(weights > 0, rig.joints[part.sources], 0).astype(np.uint16)
    skin = {"JOINTS_0": joints, "WEIGHTS_0": weights}
    return dataclasses.replace(part, attributes=part.attributes | skin)


def add_to_glb(
    builder: Builder, rig: Rig, poses: Blobs | Sequence[Blobs] = (), *, seconds: float = 1.0
) -> None:
    """Add the mesh in its own frame, skinned to its blobs, which are sibling bones.

    It moves through `poses`, `seconds` apart. A viewer that doesn't play shows the first.
    """
    require_seconds(seconds)
    poses = [poses] if isinstance(poses, Blobs) else poses
    keys = [_bones(rig, blobs) for blobs in (with_inbetweens(rig, poses) if poses else [rig.rest])]
    bones = builder.joints(rig.names, [-1] * len(rig.names), **keys[0])
    mesh = builder.mesh(
        "mesh", rig.mesh.vertices, [_skinned(rig, p) for p in shown_parts(rig.mesh)]
    )
    skin = builder.skin("rig", bones, affine(rig.rest.rotation, rig.rest.position))
    if poses:
        paths = {path: np.stack([key[path] for key in keys], axis=1) for path in keys[0]}
        tracks = {bone: {p: rows[i] for p, rows in paths.items()} for i, bone in enumerate(bones)}
        builder.animation("poses", np.arange(len(keys)) * seconds / STEPS, tracks)
    # Blender makes the bones' common parent the armature.
    builder.show(builder.node("rig", bones), builder.node("mesh", mesh=mesh, skin=skin))


def skinned_glb(rig: Rig, poses: Sequence[Blobs] = (), seconds: float = 1.0) -> bytes:
    add_to_glb(builder := Builder(), rig, poses, seconds=seconds)
    return builder.glb()
