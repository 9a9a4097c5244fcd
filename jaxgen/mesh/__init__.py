"""Meshes on the host: file formats, surfaces, distance fields, the renderer and the GLB builder."""

from typing import TYPE_CHECKING

from jaxgen._lazy import lazy_exports

if TYPE_CHECKING:
    from jaxgen.mesh.builder import Builder
    from jaxgen.mesh.parts import Mesh
    from jaxgen.mesh.read import read_mesh

__all__ = ["Builder", "Mesh", "read_mesh"]

__getattr__ = lazy_exports(__name__)
