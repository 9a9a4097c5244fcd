"""Which way a mesh stands and faces, and how well a model then fits it."""

import jax
import numpy as np
from jaxtyping import Array, Float
from scipy.spatial.transform import Rotation

from jaxgen.canor.model.blobs import Cloud, row
from jaxgen.canor.model.trained import Model, uprightness
from jaxgen.canor.pipeline.estimate import Surface, clouds_of, estimate
from jaxgen.canor.pipeline.frame import Frame
from jaxgen.errors import require
from jaxgen.geometry.transforms import Y, about

_HALF_SCORE = 0.035  # A wobble, in the model's frame.
_STEADINESS = 8.0  # Logits of the compass that a wobble e times smaller is worth.
_TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
_TILTS = Rotation.from_rotvec(0.15 * _TETRAHEDRON).as_matrix()
_POINTS = 1024
_SQUARE = np.radians(12)  # A body this near an axis is taken to lie along it.


def _axis(name: str, option: str) -> np.ndarray:
    text = name.strip().lower().removeprefix("+")
    known = text.removeprefix("-") in ("x", "y", "z")
    require(known, f"{option} takes x, y, z, -x, -y or -z, not {name!r}")
    return np.eye(3)["xyz".index(text[-1])] * (-1 if text[0] == "-" else 1)


def upright(up: str, facing: str | None = None) -> Float[np.ndarray, "3 3"]:
    """The turn that takes the axis `up` to y, and `facing` to z. In a z-up file, that is -y."""
    above = _axis(up, "`up`")
    usual = np.array([0, -above[2], 0]) if above[2] else np.array([0, 0, 1.0])
    ahead = usual if facing is None else _axis(facing, "`facing`")
    require(not above @ ahead, f"the mesh can't face along {facing}, as {up} is up; pass `up` too")
    return np.array([np.cross(above, ahead), above, ahead])


def axis_name(direction: np.ndarray) -> str:
    """The nearest axis, such as `"+z"`."""
    index = int(np.abs(direction).argmax())
    return "+-"[bool(direction[index] < 0)] + "xyz"[index]


@jax.jit
def _scores(model: Model, cloud: Cloud, turns: Array) -> Array:
    return jax.vmap(lambda turn: uprightness(model, cloud, turn))(turns)


def _wobble(model: Model, surface: Surface, frame: Frame) -> float:
    """How far the blobs stray on the surface when it is tilted, and sampled anew."""
    clouds = clouds_of(surface, frame, len(_TILTS), model.config.encoder.points)
    positions = np.asarray(estimate(model, clouds, _TILTS).pose.position)
    return float(np.linalg.norm(positions - positions.mean(axis=0), axis=-1).mean()) + 1e-6


def fit_score(model: Model, surface: Surface, frame: Frame) -> float:
    """From 0 to 1. On a shape like those it knows, an encoder finds the same parts every time."""
    return 1 / (1 + (_wobble(model, surface, frame) / _HALF_SCORE) ** 2)


def faced(model: Model, surface: Surface, frame: Frame) -> Frame:
    """`frame`, turned about y until the surface faces +z. It may stand at any angle."""
    cloud = row(clouds_of(surface, frame, 1, _POINTS), 0)
    # The angle of the longest axis on the ground, or of the one across it.
    ground = np.asarray(cloud.points[:, 2] + 1j * cloud.points[:, 0])
    moment = (ground**2).mean()
    slant = (np.angle(moment) / 2 + np.pi / 4) % (np.pi / 2) - np.pi / 4
    if abs(slant) < _SQUARE or abs(moment) < 0.25 * (np.abs(ground) ** 2).mean():
        slant = 0.0
    turns = about(Y, np.arange(4) * np.pi / 2).round() @ about(Y, -slant)
    frames = [frame._replace(turn=turn @ frame.turn) for turn in turns]
    trained = model.config.loss.facing > 0
    compass = np.asarray(_scores(model, cloud, turns.astype(np.float32))) if trained else 0
    steadiness = -np.log([_wobble(model, surface, option) for option in frames])
    return frames[int(np.argmax(compass + _STEADINESS * steadiness))]
