"""Sets of one design, palettes and clutter, in rooms as the sampler finishes them."""

import collections
import dataclasses
import itertools
import math
import pickle

import numpy as np
import pytest

from jaxgen import InputError, physcene
from jaxgen.physcene.furniture.designs import kit
from jaxgen.physcene.furniture.kitchens import BASE_UNITS
from jaxgen.physcene.furniture.library import BUILT_IN
from jaxgen.physcene.furniture.palettes import SCHEMES, WOODS
from jaxgen.physcene.pipeline.control import Wishes
from jaxgen.physcene.pipeline.dressing.clutter import usual_clutter
from jaxgen.physcene.pipeline.finishing import Finisher, Rows, Site
from jaxgen.physcene.pipeline.retrieval import Retriever
from jaxgen.physcene.pipeline.scenes.scene import box_arrays
from tests.physcene.support import built, fitted_kitchen, studio
from tests.support import rectangle, scene_of

DINING = (
    built("dining_table/farmhouse", 3, 2),
    built("chair/ladder", 2.4, 1.7),
    built("chair/padded", 2.4, 2.3),
    built("chair/padded", 3.6, 2, math.pi),
)


def finished(scene, *, index=0, keep=(), counts=None, **options):
    """As if the device had drawn these pieces, after those to `keep`."""
    objects = (*keep, *Retriever().furnished(scene).objects)
    position, size, _ = box_arrays(objects)
    slots = np.arange(len(objects))
    row = Rows(
        slots, position, size, np.array([o.yaw for o in objects]), np.zeros((len(slots), 0)), slots,
        slots < len(keep), 0.0 * slots, True, 1, 0, index,
    )  # fmt: skip
    names = [o.category for o in objects], [o.piece.name for o in objects]
    finisher = Finisher(BUILT_IN, *names, 0, "full", 4, "", True, **{"clutter": 0} | options)
    site = Site(scene.holding(()), 0, Wishes(counts or {}, keep), tuple(o.id for o in keep))
    return finisher.scene(site, row)


def designs(scene, category):
    return [item.piece.plain.name for item in scene.objects if item.category == category]


def colours(item):
    return {shape.finish.colour for link in item.built.links for shape in link.shapes}


def test_the_chairs_of_each_table_take_their_commonest_design():
    desk = built("desk/writing", 0.35, 3), built("chair/spindle", 0.8, 3, math.pi)
    scene = finished(scene_of(*DINING, *desk))
    assert scene.valid and designs(scene, "chair") == ["chair/padded"] * 3 + ["chair/spindle"]
    assert designs(scene_of(*DINING), "chair")[0] == "chair/ladder"


def test_a_set_takes_no_design_that_would_jam():
    stands = built("nightstand/chest", 0.22, 1.5), built("nightstand/open", 0.22, 3)
    assert designs(finished(scene_of(*stands)), "nightstand") == ["nightstand/chest"] * 2
    scene = finished(scene_of(*stands, built("box/taped", 0.65, 3)))
    assert designs(scene, "nightstand") == ["nightstand/open"] * 2
    assert len(scene.objects) == 3 and physcene.check_scene(scene).valid


def test_a_kept_piece_stays_and_lends_its_design_and_palette():
    mine = built("chair/spindle@cherry-coast", 3, 0.9, math.pi / 2, name="mine")
    scene = finished(scene_of(*DINING), keep=(mine,))
    assert mine in scene.objects
    assert {o.piece.name for o in scene.objects[2:]} == {"chair/spindle@cherry-coast"}


def test_a_run_is_levelled_and_only_its_covered_unit_is_blind():
    scene = Retriever().furnished(fitted_kitchen())
    corner, stove, *others = scene.objects
    doors, blind = map(BUILT_IN.named, ("counter_top/cupboard", "counter_top/blind"))
    drawn = [
        dataclasses.replace(corner, piece=doors),
        dataclasses.replace(stove, position=(1.5, 3.7, 0.44), size=(0.6, 0.6, 0.88)),
        *(dataclasses.replace(o, piece=blind) if o.id == "counter_top_3" else o for o in others),
    ]
    units = {o.id: o for o in finished(scene.holding(drawn)).objects if o.category in BASE_UNITS}
    assert [name for name, item in units.items() if item.piece.blind] == ["counter_top_0"]
    assert units.pop("counter_top_3").size[2] == 0.9  # The island touches no other unit.
    assert len(units) == 6 and {(o.size[2], o.position[2]) for o in units.values()} == {
        (0.88, 0.44)
    }


