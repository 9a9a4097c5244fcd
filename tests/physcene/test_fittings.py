"""Fitted kitchens, rugs and what hangs, judged by Shapely and MuJoCo. The room is 5 x 4 m."""

import dataclasses
import itertools
import json
import math
import random

import jax
import numpy as np
import pytest
import trimesh
from PIL import Image

from jaxgen import physcene
from jaxgen.physcene.export.preview import render
from jaxgen.physcene.furniture.kitchens import APPLIANCES, BASE_UNITS, covered_fronts
from jaxgen.physcene.furniture.library import BUILT_IN
from jaxgen.physcene.furniture.shapes.codes import design_code
from jaxgen.physcene.model.stock import CELLS
from jaxgen.physcene.pipeline.dressing.clutter import with_clutter
from jaxgen.physcene.pipeline.retrieval import Retriever, covered, with_codes
from jaxgen.physcene.pipeline.scenes.scene import box_arrays
from jaxgen.physcene.pipeline.stock import margins_of, stock_of
from tests.physcene.support import built, fitted_kitchen, need_mujoco, studio
from tests.support import rectangle, scene_of, thing

FLOOR = "nightstand wardrobe office_chair bathtub shower rug shoe_cabinet coat_rack bench"
HUNG = "wall_cabinet range_hood mirror picture wall_shelf wall_lamp ceiling_lamp"
RUG = built("rug/striped", 3, 2, size=(1.6, 2.2, 0.012))


def names(scene):
    return {item.id: item.piece.name for item in scene.objects}


def test_each_category_has_several_designs_and_the_storage_opens():
    for category in (*FLOOR.split(), *HUNG.split(), *APPLIANCES):
        assert len([d for d in BUILT_IN.designs(category) if d.category == category]) >= 2, category
    opening = "wardrobe nightstand shower shoe_cabinet wall_cabinet"
    for category in (*opening.split(), *APPLIANCES):
        assert sum(bool(d.build(d.size).moving) for d in BUILT_IN.designs(category)) >= 2, category


def test_any_units_side_by_side_share_a_worktop_and_open_within_their_width():
    designs = [d for category in BASE_UNITS for d in BUILT_IN.designs(category, fitted=True)]
    narrow = (BUILT_IN.named("counter_top/pull_out"), 0.15)
    for design, width in (narrow, *itertools.product(designs, (0.3, 0.45, 0.6, 0.9, 1.7))):
        if design.low[0] > 0.6:  # An island.
            continue
        piece = design.build((0.6, width, 0.88))
        assert (abs(piece.sweeps[..., 1]) <= width / 2).all(), (design, width)
        for side in (-1, 1):
            at_side = np.isclose(piece.bounds[:, int(side > 0), 1], side * width / 2)
            assert piece.bounds[at_side, 1, 2].max() == pytest.approx(0.875), (design, width)


def test_a_covered_unit_is_blind_and_every_other_opens():
    scene = Retriever().furnished(fitted_kitchen())
    blind = {item.id for item in scene.objects if item.piece.blind}
    assert blind == {"counter_top_0", "wall_cabinet_0"}
    assert all(
        o.built.moving for o in scene.objects if o.category in BASE_UNITS and o.id not in blind
    )
    assert names(scene)["counter_top_1"] == "counter_top/pull_out"
    assert names(scene)["counter_top_3"] == "counter_top/island"
    assert physcene.check_scene(scene, tolerance=0.002).valid
    doors = dataclasses.replace(scene.objects[0], piece=BUILT_IN.named("counter_top/cupboard"))
    problems = physcene.check_scene(scene.holding((doors, *scene.objects[1:]))).problems
    assert "jammed" in {problem.kind for problem in problems}


def test_a_kitchen_with_no_appliance_keeps_its_counter_with_a_hob():
    counter = thing("counter_top_0", 0.3, 2, 0.6, 0.6, height=0.9)
    assert not Retriever().furnished(scene_of(counter)).objects[0].piece.fitted
    stove = thing("stove_0", 0.3, 2.6, 0.6, 0.6, height=0.9)
    assert Retriever().furnished(scene_of(counter, stove)).objects[0].piece.fitted


def test_covered_fronts_agree_with_shapely_on_the_host_and_the_device():
    rng, sure = np.random.default_rng(0), []
    for x, y, yaw, turn in rng.uniform((-1, -1, 0, 0), (1, 1, 7, 7), (150, 4)):
        unit = thing("stove_0", 0, 0, 0.6, 1.0, yaw=yaw)
        other = thing("counter_top_0", x, y, 0.6, 0.6, yaw=turn)
        ahead = 0.45 * math.cos(yaw), 0.45 * math.sin(yaw), 0
        strip = rectangle(ahead, (0.001, 0.8, 1), yaw) & rectangle(other.position, other.size, turn)
        if not 0 < strip.area < 0.001 * 0.11:  # A corner may pass between two probes.
            sure.append((strip.area > 0, covered([unit, other])[0]))
    assert all(a == b for a, b in sure) and 20 < sum(a for a, _ in sure) < 100
    objects = fitted_kitchen().objects[:-1]
    on_device = jax.jit(covered_fronts)(*box_arrays(objects), np.ones(len(objects), bool))
    assert on_device.tolist() == covered(objects).tolist()


