"""Differentiable geometry on arrays: metres, z up, angles anticlockwise from +x."""

from typing import TYPE_CHECKING

from jaxgen._lazy import lazy_exports
from jaxgen.geometry.kinematics import kinematics  # At once, or its module would take the name.

if TYPE_CHECKING:
    from jaxgen.geometry.boxes import Boxes, iou, separation
    from jaxgen.geometry.polygons import Segments, signed_distance
    from jaxgen.geometry.skinning import bone_maps, skin
    from jaxgen.geometry.transforms import matrix_from_quaternion, quaternion_from_matrix

__all__ = [
    "Boxes", "Segments", "bone_maps", "iou", "kinematics", "matrix_from_quaternion",
    "quaternion_from_matrix", "separation", "signed_distance", "skin",
]  # fmt: skip

__getattr__ = lazy_exports(__name__)
