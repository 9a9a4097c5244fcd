"""`physcene sample --format npz`, and the workers."""

import json
import multiprocessing
import os
import signal

import numpy as np
import pytest

from jaxgen import InputError
from jaxgen.physcene import read_rooms, read_scene, write_scene
from jaxgen.physcene.export import folder
from tests.physcene.support import built
from tests.support import ROOM, ROOT, contents, moved_plan, scene_of

SAMPLE = "physcene sample plan.json --format npz --out"


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(folder, "ROOMS_A_SHARD", 4)


@pytest.mark.slow
def test_every_row_is_the_scene_that_json_has_whatever_the_workers(jaxgen, tmp_path):
    (tmp_path / "far.json").write_text(json.dumps(moved_plan(ROOM, 0.6, (431_000, 5_400_000))))
    command = "physcene sample plan.json far.json -n 3 --model procthor --format npz,json --out"
    jaxgen(command, "a", "--workers", 0)
    jaxgen(command, "b", "--workers", 2)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    shards = [read_rooms(path) for path in sorted(tmp_path.glob("a/*.npz"))]
    assert [rooms.path.name for rooms in shards] == ["rooms_00000.npz", "rooms_00001.npz"]
    assert [r.name(i) for r in shards for i in range(len(r))][3:] == [
        "far_0001",
        "plan_0002",
        "far_0002",
    ]
    for rooms in shards:
        file = np.load(rooms.path)
        for row in range(len(rooms)):
            scene, used = read_scene(f"a/{rooms.name(row)}.json"), file["category"][row] >= 0
            furniture = [item for item in scene.objects if item.on is None]
            assert rooms.scene(row) == scene and file["valid"][row]
            assert list(file["categories"][file["category"][row, used]]) == [
                o.category for o in furniture
            ]
            np.testing.assert_allclose(
                file["position"][row, used], [o.position for o in furniture], rtol=0, atol=1e-9
            )


@pytest.mark.slow
def test_clutter_reaches_shards_and_is_part_of_the_job(jaxgen):
    command = "physcene sample plan.json -n 3 --room kitchen --format npz,json --out a"
    assert "30.0 small objects" in jaxgen(command, "--clutter", 30)
    rooms = read_rooms("a/rooms_00000.npz")
    assert all(rooms.scene(row) == read_scene(f"a/{rooms.name(row)}.json") for row in range(3))
    jaxgen(command, "--resume", "--clutter", 31, code=2)
    for options, cause in (
        ("--clutter 51", "from 0 to 50"),
        ("--clutter 5 --no-small-objects", "turned off"),
        ("--clutter 5 --guidance none", "needs full guidance"),
    ):
        assert cause in jaxgen(f"physcene sample plan.json --out b {options}", code=2)


@pytest.mark.slow
def test_a_houses_rooms_and_kept_objects_are_rows_too(jaxgen, tmp_path):
    rooms = [ROOM, moved_plan(ROOM, 0, (0, 5)) | {"room": "kitchen"}]
    (tmp_path / "flat.json").write_text(json.dumps({"rooms": rooms}))
    assert "wrote 4 rooms" in jaxgen("physcene sample flat.json -n 2 --format npz --out flat")
    flat = read_rooms("flat/rooms_00000.npz")
    assert (flat["room"].tolist(), flat["index"].tolist()) == ([0, 1, 0, 1], [0, 0, 1, 1])
    assert flat.scene(3).room == "kitchen"

    wardrobe = built("wardrobe/doors", 0.33, 2.6, name="mine")
    write_scene("mine.json", scene_of(wardrobe))
    jaxgen("physcene sample --keep mine.json --format npz,json --out kept")
    kept = read_rooms("kept/rooms_00000.npz")
    assert list(kept["categories"][kept["category"][kept["kept"]]]) == ["wardrobe"]
    assert kept.scene(0) == read_scene("kept/mine_0000.json") and wardrobe in kept.scene(0).objects


