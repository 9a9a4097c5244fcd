"""New poses for a rig: like a target, following a drag, or carried over from another rig."""

import functools
import os
import warnings
from collections.abc import Iterable
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Bool

from jaxgen.canor.model.blobs import Blobs, Cloud, Pose, fields_of, row
from jaxgen.canor.model.compass import AXIS_TURNS
from jaxgen.canor.model.trained import Model
from jaxgen.canor.pipeline.estimate import Surface, clouds_of, estimate
from jaxgen.canor.pipeline.frame import Frame, righting
from jaxgen.canor.pipeline.rig import FIT_POINTS, Rig
from jaxgen.canor.refine import fit as fitting
from jaxgen.canor.refine.fit import FitConfig, Skinned
from jaxgen.canor.sample import RigArrays, fit_blobs
from jaxgen.checks import check_shapes
from jaxgen.errors import InputError, Notify, require, require_type
from jaxgen.geometry.transforms import Y, about
from jaxgen.io.documents import naming
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.read import read_geometry
from jaxgen.mesh.scans import Scan, make_scan
from jaxgen.mesh.surface import make_shape

_FEW, _SAMPLINGS = 384, 16
_TURNS = np.vstack([AXIS_TURNS, about(Y, (np.arange(4) + 0.5) * np.pi / 2)])
_CLOSE = 1.15  # A gap below which no other turn of the target is tried.
_FAR, _STRAINED = 1.8, 0.3  # A gap, and a strain, past which a result gets a warning.
_SAME_MESH, _SAME_CLOUD = 1.3, 1.5  # Ratios of size. A cloud's area is a rougher guess.

_fit, _follow, _mismatch = jax.jit(fit_blobs), jax.jit(fitting.follow), jax.jit(fitting.mismatch)


@functools.lru_cache(maxsize=8)
def _skinned(rig: Rig, count: int) -> Skinned:
    """Points of the rig's surface in the model's frame, with their weights."""
    cloud, weights = rig.samples(count)
    return Skinned(rig.frame.cloud_inward(*cloud), weights.astype(np.float32))


def _fitted(rig: Rig, start: Pose, target: Skinned, config: FitConfig) -> Pose:
    """In the model's frame, and without the vertices, so that one program serves every mesh."""
    rest = Blobs(*rig.frame.pose_inward(rig.rest), *rig.rest[2:])
    arrays = RigArrays(rest, None, None, _skinned(rig, FIT_POINTS), 1.0)
    return Pose(*_fit(arrays, start, *target, config=config)[:2])


def _surface(target: Mesh) -> Surface:
    if len(target.faces):
        shown = target.without_loose_vertices()
        return make_shape(shown.vertices, shown.faces)[0].without_strays()
    normals = target.parts[0].attributes.get("NORMAL") if target.parts else None
    return make_scan(target.vertices, normals)


def _few(surface: Surface, frame: Frame) -> Cloud:
    return row(clouds_of(surface, frame, 1, _FEW, seed=1), 0)


@functools.lru_cache(maxsize=8)
def _floor(rig: Rig) -> float:
    """The mismatch between two samplings of the rig itself."""
    rest = rig.frame.pose_inward(rig.rest)
    return float(_mismatch(_skinned(rig, _FEW), rest, rest, _few(rig.surface[0], rig.frame)))


def _gaps(rig: Rig, poses: Iterable[Pose], target: Cloud) -> np.ndarray:
    """How far each pose leaves the rig from the target, where 1 is what sampling alone leaves."""
    source, rest = _skinned(rig, _FEW), rig.frame.pose_inward(rig.rest)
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
        best = _gaps(rig, (row(guesses, i) for i in range(len(_TURNS))), few).argmin()
        turn = righting(rest, np.asarray(guesses.position[best]))
        if not np.array_equal(turn, np.eye(3)):
            options = found, estimate(model, clouds, turn)
            found = options[_gaps(rig, (one.mean()[0] for one in options), few).argmin()]
    every = np.linspace(0, _SAMPLINGS * count, FIT_POINTS, endpoint=False).astype(int)
    target = Skinned(found.clouds, found.shares)
    spread = jax.tree.map(lambda x: x.swapaxes(0, 1).reshape(-1, x.shape[-1])[every], target)
    return found.mean()[0], spread


