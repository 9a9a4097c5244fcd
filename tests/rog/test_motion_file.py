import dataclasses
import io
import zipfile

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jaxgen.errors import InputError
from jaxgen.rog.body.skeleton import PARENTS
from jaxgen.rog.pipeline import motion_file
from jaxgen.rog.pipeline.motion_file import motion_bytes, read_motion, write_motion
from tests.rog.datasets.support import assert_same_motion, posed, synthetic_capture

MOTION = synthetic_capture(0, text="Soulève la boîte.").motion
FRAMES = len(MOTION.joints)


def saved(folder, **changes):
    arrays = {key: value for key, value in (vars(MOTION) | changes).items() if value is not None}
    np.savez_compressed(folder / "clip.npz", **arrays)
    return folder / "clip.npz"


def test_the_file_holds_the_documented_arrays_and_reads_back_exactly(tmp_path):
    write_motion(tmp_path / "new" / "motion.npz", MOTION)
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["motion.npz"]
    with np.load(tmp_path / "new" / "motion.npz", allow_pickle=False) as file:
        assert {key: file[key].shape for key in file} == {
            "joints": (FRAMES, 24, 3),
            "rotations": (FRAMES, 24, 4),
            "offsets": (24, 3),
            "parents": (24,),
            "object_vertices": (8, 3),
            "object_faces": (12, 3),
            "object_rotation": (FRAMES, 3, 3),
            "object_position": (FRAMES, 3),
            "fps": (),
            "text": (),
            "format": (),
        }
        assert (file["format"], file["fps"], file["text"]) == ("jaxgen.motion/1", 30, MOTION.text)
        assert tuple(file["parents"]) == PARENTS
    back = read_motion(tmp_path / "new" / "motion.npz")
    np.testing.assert_equal(vars(back), vars(MOTION))
    assert motion_bytes(back) == (tmp_path / "new" / "motion.npz").read_bytes()


def test_writes_jax_arrays_and_float64_as_float32():
    import jax.numpy as jnp

    mixed = dataclasses.replace(
        MOTION,
        joints=jnp.asarray(MOTION.joints),
        offsets=MOTION.offsets.astype(float),
        object_faces=MOTION.object_faces.astype(np.int64),
    )
    assert motion_bytes(mixed) == motion_bytes(MOTION)


AXIS_ANGLES = Rotation.from_quat(MOTION.rotations.reshape(-1, 4)).as_rotvec().reshape(-1, 24, 3)


@pytest.mark.parametrize(
    "changes",
    [
        {"joints": MOTION.joints.astype(float), "object_faces": MOTION.object_faces.astype(float)},
        {"offsets": None},
        {"offsets": MOTION.offsets + np.eye(24, 1) * 0.3},
        {"rotations": MOTION.rotations[:, :22]},
        {"rotations": -1.005 * MOTION.rotations},
        {"rotations": AXIS_ANGLES},
        {"rotations": AXIS_ANGLES[:, :22], "offsets": None},
        {"text": MOTION.text.encode(), "fps": 29.97},
        {"text": [MOTION.text], "fps": [30.0]},
        {"parents": np.array(PARENTS).astype(np.uint32)},
        {"notes": {"an": "object that is never unpickled"}},
    ],
    ids="+".join,
)
def test_reads_the_ways_in_which_people_save_a_motion(tmp_path, changes):
    motion = read_motion(saved(tmp_path, **changes))
    assert_same_motion(motion, MOTION)
    assert (motion.joints.dtype, motion.object_faces.dtype) == (np.float32, np.int32)


def test_noisy_joints_become_those_that_the_rotations_give(tmp_path):
    noisy = MOTION.joints + np.random.default_rng(0).uniform(-0.002, 0.002, MOTION.joints.shape)
    motion = read_motion(saved(tmp_path, joints=noisy, offsets=None))
    rigid, _ = posed(motion.joints[:, 0], motion.rotations, motion.offsets)
    np.testing.assert_allclose(motion.joints, rigid, atol=1e-5)
    np.testing.assert_allclose(motion.joints, MOTION.joints, atol=0.005)


WORLD = np.stack(
    [turn.as_quat() for turn in posed(MOTION.joints[:, 0], MOTION.rotations, MOTION.offsets)[1]], 1
)
MISTAKES = {
    "rotations is missing, and joints alone": {"rotations": None},
    "fps is missing": {"fps": None},
    "is 'obj_position' meant": {"object_position": None, "obj_position": MOTION.object_position},
    r"joints must have the shape \(frames, 24, 3\)": {"joints": MOTION.joints[:, :22]},
    "joints needs 2 to": {"joints": MOTION.joints[:1]},
    "joints holds NaN": {"joints": MOTION.joints * np.nan},
    "joints must be an array of numbers": {"joints": "walk"},
    "in millimetres": {"joints": MOTION.joints * 1000},
    "in centimetres": {"joints": MOTION.joints * 100},
    "metres and SMPL's order": {"joints": MOTION.joints * 0},
    "parents must be SMPL's": {"parents": np.arange(24) - 1},
    "seems to be wxyz": {"rotations": np.roll(MOTION.rotations, 1, axis=-1)},
    "relative to the joint's parent": {"rotations": WORLD, "offsets": None},
    "offsets are in metres": {"offsets": MOTION.offsets * 100},
    "quaternions of length 1": {"rotations": MOTION.rotations * 0},
    "object_position must have the shape": {"object_position": MOTION.object_position[1:]},
    "no scale or mirroring": {"object_rotation": MOTION.object_rotation * 0.35},
    "object_rotation must hold rotation": {"object_rotation": -MOTION.object_rotation},
    "from 0 to 7, but runs from 1 to 8": {"object_faces": MOTION.object_faces + 1},
    "mesh is empty": {"object_faces": np.zeros((0, 3), int)},
    "text must be one string": {"text": ["one", "two"]},
    "text is not UTF-8": {"text": b"\xff"},
    "text holds Python objects": {"text": np.array("Lift it.", object)},
    "fps must be a whole number .* but is 0.0333": {"fps": 1 / 30},
    "upgrade it": {"format": "jaxgen.motion/2"},
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, cause):
    with pytest.raises(InputError, match=f"clip.npz: .*{cause}"):
        read_motion(saved(tmp_path, **MISTAKES[cause]))


def test_files_that_are_absent_cut_short_or_in_the_way(tmp_path):
    with pytest.raises(InputError, match=r"clip\.npz: No such file"):
        read_motion(tmp_path / "clip.npz")
    (tmp_path / "clip.npz").write_bytes(motion_bytes(MOTION)[:5000])
    with pytest.raises(InputError, match=r"clip\.npz: not an \.npz file"):
        read_motion(tmp_path / "clip.npz")
    with pytest.raises(InputError, match=r"inside\.npz: "):
        write_motion(tmp_path / "clip.npz" / "inside.npz", MOTION)


def test_refuses_a_small_file_that_expands_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr(motion_file, "MAX_BYTES", 2**20)
    path = saved(tmp_path, object_vertices=np.zeros((100_000, 3)))
    assert path.stat().st_size < 2**17
    with pytest.raises(InputError, match="over the limit of 1 MiB"):
        read_motion(path)


def test_refuses_a_header_that_claims_more_than_the_file_holds(tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (2**40, 24, 3)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "clip.npz", "w") as archive:
        archive.writestr("joints.npy", header.getvalue())
    with pytest.raises(InputError, match="joints is damaged"):
        read_motion(tmp_path / "clip.npz")
