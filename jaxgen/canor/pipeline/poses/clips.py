"""Move a whole clip onto a rig, from the same individual or from another of its body plan."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import igl
import jax
import numpy as np
from jaxtyping import Float
from scipy import ndimage

from jaxgen.canor.model.blobs import Blobs, Pose, row
from jaxgen.canor.pipeline.choosing.orientation import axis_name
from jaxgen.canor.pipeline.frame import nearest_rotation
from jaxgen.canor.pipeline.poses.carrying import carried, pairing
from jaxgen.canor.pipeline.poses.footage import Footage, read_footage
from jaxgen.canor.pipeline.poses.inward import inward, skinned
from jaxgen.canor.pipeline.poses.likeness import laid_on, size_of
from jaxgen.canor.pipeline.rig import Rig
from jaxgen.canor.pipeline.rigging import make_rig
from jaxgen.canor.refine.reach import Goals, fit_clip
from jaxgen.errors import InputError, Notify
from jaxgen.geometry.transforms import apply
from jaxgen.io.documents import naming
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.surface import Shape, Spots

# Lengths are in a model's frame.
_POINTS, _BLOCK = 512, 32  # Frames are padded to a power of two blocks, so few programs compile.
_SAME = 0.008  # The mean gap between two surfaces of one individual.
_SOLE, _PLANTED = 0.03, 0.04  # The height of a sole, and of one that counts as on the floor.
_MISSED = 0.06  # A mean error past which a clip gets a warning.
_NO_FLOOR = -1e3

_fit_clip = jax.jit(fit_clip)


class Clip(NamedTuple):
    """A pose on the armature for each time, in seconds."""

    name: str
    times: Float[np.ndarray, " frames"]
    poses: list[Blobs]


def _solved(rig: Rig, starts: Pose, goals: Goals, *settings: float) -> Pose:
    count, (rest, _, tree) = len(starts.position), inward(rig)
    frames = np.minimum(np.arange(_BLOCK << ((count - 1) // _BLOCK).bit_length()), count - 1)
    padded = row(starts, frames), Goals(*goals[:2], *row(goals[2:], frames))
    found = _fit_clip(tree, rest, *jax.tree.map(np.float32, (*padded, *settings)))
    return jax.tree.map(lambda rows: np.asarray(rows)[:count], found)


def _moved(rig: Rig, poses: Pose, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Skinned rest points, in each frame."""
    rest = inward(rig).rest
    turns = poses.rotation @ rest.rotation.mT
    maps = np.concatenate([turns, (poses.position - apply(turns, rest.position))[..., None]], -1)
    maps = (weights @ maps.reshape(*maps.shape[:2], 12)).reshape(len(maps), -1, 3, 4)
    return apply(maps[..., :3], points) + maps[..., 3]


def _following(rig: Rig, places: Float[np.ndarray, "frames points 3"]) -> tuple[Pose, float]:
    """The poses that take the rig's points to these places, and their mean error."""
    ((points, _), weights), (rest, armature, _) = skinned(rig, _POINTS), inward(rig)
    # Each bone starts from its own best turn, which its parent's points steady.
    shares = weights @ np.equal.outer(armature.bone_of_blob, range(len(armature.names)))
    shares += 0.02 * shares[:, np.maximum(armature.parents, 0)] + 1e-6
    shares = (shares / shares.sum(axis=0))[:, armature.bone_of_blob].T
    before, after = shares @ points, shares @ places
    moments = shares @ (places[..., None] * points[:, None]).reshape(len(places), -1, 9)
    turns = nearest_rotation(moments.reshape(*after.shape, 3) - after[..., None] * before[:, None])
    starts = Pose(after + apply(turns, rest.position - before), turns @ rest.rotation)
    floor = points[:, 1].min()
    planted = (points[:, 1] < floor + _SOLE) & (places[..., 1] < floor + _PLANTED)
    goals = Goals(points, weights, places, (1 + 5 * planted) / _POINTS)
    poses = _solved(rig, starts, goals, 3e-6, 1e-5, _NO_FLOOR)
    return poses, float(
        np.linalg.norm(_moved(rig, poses, points, weights) - places, axis=-1).mean()
    )


