"""A mesh with few enough faces to draw at once, and a colour for each of them and each blob."""

import colorsys
import dataclasses
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.spatial import KDTree

from jaxgen.canor.pipeline.rig import Rig
from jaxgen.mesh.looks import face_colours
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.triangles import simplified

_FAR = 3  # In radii of the blobs. A stray part out there would leave the body a speck in the view.


class Preview(NamedTuple):
    """`faces` index `rows`, which are some of a mesh's vertices. `colours` are sRGB."""

    rows: Int[np.ndarray, " points"]
    faces: Int[np.ndarray, "faces 3"]
    colours: Float[np.ndarray, "faces 3"]


def blob_colours(count: int) -> Float[np.ndarray, "blobs 3"]:
    """In sRGB. Blobs with near numbers differ most."""
    shades = (0.75, 0.95), (0.45, 1.0), (0.8, 0.72)
    return np.array([colorsys.hsv_to_rgb(0.382 * i % 1, *shades[i % 3]) for i in range(count)])


def mesh_preview(mesh: Mesh, most: int, shown: np.ndarray | slice = slice(None)) -> Preview:
    """At most `most` faces that stand for the `shown` ones."""
    rows, faces = np.unique(mesh.faces[shown], return_inverse=True)
    faces, colours = faces.reshape(-1, 3), face_colours(mesh)[shown]
    if len(faces) <= most:
        return Preview(rows, faces, colours)
    points = mesh.vertices[rows]
    merged, few = simplified(points, faces, most)
    nearest = KDTree(points, balanced_tree=False).query(merged)[1]
    centres = KDTree(points[faces].mean(axis=1), balanced_tree=False)
    return Preview(rows[nearest], few, colours[centres.query(merged[few].mean(axis=1))[1]])


def rig_preview(rig: Rig, most: int) -> tuple[Rig, Float[np.ndarray, "faces 3"]]:
    """The same blobs on a preview of the mesh without its far strays, and its faces' colours."""
    centre = rig.rest.position.mean(axis=0)
    radius = np.linalg.norm(rig.rest.position - centre, axis=1).max() + rig.rest.scale.max()
    near = np.linalg.norm(rig.mesh.vertices - centre, axis=1) < _FAR * radius
    shown = near[rig.mesh.faces].any(axis=1)
    rows, faces, colours = mesh_preview(rig.mesh, most, shown if shown.any() else ~shown)
    mesh = Mesh(rig.mesh.vertices[rows], faces, ())
    small = dataclasses.replace(
        rig,
        mesh=mesh,
        joints=rig.joints[rows],
        weights=rig.weights[rows],
        skeleton=rig.armature,
        objects=(),
    )
    return small, colours