def test_only_covered_units_are_taught_a_blind_code():
    for scene in with_codes([fitted_kitchen()] * 10, Retriever(shape_model="shipped")):
        for item in (o for o in scene.objects if o.category in ("counter_top", "wall_cabinet")):
            code = design_code("shipped", BUILT_IN.named(f"{item.category}/blind"))
            assert np.allclose(item.shape_code, code) == item.id.endswith("_0")


def test_the_stock_holds_the_sweep_of_doors_of_any_width():
    cabinets = [thing("wall_cabinet_0", 1, 2, 0.35, width, bottom=1.4) for width in (0.3, 1.6)]
    rooms = [scene_of(cabinet, thing("stove_0", 3, 2, 0.6, 0.6)) for cabinet in cabinets]
    catalogue = physcene.measure_catalogue(rooms, "test")
    margins = stock_of(Retriever(), catalogue).parts.margins[catalogue.names.index("wall_cabinet")]
    for share in np.linspace(0, 0.999, 60):
        item = built("wall_cabinet/doors", 1, 2, size=(0.35, 0.3 * (1.6 / 0.3) ** share, 0.8))
        assert (margins_of(item) < margins[0, 0, int(share * CELLS[1])] + 0.025).all(), share


@pytest.mark.slow
@pytest.mark.parametrize("boxes", [fitted_kitchen, studio])
def test_a_cluttered_room_of_every_category_rests_and_opens_in_mujoco(tmp_path, boxes):
    need_mujoco()
    scene = with_clutter(random.Random(0).random, Retriever().furnished(boxes()), BUILT_IN, 50)
    assert physcene.check_scene(scene).valid and sum(bool(o.on) for o in scene.objects) >= 30
    physcene.write_mjcf(tmp_path / "a.xml", scene.holding((*scene.objects, RUG)))
    assert physcene.check_mjcf(tmp_path / "a.xml") == []


@pytest.mark.parametrize(
    ("name", "write"), [("a.xml", physcene.write_mjcf), ("a.urdf", physcene.write_urdf)]
)
def test_what_hangs_is_fixed_and_nothing_touches_a_rug(tmp_path, name, write):
    mujoco = need_mujoco()
    hung = [o for o in studio().objects if not o.on_floor]
    write(tmp_path / name, scene_of(RUG, built("chair/ladder", 3, 2), *hung))
    model = mujoco.MjModel.from_xml_path(str(tmp_path / name))
    data, touched = mujoco.MjData(model), set()
    for _ in range(150):
        mujoco.mj_step(model, data)
        touched |= {model.body(model.geom_bodyid[g]).name for g in data.contact.geom.ravel()}
    assert touched == {"world", "chair_0"} and len(hung) == 4
    for item in (RUG, *hung):
        assert model.body(item.id).dofnum == 0
        np.testing.assert_allclose(data.body(item.id).xpos, item.position, atol=1e-5)


def test_the_glb_shows_a_rug_above_the_floor_and_a_picture_on_its_wall(tmp_path):
    picture = built("picture/landscape", 0.015, 2, bottom=1.2)
    physcene.write_glb(tmp_path / "a.glb", scene_of(RUG, picture))
    content = (tmp_path / "a.glb").read_bytes()
    nodes = json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])["nodes"]
    assert [node["extras"]["free"] for node in nodes if "extras" in node] == [False, False]
    for item, heights in ((RUG, (0, 0.012)), (picture, (1.2, 1.7))):
        physcene.write_glb(tmp_path / "b.glb", physcene.Scene(None, (item,)))
        np.testing.assert_allclose(
            trimesh.load(tmp_path / "b.glb").bounds[:, 1], heights, atol=1e-5
        )


def test_in_a_plan_drawing_neither_a_rug_nor_a_cabinet_hides_the_furniture(tmp_path):
    def drawn(*objects):
        physcene.write_png(tmp_path / "a.png", scene_of(*objects), size=320)
        return np.array(Image.open(tmp_path / "a.png"))

    chair = built("chair/ladder", 3, 2, size=(1, 1, 1))
    alone, both = drawn(chair), drawn(chair, RUG, built("wall_cabinet/doors", 3, 2, bottom=1.5))
    own = (alone != drawn()).any(axis=2)
    assert (alone == both).all(axis=2)[own].mean() > 0.6 and (alone != both)[~own].any()


def test_the_preview_leaves_out_what_hangs_on_a_wall_that_is_cut_away():
    sofa, size = built("sofa/block", 0.5, 2.5), (120, 90)
    far = built("picture/landscape", 0.015, 2.5, bottom=1.2, size=(0.03, 1.2, 0.9))
    near = built("picture/landscape", 4.985, 3.2, math.pi, bottom=1.2, size=(0.03, 0.9, 0.9))
    bare, behind, before = (np.array(render(scene_of(sofa, *o), size)) for o in ([], [far], [near]))
    assert (bare != behind).any() and (bare == before).all()
