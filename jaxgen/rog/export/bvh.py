"""A motion as BVH: the 24 joints, and one more for the object. Metres, y up.

Most readers take only one root, so the object is the pelvis's last child, with six channels.
Readers differ on whether a position adds to a joint's offset or replaces it, so every joint that
has one has no offset: the pelvis hangs from a root, which stands its rest pose on the floor.
"""

import io
import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen.io import atomic
from jaxgen.mesh.parts import unit
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import TOE_HEIGHT
from jaxgen.rog.body.skeleton import HEAD, JOINTS, NAMES, PARENTS, SKULL_CENTRE, SKULL_RADIUS
from jaxgen.rog.export.y_up import y_up

_USUAL_ORDER = "ZXY"
_ORDERS = ["".join(axes) for axes in itertools.permutations("XYZ")]
_SAFE_MIDDLE = 70.0  # Degrees. At 90 the first and last axes coincide, and their angles jump.
_TIP = 0.07  # Metres from the last joint of a hand or foot to its end.
_ROOT = "HIERARCHY\nROOT root\n{\n\tOFFSET 0 0 0\n\tCHANNELS 3 Xposition Yposition Zposition"
_NAMES, _PARENTS, _OBJECT = (*NAMES, "object"), (*PARENTS, 0), JOINTS


def _euler(turns: Rotation) -> tuple[str, np.ndarray]:
    """An order of axes that keeps clear of gimbal lock, and continuous angles in degrees."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")
        options = {order: turns.as_euler(order, degrees=True) for order in _ORDERS}
    peaks = {order: np.abs(angles[:, 1]).max() for order, angles in options.items()}
    safe = peaks[_USUAL_ORDER] < _SAFE_MIDDLE
    order = _USUAL_ORDER if safe else min(peaks, key=peaks.__getitem__)
    angles = options[order]
    # A tumbling object can pass the lock in every order. Beyond it, the twin solution is nearer.
    if peaks[order] >= _SAFE_MIDDLE:
        for frame in range(1, len(angles)):
            twins = np.array([angles[frame], 180 + angles[frame] * (1, -1, 1)])
            steps = (twins - angles[frame - 1] + 180) % 360 - 180
            angles[frame] = twins[np.abs(steps).sum(axis=1).argmin()]
    return order, np.unwrap(angles, period=360, axis=0)


def _end_site(joint: int, offset: np.ndarray) -> np.ndarray:
    if joint in (HEAD, _OBJECT):
        return np.array([0, SKULL_CENTRE[1] + SKULL_RADIUS, 0])
    return _TIP * unit(offset * (1, 0, 1))


def write_bvh(path: str | Path, motion: Motion) -> None:
    """Write `motion`. The rest pose is the T-pose, facing +z. BVH has no place for the sentence."""
    motion = y_up(motion)
    turns = [Rotation.from_quat(track) for track in motion.rotations.swapaxes(0, 1)]
    pelvis, parents = motion.joints[:, 0], _PARENTS[: JOINTS + motion.has_object]
    positions: dict[int, np.ndarray] = {}
    if motion.has_object:
        turns.append(turns[0].inv() * Rotation.from_matrix(motion.object_rotation))
        positions[_OBJECT] = turns[0].inv().apply(motion.object_position - pelvis)
    offsets = np.r_[motion.offsets, np.zeros((1, 3))]
    offsets[0] = 0, TOE_HEIGHT - offsets[[1, 4, 7, 10], 1].sum(), 0
    columns = [pelvis - offsets[0]]

    def describe(joint: int) -> Iterator[str]:
        """The joint's lines. Its channels join `columns` in the same order."""
        order, angles = _euler(turns[joint])
        channels = [f"{axis}rotation" for axis in order]
        if joint in positions:
            channels = [f"{axis}position" for axis in "XYZ"] + channels
            columns.append(positions[joint])
        columns.append(angles)
        yield from (f"JOINT {_NAMES[joint]}", "{")
        yield "\tOFFSET {:.6f} {:.6f} {:.6f}".format(*offsets[joint])
        yield f"\tCHANNELS {len(channels)} {' '.join(channels)}"
        children = [child for child, parent in enumerate(parents) if parent == joint]
        yield from ("\t" + line for child in children for line in describe(child))
        if not children:
            offset = "\t\tOFFSET {:.6f} {:.6f} {:.6f}".format(*_end_site(joint, offsets[joint]))
            yield from ("\tEnd Site", "\t{", offset, "\t}")
        yield "}"

    timing = f"Frames: {len(pelvis)}", f"Frame Time: {1 / motion.fps:.9f}"
    header = "\n".join([_ROOT, *("\t" + line for line in describe(0)), "}", "MOTION", *timing])
    content = io.BytesIO()
    np.savetxt(content, np.concatenate(columns, axis=1), "%.6f", header=header, comments="")
    atomic.write_bytes(Path(path), content.getvalue())
