import dataclasses
import functools
import pickle

import numpy as np
import pytest

from jaxgen.errors import InputError
from jaxgen.io.pickles import read_pickle
from jaxgen.rog.datasets.readers import chois, omomo
from jaxgen.rog.datasets.readers.scans import read_scan
from tests.rog.datasets import layouts
from tests.rog.datasets.support import (
    assert_same_motion,
    posed,
    real_motion_data,
    synthetic_capture,
    world_vertices,
)

BOX, TRIPOD = synthetic_capture(0), synthetic_capture(1, subject="sub16", object_name="tripod")
SEQUENCES = "train_diffusion_manip_seq_joints24.p"
WINDOWS = "cano_train_diffusion_manip_window_120_joints24.p"

each_layout = pytest.mark.parametrize(
    ("reader", "write"),
    [
        (omomo, layouts.write_omomo),
        (omomo, functools.partial(layouts.write_omomo, windows=True)),
        (chois, layouts.write_chois),
    ],
    ids=["sequences", "windows", "chois"],
)


@each_layout
def test_gives_back_the_whole_clips(tmp_path, reader, write):
    again = dataclasses.replace(BOX, name="sub1_box_001")
    found = reader.read_captures(write(tmp_path, [BOX, again, TRIPOD]))
    for capture, expected in zip(found, [TRIPOD, BOX, again], strict=True):
        assert vars(capture) | {"motion": 0} == vars(expected) | {"motion": 0}
        assert_same_motion(capture.motion, expected.motion, metres=3e-4)
    assert found[1].motion.object_vertices is found[2].motion.object_vertices


@each_layout
def test_counts_what_it_skips(tmp_path, reader, write):
    mops = [synthetic_capture(seed, object_name="mop") for seed in (2, 3)]
    write(tmp_path, [BOX, TRIPOD, *mops])
    next(tmp_path.rglob(f"{TRIPOD.name}.json")).unlink()
    notices = []
    assert [c.name for c in reader.read_captures(tmp_path, notify=notices.append)] == [BOX.name]
    assert notices == [
        "skipped 2 clips whose object has two moving parts, such as sub1_mop_002",
        "skipped 1 clip with no sentence, such as sub16_tripod_001",
    ]


@each_layout
def test_names_the_file_that_is_missing(tmp_path, reader, write):
    with pytest.raises(InputError, match=r"found no .* \(such as \w+\.p\)"):
        reader.read_captures(tmp_path)
    write(tmp_path, [BOX])
    next(tmp_path.glob("*/box*")).unlink()
    with pytest.raises(InputError, match=r"found no .*box(_cleaned_simplified\.obj|\.ply)"):
        reader.read_captures(tmp_path)


def test_windows_are_read_only_for_a_split_that_lacks_sequences(tmp_path):
    layouts.write_omomo(tmp_path, [BOX, TRIPOD])
    layouts.write_records(tmp_path / SEQUENCES, [layouts.sequence_record(BOX)])
    for unread in ("train_diffusion_manip", "min_max_mean_std_data"):
        (tmp_path / f"{unread}_window_120_cano_joints24.p").write_text("never opened")
    windows = layouts.window_records(TRIPOD, chois=False)
    layouts.write_records(
        tmp_path / "test_diffusion_manip_window_120_processed_joints24.p", windows
    )
    assert [c.name for c in omomo.read_captures(tmp_path)] == [TRIPOD.name, BOX.name]


def test_a_clip_at_another_scale_gets_its_own_mesh(tmp_path):
    layouts.write_omomo(tmp_path, [BOX, dataclasses.replace(BOX, name="sub2_box_000")])
    record = layouts.sequence_record(BOX)
    larger = record | {"seq_name": "sub2_box_000", "obj_scale": record["obj_scale"] * 1.05}
    layouts.write_records(tmp_path / SEQUENCES, [record, larger])
    small, large = (capture.motion.object_vertices for capture in omomo.read_captures(tmp_path))
    np.testing.assert_allclose(large, 1.05 * small, atol=1e-5)


def test_windows_that_have_a_gap_or_disagree_stay_apart(tmp_path):
    layouts.write_chois(tmp_path, [BOX])
    first, _, third, fourth, *_ = layouts.window_records(BOX, chois=True, length=40)
    fourth["window_obj_com_pos"] += 0.5
    layouts.write_records(tmp_path / WINDOWS, [third, fourth, first])
    found = {capture.name: len(capture.motion.joints) for capture in chois.read_captures(tmp_path)}
    assert found == {BOX.name: 40, f"{BOX.name}@60": 40, f"{BOX.name}@90": 40}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"trans": np.full((9, 3), np.nan)}, "trans holds NaN"),
        ({"rest_offsets": np.zeros((22, 3))}, r"rest_offsets must have the shape \(24, 3\)"),
        ({"obj_scale": None}, "obj_scale must be an array of numbers"),
    ],
)
def test_a_faulty_clip_is_skipped_unless_there_is_no_other(tmp_path, changes, cause):
    layouts.write_omomo(tmp_path, [BOX, TRIPOD])
    faulty = layouts.sequence_record(BOX) | changes
    layouts.write_records(tmp_path / SEQUENCES, [faulty, layouts.sequence_record(TRIPOD)])
    with pytest.warns(UserWarning, match=f"skipped 1 clip .*{BOX.name}: {cause}"):
        assert len(omomo.read_captures(tmp_path)) == 1
    layouts.write_records(tmp_path / SEQUENCES, [faulty])
    with pytest.raises(InputError, match=f"{SEQUENCES}: {BOX.name}: {cause}"):
        omomo.read_captures(tmp_path)


@pytest.mark.parametrize("content", [{}, 3, {"mean": np.zeros(3)}, [{"seq_name": "walk"}]])
def test_a_pickle_of_something_else(tmp_path, content):
    (layouts.write_omomo(tmp_path, [BOX]) / SEQUENCES).write_bytes(pickle.dumps(content))
    with pytest.raises(InputError, match=f"{SEQUENCES}: expected records"):
        omomo.read_captures(tmp_path)


def test_the_real_window():
    (capture,) = omomo.read_captures(real_motion_data())
    motion, folder = capture.motion, real_motion_data() / "omomo_window"
    record = read_pickle(folder / "sub10_largebox_000.pkl")
    assert motion.text == "Push the largebox, and set it back down."
    joints, _ = posed(motion.joints[:, 0], motion.rotations, motion.offsets)
    np.testing.assert_allclose(joints.reshape(120, 72), record["motion"][:, :72], atol=1e-4)
    assert (motion.offsets[[4, 5], 1] < -0.3).all() and motion.offsets[22, 0] > 0.09
    scan, _ = read_scan(folder / "largebox_cleaned_simplified.obj")
    turned = np.einsum("t,tab,vb->tva", record["obj_scale"], record["obj_rot_mat"], scan)
    box = world_vertices(motion)
    np.testing.assert_allclose(box, turned + record["obj_trans"][:, None], atol=2e-3)
    assert abs(box[0, :, 2].min()) < 0.03
    assert np.linalg.norm(box[60] - motion.joints[60, 22:, None], axis=-1).min() < 0.05
