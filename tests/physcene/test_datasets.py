import dataclasses
import gzip
import math
import sys

import numpy as np
import pytest

from jaxgen import InputError
from jaxgen.physcene import check_scene
from jaxgen.physcene.datasets.procthor import read_houses
from jaxgen.physcene.datasets.remodel import remodel
from jaxgen.physcene.datasets.rooms import SPLITS, open_rooms, prepare, write_rooms
from jaxgen.physcene.datasets.statistics import measure_catalogue
from jaxgen.physcene.evaluation.metrics import score
from jaxgen.physcene.pipeline.scenes.arrangement import backs_to_wall
from tests.support import scene_of, thing, write_procthor


def test_procthors_axes_sizes_and_openings(tmp_path):
    ((scene,),) = read_houses(write_procthor(tmp_path, houses=1)).values()
    bed, stand = scene.objects
    assert (scene.room, bed.id, stand.id) == ("bedroom", "bed_0", "tv_stand_0")
    assert (*bed.position, *bed.size, bed.yaw) == pytest.approx(
        (3, 1.02, 0.4, 2, 1.4, 0.8, math.pi / 2)
    )
    assert (*stand.size, stand.yaw) == pytest.approx((0.5, 1.2, 0.6, 0))
    assert scene.plan.doors == (((3.8, 5), (2.9, 5), 0),)
    assert scene.plan.windows == (((2.5, 5), (1.5, 5), 1),)


def test_a_data_folder_returns_its_scenes_whole(tmp_path):
    bed = dataclasses.replace(thing("bed_0", 1, 3), shape_code=(0.5, -1.0))
    scenes = [
        scene_of(bed, holes=[[[2, 2], [3, 2], [3, 3]]]),
        scene_of(thing("box_0", 1, 1), doors=[]),
    ]
    rooms = write_rooms({"house": scenes}, tmp_path / "data", source="tests")
    (split,) = rooms.sizes
    assert set(rooms.scenes(split)) == set(scenes)
    assert "tensorflow" not in sys.modules


def test_rooms_and_categories_come_from_the_data(tiny_data):
    catalogue = measure_catalogue(open_rooms(tiny_data).scenes("train"), "tests")
    assert (catalogue.rooms, catalogue.names) == (("living_room", "bedroom"), ["bed", "tv_stand"])
    assert catalogue.wall_gap == 0.02
    assert (catalogue.categories[0].at_wall, catalogue.categories[0].most) == (1, (1, 1))


def test_remodelled_rooms_are_new_and_as_good(tiny_data):
    scenes = open_rooms(tiny_data).scenes("train") * 3
    changed = [remodel(np.random.default_rng(seed), scene) for seed, scene in enumerate(scenes)]
    assert all(check_scene(scene).valid and backs_to_wall(scene).all() for scene in changed)
    assert sum(scene not in scenes for scene in changed) > 0.8 * len(scenes)
    assert sum(abs(math.sin(2 * o.yaw)) > 0.1 for scene in changed for o in scene.objects) > 3
    assert max(len(scene.plan.doors) for scene in changed) > 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b'{"rooms": []}'), "line 1 is not a ProcTHOR house"),
        (gzip.compress(b"\n" * 1000)[:-12], "cut short"),
        (b"version https://git-lfs.github.com/spec/v1", "Not a gzipped file"),
    ],
    ids=["other JSON", "truncated", "a pointer"],
)
def test_damaged_houses_are_named_and_leave_no_output(tmp_path, content, message):
    (write_procthor(tmp_path / "source", houses=1) / "more.jsonl.gz").write_bytes(content)
    with pytest.raises(InputError, match=rf"more\.jsonl\.gz: .*{message}"):
        prepare(tmp_path / "source", tmp_path / "data")
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


@pytest.mark.slow
def test_real_houses_are_split_whole_and_read_as_clean(procthor_rooms):
    houses = [
        {r["house"] for r in procthor_rooms.builder.as_data_source(split)} for split in SPLITS
    ]
    assert sum(map(len, houses)) == len(set.union(*houses)) == 1850
    scores = score(procthor_rooms.scenes("validation"))
    assert max(scores["overlapping"], scores["outside"], scores["doors_blocked"]) < 0.01
    assert scores["back_to_wall"] > 0.97 and scores["chairs_at_table"] > 0.9
