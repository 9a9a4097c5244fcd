"""The pose that lays a rig on a target, with no correspondence between their points."""

import dataclasses
import functools
import itertools
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from jaxgen.canor.model.blobs import Blobs, Cloud, Pose, row
from jaxgen.canor.model.compass import AXIS_TURNS
from jaxgen.canor.model.trained import Model
from jaxgen.canor.pipeline.estimate import Estimates, Known, Surface, clouds_of, estimate
from jaxgen.canor.pipeline.frame import Frame, righting
from jaxgen.canor.pipeline.poses.footage import is_animated
from jaxgen.canor.pipeline.poses.inward import inward, skinned
from jaxgen.canor.pipeline.rig import FIT_POINTS, Rig
from jaxgen.canor.refine import fit as fitting
from jaxgen.canor.refine.fit import FitConfig, Skinned
from jaxgen.canor.refine.tree import mended, parting
from jaxgen.errors import Notify, require, require_type
from jaxgen.geometry.transforms import Y, about
from jaxgen.io.documents import naming
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.read import read_geometry
from jaxgen.mesh.scans import FEWEST_POINTS, Scan, make_scan
from jaxgen.mesh.surface import make_shape

_FEW, _SAMPLINGS = 384, 16
_TURNS = np.vstack([AXIS_TURNS, about(Y, (np.arange(4) + 0.5) * np.pi / 2)])
_CLOSE = 1.15  # A gap below which no other turn of the target is tried.
_FAR, _STRAINED = 1.55, 0.3  # A gap, and a strain, past which a result gets a warning.
_SAME_MESH, _SAME_CLOUD = 1.3, 1.5  # Ratios of size. A cloud's area is a rougher guess.

_POINTS = 768  # Of each surface, while the fit is on the tree.
_NEAR = FitConfig(10, joints=(0.02, 0.003))
_AFAR = dataclasses.replace(FitConfig.coarse(), iterations=10)
_LOOSE = [FitConfig(tree=firmness) for firmness in (0.001, 0.004, 0.012)]
_TORN = 0.15  # How far a joint may part, in the model's frame.
_EXACT = 1.12  # A gap that is little more than sampling leaves, so that no other start is tried.
_CLEARLY = 0.8  # A body may lie nearly as well backwards, so a turn must win by this ratio.
_HANDICAP = 1.03  # On the gap of a fit from rest, which may lay one limb on another.

_fit, _fit_tree = jax.jit(fitting.fit), jax.jit(fitting.fit_tree)
_mismatch = jax.jit(fitting.mismatch)
_mended, _parting, _posed = jax.jit(mended), jax.jit(parting), jax.jit(fitting.posed_cloud)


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
    return float(_mismatch(skinned(rig, _FEW), rest, rest, _few(rig.surface[0], rig.frame)))


def _gaps(rig: Rig, poses: Iterable[Pose], target: Cloud) -> np.ndarray:
    """How far each pose leaves the rig from the target, where 1 is what sampling alone leaves."""
    source, rest = skinned(rig, _FEW), rig.frame.pose_inward(rig.rest)
    return np.array([_mismatch(source, rest, pose, target) for pose in poses]) / _floor(rig)


def _strain(rig: Rig, blobs: Blobs) -> float:
    """The mean size of the log of how much the surface's area grows or shrinks."""
    shape, rows = rig.surface
    before, after = shape.areas, shape.moved(rig.vertices(blobs)[rows]).areas
    tiny = 1e-6 * before.mean()
    return float(np.average(np.abs(np.log((after + tiny) / (before + tiny))), weights=before))


class _Target(NamedTuple):
    surface: Surface
    frame: Frame
    few: Cloud


def _known(rig: Rig, model: Model, pose: Pose) -> Known:
    """The rig's blobs on its own surface in a pose, both about the origin."""
    cloud = _posed(skinned(rig, model.config.encoder.points), inward(rig).rest, pose)
    scale, opacity = np.float32(rig.rest.scale * rig.frame.scale), np.float32(rig.rest.opacity)
    return jax.tree.map(np.asarray, Known(cloud, Blobs(*pose, scale, opacity)))


def _spread(found: Estimates) -> Skinned:
    """Points of the target, with the blobs that the encoder gives them to."""
    every = np.linspace(0, found.shares[..., 0].size, FIT_POINTS, endpoint=False).astype(int)
    target = Skinned(found.clouds, found.shares)
    return jax.tree.map(lambda x: x.swapaxes(0, 1).reshape(-1, x.shape[-1])[every], target)


def _encoded(rig: Rig, model: Model, target: _Target) -> list[Estimates]:
    """The encoder's estimates, the closest first."""
    (surface, frame, few), rest = target, inward(rig).rest
    clouds = clouds_of(surface, frame, _SAMPLINGS, model.config.encoder.points)
    known = _known(rig, model, rest) if model.config.encoder.any_body else None
    found = estimate(model, clouds, start=known)
    if _gaps(rig, [found.mean()[0]], few)[0] > _CLOSE:
        # The target may face another way, or have fallen over.
        first = jax.tree.map(lambda rows: rows[:1].repeat(len(_TURNS), axis=0), clouds)
        guesses = estimate(model, first, _TURNS, known).pose
        best = _gaps(rig, (row(guesses, i) for i in range(len(_TURNS))), few).argmin()
        turn = righting(rest.position, np.asarray(guesses.position[best]))
        if not np.array_equal(turn, np.eye(3)):
            options = found, estimate(model, clouds, turn, known)
            return [options[i] for i in _gaps(rig, (x.mean()[0] for x in options), few).argsort()]
    return [found]


