"""Rigs and posed meshes as files that other tools open, in the frame and scale of the mesh."""

from jaxgen.canor.export.write import check_output, write_mesh, write_posed

__all__ = ["check_output", "write_mesh", "write_posed"]
