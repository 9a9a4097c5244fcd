"""A take: a person's motion in a scene, with all that it moves; and its .npz file."""

import dataclasses
import io
import json
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int
from scipy.interpolate import make_interp_spline

from jaxgen import rog
from jaxgen.errors import require
from jaxgen.geometry.transforms import Z, about
from jaxgen.io import atomic
from jaxgen.io.documents import naming, require_format
from jaxgen.io.npz import read_npz

FORMAT = "jaxgen.take/1"
_MAX_BYTES = 2**30
_PERSON = ("joints", "rotations", "offsets", "curl")


@dataclasses.dataclass(frozen=True, eq=False)
class Take:
    """In the scene's coordinates. `motion` is the person's, and has no object.

    An object's position is the centre of its box, as in the scene. A step runs from the first of
    its `step_frames` up to the second. Its target is the joint that it works, what it puts a thing
    on or takes one from, or the room that it goes to. `script` is the steps as JSON.
    """

    motion: "rog.Motion"
    object_ids: tuple[str, ...]
    object_position: Float[np.ndarray, "frames objects 3"]
    object_rotation: Float[np.ndarray, "frames objects 3 3"]
    joint_names: tuple[str, ...]
    joint_values: Float[np.ndarray, "frames joints"]
    step_action: tuple[str, ...]
    step_object: tuple[str, ...]
    step_target: tuple[str, ...]
    step_frames: Int[np.ndarray, "steps 2"]
    doors: tuple[str, ...]
    """The ids of the leaves that hang in the scene's doorways. The other doorways are open."""
    script: str

    @property
    def steps(self) -> list[dict]:
        """A script that makes the same take, with the same seed."""
        return json.loads(self.script)

    def resampled(self, fps: int) -> "Take":
        """At another frame rate."""
        if fps == self.motion.fps:
            return self
        motion, ratio = rog.resampled(self.motion, fps), fps / self.motion.fps
        times, clock = np.arange(len(motion.joints)) / ratio, np.arange(len(self.joint_values))
        yaws = np.arctan2(self.object_rotation[..., 1, 0], self.object_rotation[..., 0, 0])
        places, yaws, values = (
            make_interp_spline(clock, rows, k=1)(times)
            for rows in (self.object_position, np.unwrap(yaws, axis=0), self.joint_values)
        )
        return dataclasses.replace(
            self, motion=motion, object_position=places, object_rotation=about(Z, yaws),
            joint_values=values,
            step_frames=(self.step_frames * ratio).astype(int).clip(0, len(times)),
        )  # fmt: skip


_OWN = tuple(field.name for field in dataclasses.fields(Take))[1:]
_NAMES = ("object_ids", "joint_names", "step_action", "step_object", "step_target", "doors")


def write_take(path: str | Path, take: Take) -> None:
    """As an .npz file that NumPy opens without pickle."""
    arrays: dict = {name: getattr(take.motion, name).astype("f4") for name in _PERSON}
    for name in _OWN:
        value = np.array(getattr(take, name), str if name in _NAMES else None)
        arrays[name] = value.astype("f4") if value.dtype.kind == "f" else value
    arrays |= {"parents": np.array(rog.PARENTS, "i4"), "fps": take.motion.fps}
    np.savez(content := io.BytesIO(), **arrays, text=take.motion.text, format=FORMAT)
    with naming(path):
        atomic.write_bytes(Path(path), content.getvalue())


def read_take(path: str | Path) -> Take:
    keys = (*_PERSON, *_OWN, "fps", "text", "format")
    with naming(path):
        arrays = read_npz(Path(path), keys, max_bytes=_MAX_BYTES)
        require_format({"format": str(arrays.get("format"))}, FORMAT)
        missing = [key for key in keys if key not in arrays]
        require(not missing, f"{', '.join(missing)} is missing")
        frames, objects, joints, steps = (
            arrays[x].shape[:1] for x in ("joints", "object_ids", "joint_names", "step_action")
        )
        shapes = {
            "joints": (*frames, 24, 3), "rotations": (*frames, 24, 4), "offsets": (24, 3),
            "curl": (*frames, 2), "object_position": (*frames, *objects, 3), "fps": (),
            "object_rotation": (*frames, *objects, 3, 3), "joint_values": (*frames, *joints),
            "step_frames": (*steps, 2),
        }  # fmt: skip
        for key, shape in shapes.items():
            sound = arrays[key].dtype.kind in "fiu" and np.isfinite(arrays[key]).all()
            require(sound and arrays[key].shape == shape, f"{key} must be numbers of shape {shape}")
    person = rog.Motion.alone(
        arrays["joints"], arrays["rotations"], arrays["offsets"], str(arrays["text"])
    )
    motion = dataclasses.replace(person, curl=arrays["curl"], fps=int(arrays["fps"]))
    own: dict = {x: tuple(map(str, arrays[x].ravel())) if x in _NAMES else arrays[x] for x in _OWN}
    own["script"] = str(own["script"])
    return Take(motion, **own)
