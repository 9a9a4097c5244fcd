"""PhyScene (Yang et al. 2024): furnished rooms from a floor plan. docs/api.md is the manual."""

from typing import TYPE_CHECKING

from jaxgen._lazy import lazy_exports

if TYPE_CHECKING:
    from jaxgen.physcene.check import Report, check_scene
    from jaxgen.physcene.export.picture import write_png
    from jaxgen.physcene.furnishing import decode_layout, encode_plan, furnish
    from jaxgen.physcene.layout import Floor, Layout
    from jaxgen.physcene.model import Model
    from jaxgen.physcene.plan import Plan
    from jaxgen.physcene.plan_file import example_plan, parse_plan, read_plan, read_plans
    from jaxgen.physcene.sample import sample_layout
    from jaxgen.physcene.scene import Scene, SceneObject
    from jaxgen.physcene.scene_file import read_scene, write_scene
    from jaxgen.physcene.store import load_model

__all__ = [
    "Floor",
    "Layout",
    "Model",
    "Plan",
    "Report",
    "Scene",
    "SceneObject",
    "check_scene",
    "decode_layout",
    "encode_plan",
    "example_plan",
    "furnish",
    "load_model",
    "parse_plan",
    "read_plan",
    "read_plans",
    "read_scene",
    "sample_layout",
    "write_png",
    "write_scene",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "check": ["Report", "check_scene"],
        "export.picture": ["write_png"],
        "furnishing": ["decode_layout", "encode_plan", "furnish"],
        "layout": ["Floor", "Layout"],
        "model": ["Model"],
        "plan": ["Plan"],
        "plan_file": ["example_plan", "parse_plan", "read_plan", "read_plans"],
        "sample": ["sample_layout"],
        "scene": ["Scene", "SceneObject"],
        "scene_file": ["read_scene", "write_scene"],
        "store": ["load_model"],
    },
)
