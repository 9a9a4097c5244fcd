"""A person and an object over time. Metres, z up, floor at z = 0, quaternions xyzw."""

import dataclasses

import numpy as np
from jaxtyping import Float, Int

from jaxgen.geometry.arrays import check
from jaxgen.geometry.rotations import multiply
from jaxgen.geometry.transforms import Z, about, quaternion_from_matrix
from jaxgen.rog.body.skeleton import FPS


@dataclasses.dataclass(frozen=True, eq=False)
class Motion:
    """`rotations` are local, and with `offsets` and `joints[:, 0]` they give `joints`.

    `offsets` is each joint minus its parent in the rest pose, and its first row is zero. An object
    vertex lies in the world at `object_rotation[t] @ vertex + object_position[t]`.
    """

    joints: Float[np.ndarray, "frames 24 3"]
    rotations: Float[np.ndarray, "frames 24 4"]
    offsets: Float[np.ndarray, "24 3"]
    object_vertices: Float[np.ndarray, "vertices 3"]
    object_faces: Int[np.ndarray, "faces 3"]
    object_rotation: Float[np.ndarray, "frames 3 3"]
    object_position: Float[np.ndarray, "frames 3"]
    text: str
    fps: int = FPS
    curl: Float[np.ndarray, "frames 2"] = dataclasses.field(
        default_factory=lambda: np.zeros((0, 2))
    )
    """How far the left and the right hand are closed, from 0 to 1. It may be empty."""
    fixture: Float[np.ndarray, "faces 3 3"] = dataclasses.field(
        default_factory=lambda: np.zeros((0, 3, 3))
    )
    """Triangles in the world that stand still, such as a door's cabinet."""

    @classmethod
    def alone(
        cls, joints: np.ndarray, rotations: np.ndarray, offsets: np.ndarray, text: str
    ) -> "Motion":
        """A person with no object. The object's arrays are empty."""
        nothing = np.zeros((0, 3)), np.zeros((0, 3), int), np.zeros((0, 3, 3)), np.zeros((0, 3))
        return cls(joints, rotations, offsets, *nothing, text)

    @property
    def has_object(self) -> bool:
        return len(self.object_vertices) > 0

    def moved(self, yaw: float, shift: Float[np.ndarray, "3"]) -> "Motion":
        """The same motion, turned by `yaw` about the vertical through the origin, then shifted."""
        check(yaw=(yaw, ""), shift=(shift, "3"))
        new = self.turned(about(Z, yaw))
        joints, position = new.joints + shift, new.object_position + shift
        fixture = new.fixture + shift
        return dataclasses.replace(new, joints=joints, object_position=position, fixture=fixture)

    def turned(self, turn: Float[np.ndarray, "3 3"]) -> "Motion":
        """The same motion after a rotation of the world."""
        rotations = self.rotations.astype(float)
        rotations[:, 0] = multiply(quaternion_from_matrix(turn), rotations[:, 0].T).T
        body = dataclasses.replace(self, joints=self.joints @ turn.T, rotations=rotations)
        rotation, position = turn @ self.object_rotation, self.object_position @ turn.T
        fixture = self.fixture @ turn.T
        return dataclasses.replace(
            body, object_rotation=rotation, object_position=position, fixture=fixture
        )


@dataclasses.dataclass(frozen=True, eq=False)
class Capture:
    """One clip of a data set. `subject` and `object_name` are the data set's own names."""

    name: str
    subject: str
    object_name: str
    motion: Motion
