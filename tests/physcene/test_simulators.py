"""What a robot and its camera meet in MuJoCo, MJX and PyBullet."""

import dataclasses
import importlib.util
import json

import numpy as np
import pytest
import trimesh
from PIL import Image

from benchmarks.physcene_simulators import load_in_pybullet, mjx_drift, pybullet_drift
from jaxgen import physcene
from jaxgen.physcene.furniture.library import BUILT_IN
from jaxgen.physcene.pipeline.scenes.house import House
from tests.drawings import FLAT, moved
from tests.mesh.gltf_reader import Glb
from tests.physcene.support import built, need_mujoco
from tests.support import scene_of

ROBOT = """<mujoco><default><default class="visual"><geom contype="0"/></default></default>
<asset><material name="wood"/></asset>
<worldbody><body name="bot" pos="1 1 .2"><freejoint/><geom size=".1"/>
<body pos="0 0 .2"><joint name="elbow"/><geom size=".05" name="arm"/></body></body></worldbody>
</mujoco>"""


def first(category):
    return BUILT_IN.designs(category)[0]


@pytest.fixture(scope="module")
def scene():
    dresser = built("dresser/drawers", 0.275, 3)
    lying = (
        dataclasses.replace(built(first(name), 0.275, y, bottom=dresser.size[2]), on="dresser_0")
        for name, y in (("vase", 2.8), ("book", 3.2))
    )
    return scene_of(dresser, *lying, built(first("stool"), 3, 2))


def house_of(*rooms):
    return physcene.HouseScene(House(tuple(room.plan for room in rooms)), rooms)


def compiled(xml):
    mujoco = need_mujoco()
    model = mujoco.MjModel.from_xml_string(xml, getattr(xml, "assets", {}))
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    return model, data


def test_an_included_robot_keeps_its_classes_and_its_joints(scene, tmp_path):
    physcene.write_mjcf(tmp_path / "room.xml", scene, ceilings=True, door_leaves=True)
    (tmp_path / "robot.xml").write_text(ROBOT)
    for order in (("room", "robot"), ("robot", "room")):
        parts = "".join(f'<include file="{name}.xml"/>' for name in order)
        (tmp_path / "both.xml").write_text(f"<mujoco>{parts}</mujoco>")
        model = need_mujoco().MjModel.from_xml_path(str(tmp_path / "both.xml"))
        elbow, drawer = model.joint("elbow"), model.joint("dresser_0_drawer_0")
        assert (elbow.damping, elbow.frictionloss, elbow.armature) == (0, 0, 0)
        assert (drawer.damping, drawer.frictionloss, model.geom("arm").group) == (2, 0.5, 0)
        assert model.vis.map.znear * model.stat.extent == pytest.approx(0.01, rel=0.01)


def test_things_weigh_what_real_ones_do():
    large = (built(first(name), 2, y, size=(0.3,) * 3) for name, y in (("book", 1), ("vase", 2)))
    model, _ = compiled(physcene.to_mjcf(scene_of(*large)))
    assert 0.2 < model.body("book_0").mass <= 1 and 0.2 < model.body("vase_0").mass <= 1.2


def test_walls_are_as_high_as_the_plan_says_and_a_ceiling_has_a_light():
    model, data = compiled(physcene.to_mjcf(scene_of(height=3.1), ceilings=True))
    walls = [model.geom(i) for i in range(model.ngeom) if model.geom(i).name.startswith("wall")]
    assert max(wall.pos[2] + wall.size[2] for wall in walls) == pytest.approx(3.1)
    up = need_mujoco().mj_ray(
        model, data, np.array([2, 2, 1.0]), np.eye(3)[2], None, 1, -1, np.zeros(1, np.int32)
    )
    assert up == pytest.approx(2.1, abs=0.01) and 2 < model.light_pos[0, 2] < 3.1


def test_each_doorway_of_a_house_gets_one_leaf_that_swings_clear(tmp_path):
    house = house_of(*(physcene.Scene(p, (), p.room) for p in moved(FLAT, 0.4, (3, 1))))
    physcene.write_mjcf(tmp_path / "a.xml", house, door_leaves=True)
    model, _ = compiled((tmp_path / "a.xml").read_text())
    assert model.njnt == 4 and (model.jnt_range[:, 1] > 1.5).all()
    assert model.site("door_3_leaf_0_handle") and physcene.check_mjcf(tmp_path / "a.xml") == []
    assert physcene.check_scene(house).valid and physcene.handle_stands(house) == {}
    assert physcene.robot_floor(house).geom_type == "Polygon"


