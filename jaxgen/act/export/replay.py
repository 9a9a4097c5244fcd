"""A take in MuJoCo, with the person as capsules that a robot can sense and touch."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen import physcene, rog
from jaxgen.act.export.glb import stage_for
from jaxgen.act.take import Take
from jaxgen.errors import InputError
from jaxgen.geometry.kinematics import accumulate

_COLOUR, _SKULL = (0.56, 0.71, 0.88, 1), ((0, 0.06, 0.02), 0.1)


class Replay:
    """`spec` is the `MjSpec` of the scene and the person. Attach a robot to it, and compile it.

    The person's bones, and whatever the take moves, are mocap bodies: they push a robot, and are
    not pushed back. The bones are named `person/left_knee` and so on. It needs the `sim` extra.
    """

    def __init__(self, scene: "physcene.Scene | physcene.HouseScene", take: Take) -> None:
        try:
            import mujoco  # type: ignore[import-untyped]
        except ImportError:
            raise InputError('a replay needs MuJoCo: pip install "jaxgen[sim]"') from None
        unused = stage_for(scene, take)[1]
        text = physcene.to_mjcf(scene, door_leaves=bool(take.doors), loose="none")
        self.spec, self._take = mujoco.MjSpec.from_string(str(text), assets=text.assets), take
        for name in unused:
            self.spec.delete(self.spec.body(name))
        for name in take.object_ids:
            self.spec.body(name).mocap = True
        bones = [
            self.spec.worldbody.add_body(name=f"person/{name}", mocap=True) for name in rog.NAMES
        ]
        looks: dict[str, Any] = {"rgba": _COLOUR, "contype": 1, "conaffinity": 0}
        for joint, offset in list(enumerate(take.motion.offsets))[1:]:
            shape = {"type": mujoco.mjtGeom.mjGEOM_CAPSULE, "size": (rog.RADII[joint], 0, 0)}
            bones[rog.PARENTS[joint]].add_geom(fromto=(0, 0, 0, *offset), **shape, **looks)
        bones[rog.NAMES.index("head")].add_geom(pos=_SKULL[0], size=(_SKULL[1], 0, 0), **looks)
        self._names = [bone.name for bone in bones] + list(take.object_ids)

    def pose(self, model: Any, data: Any, seconds: float) -> None:
        """Put the person, the things and the joints as they are then. Call it before each step."""
        take, last = self._take, len(self._take.motion.joints) - 1
        time = float(np.clip(seconds * take.motion.fps, 0, last))
        pair = np.s_[(frame := min(int(time), last - 1)) : frame + 2]
        shares = np.array([frame + 1 - time, time - frame])
        local = Rotation.from_quat(take.motion.rotations[pair].reshape(-1, 4)).as_matrix()
        turns = accumulate(rog.PARENTS, np.matmul, local.reshape(2, -1, 3, 3), axis=1)
        turns = np.tensordot(shares, np.hstack([turns, take.object_rotation[pair]]), 1)
        rows = [model.body(name).mocapid[0] for name in self._names]
        data.mocap_pos[rows] = np.tensordot(
            shares, np.hstack([take.motion.joints[pair], take.object_position[pair]]), 1
        )
        data.mocap_quat[rows] = np.roll(Rotation.from_matrix(turns).as_quat(), 1, axis=1)
        for name, value in zip(take.joint_names, shares @ take.joint_values[pair], strict=True):
            data.joint(name).qpos, data.joint(name).qvel = value, 0
