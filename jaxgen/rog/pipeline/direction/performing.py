"""From shots to motions: the walker draws the postures, and inverse kinematics fits them."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh as DeviceMesh
from scipy import ndimage
from scipy.interpolate import CubicSpline

from jaxgen.checks import scalar_of
from jaxgen.data.batches import stack
from jaxgen.diffusion import Guide, Solver
from jaxgen.errors import require
from jaxgen.geometry.fields import Field
from jaxgen.geometry.kinematics import kinematics
from jaxgen.geometry.rotations import from_turn
from jaxgen.geometry.transforms import matrix_from_quaternion, without_flips
from jaxgen.mesh.parts import unit
from jaxgen.parallel import batch_map, data_mesh
from jaxgen.parallel.mesh import on_cpu
from jaxgen.rog.body.footing import locked
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import FEET, IN_LEG, TOE_HEIGHT, TURNING, Poses
from jaxgen.rog.body.skeleton import HANDS, JOINTS, OFFSETS, PARENTS
from jaxgen.rog.body.tracks import STYLES, Track, outward, poses_on, yaw_of
from jaxgen.rog.model.walker import Walker
from jaxgen.rog.pipeline.direction.shot import Cues, Shot, in_track, in_world, level_distances
from jaxgen.rog.pipeline.direction.things import Thing
from jaxgen.rog.pipeline.direction.timing import footsteps
from jaxgen.rog.pipeline.surface import GRID
from jaxgen.rog.refine.directed import BOXES, Aims, fit_directed
from jaxgen.rog.refine.guides import Energy
from jaxgen.rog.sample import Stage, sample_walk, seen_on

_WINDOW, _OVERLAP = 224, 20  # Frames that are fitted at once, and those shared with the next.
_SHORTEST = 128  # Keyframes. A clip is padded to this times a power of two.
_NOWHERE = np.array([0, 0, -50, 0, 0, 0, 0, 0], np.float32)
_NOTHING = Field(np.full((GRID,) * 3, 9, np.float32), np.zeros(3, "f4"), np.ones(3, "f4"))
_OFF_HAND, _THICK = 0.03, 0.15  # Metres from a hand to its aim, and added to half of a wall.


class Performance(NamedTuple):
    """A shot's person, with no object; and each frame's faults."""

    motion: Motion
    leg_inside: np.ndarray
    hand_off: np.ndarray

    @property
    def faults(self) -> float:
        """The share of the frames that have either."""
        return float(np.mean(self.leg_inside | self.hand_off))


def _local(poses: Poses) -> np.ndarray:
    local = np.tile([0.0, 0, 0, 1], (poses.root.shape[1], JOINTS, 1))
    local[:, 0], local[:, 1:TURNING] = unit(np.asarray(poses.heading).T), from_turn(poses.bends).T
    return local


def _joints(poses: Poses, offsets: np.ndarray) -> np.ndarray:
    return (
        poses.root.T[:, None]
        + kinematics(PARENTS, matrix_from_quaternion(_local(poses)), offsets)[0]
    )


def _standing_height(offsets: np.ndarray) -> float:
    return float(-offsets[[1, 4, 7, 10], 1].sum())


def _boxes(shot: Shot, places: np.ndarray) -> np.ndarray:
    """(8, boxes, frames): those nearest the person in each frame."""
    boxes = np.tile(_NOWHERE, (shot.frames, BOXES, 1))
    stops = [mark.start for mark in shot.obstacles[1:]] + [shot.frames]
    for (start, still), stop in zip(shot.obstacles, stops, strict=True):
        still = still[still[:, 2] - still[:, 5] < 2]
        order = np.argsort(level_distances(still, places[start:stop, None]), axis=1)[:, : BOXES - 1]
        boxes[start:stop, : order.shape[1]] = still[order]
    for start, moving in shot.moving:
        boxes[start : start + len(moving), -1:] = moving
    # A wall is made thick behind the side that the person is on, so that nothing is pushed through.
    along, across = outward(-boxes[..., 6], np.moveaxis(places[:, None] - boxes[..., :2], -1, 0))
    more = (
        _THICK
        * boxes[..., 7]
        * (np.abs(along) < boxes[..., 3] + 0.1)
        * (np.abs(across) > boxes[..., 4] + 0.08)
    )
    boxes[..., :2] -= np.moveaxis(
        outward(boxes[..., 6], np.array([0 * more, more * np.sign(across)])), 0, -1
    )
    boxes[..., 4] += more
    return boxes.T


def _overlaid(postures: np.ndarray, cues: Cues, size: float) -> np.ndarray:
    """Legs that keep the walker's steps make up for what the overlay does to the pelvis."""
    share, over = (
        cues["share"].T,
        cues["posture"].T * np.r_[[size] * 3, np.ones(3 * TURNING)][:, None],
    )
    mixed = postures * (1 - share) + over
    own, pitch = 1 - share[4], mixed[3:25]
    knees = np.sqrt(0.3**2 + 10 * np.maximum(postures[2] - mixed[2], 0) / size) - 0.3
    pitch[1:3] -= own * (mixed[3] - postures[3] + knees / 2)
    pitch[4:6] += own * knees
    pitch[7:9] -= own * knees / 2
    return mixed


