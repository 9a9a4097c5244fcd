"""From shots to motions: the walker draws the postures, and inverse kinematics fits them."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh as DeviceMesh
from scipy.interpolate import CubicSpline

from jaxgen.checks import scalar_of
from jaxgen.data.batches import stack
from jaxgen.diffusion import Guide, Solver
from jaxgen.errors import require
from jaxgen.geometry.fields import Field
from jaxgen.geometry.kinematics import kinematics
from jaxgen.geometry.transforms import matrix_from_quaternion, without_flips
from jaxgen.parallel import batch_map, data_mesh
from jaxgen.parallel.mesh import on_cpu
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import IN_LEG, TOE_HEIGHT, Poses
from jaxgen.rog.body.skeleton import HANDS, PARENTS
from jaxgen.rog.body.tracks import STYLES, Track, yaw_of
from jaxgen.rog.model.walker import Walker
from jaxgen.rog.pipeline.direction.drafts import (
    Draft,
    draft_of,
    joints_of,
    local_rotations,
    nearest_boxes,
    shifted,
)
from jaxgen.rog.pipeline.direction.shot import Shot
from jaxgen.rog.pipeline.direction.things import Thing
from jaxgen.rog.pipeline.direction.timing import footsteps
from jaxgen.rog.pipeline.surface import GRID
from jaxgen.rog.refine.directed import fit_directed
from jaxgen.rog.refine.guides import Energy
from jaxgen.rog.sample import Stage, sample_walk, seen_on

_WINDOW, _OVERLAP = 96, 20  # Frames that are fitted at once, and those shared with the next.
_SHORTEST = 128  # Keyframes. A clip is padded to this times a power of two.
_NOTHING = Field._make([np.full((GRID,) * 3, 9, "f4"), np.zeros(3, "f4"), np.ones(3, "f4")])
_OFF_HAND = 0.03  # Metres from a hand to its aim.


class Performance(NamedTuple):
    """A shot's person, with no object; and each frame's faults."""

    motion: Motion
    leg_inside: np.ndarray
    hand_off: np.ndarray

    @property
    def faults(self) -> float:
        """The share of the frames that have either."""
        return float(np.mean(self.leg_inside | self.hand_off))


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

        return fit_directed(draft.start, draft.aims, field, anatomy, energy and extra)

    return batch_map(draw, mesh, chunk, small=True), batch_map(fit, mesh, chunk, small=True)


def _take(arrays: Any, frames: np.ndarray) -> Any:
    return jax.tree.map(lambda x: np.float32(x[..., np.minimum(frames, x.shape[-1] - 1)]), arrays)


def _with_toes_bent(local: np.ndarray, offsets: np.ndarray, root: Any) -> np.ndarray:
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

    def _drafts(self, shots: Sequence[Shot], solids: Sequence[Thing | None]) -> list[Draft]:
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
                nearest_boxes(shot, curve[:, :2]),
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
                drafts[row] = draft_of(shot, cues, swing, postures, stage)
        return drafts

    def _fitted(self, shot: Shot, draft: Draft, solid: Thing | None) -> tuple[Poses, np.ndarray]:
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
                (shifted(_take(draft, starts[i] + np.arange(size)), -middles[i]), *rest)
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
            local = _with_toes_bent(local_rotations(poses), shot.offsets, poses.root.T)
            joints = joints_of(poses, shot.offsets)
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
