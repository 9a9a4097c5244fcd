"""CANOR (CVPR 2025): a rig of blobs for a mesh, and the mesh in any new pose. See docs/api.md."""

from typing import TYPE_CHECKING

from jaxgen._lazy import lazy_exports

if TYPE_CHECKING:
    from jaxgen.canor.blobs import Cloud, Identity, Pose, skin
    from jaxgen.canor.encoder import Encoding
    from jaxgen.canor.export.write import write_posed
    from jaxgen.canor.model import Model, decode, encode
    from jaxgen.canor.occupancy import decode_mesh
    from jaxgen.canor.pose_file import read_pose, write_pose
    from jaxgen.canor.posing import carry_pose, follow, pose_like
    from jaxgen.canor.rig import Blobs, Rig
    from jaxgen.canor.rig_file import read_rig, write_rig
    from jaxgen.canor.rigging import make_rig
    from jaxgen.canor.store import load_model
    from jaxgen.canor.voxels import sharded_voxelize, voxelize

__all__ = [
    "Blobs",
    "Cloud",
    "Encoding",
    "Identity",
    "Model",
    "Pose",
    "Rig",
    "carry_pose",
    "decode",
    "decode_mesh",
    "encode",
    "follow",
    "load_model",
    "make_rig",
    "pose_like",
    "read_pose",
    "read_rig",
    "sharded_voxelize",
    "skin",
    "voxelize",
    "write_pose",
    "write_posed",
    "write_rig",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "blobs": ["Cloud", "Identity", "Pose", "skin"],
        "encoder": ["Encoding"],
        "export.write": ["write_posed"],
        "model": ["Model", "decode", "encode"],
        "occupancy": ["decode_mesh"],
        "pose_file": ["read_pose", "write_pose"],
        "posing": ["carry_pose", "follow", "pose_like"],
        "rig": ["Blobs", "Rig"],
        "rig_file": ["read_rig", "write_rig"],
        "rigging": ["make_rig"],
        "store": ["load_model"],
        "voxels": ["sharded_voxelize", "voxelize"],
    },
)
