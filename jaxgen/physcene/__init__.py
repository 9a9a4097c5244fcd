"""PhyScene (Yang et al. 2024): furnished rooms from a floor plan. See docs/physcene/api.md."""

from typing import TYPE_CHECKING

from jaxgen._lazy import lazy_exports

if TYPE_CHECKING:
    from jaxgen.physcene.config import Config
    from jaxgen.physcene.datasets.examples import make_example
    from jaxgen.physcene.datasets.statistics import measure_catalogue
    from jaxgen.physcene.datasets.teacher.teach import teach
    from jaxgen.physcene.evaluation.habits import score_habits
    from jaxgen.physcene.evaluation.simulation import check_mjcf
    from jaxgen.physcene.export.glb import add_to_glb, write_glb
    from jaxgen.physcene.export.mjcf import to_mjcf, write_mjcf
    from jaxgen.physcene.export.picture import write_png
    from jaxgen.physcene.export.preview import draw_stage, write_preview
    from jaxgen.physcene.export.rooms_file import Rooms, read_rooms
    from jaxgen.physcene.export.staging.stage import Stage, robot_start, stage_of
    from jaxgen.physcene.export.urdf import write_urdf, write_urdf_objects
    from jaxgen.physcene.furniture.folders import read_library
    from jaxgen.physcene.furniture.library import Library
    from jaxgen.physcene.model.layout import Floor, Layout
    from jaxgen.physcene.model.trained import Model, decode_sample, denoiser, encode_sample
    from jaxgen.physcene.paper.guide import paper_guide
    from jaxgen.physcene.pipeline.furnishing import decode_layout, encode_plan, furnish
    from jaxgen.physcene.pipeline.homes import furnish_house
    from jaxgen.physcene.pipeline.scenes.check import Report
    from jaxgen.physcene.pipeline.scenes.house import (
        HouseScene,
        check_house,
        check_scene,
        handle_stands,
        robot_floor,
    )
    from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject
    from jaxgen.physcene.pipeline.scenes.scene_file import read_scene, write_scene
    from jaxgen.physcene.plans.generation.flat import generate_plan
    from jaxgen.physcene.plans.plan import Plan
    from jaxgen.physcene.plans.plan_file import parse_plan
    from jaxgen.physcene.plans.read import example_plan, read_plan, read_plans
    from jaxgen.physcene.refine.guides import default_energies, energy_guide, push_guide
    from jaxgen.physcene.sample import sample_layout, sample_valid
    from jaxgen.physcene.store import load_model
    from jaxgen.physcene.task import Example, make_task

__all__ = [
    "Config",
    "Example",
    "Floor",
    "HouseScene",
    "Layout",
    "Library",
    "Model",
    "Plan",
    "Report",
    "Rooms",
    "Scene",
    "SceneObject",
    "Stage",
    "add_to_glb",
    "check_house",
    "check_mjcf",
    "check_scene",
    "decode_layout",
    "decode_sample",
    "default_energies",
    "denoiser",
    "draw_stage",
    "encode_plan",
    "encode_sample",
    "energy_guide",
    "example_plan",
    "furnish",
    "furnish_house",
    "generate_plan",
    "handle_stands",
    "load_model",
    "make_example",
    "make_task",
    "measure_catalogue",
    "paper_guide",
    "parse_plan",
    "push_guide",
    "read_library",
    "read_plan",
    "read_plans",
    "read_rooms",
    "read_scene",
    "robot_floor",
    "robot_start",
    "sample_layout",
    "sample_valid",
    "score_habits",
    "stage_of",
    "teach",
    "to_mjcf",
    "write_glb",
    "write_mjcf",
    "write_png",
    "write_preview",
    "write_scene",
    "write_urdf",
    "write_urdf_objects",
]  # fmt: skip

__getattr__ = lazy_exports(__name__)
