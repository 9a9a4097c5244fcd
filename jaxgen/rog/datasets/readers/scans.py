"""The scanned objects of the data sets, in their files' own frames and units."""

from pathlib import Path

import numpy as np
import trimesh
from jaxtyping import Float, Int

from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming

Scan = tuple[Float[np.ndarray, "vertices 3"], Int[np.ndarray, "faces 3"]]


def _arrays(mesh: trimesh.Trimesh) -> Scan:
    require(len(mesh.faces) > 0, "it holds no triangles")
    require(bool(np.isfinite(mesh.vertices).all()), "its vertices hold NaN or infinity")
    return np.array(mesh.vertices, np.float32), np.array(mesh.faces, np.int32)


def read_scan(path: Path) -> Scan:
    """A mesh with its vertices as listed: the data sets place an object by their mean."""
    with naming(path):
        try:
            mesh = trimesh.load_mesh(path, process=False, maintain_order=True, skip_materials=True)
        except Exception as error:  # trimesh's parsers raise whatever they run into.
            raise InputError(f"not a readable mesh ({error})") from None
        return _arrays(mesh)


def read_hull(path: Path) -> Scan:
    """The convex hull of the points in a .npy file."""
    with naming(path):
        try:
            points = np.load(path, allow_pickle=False)
            hull = trimesh.convex.convex_hull(points)
        except Exception as error:  # NumPy's, trimesh's or Qhull's.
            raise InputError(f"not an array of points round a solid ({error!s:.80})") from None
        return _arrays(hull)
