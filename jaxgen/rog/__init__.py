"""ROG (CVPR 2025): a person handling an object, from a sentence and its mesh. See docs/api.md."""

from typing import TYPE_CHECKING

from jaxgen._lazy import lazy_exports

if TYPE_CHECKING:
    from jaxgen.rog.body.motion import Motion
    from jaxgen.rog.body.poses import Poses
    from jaxgen.rog.export.bvh import write_bvh
    from jaxgen.rog.export.glb import write_glb
    from jaxgen.rog.export.picture import write_png
    from jaxgen.rog.model.trained import Model
    from jaxgen.rog.paper.idf import idf_loss, interactive_distance_field, sharded_idf_loss
    from jaxgen.rog.pipeline.animation import animate, decode_poses, encode_request, read_object
    from jaxgen.rog.pipeline.motion_file import read_motion, write_motion
    from jaxgen.rog.pipeline.prop import Prop
    from jaxgen.rog.sample import sample_poses
    from jaxgen.rog.store import load_model

__all__ = [
    "Model", "Motion", "Poses", "Prop", "animate", "decode_poses", "encode_request", "idf_loss",
    "interactive_distance_field", "load_model", "read_motion", "read_object", "sample_poses",
    "sharded_idf_loss", "write_bvh", "write_glb", "write_motion", "write_png",
]  # fmt: skip

__getattr__ = lazy_exports(__name__)
