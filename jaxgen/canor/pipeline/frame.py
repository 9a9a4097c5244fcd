"""From a mesh's own coordinates to a model's frame, and back."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxgen.canor.model.blobs import Blobs, Cloud, Pose

_TILT = np.radians([60, 25, 25])  # The pitch, yaw and roll that training leaves in a frame.


class Frame(NamedTuple):
    """A point p of the mesh is `scale * turn @ (p - centre)` to the model."""

    turn: Float[np.ndarray, "3 3"]
    centre: Float[np.ndarray, "3"]
    scale: float

    def inward(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ (self.scale * self.turn.T)

    def outward(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points, float) @ (self.turn / self.scale) + self.centre

    def cloud_inward(self, points: np.ndarray, normals: np.ndarray) -> Cloud:
        return Cloud(np.float32(self.inward(points)), np.float32(normals @ self.turn.T))

    def pose_inward(self, blobs: Blobs) -> Pose:
        return Pose(np.float32(self.inward(blobs.position)), np.float32(self.turn @ blobs.rotation))

    def pose_outward(self, pose: Pose | Blobs, like: Blobs) -> Blobs:
        """With the scales and opacities of `like`. The rotations are made exact in float64."""
        rotation = self.turn.T @ nearest_rotation(pose.rotation)
        return like._replace(position=self.outward(pose.position), rotation=rotation)


def nearest_rotation(matrices: object) -> Float[np.ndarray, "... 3 3"]:
    """The rotation that is nearest to each matrix in the Frobenius norm."""
    u, _, vt = np.linalg.svd(np.asarray(matrices, float))
    u[..., 2] *= np.linalg.det(u @ vt)[..., None]
    return u @ vt


def righting(rest: np.ndarray, posed: np.ndarray) -> Float[np.ndarray, "3 3"]:
    """The turn that sets fallen or turned points back on `rest`; none if they are nearly there."""
    turn = nearest_rotation((rest - rest.mean(axis=0)).T @ (posed - posed.mean(axis=0)))
    angles = np.arctan2(turn[[2, 0, 1], [1, 2, 0]], turn[[2, 0, 0], [2, 0, 0]])
    return turn if (np.abs(angles) > _TILT).any() else np.eye(3)
