"""Differentiable geometry in `jax.numpy`: metres, z up, angles anticlockwise from +x."""

from jaxgen.geometry.boxes import Boxes, iou, separation
from jaxgen.geometry.polygons import Segments, signed_distance

__all__ = ["Boxes", "Segments", "iou", "separation", "signed_distance"]