def on_armature(rig: Rig, blobs: Blobs) -> Blobs:
    """The nearest pose that the bones' rotations alone can hold, for one whose joints give."""
    (points, _), weights = skinned(rig, _POINTS)
    pose = jax.tree.map(lambda rows: np.asarray(rows)[None], rig.frame.pose_inward(blobs))
    poses, _ = _following(rig, _moved(rig, pose, points, weights))
    return rig.frame.pose_outward(row(poses, 0), rig.rest)


def _spots_on(shape: Shape, points: np.ndarray) -> tuple[Spots, float]:
    """The nearest place on a surface to each point, and the mean gap."""
    vertices, faces = np.asarray(shape.vertices, float), shape.faces.astype(np.int64)
    squares, nearest, places = igl.point_mesh_squared_distance(
        points.astype(float), vertices, faces
    )
    shares = igl.barycentric_coordinates(places, *(vertices[x] for x in faces[nearest].T))
    shares = np.where(np.isfinite(shares).all(axis=1, keepdims=True), shares, 1 / 3)
    return Spots(faces[nearest], shares), float(np.sqrt(squares).mean())


def _tracks(rig: Rig, footage: Footage, *, searched: bool) -> np.ndarray | None:
    """Where the rig's points are in each frame, if the footage is of the rig's own individual.

    That is plain if it rests as the rig does. Otherwise the rig's pose may be `searched` for.
    """
    own, frame, (cloud, _) = rig.surface[0], rig.frame, skinned(rig, _POINTS)
    theirs, points = footage.rest.without_strays(), frame.outward(cloud.points)
    exact = np.sqrt(theirs.areas.sum() / own.areas.sum())
    for size, shift in ((1, np.zeros(3)), (exact, theirs.centroid - exact * own.centroid)):
        spots, gap = _spots_on(footage.rest, size * points + shift)
        if footage.matched and gap * frame.scale / size < _SAME:
            return frame.inward(
                (np.array([spots.of(x.vertices) for x in footage.frames]) - shift) / size
            )
    if not searched:
        return None
    size, poses = size_of(rig, theirs), list[Blobs]()
    shapes = [x.moved(x.vertices / size) for x in footage.frames]
    for shape in shapes[:1] if footage.matched else shapes:
        blobs, lies_well = laid_on(rig, shape.without_strays(), near=poses[-1] if poses else None)
        if not (lies_well or poses):
            return None
        poses.append(blobs)
    stacked = jax.tree.map(lambda *rows: np.stack(rows), *map(frame.pose_inward, poses))
    places = _moved(rig, stacked, cloud.points, skinned(rig, _POINTS).weights)
    if footage.matched:
        spots, gap = _spots_on(shapes[0], frame.outward(places[0]))
        moving = frame.inward(np.array([spots.of(shape.vertices) for shape in shapes]))
        return moving if gap * frame.scale < _SAME else None
    return ndimage.gaussian_filter1d(places, 0.5, axis=0, mode="nearest")


def _soles(rig: Rig, legs: Sequence[str]) -> tuple[np.ndarray, np.ndarray, float]:
    """The middle of each leg's sole with its weights, and the mean height of the legs' tops."""
    ((points, _), weights), armature = skinned(rig, 4 * _POINTS), inward(rig).armature
    shares, tops = [], []
    for leg in legs:
        own = weights[:, np.isin(armature.bone_of_blob, bones := armature.bones_of(leg))].sum(
            axis=1
        )
        own = own >= own.max() / 2
        sole = own & (points[:, 1] < points[own, 1].min() + _SOLE)
        shares.append(sole / sole.sum())
        tops.append(armature.joints[bones[0], 1] - points[own, 1].min())
    table = np.reshape(shares, (-1, len(points)))
    return table @ points, table @ weights, max(float(np.mean(tops)), _SOLE) if tops else 1.0


def _flies(origin: Rig, places: np.ndarray) -> bool:
    """Whether it goes well under where it stands, as a wing does, so that it has no floor."""
    heights = skinned(origin, _POINTS).cloud.points[:, 1]
    return bool(places[..., 1].min() < heights.min() - 0.25 * np.ptp(heights))


