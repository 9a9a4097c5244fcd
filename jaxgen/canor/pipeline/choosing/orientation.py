"""Which way a mesh stands and faces, and how well a model then fits it."""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float
from scipy.spatial.transform import Rotation

from jaxgen.canor.model.blobs import Blobs, Cloud, row
from jaxgen.canor.model.trained import Model, uprightness
from jaxgen.canor.pipeline.armature.symmetry import mirror_plane
from jaxgen.canor.pipeline.choosing.mixture import shortfall
from jaxgen.canor.pipeline.estimate import Estimates, Surface, clouds_of, estimate, start_of
from jaxgen.canor.pipeline.frame import Frame
from jaxgen.errors import require
from jaxgen.geometry.transforms import Y, about

_HALF_SCORE, _HALF_SHORTFALL = 0.035, 0.6  # A wobble in the model's frame, and nats a point.
_STEADINESS = 8.0  # Logits of the compass that a wobble e times smaller is worth.
_TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
_TILTS = Rotation.from_rotvec(0.15 * _TETRAHEDRON).as_matrix()
_POINTS, _MIRROR_POINTS = 1024, 6000
_USUAL = 2.0  # Logits for facing as most files do.
_FRONTS = np.array([0, -1, 1])  # That is +z if y is up, and -y if z is.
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


class Stance(NamedTuple):
    """A way that a mesh may face. If it is `symmetric`, the frame's centre is on its mirror."""

    frame: Frame
    symmetric: bool


def _stance(cloud: Cloud, frame: Frame, turn: np.ndarray) -> Stance:
    plane = mirror_plane(cloud.points @ turn.T, cloud.normals @ turn.T)
    frame = frame._replace(turn=turn @ frame.turn)
    return Stance(
        frame._replace(centre=frame.outward(np.array([plane or 0, 0, 0]))), plane is not None
    )


def stances(surface: Surface, frame: Frame, *, turned: bool) -> list[Stance]:
    """`frame`, or if it may be `turned` about y, the likely turns. It may stand at any angle."""
    cloud = row(clouds_of(surface, frame, 1, _MIRROR_POINTS), 0)
    if not turned:
        return [_stance(cloud, frame, np.eye(3))]
    # The angle of the longest axis on the ground, or of the one across it.
    ground = np.asarray(cloud.points[:, 2] + 1j * cloud.points[:, 0])
    moment = (ground**2).mean()
    slant = (np.angle(moment) / 2 + np.pi / 4) % (np.pi / 2) - np.pi / 4
    unsure = abs(slant) < _SQUARE or abs(moment) < 0.25 * (np.abs(ground) ** 2).mean()
    quarters, half = about(Y, np.arange(2) * np.pi / 2).round(), np.diag([-1.0, 1, -1])
    options = [_stance(cloud, frame, turn) for turn in quarters]
    if not any(option.symmetric for option in options):
        slanted = [_stance(cloud, frame, turn @ about(Y, -slant)) for turn in quarters]
        options = options if unsure and not any(x.symmetric for x in slanted) else slanted
    options = [option for option in options if option.symmetric] or options
    return options + [Stance(x._replace(turn=half @ x.turn), same) for x, same in options]


def _tilted(model: Model, surface: Surface, frame: Frame) -> Estimates:
    clouds = clouds_of(surface, frame, len(_TILTS), model.config.encoder.points)
    if model.config.encoder.any_body:  # Its seeds would not be tilted with the clouds.
        return estimate(model, clouds, start=start_of(model, clouds, mirror=False))
    return estimate(model, clouds, _TILTS)


def _wobble(found: Estimates) -> float:
    """How far the blobs stray on the surface when it is tilted, and sampled anew."""
    positions = np.asarray(found.pose.position)
    return float(np.linalg.norm(positions - positions.mean(axis=0), axis=-1).mean()) + 1e-6


def fit_score(model: Model, surface: Surface, frame: Frame) -> float:
    """From 0 to 1. On a shape like those it knows, an encoder finds the same parts every time,
    and its blobs leave little for a mixture's own fitting to improve."""
    pose, identity = (found := _tilted(model, surface, frame)).mean()
    blobs = Blobs(*pose, identity.scale, identity.opacity)
    unexplained = shortfall(blobs, found.clouds.points.reshape(-1, 3))
    # Blobs that have no names are never as steady, nor as close to a mixture's.
    slack = 2 if model.config.encoder.any_body else 1
    return 1 / (
        1 + ((_wobble(found) / _HALF_SCORE) ** 2 + (unexplained / _HALF_SHORTFALL) ** 2) / slack**2
    )


def faced(model: Model, surface: Surface, options: list[Stance]) -> Stance:
    """The stance in which the surface faces +z."""
    if len(options) == 1:
        return options[0]
    first = options[0].frame
    cloud = row(clouds_of(surface, first, 1, _POINTS), 0)
    turns = np.resize([frame.turn @ first.turn.T for frame, _ in options], (4, 3, 3)).astype("f4")
    trained = model.config.loss.facing > 0
    scores = np.asarray(_scores(model, cloud, turns))[: len(options)] * trained
    # The general model is as steady on any body, and a person's back is much like their front.
    doubt = 1 if model.config.encoder.any_body else 0.6 if model.config.loss.person else 0
    scores = scores + doubt * _USUAL * np.array([frame.turn[2] @ _FRONTS for frame, _ in options])
    if doubt < 1:
        wobbles = [_wobble(_tilted(model, surface, frame)) for frame, _ in options]
        scores = scores - (1 - doubt) * _STEADINESS * np.log(wobbles)
    return options[int(scores.argmax())]