def test_a_doorway_that_furniture_hems_in_is_named():
    outer = scene_of(built("dresser/drawers", 0.75, 0.24, np.pi / 2))
    door = {"from": [0.3, -0.1], "to": [1.2, -0.1]}
    below = physcene.parse_plan(
        {"outline": [[0, -3], [5, -3], [5, -0.1], [0, -0.1]], "doors": [door]}
    )
    other = physcene.Scene(
        below, (built("dresser/drawers", 0.75, -0.34, -np.pi / 2, name="b"),), None
    )
    house = house_of(outer, other)
    with pytest.warns(UserWarning, match=r"no door could open at \(0.75"):
        assert "door_0" not in physcene.to_mjcf(house, door_leaves=True)


def test_the_seed_chooses_the_materials_and_the_glb_shows_the_mjcfs(scene, tmp_path):
    def colours(seed):
        model, _ = compiled(physcene.to_mjcf(dataclasses.replace(scene, seed=seed)))
        return model.mat_rgba[:, :3]

    assert not np.array_equal(colours(1), colours(2)) and np.array_equal(colours(1), colours(1))
    physcene.write_glb(tmp_path / "a.glb", dataclasses.replace(scene, seed=1))
    materials = Glb((tmp_path / "a.glb").read_bytes()).json["materials"]
    assert any("baseColorTexture" in each["pbrMetallicRoughness"] for each in materials)
    for material in materials:
        linear = np.array(material["pbrMetallicRoughness"]["baseColorFactor"][:3])
        shown = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
        assert np.abs(colours(1) - shown).max(axis=1).min() < 0.01


def test_a_piece_of_ones_own_keeps_its_texture(tmp_path):
    box, picture = trimesh.creation.box((0.4, 0.45, 0.4)), Image.new("RGB", (8, 8), (250, 10, 200))
    picture.paste((0, 200, 0), (0, 0, 4, 8))
    box.visual = trimesh.visual.TextureVisuals(uv=box.vertices[:, :2] + 0.5, image=picture)
    (tmp_path / "library" / "stool").mkdir(parents=True)
    box.export(tmp_path / "library" / "stool" / "cube.glb")
    scene = scene_of(built(physcene.read_library(tmp_path / "library").own[0], 2, 2))
    model, _ = compiled(physcene.to_mjcf(scene))
    assert bytes((250, 10, 200)) in model.tex_data.tobytes()
    physcene.write_urdf(tmp_path / "out" / "a.urdf", scene)
    (png,) = (tmp_path / "out").rglob("*.png")
    assert f'filename="meshes/{png.name}"' in (tmp_path / "out" / "a.urdf").read_text()


def test_pybullet_keeps_loose_things_loose_and_the_room_still(scene, tmp_path):
    if not importlib.util.find_spec("pybullet"):
        pytest.skip("PyBullet has no wheel for this Python")
    from pybullet_utils.bullet_client import BulletClient

    physcene.write_urdf_objects(path := tmp_path / "a_objects.json", scene, door_leaves=True)
    assert json.loads(path.read_text())["format"] == "jaxgen.objects/1"
    assert pybullet_drift(path) < 0.003
    bodies = load_in_pybullet(bullet := BulletClient(), path)
    links = range(bullet.getNumJoints(dresser := bodies["dresser_0"]))
    handles = [i for i in links if bullet.getJointInfo(dresser, i)[1].endswith(b"handle")]
    assert handles and all(bullet.getDynamicsInfo(dresser, i)[0] < 1e-3 for i in handles)
    bullet.setGravity(9, 0, -5)
    for _ in range(240):
        bullet.stepSimulation()
    assert bullet.getBasePositionAndOrientation(bodies["book_0"])[0][0] > 0.6
    assert bullet.getBasePositionAndOrientation(dresser)[0][0] == pytest.approx(0.275, abs=0.05)


@pytest.mark.slow
def test_a_room_holds_still_in_mjx(scene):
    need_mujoco()
    assert mjx_drift(physcene.to_mjcf(scene, door_leaves=True)) < 0.003
