import dataclasses

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from jaxgen.rog.body.skeleton import NAMES
from jaxgen.rog.export.bvh import write_bvh
from tests.rog.export.motions import UPRIGHT, motion_of, object_triangles, to_z_up


def written(folder, motion):
    """The file's header, and its table of channels."""
    write_bvh(folder / "clip.bvh", motion)
    header, timing = (folder / "clip.bvh").read_text().split("MOTION\n")
    frames, step, *rows = timing.splitlines()
    assert frames == f"Frames: {len(rows)}" and step == "Frame Time: 0.033333333"
    return header, np.loadtxt(rows, ndmin=2)


def posed(header, row):
    """Each joint's world matrix, by applying its channels from left to right."""
    numbers, stack, world, name = iter(row), [np.eye(4)], {}, None
    for keyword, *rest in map(str.split, header.splitlines()):
        if keyword in ("ROOT", "JOINT", "End"):
            name = rest[0] if keyword != "End" else f"{name} end"
        elif keyword == "OFFSET":
            stack.append(
                stack[-1] @ trimesh.transformations.translation_matrix(np.array(rest, float))
            )
            world[name] = stack[-1]
        elif keyword == "CHANNELS":
            assert int(rest[0]) == len(rest) - 1
            for channel in rest[1:]:
                axis, value = np.eye(3)["XYZ".index(channel[0])], next(numbers)
                if channel[1:] == "position":
                    stack[-1] @= trimesh.transformations.translation_matrix(value * axis)
                else:
                    stack[-1] @= trimesh.transformations.rotation_matrix(np.radians(value), axis)
        elif keyword == "}":
            stack.pop()
    assert next(numbers, None) is None and len(stack) == 1
    return world


@pytest.mark.parametrize(("seed", "frames"), [(0, 40), (1, 40), (2, 1)])
def test_the_posed_file_is_the_motion(tmp_path, seed, frames):
    motion = motion_of(seed, frames=frames, heading=seed)
    header, rows = written(tmp_path, motion)
    assert len(rows) == frames and header.count("ROOT") == 1 and header.count("End Site") == 6
    y_up = UPRIGHT.inv().apply(motion.object_vertices)
    for frame in range(0, frames, 3):
        world = posed(header, rows[frame])
        joints = np.array([world[name][:3, 3] for name in NAMES])
        np.testing.assert_allclose(to_z_up(joints), motion.joints[frame], atol=1e-5)
        thing = to_z_up(trimesh.transform_points(y_up, world["object"]))[motion.object_faces]
        np.testing.assert_allclose(thing, object_triangles(motion, frame), atol=1e-5)


def test_the_rest_pose_is_a_t_that_faces_z(tmp_path):
    header, rows = written(tmp_path, motion_of(speed=0))
    np.testing.assert_allclose(rows[0, 3:-6], 0, atol=1e-4)
    at = {name: matrix[:3, 3] for name, matrix in posed(header, rows[0]).items()}
    for name, axis in (("head", 1), ("left_hand", 0), ("left_foot", 2)):
        assert at[f"{name} end"][axis] > at[name][axis] + 0.05
    assert posed(header, 0 * rows[0])["left_foot"][1, 3] == pytest.approx(0.03, abs=1e-5)


@pytest.mark.parametrize("axis", "xyz")
def test_spinning_through_gimbal_lock_makes_no_angle_jump(tmp_path, axis):
    spin = Rotation.from_euler(axis, np.arange(0, 800, 10)[:, None], degrees=True)
    motion = motion_of(frames=80, speed=0)
    motion.rotations[:, 18] = spin.as_quat()
    _, rows = written(tmp_path, dataclasses.replace(motion, object_rotation=spin.as_matrix()))
    assert np.abs(np.diff(rows, axis=0)).max() == pytest.approx(10, abs=0.01)


def test_turning_about_each_axis_in_turn_makes_no_angle_jump(tmp_path):
    # No order of axes stays clear of the lock here.
    sweep = np.r_[2:120:4, 118:0:-4][:, None]
    turns = Rotation.from_rotvec(np.concatenate([sweep * axis for axis in np.eye(3)]), degrees=True)
    motion = motion_of(frames=len(turns), speed=0)
    motion.rotations[:, 18] = turns.as_quat()
    header, rows = written(tmp_path, motion)
    assert np.abs(np.diff(rows, axis=0)).max() < 4.01
    for frame in (29, 89, 149):
        elbow = posed(header, rows[frame])["left_elbow"][:3, :3]
        np.testing.assert_allclose(elbow, turns[frame].as_matrix(), atol=1e-5)
