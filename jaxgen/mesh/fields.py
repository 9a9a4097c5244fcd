"""From a surface to a grid of its signed distances, which `geometry.fields` reads."""

from collections.abc import Callable
from typing import Any

import numpy as np
from jaxtyping import Float
from scipy import ndimage
from scipy.spatial import KDTree

from jaxgen.geometry.fields import Field
from jaxgen.mesh.surface import Shape


def lattice(low: np.ndarray, cell: Any, counts: Any) -> Float[np.ndarray, "x y z 3"]:
    return low + np.moveaxis(np.indices(tuple(counts)), 0, -1) * cell


def _field(points: np.ndarray, size: int, margin: float, measure: Callable[..., Any]) -> Field:
    """The grid has one `size`, so that one program serves all meshes."""
    low = points.min(axis=0) - margin
    cell = (points.max(axis=0) + margin - low) / (size - 1)
    values = measure(lattice(low, cell, (size,) * 3), cell).reshape((size,) * 3)
    return Field(*(part.astype(np.float32) for part in (values, low, cell)))


def solid_field(shape: Shape, *, size: int, samples: int, reach: float) -> Field:
    """For a welded surface: exact to well under a cell close up, and capped at twice `reach`."""
    points, normals = shape.sample(samples, np.random.default_rng(0))

    def measure(nodes: np.ndarray, cell: np.ndarray) -> np.ndarray:
        nodes = nodes.reshape(-1, 3)
        gaps = KDTree(points[::8]).query(nodes, eps=0.5, distance_upper_bound=2 * reach)[0]
        near = gaps < 3 * cell.max()
        nearest = KDTree(points).query(nodes[near])[1]
        offsets = nodes[near] - points[nearest]
        heights = np.abs(np.einsum("ni,ni->n", offsets, normals[nearest]))
        # Close up, the gap to the nearest sample is mostly along the surface.
        gaps[near] = np.maximum(heights, np.linalg.norm(offsets, axis=1) - 0.5 * cell.max())
        return np.minimum(gaps, 2 * reach) * np.where(shape.contains(nodes), -1, 1)

    return _field(points, size, reach / 2, measure)


def standing_field(points: np.ndarray, *, size: int, margin: float) -> Field:
    """For samples of any mesh, even an open one: inside is what they and the floor enclose."""

    def measure(nodes: np.ndarray, cell: np.ndarray) -> np.ndarray:
        cells = np.round((points - nodes[0, 0, 0]) / cell).astype(int)
        # Each occupied cell is stood for by its sample nearest its centre, which is written last.
        order = np.argsort(-np.linalg.norm(nodes[*cells.T] - points, axis=1))
        sample = np.full((size,) * 3, -1)
        sample[*cells[order].T] = order
        nearest = ndimage.distance_transform_edt(
            sample < 0, sampling=cell, return_distances=False, return_indices=True
        )
        distances = np.linalg.norm(nodes - points[sample[*nearest]], axis=-1)
        walls = sample >= 0
        walls[:, :, : cells[:, 2].min() + 1] = True
        # Thickening the walls first closes the pinholes that random samples leave.
        filled = ndimage.binary_fill_holes(ndimage.binary_dilation(walls))
        inside = ndimage.binary_erosion(filled) & ~walls
        # A node in a wall's own cell is inside if going on, away from the surface, leads inside.
        away = (nodes - points[sample])[sample >= 0] / cell
        steps = np.round(away / (np.abs(away).max(axis=1, keepdims=True) + 1e-9)).astype(int)
        inside[sample >= 0] = inside[*(np.argwhere(sample >= 0) + steps).T]
        return np.where(inside, -distances, distances)

    return _field(points, size, margin, measure)
