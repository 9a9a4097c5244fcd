"""ROG (CVPR 2025): a person handling an object, from a sentence and its mesh. See docs/rog/."""

from typing import TYPE_CHECKING

from jaxgen._lazy import lazy_exports

if TYPE_CHECKING:
    from jaxgen.rog.body.motion import Motion
    from jaxgen.rog.body.poses import Poses
    from jaxgen.rog.body.skeleton import NAMES, PARENTS, RADII
    from jaxgen.rog.body.tracks import Track
    from jaxgen.rog.config import Config
    from jaxgen.rog.datasets.examples import make_example
    from jaxgen.rog.datasets.readers.poses import resampled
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
    from jaxgen.rog.model.walker import Walker
    from jaxgen.rog.paper.guide import paper_guide
    from jaxgen.rog.paper.idf import idf_loss, interactive_distance_field, sharded_idf_loss
    from jaxgen.rog.pipeline.animation import decode_poses, encode_request
    from jaxgen.rog.pipeline.characters.character import Character, NoSkinError
    from jaxgen.rog.pipeline.directing import (
        animate,
        read_steps,
    )
    from jaxgen.rog.pipeline.direction.actor import Actor
    from jaxgen.rog.pipeline.direction.ground import Ground
    from jaxgen.rog.pipeline.direction.jointed import Jointed, read_jointed
    from jaxgen.rog.pipeline.direction.performing import Performer
    from jaxgen.rog.pipeline.direction.postures import Holds
    from jaxgen.rog.pipeline.direction.shot import Shot
    from jaxgen.rog.pipeline.direction.things import (
        Seat,
        Thing,
        Travel,
        find_seats,
        footprints,
        travel_of,
    )
    from jaxgen.rog.pipeline.motion_file import read_motion, write_motion
    from jaxgen.rog.pipeline.prop import Prop, read_object
    from jaxgen.rog.refine.guides import energy_guide
    from jaxgen.rog.sample import sample_poses, sample_walk
    from jaxgen.rog.store import load_model, load_walker
    from jaxgen.rog.task import Example, make_task
    from jaxgen.rog.text.grammar import Step
    from jaxgen.rog.text.steps import doubts_of

__all__ = [
    "NAMES",
    "PARENTS",
    "RADII",
    "Actor",
    "Character",
    "Config",
    "Example",
    "Ground",
    "Holds",
    "Jointed",
    "Keyframes",
    "Model",
    "Motion",
    "Network",
    "NoSkinError",
    "Performer",
    "Poses",
    "Prompt",
    "Prop",
    "Request",
    "Seat",
    "Shot",
    "Step",
    "Thing",
    "Track",
    "Travel",
    "Walker",
    "add_to_glb",
    "animate",
    "decode_poses",
    "decode_sample",
    "denoiser",
    "doubts_of",
    "encode_request",
    "encode_sample",
    "energy_guide",
    "find_seats",
    "footprints",
    "idf_loss",
    "interactive_distance_field",
    "keyframes_of",
    "load_model",
    "load_walker",
    "make_example",
    "make_task",
    "paper_guide",
    "read_jointed",
    "read_motion",
    "read_object",
    "read_steps",
    "resampled",
    "sample_poses",
    "sample_walk",
    "sharded_idf_loss",
    "travel_of",
    "write_bvh",
    "write_glb",
    "write_motion",
    "write_png",
]  # fmt: skip

__getattr__ = lazy_exports(__name__)