def test_a_room_has_one_wood_which_varies_and_survives_its_file(tmp_path):
    scenes = [
        finished(scene_of(*DINING, built("sofa/block", 0.5, 2.8)), index=i) for i in range(12)
    ]
    woods = {*WOODS.values(), kit.BIRCH.colour}
    used = [set().union(*map(colours, scene.objects)) for scene in scenes]
    assert all(len(each & woods) == 1 for each in used)
    assert len(set().union(*used) & woods) >= 3
    assert len(set().union(*used) & {scheme.cloth for scheme in SCHEMES.values()}) >= 4
    physcene.write_scene(tmp_path / "a.json", scenes[0])
    assert (
        physcene.read_scene(tmp_path / "a.json")
        == scenes[0]
        == pickle.loads(pickle.dumps(scenes[0]))
    )


def test_a_palette_changes_only_colours_and_must_be_known():
    plain, painted = (built(f"dresser/sideboard{end}", 1, 2) for end in ("", "@ash-coast"))
    assert kit.SAGE.colour in colours(plain) - colours(painted)
    np.testing.assert_array_equal(plain.mesh.vertices, painted.mesh.vertices)
    np.testing.assert_array_equal(plain.built.sweeps, painted.built.sweeps)
    with pytest.raises(InputError, match=r"unknown palette 'teak-coast'.*walnut"):
        BUILT_IN.named("dresser/sideboard@teak-coast")


@pytest.mark.parametrize("count", [0, 1, 12, 50])
def test_clutter_is_as_much_as_is_asked_and_each_thing_has_its_own_place(count):
    scene = finished(fitted_kitchen(), clutter=count)
    by_id, things = {o.id: o for o in scene.objects}, [o for o in scene.objects if o.on]
    assert len(things) == count and physcene.check_scene(scene, tolerance=0.002).valid
    shapes = {o.id: rectangle(o.position, o.size, o.yaw) for o in scene.objects}
    assert all(shapes[item.on].covers(shapes[item.id]) for item in things)
    for a, b in itertools.combinations(things, 2):
        apart = abs(a.position[2] - b.position[2]) > (a.size[2] + b.size[2]) / 2
        assert apart or not shapes[a.id].intersects(shapes[b.id])
    if count == 50:
        inside = (o for o in things if o.position[2] < by_id[o.on].bottom + by_id[o.on].size[2])
        assert {"fridge", "counter_top", "wall_cabinet"} <= {by_id[o.on].category for o in inside}


def test_televisions_and_lamps_come_first_unless_they_are_forbidden():
    def pairs(**options):
        return collections.Counter(
            (o.category, o.on) for o in finished(studio(), **options).objects if o.on
        )

    lamps = {("desk_lamp", "nightstand_0"), ("desk_lamp", "desk_0")}
    assert set(pairs(clutter=3)) == {("television", "tv_stand_0"), *lamps}
    kinds = {kind for kind, _ in pairs(clutter=50, counts={"television": 0, "book": 0})}
    assert "desk_lamp" in kinds and kinds.isdisjoint({"television", "book", "book_row"})


def test_only_a_model_with_fitted_kitchens_has_clutter_by_default(model):
    assert usual_clutter(["bed", "counter_top", "stove"]) >= 12
    assert usual_clutter(physcene.load_model("procthor").catalogue.names) is None
    for clutter in (-1, 51, 2.5, True):
        with pytest.raises(InputError, match="clutter must be a whole number from 0 to 50"):
            physcene.furnish(None, model=model, clutter=clutter)