def _rigid(rig: Rig, few: Cloud) -> Pose:
    """The rest pose, turned to lie best on the target."""
    rest = inward(rig).rest
    options = [Pose(rest.position @ t.T, t @ rest.rotation) for t in _TURNS.astype(np.float32)]
    gaps = _gaps(rig, options, few)
    return options[gaps.argmin() if gaps.min() < _CLEARLY * gaps[0] else 0]


def _on_tree(rig: Rig, guess: Pose, target: Skinned, config: FitConfig) -> Pose:
    (rest, _, tree), few = inward(rig), row(target, np.s_[:: FIT_POINTS // _POINTS])
    return _fit_tree(
        skinned(rig, _POINTS), rest, _mended(tree, rest, guess), guess, few, config, tree
    )


def _loosened(rig: Rig, pose: Pose, points: Skinned) -> Pose | None:
    """The loosest fit that tears no joint, or else the pose itself if that tears none."""
    rest, _, tree = inward(rig)
    fits = (_fit(skinned(rig, FIT_POINTS), rest, pose, points, config, tree) for config in _LOOSE)
    return next((x for x in itertools.chain(fits, [pose]) if _parting(tree, rest, x) < _TORN), None)


def _fitted(rig: Rig, target: _Target, near: Pose | None) -> Pose:
    """The closest of the fits from the encoder and from rest, among those that keep their joints.

    A fit in the tree's angles can't tear. Its joints then give a little, as shoulders do.
    """
    fits = list[tuple[float, Pose]]()

    def add(pose: Pose, points: Skinned, handicap: float = 1.0) -> None:
        if whole := _loosened(rig, pose, points):
            fits.append((handicap * _gaps(rig, [whole], target.few)[0], whole))

    def is_done() -> bool:
        return any(gap < _EXACT for gap, _ in fits)

    found = [] if rig.model is None else _encoded(rig, rig.model, target)
    starts = [(each.mean()[0], _spread(each)) for each in found]
    for pose, points in starts:
        add(pose, points)
    for pose, points in () if is_done() else starts:
        add(_on_tree(rig, pose, points, _NEAR), points)
    if not is_done():
        cloud = row(clouds_of(*target[:2], 1, FIT_POINTS), 0)
        points = Skinned(cloud, np.zeros((FIT_POINTS, len(rig.names)), np.float32))
        pose = near or _rigid(rig, target.few)
        for config in (_AFAR, _AFAR, _NEAR)[rig.model is not None :]:
            pose = _on_tree(rig, pose, points, config)
        add(pose, points, _HANDICAP)
    return min(fits, key=lambda fit: fit[0])[1]


def laid_on(
    rig: Rig, surface: Surface, *, size: float = 1.0, near: Blobs | None = None, fit: bool = True
) -> tuple[Blobs, bool]:
    """The pose on a surface that is `size` times too large, and whether it lies well there.

    The fit starts from a pose that is `near`, if one is given, in place of the rest pose.
    """
    placed = rig.frame._replace(centre=surface.centroid)
    frame = placed._replace(scale=placed.scale / size)
    target = _Target(surface, frame, _few(surface, frame))
    if fit or rig.model is None:
        pose = _fitted(rig, target, near and placed.pose_inward(near))
    else:
        pose = _encoded(rig, rig.model, target)[0].mean()[0]
    blobs = placed.pose_outward(pose, rig.rest)
    return blobs, _gaps(rig, [pose], target.few)[0] <= _FAR and _strain(rig, blobs) <= _STRAINED


def _ratio(rig: Rig, surface: Surface) -> float:
    """A surface's size over the rig's, by area.

    A sparse cloud merges thin parts, so it is held against as sparse a cloud of the rig.
    """
    own: Surface = rig.surface[0]
    if isinstance(surface, Scan):
        count = max(len(surface.points), FEWEST_POINTS)
        own = make_scan(*own.sample(count, np.random.default_rng(0)))
    return float(np.sqrt(surface.areas.sum() / own.areas.sum()))


def _unless_same(ratio: float, surface: Surface) -> float:
    same = _SAME_CLOUD if isinstance(surface, Scan) else _SAME_MESH
    return ratio if max(ratio, 1 / ratio) > same else 1.0


def size_of(rig: Rig, surface: Surface) -> float:
    """How many times the rig's size a surface is, or 1 if it is about the same."""
    return _unless_same(_ratio(rig, surface), surface)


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
        if is_animated(Path(target)):
            notify(
                f"{target} is animated, and only its still pose is taken; `animate` takes a clip"
            )
    ratio = _ratio(rig, surface)
    if (size := _unless_same(ratio, surface)) != 1:
        notify(f"the target is {size:.3g} times the rig's size, and was scaled to match")
    blobs, lies_well = laid_on(rig, surface, size=size, fit=fit)
    # A rig can fold itself closely onto half of a body, so only the area shows that half is gone.
    if not lies_well or ratio * _SAME_MESH < size:
        notify(
            "the rig doesn't lie well on the target, which should be the same individual, whole. "
            "To take another's pose, rig that one, pose it, and carry that over with `carry_pose`"
        )
    return blobs
