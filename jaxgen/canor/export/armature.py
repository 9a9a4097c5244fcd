"""The user's asset as a GLB with one skin, whose joints are the armature's tree."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from jaxgen.canor.export.glb import shown_parts
from jaxgen.canor.pipeline.armature.bones import Armature
from jaxgen.canor.pipeline.asset import MeshObject
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.geometry.transforms import affine, apply
from jaxgen.mesh.builder import Builder, skin_attributes
from jaxgen.mesh.parts import Mesh, unit


def _axes(armature: Armature, turn: np.ndarray) -> Float[np.ndarray, "bones 3 3"]:
    """y runs along a bone, as Blender has it, and z forward, or up on a bone that runs forward."""
    left, up, ahead = turn
    y = unit(armature.tips - armature.joints + 1e-9 * np.ptp(armature.joints) * up + 1e-20 * left)
    x = unit(np.cross(y, np.where(np.abs(y @ ahead)[:, None] < 0.7, ahead, up)))
    return np.stack([x, y, np.cross(x, y)], axis=2)


def _local(armature: Armature, axes: np.ndarray, joints: np.ndarray) -> dict[str, np.ndarray]:
    """From the bones' axes and joints in the world, whose leading axes may be frames."""
    is_root, above = armature.parents < 0, armature.parents
    back = np.where(is_root[:, None, None], np.eye(3), axes[..., above, :, :].mT)
    offsets = apply(back, joints - ~is_root[:, None] * joints[..., above, :])
    return {"translation": offsets, "rotation": Rotation.from_matrix(back @ axes).as_quat()}


def _meshes(builder: Builder, rig: Rig) -> Iterator[tuple[str, int]]:
    weights = rig.skin @ np.eye(len(rig.armature.names), dtype="f4")[rig.armature.bone_of_blob]
    skin = skin_attributes(np.pad(weights, ((0, 0), (0, 3))))
    parts = [
        dataclasses.replace(p, attributes=p.attributes | {k: v[p.sources] for k, v in skin.items()})
        for p in shown_parts(rig.mesh)
    ]
    whole = Mesh.of(rig.mesh.vertices, parts)
    for name, start, stop, keys in rig.objects or [MeshObject("mesh", 0, len(weights))]:
        own = whole.only(np.arange(start, stop))
        base = own.vertices - sum(key.weight * key.offsets for key in keys)
        yield name, builder.mesh(name, base, own.parts, keys)


def armature_glb(
    rig: Rig, poses: Sequence[Blobs] = (), times: np.ndarray | None = None, name: str = "poses"
) -> bytes:
    """With `poses` at `times`, it has one animation: the bones' rotations, and the root's place."""
    builder, armature = Builder(), rig.armature
    axes = _axes(armature, rig.frame.turn)
    bones = builder.joints(
        armature.names, armature.parents, **_local(armature, axes, armature.joints)
    )
    skin = builder.skin("armature", bones, affine(axes, armature.joints))
    nodes = [builder.node(title, mesh=mesh, skin=skin) for title, mesh in _meshes(builder, rig)]
    builder.show(builder.node("armature", bones[:1]), *nodes)
    if times is not None:
        turns, joints = map(np.array, zip(*map(rig.bones, poses), strict=True))
        keys = _local(armature, turns @ axes, joints)
        tracks = {bone: {"rotation": keys["rotation"][:, i]} for i, bone in enumerate(bones)}
        tracks[bones[0]]["translation"] = keys["translation"][:, 0]
        builder.animation(name, times, tracks)
    return builder.glb()
