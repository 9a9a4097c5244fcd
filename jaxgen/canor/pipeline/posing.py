"""New poses for a rig: like a target, following a drag, or carried over from another rig."""

import functools
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import jax
import numpy as np
from jaxtyping import Bool

from jaxgen.canor.model.blobs import Cloud, Pose
from jaxgen.canor.model.compass import AXIS_TURNS, yaw
from jaxgen.canor.model.trained import Model
from jaxgen.canor.pipeline.estimate import Surface, clouds_of, estimate
from jaxgen.canor.pipeline.frame import Frame, righting
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.canor.refine import fit as fitting
from jaxgen.canor.refine.fit import FitConfig, Skinned
from jaxgen.errors import InputError, Notify, require
from jaxgen.io.documents import naming
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.read import read_geometry
from jaxgen.mesh.scans import Scan, make_scan
from jaxgen.mesh.surface import make_shape

T = TypeVar("T")

_POINTS, _FEW = 1536, 384
_SAMPLINGS = 16
_TURNS = np.array([*AXIS_TURNS, *(yaw((quarter + 0.5) * np.pi / 2) for quarter in range(4))])
_CLOSE = 1.15  # A gap below which no other turn of the target is tried.
_FAR, _STRAINED = 1.8, 0.3  # A gap, and a strain, past which a result gets a warning.
_SAME_MESH, _SAME_CLOUD = 1.3, 1.5  # Ratios of size. A cloud's area is a rougher guess.
_UNLEARNED = FitConfig(
    iterations=30,
    normals=(0.15, 0.05),
    sliding=(1.0, 0.01),
    outlier=(0.3, 0.015),
    joints=(1.0, 0.005),
    joint_width=0.4,
    estimate=(1e-4, 1e-5),
)

_fit, _follow = jax.jit(fitting.fit), jax.jit(fitting.follow)
_mismatch = jax.jit(fitting.mismatch)


@functools.lru_cache(maxsize=8)
def _skinned(rig: Rig, count: int) -> Skinned:
    """Points of the rig's surface in its frame, with their weights."""
    shape, rows = rig.surface
    spots = shape.spots(count, np.random.default_rng(0))
    points, normals = spots.on(shape.vertices)
    corners = rig.skin[rows[spots.corners.ravel()]].toarray().reshape(count, 3, -1)
    weights = np.einsum("nc,nck->nk", spots.shares, corners)
    skinned = Skinned(Cloud(rig.frame.inward(points), normals @ rig.frame.turn.T), weights)  # type: ignore[arg-type]
    return jax.tree.map(np.float32, skinned)


def _inward(rig: Rig, blobs: Blobs) -> Pose:
    return rig.frame.pose_inward(blobs.position, blobs.rotation)


def _outward(frame: Frame, pose: Pose, like: Blobs) -> Blobs:
    return Blobs(*frame.pose_outward(pose), like.scale, like.opacity)


def _surface(target: Mesh) -> Surface:
    if len(target.faces):
        shown = target.without_loose_vertices()
        return make_shape(shown.vertices, shown.faces)[0].without_strays()
    return make_scan(
        target.vertices, target.parts[0].attributes.get("NORMAL") if target.parts else None
    )


def _row(tree: T, index: int) -> T:
    return jax.tree.map(lambda rows: rows[index], tree)


def _few(surface: Surface, frame: Frame) -> Cloud:
    return _row(clouds_of(surface, frame, 1, _FEW, seed=1), 0)


@functools.lru_cache(maxsize=8)
def _floor(rig: Rig) -> float:
    """The mismatch between two samplings of the rig itself."""
    rest = _inward(rig, rig.rest)
    return float(_mismatch(_skinned(rig, _FEW), rest, rest, _few(rig.surface[0], rig.frame)))


def _gaps(rig: Rig, poses: Iterable[Pose], target: Cloud) -> np.ndarray:
    """How far each pose leaves the rig from the target, where 1 is what sampling alone leaves."""
    source, rest = _skinned(rig, _FEW), _inward(rig, rig.rest)
    return np.array([_mismatch(source, rest, pose, target) for pose in poses]) / _floor(rig)


def _strain(rig: Rig, blobs: Blobs) -> float:
    """The mean size of the log of how much the surface's area grows or shrinks."""
    shape, rows = rig.surface
    before, after = shape.areas, shape.moved(rig.vertices(blobs)[rows]).areas
    tiny = 1e-6 * before.mean()
    return float(np.average(np.abs(np.log((after + tiny) / (before + tiny))), weights=before))


def _encoded(
    rig: Rig, model: Model, surface: Surface, frame: Frame, few: Cloud
) -> tuple[Pose, Skinned]:
    """The encoder's pose, and points of the target with the blobs that it gives them to."""
    count, rest = model.config.encoder.points, rig.frame.inward(rig.rest.position)
    clouds = clouds_of(surface, frame, _SAMPLINGS, count)
    found = estimate(model, clouds)
    if _gaps(rig, [found.mean()[0]], few)[0] > _CLOSE:
        # The target may face another way, or have fallen over.
        first = jax.tree.map(lambda rows: rows[:1].repeat(len(_TURNS), axis=0), clouds)
        guesses = estimate(model, first, _TURNS).pose
        best = _gaps(rig, (_row(guesses, i) for i in range(len(_TURNS))), few).argmin()
        turn = righting(rest, np.asarray(guesses.position[best]))
        if not np.array_equal(turn, np.eye(3)):
            options = found, estimate(model, clouds, turn)
            found = options[_gaps(rig, (one.mean()[0] for one in options), few).argmin()]
    every = np.linspace(0, _SAMPLINGS * count, _POINTS, endpoint=False).astype(int)
    target = Skinned(found.clouds, found.shares)
    spread = jax.tree.map(lambda x: x.swapaxes(0, 1).reshape(-1, x.shape[-1])[every], target)
    return found.mean()[0], spread


