"""One individual of a category, in its poses. Coordinates are y up, in the file's own units."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from jaxgen.canor.datasets.skeleton import Skeleton
from jaxgen.canor.shape import Faces, Shape, make_shape


@dataclasses.dataclass(frozen=True, eq=False)
class Individual:
    """The first frame is its rest pose. `clips` names the clip that each frame is from."""

    name: str
    frames: tuple[Shape, ...]
    clips: tuple[str, ...]
    matched: bool
    """Whether all frames have the same vertices and faces."""
    skeleton: Skeleton | None = None

    def turned(self, turn: Float[np.ndarray, "3 3"]) -> "Individual":
        frames = tuple(frame.moved(frame.vertices @ turn.T) for frame in self.frames)
        skeleton = self.skeleton
        if skeleton is not None:
            motions = turn @ skeleton.motions
            motions[..., :3] = motions[..., :3] @ turn.T
            skeleton = dataclasses.replace(
                skeleton, pivots=skeleton.pivots @ turn.T, motions=motions
            )
        return dataclasses.replace(self, frames=frames, skeleton=skeleton)


def animated(
    name: str, vertices: Float[np.ndarray, "frames vertices 3"], faces: Faces, clips: Sequence[str]
) -> tuple[Individual, np.ndarray]:
    """An individual whose frames share `faces`, and a given vertex for each of its welded ones."""
    rest, welded = make_shape(vertices[0], faces, apart=vertices.mean(axis=0))
    first = np.unique(welded, return_index=True)[1]
    frames = tuple(rest.moved(frame[first].astype(float)) for frame in vertices)
    return Individual(name, frames, tuple(clips), matched=True), first


def spread(count: int, most: int) -> np.ndarray:
    """At most `most` of the indices below `count`, evenly spaced."""
    return np.linspace(0, count, min(count, most), endpoint=False).astype(int)
