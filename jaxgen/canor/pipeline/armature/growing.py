"""From blobs to a tree of bones, in a model's frame.

Blobs that lie round one place of the body's middle line become one bone. Bones that share skin
are neighbours, and the tree is the shortest ways through those from the trunk.
"""

import dataclasses
import functools

import jax
import numpy as np
from jaxtyping import Float, Int
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from jaxgen.canor.model.blobs import Cloud
from jaxgen.canor.model.seeds import medial_points
from jaxgen.canor.pipeline.armature.symmetry import MIRROR
from jaxgen.mesh.surface import components

SAMPLES = 4096

_MEDIAL_EVERY = 2
_TOUCHING, _TOUCH = 0.04, 0.05  # Skin this near counts as shared, at this weight.
_IN_THICKER, _IN_THINNER = 0.8, 1.1  # Radii between two middles, within which they are one bone.
_WIDE_SEAM = 0.22  # Twins that share this much of their borders are halves of one bone.
_PATCH, _SOLID = 0.5, 0.01  # The length of a patch's mean normal, and the least depth under it.
_LEAST_MASS = 1e-3

_medial = jax.jit(medial_points)


@dataclasses.dataclass(frozen=True, eq=False)
class Regions:
    """Samples of a surface, the middle of the body under each, and its parts' weights in each.

    `twins` are the parts' mirror images, if the body is symmetric.
    """

    points: Float[np.ndarray, "samples 3"]
    normals: Float[np.ndarray, "samples 3"]
    middles: Float[np.ndarray, "samples 3"]
    weights: Float[np.ndarray, "samples parts"]
    beside: Float[np.ndarray, "samples parts"]
    """The weights in the samples nearby, which tell of parts that touch but share no skin."""
    twins: Int[np.ndarray, " parts"] | None

    def joined(self, groups: Int[np.ndarray, " parts"]) -> "Regions":
        members = np.eye(groups.max() + 1, dtype=np.float32)[groups]
        twins = None if self.twins is None else groups[self.twins[members.argmax(axis=0)]]
        weights, beside = self.weights @ members, self.beside @ members
        return dataclasses.replace(self, weights=weights, beside=beside, twins=twins)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Over each part."""
        return ((values.T @ self.weights) / self.masses / len(self.points)).T

    @functools.cached_property
    def masses(self) -> Float[np.ndarray, " parts"]:
        return self.weights.mean(axis=0, dtype=float) + 1e-12

    @functools.cached_property
    def centres(self) -> Float[np.ndarray, "parts 3"]:
        return self.mean(self.middles)

    @functools.cached_property
    def depths(self) -> Float[np.ndarray, " samples"]:
        return np.linalg.norm(self.points - self.middles, axis=1)

    @functools.cached_property
    def radii(self) -> Float[np.ndarray, " parts"]:
        return self.mean(self.depths) + 1e-4

    @functools.cached_property
    def sides(self) -> Int[np.ndarray, " parts"]:
        """1 on the left, -1 on the right, and 0 in the middle."""
        x, parts = self.centres[:, 0], np.arange(len(self.masses))
        if self.twins is None:
            return np.sign(x).astype(int) * (np.abs(x) > np.maximum(self.radii, 0.05))
        return np.sign(x - x[self.twins] + 1e-9 * (parts - self.twins)).astype(int)

    @functools.cached_property
    def flatness(self) -> Float[np.ndarray, " parts"]:
        """From 0 for a part that is round across, to 1 for a sheet."""
        products = self.mean((self.normals[:, :, None] * self.normals[:, None]).reshape(-1, 9))
        _, middle, most = np.linalg.eigvalsh(products.reshape(-1, 3, 3)).T
        return 1 - middle / (most + 1e-12)

    def seam(self, a: int, b: int) -> Float[np.ndarray, " samples"]:
        own, near = self.weights, self.weights + _TOUCH * self.beside
        return own[:, a] * near[:, b] + own[:, b] * near[:, a]

    @functools.cached_property
    def seams(self) -> Float[np.ndarray, "parts parts"]:
        shared = (self.weights.T @ (self.weights + _TOUCH * self.beside)).astype(float)
        return (shared + shared.T) * (1 - np.eye(len(shared)))

    @functools.cached_property
    def borders(self) -> Float[np.ndarray, "parts parts"]:
        """Each seam, as a share of the shorter of its two parts' borders."""
        whole = self.seams.sum(axis=1) + 1e-9
        return self.seams / np.minimum(whole[:, None], whole)


