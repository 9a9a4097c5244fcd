"""The shape VAE's task takes nothing from its data."""

from jaxgen.physcene.furniture.shapes.model import make_task as task

__all__ = ["task"]
