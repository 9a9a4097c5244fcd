"""Generated clips, and the path of the real ones."""

from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from jaxgen.rog.body.motion import Capture, Motion
from jaxgen.rog.body.skeleton import PARENTS
from jaxgen.rog.pipeline.motion_file import motion_bytes
from tests.support import ROOT, missing

# An adult 1.7 m tall, in round figures: x is left, y up and z forward.
OFFSETS = np.array([
    (0, 0, 0), (0.07, -0.09, 0), (-0.07, -0.09, 0), (0, 0.11, -0.02), (0.02, -0.38, 0),
    (-0.02, -0.38, 0), (0, 0.13, 0), (0, -0.4, -0.02), (0, -0.4, -0.02), (0, 0.05, 0.02),
    (0.02, -0.05, 0.12), (-0.02, -0.05, 0.12), (0, 0.2, -0.03), (0.06, 0.12, -0.02),
    (-0.06, 0.12, -0.02), (0, 0.12, 0.02), (0.11, 0.04, -0.01), (-0.11, 0.04, -0.01),
    (0.26, -0.02, -0.02), (-0.26, -0.02, -0.02), (0.25, 0, 0), (-0.25, 0, 0), (0.11, 0, 0),
    (-0.11, 0, 0),
])  # fmt: skip
Z_UP = Rotation.from_euler("x", 90, degrees=True)
SENTENCES = ("Pick up the {}, and put it down.", "Lift the {}, move the {}, and put down the {}.")


def real_motion_data() -> Path:
    folder = ROOT.parent / "shared" / "data" / "motion"
    if not folder.is_dir():
        missing(f"needs the OMOMO clips in {folder}")
    return folder


def posed(pelvis, rotations, offsets):
    """Forward kinematics by SciPy alone: the joints, and each one's rotation in the world."""
    joints, world = [pelvis], [Rotation.from_quat(np.array(rotations[:, 0]))]
    for joint, parent in enumerate(PARENTS[1:], start=1):
        joints.append(joints[parent] + world[parent].apply(np.array(offsets[joint])))
        world.append(world[parent] * Rotation.from_quat(np.array(rotations[:, joint])))
    return np.stack(joints, axis=1), world


def world_vertices(motion):
    turned = np.einsum("tab,vb->tva", motion.object_rotation, motion.object_vertices)
    return turned + motion.object_position[:, None]


def assert_same_motion(found, expected, *, metres=1e-4):
    """The same person and object in the world, whatever the quaternions' signs and mesh's frame."""
    assert (found.text, found.fps) == (expected.text, expected.fps)
    np.testing.assert_allclose(found.joints, expected.joints, atol=metres)
    np.testing.assert_allclose(found.offsets, expected.offsets, atol=metres)
    np.testing.assert_allclose(abs((found.rotations * expected.rotations).sum(-1)), 1, atol=1e-4)
    np.testing.assert_allclose(world_vertices(found), world_vertices(expected), atol=metres)
    np.testing.assert_array_equal(found.object_faces, expected.object_faces)


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _swing(bone, direction):
    """The least rotations that point `bone` along each direction."""
    a, b = _unit(bone), _unit(direction)
    return Rotation.from_quat(np.column_stack([np.cross(a, b), 1 + b @ a]))


def _reach(parent, root, target, upper, lower, bend):
    """Local rotations of a limb's two joints that put its end at `target`, or nearest it."""
    a, b, along = np.linalg.norm(upper), np.linalg.norm(lower), _unit(target - root)
    span = np.minimum(np.linalg.norm(target - root, axis=1, keepdims=True), 0.999 * (a + b))
    ahead = (span**2 + a**2 - b**2) / (2 * span)
    aside = _unit(bend - (along @ bend)[:, None] * along)
    middle = ahead * along + np.sqrt(a**2 - ahead**2) * aside
    first = _swing(upper, parent.inv().apply(middle))
    return first, _swing(lower, (parent * first).inv().apply(span * along - middle))


