"""Skin weights: the blobs' own weights, kept from jumping the gaps between a body's parts."""

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.special import softmax

from jaxgen.canor.model.blobs import Blobs
from jaxgen.canor.pipeline.armature.symmetry import MIRROR
from jaxgen.mesh.surface import Shape, Spots, components, half_edges

INFLUENCES = 4
"""Blobs to a vertex. More are not portable."""

_SPOTS = 6000  # Nodes besides the vertices, so that large faces are no obstacle.
_TOUCHING = 0.025  # Separate parts this near are joined.
_REACH = 0.14  # How far along the surface a blob's weight falls by e, beyond its own region.
_TWIN = 1e-3  # From a vertex's mirror image to its twin.
_SMALL, _MOSTLY = 0.09, 0.7  # A rigid part's radius, or else its share on one bone.
_BLOCK = 2**16


def _logits(blobs: Blobs, points: np.ndarray) -> Float[np.ndarray, "points blobs"]:
    axes = blobs.rotation / blobs.scale[:, None]
    table = axes.transpose(1, 0, 2).reshape(3, -1)
    centres = np.einsum("ki,kia->ka", blobs.position, axes)
    result = np.empty((len(points), len(axes)), np.float32)
    for start in range(0, len(points), _BLOCK):
        along = (points[start : start + _BLOCK] @ table).reshape(-1, len(axes), 3) - centres
        squares = np.einsum("nka,nka->nk", along, along)
        result[start : start + _BLOCK] = np.log(blobs.opacity) - squares / 2
    return result


def _spots(shape: Shape) -> Spots:
    return shape.spots(_SPOTS, np.random.default_rng(0))


def _graph(shape: Shape) -> tuple[np.ndarray, Int[np.ndarray, "edges 2"]]:
    """Spots and then vertices, joined along the surface and between parts that touch."""
    spots = _spots(shape)
    points = np.vstack([spots.of(shape.vertices), shape.vertices])
    to_corners = np.c_[np.repeat(np.arange(_SPOTS), 3), _SPOTS + spots.corners.ravel()]
    edges = np.vstack([_SPOTS + half_edges(shape.faces), to_corners])
    parts = components(len(points), edges)
    near = KDTree(points[:_SPOTS]).query_pairs(2 * _TOUCHING, output_type="ndarray")
    a, b = spots.corners[near.T]
    neighbours = (a[:, :, None] == b[:, None]).any(axis=(1, 2))
    close = np.linalg.norm(points[near[:, 0]] - points[near[:, 1]], axis=1) < _TOUCHING
    touching = close & (parts[near[:, 0]] != parts[near[:, 1]])
    return points, np.vstack([edges, near[neighbours | touching]])


def _regions(owners: np.ndarray, edges: np.ndarray, count: int) -> list[np.ndarray]:
    """The largest connected patch that each blob wins. A tail that hangs by a thigh is another."""
    patches = components(len(owners), edges[owners[edges[:, 0]] == owners[edges[:, 1]]])
    sizes = np.bincount(patches[:_SPOTS], minlength=patches.max() + 1)[patches]
    largest = (patches[np.where(owners == blob, sizes, -1).argmax()] for blob in range(count))
    wins = np.isin(range(count), owners[:_SPOTS])
    return [np.flatnonzero((patches == patch) & wins[blob]) for blob, patch in enumerate(largest)]


