"""One individual of a category, in its poses. Coordinates are y up, in the file's own units."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from jaxgen.canor.datasets.skeleton import Skeleton
from jaxgen.errors import require
from jaxgen.mesh.surface import Faces, Shape, Vertices, make_shape

MAX_VERTICES = 50_000_000
"""Of one individual, over all of its frames. It is one record, and a record holds 2 GB at most."""


@dataclasses.dataclass(frozen=True, eq=False)
class Individual:
    """The first frame is its rest pose. `clips` names the clip that each frame is from."""

    name: str
    frames: tuple[Shape, ...]
    clips: tuple[str, ...]
    matched: bool
    """Whether all frames have the same vertices and faces."""
    skeleton: Skeleton | None = None
    person: bool = False
    """Whether its bones are those of `people.BONES`, and its last vertices mark their joints."""

    def turned(self, turn: Float[np.ndarray, "3 3"]) -> "Individual":
        frames = tuple(frame.moved(frame.vertices @ turn.T) for frame in self.frames)
        skeleton = self.skeleton
        if skeleton is not None:
            motions = turn @ skeleton.motions
            motions[..., :3] = motions[..., :3] @ turn.T
            pivots = skeleton.pivots @ turn.T
            skeleton = dataclasses.replace(skeleton, pivots=pivots, motions=motions)
        return dataclasses.replace(self, frames=frames, skeleton=skeleton)


def animated(
    name: str, vertices: Float[np.ndarray, "frames vertices 3"], faces: Faces, clips: Sequence[str]
) -> tuple[Individual, np.ndarray]:
    """An individual whose frames share `faces`, and a given vertex for each of its welded ones."""
    rest, welded = make_shape(vertices[0], faces, apart=vertices.mean(axis=0))
    first = np.unique(welded, return_index=True)[1]
    frames = tuple(rest.moved(frame[first].astype(float)) for frame in vertices)
    return Individual(name, frames, tuple(clips), matched=True), first


def _distinct(vertices: Vertices) -> int:
    return len(np.unique(vertices @ np.sqrt([2, 3, 5])))


def from_meshes(
    name: str, meshes: Sequence[tuple[Vertices, Faces]], clips: Sequence[str]
) -> Individual:
    """An individual with a mesh for each frame. It is `matched` if they all have the same faces."""
    rest, faces = meshes[0]
    if all(len(v) == len(rest) and np.array_equal(f, faces) for v, f in meshes):
        vertices = np.array([v for v, _ in meshes])
        # Meshes of as many loose triangles have the same faces. In unrelated scans, the corners
        # that meet in one frame are scattered in the next.
        if _distinct(vertices.mean(axis=0)) < 2 * _distinct(rest):
            return animated(name, vertices, faces, clips)[0]
    return Individual(name, tuple(make_shape(*m)[0] for m in meshes), tuple(clips), matched=False)


def require_size(frames: int, vertices: int) -> None:
    size = f"{frames} frames of {vertices:,} vertices are over the limit of {MAX_VERTICES:,} in all"
    require(frames * vertices <= MAX_VERTICES, f"{size}; lower `frames`, or decimate the mesh")


def spread(count: int, most: int) -> np.ndarray:
    """At most `most` of the indices below `count`, evenly spaced."""
    return np.linspace(0, count, min(count, most), endpoint=False).astype(int)


def shared_out(lengths: Sequence[int], most: int) -> list[np.ndarray]:
    """Which frames of each clip to keep, `most` in all. Long clips get what short ones leave."""
    shares, kept = np.zeros(len(lengths), int), spread(len(lengths), most)
    for done, clip in enumerate(sorted(kept, key=lambda clip: lengths[clip])):
        shares[clip] = min(lengths[clip], (most - shares.sum()) // (len(kept) - done))
    return [spread(length, share) for length, share in zip(lengths, shares, strict=True)]
