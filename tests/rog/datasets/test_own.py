import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jaxgen.errors import InputError
from jaxgen.rog.datasets.readers import own
from tests.rog.datasets.support import (
    Z_UP,
    assert_same_motion,
    posed,
    synthetic_capture,
    world_vertices,
    write_captures,
)

MOTION = synthetic_capture(1).motion


def save(path, **changes):
    path.parent.mkdir(exist_ok=True)
    np.savez(path, **vars(MOTION) | changes)


@pytest.mark.parametrize("seed", range(8))
def test_the_generated_person_lifts_the_box_with_both_hands(seed):
    motion = synthetic_capture(seed).motion
    assert 4 <= (len(motion.joints) - 0.5) / 30 <= 5.02
    np.testing.assert_allclose(
        posed(motion.joints[:, 0], motion.rotations, motion.offsets)[0], motion.joints, atol=1e-5
    )
    heights = world_vertices(motion)[..., 2].min(axis=1)
    assert heights.max() > 0.4 and abs(heights[[0, -1]]).max() < 1e-5
    grips = (motion.joints[:, 22:] - motion.object_position[:, None])[heights > 1e-4]
    assert np.ptp(grips, axis=0).max() < 0.005
    assert np.ptp(motion.joints[:, 10:12], axis=0).max() < 1e-4


def test_reads_a_folder_of_captures(tmp_path):
    captures = own.read_captures(write_captures(tmp_path, 3))
    assert [(c.subject, c.object_name) for c in captures] == [("unknown", "object")] * 3
    assert_same_motion(captures[1].motion, MOTION)


def test_names_labels_shared_meshes_and_other_files(tmp_path):
    save(tmp_path / "monday" / "take.npz", subject="Ada", object_name=b"tool box")
    save(tmp_path / "tuesday" / "take.npz", subject=7)
    np.savez(tmp_path / "body.npz", joints=np.zeros((55, 3)))
    (tmp_path / "._take.npz").write_bytes(b"macOS")
    (tmp_path / "monday" / "loop").symlink_to(tmp_path)
    notices = []
    first, second = own.read_captures(tmp_path, notify=notices.append)
    assert (first.name, first.subject, first.object_name) == ("monday/take", "Ada", "tool box")
    assert (second.name, second.subject) == ("tuesday/take", "7")
    assert first.motion.object_vertices is second.motion.object_vertices
    assert len(notices) == 1 and "body.npz" in notices[0]
    assert [c.name for c in own.read_captures(tmp_path / "monday" / "take.npz")] == ["take"]


def y_up():
    down, rotations = Z_UP.inv(), MOTION.rotations.copy()
    rotations[:, 0] = (down * Rotation.from_quat(rotations[:, 0])).as_quat()
    return {"joints": MOTION.joints @ down.as_matrix().T, "rotations": rotations}


def z_up_rest_pose():
    turns = Z_UP * Rotation.from_quat(MOTION.rotations.reshape(-1, 4)) * Z_UP.inv()
    rotations = turns.as_quat().reshape(-1, 24, 4)
    rotations[:, 0] = (Rotation.from_quat(MOTION.rotations[:, 0]) * Z_UP.inv()).as_quat()
    return {"rotations": rotations, "offsets": Z_UP.apply(MOTION.offsets)}


MISTAKES = {
    "stand along y, and z must be up": y_up(),
    "relative to SMPL's T-pose": z_up_rest_pose(),
    "floor must be at z = 0": {"joints": MOTION.joints - np.array([0, 0, 0.9])},
    "object_vertices must be in metres": {"object_vertices": MOTION.object_vertices * 1000},
    "object_position must be in metres": {"object_position": MOTION.object_position * 1000},
    "text is empty": {"text": " "},
    "subject must be one string": {"subject": ["Ada", "Bo"]},
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_another_convention_is_named(tmp_path, cause):
    save(tmp_path / "take.npz", **MISTAKES[cause])
    with pytest.raises(InputError, match=f"take.npz: .*{cause}"):
        own.read_captures(tmp_path)


def test_a_lone_file_of_another_kind_is_told_what_it_lacks(tmp_path):
    np.savez(tmp_path / "take.npz", joints=MOTION.joints)
    with pytest.raises(InputError, match=r"take\.npz: rotations is missing"):
        own.read_captures(tmp_path)