@pytest.mark.slow
def test_resume_finishes_and_extends_shards_and_force_leaves_none_stale(jaxgen, tmp_path):
    jaxgen(SAMPLE, "whole", "-n", 11)
    jaxgen(SAMPLE, "rooms", "-n", 9)
    (tmp_path / "rooms/rooms_00000.npz").unlink()
    assert "rooms_00001.npz exists" in jaxgen(SAMPLE, "rooms", code=2)
    assert "another plan, seed" in jaxgen(SAMPLE, "rooms", "--resume", "--seed", 1, code=2)
    assert "kept 4 finished" in jaxgen(SAMPLE, "rooms", "-n", 11, "--resume")
    assert contents(tmp_path / "rooms") == contents(tmp_path / "whole")

    np.savez(tmp_path / "rooms/rooms_00007.npz", mine=1)
    jaxgen(SAMPLE, "rooms", "--force", "--seed", 1)
    assert sorted(contents(tmp_path / "rooms")) == ["rooms_00000.npz", "rooms_00007.npz"]
    assert "jaxgen did not write it" in jaxgen(SAMPLE, "rooms", "--force", "-n", 40, code=2)


def test_a_shard_that_lost_rows_or_bytes_is_not_taken_for_whole(jaxgen, tmp_path):
    jaxgen(SAMPLE, "rooms", "-n", 3)
    path = tmp_path / "rooms/rooms_00000.npz"
    rooms = read_rooms(path)
    assert "valid" in rooms and [scene.sampling.index for scene in rooms] == [0, 1, 2]
    assert "not rooms as arrays" in jaxgen("physcene check rooms", code=2)
    assert "ship are homes, procthor" in jaxgen(SAMPLE, "other", "--model", "procthro", code=2)
    np.savez(path, **{k: v[:2] if v.shape[:1] == (3,) else v for k, v in np.load(path).items()})
    assert "has 2 of its 3 rows" in jaxgen(SAMPLE, "rooms", "-n", 3, "--resume", code=2)
    path.write_bytes(path.read_bytes()[:5000])
    assert "damaged" in jaxgen(SAMPLE, "rooms", "-n", 3, "--resume", code=2)


@pytest.mark.slow
def test_a_worker_that_dies_ends_the_command_and_resume_finishes(jaxgen, tmp_path, monkeypatch):
    tasks = folder._Sorter.tasks

    def with_a_death(sorter, drawn):
        for task in tasks(sorter, drawn):
            yield task
            for worker in multiprocessing.active_children():
                os.kill(worker.pid, signal.SIGKILL)

    command = "physcene sample plan.json -n 6 --format json,npz --out"
    with monkeypatch.context() as patch:
        patch.setattr(folder._Sorter, "tasks", with_a_death)
        assert "a worker process died" in jaxgen(command, "rooms", "--workers", 1, code=75)
    jaxgen(command, "rooms", "--resume")
    jaxgen(command, "whole")
    assert contents(tmp_path / "rooms") == contents(tmp_path / "whole")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "jaxgen.motion/1"}, "room-arrays"),
        ({"yaw": np.zeros(3)}, "yaw has the shape"),
        ({"category": np.full((2, 12), 99)}, "category is outside"),
        ({"size": np.full((2, 12, 3), np.nan)}, "size holds NaN"),
        ({"plan": np.array([0, 5])}, "not in context"),
        ({"context": np.zeros(3, np.uint8)}, "context is not JSON"),
    ],
)
def test_a_damaged_shard_is_refused(tmp_path, change, message):
    with np.load(ROOT / "tests" / "formats" / "room-arrays-1.npz") as file:
        np.savez_compressed(tmp_path / "bad.npz", **(dict(file) | change))
    with pytest.raises(InputError, match=f"bad.npz: .*{message}"):
        read_rooms(tmp_path / "bad.npz")