def synthetic_capture(seed, *, fps=30, subject="sub1", object_name="box", text=None) -> Capture:
    """4 to 5 s: a person bends, takes a box in both hands, lifts it, sets it aside and stands."""
    random = np.random.default_rng(seed)
    seconds, stature, yaw = random.uniform((4, 0.95, -np.pi), (5, 1.05, np.pi))
    size, aside = random.uniform((0.3, 0.44, 0.22), (0.45, 0.54, 0.3)), random.uniform(-0.1, 0.1)
    lift, shift = random.uniform(0.45, 0.55), np.append(random.uniform(-1, 1, 2), 0)
    phase = np.arange(int(seconds * fps) + 1)[:, None] / (fps * seconds)
    frames, offsets = len(phase), stature * OFFSETS

    def ease(start, end):
        x = np.clip((phase - start) / (end - start), 0, 1)
        return x * x * (3 - 2 * x)

    # All is laid out in the rest pose's frame, and stood up in the world at the end.
    raised, holding = ease(0.27, 0.5) - ease(0.52, 0.74), ease(0.02, 0.25) - ease(0.76, 0.98)
    bent = holding - 0.8 * raised
    box = (0, size[1] / 2, 0.38) + raised * (0, lift, 0) + ease(0.35, 0.65) * (aside, 0, 0)
    pelvis = stature * ((0, 0.93, 0) + bent * (0, -0.36, -0.15))
    local = np.tile([0.0, 0.0, 0.0, 1.0], (frames, 24, 1))
    for joint, pitch in {0: 0.7, 3: 0.25, 6: 0.15, 12: -0.3}.items():
        local[:, joint] = Rotation.from_rotvec(bent * (pitch, 0, 0)).as_quat()
    joints, world = posed(pelvis, local, offsets)
    for side, sign in enumerate((1, -1)):
        hip, knee, ankle, collar, shoulder, elbow = np.array([1, 4, 7, 13, 16, 18]) + side
        foot, forward = stature * np.array([sign * 0.14, 0.07, 0]), np.array([sign * 0.5, 0, 1])
        thigh, shin = _reach(world[0], joints[:, hip], foot, *offsets[[knee, ankle]], forward)
        hanging = joints[:, shoulder] + stature * np.array([sign * 0.06, -0.6, 0.06])
        grip = box + np.array([sign * (size[0] / 2 + 0.02), size[1] / 2 - 0.05, 0])
        hand, back = hanging + holding * (grip - hanging), np.array([sign * 0.6, 0, -1])
        bones = offsets[elbow], offsets[elbow + 2] + offsets[elbow + 4]
        arm, forearm = _reach(world[collar], joints[:, shoulder], hand, *bones, back)
        flat = (world[0] * thigh * shin).inv()
        turns = {hip: thigh, knee: shin, ankle: flat, shoulder: arm, elbow: forearm}
        for joint, turn in turns.items():
            local[:, joint] = turn.as_quat()

    stand = Rotation.from_euler("z", yaw) * Z_UP
    local[:, 0] = (stand * world[0]).as_quat()
    mesh = trimesh.creation.box(size[[0, 2, 1]])
    motion = Motion(
        joints=posed(stand.apply(pelvis) + shift, local, offsets)[0].astype(np.float32),
        rotations=local.astype(np.float32),
        offsets=offsets.astype(np.float32),
        object_vertices=np.array(mesh.vertices, np.float32),
        object_faces=np.array(mesh.faces, np.int32),
        object_rotation=np.tile((stand * Z_UP.inv()).as_matrix(), (frames, 1, 1)).astype(
            np.float32
        ),
        object_position=(stand.apply(box) + shift).astype(np.float32),
        text=text or SENTENCES[seed % 2].replace("{}", object_name),
        fps=fps,
    )
    return Capture(f"{subject}_{object_name}_{seed:03d}", subject, object_name, motion)


def write_captures(folder, count) -> Path:
    """A folder of users' own captures. From 15 of them on, it has a test split."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for capture in map(synthetic_capture, range(count)):
        (folder / f"{capture.name}.npz").write_bytes(motion_bytes(capture.motion))
    return folder
