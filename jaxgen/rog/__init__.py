"""ROG (CVPR 2025): a person handling an object, from a sentence and its mesh. See docs/rog/."""

from typing import TYPE_CHECKING

from jaxgen._lazy import lazy_exports

if TYPE_CHECKING:
    from jaxgen.rog.body.motion import Motion
    from jaxgen.rog.body.poses import Poses
    from jaxgen.rog.config import Config
    from jaxgen.rog.datasets.examples import make_example
    from jaxgen.rog.export.bvh import write_bvh
    from jaxgen.rog.export.glb import add_to_glb, write_glb
    from jaxgen.rog.export.picture import write_png
    from jaxgen.rog.model.networks import Prompt
    from jaxgen.rog.model.samples import (
        Keyframes,
        Request,
        decode_sample,
        denoiser,
        encode_sample,
        keyframes_of,
    )
    from jaxgen.rog.model.trained import Model, Network
    from jaxgen.rog.paper.guide import paper_guide
    from jaxgen.rog.paper.idf import idf_loss, interactive_distance_field, sharded_idf_loss
    from jaxgen.rog.pipeline.animation import animate, decode_poses, encode_request, read_object
    from jaxgen.rog.pipeline.motion_file import read_motion, write_motion
    from jaxgen.rog.pipeline.prop import Prop
    from jaxgen.rog.refine.guides import energy_guide
    from jaxgen.rog.sample import sample_poses
    from jaxgen.rog.store import load_model
    from jaxgen.rog.task import Example, make_task

__all__ = [
    "Config", "Example", "Keyframes", "Model", "Motion", "Network", "Poses", "Prompt", "Prop",
    "Request", "add_to_glb", "animate", "decode_poses", "decode_sample", "denoiser",
    "encode_request", "encode_sample", "energy_guide", "idf_loss", "interactive_distance_field",
    "keyframes_of", "load_model", "make_example", "make_task", "paper_guide", "read_motion",
    "read_object", "sample_poses", "sharded_idf_loss", "write_bvh", "write_glb", "write_motion",
    "write_png",
]  # fmt: skip

__getattr__ = lazy_exports(__name__)
