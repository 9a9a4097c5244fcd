import collections
import dataclasses

import pytest

from jaxgen import InputError
from jaxgen.physcene import check_scene, furnish, parse_plan
from tests.physcene.support import built
from tests.support import ROOM, thing

PLAN = parse_plan(ROOM)


def test_counts_are_met(model):
    counts = {"Beds": 1, "chair": 2, "dresser": 0, "floor lamp": None, "book": 0}
    for scene in furnish(PLAN, 12, model=model, counts=counts):
        have = collections.Counter(item.category for item in scene.objects)
        assert [have[name] for name in ("bed", "chair", "dresser", "book")] == [1, 2, 0, 0]
        assert have["floor_lamp"] and have["desk"] + have["dining_table"]
        assert scene.valid and check_scene(scene).valid


def test_kept_objects_stay_exactly_and_the_room_is_completed(model):
    keep = (
        built("bed/panel", 2.5, 2.6, -1.3, name="dresser_0"),
        built("wardrobe/doors", 0.33, 2.6, name="mine"),
        thing("book_0", 2.5, 2.2, 0.2, 0.15, height=0.03, bottom=0.55, on="dresser_0"),
    )
    scenes = furnish(PLAN, 12, model=model, keep=keep, counts={"bed": 1})
    for scene in scenes:
        by_id = {item.id: dataclasses.replace(item, piece=None) for item in scene.objects}
        assert len(by_id) == len(scene.objects) and scene.valid and check_scene(scene).valid
        assert all(by_id[item.id] == dataclasses.replace(item, piece=None) for item in keep)
        assert sum(item.category == "bed" for item in scene.objects) == 1
    assert sum(item.on_floor for scene in scenes for item in scene.objects) >= 4 * len(scenes)


def test_kept_objects_that_collide_stay_and_the_room_is_marked_invalid(model):
    keep = built("bed/panel", 1.1, 3), built("sofa/block", 2, 2.9)
    (scene,) = furnish(PLAN, model=model, keep=keep)
    assert scene.valid is False and set(keep) < set(scene.objects)


@pytest.mark.slow
def test_a_wide_robot_gets_room(model):
    usual, wide = (furnish(PLAN, 12, model=model, robot_width=width) for width in (0.3, 0.7))
    assert all(scene.robot_width == 0.7 and check_scene(scene).valid for scene in wide)
    assert not all(check_scene(dataclasses.replace(s, robot_width=0.7)).valid for s in usual)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"counts": {"sofaa": 1}}, "unknown category 'sofaa' .did you mean 'sofa'"),
        ({"counts": {"nightstand": 1}}, "did you mean 'side_table'"),
        ({"counts": {"couch": 0}}, "did you mean 'sofa'"),
        (
            {
                "counts": {"book": 0},
                "keep": [thing("bed_0", 2, 2), thing("book_0", 2, 2, bottom=0.8, on="bed_0")],
            },
            "book is forbidden",
        ),
        ({"counts": {"chair": 13}}, "over the limit of 12"),
        ({"counts": {"cup": 1}}, "small object"),
        ({"counts": {"bed": 0}, "keep": [thing("bed_0", 2, 2)]}, "1 bed are kept"),
        ({"keep": [thing("soffa_0", 2, 2)]}, "unknown category 'soffa'"),
        ({"robot_width": 30}, "width must be 0.1 to 1.0 m"),
    ],
)
def test_impossible_wishes_are_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        furnish(PLAN, model=model, **options)