def _rigid(rig: Rig, surface: Surface, frame: Frame, few: Cloud) -> tuple[Pose, Skinned]:
    """With no encoder: the rest pose, turned to lie best on the target."""
    rest = rig.frame.pose_inward(rig.rest)
    options = [Pose(rest.position @ t.T, t @ rest.rotation) for t in _TURNS.astype(np.float32)]
    gaps = _gaps(rig, options, few)
    # A symmetric body lies nearly as well backwards, so a turn must win clearly.
    best = gaps.argmin() if gaps.min() < 0.8 * gaps[0] else 0
    unknown = np.zeros((FIT_POINTS, len(rig.names)), np.float32)
    return options[best], Skinned(row(clouds_of(surface, frame, 1, FIT_POINTS), 0), unknown)


def pose_like(
    rig: Rig, target: Mesh | str | Path, *, fit: bool = True, notify: Notify = warnings.warn
) -> Blobs:
    """The pose that lays the rig on a mesh or a point cloud in the frame of the rig's mesh.

    No vertex of the target need correspond to one of the rig's. Without `fit`, this is the
    encoder's estimate alone.
    """
    advice = "this rig was fitted to its mesh alone, and has no encoder; leave out `fit=False`"
    require(fit or rig.model is not None, advice)
    require_type("target", target, Mesh, str, os.PathLike)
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
        (pose, points), config = _rigid(rig, surface, frame, few), FitConfig.coarse()
    else:
        (pose, points), config = _encoded(rig, rig.model, surface, frame, few), FitConfig()
    if fit:
        pose = _fitted(rig, pose, points, config)
    blobs = placed.pose_outward(pose, rig.rest)
    if _gaps(rig, [pose], few)[0] > _FAR or _strain(rig, blobs) > _STRAINED:
        notify(
            "the rig doesn't lie well on the target, which should be the same individual, whole. "
            "To take another's pose, rig that one, pose it, and carry that over with `carry_pose`"
        )
    return blobs


def follow(
    rig: Rig, blobs: Blobs, placed: Bool[np.ndarray, " blobs"], turned: Bool[np.ndarray, " blobs"]
) -> Blobs:
    """Keep the `placed` positions and the `turned` rotations, and move all else along."""
    placed, turned = np.asarray(placed, bool), np.asarray(turned, bool)
    masks: dict = {"placed": (placed, "blobs"), "turned": (turned, "blobs")}
    check_shapes(fields_of("blobs", blobs, Blobs) | masks, blobs=len(rig.names))
    if all(map(np.array_equal, blobs[:2], rig.rest[:2])):
        return blobs
    cloud, weights = _skinned(rig, FIT_POINTS)
    poses = map(rig.frame.pose_inward, (rig.rest, blobs))
    pose = _follow(cloud.points, weights, *poses, placed, turned)
    position, rotation = rig.frame.pose_outward(pose, blobs)[:2]
    position = np.where(placed[:, None], blobs.position, position)
    rotation = np.where(turned[:, None, None], blobs.rotation, rotation)
    return blobs._replace(position=position, rotation=rotation)


def carry_pose(origin: Rig, blobs: Blobs, rig: Rig) -> Blobs:
    """A pose of `origin` on another individual: each blob turns alike, and joints stay whole."""
    if origin.model is None or rig.model is None:
        raise InputError("blobs fitted to one mesh alone name no parts; rig both with one `model`")
    same = np.array_equal(*jax.tree.leaves([origin.model.statistics, rig.model.statistics]))
    problem = f"the rigs are from different models ({origin.model_name} and {rig.model_name})"
    require(same, f"{problem}, so their blobs name different parts; rig both with one `model`")
    inward = *map(origin.frame.pose_inward, (origin.rest, blobs)), rig.frame.pose_inward(rig.rest)
    start, end, rest = jax.tree.map(np.float64, inward)
    rotation = end.rotation @ start.rotation.mT @ rest.rotation
    pose = Pose(rest.position + end.position - start.position, rotation)
    goal = rig.frame.pose_outward(pose, rig.rest)
    goal = goal._replace(scale=rig.rest.scale * blobs.scale / origin.rest.scale)
    nowhere = np.zeros(len(rig.names), bool)
    return follow(rig, goal, nowhere, ~nowhere)
