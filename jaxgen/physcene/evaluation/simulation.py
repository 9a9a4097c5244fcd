"""Is an MJCF file ready to simulate? MuJoCo, from the `sim` extra, is the judge."""

import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgen.errors import InputError, require

DEPTH, DRIFT, SECONDS = 0.005, 0.01, 2.0
"""Metres by which solids may overlap, and metres by which anything may move in these seconds."""

_STRIDE = 0.01  # Metres that a part's far edge moves between two looks.


class Fault(NamedTuple):
    """`kind` is "overlap", "drift", "jammed" or "unstable"; `objects` are top-level bodies."""

    kind: str
    objects: tuple[str, ...]
    message: str


def has_mujoco() -> bool:
    return importlib.util.find_spec("mujoco") is not None


class _World:
    def __init__(self, mujoco: Any, model: Any) -> None:
        self.mujoco, self.model, self.data = mujoco, model, mujoco.MjData(model)
        self.solids = np.flatnonzero(model.geom_contype | model.geom_conaffinity)
        self.owner = model.body_rootid[model.geom_bodyid]
        self.joints = np.flatnonzero(model.jnt_type >= int(mujoco.mjtJoint.mjJNT_SLIDE))
        self.pose()

    def pose(self, joint: int = 0, value: float | None = None) -> None:
        """Put everything as the file has it, but for one joint."""
        self.data.qpos[:] = self.model.qpos0
        if value is not None:
            self.data.qpos[self.model.jnt_qposadr[joint]] = value
        self.mujoco.mj_kinematics(self.model, self.data)

    def name(self, geom: int) -> str:
        return self.model.body(self.owner[geom]).name

    def _bounds(self, geoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        turns = self.data.geom_xmat[geoms].reshape(-1, 3, 3)
        boxes = self.model.geom_aabb[geoms, :, None]
        centres = self.data.geom_xpos[geoms] + (turns @ boxes[:, :3])[..., 0]
        return centres, (np.abs(turns) @ boxes[:, 3:])[..., 0]

    def near(self, ours: np.ndarray, theirs: np.ndarray, within: float) -> np.ndarray:
        """Which pairs' bounding boxes are within a distance."""
        (a, reach_a), (b, reach_b) = self._bounds(ours), self._bounds(theirs)
        return (np.abs(a[:, None] - b) < reach_a[:, None] + reach_b + within).all(axis=2)

    def overlaps(self, ours: np.ndarray, theirs: np.ndarray) -> Iterator[tuple[int, int, float]]:
        """By distance, since MuJoCo lists no contact between two fixed bodies."""
        for i, j in np.argwhere(self.near(ours, theirs, -DEPTH)):
            pair = ours[i], theirs[j]
            depth = -self.mujoco.mj_geomDistance(self.model, self.data, *pair, DEPTH, None)
            if depth > DEPTH:
                yield ours[i], theirs[j], depth


def _overlaps(world: _World) -> Iterator[Fault]:
    owners = world.owner[world.solids]
    for owner in np.unique(owners):
        found = world.overlaps(world.solids[owners == owner], world.solids[owners < owner])
        for (a, b), depth in {(world.name(i), world.name(j)): d for i, j, d in found}.items():
            yield Fault("overlap", (a, b), f"{a} is {depth * 1000:.0f} mm inside {b}")


def _jams(world: _World) -> Iterator[Fault]:
    model = world.model
    for joint in world.joints[model.jnt_limited[world.joints].astype(bool)]:
        inside = np.arange(model.nbody) == model.jnt_bodyid[joint]
        for body in range(model.jnt_bodyid[joint] + 1, model.nbody):
            inside[body] = inside[model.body_parentid[body]]
        carried = inside[model.geom_bodyid[world.solids]]
        part, rest = world.solids[carried], world.solids[~carried]
        if not len(part):
            continue
        world.pose()
        arms = np.linalg.norm(world.data.geom_xpos[part] - world.data.xanchor[joint], axis=1)
        turns = model.jnt_type[joint] == int(world.mujoco.mjtJoint.mjJNT_HINGE)
        low, high = model.jnt_range[joint]
        travel = (high - low) * ((arms + model.geom_rbound[part]).max() if turns else 1)
        rest = rest[world.near(part, rest, travel).any(axis=0)]
        for value in np.linspace(low, high, int(min(travel / _STRIDE, 500)) + 2):
            world.pose(joint, value)
            if hit := next(world.overlaps(part, rest), None):
                names = world.name(hit[0]), world.name(hit[1])
                share = (value - low) / (high - low)
                message = f"{model.joint(joint).name} hits {names[1]} when {share:.0%} open"
                yield Fault("jammed", names, message)
                break


def _drifts(world: _World) -> Iterator[Fault]:
    mujoco, model, data = world.mujoco, world.model, world.data
    world.pose()
    places, turns = data.geom_xpos.copy(), data.geom_xmat.copy()
    mujoco.mj_step(model, data, nstep=round(SECONDS / model.opt.timestep))
    mujoco.mj_kinematics(model, data)
    for kind in np.flatnonzero([warning.number for warning in data.warning]):
        yield Fault("unstable", (), f"MuJoCo raised {mujoco.mjtWarning(kind).name}")
    swing = np.linalg.norm(data.geom_xmat - turns, axis=1) / np.sqrt(2) * model.geom_rbound
    moved = np.linalg.norm(data.geom_xpos - places, axis=1) + swing
    drifts = {world.name(g): moved[g] for g in np.argsort(moved) if not moved[g] <= DRIFT}
    for name, far in drifts.items():
        message = f"{name} moves {far * 1000:.0f} mm in {SECONDS:g} s, untouched"
        yield Fault("drift", (name,), message)


def check_mjcf(path: str | Path) -> list[Fault]:
    """Look for solids that overlap, joints that can't cross their range, and things that drift."""
    require(has_mujoco(), f"{path}: checking MJCF needs MuJoCo; install jaxgen's `sim` extra")
    require(Path(path).is_file(), f"{path}: no such file")
    mujoco = importlib.import_module("mujoco")
    handler = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda message: None)  # Otherwise it writes a log file.
    try:
        world = _World(mujoco, mujoco.MjModel.from_xml_path(str(path)))
        return [*_overlaps(world), *_jams(world), *_drifts(world)]
    except (ValueError, mujoco.FatalError) as error:
        raise InputError(f"{path}: MuJoCo can't run it: {' '.join(str(error).split())}") from None
    finally:
        mujoco.set_mju_user_warning(handler)
