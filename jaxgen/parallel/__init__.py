"""Device meshes, and mapping a function of one sample over them."""

from jaxgen.parallel.batch import batch_map
from jaxgen.parallel.mesh import data_mesh

__all__ = ["batch_map", "data_mesh"]
