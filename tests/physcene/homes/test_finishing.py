"""What the host adds to the default model's rooms, takes from them, and says of them."""

import collections
import dataclasses
import random

import pytest

from jaxgen import InputError, physcene
from jaxgen.physcene.furniture.names import DECORATION
from jaxgen.physcene.pipeline.dressing.decorating import decorated, without_faults
from jaxgen.physcene.pipeline.relations import Relation, known_relations, with_related
from jaxgen.physcene.pipeline.repair import drop_extras
from jaxgen.physcene.pipeline.retrieval import Retriever
from jaxgen.physcene.pipeline.scenes.scene import Sampling
from jaxgen.physcene.pipeline.shortfalls import MAIN, shortfalls
from tests.support import ROOM, scene_of, thing

NAMES = ["bed", "desk", "sofa", "tv_stand"]
FITTED = Retriever(fitted=True)


def bare(room, index):
    scene = physcene.teach(physcene.parse_plan(ROOM), 0, index, room=room).scene
    return FITTED.furnished(scene.holding(o for o in scene.objects if o.category not in DECORATION))


def added(scene, **counts):
    after = decorated(random.Random(0), scene, FITTED, counts)
    assert after.objects[: len(scene.objects)] == scene.objects
    assert physcene.check_scene(after).problems == ()
    return collections.Counter(item.category for item in after.objects[len(scene.objects) :])


@pytest.mark.parametrize(
    ("room", "usual"),
    [
        ("kitchen", {"range_hood", "wall_cabinet"}),
        ("bathroom", {"mirror", "rug"}),
        ("bedroom", {"rug"}),
    ],
)
def test_decoration_suits_the_room_and_is_in_the_way_of_nothing(room, usual):
    found = sum((added(bare(room, index)) for index in range(6)), collections.Counter())
    assert usual | {"ceiling_lamp"} <= {name for name in found if found[name] >= 3} <= {*DECORATION}


def test_decoration_can_be_counted_and_forbidden():
    found = added(bare("living_room", 0), picture=4, rug=0, mirror=None)
    assert (found["picture"], found["rug"], found["mirror"]) == (4, 0, 1)


def test_decoration_that_is_in_the_way_goes():
    scene = scene_of(thing("wardrobe_0", 2, 2, height=2))
    inside, clear = (thing(f"picture_{x}", x, 2, 0.03, bottom=1.2) for x in (2, 4))
    dressed = scene.holding([*scene.objects, inside, clear])
    assert without_faults(dressed, scene).objects == (*scene.objects, clear)


def dropped(*objects, **plan):
    scene = dataclasses.replace(scene_of(*objects, **plan), sampling=Sampling(0, "full", 6))
    after = drop_extras(scene)
    return after.sampling.dropped, physcene.check_scene(after).valid


def test_a_main_piece_outlasts_a_larger_extra_and_goes_only_from_too_small_a_room():
    toilet, dresser = thing("toilet_0", 3, 3, 0.7, 0.4), thing("dresser_0", 3, 3, 0.5, 1.5)
    assert dropped(toilet, dresser, room="bathroom") == (("dresser",), True)
    bed, stand = thing("bed_0", 0.6, 1, 2, 1), thing("nightstand_0", 1, 0.8, 0.3, 0.3, bottom=0.9)
    assert dropped(bed, stand) == ((), False)
    tiny = {"outline": [[0, 0], [1.6, 0], [1.6, 1.6], [0, 1.6]], "windows": []}
    assert dropped(bed, stand, **tiny) == (("bed", "nightstand"), True)


def test_chairs_go_with_their_table():
    table, chair = thing("desk_0", 3, 0.2), thing("chair_0", 2.2, 0.5, 0.5, 0.5)
    assert dropped(thing("bed_0", 3, 3, 2, 1), table, chair) == (("desk", "chair"), True)


def test_what_a_room_lacks_is_named_unless_it_was_forbidden():
    scene = scene_of(thing("desk_0", 1, 2), windows=[])
    near = [Relation("desk", "near", "window"), Relation("desk", "near", "door")]
    said = [one.what for one in shortfalls(scene, {"bed": 0, "rug": 2}, near, MAIN["bedroom"])]
    assert said == [
        "had no place for: wardrobe or dresser, 2 of rug",
        "had no window for 'desk near window'",
        "had no place that meets 'desk near door'",
    ]


@pytest.mark.parametrize(
    "text",
    ["desk near window", " A Desk  next to the WINDOWS. ", "desk_near_window",
     "window near desk", "desks-by-a-window,",
     "\ufeffdesk\u00a0close to window", "the desk is near to the window; desk near window"],
)  # fmt: skip
def test_a_relation_as_people_type_it(text):
    assert known_relations(text, NAMES) == (Relation("desk", "near", "window"),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("desk under bed", "unknown relation 'desk under bed'; write one like"),
        ("desk near", "unknown relation"),
        ("desk not near window", "unknown category 'desk not'"),
        ("desk near windoe", "did you mean 'window'"),
        ("couch facing TV stand", "did you mean 'sofa'"),
        ("window facing desk", "unknown category 'window'"),
        ("bed near rug", "rug is added after the furniture"),
        ("bed near door, bed far from door", "can't both hold"),
        ("bed near door," * 9, "8 relations at most"),
        ("bed near " + "door " * 10**5, "unknown relation"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_relation_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        known_relations([text], NAMES)


def test_a_piece_with_its_back_to_a_window_does_not_face_it_but_a_desk_does():
    for name, faces in (("dresser", False), ("desk", True)):
        scene = scene_of(thing(f"{name}_0", 4.75, 1.7, 0.48, yaw=3.1416))
        assert Relation(name, "facing", "window").holds(scene) == faces


def test_a_kept_category_is_not_hung_again_and_a_forbidden_sofa_needs_no_table():
    once = decorated(random.Random(1), bare("living_room", 0), FITTED, {})
    assert not {item.category for item in once.objects} & set(added(once))
    room = scene_of(thing("tv_stand_0", 1, 2), room="living_room")
    assert not list(shortfalls(room, {"sofa": 0}, (), MAIN["living_room"]))


def test_a_relation_asks_for_its_pieces():
    related = known_relations(["sofa facing TVStand"], NAMES)
    assert with_related({"sofa": 2}, related) == {"sofa": 2, "tv_stand": None}
    with pytest.raises(InputError, match="sofa is in a relation, but is forbidden"):
        with_related({"sofa": 0}, related)