def _rigid(rig: Rig, surface: Surface, frame: Frame, few: Cloud) -> tuple[Pose, Skinned]:
    """With no encoder: the rest pose, turned to lie best on the target."""
    rest = _inward(rig, rig.rest)
    options = [Pose(rest.position @ t.T, t @ rest.rotation) for t in _TURNS.astype(np.float32)]
    gaps = _gaps(rig, options, few)
    # A symmetric body lies nearly as well backwards, so a turn must win clearly.
    best = gaps.argmin() if gaps.min() < 0.8 * gaps[0] else 0
    unknown = np.zeros((_POINTS, len(rig.names)), np.float32)
    return options[best], Skinned(_row(clouds_of(surface, frame, 1, _POINTS), 0), unknown)  # type: ignore[arg-type]


def pose_like(
    rig: Rig, target: Mesh | str | Path, *, fit: bool = True, notify: Notify = warnings.warn
) -> Blobs:
    """The pose that lays the rig on a mesh or a point cloud in the frame of the rig's mesh.

    No vertex of the target need correspond to one of the rig's. Without `fit`, this is the
    encoder's estimate alone.
    """
    advice = "this rig was fitted to its mesh alone, and has no encoder; leave out --no-fit"
    require(fit or rig.model is not None, advice)
    if isinstance(target, Mesh):
        surface = _surface(target)
    else:
        mesh = read_geometry(target, clouds=True, notify=lambda _: None)  # Its looks are not used.
        with naming(target):
            surface = _surface(mesh)
    placed = frame = rig.frame._replace(centre=surface.centroid)
    size = np.sqrt(surface.areas.sum() / rig.surface[0].areas.sum())
    if max(size, 1 / size) > (_SAME_CLOUD if isinstance(surface, Scan) else _SAME_MESH):
        notify(f"the target is {size:.3g} times the rig's size, and was scaled to match")
        frame = frame._replace(scale=frame.scale / size)
    few = _few(surface, frame)
    if rig.model is None:
        (pose, points), config = _rigid(rig, surface, frame, few), _UNLEARNED
    else:
        (pose, points), config = _encoded(rig, rig.model, surface, frame, few), FitConfig()
    if fit:
        pose = _fit(_skinned(rig, _POINTS), _inward(rig, rig.rest), pose, points, config)
    blobs = _outward(placed, pose, rig.rest)
    if _gaps(rig, [pose], few)[0] > _FAR or _strain(rig, blobs) > _STRAINED:
        notify(
            "the rig doesn't lie well on the target, which should be the same individual, whole. "
            "To take another's pose, rig that one, save its pose as .json, and pass it with --from"
        )
    return blobs


def follow(
    rig: Rig, blobs: Blobs, placed: Bool[np.ndarray, " blobs"], turned: Bool[np.ndarray, " blobs"]
) -> Blobs:
    """Keep the `placed` positions and the `turned` rotations, and move all else along."""
    placed, turned = np.asarray(placed, bool), np.asarray(turned, bool)
    rest = rig.rest
    if np.array_equal(blobs.position, rest.position) and np.array_equal(
        blobs.rotation, rest.rotation
    ):
        return blobs
    source = _skinned(rig, _POINTS)
    pose = _follow(
        source.cloud.points, source.weights, _inward(rig, rest), _inward(rig, blobs), placed, turned
    )
    position, rotation = rig.frame.pose_outward(pose)
    return blobs._replace(
        position=np.where(placed[:, None], blobs.position, position),
        rotation=np.where(turned[:, None, None], blobs.rotation, rotation),
    )


def carry_pose(origin: Rig, blobs: Blobs, rig: Rig) -> Blobs:
    """A pose of `origin` on another individual: each blob turns alike, and joints stay whole."""
    if origin.model is None or rig.model is None:
        raise InputError("blobs fitted to one mesh alone name no parts; rig both with one --model")
    same = np.array_equal(*jax.tree.leaves([origin.model.statistics, rig.model.statistics]))
    problem = f"the rigs are from different models ({origin.model_name} and {rig.model_name})"
    require(same, f"{problem}, so their blobs name different parts; rig both with one --model")
    start, end, rest = (
        jax.tree.map(np.float64, _inward(*pair))
        for pair in ((origin, origin.rest), (origin, blobs), (rig, rig.rest))
    )
    rotation = end.rotation @ start.rotation.mT @ rest.rotation
    goal = _outward(
        rig.frame, Pose(rest.position + end.position - start.position, rotation), rig.rest
    )
    goal = goal._replace(scale=rig.rest.scale * blobs.scale / origin.rest.scale)
    nowhere = np.zeros(len(rig.names), bool)
    return follow(rig, goal, nowhere, ~nowhere)