def regions_of(cloud: Cloud, weights: np.ndarray, twins: np.ndarray | None) -> Regions:
    """`SAMPLES` points with their blobs' weights. With `twins`, their mirror images are added."""
    points, weights = np.asarray(cloud.points, float), weights.astype(np.float32)
    middles = np.empty_like(points)
    for start in range(_MEDIAL_EVERY):
        middles[start::_MEDIAL_EVERY] = _medial(Cloud(*(x[start::_MEDIAL_EVERY] for x in cloud)))
    gaps, nearest = KDTree(points).query(points, 6)
    beside = (weights[nearest] * (gaps < _TOUCHING)[..., None]).mean(axis=1)
    normals = cloud.normals
    if twins is not None:
        points, normals, middles = (np.vstack([x, x * MIRROR]) for x in (points, normals, middles))
        weights, beside = (np.vstack([x, x[:, twins]]) for x in (weights, beside))
    return Regions(points, normals, middles, weights, beside, twins)


def _closest_pair(regions: Regions) -> tuple[int, int] | None:
    """The two parts that are most surely one bone."""
    count, radii = len(regions.masses), regions.radii
    apart = np.linalg.norm(regions.centres[:, None] - regions.centres, axis=2) + np.diag(
        [np.inf] * count
    )
    if regions.masses[least := int(regions.masses.argmin())] < _LEAST_MASS:
        return least, int((regions.borders[least] - 1e-6 * apart[least]).argmax())
    thicker, thinner = np.maximum(radii[:, None], radii), np.minimum(radii[:, None], radii)
    scores = apart / np.maximum(_IN_THICKER * thicker, _IN_THINNER * thinner)
    scores[regions.borders < 0.02] = np.inf
    # A patch on one side of a solid is no bone. Its normals don't cancel, as a ring's do.
    patches = (np.linalg.norm(regions.mean(regions.normals), axis=1) > _PATCH) & (radii > _SOLID)
    hosts = np.where(regions.borders > 0.1, apart, np.inf)
    scores[patches] = np.minimum(scores, 0.9 + 0.1 * hosts)[patches]
    if regions.twins is not None:
        halves = np.arange(count), regions.twins
        scores[halves] = np.minimum(scores[halves], _WIDE_SEAM / (regions.borders[halves] + 1e-9))
    a, b = np.unravel_index(scores.argmin(), scores.shape)
    return (int(a), int(b)) if scores[a, b] < 1 else None


def bones_of(regions: Regions) -> Int[np.ndarray, " blobs"]:
    """The bone of each blob. A symmetric body gets one bone in the middle at least."""
    groups = np.arange(len(regions.masses))
    while groups.max() > 0:
        pair = _closest_pair(regions)
        if pair is None and regions.twins is not None and regions.sides.all():
            inner = int(np.abs(regions.centres[:, 0]).argmin())
            pair = inner, regions.twins[inner]
        if pair is None:
            break
        pairs = [pair] if regions.twins is None else [pair, regions.twins[list(pair)]]
        joined = components(len(regions.masses), np.array(pairs))
        groups, regions = joined[groups], regions.joined(joined)
    return groups


def parents_of(regions: Regions, root: int) -> Int[np.ndarray, " bones"]:
    """Squared lengths make a way pass through every bone along it, and narrow seams cost more."""
    squares = np.square(regions.centres[:, None] - regions.centres).sum(axis=2)
    costs = (squares + 1e-4) / (np.minimum(regions.borders, 0.3) + 1e-4)
    sides = regions.sides
    if regions.twins is not None:  # From row to column: outward, and never across the middle.
        costs[(sides[:, None] != 0) & (sides[:, None] != sides)] = 0
    parents = np.maximum(dijkstra(costs, indices=root, return_predecessors=True)[1], -1)
    if regions.twins is not None:
        parents[sides < 0] = regions.twins[parents[regions.twins[sides < 0]]]
    return parents


def joints_of(regions: Regions, parents: np.ndarray) -> Float[np.ndarray, "bones 3"]:
    """The middle of the ring of skin that each bone shares with its parent."""
    joints = regions.centres.copy()
    for bone in np.flatnonzero(parents >= 0).tolist():
        seam = regions.seam(bone, parents[bone]).astype(float)
        gaps = np.square(regions.points - regions.centres[parents[bone]]).sum(axis=1)
        seam += 1e-6 * regions.weights[:, bone] / (gaps + 1e-4) ** 2 * (seam.sum() < 1e-3)
        joints[bone] = seam @ (regions.points + regions.middles) / (2 * seam.sum())
    return joints


def tips_of(regions: Regions, joints: np.ndarray) -> Float[np.ndarray, "bones 3"]:
    """The far end of each bone's own region."""
    squares = np.square(regions.points[:, None] - joints).sum(axis=2)
    far = regions.weights * squares**3 + 1e-30
    return far.T @ regions.points / far.sum(axis=0)[:, None]
