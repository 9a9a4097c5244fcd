import dataclasses

import numpy as np
import pytest

from jaxgen.errors import InputError
from jaxgen.rog.datasets import clips
from jaxgen.rog.datasets.clips import open_clips, prepare, split_captures, write_clips
from jaxgen.rog.datasets.readers import poses
from tests.rog.datasets import layouts
from tests.rog.datasets.support import (
    assert_same_motion,
    posed,
    real_motion_data,
    synthetic_capture,
    write_captures,
)
from tests.support import run_python

BOX = synthetic_capture(0)


def labelled(number, text, *, subject="sub1", thing="box"):
    motion = dataclasses.replace(BOX.motion, text=text)
    return dataclasses.replace(
        BOX, name=f"clip{number:02d}", subject=subject, object_name=thing, motion=motion
    )


def test_clips_read_back_exactly_in_order_and_share_their_mesh(tmp_path):
    captures = [labelled(n, "Lève la boîte.") for n in range(9)] + [synthetic_capture(1)]
    write_clips(captures[::-1], tmp_path / "data", source="a test")
    data = open_clips(tmp_path / "data")
    assert (data.source, data.sizes) == ("a test", {"train": 9, "test": 1})
    train, (test,) = data.captures("train"), data.captures("test")
    for found, expected in zip([*train[:7], test, *train[7:]], captures, strict=True):
        assert vars(found) | {"motion": 0} == vars(expected) | {"motion": 0}
        np.testing.assert_equal(vars(found.motion), vars(expected.motion))
    assert train[0].motion.object_vertices is test.motion.object_vertices
    assert train[0].motion.object_faces is train[1].motion.object_faces
    stored = b"".join(path.read_bytes() for path in data.folder.iterdir())
    assert stored.count(BOX.motion.object_vertices.tobytes()) == 1


def test_every_eighth_clip_of_an_action_is_held_out_whatever_its_object():
    things = ("box", "floor_lamp")
    lifts = [
        labelled(n, f"Lift the {things[n % 2].replace('_', ' ')}.", thing=things[n % 2])
        for n in range(17)
    ]
    rare = [labelled(n, "Kick the box.") for n in range(20, 27)]
    splits = split_captures(rare + lifts)
    assert [capture.name for capture in splits["test"]] == ["clip07", "clip15"]
    assert len(splits["train"]) == 22


def test_omomo_s_test_subjects_are_the_test_split():
    subjects = ["sub1"] * 9 + ["sub16", "sub17", "sub160"]
    splits = split_captures([labelled(n, "Lift.", subject=s) for n, s in enumerate(subjects)])
    assert [capture.subject for capture in splits["test"]] == ["sub16", "sub17"]


@pytest.mark.parametrize("fps", [24, 50, 120])
def test_resampling_matches_a_capture_made_at_30_frames_a_second(fps):
    motion = synthetic_capture(0, fps=fps).motion
    signs = np.random.default_rng(0).choice([-1, 1], (len(motion.joints), 24, 1))
    found = poses.resampled(dataclasses.replace(motion, rotations=motion.rotations * signs), 30)
    frames = len(found.joints)
    assert found.fps == 30 and len(BOX.motion.joints) - frames in (0, 1)
    errors = np.abs(found.joints - BOX.motion.joints[:frames])
    assert errors.mean() < 5e-4 and errors.max() < 0.02  # Worst where an elbow snaps straight.
    np.testing.assert_allclose(
        found.object_position, BOX.motion.object_position[:frames], atol=0.01
    )
    np.testing.assert_allclose(
        found.object_rotation, BOX.motion.object_rotation[:frames], atol=1e-5
    )
    rigid, _ = posed(found.joints[:, 0], found.rotations, found.offsets)
    np.testing.assert_allclose(found.joints, rigid, atol=1e-5)


def test_a_data_set_is_at_30_frames_a_second(tmp_path):
    data = write_clips([synthetic_capture(0, fps=60)], tmp_path / "data", source="a test")
    assert_same_motion(data.captures("train")[0].motion, BOX.motion)


WRITERS = {
    "intermimic": layouts.write_intermimic,
    "omomo": layouts.write_omomo,
    "chois": layouts.write_chois,
    "npz": lambda folder, captures: write_captures(folder, 1),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_tells_the_kind_from_the_files(tmp_path, kind):
    WRITERS[kind](tmp_path / "source" / "deep", [BOX])
    notices = []
    data = prepare(tmp_path / "source", tmp_path / "data", notify=notices.append)
    assert data.source == clips.READERS[kind].SOURCE
    assert_same_motion(data.captures("train")[0].motion, BOX.motion, metres=3e-4)
    assert len(notices) == 1 and notices[0].startswith("no test split")
    with pytest.raises(InputError, match="no test split; it has train"):
        data.captures("test")


def test_several_kinds_in_one_folder(tmp_path):
    source, out, notices = tmp_path / "source", tmp_path / "data", []
    for kind in ("intermimic", "omomo", "chois"):
        WRITERS[kind](source, [BOX])
    assert prepare(source, out, notify=notices.append).source == "OMOMO"
    assert "--from intermimic" in notices[0] and "--from chois" in notices[1]
    write_captures(source, 1)
    with pytest.raises(InputError, match=r"several data sets; .* --from npz"):
        prepare(source, out, force=True)
    assert prepare(source, out, kind="NPZ", force=True, notify=print).source == "own captures"


def test_mistakes_leave_nothing_behind(tmp_path):
    source, out = tmp_path / "source", tmp_path / "data"
    with pytest.raises(InputError, match="source: no such folder"):
        prepare(source, out)
    source.mkdir()
    with pytest.raises(InputError, match=r"found no clips .* --from"):
        prepare(source, out)
    with pytest.raises(InputError, match="unknown data set 'grab'"):
        prepare(source, out, kind="grab")
    (write_captures(source, 2) / "z.npz").write_text("cut short")
    with pytest.raises(InputError, match=r"z\.npz: not an \.npz"):
        prepare(source, out)
    with pytest.raises(InputError, match="no clips to write"):
        write_clips([], out, source="nothing")
    assert list(tmp_path.iterdir()) == [source]


def test_an_existing_or_damaged_data_set(tmp_path):
    data = write_clips([BOX], tmp_path / "data", source="a test")
    with pytest.raises(InputError, match="--force"):
        prepare(write_captures(tmp_path / "source", 1), data.folder)
    (data.folder / clips.MESHES).write_bytes(b"cut")
    with pytest.raises(InputError, match="data set is damaged"):
        open_clips(data.folder).captures("train")


@pytest.mark.slow
def test_the_real_data_needs_neither_pytorch_nor_joblib(tmp_path):
    script = (
        "import sys;"
        "from jaxgen.rog.datasets.clips import prepare;"
        "print(sorted(prepare(*sys.argv[1:], notify=print).sizes.items()));"
        "print({'torch', 'joblib'} & set(sys.modules))"
    )
    lines = run_python("-c", script, real_motion_data(), tmp_path / "data").splitlines()
    assert "sub10_largebox_000.pkl; --from omomo" in lines[0]
    assert "monitor, smallbox, suitcase" in lines[1]
    assert lines[2:] == ["[('test', 5), ('train', 60)]", "set()"]