class _Draft(NamedTuple):
    """What is fitted, about the place where the shot starts. Time is last."""

    start: Poses
    aims: Aims


def _draft(shot: Shot, cues: Cues, swing: np.ndarray, postures: np.ndarray, stage: Stage) -> _Draft:
    curve, size, offsets = cues["curve"], shot.size, shot.offsets
    postures[:3] *= size
    postures[2] += (_standing_height(offsets) - size * _standing_height(np.array(OFFSETS))) * (
        1 - cues["seated"]
    )
    feet = _joints(poses_on(curve.T[:2], curve[:, 2], postures), offsets)[:, FEET].T
    feet = locked(feet, swing == 0, TOE_HEIGHT)
    feet[2] += np.tile(
        np.maximum(TOE_HEIGHT + 0.025 * np.sin(np.pi * swing) - feet[2, 2:], 0), (2, 1)
    )
    settled = np.clip(cues["seated"] * 2 - 1, 0, 1) ** 2
    postures[:3] += settled * (np.array([0 * settled, 0 * settled, cues["seat"]]) - postures[:3])
    start = poses_on(curve.T[:2], curve[:, 2], _overlaid(postures, cues, size))
    start = start._replace(
        object_position=stage.object_position, object_rotation=stage.object_rotation
    )

    grip, frames = cues["grip"][..., None], curve[:, None]
    hands = in_track(frames, _joints(start, offsets)[:, HANDS]) * (1 - grip) + cues["hands"]
    hands += np.sin(np.pi * grip) * (0.06 * np.array([-0.5, 0, 1]) - 0.04 * unit(cues["palms"]))
    palms = outward(curve[:, 2], unit(cues["palms"]).T)
    bent = np.maximum(cues["share"][:, 0], cues["grip"].max(axis=1) / 2)
    firm = np.where(settled > 0, 0.04 - 0.034 * settled, 0.04 + 0.08 * bent)
    moving = ndimage.gaussian_filter1d(1.0 * ndimage.maximum_filter1d(swing.any(axis=0), 15), 5)
    balanced = (1 - np.minimum(8 * cues["seated"], 1)) * (1 - cues["leaning"]) * (1 - moving)
    aims = feet, swing == 0, in_world(frames, hands).T, palms, cues["grip"].T, firm, balanced
    return _Draft(start, Aims(*aims, stage.boxes))


@functools.lru_cache(maxsize=8)
def _programs(
    mesh: DeviceMesh, chunk: int, steps: int | None, energy: Energy | None, **options: Any
) -> tuple[Any, Any]:
    def draw(shared: tuple[Walker, Any], each: tuple) -> Any:
        (walker, strength), (seed, track, keyframes, stage) = shared, each
        own: dict = {"steps": steps, "energy": energy, "strength": strength, "stage": stage}
        return sample_walk(jax.random.key(seed), walker, track, keyframes, **own, **options)

    def fit(shared: tuple[Walker, Any], each: tuple) -> Any:
        (walker, strength), (draft, field, offsets, keyframes) = shared, each
        anatomy = dataclasses.replace(walker.statistics.anatomy, offsets=offsets)
        stride, tolerance = walker.config.data.stride, walker.config.settle.energy

        def extra(poses: Poses, joints: Any) -> Any:
            poses, joints = jax.tree.map(lambda x: x[..., ::stride], (poses, joints))
            assert energy is not None
            return (
                strength
                * scalar_of("energy", energy(seen_on(poses, joints, keyframes)))
                / tolerance
            )

        return fit_directed(*draft, field, anatomy, energy and extra)

    return batch_map(draw, mesh, chunk, small=True), batch_map(fit, mesh, chunk, small=True)