def _retargeted(origin: Rig, footage: Footage, rig: Rig) -> Pose:
    """The limbs turn as the origin's. Each sole goes as the origin's does, by the legs' ratio."""
    legs, places = pairing(origin, rig).legs, _tracks(origin, footage, searched=True)
    if places is None:
        raise InputError("its frames don't show one individual, whole")
    source, _ = _following(origin, places)
    (soles, weights, ours), (*theirs, height) = (
        _soles(x, [pair[side] for pair in legs]) for side, x in enumerate((rig, origin))
    )
    starts = carried(origin, source, rig, ours / height)
    lifts = (_moved(origin, source, *theirs) - theirs[0]) * ours / height if legs else places[:, :0]
    planted = np.exp(-np.square(np.maximum(lifts[..., 1], 0) / (2 * _PLANTED)))
    # Heights are scaled from the floor, so that a sole that is on it in the source is on it here.
    lifts[..., 1] = np.maximum(lifts[..., 1], 0)
    vertices = rig.frame.inward(rig.mesh.vertices[rig.mesh.used])
    floor, walks = vertices[:, 1].min(), bool((planted > 0.5).any()) and not _flies(origin, places)
    (points, _), shares = row(skinned(rig, _POINTS), np.s_[len(soles) :])
    free = _moved(rig, starts, points, shares)
    strength = np.hstack([walks * planted, np.full(free.shape[:2], 0.05 / _POINTS)])
    rows = np.vstack([soles, points]), np.vstack([weights, shares])
    goals = Goals(*rows, np.hstack([soles + lifts, free]), strength)
    poses = _solved(rig, starts, goals, 1e-3, 3e-4, floor if walks else _NO_FLOOR)
    # The points that were pushed are only some of the surface. What flies or swims is lifted whole.
    lowest = _moved(rig, poses, *_lowest_parts(rig))[..., 1].min(axis=1)
    under = np.maximum(floor - lowest - 0.004 * np.ptp(vertices[:, 1]), 0)
    under = ndimage.maximum_filter1d(under, 3 if walks else 2 * len(under), mode="nearest")
    under = ndimage.uniform_filter1d(under, 3, mode="nearest")
    return poses._replace(position=poses.position + np.outer(under, (0, 1, 0))[:, None])


def _lowest_parts(rig: Rig) -> tuple[np.ndarray, np.ndarray]:
    """The vertices that may be lowest in some pose: each blob's outermost, in 26 directions."""
    rows = np.flatnonzero(rig.mesh.used)
    points, ways = (
        rig.frame.inward(rig.mesh.vertices[rows]),
        np.indices((3, 3, 3)).reshape(3, -1) - 1,
    )
    owners, heights = rig.joints[rows, rig.weights[rows].argmax(axis=1)], points @ ways
    own = (np.flatnonzero(owners == blob) for blob in np.unique(owners))
    outer = np.unique(np.concatenate([some[heights[some].argmax(axis=0)] for some in own]))
    return points[outer], rig.skin[rows[outer]].toarray()


def animate(
    rig: Rig,
    source: str | Path,
    *,
    clip: str | None = None,
    fps: float = 30,
    up: str | None = None,
    without: Sequence[str] = (),
    notify: Notify = warnings.warn,
) -> Clip:
    """The `clip` of an animated GLB or glTF, or a folder of frames, on the rig's armature.

    Another individual is rigged first, `without` the nodes that those patterns name. Its `up`
    is y in a glTF, and the rig's in a folder, unless it is given.
    """
    footage = read_footage(source := Path(source), clip, fps=fps, without=without)
    if (places := _tracks(rig, footage, searched=source.is_dir())) is not None:
        poses, error = _following(rig, places)
        if error > _MISSED:
            notify(f"{source}: the armature can't follow this clip closely; look at the result")
    else:
        up = up or ("y" if source.is_file() else axis_name(rig.frame.turn[1]))
        with naming(source):
            mesh = Mesh.plain(footage.rest.vertices, footage.rest.faces)
            origin = make_rig(mesh, up=up, notify=lambda note: notify(f"{source}: {note}"))
            poses = _retargeted(origin, footage, rig)
    frames = (row(poses, index) for index in range(len(footage.times)))
    return Clip(footage.name, footage.times, [rig.frame.pose_outward(x, rig.rest) for x in frames])
