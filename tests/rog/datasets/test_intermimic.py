import csv
import json
import zipfile

import numpy as np
import pytest
import trimesh

from jaxgen.errors import InputError
from jaxgen.rog.datasets.readers import intermimic
from tests.rog.datasets import layouts
from tests.rog.datasets.support import (
    assert_same_motion,
    posed,
    real_motion_data,
    synthetic_capture,
)
from tests.support import missing

CAPTURE = synthetic_capture(0)
TABLE = layouts.intermimic_table(CAPTURE.motion)
CLIP = "InterAct/OMOMO/sub1_box_000.pt"


@pytest.fixture
def repository(tmp_path):
    return layouts.write_intermimic(tmp_path, [CAPTURE])


@pytest.mark.parametrize("old", [False, True])
def test_reads_the_repository_with_either_finger_layout(tmp_path, old):
    (capture,) = intermimic.read_captures(layouts.write_intermimic(tmp_path, [CAPTURE], old=old))
    assert (capture.name, capture.subject, capture.object_name) == ("sub1_box_000", "sub1", "box")
    assert_same_motion(capture.motion, CAPTURE.motion)


def test_reads_what_pytorch_saves(repository):
    try:
        import torch
    except ImportError:
        missing("needs PyTorch")
    torch.save(torch.from_numpy(TABLE), repository / CLIP)
    assert_same_motion(intermimic.read_captures(repository)[0].motion, CAPTURE.motion)
    torch.save(torch.from_numpy(TABLE).double(), repository / CLIP)
    with pytest.raises(InputError, match=r"sub1_box_000\.pt: .*float32"):
        intermimic.read_captures(repository)


def test_takes_the_newer_of_two_copies_and_loose_sentences(repository):
    layouts.write_tensor(repository / "InterAct/OMOMO_new/sub1_box_000.pt", TABLE[:50])
    (repository / "omomo_text_anno.zip").unlink()
    layouts.write_sentences(repository, [CAPTURE])
    (capture,) = intermimic.read_captures(repository)
    assert (len(capture.motion.joints), capture.motion.text) == (50, CAPTURE.motion.text)


def test_says_what_it_skips_and_where_it_uses_a_hull(tmp_path):
    things = ("box", "box", "monitor", "tripod")
    captures = [synthetic_capture(seed, object_name=name) for seed, name in enumerate(things)]
    layouts.write_intermimic(tmp_path, captures)
    layouts.write_sentences(tmp_path, captures[1:], zipped=True)
    next(tmp_path.rglob("tripod.obj")).unlink()
    monitor, corners = next(tmp_path.rglob("monitor.obj")), captures[2].motion.object_vertices
    monitor.unlink()
    np.save(monitor.with_name("sample_points.npy"), np.vstack([corners, corners / 2]))
    notices = []
    found = intermimic.read_captures(tmp_path, notify=notices.append)
    assert [capture.name for capture in found] == ["sub1_box_001", "sub1_monitor_002"]
    hull = trimesh.Trimesh(found[1].motion.object_vertices, found[1].motion.object_faces)
    assert hull.volume == pytest.approx(np.ptp(corners, axis=0).prod(), rel=1e-4)
    for notice, part in zip(notices, ("box_000", "tripod_003", "convex hull"), strict=True):
        assert part in notice


def scrambled(folder):
    layouts.write_tensor(folder / CLIP, np.random.default_rng(0).normal(size=(9, 591)).astype("f4"))


DAMAGE = {
    "found no InterMimic clips": lambda folder: (folder / CLIP).unlink(),
    "found no sentences": lambda folder: (folder / "omomo_text_anno.zip").unlink(),
    "found no <object>.obj": lambda folder: next(folder.rglob("box.obj")).unlink(),
    "box.obj: it holds no triangles": lambda folder: next(folder.rglob("box.obj")).write_text("#"),
    "zip: the zip is damaged": lambda folder: (folder / "omomo_text_anno.zip").write_text("x"),
    "json: expected the JSON": lambda folder: (folder / "sub1_box_000.json").write_text("[]"),
    "pt: .* Git LFS pointer": lambda folder: (folder / CLIP).write_text("version https"),
    "pt: .* size doesn't fit": lambda folder: layouts.write_tensor(folder / CLIP, TABLE[:, :337]),
    "pt: it holds NaN": lambda folder: layouts.write_tensor(folder / CLIP, TABLE * np.nan),
    "pt: the rotations don't give the joints": scrambled,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_mistake_is_named(repository, cause):
    DAMAGE[cause](repository)
    with pytest.raises(InputError, match=cause):
        intermimic.read_captures(repository)


@pytest.mark.slow
def test_the_real_clips():
    folder = real_motion_data() / "omomo_intermimic"
    captures = intermimic.read_captures(real_motion_data(), notify=lambda notice: None)
    index = {
        row["name"]: row for row in csv.DictReader((folder / "index.csv").read_text().splitlines())
    }
    slots = json.loads((folder / "skeleton.json").read_text())
    assert [capture.name for capture in captures] == sorted(index) and len(index) == 65
    for capture in captures:
        motion, row = capture.motion, index[capture.name]
        with zipfile.ZipFile(folder / "sequences" / f"{capture.name}.pt") as archive:
            content = archive.read(next(n for n in archive.namelist() if n.endswith("/data/0")))
        captured = np.frombuffer(content, "<f4").reshape(-1, 591)[:, 162:318].reshape(-1, 52, 3)
        joints, _ = posed(motion.joints[:, 0], motion.rotations, motion.offsets)
        np.testing.assert_allclose(joints, motion.joints, atol=1e-5)
        np.testing.assert_allclose(
            joints, captured[:, slots[f"smpl24_from_{row['finger_layout']}"]], atol=1e-3
        )
        assert motion.text == row["text"].strip()
        assert (motion.rotations[:, 22:] == (0, 0, 0, 1)).all()
        # The T-pose: knees below the hips, and hands out to the left and right.
        assert (motion.offsets[[4, 5], 1] < -0.3).all()
        assert motion.offsets[22, 0] > 0.09 and motion.offsets[23, 0] < -0.09
        # The object rests on the floor at one end at least: one clip starts in mid-lift.
        ends = [0, -1]
        heights = motion.object_rotation[ends, 2] @ motion.object_vertices.T
        assert abs(heights.min(axis=1) + motion.object_position[ends, 2]).min() < 0.05