def _take(arrays: Any, frames: np.ndarray) -> Any:
    return jax.tree.map(lambda x: np.float32(x[..., np.minimum(frames, x.shape[-1] - 1)]), arrays)


def _shifted(draft: _Draft, by: np.ndarray) -> _Draft:
    """Moved along the floor. The solver's torques are about the origin, so it must be near."""
    start, aims, shift = *draft, np.float32(np.r_[by, 0])[:, None]
    start = start._replace(root=start.root + shift, object_position=start.object_position + shift)
    boxes = aims.boxes + np.pad(shift, ((0, 5), (0, 0)))[..., None]
    return _Draft(
        start,
        aims._replace(
            feet=aims.feet + shift[..., None], hands=aims.hands + shift[..., None], boxes=boxes
        ),
    )


def _with_toes_bent(local: np.ndarray, offsets: np.ndarray, root: np.ndarray) -> np.ndarray:
    """So that their tips stay on the floor when the heel lifts."""
    joints, world = kinematics(PARENTS, matrix_from_quaternion(local), offsets)
    room = np.clip((joints[:, 10:12, 2] + root[:, 2:] - TOE_HEIGHT) / 0.07, 0, 1)
    angles = np.maximum(np.arcsin(np.clip(-world[:, 7:9, 2, 2], -1, 1)) - np.arcsin(room), 0)
    local[:, 10:12] = np.stack(
        [-np.sin(angles / 2), 0 * angles, 0 * angles, np.cos(angles / 2)], axis=-1
    )
    return local


