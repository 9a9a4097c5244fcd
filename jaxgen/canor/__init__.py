"""CANOR (CVPR 2025): a rig of blobs for a mesh, and the mesh in any pose. See docs/canor/."""

from typing import TYPE_CHECKING

from jaxgen._lazy import lazy_exports

if TYPE_CHECKING:
    from jaxgen.canor.config import Config
    from jaxgen.canor.datasets.anchors import find_anchors
    from jaxgen.canor.export.armature import armature_glb
    from jaxgen.canor.export.glb import add_to_glb
    from jaxgen.canor.export.write import write_armature, write_posed
    from jaxgen.canor.model.blobs import Blobs, Cloud, Identity, Pose, skin
    from jaxgen.canor.model.encoder import Encoding
    from jaxgen.canor.model.trained import Model, Statistics, decode, encode
    from jaxgen.canor.paper.voxels import sharded_voxelize, voxelize
    from jaxgen.canor.pipeline.armature.bones import Armature
    from jaxgen.canor.pipeline.occupancy import decode_mesh
    from jaxgen.canor.pipeline.pose_file import read_pose, write_pose
    from jaxgen.canor.pipeline.poses.carrying import carry_pose
    from jaxgen.canor.pipeline.poses.clips import Clip, animate
    from jaxgen.canor.pipeline.poses.following import follow
    from jaxgen.canor.pipeline.poses.likeness import pose_like
    from jaxgen.canor.pipeline.rig import Rig
    from jaxgen.canor.pipeline.rig_file import read_rig, write_rig
    from jaxgen.canor.pipeline.rigging import make_rig
    from jaxgen.canor.refine.fit import FitConfig
    from jaxgen.canor.sample import RigArrays, fit_blobs, posed_vertices
    from jaxgen.canor.store import load_model
    from jaxgen.canor.task import Example, make_task

__all__ = [
    "Armature",
    "Blobs",
    "Clip",
    "Cloud",
    "Config",
    "Encoding",
    "Example",
    "FitConfig",
    "Identity",
    "Model",
    "Pose",
    "Rig",
    "RigArrays",
    "Statistics",
    "add_to_glb",
    "animate",
    "armature_glb",
    "carry_pose",
    "decode",
    "decode_mesh",
    "encode",
    "find_anchors",
    "fit_blobs",
    "follow",
    "load_model",
    "make_rig",
    "make_task",
    "pose_like",
    "posed_vertices",
    "read_pose",
    "read_rig",
    "sharded_voxelize",
    "skin",
    "voxelize",
    "write_armature",
    "write_pose",
    "write_posed",
    "write_rig",
]  # fmt: skip

__getattr__ = lazy_exports(__name__)
