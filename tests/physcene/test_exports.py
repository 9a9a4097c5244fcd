"""Sampled rooms as MJCF, URDF and GLB, read back by MuJoCo and trimesh."""

import dataclasses

import numpy as np
import pytest
import shapely
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from jaxgen import InputError, physcene
from jaxgen.physcene.furniture.names import is_seat
from jaxgen.physcene.pipeline.scenes.walls import walls_of
from tests.physcene.support import built, need_mujoco
from tests.physcene.test_furnishing import UNUSUAL
from tests.support import ROOM, moved_plan, rectangle, scene_of


@pytest.fixture(scope="module")
def scenes(model):
    documents = [ROOM, moved_plan(ROOM, 0.6, (431_000, 5_400_000))]
    plans = [physcene.parse_plan(d | {"room": r}) for d in documents for r in model.catalogue.rooms]
    return physcene.furnish(plans, model=model)


def load(path):
    mujoco = need_mujoco()
    model = mujoco.MjModel.from_xml_path(str(path))
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    return model, data


@pytest.mark.parametrize(
    ("name", "write"), [("a.xml", physcene.write_mjcf), ("a.urdf", physcene.write_urdf)]
)
@pytest.mark.slow
def test_every_object_is_a_body_in_its_place_and_the_room_holds_still(
    scenes, tmp_path, name, write
):
    for scene in scenes:
        write(tmp_path / name, scene)
        model, data = load(tmp_path / name)
        tops = {model.body(b).name for b in range(1, model.nbody) if model.body_parentid[b] == 0}
        assert tops - {"robot_start"} == {item.id for item in scene.objects}
        for item in scene.objects:
            np.testing.assert_allclose(data.body(item.id).xpos, item.position, atol=1e-5, rtol=0)
            np.testing.assert_allclose(data.body(item.id).xmat[[0, 3]], item.axes[0], atol=1e-5)
            assert model.body(item.id).dofnum == 6 or not (item.on or is_seat(item.category))
            assert model.body(item.id).dofnum == 0 or not item.built.moving
        if name == "a.xml":
            assert physcene.check_mjcf(tmp_path / name) == []
            assert all(model.site(f"{joint}_handle") for joint in physcene.handle_stands(scene))


@pytest.mark.slow
def test_small_objects_lie_on_their_supports_and_leave_the_room_valid(model, scenes):
    small = [(scene, item) for scene in scenes for item in scene.objects if item.on]
    assert len(small) >= 2 * len(scenes) and all(physcene.check_scene(s).valid for s in scenes)
    for scene, item in small:
        (support,) = (other for other in scene.objects if other.id == item.on)
        below, above = (rectangle(o.position, o.size, o.yaw) for o in (support, item))
        assert below.covers(above) and 0 < item.bottom <= support.size[2] + 1e-4
    (bare,) = physcene.furnish(scenes[0].plan, model=model, small_objects=False)
    assert bare.objects == tuple(item for item in scenes[0].objects if not item.on)


@pytest.mark.slow
def test_the_glb_and_the_urdf_hold_the_mjcfs_geometry(scenes, tmp_path):
    scene = scenes[2]
    physcene.write_mjcf(tmp_path / "a.xml", scene)
    physcene.write_urdf(tmp_path / "a.urdf", scene)
    physcene.write_glb(tmp_path / "a.glb", scene)
    (model, data), (other, again) = load(tmp_path / "a.xml"), load(tmp_path / "a.urdf")
    loaded = trimesh.load(tmp_path / "a.glb")
    y_up = Rotation.from_euler("x", -90, degrees=True)
    joints = physcene.handle_stands(scene)
    assert len(joints) >= 2
    for joint in joints:
        handle = data.site(f"{joint}_handle").xpos
        np.testing.assert_allclose(
            loaded.graph[f"{joint}_handle"][0][:3, 3], y_up.apply(handle), atol=1e-4
        )
        np.testing.assert_allclose(again.body(f"{joint}_handle").xpos, handle, atol=1e-4)
        np.testing.assert_allclose(other.joint(joint).range, model.joint(joint).range)
        np.testing.assert_allclose(again.joint(joint).xaxis, data.joint(joint).xaxis, atol=1e-5)
    np.testing.assert_allclose(loaded.bounds, [(-0.1, 0, -4.1), (5.1, 2.6, 0.1)], atol=0.005)


def test_the_door_is_a_gap_and_the_robot_starts_inside_it(tmp_path):
    physcene.write_mjcf(tmp_path / "a.xml", scene_of(built("dresser/drawers", 0.275, 3)))
    (model, data), mujoco = load(tmp_path / "a.xml"), need_mujoco()

    def ray(x, y, z, way):
        return mujoco.mj_ray(
            model,
            data,
            np.array([x, y, z], float),
            np.array(way, float),
            None,
            1,
            -1,
            np.zeros(1, np.int32),
        )

    assert ray(0.75, 1, 1, (0, -1, 0)) == -1
    assert [ray(*p, (0, -1, 0)) for p in ((1.25, 1, 1), (0.75, 1, 2.3))] == pytest.approx([1, 1])
    assert 1 < ray(4, 1.5, 1.5, (1, 0, 0)) < 1.1
    np.testing.assert_allclose(data.site("robot_start").xpos, (0.75, 0.2, 0), atol=1e-6)
    np.testing.assert_allclose(data.site("robot_start").xmat[[0, 3]], (0, 1), atol=1e-6)


@pytest.mark.parametrize("name", UNUSUAL)
def test_walls_enclose_the_floor_and_stand_on_none_of_it(name):
    plan = physcene.parse_plan(UNUSUAL[name])
    solid = shapely.union_all([rectangle(*w.box()) for w in walls_of([plan]) if w.top > 2.5])
    assert (solid & plan.polygon.buffer(-0.003)).area < 1e-6
    assert solid.buffer(0.002).covers(plan.polygon.boundary)


def test_names_stay_text(tmp_path):
    name = "../a\"b'<c>&é"
    scene = scene_of(built("dresser/drawers", 0.275, 3, name=name))
    for suffix, write in (("xml", physcene.write_mjcf), ("urdf", physcene.write_urdf)):
        write(tmp_path / "out" / f"a.{suffix}", scene)
        assert load(tmp_path / "out" / f"a.{suffix}")[0].joint(f"{name}_drawer_0")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.urdf", "a.xml", "out"]
    for bad in ("world", "a\x01"):
        with pytest.raises(InputError, match="the id"):
            physcene.write_mjcf(
                tmp_path / "b.xml", scene_of(dataclasses.replace(scene.objects[0], id=bad))
            )


def test_the_preview_shows_the_furniture(tmp_path):
    def red_share(*objects):
        physcene.write_preview(tmp_path / "a.png", scene_of(*objects), size=(200, 150))
        pixels = np.array(Image.open(tmp_path / "a.png"), float)
        assert pixels.shape == (150, 200, 3)
        return (pixels[..., 0] > 1.7 * pixels[..., 1]).mean()

    assert red_share() == 0 and red_share(built("sofa/armless", 0.5, 2.5)) > 0.005