class Performer:
    """Makes shots into motions, in batches on the devices of `mesh`. `perform` describes it."""

    def __init__(
        self,
        walker: Walker,
        *,
        clean: bool = True,
        steps: int | None = None,
        energy: Energy | None = None,
        strength: float = 1.0,
        guide: Guide | None = None,
        solver: Solver | None = None,
        mesh: DeviceMesh | None = None,
    ) -> None:
        mesh = data_mesh() if mesh is None else mesh
        self._shared, self._clean, self._whole = (
            (walker, np.float32(strength)),
            clean,
            energy is not None,
        )
        self._stride = walker.config.data.stride
        self._draw, self._fit = _programs(
            mesh, 1 if on_cpu(mesh) else 16, steps, energy, guide=guide, solver=solver
        )

    def _padded(self, shot: Shot) -> tuple[int, int]:
        keyframes = (shot.frames - 1) // self._stride + 2
        return keyframes, _SHORTEST << ((keyframes - 1) // _SHORTEST).bit_length()

    def _drafts(self, shots: Sequence[Shot], solids: Sequence[Thing | None]) -> list[_Draft]:
        plans, requests = [], []
        for shot, solid in zip(shots, solids, strict=True):
            cues, (keyframes, length) = shot.cues(), self._padded(shot)
            curve, scale = cues["curve"], np.array([1 / shot.size, 1 / shot.size, 1])
            swing, count = footsteps(curve * scale, cues["stepping"], shot.rng), shot.frames
            style = np.repeat(shot.rng.normal(0, 0.6, (STYLES, 1)).clip(-1.2, 1.2), count, axis=1)
            sitting = cues["seated"], cues["seat"] / shot.size
            track = Track(
                (curve[:, :2] - curve[0, :2]).T / shot.size,
                curve[:, 2],
                swing,
                *sitting,
                np.zeros(count),
                style,
            )
            pose = np.zeros((count, 4))
            if solid is not None:
                pose = shot.values(solid.name) - (0, 0, 0, solid.prop.surface(0).yaw)
            stage = Stage(
                curve.T[:2],
                np.full(count, shot.size),
                pose.T[:3],
                yaw_of(pose[:, 3]),
                _boxes(shot, curve[:, :2]),
            )
            plans.append((shot, cues, swing, stage))
            rows = self._stride * np.arange(length)
            seed = np.uint32(shot.rng.integers(2**32))
            requests.append((seed, _take(track, rows), np.int32(keyframes), _take(stage, rows)))
        drafts: list[Any] = [None] * len(shots)
        lengths = np.array([len(request[1].facing) for request in requests])
        for rows in (np.flatnonzero(lengths == length) for length in np.unique(lengths)):
            for row, keys in zip(
                rows, self._draw(self._shared, stack([requests[i] for i in rows])), strict=True
            ):
                shot, cues, swing, stage = plans[row]
                require(
                    bool(np.isfinite(keys).all()),
                    "sampling gave NaN: check the walker, and any energy",
                )
                postures = CubicSpline(self._stride * np.arange(keys.shape[1]), keys, axis=1)(
                    np.arange(shot.frames)
                )
                drafts[row] = _draft(shot, cues, swing, postures, stage)
        return drafts

    def _fitted(self, shot: Shot, draft: _Draft, solid: Thing | None) -> tuple[Poses, np.ndarray]:
        """In windows that fade into each other. An energy sees the whole clip, so it has one."""
        keyframes, length = self._padded(shot)
        size = self._stride * length if self._whole else _WINDOW
        starts = np.arange(0, max(shot.frames - _OVERLAP, 1), size - _OVERLAP)[
            : 1 if self._whole else None
        ]
        field = _NOTHING if solid is None else solid.prop.shape(0).field
        rest = field, np.float32(shot.offsets.T.ravel()), np.int32(keyframes)
        middles = draft.start.root[:2, np.minimum(starts + size // 2, shot.frames - 1)].T * (
            not self._whole
        )
        weights = (
            np.minimum(np.arange(size), np.arange(size)[::-1]).clip(4, _OVERLAP - 4) - 4 + 1e-4
        )
        sums, total = (
            jax.tree.map(
                lambda x: np.zeros((*x.shape[:-1], starts[-1] + size)),
                (draft.start, draft.aims.firm),
            ),
            np.zeros(starts[-1] + size),
        )
        for group in np.array_split(np.arange(len(starts)), -(-len(starts) // 16)):
            windows = [
                (_shifted(_take(draft, starts[i] + np.arange(size)), -middles[i]), *rest)
                for i in group
            ]
            poses, gaps = self._fit(self._shared, stack(windows))
            for row, i in enumerate(group):
                own = Poses(
                    poses.root[row] + np.r_[middles[i], 0][:, None], *(x[row] for x in poses[1:])
                )
                for whole, part in zip(
                    *map(jax.tree.leaves, (sums, (own, gaps[row]))), strict=True
                ):
                    whole[..., starts[i] : starts[i] + size] += weights * part
                total[starts[i] : starts[i] + size] += weights
        return jax.tree.map(lambda x: (x / total)[..., : shot.frames], sums)

    def __call__(
        self, shots: Sequence[Shot], solids: Sequence[Thing | None] = ()
    ) -> list[Performance]:
        solids, results = solids or [None] * len(shots), []
        for shot, draft, solid in zip(shots, self._drafts(shots, solids), solids, strict=True):
            poses, gaps = (
                self._fitted(shot, draft, solid)
                if self._clean
                else (draft.start, np.ones(shot.frames))
            )
            require(
                all(np.isfinite(x).all() for x in poses), "the clean-up gave NaN: check any energy"
            )
            local = _with_toes_bent(_local(poses), shot.offsets, poses.root.T)
            joints = _joints(poses, shot.offsets)
            missed = np.linalg.norm(joints[:, HANDS].T - draft.aims.hands, axis=0) * (
                draft.aims.grip > 0.99
            )
            motion = dataclasses.replace(
                Motion.alone(joints, without_flips(local), shot.offsets, ""),
                curl=shot.cues()["curl"],
            )
            results.append(
                Performance(motion, gaps < IN_LEG, (missed.max(axis=0) > _OFF_HAND) & self._clean)
            )
        return results