def _strongest(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The strongest blobs, less the next one's weight, so that none drops out with a jump."""
    padded = np.pad(logits, ((0, 0), (0, 1)), constant_values=-np.inf)
    order = np.argsort(-padded, axis=1)[:, : INFLUENCES + 1]
    top = np.take_along_axis(padded, order, axis=1).astype(float)
    shares = np.exp(top - top[:, :1])
    shares = shares[:, :-1] - 0.999 * shares[:, -1:]
    shares[shares < 1e-4 * shares[:, :1]] = 0
    return order[:, :-1], shares / shares.sum(axis=1, keepdims=True)


def _by_part(shape: Shape, logits: np.ndarray) -> Float[np.ndarray, "vertices blobs"]:
    """One row for all of a connected part, in which the blobs that win most of it stand out."""
    parts = components(len(shape.vertices), half_edges(shape.faces))
    owners = np.r_[parts[_spots(shape).corners[:, 0]], parts]
    # Vertices count only for a part too small to get a spot.
    votes = softmax(logits, axis=1) * np.where(np.arange(len(logits)) < _SPOTS, 1, 1e-6)[:, None]
    sums = np.stack([np.bincount(owners, column) for column in votes.T], axis=1)
    return 6 * np.log(sums + 1e-30)[parts]


def bind(
    shape: Shape, blobs: Blobs, *, rigid_parts: bool = False, twins: np.ndarray | None = None
) -> tuple[Int[np.ndarray, "vertices 4"], Float[np.ndarray, "vertices 4"]]:
    """Each vertex's blobs and weights. `shape` and `blobs` are in a model's frame.

    Given the blobs' `twins`, the weights are mirrored in x.
    """
    points, edges = _graph(shape)
    logits, count = _logits(blobs, points), len(blobs.position)
    if twins is not None:
        # Weights are averaged, and not their logs, or a blob beside the middle would lose all.
        logits = np.logaddexp(logits, _logits(blobs, points * MIRROR)[:, twins]) - np.log(2)
    if rigid_parts:
        return _strongest(_by_part(shape, logits))
    regions = _regions(logits.argmax(axis=1), edges, count)
    edges = np.sort(edges, axis=1)
    links = sparse.coo_array((np.ones(len(edges), bool), tuple(edges.T)), (len(points),) * 2)
    graph = links.tocsr().tocoo()  # Each edge once.
    lengths = np.linalg.norm(points[graph.row] - points[graph.col], axis=1) + 1e-12
    graph = sparse.csr_array((lengths, (graph.row, graph.col)), graph.shape)
    graph = graph + graph.T

    reached = np.zeros(len(points), bool)
    for blob, region in enumerate(regions):
        seeds = region if len(region) else [logits[:_SPOTS, blob].argmax()]
        way = dijkstra(graph, indices=seeds, min_only=True)
        reached |= np.isfinite(way)
        logits[:, blob] -= np.minimum(way / _REACH, 1e3) ** 2

    # A part that holds no blob, such as an eye, takes the weights of the surface beside it. One
    # that is far from any moves as a whole.
    takes = np.arange(len(points))
    if not reached.all():
        hosts, guests = np.flatnonzero(reached[:_SPOTS]), np.flatnonzero(~reached)
        gaps, nearest = KDTree(points[hosts]).query(points[guests])
        parts = components(len(points), edges)[guests]
        order = np.lexsort((gaps, parts))
        closest = order[np.searchsorted(parts[order], parts)]
        takes[guests] = hosts[np.where(gaps[closest] > 2 * _TOUCHING, nearest[closest], nearest)]
    logits = logits[takes[_SPOTS:]]
    if twins is not None:
        gaps, images = KDTree(shape.vertices).query(
            shape.vertices * MIRROR, distance_upper_bound=_TWIN
        )
        own = np.flatnonzero(np.isfinite(gaps))
        logits[own] = np.logaddexp(logits[own], logits[images[own]][:, twins]) - np.log(2)
    return _strongest(logits)


def with_rigid_parts(
    shape: Shape, joints: np.ndarray, weights: np.ndarray, bone_of_blob: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give wholly to one blob each separate part that is small, or lies mostly on one bone."""
    parts = components(len(shape.vertices), half_edges(shape.faces))
    if len(np.unique(parts[shape.faces[:, 0]])) < 2:
        return joints, weights
    areas = np.bincount(shape.faces.ravel(), shape.areas.repeat(3), len(parts)) / 3
    size, rows = (parts.max() + 1, len(bone_of_blob)), parts.repeat(INFLUENCES)
    votes = sparse.coo_array(((weights * areas[:, None]).ravel(), (rows, joints.ravel())), size)
    totals = np.bincount(parts, areas)
    shares = votes.toarray() / (totals[:, None] + 1e-30)
    of_bone = shares @ np.equal.outer(bone_of_blob, bone_of_blob)
    sums = (np.bincount(parts, areas * x) / (totals + 1e-30) for x in shape.vertices.T)
    reach = np.linalg.norm(shape.vertices - np.column_stack([*sums])[parts], axis=1)
    small = np.bincount(parts, reach > _SMALL) == 0
    rigid = ((small | (of_bone.max(axis=1) > _MOSTLY)) & (totals > 0))[parts, None]
    owners = (of_bone + 1e-3 * shares).argmax(axis=1)[parts, None]
    others = (owners + np.arange(INFLUENCES)) % len(bone_of_blob)
    return np.where(rigid, others, joints), np.where(rigid, np.eye(INFLUENCES)[0], weights)
