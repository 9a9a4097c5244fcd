"""A mesh as a GLB: as it is, or skinned to its blobs and moved by one animation."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen.canor.export.inbetween import STEPS, with_inbetweens
from jaxgen.canor.export.looks import GREY, parts_of
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.mesh import builder as gltf
from jaxgen.mesh.parts import Mesh, Part, carried, plain_material


def _shown(part: Part) -> Part:
    """With normals of unit length, and a material: glTF's own default is bare metal."""
    plain = plain_material("plain", (1, 1, 1) if "COLOR_0" in part.attributes else GREY)
    material = plain if part.material is None else part.material
    return Part(part.sources, part.faces, carried(part.attributes, np.eye(3)), material)


def _finished(builder: gltf.Builder, *roots: int) -> bytes:
    builder.json["scene"] = builder.add("scenes", {"nodes": list(roots)})
    return builder.glb()


def mesh_glb(mesh: Mesh) -> bytes:
    builder = gltf.Builder()
    shown = builder.mesh("mesh", mesh.vertices, map(_shown, parts_of(mesh)))
    return _finished(builder, builder.add("nodes", {"name": "mesh", "mesh": shown}))


def _bones(rig: Rig, blobs: Blobs) -> dict[str, np.ndarray]:
    """A bone's scale is 1 at rest, as editors expect."""
    return {
        "translation": blobs.position,
        "rotation": Rotation.from_matrix(blobs.rotation).as_quat(),
        "scale": blobs.scale / rig.rest.scale,
    }


def _skinned(rig: Rig, part: Part) -> Part:
    weights = rig.weights[part.sources].astype(np.float32)
    joints = np.where(weights > 0, rig.joints[part.sources], 0).astype(np.uint16)
    skin = {"JOINTS_0": joints, "WEIGHTS_0": weights}
    return dataclasses.replace(part, attributes=part.attributes | skin)


def skinned_glb(rig: Rig, poses: Sequence[Blobs] = (), seconds: float = 1.0) -> bytes:
    """The blobs are sibling bones. With `poses`, a viewer that doesn't play shows the first."""
    builder, bones = gltf.Builder(), list(range(len(rig.names)))
    keys = [_bones(rig, blobs) for blobs in (with_inbetweens(rig, poses) if poses else [rig.rest])]
    for bone, name in enumerate(rig.names):
        builder.add("nodes", {"name": name} | {k: v[bone].tolist() for k, v in keys[0].items()})
    bound = np.tile(np.eye(4), (len(bones), 1, 1))
    bound[:, :3, :3], bound[:, :3, 3] = rig.rest.rotation, rig.rest.position
    parts = [_skinned(rig, _shown(part)) for part in parts_of(rig.mesh)]
    mesh, skin = builder.mesh("mesh", rig.mesh.vertices, parts), builder.skin("rig", bones, bound)
    if poses:
        paths = {path: np.stack([key[path] for key in keys], axis=1) for path in keys[0]}
        tracks = {bone: {path: rows[bone] for path, rows in paths.items()} for bone in bones}
        builder.animation("poses", np.arange(len(keys)) * seconds / STEPS, tracks)
    # Blender makes the bones' common parent the armature.
    root = builder.add("nodes", {"name": "rig", "children": bones})
    return _finished(
        builder, root, builder.add("nodes", {"name": "mesh", "mesh": mesh, "skin": skin})
    )
